// Has the ledger retain a record, and turns each way in which that can fail into a refusal with a way on.

import { readBytes } from "../../git/objects.js";
import { shortRefName } from "../../git/refs.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import { entriesOfBoth, type FoundLineage, findLineage } from "../../ledger/read/find.js";
import { commitHolding, readBack } from "../../ledger/read/read-back.js";
import { type Destination, defaultRef, isApproved, isLost } from "../../ledger/write/destination.js";
import {
  clearPending,
  type EncodedRecord,
  isIntact,
  listPending,
  recordIn,
  setAside,
} from "../../ledger/write/pending.js";
import { type LostRace, type Retention, type RetentionJob, retain } from "../../ledger/write/retain.js";
import { sameFindings } from "../../records/five-lens/result.js";
import type { LedgerRecord } from "../../records/record.js";
import { SETTINGS_FILE } from "../../settings/settings.js";
import { mention } from "../../util/commands/spell.js";
import { type ErrorDetails, hasCode, ReviewReportError, refusal, withSystemCode } from "../../util/errors.js";
import { sortedJson } from "../../util/text.js";

export interface RetentionRequest extends Destination, Pick<RetentionJob, "known" | "recheck" | "signature"> {
  /** The command that finishes the job, on the ref that was asked for or on another. */
  retry(ref?: string): string;
  home: string | undefined;
}

function approvedRef(ledger: Ledger, record: LedgerRecord, request: RetentionRequest): string {
  const { ref: asked, retry, home } = request;
  const usual = home ?? defaultRef(ledger, record);
  const ref = asked ?? usual;
  if (ref !== null && (ref === usual || isApproved(ledger, record, ref))) return ref;

  const message =
    ref === null
      ? "HEAD is detached, so there is no current branch to commit to."
      : `${ref} is not a branch that may take reports.`;
  const hint =
    usual === null
      ? `Make a branch with \`git switch -c BRANCH\`, then run \`${retry(ref === null ? undefined : "BRANCH")}\`.`
      : `Run \`${retry(shortRefName(usual))}\`, or add the ref to approved_refs in ${SETTINGS_FILE} and run it with that ref.`;
  throw refusal("retained_ref_approval_required", `${message} The result is saved, but not committed.`, hint);
}

export function stillPending(reason: string, details: ErrorDetails, counts = false): ReviewReportError {
  const budget = counts ? "though it has its backup ref and counts already" : "and no review was used";
  const message = `${reason} The result is saved but not committed, ${budget}.`;
  return new ReviewReportError("report_retention_pending", message, details);
}

/** A failure that leaves a record pending, as the refusal that says so. Any other is given back as it is. */
export async function asPending(
  ledger: Ledger,
  encoded: EncodedRecord,
  request: RetentionRequest,
  thrown: unknown,
): Promise<unknown> {
  const error = withSystemCode(thrown);
  if (!hasCode(error, "git_failed", "io_failed", "busy", "remote_failed", "invalid_input")) return error;
  const reason = [error.message, ...error.problems.map(({ path, message }) => `${path} ${message}.`)];
  const remedy = error.hint.replace(/, then run the same command again\.$/, ".");
  // The anchor can land without the branch, as on a host with no atomic push.
  const lineage = await findLineage(ledger, encoded.record.lineage, "delivery").catch(() => null);
  const own = (lineage ? entriesOfBoth(lineage) : []).find(({ sha256 }) => sha256 === encoded.sha256);
  const details = { hint: `${remedy} Then run \`${request.retry()}\`.`, cause: error };
  return stillPending(reason.join(" ").replace(/[^.]$/, "$&."), details, Boolean(own?.anchors.length));
}

export async function retainOrStayPending(
  ledger: Ledger,
  encoded: EncodedRecord,
  request: RetentionRequest,
  ref = approvedRef(ledger, encoded.record, request),
): Promise<Retention | LostRace> {
  try {
    return await retain(ledger, { ...request, encoded, ref });
  } catch (thrown) {
    throw await asPending(ledger, encoded, request, thrown);
  }
}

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

/**
 * The retention of a record that the ledger knows. It only reads, unless the record's ref has lost it,
 * a kill cut its retention short, or the remote lacks it.
 */
export async function ensureRetained(
  ledger: Ledger,
  lineage: FoundLineage,
  entry: ValidEntry,
  request: RetentionRequest,
): Promise<Retention> {
  const { repo } = ledger;
  const { path, sha256, record, anchors, tips } = entry;
  const waiting = listPending(repo, lineage.id);
  const pending = waiting.find((saved) => saved.sha256 === sha256);
  const remote = request.remote ?? pending?.remote ?? null;
  const pushedTo =
    anchors.find((anchor) => anchor.remote && anchor.remote === (remote ?? anchor.remote))?.remote ?? null;
  const home = anchors[0]?.retainedRef;
  // Of the refs that hold it, the one that an anchor names comes first.
  const containingRef = tips.find((ref) => anchors.some(({ retainedRef }) => retainedRef === ref)) ?? tips[0];
  const containingTip = lineage.tips.find(({ ref }) => ref === containingRef);
  const isCutShort = pending && home && !tips.includes(home);

  const isPushedIfAsked = remote === null || pushedTo !== null;
  const lacksSignature =
    containingRef !== undefined &&
    entry.trust?.signatures.length &&
    entry.trust.signatures.every((file) => !file.tips.includes(containingRef));
  const isFullyRetained = !isLost(ledger, entry) && !lacksSignature && isPushedIfAsked && !isCutShort;

  let retention: Retention | LostRace;
  if (containingTip && isFullyRetained) {
    const place = {
      path,
      ref: containingTip.ref,
      commit: await commitHolding(repo, containingTip.commit, entry),
    };
    const { changedPaths } = await readBack(repo, { ...place, sha256, allowedPaths: record.allowedPaths });
    retention = { ...place, changedPaths, pushedTo };
  } else {
    const encoded = { path, sha256, record, bytes: await readBytes(repo.objects, entry.blob) };
    const ref = home && (pending || tips.includes(home)) && !request.ref ? home : undefined;
    retention = await retainOrStayPending(ledger, encoded, { ...request, remote }, ref);
  }
  if ("rival" in retention) {
    const message = `${remote} holds a different report for this review.`;
    throw refusal("same_run_conflict", message, `See both with ${mention("sync")}.`);
  }
  if (pending) await clearPending(repo, pending);
  // Nothing is left for a pending twin to do.
  for (const twin of waiting.filter(isIntact))
    if (twin !== pending && isTwin(record, recordIn(twin))) setAside(repo, twin);
  return retention;
}
