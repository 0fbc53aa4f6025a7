// What a person does, once the files are committed, before CI can review.

import { existsSync } from "node:fs";
import { relative } from "node:path";
import { CI_KEY, CI_SIGNER } from "../../ci/names.js";
import { shortRefName } from "../../git/refs.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { Preset } from "../../settings/reviewers.js";
import { GITLAB_PIPELINE, ledgerBranchOf, type Settings, WORKFLOW_FILES } from "../../settings/settings.js";
import { spell } from "../../util/commands/spell.js";
import { mainBranch, presentHost } from "../init-workflow.js";
import { modelKeyOf } from "../review-workflows.js";
import type { CiHost } from "../workflows.js";
import { githubNeeds } from "./github.js";
import { gitlabNeeds } from "./gitlab.js";
import { ciKeyFile, type HostSetUp } from "./needs.js";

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
  const note = `${CI_KEY} must hold the private half of ${CI_SIGNER}'s key in ${allowed_signers}. If the host does not have it, and nobody else may have seen it, take it from where you keep it. Otherwise delete that line, and run the same \`init\` again.`;
  return existsSync(ciKeyFile(repo)) ? [] : [note];
}

/** On GitHub each is a command. */
export function reviewSteps({ repo }: Ledger, host: CiHost, setUp: HostSetUp): string[] {
  const needs = host === "github" ? githubNeeds(setUp) : gitlabNeeds(setUp);
  const hasKey = existsSync(ciKeyFile(repo));
  const steps = needs
    .flatMap(({ wayOn, isUsual }) => (isUsual ? [] : Object.values(wayOn)))
    .filter((step) => hasKey || !step.includes(setUp.keyFile));
  return [...steps, doctorAt(host)];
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
