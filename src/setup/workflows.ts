// What each host needs: the files that run the gate, and the switches that only a person can set.

import findPin from "../../templates/ci/find-pin.sh?raw";
import github from "../../templates/ci/github.yml?raw";
import gitlab from "../../templates/ci/gitlab.yml?raw";
import install from "../../templates/ci/install.sh?raw";
import { GITLAB_PIPELINE, WORKFLOW_FILES } from "../settings/settings.js";
import { fillTemplate } from "../util/markdown.js";
import { EARLIER } from "./earlier.js";
import { pipelineWith } from "./gitlab-pipeline.js";
import type { Editions } from "./refresh.js";

export const CI_HOSTS = ["github", "gitlab"] as const;

export type CiHost = (typeof CI_HOSTS)[number];

/** The last line of the gate's comment, by which a later run finds it. */
export const COMMENT_MARK = "<!-- review-report:gate -->";

export interface Workflow {
  /** The files that are ours. The first is the one that installs the pin. */
  own: Map<string, Editions>;
  /** The project's own files, as they must be for the host to run it. */
  files: Map<string, Buffer>;
  notes: string[];
  /** What a person must do at the host, or in a file that is theirs. */
  steps: string[];
  /** Those of the steps that a team which is upgrading has yet to take. */
  upgradeSteps: string[];
}

function editionsOf(template: string, earlier: string[], values: Record<string, string>): Editions {
  const indent = /^ *(?=\{\{install\}\})/m.exec(template)?.[0];
  return {
    text: fillTemplate(template, {
      ...values,
      install: (findPin + install).trimEnd().replaceAll("\n", `\n${indent}`),
    }),
    earlier: earlier.map((text) => fillTemplate(text, values)),
  };
}

const OWNED = ".review-report.json and .review-report/";

function forGithub(branch: string): Workflow {
  const otherBranches =
    'If another branch needs the gate too, require the check "review-gate (refs/heads/BRANCH)" there, with its name in place of BRANCH.';
  return {
    own: new Map([
      [
        WORKFLOW_FILES.github,
        editionsOf(github, EARLIER.github, { mark: COMMENT_MARK, branch: JSON.stringify(branch) }),
      ],
    ]),
    files: new Map(),
    notes: [],
    steps: [
      `In a ruleset for ${branch}, require the status check "review-gate", and block force pushes.`,
      otherBranches,
      `Require a code owner's review of .github/, ${OWNED}, since a pull request can edit the workflow that judges it.`,
    ],
    upgradeSteps: [otherBranches],
  };
}

async function forGitlab(root: string, branch: string): Promise<Workflow> {
  const { stage, files, notes, steps } = await pipelineWith(WORKFLOW_FILES.gitlab, root);
  const seeItFail =
    "Open a merge request that has no review, and see review-gate fail: rules in another project's files can keep it from running.";
  return {
    own: new Map([
      [
        WORKFLOW_FILES.gitlab,
        editionsOf(gitlab, EARLIER.gitlab, { stage: JSON.stringify(stage).slice(1, -1) }),
      ],
    ]),
    files,
    notes,
    steps: [
      ...steps,
      `Under Settings > Merge requests, switch on "Pipelines must succeed", and protect ${branch}.`,
      `Require a code owner's approval of ${GITLAB_PIPELINE}, .gitlab/, ${OWNED}, since a merge request can edit the job that judges it.`,
      seeItFail,
    ],
    upgradeSteps: [...steps, seeItFail],
  };
}

/** `branch` is the one that changes merge into. */
export async function workflowFor(host: CiHost, root: string, branch: string): Promise<Workflow> {
  return host === "github" ? forGithub(branch) : forGitlab(root, branch);
}
