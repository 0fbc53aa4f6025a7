import { readBytes } from "../git/objects.js";
import { shortRefName } from "../git/refs.js";
import { ANCHORS } from "../ledger/anchors.js";
import type { Ledger } from "../ledger/ledger.js";
import type { DecodedMember, Member } from "../ledger/lineage.js";
import { type FoundLineage, findLineage } from "../ledger/read/find.js";
import { commitHolding, readBack } from "../ledger/read/read-back.js";
import { defaultRef, isApproved, isLost } from "../ledger/write/destination.js";
import { fetchLedger } from "../ledger/write/exchange.js";
import {
  clearPending,
  type Destination,
  type EncodedRecord,
  listPending,
  type Pending,
  setAside,
} from "../ledger/write/pending.js";
import { type Retention, retain } from "../ledger/write/retain.js";
import type { LedgerRecord } from "../record/record.js";
import { SETTINGS_FILE } from "../settings/settings.js";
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
  encoded: EncodedRecord,
  ref: string,
  delivery: Delivery,
): ReturnType<typeof retain> {
  try {
    return await retain(ledger, { ...delivery, encoded, ref });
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
      await isAnchored(ledger, encoded),
    );
  }
}

/** The anchor can land without the branch, as on a host with no atomic push. */
async function isAnchored(ledger: Ledger, { record, sha256 }: EncodedRecord): Promise<boolean> {
  const lineage = await findLineage(ledger, record.lineage, { isDelivery: true }).catch(() => null);
  return lineage?.members.some((member) => member.sha256 === sha256 && member.anchors.length > 0) ?? false;
}

export function asMember({ path, sha256, record }: EncodedRecord): DecodedMember {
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
  encoded: EncodedRecord,
  delivery: Delivery,
): Promise<Delivered> {
  const outcome = await retainOrStayPending(
    ledger,
    encoded,
    approvedRef(ledger, encoded.record, delivery),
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

/**
 * The retention of a record that the ledger knows. It only reads, unless the record's ref has lost it,
 * a kill cut its retention short, or the remote lacks it.
 */
export async function ensureRetained(
  ledger: Ledger,
  lineage: FoundLineage,
  member: DecodedMember,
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
    const encoded = {
      path: member.path,
      bytes: await readBytes(repo.objects, member.blob),
      sha256: member.sha256,
      record: member.record,
    };
    const ref =
      home && (pending || member.tips.includes(home)) && !delivery.ref
        ? home
        : approvedRef(ledger, member.record, delivery);
    const outcome = await retainOrStayPending(ledger, encoded, ref, { ...delivery, remote });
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
