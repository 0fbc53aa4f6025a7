import type { Valid } from "../ledger/lineage.js";
import { type Destination, type Parcel, type Pending, setAside } from "../ledger/pending.js";
import type { Retention } from "../ledger/retain.js";
import { snapshotOf } from "../record/record.js";
import { hasCode } from "../support/errors.js";
import { resolveVerdict } from "../verdict/resolve.js";
import { type Envelope, envelopeOf } from "./envelope.js";
import { noteChange } from "./handoff/note.js";
import { closeRun } from "./open-run.js";
import { noteOnBranch } from "./overlap.js";
import { commandFor, shortHash, staleRun } from "./refusals.js";
import { type Delivered, deliverPending, ensureRetained } from "./retention.js";
import { inspectAgain, type Situation } from "./situation.js";
import { lineageWarnings } from "./warnings.js";

// The last steps of `write` and `resume`: from a pending or known record of a target to its envelope.

/** After a report: fix what blocks, else go to the merge gate. */
export function nextAfterReport(situation: Situation, report: Valid): string {
  if (situation.goal === null) return `review-report show ${shortHash(report)}`;
  return resolveVerdict(report, situation.lineage).passes
    ? situation.gate
    : commandFor(situation, "fix start");
}

export function notePending(
  situation: Situation,
  { record, path, sha256 }: Parcel,
  stop?: { state: "report_retention_pending" | "retained_ref_approval_required"; message: string },
): Promise<string[]> {
  return noteChange(situation, {
    state: stop?.state ?? "report_retention_pending",
    snapshot: snapshotOf(record),
    count: situation.lineage.count,
    next: commandFor(situation, "resume"),
    kept: { record, path, sha256 },
    blocker: stop?.message,
  });
}

/** Retains a target's pending record, unless the target has changed by then. */
export async function retainPending(
  situation: Situation,
  pending: Pending,
  parcel: Parcel,
  destination: Destination,
): Promise<Delivered> {
  const { ledger, capture } = situation;
  const recheck = async (): Promise<void> => {
    if (
      parcel.record.kind === "override" ||
      (await ledger.repo.objects.resolveCommit("HEAD")) === capture.head
    )
      return;
    const now = await inspectAgain(situation);
    const frozen = snapshotOf(parcel.record);
    if (!(await now.isFresh(frozen)))
      throw staleRun(situation, await now.driftSince(frozen), setAside(ledger.repo, pending));
  };
  try {
    return await deliverPending(ledger, pending, parcel, {
      ...destination,
      retry: commandFor(situation, "resume"),
      known: situation.lineage,
      recheck,
    });
  } catch (error) {
    if (hasCode(error, "report_retention_pending", "retained_ref_approval_required")) {
      await notePending(situation, parcel, {
        state: error.code === "report_retention_pending" ? error.code : "retained_ref_approval_required",
        message: error.message,
      });
    }
    throw error;
  }
}

/** Closes the run, tells the handoff, and gives the envelope of a report that is now verified in a ref. */
export async function concludeReport(
  situation: Situation,
  report: Valid,
  retention: Retention,
  outcome: Pick<Envelope, "reused" | "warnings">,
): Promise<Envelope> {
  const { ledger, lineage, goal } = situation;
  const { record, sha256 } = report;
  const state = goal === null ? "review_complete" : "review_routed";
  const next = nextAfterReport(situation, report);
  const count = Math.max(lineage.count, record.ordinal ?? 0);
  if (record.kind === "review-report" && record.ordinal === count) noteOnBranch(ledger, record);
  closeRun(ledger.repo, situation.runKey);
  const noted = await noteChange(situation, {
    state,
    snapshot: snapshotOf(record),
    count,
    next,
    kept: { record, sha256, ...retention },
  });
  const warnings = [...outcome.warnings, ...(await lineageWarnings(situation, sha256)), ...noted];
  return envelopeOf(report, lineage, retention, { state, reused: outcome.reused, warnings, next });
}

/** The envelope of a report that the ledger has already. */
export async function reuseReport(
  situation: Situation,
  report: Valid,
  destination: Destination,
  warnings: string[],
): Promise<Envelope> {
  const retention = await ensureRetained(situation.ledger, situation.lineage, report, {
    ...destination,
    retry: commandFor(situation, "resume"),
  });
  return concludeReport(situation, report, retention, { reused: true, warnings });
}
