// A finding with its state, as the commands give it out. finding-state.ts has the rule for that state.

import type { Finding } from "../../records/findings.js";
import type { FindingState } from "./finding-state.js";

/** A finding in its newest wording, and where it stands. */
export interface JudgedFinding extends Finding {
  /** The goal that raised it, or a standalone review's locator. */
  goal: string;
  /** The goals that have taken that one over. */
  inherited_by: string[];
  state: FindingState;
  /** Whether it is a blocker. One blocks only while it is `open`. */
  blocking: boolean;
  /** The reviewed file that it cites. Null when it cites none, and so is about all of them. */
  file: string | null;
  /** That file, or all of them, is still as it was reviewed. */
  file_unchanged: boolean;
  /** The report that raised it, the newest if several did. */
  record: string;
  record_sha256: string;
  review_ordinal: number | null;
  reviewer: string | null;
  raised_at: string;
  /** The path of the record that closed it. */
  closed_by: string | null;
  /** The person who decided it, as that was typed. */
  owner: string | null;
  /** Whom the signatures of its report and of the decision stand for. Without one, that name is self-reported. */
  verified_reviewer?: string;
  verified_owner?: string;
  /** Why its report does not count, if it does not. It then blocks no merge. */
  not_counted?: string;
  /** That person's reason, or the note of the reviewer who resolved it. */
  reason: string | null;
}

/** A blocker that was closed with no reviewed change to its own file. It is shown wherever a verdict rests on that. */
export function needsShowing({
  blocking,
  state,
  file_unchanged,
}: Pick<JudgedFinding, "blocking" | "state" | "file_unchanged">): boolean {
  return blocking && state !== "open" && (file_unchanged || state === "fixed_unreviewed");
}

export function isOpenBlocker({ blocking, state }: Pick<JudgedFinding, "blocking" | "state">): boolean {
  return blocking && state === "open";
}

export function isOfGoal({ goal, inherited_by }: JudgedFinding, name: string): boolean {
  return goal === name || inherited_by.includes(name);
}
