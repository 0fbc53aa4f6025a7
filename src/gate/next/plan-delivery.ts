/**
 * What `status` says to do next for a delivery. `RULES` lists the rules in order, and the first that applies wins. An
 * agent that follows them reaches a pass, or an action that only a person can take.
 *
 * Say review 1 has left a blocker, and nothing has changed since. The plan is to fix it. Once the file has
 * changed it is to review again, and after three reviews to validate the fix.
 */

import type { LeftToCi } from "../../ledger/left-to-ci.js";
import { STEERING } from "../../records/findings.js";
import { MAX_REVIEWS } from "../../util/limits.js";
import { isPassing } from "../rules/file-status.js";
import type { GateAnswer } from "../rules/gate-answer.js";
import { gatePasses, lacksOnlyApprovals } from "../rules/gate-answer.js";
import type { JudgedFinding } from "../rules/judged-finding.js";
import { isOpenBlocker } from "../rules/judged-finding.js";
import type { NextAction } from "./actions.js";
import { actionPast, unlessForCi } from "./actions.js";

/** Another goal on the branch that shares a file with this one, and that a review must take over on record. */
export interface OverlappingGoal {
  goal: string;
  files: string[];
  blockers: JudgedFinding[];
  isExhausted: boolean;
  isNewer: boolean;
}

/** What the gate has said, and what this clone has of the records. */
interface GateFacts {
  gate: GateAnswer;
  /** The gate has judged work that is not yet committed. */
  isUncommitted: boolean;
  /** A record is in this clone, and not yet in its ref. */
  isPending: boolean;
  /** The remote's anchors have never been fetched. */
  mayLackRecords: boolean;
}

interface GoalFacts {
  goal: string;
  /** How many reviews it has used. */
  count: number;
  /** Its own findings, and those that it inherits. */
  findings: readonly JudgedFinding[];
  merged: boolean;
  /** Nobody named it, and its last word is a pass, so further work is a follow-up. */
  isFollowedUp: boolean;
  /** The goal on this branch that has taken this one's place. */
  successor: string | null;
  overlapping: readonly OverlappingGoal[];
}

/** How the content as it is stands to the goal's newest review. */
interface TargetFacts {
  /** It is frozen, and waits for its result. */
  freshRun: boolean;
  /** It has its review. */
  isReviewed: boolean;
  /** The target leaves out a file that fails. */
  isNarrow: boolean;
  /** That review, or a closeout or approval of this content, passes but has no signature that counts. */
  isUnsigned: boolean;
  /** A review that is written here would count. If not, the goal's records may be this clone's own advice. */
  mayReview: boolean;
  isAdvice: boolean;
  leftToCi: LeftToCi;
  /** Nothing tells whether the content is still what the newest review saw. */
  lacksManifest: boolean;
}

interface FixFacts {
  /** A blocker that nobody has decided stands against the newest review. */
  lastBlocked: boolean;
  /** Something has changed since that review that could be the fix. */
  isChanged: boolean;
  /** A review has just been asked for, of content that is still as it was blocked. */
  isAskedAgain: boolean;
  /** The reviews after which `fix start` was run, whether a fix is under way, and the validations that fail. */
  fixProgress: { started: readonly number[]; active: boolean; failing: readonly string[][] };
}

export type PlanFacts = GateFacts & GoalFacts & TargetFacts & FixFacts;

/** The action to take, and any others that would do as well. */
export type Plan = [NextAction, ...NextAction[]];

/** In order. The first that gives a plan wins. */
const RULES: ((facts: PlanFacts) => Plan | null)[] = [
  putRecordsInOrder,
  mergeWhatPasses,
  askForApprovals,
  leaveAdviceBehind,
  handOverToSuccessor,
  askWhenSteered,
  fixWhenContentIsUnknown,
  repeatFailingValidation,
  writeOpenRun,
  coverFilesLeftOut,
  leaveTakenName,
  reviewWhenDue,
  endUnchangedBlocker,
  signPassingRecord,
  startOverOnceMerged,
];

export function planDelivery(facts: PlanFacts): Plan {
  const plan = planWithKeys(facts).map((action) => unlessForCi(action, facts.leftToCi));
  const first = plan.findIndex((action) => action.do === "ask_ci");
  return plan.filter((action, at) => action.do !== "ask_ci" || at === first) as Plan;
}

function planWithKeys(facts: PlanFacts): Plan {
  const plan = firstPlan(facts);
  if (facts.mayReview || (facts.isAdvice && plan[0].do !== "review")) return plan;
  const isOwnLoop = facts.isAdvice && openBlockers(facts).length > 0;
  return plan.map((action) => (isOwnLoop ? action : bySigner(action))) as Plan;
}

/** The author still makes the fix, but its review is another's to sign. */
function bySigner(action: NextAction): NextAction {
  if (action.do === "fix") return { ...action, after: "look" };
  if (action.do === "write") return { do: "ask_signer", action: { do: "review", supersedes: [] } };
  return ["review", "follow_up", "validate", "new_goal"].includes(action.do)
    ? { do: "ask_signer", action }
    : action;
}

function firstPlan(facts: PlanFacts): Plan {
  for (const rule of RULES) {
    const plan = rule(facts);
    if (plan) return plan;
  }
  return whenNoReviewHelps(facts);
}

function putRecordsInOrder({ isPending, gate, mayLackRecords }: GateFacts): Plan | null {
  if (isPending) return [{ do: "resume" }];
  const [problem] = gate.obstacles;
  return problem ? [actionPast(problem, mayLackRecords)] : null;
}

function mergeWhatPasses({ gate, isUncommitted }: GateFacts): Plan | null {
  return gatePasses(gate) ? [{ do: isUncommitted ? "commit" : "merge" }] : null;
}

function askForApprovals({ gate, isUncommitted }: GateFacts): Plan | null {
  return lacksOnlyApprovals(gate) ? [{ do: isUncommitted ? "commit" : "approve" }] : null;
}

/** Advice is worth a fix while it has a blocker and a review left. Nothing else that is done to it leads to a pass. */
function leaveAdviceBehind(facts: PlanFacts): Plan | null {
  if (!facts.isAdvice) return null;
  const isWorthFixing =
    openBlockers(facts).length > 0 && hasReviewLeft(facts) && !(facts.isReviewed && hasTriedFix(facts));
  if (isWorthFixing) return null;
  return [
    facts.freshRun && hasReviewLeft(facts)
      ? { do: "write" }
      : { do: "ask_signer", action: { do: "review", supersedes: [] } },
  ];
}

function handOverToSuccessor({ successor }: GoalFacts): Plan | null {
  return successor === null ? null : [{ do: "hand_over", goal: successor }];
}

/** A reviewer can route a blocker to a person, and then no fix is tried. */
function askWhenSteered(facts: GoalFacts): Plan | null {
  const finding = openBlockers(facts).find(({ return_route }) => return_route === STEERING);
  return finding ? [{ do: "decide", finding }] : null;
}

/** A report that lists no blobs cannot show that anything was fixed, so its blockers are taken to be still there. */
function fixWhenContentIsUnknown(facts: PlanFacts): Plan | null {
  const isFixDue = openBlockers(facts).length > 0 && !hasTriedFix(facts);
  return facts.lacksManifest && isFixDue ? [fix(facts)] : null;
}

function repeatFailingValidation(facts: PlanFacts): Plan | null {
  const [failing] = facts.fixProgress.failing;
  return failing && mayCloseOut(facts) ? [validation(facts, failing)] : null;
}

function writeOpenRun(facts: PlanFacts): Plan | null {
  const isUsable = facts.freshRun && !facts.isNarrow && facts.overlapping.length === 0;
  return isUsable && hasReviewLeft(facts) ? [{ do: "write" }] : null;
}

/** All that fails is files which a record could not take in: another review reads them, or else a person. Approvals come after. */
function coverFilesLeftOut(facts: PlanFacts): Plan | null {
  const failing = facts.gate.files.filter(
    (file) => !isPassing(file.status, false) && !file.lacksOnlyApprovals,
  );
  if (facts.count === 0 || openBlockers(facts).length > 0 || !failing.every(({ needs }) => needs))
    return null;
  const readable = failing.filter(({ needs }) => needs === "review").map(({ path }) => path);
  return [readable.length > 0 ? reviewOrResolveOverlap("follow_up", facts, readable) : { do: "approve" }];
}

function leaveTakenName(facts: PlanFacts): Plan | null {
  const isTaken = facts.gate.nameClashes.includes(facts.goal);
  return isTaken && openBlockers(facts).length === 0 ? [reviewOrResolveOverlap("follow_up", facts)] : null;
}

function reviewWhenDue(facts: PlanFacts): Plan | null {
  // A target that is too narrow gets a wider review, but only after its blockers have had their fix.
  const isFixDue = unchangedBlockers(facts).length > 0 && !hasTriedFix(facts);
  const isDue = !facts.isReviewed || (facts.isNarrow && !isFixDue);
  if (isDue && facts.isFollowedUp) return [reviewOrResolveOverlap("follow_up", facts)];
  return isDue && hasReviewLeft(facts) ? [reviewOrResolveOverlap("review", facts)] : null;
}

/** Only a change or a person ends a blocker on content that is still as it was blocked. The fix is tried first. */
function endUnchangedBlocker(facts: PlanFacts): Plan | null {
  const { blockedBy, brought } = facts.gate;
  const own = openBlockers(facts);
  const ofOtherGoal = blockedBy.find(
    ({ id, goal }) => !own.some((one) => one.id === id && one.goal === goal),
  );
  const onCopiedLines = facts.isReviewed ? brought[0] : undefined;
  const finding = unchangedBlockers(facts)[0] ?? ofOtherGoal ?? onCopiedLines;
  if (!finding) return null;

  // After the third review, a fix in another file can still be validated.
  const mayValidate = mayCloseOut(facts) && !ofOtherGoal;
  if (mayValidate) return [validation(facts), { do: "decide", finding }];
  if (hasTriedFix(facts)) return [{ do: "decide", finding }];
  return hasReviewLeft(facts) ? [fix(facts)] : [fix(facts), { do: "decide", finding }];
}

function signPassingRecord({ isUnsigned }: TargetFacts): Plan | null {
  return isUnsigned ? [{ do: "sign" }] : null;
}

function startOverOnceMerged(facts: GoalFacts): Plan | null {
  return facts.merged && !hasReviewLeft(facts) ? [{ do: "new_goal" }] : null;
}

/** This content has had its review, or the goal has used its three. */
function whenNoReviewHelps(facts: PlanFacts): Plan {
  const [finding] = openBlockers(facts);
  const followUp = reviewOrResolveOverlap("follow_up", facts);
  if (facts.isReviewed) return [finding ? { do: "decide", finding } : followUp];
  if (finding) return [mayCloseOut(facts) ? validation(facts) : { do: "decide", finding }, { do: "approve" }];
  return mayCloseOut(facts) ? [validation(facts), followUp] : [followUp];
}

function openBlockers({ findings }: GoalFacts): JudgedFinding[] {
  return findings.filter(isOpenBlocker);
}

function unchangedBlockers(facts: GoalFacts): JudgedFinding[] {
  return openBlockers(facts).filter(({ file_unchanged }) => file_unchanged);
}

function hasReviewLeft({ count }: GoalFacts): boolean {
  return count < MAX_REVIEWS;
}

function hasTriedFix({ fixProgress, count, isAskedAgain }: GoalFacts & FixFacts): boolean {
  return isAskedAgain || (fixProgress.started.includes(count) && !fixProgress.active);
}

function fix(facts: PlanFacts): NextAction {
  const isPlainReview = hasReviewLeft(facts) && facts.overlapping.length === 0;
  return { do: "fix", after: isPlainReview ? "review" : "look" };
}

/** The third review blocked, and something has been changed since that no review is left for. */
function mayCloseOut(facts: PlanFacts): boolean {
  const isFixed = facts.lastBlocked && facts.isChanged && !facts.isReviewed;
  return isFixed && !hasReviewLeft(facts) && !facts.merged;
}

function validation(facts: GoalFacts, command?: string[]): NextAction {
  return {
    do: "validate",
    fixedElsewhere: unchangedBlockers(facts).map(({ id }) => id),
    ...(command && { command }),
  };
}

/** A review must take over the other goals on its files. A blocked one is never offered for that. */
function reviewOrResolveOverlap(
  kind: "review" | "follow_up",
  { overlapping }: GoalFacts,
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

/** The ways on for a goal that has had its three reviews. */
export function planAfterLastReview(merged: boolean, findings: readonly JudgedFinding[]): NextAction[] {
  if (merged) return [{ do: "new_goal" }];
  const finding = findings.find(isOpenBlocker);
  if (!finding) return [{ do: "follow_up", supersedes: [] }, { do: "approve" }];
  return [{ do: "validate", fixedElsewhere: [] }, { do: "override", finding }, { do: "approve" }];
}
