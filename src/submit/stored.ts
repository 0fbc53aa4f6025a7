import { sameFindings } from "../kinds/five-lens/result.js";
import { runHolder } from "../ledger/lineage.js";
import { type KeptRecord, setAside } from "../ledger/write/pending.js";
import { type LedgerRecord, labelOf } from "../record/record.js";
import { type ReviewReportError, refusal } from "../support/errors.js";
import { sortedJson } from "../support/text.js";
import { objectionTo } from "./result-draft.js";
import type { Submission } from "./submission.js";
import { type RecordDraft, type RecordRoute, resubmit, type SubmitResult, submit } from "./submit.js";

/** Whether two records of one run say the same. */
export function isTwin(left: LedgerRecord, right: LedgerRecord): boolean {
  if (left.runId !== right.runId) return false;
  if (left.kind === "review-report" && right.kind === "review-report")
    return sameFindings(left.authority.findings, right.authority.findings);
  // The time is in a record's name or its result, and says nothing of the review.
  const said = (record: LedgerRecord): string =>
    sortedJson("result" in record && { ...record.result, reviewed_at: null });
  return said(left) === said(right);
}

function lostRun(record: LedgerRecord, keptAt: string): ReviewReportError {
  const message = `Another writer has retained this ${labelOf(record)} first, with a different result. This result is kept at ${keptAt}.`;
  return refusal("same_run_conflict", message, "See what the ledger holds with `review-report list`.");
}

/** Finishes a record that exists already. A pending one goes where it was first sent, unless the command says otherwise. */
export async function submitStored(
  submission: Submission,
  route: RecordRoute & Partial<RecordDraft>,
  stored: KeptRecord,
): Promise<SubmitResult> {
  if (!("encoded" in stored)) return resubmit(submission, route, stored);
  const { ref, remote } = await submission.destination;
  const { record } = stored.encoded;
  const putAside = (): string => setAside(submission.ledger.repo, stored);
  const submitted = await submit(submission, {
    destination: { ref: ref ?? stored.ref, remote },
    isRepeat: (other) => isTwin(record, other),
    admit() {
      if (runHolder(route.lineage, record)) throw lostRun(record, putAside());
      const objection = "result" in record && objectionTo(route.lineage, record);
      if (!objection) return;
      const message = `The pending record is out of date, and is kept at ${putAside()}.`;
      throw refusal("stale_snapshot", message, objection.hint, [objection]);
    },
    encode: () => stored.encoded,
    conflict: (keptAt) => lostRun(record, keptAt),
    ...route,
  });
  // A twin was retained in its place, and it must not wait for ever.
  if (submitted.member.sha256 !== stored.sha256) putAside();
  return submitted;
}
