import { withLedger } from "../ledger/ledger.js";
import { ofKind, type Valid } from "../ledger/lineage.js";
import { lensesWithoutCommand } from "../ledger/reviewer-settings.js";
import { unseenWarnings } from "../ledger/visibility.js";
import type { Finding, Routing } from "../record/findings.js";
import { snapshotOf } from "../record/record.js";
import { contentHash } from "../record/snapshot.js";
import { describeDrift, driftedPaths } from "../snapshot/freshness.js";
import { MAX_REVIEWS } from "../support/limits.js";
import { commandLine, count } from "../support/text.js";
import { resolveVerdict } from "../verdict/resolve.js";
import { nextAfterReport } from "./finish.js";
import { isMerged, newestOnContent } from "./merged.js";
import { type SortedPending, sortPending } from "./pending-reports.js";
import { commandFor, requireSoundLineage } from "./refusals.js";
import { strayResultWarnings, writeCommand } from "./result-file.js";
import { isLost } from "./retention.js";
import { inspect, type Situation } from "./situation.js";
import { type State, stateOf } from "./state.js";
import { askTarget, type TargetOptions } from "./target.js";
import { baseWarnings, lineageWarnings, uncommittedWarnings } from "./warnings.js";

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
  return withLedger(options, async (ledger) =>
    statusOf(await inspect(ledger, askTarget(ledger.repo, options))),
  );
}

async function newestFresh(situation: Situation, kind: "closeout" | "approval"): Promise<Valid | undefined> {
  for (const member of ofKind(situation.lineage.records, kind).reverse()) {
    if (await situation.isFresh(snapshotOf(member.record))) return member;
  }
  return undefined;
}

export async function statusOf(situation: Situation): Promise<Status> {
  const { ledger, lineage, capture, delivery, run, freshReport, marks } = situation;
  requireSoundLineage(lineage);
  const [pending, closeout, approval, merged, freshRun] = await Promise.all([
    sortPending(situation),
    newestFresh(situation, "closeout"),
    newestFresh(situation, "approval"),
    delivery !== null && isMerged(ledger, lineage, delivery),
    run !== null && situation.isFresh(run.snapshot),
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

  const drift = report && !freshReport && !merged && (await situation.driftSince(snapshotOf(report.record)));
  const verdict = report && resolveVerdict(report, lineage);
  const accepted = new Set(verdict?.overrides.flatMap(({ findings }) => findings));
  const isSettled = merged || (approval !== undefined && state !== "report_retention_pending");
  return {
    state,
    mode: capture.snapshot.mode,
    goal: situation.goal,
    review_lineage_id: lineage.id,
    review_count: delivery ? lineage.count : lineage.reports.length,
    repair_count: delivery ? await repairCount(situation, merged) : 0,
    merged,
    snapshot_hash: (freshRun && run ? run : capture).snapshot.snapshot_hash,
    report_path: report?.path ?? null,
    verdict: verdict?.verdict ?? null,
    passes: verdict?.passes ?? null,
    overridden: verdict?.overridden ?? false,
    approved: approval !== undefined,
    changed_since_review: drift ? driftedPaths(drift) : [],
    routing: report?.record.authority.routing ?? null,
    open_findings:
      state === "clean_handoff" || approval
        ? []
        : (report?.record.authority.findings.filter(({ id }) => !accepted.has(id)) ?? []),
    warnings: await statusWarnings(situation, pending, { merged, freshRun }),
    next: isSettled && state !== "review_running" ? situation.gate : nextCommand(situation, state),
  };
}

function nextCommand(situation: Situation, state: State): string {
  const [failing] = situation.marks.failing;
  const report = situation.freshReport ?? situation.lineage.reports.at(-1);
  // `run` both starts a review and takes up an unfinished one.
  const canRun = lensesWithoutCommand(situation.ledger.settings.reviewers).length === 0;
  switch (state) {
    case "review_due":
      return commandFor(situation, canRun ? "run" : "freeze");
    case "review_running":
      return canRun ? commandFor(situation, "run") : writeCommand(situation);
    case "report_retention_pending":
      return commandFor(situation, "resume");
    case "repair_active":
    case "debug_active":
      return failing
        ? commandFor(situation, "validate", `-- ${commandLine(failing)}`)
        : commandFor(situation, "fix done");
    case "focused_validation": {
      const [allowed = "COMMAND"] = situation.ledger.settings.validation_commands;
      return commandFor(
        situation,
        "validate",
        `-- ${Array.isArray(allowed) ? commandLine(allowed) : allowed}`,
      );
    }
    default:
      return report && state !== "clean_handoff" ? nextAfterReport(situation, report) : situation.gate;
  }
}

async function repairCount(situation: Situation, merged: boolean): Promise<number> {
  const { lineage, marks, capture } = situation;
  const repaired = new Set(marks.started);
  const versions = lineage.records
    .filter(({ record }) => record.kind !== "override")
    .map(({ record }) => record);
  for (const { record } of lineage.reports) {
    const snapshot = snapshotOf(record);
    const following = versions[versions.indexOf(record) + 1];
    const isInView = !following && !merged && capture.snapshot.manifest.length > 0;
    const changed = following
      ? contentHash(snapshotOf(following)) !== contentHash(snapshot)
      : isInView && (await situation.driftSince(snapshot)).files.length > 0;
    if (changed) repaired.add(record.ordinal ?? 0);
  }
  return Math.min(repaired.size, MAX_REVIEWS);
}

async function statusWarnings(
  situation: Situation,
  pending: SortedPending,
  facts: { merged: boolean; freshRun: boolean },
): Promise<string[]> {
  const { ledger, lineage, capture, run, asked } = situation;
  const warnings = [
    ...(await lineageWarnings(situation)),
    ...(await baseWarnings(situation)),
    ...(await strayResultWarnings(situation)),
    ...unseenWarnings(
      ledger,
      lineage.anchors.some(({ remote }) => remote !== null),
    ),
  ];
  // The usual reason why a fix seems to have changed nothing.
  if (situation.freshReport && !resolveVerdict(situation.freshReport, lineage).passes)
    warnings.push(...(await uncommittedWarnings(situation)));
  if (facts.merged)
    warnings.push(
      `This goal's change is merged into ${situation.delivery?.base.name}, so it keeps its last state.`,
    );
  else if (capture.snapshot.manifest.length === 0)
    warnings.push("The target is empty here: no file differs from the base.");
  if (run && !facts.freshRun)
    warnings.push(
      `The open run is stale. Changed since it was frozen: ${describeDrift(await situation.driftSince(run.snapshot))}.`,
    );
  warnings.push(
    ...pending.stale.map(
      ({ file }) =>
        `The pending record ${file} went stale or lost its run to another, and will be set aside.`,
    ),
    ...pending.edited.map(
      ({ file }) => `The pending record ${file} was edited after it was saved, and cannot be retained.`,
    ),
    ...(asked.handoff?.ignoredLines ?? []).map(
      (line) => `The handoff's record on line ${line} is torn or malformed, and is ignored.`,
    ),
  );
  const claimed = asked.handoff?.claimedCounts.find((claim) => claim !== lineage.count);
  if (claimed !== undefined)
    warnings.push(
      `The handoff claims ${count(claimed, "review")}, but Git holds ${lineage.count}. Git outranks the handoff.`,
    );
  return warnings;
}
