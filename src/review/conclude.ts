import { type JudgedRecord, resolveVerdict } from "../judge/verdict.js";
import { snapshotOf } from "../record/record.js";
import { type Envelope, envelopeOf } from "../submit/envelope.js";
import type { SubmitResult } from "../submit/submit.js";
import { shortHash } from "../support/text.js";
import { noteChange } from "../target/handoff/note.js";
import { closeRun } from "../target/open-run.js";
import { commandFor } from "../target/refusals.js";
import type { TargetView } from "../target/view.js";
import { lineageWarnings } from "../target/warnings.js";
import { noteOnBranch } from "./overlap.js";

/** After a report: fix what blocks, else go to the merge gate. */
export function nextAfterReport(view: TargetView, report: JudgedRecord): string {
  if (view.goal === null) return `review-report show ${shortHash(report.sha256)}`;
  return resolveVerdict(report, view.lineage).passes ? view.mergeGateCommand : commandFor(view, "fix start");
}

/** Closes the run, tells the handoff, and gives the envelope of a report that is now verified in a ref. */
export async function concludeReport(
  view: TargetView,
  submitted: SubmitResult,
  warnings: string[],
): Promise<Envelope> {
  const { member, retention } = submitted;
  const { record, sha256 } = member;
  const state = view.goal === null ? "review_complete" : "review_routed";
  const next = nextAfterReport(view, member);
  const count = Math.max(view.lineage.count, record.ordinal ?? 0);
  if (record.kind === "review-report" && record.ordinal === count) noteOnBranch(view.ledger, record);
  closeRun(view.ledger.repo, view.runKey);
  const kept = { record, sha256, ...retention };
  const noted = await noteChange(view, { state, snapshot: snapshotOf(record), count, next, kept });
  return envelopeOf(submitted, {
    state,
    next,
    warnings: [...warnings, ...(await lineageWarnings(view, sha256)), ...noted],
  });
}
