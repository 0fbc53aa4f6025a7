// Where CI holds the only key that would do, a command with `--sign` leads nowhere. The way on is a pull request.

import type { Repository } from "../git/repository.js";
import { fileAt } from "../git/tree.js";
import { holderOf, isNamed } from "../settings/people.js";
import { isIn } from "../settings/rules.js";
import { REVIEW_WORKFLOW_FILES } from "../settings/settings.js";
import type { Ledger } from "./ledger.js";
import { rulingCommit, teamPolicy } from "./team-policy.js";

/** What no person's key can sign for some files, and CI does on a pull request. */
export interface LeftToCi {
  reviews: boolean;
  decisions: boolean;
}

export async function hasReviewWorkflow(repo: Repository, commit: string | null): Promise<boolean> {
  const files = Object.values(REVIEW_WORKFLOW_FILES).map((path) => fileAt(repo.objects, commit, path));
  return (await Promise.all(files)).some(Boolean);
}

export async function leftToCi(ledger: Ledger, paths: readonly string[]): Promise<LeftToCi> {
  const { keys, rules, settings } = await teamPolicy(ledger);
  const isSetUp =
    settings.host_signers.length > 0 &&
    (await hasReviewWorkflow(ledger.repo, await rulingCommit(ledger.repo, ledger.settings.base)));
  if (!isSetUp) return { reviews: false, decisions: false };
  const people = keys
    .flatMap(({ key }) => holderOf(keys, key) ?? [])
    .filter((holder) => !settings.host_signers.some((name) => isNamed(holder, name)));
  const hasNobody = (circle: "reviewers" | "deciders"): boolean =>
    !people.some((person) => paths.every((path) => isIn(person, rules.of(path)[circle].lists)));
  return { reviews: hasNobody("reviewers"), decisions: hasNobody("deciders") };
}
