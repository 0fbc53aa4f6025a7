// The workflows with which CI does the review, and the switches that only a person can set for them.

import install from "../../templates/ci/install.sh?raw";
import github from "../../templates/ci/review/github.yml?raw";
import request from "../../templates/ci/review/github-request.yml?raw";
import gitlab from "../../templates/ci/review/gitlab.yml?raw";
import installScript from "../../templates/ci/review/install.sh?raw";
import { PRESETS } from "../review/agents/presets/all.js";
import { PRESET_NAMES, type Preset } from "../settings/reviewers.js";
import { PIN_FOLDER, REQUEST_WORKFLOW, REVIEW_WORKFLOW_FILES } from "../settings/settings.js";
import { fillTemplate } from "../util/markdown.js";
import { pipelineWith } from "./gitlab-pipeline.js";
import type { Editions } from "./refresh.js";
import type { CiHost, Workflow } from "./workflows.js";

export const INSTALL_SCRIPT = `${PIN_FOLDER}/install.sh`;

/** Codex's sandbox needs user namespaces, which GitHub's Ubuntu restricts. */
const FOR_SANDBOX = "sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0 && ";

export function modelKeyOf({ name, model }: Preset): string {
  return PRESETS[name].keyVariable(model);
}

function fixed(text: string): Editions {
  return { text, earlier: [] };
}

/** Another agent's edition counts as an earlier one, so that an upgrade can change the agent. */
function editionsFor(host: CiHost, agent: Preset, values: Record<string, string>): Editions {
  const textFor = (one: Preset): string => {
    const { installs, version } = PRESETS[one.name];
    const sandbox = host === "github" && one.name === "codex" ? FOR_SANDBOX : "";
    const installAgent = `${sandbox}npm install --global ${installs}@${version}`;
    return fillTemplate({ github, gitlab }[host], { ...values, installAgent, modelKey: modelKeyOf(one) });
  };
  return { text: textFor(agent), earlier: PRESET_NAMES.map((name) => textFor({ name, model: null })) };
}

export async function reviewWorkflowFor(
  host: CiHost,
  root: string,
  branch: string,
  agent: Preset,
): Promise<Workflow> {
  const path = REVIEW_WORKFLOW_FILES[host];
  const own = new Map([[INSTALL_SCRIPT, fixed(fillTemplate(installScript, { install: install.trimEnd() }))]]);
  if (host === "github") {
    own
      .set(path, editionsFor(host, agent, { branch: JSON.stringify(branch) }))
      .set(REQUEST_WORKFLOW, fixed(request));
    return { own, files: new Map(), notes: [], steps: [], upgradeSteps: [] };
  }
  const { stage, ...pipeline } = await pipelineWith(path, root);
  own.set(path, editionsFor(host, agent, { stage: JSON.stringify(stage).slice(1, -1) }));
  return { own, ...pipeline, upgradeSteps: pipeline.steps };
}
