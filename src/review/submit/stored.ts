import { runHolder } from "../../ledger/lineage.js";
import { type KeptRecord, setAside } from "../../ledger/write/pending.js";
import { type DocumentRecord, type LedgerRecord, labelOf } from "../../records/record.js";
import { storageOf } from "../../records/registry.js";
import { mention } from "../../util/commands/spell.js";
import { type ReviewReportError, refusal } from "../../util/errors.js";
import { attemptOf, rerollOf } from "./document-reroll.js";
import { objectionTo } from "./result-draft.js";
import { isTwin } from "./retention.js";
import type { Submission } from "./submission.js";
import { type RecordDraft, type RecordRoute, resubmit, type SubmitResult, submit } from "./submit.js";

function lostRun(record: LedgerRecord, keptAt: string): ReviewReportError {
  const message = `Another command has committed this ${labelOf(record)} first, with a different result. This result is kept at ${keptAt}.`;
  return refusal("same_run_conflict", message, `See what the ledger holds with ${mention("list")}.`);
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
  // A report goes where its target is now. Any other record belongs on the branch that it was written on.
  const home = !storageOf(record.kind).followsTarget && stored.home;
  return submit(submission, {
    home: home && (await submission.ledger.repo.objects.resolveCommit(home)) ? home : undefined,
    destination: { ref: ref ?? stored.ref, remote },
    isRepeat: (other) => isTwin(record, other),
    admit() {
      if (runHolder(route.lineage, record)) throw lostRun(record, putAside());
      const objection = "result" in record && objectionTo(route.lineage, record);
      if (objection) {
        const message = `The uncommitted result is out of date, and is kept at ${putAside()}.`;
        throw refusal("stale_snapshot", message, objection.hint, [objection]);
      }
      const reroll = "result" in record && rerollOf(route.lineage, attemptOf(record as DocumentRecord));
      if (reroll) throw reroll(putAside());
    },
    encode: () => stored.encoded,
    conflict: (keptAt) => lostRun(record, keptAt),
    ...route,
  });
}
