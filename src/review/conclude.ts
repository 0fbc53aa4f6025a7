import { resolveVerdict } from "../judge/verdict.js";
import type { DecodedMember } from "../ledger/lineage.js";
import { type Destination, type EncodedRecord, type Pending, setAside } from "../ledger/write/pending.js";
import type { Retention } from "../ledger/write/retain.js";
import { snapshotOf } from "../record/record.js";
import { type Envelope, envelopeOf } from "../submit/envelope.js";
import { type Delivered, deliverPending, ensureRetained } from "../submit/retention.js";
import { hasCode } from "../support/errors.js";
import { noteChange } from "../target/handoff/note.js";
import { closeRun } from "../target/open-run.js";
import { commandFor, shortHash, staleRun } from "../target/refusals.js";
import { reloadTarget, type TargetView } from "../target/view.js";
import { lineageWarnings } from "../target/warnings.js";
import { noteOnBranch } from "./overlap.js";

// The last steps of `write` and `resume`: from a pending or known record of a target to its envelope.

/** After a report: fix what blocks, else go to the merge gate. */
export function nextAfterReport(view: TargetView, report: DecodedMember): string {
  if (view.goal === null) return `review-report show ${shortHash(report)}`;
  return resolveVerdict(report, view.lineage).passes ? view.mergeGateCommand : commandFor(view, "fix start");
}

export function notePending(
  view: TargetView,
  { record, path, sha256 }: EncodedRecord,
  stop?: { state: "report_retention_pending" | "retained_ref_approval_required"; message: string },
): Promise<string[]> {
  return noteChange(view, {
    state: stop?.state ?? "report_retention_pending",
    snapshot: snapshotOf(record),
    count: view.lineage.count,
    next: commandFor(view, "resume"),
    kept: { record, path, sha256 },
    blocker: stop?.message,
  });
}

/** Retains a target's pending record, unless the target has changed by then. */
export async function retainPending(
  view: TargetView,
  pending: Pending,
  encoded: EncodedRecord,
  destination: Destination,
): Promise<Delivered> {
  const { ledger, capture } = view;
  const recheck = async (): Promise<void> => {
    if (
      encoded.record.kind === "override" ||
      (await ledger.repo.objects.resolveCommit("HEAD")) === capture.head
    )
      return;
    const now = await reloadTarget(view);
    const frozen = snapshotOf(encoded.record);
    if (!(await now.isFresh(frozen)))
      throw staleRun(view, await now.driftSince(frozen), setAside(ledger.repo, pending));
  };
  try {
    return await deliverPending(ledger, pending, encoded, {
      ...destination,
      retry: commandFor(view, "resume"),
      known: view.lineage,
      recheck,
    });
  } catch (error) {
    if (hasCode(error, "report_retention_pending", "retained_ref_approval_required")) {
      await notePending(view, encoded, {
        state: error.code === "report_retention_pending" ? error.code : "retained_ref_approval_required",
        message: error.message,
      });
    }
    throw error;
  }
}

/** Closes the run, tells the handoff, and gives the envelope of a report that is now verified in a ref. */
export async function concludeReport(
  view: TargetView,
  report: DecodedMember,
  retention: Retention,
  outcome: Pick<Envelope, "reused" | "warnings">,
): Promise<Envelope> {
  const { ledger, lineage, goal } = view;
  const { record, sha256 } = report;
  const state = goal === null ? "review_complete" : "review_routed";
  const next = nextAfterReport(view, report);
  const count = Math.max(lineage.count, record.ordinal ?? 0);
  if (record.kind === "review-report" && record.ordinal === count) noteOnBranch(ledger, record);
  closeRun(ledger.repo, view.runKey);
  const noted = await noteChange(view, {
    state,
    snapshot: snapshotOf(record),
    count,
    next,
    kept: { record, sha256, ...retention },
  });
  const warnings = [...outcome.warnings, ...(await lineageWarnings(view, sha256)), ...noted];
  return envelopeOf(report, lineage, retention, { state, reused: outcome.reused, warnings, next });
}

/** The envelope of a report that the ledger has already. */
export async function reuseReport(
  view: TargetView,
  report: DecodedMember,
  destination: Destination,
  warnings: string[],
): Promise<Envelope> {
  const retention = await ensureRetained(view.ledger, view.lineage, report, {
    ...destination,
    retry: commandFor(view, "resume"),
  });
  return concludeReport(view, report, retention, { reused: true, warnings });
}
