import type { JudgedRecord } from "../judge/verdict.js";
import { runHolder } from "../ledger/lineage.js";
import { type FoundLineage, findLineage } from "../ledger/read/find.js";
import { destinationFlags } from "../ledger/write/destination.js";
import { requireRoom } from "../ledger/write/editable.js";
import {
  clearPending,
  type Destination,
  type EncodedRecord,
  isIntact,
  listPending,
  savePending,
  setAside,
} from "../ledger/write/pending.js";
import type { Retention } from "../ledger/write/retain.js";
import type { LedgerRecord } from "../record/record.js";
import { hasCode, type ReviewReportError } from "../support/errors.js";
import { shortHash } from "../support/text.js";
import { ensureRetained, type RetentionRequest, retainOrStayPending, stillPending } from "./retention.js";
import type { Submission } from "./submission.js";

/** A record that is yet to be retained. Each kind makes its own, and `submit` does the rest. */
export interface RecordDraft {
  lineage: FoundLineage;
  /** Whether a record, retained or pending, is this very draft. */
  isRepeat(record: LedgerRecord): boolean | Promise<boolean>;
  /** Throws when the lineage rules the draft out. A repeat of a retained record is never asked. */
  admit?(): void;
  encode(): EncodedRecord | Promise<EncodedRecord>;
  /** The refusal when a different record has taken the run, and this one is set aside at `keptAt`. */
  conflict(keptAt: string): ReviewReportError;
  /** Runs just before the commit, and throws if the record is no longer true. */
  recheck?(record: LedgerRecord, setAside: () => string): Promise<void>;
  /** Told once the record is pending, and again if it stays so. */
  onPending?(encoded: EncodedRecord, failure?: ReviewReportError): Promise<unknown>;
  /** The command that finishes the job, without `--ref` and `--push`. Default: `resume --record`. */
  retry?: string;
  /** In place of the command's own. */
  destination?: Destination;
}

/** A record that is verified in a ref. */
export interface SubmitResult {
  member: JudgedRecord & { record: LedgerRecord };
  lineage: FoundLineage;
  retention: Retention;
  /** It was retained already. */
  reused: boolean;
}

async function findRepeat<T>(
  draft: RecordDraft,
  among: readonly T[],
  recordOf: (item: T) => LedgerRecord,
): Promise<T | undefined> {
  for (const item of among.toReversed()) if (await draft.isRepeat(recordOf(item))) return item;
  return undefined;
}

/** The one way from a draft of any kind to a retained record. It is safe to repeat, and does only what is missing. */
export async function submit(submission: Submission, draft: RecordDraft): Promise<SubmitResult> {
  const { ledger, options } = submission;
  const { lineage } = draft;
  const asked = draft.destination ?? (await submission.destination);
  const jobFor = ({ sha256 }: { sha256: string }): RetentionRequest => {
    const command = draft.retry ?? `review-report resume --record ${shortHash(sha256)}`;
    return { ...asked, retry: (ref = options.ref) => command + destinationFlags({ ...options, ref }) };
  };
  const reuse = async (found: FoundLineage): Promise<SubmitResult | undefined> => {
    const standing = found.records.filter(({ standing }) => standing === "stands");
    const member = await findRepeat(draft, standing, ({ record }) => record);
    return (
      member && {
        member,
        lineage: found,
        retention: await ensureRetained(ledger, found, member, jobFor(member)),
        reused: true,
      }
    );
  };

  const reused = await reuse(lineage);
  if (reused) return reused;
  draft.admit?.();

  const waiting = listPending(ledger.repo, lineage.id)
    .filter(isIntact)
    .filter(({ encoded }) => !runHolder(lineage, encoded.record));
  const saved = await findRepeat(draft, waiting, ({ encoded }) => encoded.record);
  const encoded = saved?.encoded ?? (await draft.encode());
  if (!saved) await requireRoom(ledger, encoded, asked);
  const pending = saved ?? (await savePending(ledger.repo, encoded, asked));
  const job = { ...jobFor(encoded), remote: asked.remote ?? pending.remote };
  await draft.onPending?.(encoded);
  if (options.retain === false)
    throw stillPending(`It is saved at ${pending.file}.`, `Retain it with \`${job.retry()}\`.`);

  const putAside = (): string => setAside(ledger.repo, pending);
  const recheck = async (): Promise<void> => draft.recheck?.(encoded.record, putAside);
  const retention = await retainOrStayPending(ledger, encoded, { ...job, known: lineage, recheck }).catch(
    async (error: unknown) => {
      if (hasCode(error, "report_retention_pending", "retained_ref_approval_required"))
        await draft.onPending?.(encoded, error);
      throw error;
    },
  );
  if (!("rival" in retention)) {
    await clearPending(ledger.repo, pending);
    return { member: { ...encoded, standing: "stands" }, lineage, retention, reused: false };
  }

  // A rival that says the same is a repeat of this very command, not a conflict.
  const keptAt = putAside();
  const twin = await reuse(await findLineage(ledger, lineage.id, "standalone", asked.ref));
  if (twin) return twin;
  throw draft.conflict(keptAt);
}
