// What to do next, as data. `review/target/next-command.ts` turns an action into a command.

import type { LeftToCi } from "../../ledger/left-to-ci.js";
import type { JudgedFinding } from "../rules/judged-finding.js";
import type { LedgerProblem } from "../rules/ledger-problems.js";
import { isRestorable } from "../rules/ledger-problems.js";
import type { GapAction } from "./plan-for-gaps.js";

/** Who takes an action. It is a person when only a decision leads on. */
export type NextBy = "agent" | "person";

/** One action, before it is put into a command. */
export type NextAction =
  | {
      do: "merge" | "commit" | "resume" | "write" | "new_goal" | "sign" | "approve" | "fetch";
    }
  /** `only` has the files that an earlier record left out. */
  | { do: "review" | "follow_up"; supersedes: string[]; only?: string[] }
  /** Only a key that this clone lacks can take `action`. */
  | { do: "ask_signer"; action: NextAction }
  /** Only CI has that key. */
  | { do: "ask_ci" }
  /** With no command, any that the settings allow. `fixedElsewhere` has the blockers whose own file is unchanged. */
  | { do: "validate"; command?: string[]; fixedElsewhere: string[] }
  | { do: "repair"; obstacle: LedgerProblem }
  | { do: "decide"; finding: JudgedFinding }
  | { do: "override"; finding: JudgedFinding }
  | { do: "show"; record: string }
  /** Mend the blockers, and then review again, or else ask `status`. */
  | { do: "fix"; after: "review" | "look" }
  /** Only `status` can tell. */
  | { do: "look" }
  | { do: "hand_over"; goal: string };

export type DecisionVerb = "accept" | "close" | "dismiss";

/** An action that `check` can name without knowing the checkout's goal. */
export type GateAction =
  | { do: "fetch" | "ask_ci" }
  | { do: "repair"; obstacle: LedgerProblem }
  | { do: "publish"; records: readonly { sha256: string }[] }
  /** `isPartial` is for a goal whose target has been narrower than its branch, and `isStacked` for one that may start above the base. */
  | { do: "approve"; goal: string | undefined; isPartial: boolean; isStacked?: boolean }
  | { do: "decide"; finding: JudgedFinding; goal: string | undefined }
  /** The rest depends on the state of a goal, if there is one yet. */
  | { do: "go_on"; goal: string | undefined };

/** A missing review may only be one that this clone has never fetched. */
export function actionPast(problem: LedgerProblem, mayLackRecords: boolean): NextAction & GateAction {
  return problem.code === "ordinal_gap" && mayLackRecords
    ? { do: "fetch" }
    : { do: "repair", obstacle: problem };
}

/** What is to be done by hand before the next command is run. */
export interface BeforeNext {
  /** The open blockers are to be fixed. */
  fix_first?: true;
  /** A pull request is to be opened, since the command fetches what CI records there. */
  pull_request_first?: true;
}

export function beforeNextIn({ fix_first, pull_request_first }: BeforeNext): BeforeNext {
  return { ...(fix_first && { fix_first }), ...(pull_request_first && { pull_request_first }) };
}

/** The action itself, unless it takes a key that only CI has. */
export function unlessForCi<T extends NextAction | GateAction>(
  action: T,
  { reviews, decisions }: LeftToCi,
): T | { do: "ask_ci" } {
  const isDecision = ["decide", "override", "approve"].includes(action.do);
  return (reviews && action.do === "ask_signer") || (decisions && isDecision) ? { do: "ask_ci" } : action;
}

/** Publishing a record may give away work that was never pushed, so a person decides that too. */
export function whoTakes(action: NextAction | GateAction | GapAction): NextBy {
  const needsDecision = action.do === "repair" && !isRestorable(action.obstacle);
  const isDecision = [
    "decide",
    "override",
    "sign",
    "approve",
    "publish",
    "audit",
    "ask_signer",
    "ask_ci",
  ].includes(action.do);
  return needsDecision || isDecision ? "person" : "agent";
}
