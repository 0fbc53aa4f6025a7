import { planReview } from "../../gate/next/plan-review.js";
import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import type { Verdict } from "../../gate/rules/record-verdict.js";
import { type LedgerRecord, snapshotOf } from "../../records/record.js";
import { MAX_REVIEWS } from "../../util/limits.js";
import { statusOf } from "../status/status.js";
import { type Envelope, envelopeOf } from "../submit/envelope.js";
import type { SubmitResult } from "../submit/submit.js";
import { noteChange } from "../target/handoff/note.js";
import { judgeGoal } from "../target/judged.js";
import type { Step } from "../target/next-command.js";
import { commandOf, nextIn, reviewCommand, stepOf } from "../target/next-command.js";
import { closeRun } from "../target/open-run.js";
import type { TargetView } from "../target/view.js";
import { lineageWarnings } from "../target/warnings.js";

export type StateAndNext = Pick<Envelope, "state"> & Step;

export function actionAfterReport(
  view: TargetView,
  { sha256, record }: { sha256: string; record: LedgerRecord },
  { passes }: Verdict,
): StateAndNext {
  const isDelivery = view.goal !== null;
  const action = planReview({
    isDelivery,
    report: { sha256, passes },
    isPending: false,
    isRunning: false,
    hasReviewLeft: Math.max(view.lineage.count, record.ordinal ?? 0) < MAX_REVIEWS,
  });
  const review = reviewCommand(view.ledger, view, record);
  return {
    state: isDelivery ? "review_routed" : "review_complete",
    ...stepOf(action, commandOf(view, action, { review })),
  };
}

/** The step after asking for a review of content that has one. If a blocker stands, no fix was made, so a person is next. */
export async function stepWhenUnchanged(view: TargetView, step: StateAndNext): Promise<StateAndNext> {
  if (!view.delivery) return step;
  const status = await statusOf(view, undefined, true);
  return status.next_by === "person" ? { state: step.state, ...nextIn(status) } : step;
}

/** A report that is verified in a ref, with the findings of its goal as they now stand. */
export interface Concluded {
  envelope: Envelope;
  record: LedgerRecord;
  findings: JudgedFinding[];
}

/** Closes the run, tells the handoff, and gives the envelope of a report that is now verified in a ref. */
export async function concludeReport(
  view: TargetView,
  submitted: SubmitResult,
  warnings: string[],
): Promise<Concluded> {
  const { entry, retention } = submitted;
  const { record, sha256 } = entry;
  const { findings, verdictOf } = await judgeGoal(view, { added: entry, supersedes: [] });
  const judged = verdictOf(entry);
  const action = actionAfterReport(view, entry, judged);
  const count = Math.max(view.lineage.count, record.ordinal ?? 0);
  closeRun(view.ledger.repo, view.runKey);
  const kept = { record, sha256, ...retention };
  const noted = await noteChange(view, { ...action, snapshot: snapshotOf(record), count, kept });
  const more = await lineageWarnings(view, sha256);
  const envelope = envelopeOf(submitted, { ...action, judged, warnings: [...warnings, ...more, ...noted] });
  return { envelope, record, findings };
}
