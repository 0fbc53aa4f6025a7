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

export type Step = Pick<Envelope, "state" | "next">;

/** After a report: fix what blocks, else go to the merge gate. */
export function stepAfterReport(view: TargetView, report: JudgedRecord): Step {
  if (view.goal === null)
    return { state: "review_complete", next: `review-report show ${shortHash(report.sha256)}` };
  const { passes } = resolveVerdict(report, view.lineage);
  return { state: "review_routed", next: passes ? view.mergeGateCommand : commandFor(view, "fix start") };
}

/** Closes the run, tells the handoff, and gives the envelope of a report that is now verified in a ref. */
export async function concludeReport(
  view: TargetView,
  submitted: SubmitResult,
  warnings: string[],
): Promise<Envelope> {
  const { member, retention } = submitted;
  const { record, sha256 } = member;
  const step = stepAfterReport(view, member);
  const count = Math.max(view.lineage.count, record.ordinal ?? 0);
  if (record.kind === "review-report" && record.ordinal === count) noteOnBranch(view.ledger, record);
  closeRun(view.ledger.repo, view.runKey);
  const kept = { record, sha256, ...retention };
  const noted = await noteChange(view, { ...step, snapshot: snapshotOf(record), count, kept });
  const more = await lineageWarnings(view, sha256);
  return envelopeOf(submitted, { ...step, warnings: [...warnings, ...more, ...noted] });
}
