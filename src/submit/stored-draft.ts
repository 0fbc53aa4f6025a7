import { sameFindings } from "../kinds/five-lens/result.js";
import type { Ledger } from "../ledger/ledger.js";
import { type DecodedMember, runHolder } from "../ledger/lineage.js";
import type { FoundLineage } from "../ledger/read/find.js";
import { type Destination, type IntactPending, recordIn, setAside } from "../ledger/write/pending.js";
import { type LedgerRecord, labelOf } from "../record/record.js";
import { type ReviewReportError, refusal } from "../support/errors.js";
import { shellFlag, shortHash, sortedJson } from "../support/text.js";
import { objectionTo } from "./result-draft.js";
import type { RecordDraft } from "./submit.js";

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
  return refusal(
    "same_run_conflict",
    `Another writer has retained this ${labelOf(record)} first, with a different result. This result is kept at ${keptAt}.`,
    `See what the ledger holds with \`review-report show ${shellFlag("--goal", record.subject)}\`.`,
  );
}

/** The draft of a record that exists already. A pending one goes where it was first sent, unless `asked` says otherwise. */
export function storedDraft(
  { repo }: Ledger,
  lineage: FoundLineage,
  stored: IntactPending | DecodedMember,
  asked: Destination,
): RecordDraft {
  const pending = "encoded" in stored ? stored : null;
  const record = recordIn(stored);
  const putAside = (): string => (pending ? setAside(repo, pending) : "");
  return {
    lineage,
    destination: { ...asked, ref: asked.ref ?? pending?.ref ?? null },
    isRepeat: (other) => isTwin(record, other),
    admit() {
      if (!pending)
        throw refusal(
          "wrong_state",
          `That record is ${"standing" in stored && stored.standing}, so it is not retained again.`,
          `See why with \`review-report show ${shortHash(stored.sha256)}\`.`,
        );
      if (runHolder(lineage, record)) throw this.conflict(putAside());
      const objection = "result" in record && objectionTo(lineage, record);
      if (objection)
        throw refusal(
          "stale_snapshot",
          `The pending record is out of date, and is kept at ${putAside()}.`,
          objection.hint,
          [objection],
        );
    },
    encode: () => (pending as IntactPending).encoded,
    conflict: (keptAt) => lostRun(record, keptAt),
  };
}
