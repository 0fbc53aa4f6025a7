// What `init` does about the CI workflow: whether there is to be one, for which host, and what a person must do there.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { symbolicTarget } from "../git/refs.js";
import type { Ledger } from "../ledger/ledger.js";
import { findDefaultBase } from "../ledger/snapshot/base-choice.js";
import { GITLAB_PIPELINE, WORKFLOW_FILES } from "../settings/settings.js";
import { mention } from "../util/commands/spell.js";
import { readIfFile } from "../util/files.js";
import type { FileOutcomes } from "./init-files.js";
import { setAsideName } from "./refresh.js";
import { CI_HOSTS, type CiHost, type Workflow, workflowFor } from "./workflows.js";

export interface PlannedWorkflow extends Workflow {
  host: CiHost;
  path: string;
}

/** A workflow that was set aside for an upgrade counts, as does one that the pipeline includes. */
function presentHost(root: string): CiHost | undefined {
  if (readIfFile(join(root, GITLAB_PIPELINE))?.includes(WORKFLOW_FILES.gitlab)) return "gitlab";
  const has = (path: string): boolean => existsSync(join(root, path));
  return CI_HOSTS.find((host) => has(WORKFLOW_FILES[host]) || has(setAsideName(WORKFLOW_FILES[host])));
}

async function hostOfRemote({ repo }: Ledger): Promise<CiHost> {
  const url = (await repo.config()).get("remote.origin.url") ?? "";
  const isGitlab =
    /^(?:\w+:\/\/)?[^/]*gitlab/i.test(url) ||
    (!/github/i.test(url) && existsSync(join(repo.root, GITLAB_PIPELINE)));
  return isGitlab ? "gitlab" : "github";
}

async function mainBranch({ repo, settings }: Ledger): Promise<string> {
  const name = (await findDefaultBase(repo, settings.base)).defaultBase?.name ?? "main";
  const target = name === "origin/HEAD" ? await symbolicTarget(repo, `refs/remotes/${name}`) : name;
  return (target ?? "main").replace(/^(?:refs\/remotes\/)?origin\//, "");
}

/** With `isWanted`, a repository that has no workflow gets one. Else only an upgrade looks at the one that it has. */
export async function planWorkflow(
  ledger: Ledger,
  { ci, upgrade }: { ci?: string; upgrade?: boolean },
  isWanted: boolean,
): Promise<PlannedWorkflow | null> {
  const { root } = ledger.repo;
  const present = presentHost(root);
  if (!isWanted && !(upgrade && present)) return null;
  const host = CI_HOSTS.find((one) => one === ci?.toLowerCase()) ?? present ?? (await hostOfRemote(ledger));
  return { ...(await workflowFor(host, root, await mainBranch(ledger))), host, path: WORKFLOW_FILES[host] };
}

/** Why the workflow, as it is written now, would not install the pin. */
export function pinWarnings(root: string, { host, path }: PlannedWorkflow, pin: string | null): string[] {
  if (pin === null) return [`${path} has no pin to install. Add one with ${mention("init", { ci: host })}.`];
  const written = readIfFile(join(root, path))?.toString() ?? "";
  if (written.includes(pin)) return [];
  const wayOn = written.includes(".review-report/package.")
    ? `Refresh it with ${mention("init", { upgrade: true })}.`
    : `To take this release's, delete it and run ${mention("init", { ci: host })}.`;
  return [`${path} does not use the pin. ${wayOn}`];
}

/** `ledgerBranch` is the one that CI reads, if any. After an upgrade, only the steps that are new are due. */
export function hostSteps(
  workflow: PlannedWorkflow,
  { created, kept }: FileOutcomes,
  ledgerBranch: string | null,
  upgrade = false,
): string[] {
  const isChanged = [workflow.path, ...workflow.files.keys()].some((path) => !kept.includes(path));
  if (upgrade && !created.includes(workflow.path)) return isChanged ? workflow.upgradeSteps : [];
  const protect = `Protect the branch ${ledgerBranch}: refuse force pushes and its deletion, but let every author push to it directly.`;
  return [...workflow.steps, ...(ledgerBranch ? [protect] : [])];
}
