import { type State, stateOf } from "../judge/state.js";
import { resolveVerdict } from "../judge/verdict.js";
import { withLedger } from "../ledger/ledger.js";
import { type DecodedMember, ofKind } from "../ledger/lineage.js";
import { unseenWarnings } from "../ledger/read/visibility.js";
import { isLost } from "../ledger/write/destination.js";
import type { Finding, Routing } from "../record/findings.js";
import { reportFindings, snapshotOf } from "../record/record.js";
import { contentHash } from "../record/snapshot.js";
import { stepAfterReport } from "../review/conclude.js";
import { lensesWithoutCommand } from "../settings/reviewers.js";
import { describeDrift, driftedPaths } from "../snapshot/freshness.js";
import { MAX_REVIEWS } from "../support/limits.js";
import { commandLine, count } from "../support/text.js";
import { askTarget, type TargetOptions } from "../target/asked.js";
import { isMerged, newestOnContent } from "../target/merged.js";
import { type SortedPending, sortPending } from "../target/pending-records.js";
import { commandFor, requireSoundLineage } from "../target/refusals.js";
import { strayResultWarnings, writeCommand } from "../target/result-file.js";
import { loadTarget, type TargetView } from "../target/view.js";
import { baseWarnings, lineageWarnings, uncommittedWarnings } from "../target/warnings.js";

export interface Status {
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
  /** That report's findings, less those that an override accepts. */
  open_findings: Finding[];
  warnings: string[];
  /** The command to run next. */
  next: string;
}

/** Where a target stands. It writes nothing. */
export function getStatus(options: TargetOptions): Promise<Status> {
  return withLedger(options, (ledger) => loadTarget(ledger, askTarget(ledger.repo, options)).then(statusOf));
}

async function newestFresh(
  view: TargetView,
  kind: "closeout" | "approval",
): Promise<DecodedMember | undefined> {
  for (const member of ofKind(view.lineage.records, kind).reverse()) {
    if (await view.isFresh(snapshotOf(member.record))) return member;
  }
  return undefined;
}

export async function statusOf(view: TargetView): Promise<Status> {
  const { ledger, lineage, capture, delivery, run, freshReport, marks } = view;
  requireSoundLineage(lineage);
  const [pending, closeout, approval, merged, freshRun] = await Promise.all([
    sortPending(view),
    newestFresh(view, "closeout"),
    newestFresh(view, "approval"),
    delivery !== null && isMerged(ledger, lineage, delivery),
    run !== null && view.isFresh(run.snapshot),
  ]);
  const report = freshReport ?? lineage.reports.at(-1);
  const current = closeout ?? freshReport;
  const isUnverified = current ? !merged && isLost(ledger, current) : false;
  const state = stateOf({
    isDelivery: delivery !== null,
    count: lineage.count,
    closedOut: closeout ? !isUnverified : merged && newestOnContent(lineage)?.record.kind === "closeout",
    pending: isUnverified || pending.fresh.length > 0,
    freshReport: freshReport !== null,
    freshRun,
    merged,
    fixing: !merged && !approval && (marks.active || marks.failing.length > 0),
    lastRoute: lineage.reports.at(-1)?.record.authority.routing.primary ?? null,
  });

  const drift = report && !freshReport && !merged && (await view.driftSince(snapshotOf(report.record)));
  const verdict = report && resolveVerdict(report, lineage);
  const accepted = new Set(verdict?.overrides.flatMap(({ findings }) => findings));
  const isClosed = state === "clean_handoff" || approval !== undefined;
  const isSettled = merged || (approval !== undefined && state !== "report_retention_pending");
  return {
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
    changed_since_review: drift ? driftedPaths(drift) : [],
    routing: report?.record.authority.routing ?? null,
    open_findings: isClosed ? [] : reportFindings(report?.record).filter(({ id }) => !accepted.has(id)),
    warnings: await statusWarnings(view, pending, { merged, freshRun }),
    next: isSettled && state !== "review_running" ? view.mergeGateCommand : nextCommand(view, state),
  };
}

function nextCommand(view: TargetView, state: State): string {
  const { reviewers, validation_commands: allowed } = view.ledger.settings;
  const validate = (command: string | string[]): string =>
    commandFor(view, "validate", `-- ${Array.isArray(command) ? commandLine(command) : command}`);
  const [failing] = view.marks.failing;
  const report = view.freshReport ?? view.lineage.reports.at(-1);
  // `run` both starts a review and takes up an unfinished one.
  const canRun = lensesWithoutCommand(reviewers).length === 0;
  switch (state) {
    case "review_due":
      return commandFor(view, canRun ? "run" : "freeze");
    case "review_running":
      return canRun ? commandFor(view, "run") : writeCommand(view);
    case "report_retention_pending":
      return commandFor(view, "resume");
    case "repair_active":
    case "debug_active":
      return failing ? validate(failing) : commandFor(view, "fix done");
    case "focused_validation":
      return validate(allowed[0] ?? "COMMAND");
    default:
      return report && state !== "clean_handoff" ? stepAfterReport(view, report).next : view.mergeGateCommand;
  }
}

async function repairCount(view: TargetView, merged: boolean): Promise<number> {
  const { lineage, marks, capture } = view;
  const repaired = new Set(marks.started);
  const versions = lineage.records.map(({ record }) => record).filter(({ kind }) => kind !== "override");
  for (const { record } of lineage.reports) {
    const snapshot = snapshotOf(record);
    const following = versions[versions.indexOf(record) + 1];
    const isInView = !following && !merged && capture.snapshot.manifest.length > 0;
    const changed = following
      ? contentHash(snapshotOf(following)) !== contentHash(snapshot)
      : isInView && (await view.driftSince(snapshot)).files.length > 0;
    if (changed) repaired.add(record.ordinal ?? 0);
  }
  return Math.min(repaired.size, MAX_REVIEWS);
}

async function statusWarnings(
  view: TargetView,
  pending: SortedPending,
  facts: { merged: boolean; freshRun: boolean },
): Promise<string[]> {
  const { ledger, lineage, capture, run, asked, freshReport } = view;
  const hasFetched = lineage.anchors.some(({ remote }) => remote !== null);
  const found = await Promise.all([lineageWarnings(view), baseWarnings(view), strayResultWarnings(view)]);
  const warnings = [...found.flat(), ...unseenWarnings(ledger, hasFetched)];
  const warn = (warning: string): number => warnings.push(warning);
  // The usual reason why a fix seems to have changed nothing.
  if (freshReport && !resolveVerdict(freshReport, lineage).passes)
    warnings.push(...(await uncommittedWarnings(view)));
  if (facts.merged)
    warn(`This goal's change is merged into ${view.delivery?.base.name}, so it keeps its last state.`);
  else if (capture.snapshot.manifest.length === 0)
    warn("The target is empty here: no file differs from the base.");
  const drift = run && !facts.freshRun && describeDrift(await view.driftSince(run.snapshot));
  if (drift) warn(`The open run is stale. Changed since it was frozen: ${drift}.`);
  for (const { file } of pending.stale)
    warn(`The pending record ${file} went stale or lost its run to another, and will be set aside.`);
  for (const { file } of pending.edited)
    warn(`The pending record ${file} was edited after it was saved, and cannot be retained.`);
  for (const line of asked.handoff?.ignoredLines ?? [])
    warn(`The handoff's record on line ${line} is torn or malformed, and is ignored.`);
  const claimed = asked.handoff?.claimedCounts.find((claim) => claim !== lineage.count);
  if (claimed !== undefined)
    warn(
      `The handoff claims ${count(claimed, "review")}, but Git holds ${lineage.count}. Git outranks the handoff.`,
    );
  return warnings;
}
