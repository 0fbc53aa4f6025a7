// What `run --fix` gives back.

import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import type { RoleAccount } from "../../records/evidence.js";
import type { ErrorCode, Problem } from "../../util/errors.js";
import type { Next } from "../target/next-command.js";

/** Why the loop ended. */
export type FixOutcome =
  | "passed"
  /** The gate passes, and only the tests have seen the third fix. */
  | "validated"
  /** The next step is a decision, an approval or a signature, or CI's. */
  | "needs_person"
  /** The blockers are fixed, but some file is not covered, such as a new one in the third fix. */
  | "needs_review"
  /** The fixer says that a blocker is wrong, or not its to mend. */
  | "disputed"
  /** The fixer changed nothing. */
  | "unchanged"
  /** The fix would bring back code that a review has read or undo the whole change, or a step made no difference. */
  | "repeated"
  | "tests_failed"
  | "forbidden_edit"
  /** The user's own work is in the same files. */
  | "overtaken"
  | "max_cost"
  | "failed";

export interface LoopReview {
  review_ordinal: number | null;
  verdict: string;
  finding_ids: string[];
  report_path: string;
  report_sha256: string;
}

export interface FixCommit {
  /** The review that it follows. */
  review_ordinal: number;
  commit: string;
  /** The blockers that it is for. */
  finding_ids: string[];
  files: string[];
  /** In the fixer's own words. */
  summary: string | null;
  /** How often the fixer was called for it. */
  attempts: number;
  /** The commands that it has passed. */
  tests: string[];
}

export interface Dispute {
  id: string;
  /** In the fixer's own words. */
  reason: string;
  /** What a person who agrees runs. */
  command: string;
}

export interface LoopCost {
  /** The sum of what the agents reported. Null when none did. */
  cost_usd: number | null;
  /** Each call that ended. */
  answered_by: RoleAccount[];
  /** How many calls a kill has cut short. What they cost is not known. */
  cut_short: number;
}

/** All of it is about the goal, and so includes what earlier starts of the loop did. */
export interface FixedRun extends Next, LoopCost {
  /** Whether the gate passes. */
  ok: boolean;
  outcome: FixOutcome;
  /** The same in words. */
  reason: string;
  goal: string | null;
  reviews: LoopReview[];
  fixes: FixCommit[];
  /** Each with its state. */
  findings: JudgedFinding[];
  disputed: Dispute[];
  /** With `tests_failed`, the end of what they printed. */
  test_output: string | null;
  /** With `failed`, what went wrong. */
  error?: { code: ErrorCode; message: string; hint: string; problems: Problem[] };
  warnings: string[];
}

/** Ends the loop, from however deep in a step. The next step is the planner's, unless `more` has another. */
export class Stopped extends Error {
  constructor(
    readonly outcome: FixOutcome,
    reason: string,
    readonly more: Partial<Next & Pick<FixedRun, "disputed" | "test_output" | "error">> & {
      /** The fixer has had its try, so the planner is to offer no further fix. */
      wasTried?: boolean;
    } = {},
  ) {
    super(reason);
  }
}
