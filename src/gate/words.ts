// The gate's states as people read them. Their keys are for `--json` and CSV.

import type { Standing } from "../ledger/lineage.js";
import type { DecidedState, Override } from "../records/decisions/schema.js";
import { words } from "../util/text.js";
import type { FileStatus } from "./rules/file-status.js";
import type { FindingState } from "./rules/finding-state.js";

export const STATUS_WORDS: Record<FileStatus, string> = {
  ignored: "needs no review",
  reviewed: "reviewed",
  carried: "reviewed, merges cleanly",
  approved: "approved",
  exempt: "exempt",
  reverted: "an exact revert",
  unseen: "not shown to a reviewer",
  validated: "tested, not reviewed",
  overridden: "passed by a decision",
  unapproved: "waiting for approval",
  changed_since_review: "changed since its review",
  unreviewed: "not reviewed",
  untrusted: "without a review that counts",
  blocked: "blocked",
};

export const STATE_WORDS: Record<FindingState, string> = {
  open: "open",
  fixed: "fixed",
  dropped: "no longer a blocker",
  fixed_unreviewed: "fixed, not reviewed",
  removed: "removed",
  accepted: "accepted",
  false_positive: "dismissed",
  closed: "closed",
};

export const STANDING_WORDS: Record<Standing, string> = {
  stands: "valid",
  forked: "in conflict with another report",
  set_aside: "set aside for another report",
  withdrawn: "withdrawn",
  outranked: "an edited copy",
  damaged: "damaged",
};

/** What a person decided about a report, or about some of its findings. */
export function decisionWord(form: Override["form"], decision?: DecidedState | null): string {
  return { accept: STATE_WORDS[decision ?? "accepted"], withdraw: "withdrawn", stands: "chosen" }[form];
}

const VERDICT_WORDS = new Map([
  ["findings", "no blocker"],
  ["validated", "passed"],
  ...(["accept", "withdraw", "stands"] as const).map((form) => [form, decisionWord(form)] as const),
]);

/** A record's verdict. Another kind of review has its own words. */
export function verdictWord(verdict: string): string {
  return VERDICT_WORDS.get(verdict) ?? words(verdict);
}
