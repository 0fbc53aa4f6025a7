// What `init` does about the CI workflow: whether there is to be one, for which host, and what a person must do there.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { symbolicTarget } from "../git/refs.js";
import type { Ledger } from "../ledger/ledger.js";
import { findDefaultBase } from "../ledger/snapshot/base-choice.js";
import { PRESETS } from "../review/agents/presets/all.js";
import { type Preset, presetIn } from "../settings/reviewers.js";
import {
  GITLAB_PIPELINE,
  REVIEW_WORKFLOW_FILES,
  type Settings,
  WORKFLOW_FILES,
} from "../settings/settings.js";
import { mention } from "../util/commands/spell.js";
import { invalidValue } from "../util/errors.js";
import { readIfFile } from "../util/files.js";
import type { FileOutcomes } from "./init-files.js";
import { hasCiReview, type SettingsFlags } from "./init-settings.js";
import { setAsideName } from "./refresh.js";
import { reviewWorkflowFor } from "./review-workflows.js";
import { CI_HOSTS, type CiHost, type Workflow, workflowFor } from "./workflows.js";

export interface PlannedWorkflow extends Workflow {
  host: CiHost;
  /** The agent with which CI does the review. Null when CI only runs the gate. */
  agent: Preset | null;
}

/** A workflow that was set aside for an upgrade counts, as does one that the pipeline includes. */
export function presentHost(root: string, files: Record<CiHost, string>): CiHost | undefined {
  if (readIfFile(join(root, GITLAB_PIPELINE))?.includes(files.gitlab)) return "gitlab";
  const has = (path: string): boolean => existsSync(join(root, path));
  return CI_HOSTS.find((host) => has(files[host]) || has(setAsideName(files[host])));
}

async function hostOfRemote({ repo }: Ledger): Promise<CiHost> {
  const url = (await repo.config()).get("remote.origin.url") ?? "";
  const isGitlab =
    /^(?:\w+:\/\/)?[^/]*gitlab/i.test(url) ||
    (!/github/i.test(url) && existsSync(join(repo.root, GITLAB_PIPELINE)));
  return isGitlab ? "gitlab" : "github";
}

export async function mainBranch({ repo, settings }: Ledger): Promise<string> {
  const name = (await findDefaultBase(repo, settings.base)).defaultBase?.name ?? "main";
  const target = name === "origin/HEAD" ? await symbolicTarget(repo, `refs/remotes/${name}`) : name;
  return (target ?? "main").replace(/^(?:refs\/remotes\/)?origin\//, "");
}

/** With `isWanted`, a repository that has no workflow gets one. Else only an upgrade looks at the one that it has. */
export async function planWorkflow(
  ledger: Ledger,
  { reviewers }: Settings,
  options: SettingsFlags & { ci?: string; upgrade?: boolean },
  isWanted: boolean,
): Promise<PlannedWorkflow | null> {
  const { root } = ledger.repo;
  const reviewing = presentHost(root, REVIEW_WORKFLOW_FILES);
  const present = reviewing ?? presentHost(root, WORKFLOW_FILES);
  if (!isWanted && !(options.upgrade && present)) return null;
  const host =
    CI_HOSTS.find((one) => one === options.ci?.toLowerCase()) ?? present ?? (await hostOfRemote(ledger));
  const branch = await mainBranch(ledger);
  if (!reviewing && !hasCiReview(options))
    return { ...(await workflowFor(host, root, branch)), host, agent: null };
  const agent = presetIn(reviewers.lenses ?? []);
  if (!agent)
    throw invalidValue(
      "reviewers.lenses",
      "must name the agent that CI reviews with",
      "Run the same command with --with AGENT.",
    );
  return { ...(await reviewWorkflowFor(host, root, branch, agent)), host, agent };
}

/** Why the workflow, as it is written now, would not install the pin, or the agent. */
export function workflowWarnings(
  root: string,
  { host, own, agent }: PlannedWorkflow,
  pin: string | null,
): string[] {
  const [path = ""] = own.keys();
  const textOf = (file: string): string => readIfFile(join(root, file))?.toString() ?? "";
  if (pin === null)
    return [
      `${path} has no pinned release of this tool to install. Add one with ${mention("init", { ci: host })}.`,
    ];
  if (agent && !textOf(REVIEW_WORKFLOW_FILES[host]).includes(PRESETS[agent.name].installs))
    return [
      `${REVIEW_WORKFLOW_FILES[host]} installs another agent. Refresh it with ${mention("init", { upgrade: true })}.`,
    ];
  if (textOf(path).includes(pin)) return [];
  const wayOn = textOf(path).includes(".review-report/package.")
    ? `Refresh it with ${mention("init", { upgrade: true })}.`
    : `To take this release's, delete it and run ${mention("init", { ci: host })}.`;
  return [`${path} does not use the pinned release of this tool. ${wayOn}`];
}

/** `ledgerBranch` is the one that CI reads, if any. After an upgrade, only the steps that are new are due. */
export function hostSteps(
  workflow: PlannedWorkflow,
  { created, kept }: FileOutcomes,
  ledgerBranch: string | null,
  upgrade = false,
): string[] {
  const isChanged = [...workflow.own.keys(), ...workflow.files.keys()].some((path) => !kept.includes(path));
  if (upgrade && !created.some((path) => workflow.own.has(path)))
    return isChanged ? workflow.upgradeSteps : [];
  const protect = `Protect the branch ${ledgerBranch}: refuse force pushes and its deletion, but let every author push to it directly.`;
  return [...workflow.steps, ...(ledgerBranch ? [protect] : [])];
}
