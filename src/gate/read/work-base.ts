// Where the checkout's work starts, when nobody says.

import type { FileChange } from "../../git/diff.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { Base } from "../../ledger/snapshot/base.js";
import { existingBases } from "../../ledger/snapshot/base.js";
import { findDefaultBase } from "../../ledger/snapshot/base-choice.js";
import type { BranchRange } from "./branch.js";
import { rangeFrom } from "./branch.js";
import { isOnDefaultBranch, workOnDefaultBranch } from "./default-branch.js";
import { isReleaseBranch, parentBranch } from "./parent-branch.js";

export interface WorkBase {
  /** What a new goal is reviewed against. */
  base: Base | undefined;
  /** Since where a goal can be in progress. */
  goals: Base | undefined;
  /** What the work ends in, which `check` goes by. A stack of branches is judged as a whole. */
  gate: Base | undefined;
  /** A blocked goal that goes on, although the default branch has its change. */
  keeps?: string;
  /** Nothing told where the work starts, so it is taken to be the last commit. */
  isGuess?: boolean;
}

export async function findWorkBase(
  ledger: Ledger,
  defaultBase: Base | undefined,
  isUncommitted = false,
): Promise<WorkBase> {
  const head = await ledger.repo.objects.resolveCommit("HEAD");
  if (!head || !defaultBase?.commit) return { base: defaultBase, goals: defaultBase, gate: defaultBase };
  if (await isOnDefaultBranch(ledger, defaultBase)) return workOnDefaultBranch(ledger, defaultBase, head);
  const base = (await parentBranch(ledger, defaultBase, head, isUncommitted)) ?? defaultBase;
  return { base, goals: base, gate: isReleaseBranch(ledger, base.name) ? base : defaultBase };
}

export type CheckoutRange = BranchRange & {
  changes: FileChange[];
  defaultBase: Base | undefined;
  work: WorkBase;
};

/** The checkout's change against a base that is `given`, or else found. Null before the first commit. */
export async function checkoutRange(
  ledger: Ledger,
  given?: string,
  of: { side?: "goals" | "gate"; isUncommitted?: boolean } = {},
): Promise<CheckoutRange | null> {
  const { repo, settings } = ledger;
  const [head, { defaultBase }] = await Promise.all([
    repo.objects.resolveCommit("HEAD"),
    findDefaultBase(repo, settings.base),
  ]);
  if (!head) return null;
  const [named] = given === undefined ? [] : await existingBases(repo, [given]);
  const work =
    given === undefined
      ? await findWorkBase(ledger, defaultBase, of.isUncommitted)
      : { base: named, goals: named, gate: named };
  return { ...(await rangeFrom(repo, work[of.side ?? "gate"], head)), defaultBase, work };
}
