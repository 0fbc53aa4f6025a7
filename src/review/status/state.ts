/**
 * The name of a review's state, as `status` gives it. What Git holds comes first, then a pending record, then what the
 * handoff says of a fix. So a goal with a closeout is `clean_handoff`, even if `fix done` was never run.
 */

import type { Routing } from "../../records/findings.js";
import { MAX_REVIEWS } from "../../util/limits.js";

/** docs/reference/json.md says what each means. The names are those of the `$review-phase` workflow. */
export type State =
  | "review_due"
  | "review_running"
  | "report_retention_pending"
  | "review_routed"
  | "review_complete"
  | "repair_active"
  | "debug_active"
  | "focused_validation"
  | "clean_handoff";

export interface StateFacts {
  isDelivery: boolean;
  count: number;
  /** A closeout is fresh, or was merged. */
  closedOut: boolean;
  /** A fresh record is saved or anchored, but verified in no ref. */
  pending: boolean;
  freshReport: boolean;
  freshRun: boolean;
  /** Its change is merged, and the branch holds no other. */
  merged: boolean;
  /** `fix start` was run, or a focused validation failed. */
  fixing: boolean;
  lastRoute: Routing["primary"] | null;
}

export function stateOf(facts: StateFacts): State {
  if (facts.closedOut) return "clean_handoff";
  if (facts.pending) return "report_retention_pending";
  if (facts.fixing && facts.count > 0)
    return facts.lastRoute === "debugging" ? "debug_active" : "repair_active";
  if (facts.freshReport) return facts.isDelivery ? "review_routed" : "review_complete";
  if (facts.freshRun && facts.count < MAX_REVIEWS) return "review_running";
  // A merged goal has had its last report, whatever the checkout holds now.
  if (facts.merged) return "review_routed";
  return facts.count >= MAX_REVIEWS ? "focused_validation" : "review_due";
}
