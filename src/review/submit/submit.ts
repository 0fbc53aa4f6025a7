import { existsSync } from "node:fs";
import { join } from "node:path";
import type { JudgedRecord } from "../../gate/rules/record-verdict.js";
import type { Ledger } from "../../ledger/ledger.js";
import { type Lineage, runHolder, type ValidEntry } from "../../ledger/lineage.js";
import { type FoundLineage, findLineage, onSide } from "../../ledger/read/find.js";
import type { StoredRecord } from "../../ledger/read/store.js";
import { teamPolicy } from "../../ledger/team-policy.js";
import {
  type Destination,
  defaultRef,
  destinationFlags,
  isApproved,
} from "../../ledger/write/destination.js";
import { requireStorablePaths } from "../../ledger/write/editable.js";
import { editsToAdd } from "../../ledger/write/navigation.js";
import {
  clearPending,
  type EncodedRecord,
  type IntactPending,
  isIntact,
  listPending,
  savePending,
  setAside,
} from "../../ledger/write/pending.js";
import type { Retention } from "../../ledger/write/retain.js";
import { trustOfNew } from "../../ledger/write/retain.js";
import { signatureFor } from "../../ledger/write/signature.js";
import type { LedgerRecord } from "../../records/record.js";
import { FIXER_ROLE } from "../../settings/reviewers.js";
import type { Invocation } from "../../util/commands/spell.js";
import { spell } from "../../util/commands/spell.js";
import { hasCode, type ReviewReportError, refusal } from "../../util/errors.js";
import { shortHash } from "../../util/text.js";
import {
  asPending,
  ensureRetained,
  type RetentionRequest,
  retainOrStayPending,
  stillPending,
} from "./retention.js";
import type { Submission } from "./submission.js";

/** The lineage that a record joins, and how it gets there. */
export interface RecordRoute {
  lineage: FoundLineage;
  /** The command that finishes the job, without `--ref` and `--push`. Default: `resume --record`. */
  retry?: Invocation;
  /** In place of the command's own. */
  destination?: Destination;
  /** In place of the default ref. */
  home?: string;
}

/** A record that is yet to be retained. Each kind makes its own, and `submit` does the rest. */
export interface RecordDraft extends RecordRoute {
  /** Whether a record, retained or pending, is this very draft. */
  isRepeat(record: LedgerRecord): boolean | Promise<boolean>;
  /** Throws when the lineage rules the draft out. A repeat of a retained record is never asked. */
  admit?(): void | Promise<void>;
  encode(): EncodedRecord | Promise<EncodedRecord>;
  /** The refusal when a different record has taken the run, and this one is set aside at `keptAt`. */
  conflict(keptAt: string): ReviewReportError;
  /** Runs just before the commit, and throws if the record is no longer true. */
  recheck?(record: LedgerRecord, setAside: () => string): Promise<void>;
  /** Told once the record is pending, and again if it stays so. */
  onPending?(encoded: EncodedRecord, failure?: ReviewReportError): Promise<unknown>;
}

/** A record that is verified in a ref. */
export interface SubmitResult {
  entry: JudgedRecord & Pick<StoredRecord, "trust"> & { record: LedgerRecord };
  lineage: FoundLineage;
  retention: Retention;
  /** It was retained already. */
  reused: boolean;
  inCheckout: boolean;
}

function isInCheckout({ repo: { layout } }: Ledger, { path }: Retention): boolean {
  return layout.root !== null && existsSync(join(layout.root, path));
}

async function requestFor(
  submission: Submission,
  route: RecordRoute,
  sha256: string,
): Promise<RetentionRequest> {
  const { options } = submission;
  const command: Invocation = route.retry ?? ["resume", { record: shortHash(sha256) }];
  const retry = (ref = options.ref): string => spell(...command, destinationFlags({ ...options, ref }));
  return { ...(route.destination ?? (await submission.destination)), home: route.home, retry };
}

/** Finishes whatever is missing of the retention of a record that the ledger holds. */
export async function resubmit(
  submission: Submission,
  route: RecordRoute,
  entry: ValidEntry,
): Promise<SubmitResult> {
  const request = await requestFor(submission, route, entry.sha256);
  const retention = await ensureRetained(submission.ledger, route.lineage, entry, request);
  const inCheckout = isInCheckout(submission.ledger, retention);
  return { entry, lineage: route.lineage, retention, reused: true, inCheckout };
}

async function retainedRepeat(draft: RecordDraft, { records }: Lineage): Promise<ValidEntry | null> {
  for (const entry of records.toReversed())
    if (entry.standing === "stands" && (await draft.isRepeat(entry.record))) return entry;
  return null;
}

/** The pending record that an earlier try left behind, else a new one. */
async function pendingFor({ ledger, destination }: Submission, draft: RecordDraft): Promise<IntactPending> {
  for (const pending of listPending(ledger.repo, draft.lineage.id).filter(isIntact)) {
    const { record } = pending.encoded;
    if (!runHolder(draft.lineage, record) && (await draft.isRepeat(record))) return pending;
  }
  const [encoded, asked] = [await draft.encode(), await destination];
  const ref = asked.ref ?? defaultRef(ledger, encoded.record);
  await requireStorablePaths(
    ledger,
    ref,
    encoded.record.allowedPaths,
    editsToAdd(ledger.settings, encoded, null),
  );
  return savePending(ledger, encoded, asked);
}

/** A repeat goes where the record was first sent, unless it says otherwise, or that ref was refused. */
function withRemembered(ledger: Ledger, asked: RetentionRequest, saved: IntactPending): RetentionRequest {
  if (!asked.ref && saved.ref && !isApproved(ledger, saved.encoded.record, saved.ref)) return asked;
  return { ...asked, ref: asked.ref ?? saved.ref, remote: asked.remote ?? saved.remote };
}

/** The one way from a draft of any kind to a retained record. It is safe to repeat, and does only what is missing. */
export async function submit(submission: Submission, draft: RecordDraft): Promise<SubmitResult> {
  const { ledger, options } = submission;
  if (process.env.REVIEW_REPORT_ROLE === FIXER_ROLE)
    throw refusal(
      "wrong_state",
      "A fixer writes nothing to the ledger, and decides nothing.",
      "If a blocker is wrong, give the reason under `disputed` in your answer.",
    );
  const repeat = await retainedRepeat(draft, draft.lineage);
  if (repeat) return resubmit(submission, draft, repeat);

  await draft.admit?.();
  const pending = await pendingFor(submission, draft);
  const { encoded } = pending;
  const asked = withRemembered(ledger, await requestFor(submission, draft, encoded.sha256), pending);
  await draft.onPending?.(encoded);
  const saved = `The result is saved at ${pending.file}.`;
  if (options.retain === false) throw stillPending(saved, { hint: `Commit it with \`${asked.retry()}\`.` });

  const putAside = (): string => setAside(ledger.repo, pending);
  const recheck = async (): Promise<void> => draft.recheck?.(encoded.record, putAside);
  const stayPending = async (error: unknown): Promise<never> => {
    if (hasCode(error, "report_retention_pending", "retained_ref_approval_required"))
      await draft.onPending?.(encoded, error);
    throw error;
  };
  const signature = await signatureFor(ledger, ledger.key ?? pending.key, encoded.bytes).catch(
    async (error: unknown) => stayPending(await asPending(ledger, encoded, asked, error)),
  );
  const request = { ...asked, known: draft.lineage, recheck, signature };
  const retention = await retainOrStayPending(ledger, encoded, request).catch(stayPending);
  const trust = trustOfNew(draft.lineage, await teamPolicy(ledger), encoded, signature?.key);
  if (!("rival" in retention)) {
    await clearPending(ledger.repo, pending);
    const [entry, inCheckout] = [
      { ...encoded, standing: "stands", trust } as const,
      isInCheckout(ledger, retention),
    ];
    return { entry, lineage: draft.lineage, retention, reused: false, inCheckout };
  }

  // A rival that says the same is a repeat of this very command, not a conflict.
  const keptAt = putAside();
  const lineage = onSide(
    await findLineage(ledger, draft.lineage.id, "standalone", asked.ref),
    Boolean(trust?.advice),
  );
  const twin = await retainedRepeat(draft, lineage);
  if (!twin) throw draft.conflict(keptAt);
  return resubmit(submission, { ...draft, lineage }, twin);
}
