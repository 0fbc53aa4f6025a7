// What a person does, once the files are committed, before CI can review.

import { existsSync } from "node:fs";
import { relative } from "node:path";
import { CI_KEY, CI_SIGNER } from "../../ci/names.js";
import { shortRefName } from "../../git/refs.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { Preset } from "../../settings/reviewers.js";
import {
  GITLAB_PIPELINE,
  ledgerBranchOf,
  REVIEW_WORKFLOW_FILES,
  type Settings,
  WORKFLOW_FILES,
} from "../../settings/settings.js";
import { mention, spell } from "../../util/commands/spell.js";
import type { FileOutcomes } from "../init-files.js";
import { mainBranch, type PlannedWorkflow, presentHost } from "../init-workflow.js";
import { modelKeyOf } from "../review-workflows.js";
import type { CiHost } from "../workflows.js";
import { githubNeeds } from "./github.js";
import { gitlabNeeds } from "./gitlab.js";
import { ciKeyFile, type HostSetUp, type Need } from "./needs.js";

export async function hostSetUp(ledger: Ledger, settings: Settings, agent: Preset): Promise<HostSetUp> {
  const { repo } = ledger;
  return {
    defaultBranch: await mainBranch(ledger),
    ledgerBranch: shortRefName(ledgerBranchOf(settings)),
    modelKey: modelKeyOf(agent),
    keyFile: relative(repo.layout.cwd, ciKeyFile(repo)),
  };
}

/** The command that has `doctor` ask the host. */
export function doctorAt(host: CiHost): string {
  return `${host === "github" ? "GH_TOKEN=$(gh auth token)" : "GITLAB_TOKEN=TOKEN"} ${spell("doctor")}`;
}

/** What to say where the signers file has a key for CI that this clone does not. */
export function keyElsewhere({ repo }: Ledger, { allowed_signers }: Settings): string[] {
  const note = `The host's secret ${CI_KEY} must hold the private half of ${CI_SIGNER}'s key in ${allowed_signers}, which is not in this clone. If that is lost, or others have seen it, make another with ${mention("init", { "new-key": true })}.`;
  return existsSync(ciKeyFile(repo)) ? [] : [note];
}

/** On GitHub each is a command. Once the workflow is there, only a secret that has changed is due, and `doctor` tells of the rest. */
export function reviewSteps(
  { repo }: Ledger,
  { host, steps: ofFiles }: PlannedWorkflow,
  setUp: HostSetUp,
  { created, updated }: FileOutcomes,
): string[] {
  const path = REVIEW_WORKFLOW_FILES[host];
  const isDue = ({ secret, isUsual }: Pick<Need<never>, "secret" | "isUsual">): boolean => {
    if (secret === CI_KEY) return existsSync(ciKeyFile(repo));
    return created.includes(path) ? !isUsual : secret === setUp.modelKey && updated.includes(path);
  };
  const needs = host === "github" ? githubNeeds(setUp) : gitlabNeeds(setUp);
  const steps = needs.filter(isDue).flatMap(({ wayOn }) => Object.values(wayOn));
  return steps.length > 0 ? [...ofFiles, ...steps, doctorAt(host)] : [];
}

/** The workflow that only runs the gate judges the change that brings the new ones in, so it goes in the one after. */
export function earlierGateNotes({ repo }: Ledger): string[] {
  const host = presentHost(repo.root, WORKFLOW_FILES);
  const included = host === "gitlab" ? `, and its line in ${GITLAB_PIPELINE}` : "";
  return host
    ? [
        `${WORKFLOW_FILES[host]} judges this change, so review it as before. Once it is merged and the host is set up, delete that file${included} in the next pull request, which CI reviews.`,
      ]
    : [];
}
