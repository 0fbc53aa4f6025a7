import type { NextAction } from "../../gate/next/actions.js";
import { type PlanFacts, planDelivery } from "../../gate/next/plan-delivery.js";
import { isPassing } from "../../gate/rules/file-status.js";
import { gatePasses } from "../../gate/rules/gate-answer.js";
import { goalOf } from "../../gate/rules/record-graph.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import { NOT_FETCHED, unseenWarnings } from "../../ledger/read/visibility.js";
import { snapshotOf } from "../../records/record.js";
import { MAX_REVIEWS } from "../../util/limits.js";
import { filesThatClose } from "../fix/closeout.js";
import { closeoutCommands } from "../fix/closeout-scope.js";
import { skippedRecords } from "../resume/put-back.js";
import type { TargetOptions } from "../target/asked.js";
import { lacksManifest } from "../target/freshness.js";
import { goalsInProgress } from "../target/in-progress.js";
import type { BranchGate, JudgedGoal } from "../target/judged.js";
import { hasPassed } from "../target/judged.js";
import { commandOf, type Next, stepOf } from "../target/next-command.js";
import { openDeliveries } from "../target/open-run.js";
import { overlappingGoals } from "../target/overlapping-goals.js";
import type { TargetView } from "../target/view.js";

/** What `status` knows of a delivery before it asks for the next step. */
export interface DeliveryFacts extends Pick<PlanFacts, "isPending" | "merged" | "freshRun" | "isAskedAgain"> {
  judged: JudgedGoal;
  gateResult: BranchGate;
  /** A closeout or an approval of this very content. */
  settledBy: ValidEntry | undefined;
  /** The files and sources that are not as the newest review had them. */
  changed: readonly string[];
}

/** The flags that bring the failing files into a target that leaves some of them out. */
function widerFlags({ delivery }: TargetView, { files, base }: BranchGate): TargetOptions {
  const scope = new Set(delivery?.snapshot.normalized_target.inclusive_scope);
  const isOutside = files.some(({ path, status }) => !isPassing(status, false) && !scope.has(path));
  if (!delivery || (!isOutside && base === delivery.base)) return {};
  return {
    ...(delivery.request.scope.length > 0 && isOutside && { scope: [":/"] }),
    ...(delivery.request.worktree && isOutside && { worktree: false }),
    ...(base.commit !== delivery.base.commit && { base: base.name }),
  };
}

/** The goal that has taken this one's place on the branch: one that took it over, or any other once it is merged. */
async function successorOf(
  view: TargetView,
  { family }: JudgedGoal,
  merged: boolean,
): Promise<string | null> {
  const { ledger, goal } = view;
  const records = [...(await view.past()).goals.values()]
    .flat()
    .filter(({ terms }) => terms.supersedes.includes(goal ?? ""));
  const runs = [...openDeliveries(ledger.repo)].filter(([, run]) => run.supersedes.includes(goal ?? ""));
  const named = new Set([...records.map(({ subject }) => subject), ...runs.map(([name]) => name)]);
  if (named.size === 0 && !merged) return null;
  const earlier = new Set([goal, ...family.map(goalOf)]);
  const others = (await goalsInProgress(ledger)).filter((other) => !earlier.has(other));
  return others.findLast((other) => named.has(other)) ?? others.at(-1) ?? null;
}

/** The next step as a command, and as data for whoever carries it out. */
export interface Planned {
  next: Next;
  action: NextAction;
  /** The flags that make the target take in every file that fails. */
  wider: TargetOptions;
}

export async function planNext(view: TargetView, known: DeliveryFacts): Promise<Planned> {
  const { ledger, lineage, fixProgress, freshReport, subject } = view;
  const { judged, gateResult, settledBy, merged } = known;
  const isStopped = !gatePasses(gateResult.answer);
  const wider = widerFlags(view, gateResult);
  const [last, current] = [lineage.reports.at(-1), settledBy ?? freshReport];
  const isNarrow = Object.keys(wider).length > 0;
  const isFocused = isStopped && lineage.count >= MAX_REVIEWS && !freshReport && !merged && !isNarrow;
  const allowedCommands = isStopped && lineage.count >= MAX_REVIEWS ? await closeoutCommands(view) : [];
  const changed = isFocused
    ? await filesThatClose(view, judged, known.changed, allowedCommands)
    : known.changed;
  const [action, ...others] = planDelivery({
    ...known,
    isPending: known.isPending || (isStopped && skippedRecords(ledger, lineage).length > 0),
    gate: gateResult.answer,
    findings: judged.findings,
    goal: subject,
    count: lineage.count,
    fixProgress,
    isUncommitted: gateResult.isUncommitted,
    mayLackRecords: unseenWarnings(ledger).includes(NOT_FETCHED),
    isReviewed: freshReport !== null,
    isChanged: changed.length > 0,
    lacksManifest: last !== undefined && !freshReport && lacksManifest(snapshotOf(last.record)),
    isNarrow,
    isFollowedUp: view.asked.isFound === true && !merged && hasPassed(judged),
    isUnsigned:
      current !== null &&
      judged.verdictOf(current).passes &&
      !view.isRuled &&
      gateResult.advice.some(({ entries }) => entries.some(({ sha256 }) => sha256 === current.sha256)),
    mayReview: view.mayReview,
    leftToCi: view.leftToCi,
    isAdvice: lineage.isAdvice,
    lastBlocked: last !== undefined && !judged.verdictOf(last).passes,
    successor: isStopped ? await successorOf(view, judged, merged) : null,
    overlapping: isStopped ? await overlappingGoals(view, judged) : [],
  });
  const [next = "", ...alternatives] = [action, ...others].map((one) =>
    commandOf(view, one, { from: gateResult.from, changed, wider, closing: allowedCommands }),
  );
  return { next: { ...stepOf(action, next), alternatives }, action, wider };
}
