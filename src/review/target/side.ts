/**
 * Whose reviews a command goes on with, where the rules say whose count.
 *
 * Say Dev may review only `docs/`, and has written three reviews of it as the goal `login`. For a change of `pay/` that
 * name is then taken, and `ci` gets three reviews of its own under the next one. Dev's still count for the docs.
 */

import type { Ledger } from "../../ledger/ledger.js";
import { type LeftToCi, leftToCi } from "../../ledger/left-to-ci.js";
import { isValid } from "../../ledger/lineage.js";
import { type FoundLineage, hasOnlyAdvice, onSide } from "../../ledger/read/find.js";
import type { Capture } from "../../ledger/snapshot/capture.js";
import { isRuled, mayReview, teamPolicy } from "../../ledger/team-policy.js";
import { isReview, reviewedPaths, speaksFor } from "../../ledger/trust.js";
import type { Pending } from "../../ledger/write/pending.js";

/** Where this clone's reviews would not count: whether a command works on its `own` advice, or on what is `counted`. */
export type WantedSide = "own" | "counted";

export interface Side {
  lineage: FoundLineage;
  /** A review of the target that is written here would count. */
  mayReview: boolean;
  /** The rules say whose records count, so a decision needs a key. */
  isRuled: boolean;
  leftToCi: LeftToCi;
}

function filesOf(taken: Capture | null): readonly string[] {
  return taken?.snapshot.normalized_target.inclusive_scope ?? [];
}

/** By default it is the side that counts, unless there is only advice. */
export async function chooseSide(
  ledger: Ledger,
  found: FoundLineage,
  wanted: WantedSide | undefined,
  taken: Capture | null,
  pending: readonly Pending[],
): Promise<Side> {
  const reviewed = found.reports.flatMap(({ record }) => reviewedPaths(record));
  const paths = reviewed.length > 0 ? reviewed : filesOf(taken);
  const may = await mayReview(ledger, paths, ledger.key ?? pending.at(-1)?.key);
  const isAdvice = !may && (wanted ? wanted === "own" : hasOnlyAdvice(found) || pending.length > 0);
  return {
    lineage: onSide(found, isAdvice),
    mayReview: may,
    isRuled: await isRuled(ledger),
    leftToCi: await leftToCi(ledger, paths),
  };
}

/** Whether this clone may review the target, and someone who may not has used some of the goal's reviews. */
export async function isNameTaken(
  ledger: Ledger,
  found: FoundLineage,
  taken: Capture | null,
): Promise<boolean> {
  const [policy, paths] = [await teamPolicy(ledger), filesOf(taken)];
  // A review that is withdrawn stays used.
  const reviews = found.entries.filter(isValid).filter(isReview);
  return reviews.some((review) => !speaksFor(policy, review, paths)) && mayReview(ledger, paths);
}
