/**
 * What to do next when only one review is known, as it is to `freeze` and `write`, and for a standalone review. After
 * a report that passes it is to merge, and after one that blocks to fix and review again.
 */

import type { NextAction } from "./actions.js";

/** Where one review of a target stands. */
export interface ReviewFacts {
  isDelivery: boolean;
  /** The report of the content as it is. */
  report: { sha256: string; passes: boolean } | null;
  isPending: boolean;
  isRunning: boolean;
  hasReviewLeft: boolean;
}

export function planReview({
  isDelivery,
  report,
  isPending,
  isRunning,
  hasReviewLeft,
}: ReviewFacts): NextAction {
  if (isPending) return { do: "resume" };
  if (!report) return isRunning ? { do: "write" } : { do: "review", supersedes: [] };
  if (!isDelivery) return { do: "show", record: report.sha256 };
  if (report.passes) return { do: "merge" };
  return { do: "fix", after: hasReviewLeft ? "review" : "look" };
}
