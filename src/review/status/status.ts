import { whoTakes } from "../../gate/next/actions.js";
import { planReview } from "../../gate/next/plan-review.js";
import { gatePasses } from "../../gate/rules/gate-answer.js";
import { isOpenBlocker, type JudgedFinding } from "../../gate/rules/judged-finding.js";
import { withLedger } from "../../ledger/ledger.js";
import { newestOnContent, ofKind, type ValidEntry } from "../../ledger/lineage.js";
import { isLost } from "../../ledger/write/destination.js";
import { type Finding, plainFinding, type Routing } from "../../records/findings.js";
import { snapshotOf } from "../../records/record.js";
import { contentHash, type Snapshot } from "../../records/snapshot.js";
import { MAX_REVIEWS } from "../../util/limits.js";
import { sortedJson } from "../../util/text.js";
import type { TargetOptions } from "../target/asked.js";
import { driftedPaths, lacksManifest } from "../target/freshness.js";
import { askOrFind } from "../target/in-progress.js";
import { type BranchGate, gateOn, isMerged, judgeGoal } from "../target/judged.js";
import { commandOf, type Next } from "../target/next-command.js";
import { sortPending } from "../target/pending-records.js";
import { requireSoundLineage } from "../target/refusals.js";
import { loadTarget, type TargetView } from "../target/view.js";
import { type Planned, planNext } from "./next.js";
import { type State, stateOf } from "./state.js";
import { statusWarnings } from "./warnings.js";

export interface Status extends Next {
  state: State;
  mode: "delivery" | "standalone";
  goal: string | null;
  review_lineage_id: string;
  review_count: number;
  /** The reviews after which the content changed or a fix was started. */
  repair_count: number;
  /** The base has taken this goal's change in. */
  merged: boolean;
  /** The open run's snapshot, else the target's as it is now. */
  snapshot_hash: string;
  /** These describe the fresh report, else the newest; null before the first. */
  report_path: string | null;
  verdict: string | null;
  passes: boolean | null;
  overridden: boolean;
  /** A person has approved the content as it is now. */
  approved: boolean;
  /** The files and sources that are not as the newest report had them. */
  changed_since_review: string[];
  routing: Routing | null;
  /** The goal's open findings, from any of its reviews or from a goal that it took over. */
  open_findings: Finding[];
  /** All of its findings, each with its state. */
  findings: JudgedFinding[];
  /** Whether `check` passes the branch as it is committed. False in a standalone review. */
  mergeable: boolean;
  warnings: string[];
}

/** Where a target stands. It writes nothing. */
export function getStatus(options: TargetOptions = {}): Promise<Status> {
  return withLedger(options, async (ledger) =>
    statusOf(await loadTarget(ledger, await askOrFind(ledger, options))),
  );
}

async function newestFresh(view: TargetView, kind: "closeout" | "approval"): Promise<ValidEntry | undefined> {
  for (const entry of ofKind(view.lineage.records, kind).reverse()) {
    if (await view.isFresh(snapshotOf(entry.record))) return entry;
  }
  return undefined;
}

/** `known` is the gate's answer, when the caller has it already. `isAskedAgain` is for a review of unchanged content. */
export async function statusOf(view: TargetView, known?: BranchGate, isAskedAgain = false): Promise<Status> {
  return (await plannedStatus(view, known, isAskedAgain)).status;
}

/** A status, with its next step as data, and the gate's answer behind it. */
export interface PlannedStatus extends Omit<Planned, "next"> {
  status: Status;
  gateResult: BranchGate | null;
}

export async function plannedStatus(
  view: TargetView,
  known?: BranchGate,
  isAskedAgain = false,
): Promise<PlannedStatus> {
  const { ledger, lineage, capture, delivery, run, freshReport } = view;
  requireSoundLineage(lineage);
  const [pending, closeout, approval, merged, freshRun, judged, gateResult] = await Promise.all([
    sortPending(view),
    newestFresh(view, "closeout"),
    newestFresh(view, "approval"),
    delivery !== null && isMerged(ledger, lineage, view.defaultBase),
    run !== null && view.isFresh(run.snapshot),
    judgeGoal(view),
    delivery && (known ?? gateOn(view, delivery)),
  ]);
  const passes = gateResult !== null && gatePasses(gateResult.answer);
  const isOver = merged && passes;
  const current = closeout ?? freshReport;
  const isUnverified = current ? !merged && isLost(ledger, current) : false;
  const state = stateIn(view, {
    closeout,
    approval,
    freshRun,
    isOver,
    isUnverified,
    hasPending: pending.fresh.length > 0,
  });

  const report = freshReport ?? lineage.reports.at(-1);
  const changed = report && !freshReport && !isOver ? await changedSince(view, report) : [];
  const verdict = report && judged.verdictOf(report);
  const isPending = pending.fresh.length > 0 || (isUnverified && !passes);
  const { next, ...planned } = gateResult
    ? await planNext(view, {
        judged,
        gateResult,
        merged,
        freshRun,
        isPending,
        isAskedAgain,
        changed,
        settledBy: approval ?? closeout,
      })
    : nextAlone(view, state, verdict?.passes ?? false);
  const open = judged.findings.filter((finding) => finding.state === "open");
  const status: Status = {
    state,
    mode: capture.snapshot.mode,
    goal: view.goal,
    review_lineage_id: lineage.id,
    review_count: delivery ? lineage.count : lineage.reports.length,
    repair_count: delivery ? await repairCount(view, merged) : 0,
    merged,
    snapshot_hash: (freshRun && run ? run : capture).snapshot.snapshot_hash,
    report_path: report?.path ?? null,
    verdict: verdict?.verdict ?? null,
    passes: verdict?.passes ?? null,
    overridden: verdict?.overridden ?? false,
    approved: approval !== undefined,
    changed_since_review: changed,
    routing: report?.record.authority.routing ?? null,
    open_findings: open.map(plainFinding),
    findings: withBlockersOfOthers(judged.findings, gateResult),
    mergeable: passes && !gateResult.isUncommitted,
    warnings: await statusWarnings(view, pending, {
      merged,
      freshRun,
      gateResult,
      isBlocked: open.some(isOpenBlocker),
    }),
    ...next,
  };
  return { ...planned, status, gateResult };
}

interface RecordsNow {
  /** Those of the content as it is. */
  closeout: ValidEntry | undefined;
  approval: ValidEntry | undefined;
  freshRun: boolean;
  /** It is merged, and the branch holds nothing more that fails. */
  isOver: boolean;
  /** The record of this content is in an anchor, and not in its ref. */
  isUnverified: boolean;
  hasPending: boolean;
}

function stateIn({ delivery, lineage, freshReport, fixProgress }: TargetView, now: RecordsNow): State {
  const { closeout, approval, freshRun, isOver, isUnverified, hasPending } = now;
  const wasMergedByCloseout = isOver && newestOnContent(lineage)?.record.kind === "closeout";
  const isFixUnderWay = fixProgress.active || fixProgress.failing.length > 0;
  return stateOf({
    isDelivery: delivery !== null,
    count: lineage.count,
    closedOut: closeout ? !isUnverified : wasMergedByCloseout,
    pending: isUnverified || hasPending,
    freshReport: freshReport !== null,
    freshRun,
    merged: isOver,
    fixing: isFixUnderWay && !isOver && !approval,
    lastRoute: lineage.reports.at(-1)?.record.authority.routing.primary ?? null,
  });
}

async function changedSince(view: TargetView, report: ValidEntry): Promise<string[]> {
  const reviewed = snapshotOf(report.record);
  return lacksManifest(reviewed) ? [] : driftedPaths(await view.driftSince(reviewed));
}

/** Another goal's blocker is this one's concern when it blocks one of its files. */
function withBlockersOfOthers(findings: JudgedFinding[], gateResult: BranchGate | null): JudgedFinding[] {
  const isOwn = ({ id, goal }: JudgedFinding): boolean =>
    findings.some((own) => own.id === id && own.goal === goal);
  return [...findings, ...(gateResult?.answer.blockedBy.filter((blocker) => !isOwn(blocker)) ?? [])];
}

/** A standalone review has no gate, and no limit. */
function nextAlone(view: TargetView, state: State, passes: boolean): Planned {
  const action = planReview({
    isDelivery: false,
    report: view.freshReport && { sha256: view.freshReport.sha256, passes },
    isPending: state === "report_retention_pending",
    isRunning: state === "review_running",
    hasReviewLeft: true,
  });
  const next = { next: commandOf(view, action), next_by: whoTakes(action), alternatives: [] };
  return { next, action, wider: {} };
}

/** The `$review-phase` workflow hashes a patch in its own way, so its reports and ours compare by their files. */
function differInContent(one: Snapshot, other: Snapshot): boolean {
  if (one.isOfWorkflow === other.isOfWorkflow) return contentHash(one) !== contentHash(other);
  return (
    !lacksManifest(one) && !lacksManifest(other) && sortedJson(one.manifest) !== sortedJson(other.manifest)
  );
}

async function repairCount(view: TargetView, merged: boolean): Promise<number> {
  const { lineage, fixProgress, capture } = view;
  const repaired = new Set(fixProgress.started);
  const versions = lineage.records.map(({ record }) => record).filter(({ kind }) => kind !== "override");
  for (const { record } of lineage.reports) {
    const snapshot = snapshotOf(record);
    const following = versions[versions.indexOf(record) + 1];
    const isInView =
      !following && !merged && capture.snapshot.manifest.length > 0 && !lacksManifest(snapshot);
    const changed = following
      ? differInContent(snapshot, snapshotOf(following))
      : isInView && (await view.driftSince(snapshot)).files.length > 0;
    if (changed) repaired.add(record.ordinal ?? 0);
  }
  return Math.min(repaired.size, MAX_REVIEWS);
}
