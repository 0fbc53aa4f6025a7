import { readBytes } from "../git/objects.js";
import { shortRefName } from "../git/refs.js";
import { ANCHORS } from "../ledger/anchors.js";
import { defaultRef, isApproved } from "../ledger/destination.js";
import { fetchLedger } from "../ledger/exchange.js";
import { type FoundLineage, findLineage } from "../ledger/find.js";
import type { Ledger } from "../ledger/ledger.js";
import type { Member, Valid } from "../ledger/lineage.js";
import {
  clearPending,
  type Destination,
  listPending,
  type Parcel,
  type Pending,
  setAside,
} from "../ledger/pending.js";
import { commitHolding, readBack } from "../ledger/read-back.js";
import { type Retention, retain } from "../ledger/retain.js";
import { SETTINGS_FILE } from "../ledger/settings.js";
import type { LedgerRecord } from "../record/record.js";
import { hasCode, ReviewReportError, withSystemCode } from "../support/errors.js";
import { shellFlag } from "../support/text.js";

// The steps from a pending record to a retained one, shared by every kind.

export interface Delivery extends Destination {
  /** The command that finishes the job, for hints. */
  retry: string;
  known?: FoundLineage;
  recheck?: () => Promise<void>;
}

function approvedRef(ledger: Ledger, record: LedgerRecord, { ref: asked, retry }: Delivery): string {
  const usual = defaultRef(ledger, record);
  const ref = asked ?? usual;
  if (ref !== null && isApproved(ledger, record, ref)) return ref;
  const message =
    ref === null
      ? "HEAD is detached, so there is no current branch to retain the record on."
      : `${ref} is not an approved ref.`;
  const hint =
    usual === null
      ? `Make a branch with \`git switch -c BRANCH\`, then run \`${retry}\`.`
      : `Run \`${retry} ${shellFlag("--ref", shortRefName(usual))}\`, or add the ref to approved_refs in ${SETTINGS_FILE} and run it with that ref.`;
  throw new ReviewReportError("retained_ref_approval_required", `${message} The record stays pending.`, {
    hint,
  });
}

export function stillPending(
  reason: string,
  hint: string,
  cause?: unknown,
  counts = false,
): ReviewReportError {
  return new ReviewReportError(
    "report_retention_pending",
    `${reason} The record stays pending, ${counts ? "though it has its anchor and counts already" : "and no review was used"}.`,
    { hint, cause },
  );
}

async function retainOrStayPending(
  ledger: Ledger,
  parcel: Parcel,
  ref: string,
  delivery: Delivery,
): ReturnType<typeof retain> {
  try {
    return await retain(ledger, { ...delivery, parcel, ref });
  } catch (thrown) {
    const error = withSystemCode(thrown);
    if (!hasCode(error, "git_failed", "io_failed", "busy", "remote_failed", "invalid_input")) throw error;
    const reason = [error.message, ...error.problems.map(({ path, message }) => `${path} ${message}.`)].join(
      " ",
    );
    throw stillPending(
      reason.replace(/[^.]$/, "$&."),
      `${error.hint.replace(/, then run the same command again\.$/, ".")} Then run \`${delivery.retry}\`.`,
      error,
      await isAnchored(ledger, parcel),
    );
  }
}

/** The anchor can land without the branch, as on a host with no atomic push. */
async function isAnchored(ledger: Ledger, { record, sha256 }: Parcel): Promise<boolean> {
  const lineage = await findLineage(ledger, record.lineage, { isDelivery: true }).catch(() => null);
  return lineage?.members.some((member) => member.sha256 === sha256 && member.anchors.length > 0) ?? false;
}

export function asMember({ path, sha256, record }: Parcel): Valid {
  return {
    path,
    sha256,
    record,
    blob: "",
    lineagePrefix: record.lineage.slice(0, 12),
    anchors: [],
    tips: [],
    fault: null,
    standing: "stands",
  };
}

export type Delivered = Retention | { rival: Member | null; keptAt: string };

/** Retains a pending record. One that loses its run to another is set aside. */
export async function deliverPending(
  ledger: Ledger,
  pending: Pending,
  parcel: Parcel,
  delivery: Delivery,
): Promise<Delivered> {
  const outcome = await retainOrStayPending(
    ledger,
    parcel,
    approvedRef(ledger, parcel.record, delivery),
    delivery,
  );
  if ("rival" in outcome) return { rival: outcome.rival, keptAt: setAside(ledger.repo, pending) };
  await clearPending(ledger.repo, pending);
  return outcome;
}

/** The ref in whose tip a record is retained: the one that its anchor names, if that still holds it. */
function holderOf(member: Member): string | undefined {
  return (
    member.tips.find((ref) => member.anchors.some(({ retainedRef }) => retainedRef === ref)) ?? member.tips[0]
  );
}

/** Whether the ref that a record belongs on has lost it, as a reset or a stale index can do. */
export function isLost(ledger: Ledger, member: Valid): boolean {
  const home = member.anchors[0]?.retainedRef;
  const isWrittenHere = member.anchors.every(({ remote }) => remote === null);
  return (
    member.tips.length === 0 ||
    (isWrittenHere &&
      Boolean(home) &&
      home === defaultRef(ledger, member.record) &&
      !member.tips.includes(home ?? ""))
  );
}

/**
 * The retention of a record that the ledger knows. It only reads, unless the record's ref has lost it,
 * a kill cut its retention short, or the remote lacks it.
 */
export async function ensureRetained(
  ledger: Ledger,
  lineage: FoundLineage,
  member: Valid,
  delivery: Delivery,
): Promise<Retention> {
  const { repo } = ledger;
  const pending = listPending(repo, lineage.id).find(({ sha256 }) => sha256 === member.sha256);
  const remote = delivery.remote ?? pending?.remote ?? null;
  const pushedTo =
    member.anchors.find((anchor) => anchor.remote !== null && (remote === null || anchor.remote === remote))
      ?.remote ?? null;
  const holder = lineage.tips.find(({ ref }) => ref === holderOf(member));
  const home = member.anchors[0]?.retainedRef;

  let retention: Retention;
  if (
    holder &&
    !isLost(ledger, member) &&
    (remote === null || pushedTo) &&
    !(pending && home && !member.tips.includes(home))
  ) {
    const commit = await commitHolding(repo, holder.commit, member);
    const { changedPaths } = await readBack(repo, {
      ref: holder.ref,
      commit,
      path: member.path,
      sha256: member.sha256,
      envelope: member.record.envelope,
    });
    retention = { path: member.path, commit, ref: holder.ref, changedPaths, pushedTo };
  } else {
    const parcel = {
      path: member.path,
      bytes: await readBytes(repo.objects, member.blob),
      sha256: member.sha256,
      record: member.record,
    };
    const ref =
      home && (pending || member.tips.includes(home)) && !delivery.ref
        ? home
        : approvedRef(ledger, member.record, delivery);
    const outcome = await retainOrStayPending(ledger, parcel, ref, { ...delivery, remote });
    if ("rival" in outcome) {
      throw new ReviewReportError("same_run_conflict", `${remote} holds a different record for this run.`, {
        hint: "See both sides with `review-report sync`.",
      });
    }
    retention = outcome;
  }
  if (pending) await clearPending(repo, pending);
  return retention;
}

/** Fetches a lineage's anchors, so that the count is the remote's. If that fails, so will the push, with the record saved by then. */
export async function learnFromRemote(ledger: Ledger, remote: string, lineage: string): Promise<void> {
  const branches = ledger.settings.ref && ledger.settings.ref !== ledger.branch ? [ledger.settings.ref] : [];
  try {
    await fetchLedger(ledger, remote, { anchors: `${ANCHORS}/${lineage.slice(0, 20)}/`, branches });
  } catch (error) {
    if (!hasCode(error, "remote_failed")) throw error;
  }
}
