/**
 * The planner: from a verdict and the local state, the step that leads on. A step is data, which `command-line/` spells.
 *
 * Say review 1 has left a blocker, and nothing has changed since. The plan is to start the fix. Once the file has
 * changed it is to review again, and after three reviews to validate the fix.
 */

import { STEERING } from "../../records/findings.js";
import { MAX_REVIEWS } from "../../util/limits.js";
import type { GateResult, GateVerdict } from "../gate.js";
import { isOpenBlocker, type JudgedFinding } from "../rules/evaluation.js";
import { isPassing } from "../rules/file-status.js";
import { type GateAnswer, gatePasses } from "../rules/judge.js";
import { isRestorable, type LedgerProblem } from "../rules/ledger-problems.js";
import type { GapAction } from "./plan-for-gaps.js";

/** Who takes a step. It is a person when only a decision leads on. */
export type NextBy = "agent" | "person";

/** One step, before it is put into a command. */
export type NextAction =
  | {
      do:
        | "merge"
        | "commit"
        | "resume"
        | "write"
        | "fix_start"
        | "fix_done"
        | "new_goal"
        | "sign"
        | "approve"
        | "fetch";
    }
  /** `only` has the files that an earlier record left out. */
  | { do: "review" | "follow_up"; supersedes: string[]; only?: string[] }
  /** With no command, any that the settings allow. `fixedElsewhere` has the blockers whose own file is unchanged. */
  | { do: "validate"; command?: string[]; fixedElsewhere: string[] }
  | { do: "mend"; obstacle: LedgerProblem }
  | { do: "decide"; finding: JudgedFinding }
  | { do: "override"; finding: JudgedFinding }
  | { do: "show"; record: string }
  /** Only `status` can tell. */
  | { do: "look" }
  | { do: "hand_over"; goal: string };

export type DecisionVerb = "accept" | "close" | "dismiss";

/** A step that `check` can name without knowing the checkout's goal. */
export type GateAction =
  | { do: "fetch" }
  | { do: "mend"; obstacle: LedgerProblem }
  | { do: "publish"; records: readonly { sha256: string }[] }
  /** `isPartial` is for a goal whose target has been narrower than its branch. */
  | { do: "approve"; goal: string | undefined; isPartial: boolean }
  | { do: "decide"; finding: JudgedFinding; goal: string | undefined }
  /** The rest depends on the state of a goal, if there is one yet. */
  | { do: "go_on"; goal: string | undefined };

/** Another goal on the branch that shares a file with this one, and that a review must take over on record. */
export interface OverlappingGoal {
  goal: string;
  files: string[];
  blockers: JudgedFinding[];
  isExhausted: boolean;
  isNewer: boolean;
}

export interface PlanFacts {
  gate: GateAnswer;
  /** The goal's own findings, and those that it inherits. */
  findings: readonly JudgedFinding[];
  goal: string;
  count: number;
  marks: { started: readonly number[]; active: boolean; failing: readonly string[][] };
  /** A record is in this clone, and not yet in its ref. */
  isPending: boolean;
  /** The gate has judged work that is not yet committed. */
  isUncommitted: boolean;
  /** The remote's anchors have never been fetched. */
  mayLackRecords: boolean;
  merged: boolean;
  freshRun: boolean;
  /** The target, as it is asked for, has its review. */
  isReviewed: boolean;
  /** Nothing tells whether the content is still what the newest review saw. */
  lacksManifest: boolean;
  /** That target leaves out a file that fails. */
  isNarrow: boolean;
  /** Something has changed since the newest review that could be the fix. */
  isChanged: boolean;
  /** That review, or a closeout or approval of this content, passes but has no signature that counts. */
  isUnsigned: boolean;
  /** A blocker that nobody has decided stands against the newest review. */
  lastBlocked: boolean;
  /** The goal on this branch that has taken this one's place. */
  successor: string | null;
  overlapping: readonly OverlappingGoal[];
}

/** A review needs the other goals on these files out of its way. A blocked one is never offered for a takeover. */
function reviewStep(
  kind: "review" | "follow_up",
  overlapping: readonly OverlappingGoal[],
  only?: string[],
): NextAction {
  const blocked = overlapping.filter(({ blockers }) => blockers.length > 0);
  const newer = blocked.find(({ isNewer }) => isNewer);
  if (newer) return { do: "hand_over", goal: newer.goal };
  const finding = blocked[0]?.blockers[0];
  return finding
    ? { do: "decide", finding }
    : { do: kind, supersedes: overlapping.map(({ goal }) => goal), only };
}

function stepPast(obstacle: LedgerProblem, mayLackRecords: boolean): NextAction & GateAction {
  return obstacle.code === "ordinal_gap" && mayLackRecords ? { do: "fetch" } : { do: "mend", obstacle };
}

/** The step that leads on from where a delivery stands, and any other that would do as well. */
export function planDelivery(facts: PlanFacts): [NextAction, ...NextAction[]] {
  const { gate, findings, count, marks, overlapping } = facts;
  const [obstacle] = gate.obstacles;
  if (facts.isPending) return [{ do: "resume" }];
  if (obstacle) return [stepPast(obstacle, facts.mayLackRecords)];
  if (gatePasses(gate)) return [{ do: facts.isUncommitted ? "commit" : "merge" }];
  if (facts.successor !== null) return [{ do: "hand_over", goal: facts.successor }];
  const open = findings.filter(isOpenBlocker);
  const steered = open.find(({ return_route }) => return_route === STEERING);
  if (steered) return [{ do: "decide", finding: steered }];
  if (facts.lacksManifest && open.length > 0 && !marks.started.includes(count)) return [{ do: "fix_start" }];
  const unchanged = open.filter(({ file_unchanged }) => file_unchanged);
  const validate = { do: "validate", fixedElsewhere: unchanged.map(({ id }) => id) } as const;
  const mayCloseOut =
    count >= MAX_REVIEWS && facts.lastBlocked && facts.isChanged && !facts.isReviewed && !facts.merged;
  if (marks.failing[0] && mayCloseOut) return [{ ...validate, command: marks.failing[0] }];
  if (marks.active && count > 0) return [{ do: "fix_done" }];
  const hasReviewLeft = count < MAX_REVIEWS;
  if (facts.freshRun && !facts.isNarrow && hasReviewLeft && overlapping.length === 0)
    return [{ do: "write" }];

  const failing = gate.files.filter(({ status }) => !isPassing(status, false));
  if (count > 0 && open.length === 0 && failing.every(({ needs }) => needs)) {
    const only = failing.flatMap(({ path, needs }) => (needs === "review" ? [path] : []));
    return [only.length > 0 ? reviewStep("follow_up", overlapping, only) : { do: "approve" }];
  }

  if (gate.nameClashes.includes(facts.goal) && open.length === 0)
    return [reviewStep("follow_up", overlapping)];
  const isFixDue = unchanged.length > 0 && !marks.started.includes(count);
  if (hasReviewLeft && (!facts.isReviewed || (facts.isNarrow && !isFixDue)))
    return [reviewStep("review", overlapping)];

  // Nothing but a change, or a person, ends one of these.
  const isForeign = ({ id, goal }: JudgedFinding): boolean =>
    !open.some((own) => own.id === id && own.goal === goal);
  const foreign = gate.blockedBy.find(isForeign);
  const stuck = unchanged[0] ?? foreign ?? (facts.isReviewed ? gate.brought[0] : undefined);
  if (stuck) {
    const decide = { do: "decide", finding: stuck } as const;
    const elsewhere = mayCloseOut && !foreign ? [validate] : [];
    if (!marks.started.includes(count)) return [{ do: "fix_start" }, ...elsewhere];
    return elsewhere[0] ? [validate, decide] : [decide];
  }
  if (facts.isUnsigned) return [{ do: "sign" }];
  if (facts.merged && !hasReviewLeft) return [{ do: "new_goal" }];
  const followUp = reviewStep("follow_up", overlapping);
  if (hasReviewLeft || facts.isReviewed) return [open[0] ? { do: "decide", finding: open[0] } : followUp];
  if (open[0]) return [mayCloseOut ? validate : { do: "decide", finding: open[0] }, { do: "approve" }];
  return facts.lastBlocked && facts.isChanged ? [validate, followUp] : [followUp];
}

/** `--strict` wants more than an unseen file, a closeout or an override, and only a person gives that without a further review. */
function stepToStrict({ files, records, findings }: GateVerdict): GateAction {
  const weak = records.find(({ path }) =>
    files.some(({ record, status }) => record === path && !isPassing(status, true)),
  );
  const finding = findings.find(
    ({ closed_by, state }) => closed_by === weak?.path && state === "accepted" && weak.kind === "approval",
  );
  const goal = weak?.goal;
  return finding
    ? { do: "decide", finding, goal }
    : { do: "approve", goal, isPartial: weak?.partial ?? false };
}

/** The step after `check`. Null when nothing is left to do but merge. */
export function planAtGate(
  gateResult: GateResult,
  local: { strict: boolean; isCheckedOut: boolean; hasRemote: boolean; mayLackRecords: boolean },
): GateAction | null {
  const { answer, records } = gateResult;
  if (gatePasses(answer, local.strict))
    return local.hasRemote && answer.unpushed.length > 0 ? { do: "publish", records: answer.unpushed } : null;
  const [obstacle] = answer.obstacles;
  // The missing review may still be in the branch's pushed copy, which only `status` looks at.
  const mayBeSkipped = local.isCheckedOut && obstacle?.code === "ordinal_gap";
  if (obstacle && !mayBeSkipped) return stepPast(obstacle, local.mayLackRecords);
  return gatePasses(answer) ? stepToStrict(gateResult) : { do: "go_on", goal: records.at(-1)?.goal };
}

/** Of the goals in progress, the newest that a failure concerns, or else the newest. With none, that of a late review's blocker. */
export function goalToGoOn(
  { files, records, findings, answer }: GateResult,
  inProgress: readonly string[],
): string | undefined {
  const failing = new Set(
    files.filter(({ status }) => !isPassing(status, false)).map(({ record }) => record),
  );
  const concerned = [...answer.obstacles, ...records.filter(({ path }) => failing.has(path))].map(
    ({ goal }) => goal,
  );
  const isOutrun = (goal: string): boolean =>
    files.some(
      ({ status, record }) =>
        status === "changed_since_review" && records.some((one) => one.path === record && one.goal === goal),
    );
  return (
    inProgress.findLast((goal) => concerned.includes(goal)) ??
    inProgress.at(-1) ??
    findings.find((finding) => isOpenBlocker(finding) && isOutrun(finding.goal))?.goal
  );
}

/** Where one review of a target stands, which is all that `freeze` and `write` know, and all that a standalone review has. */
export interface ReviewFacts {
  isDelivery: boolean;
  /** The report of the content as it is. */
  report: { sha256: string; passes: boolean } | null;
  isPending: boolean;
  isRunning: boolean;
  /** A fix has been tried since that report. */
  wasTried: boolean;
}

export function planReview({ isDelivery, report, isPending, isRunning, wasTried }: ReviewFacts): NextAction {
  if (isPending) return { do: "resume" };
  if (!report) return isRunning ? { do: "write" } : { do: "review", supersedes: [] };
  if (!isDelivery) return { do: "show", record: report.sha256 };
  if (report.passes) return { do: "merge" };
  return { do: wasTried ? "look" : "fix_start" };
}

/** The ways on for a goal that has had its three reviews. */
export function planAfterLastReview(merged: boolean, findings: readonly JudgedFinding[]): NextAction[] {
  if (merged) return [{ do: "new_goal" }];
  const finding = findings.find(isOpenBlocker);
  if (!finding) return [{ do: "follow_up", supersedes: [] }, { do: "approve" }];
  return [{ do: "validate", fixedElsewhere: [] }, { do: "override", finding }, { do: "approve" }];
}

/** Naming a record sends it whatever the remote has, so publishing is for a person to say too. */
export function whoTakes(step: NextAction | GateAction | GapAction): NextBy {
  const needsDecision = step.do === "mend" && !isRestorable(step.obstacle);
  const isDecision = ["decide", "override", "sign", "approve", "publish", "audit"].includes(step.do);
  return needsDecision || isDecision ? "person" : "agent";
}
