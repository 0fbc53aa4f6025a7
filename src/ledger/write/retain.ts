import { createCommit } from "../../git/commit.js";
import { ObjectBatch } from "../../git/object-batch.js";
import { readBytes } from "../../git/objects.js";
import { updateRefs } from "../../git/ref-transaction.js";
import { parseCommit } from "../../git/tree.js";
import type { LedgerRecord } from "../../records/record.js";
import { signaturePath } from "../../records/signature.js";
import type { Policy } from "../../settings/policy.js";
import { namesPeople } from "../../settings/rules.js";
import { inBackground, refusal } from "../../util/errors.js";
import { ANCHORS, anchorFolder, anchorMessage, anchorSlot, fetchedRef } from "../anchors.js";
import type { Ledger } from "../ledger.js";
import { type LedgerEntry, runHolder } from "../lineage.js";
import { entriesOfBoth, type FoundLineage, findLineage, onSide, trackingRef } from "../read/find.js";
import { commitHolding, readBack } from "../read/read-back.js";
import { unstored } from "../read/store.js";
import { teamPolicy } from "../team-policy.js";
import type { Trust } from "../trust.js";
import { bestSignature, withTrust } from "../trust.js";
import { type Attempt, advanceRef } from "./advance.js";
import { commitMessage, type EditedFile, editTree } from "./commit-edits.js";
import type { Place } from "./editable.js";
import { fetchLedger, type RemoteState } from "./exchange.js";
import { joinTips } from "./ledger-branch.js";
import type { FileEdit } from "./navigation.js";
import { editsToAdd } from "./navigation.js";
import type { EncodedRecord } from "./pending.js";
import { pushRetention } from "./push.js";

export interface NewSignature {
  bytes: Buffer;
  key: string;
}

export interface RetentionJob {
  encoded: EncodedRecord;
  ref: string;
  /** When set, the remote decides: nothing moves here until the push has landed. */
  remote: string | null;
  /** Signs a record that is new. One that the ledger has is someone else's word, and keeps the signature that it has. */
  signature?: NewSignature | null;
  /** The lineage as the caller has just read it. It serves while the ref has not moved: a taken anchor fails the transaction anyway. */
  known?: FoundLineage;
  /** Runs before a record that nothing holds yet is committed, and throws if it must not be. */
  recheck?: () => Promise<void>;
}

export interface Retention {
  path: string;
  commit: string;
  ref: string;
  changedPaths: string[];
  pushedTo: string | null;
  /** About navigation that was left as it is. */
  warnings?: string[];
}

/** Another record holds the run. Null when its bytes cannot be read. */
export interface LostRace {
  rival: LedgerEntry | null;
}

/**
 * The one writer: commits a record with its navigation, anchors it, and reads it back. It is safe to
 * repeat after a kill at any point, and does only what is still missing.
 */
export async function retain(ledger: Ledger, job: RetentionJob): Promise<Retention | LostRace> {
  const { encoded, ref, remote } = job;
  const paths = [...encoded.record.allowedPaths, signaturePath(encoded.path)];
  const landed = await advanceRef(ledger, ref, paths, (attempt) => attemptRetention(ledger, job, attempt));
  if ("rival" in landed) return landed;
  const { commit, path, warnings } = landed;
  const claim = { ref, commit, path, sha256: encoded.sha256, allowedPaths: encoded.record.allowedPaths };
  const { changedPaths, faults } = await readBack(ledger.repo, claim);
  // A commit that is not ours, such as a squash, may change anything besides.
  const [fault] = faults.filter(({ code }) => landed.isNew || code !== "commit_exceeds_envelope");
  if (fault) {
    const hint = "Check the repository with `git fsck`.";
    throw refusal("git_failed", `Git does not hold what was just written: ${fault.message}.`, hint);
  }
  return { path, commit, ref, changedPaths, pushedTo: remote, warnings };
}

interface Landed {
  commit: string;
  path: string;
  isNew: boolean;
  warnings: string[];
}

async function attemptRetention(
  ledger: Ledger,
  job: RetentionJob,
  attempt: Attempt,
): Promise<Landed | LostRace> {
  const { repo } = ledger;
  const { encoded, ref, remote } = job;
  const { record } = encoded;
  // The user's own branch is not fetched: moving its remote-tracking ref would defeat their --force-with-lease.
  const plan = { anchors: anchorFolder(record.lineage), branches: attempt.staging ? [] : [ref] };
  const theirs = remote ? await fetchLedger(ledger, remote, plan) : null;
  const isCurrent =
    attempt.isFirst &&
    !remote &&
    (job.known?.tips.find((tip) => tip.ref === ref)?.commit ?? null) === attempt.tip;
  const found =
    (isCurrent && job.known) || (await findLineage(ledger, record.lineage, record.authority.mode, ref));
  const own = entriesOfBoth(found).find(({ sha256, isMisnamed }) => sha256 === encoded.sha256 && !isMisnamed);
  const policy = await teamPolicy(ledger);
  const trust = own ? own.trust : trustOfNew(found, policy, encoded, job.signature?.key);
  const lineage = onSide(found, Boolean(trust?.advice));
  const slot = namesPeople(policy.settings) ? slotAmong(lineage, record) : anchorSlot(record);
  const anchorRef = `${ANCHORS}/${slot}`;
  const slotTaken = lineage.anchors.some((anchor) => anchor.slot === slot);
  if (!own) {
    const rival = runHolder(lineage, record);
    if (rival || slotTaken) return { rival: rival ?? null };
    await job.recheck?.();
  }

  const parent = await startingPoint(ledger, job, attempt, lineage, theirs);
  const batch = new ObjectBatch(repo);
  const kept = own && bestSignature(own);
  const signature = kept ? await readBytes(repo.objects, kept.blob) : (!own && job.signature?.bytes) || null;
  const edits = editsToAdd(ledger.settings, encoded, signature);
  const lone = slotTaken
    ? null
    : new Map(
        edits.filter(({ isRecord }) => isRecord).map(({ path, apply }) => [path, batch.addBlob(apply(null))]),
      );
  const anchorTree = lone && (await batch.addTree(null, lone));
  const place = { parent, staging: attempt.staging };
  const { commit, tip, ...rest } = await buildOn(ledger, { ...job, edits }, place, batch, own);
  const message = inBackground(commit.then((id) => anchorMessage(encoded.path, id, ref)));
  const anchoring = anchorTree
    ? createCommit(repo, anchorTree, [], message, ledger.settings)
    : Promise.resolve(null);
  // The anchor goes first: if a kill splits the transaction, the record is kept and can be rolled forward.
  const first = inBackground(anchoring.then((to) => (to ? [{ name: anchorRef, to, from: null }] : [])));
  const built = { ...rest, commit: await commit, tip: tip ?? (await commit) };

  if (remote && theirs) {
    const id = (await anchoring) ?? own?.anchors.find((anchor) => anchor.slot === slot)?.commit;
    const pushes = {
      branch: { name: ref, id: built.tip, createOnly: false },
      anchors: id && !theirs.has(anchorRef) ? [{ name: anchorRef, id, createOnly: true }] : [],
    };
    if (theirs.has(anchorRef) && theirs.get(anchorRef) !== id && own?.standing === "forked")
      return { rival: null };
    await pushRetention(ledger, attempt, { encoded, remote, plan, theirs, ...pushes });
  }
  await attempt.land(built.tip, built.files, first);
  const anchor = await anchoring;
  if (remote && anchor)
    await updateRefs(repo, [{ name: fetchedRef(remote, anchorRef), to: anchor, from: null }]);
  return built;
}

/** What the policy will make of a record that the ledger does not have yet. */
export function trustOfNew(
  found: FoundLineage,
  policy: Policy,
  { path, sha256, record }: EncodedRecord,
  key: string | undefined,
): Trust | undefined {
  const signedBy = key ? [{ key, file: { blob: "", tips: [] } }] : [];
  const added = { ...unstored({ path, sha256, record }), signedBy };
  return withTrust([...entriesOfBoth(found), added], policy).at(-1)?.trust;
}

/** Anyone can push an anchor, so a run's slot is the first that is free, or that a record of its own side holds. */
function slotAmong({ anchors, entries }: FoundLineage, record: LedgerRecord): string {
  const own = new Set(
    entries.filter((entry) => entry.record?.runId === record.runId).flatMap((entry) => entry.anchors),
  );
  const first = anchorSlot(record);
  for (let tried = 1; ; tried++) {
    const slot = tried === 1 ? first : `${first}-${tried}`;
    if (anchors.every((anchor) => anchor.slot !== slot || own.has(anchor))) return slot;
  }
}

/** The ref's tip. A new ref starts from its remote-tracking branch; a ledger branch takes in what its remote gained. */
async function startingPoint(
  ledger: Ledger,
  { ref, remote }: RetentionJob,
  { tip, staging }: Attempt,
  lineage: FoundLineage,
  theirs: RemoteState | null,
): Promise<string | null> {
  if (staging) return tip;
  const remoteTip = theirs?.get(ref);
  if (tip) return (remoteTip && (await joinTips(ledger, tip, remoteTip))) || tip;
  const tracking = (remote ? [] : ["origin", ...ledger.remotes]).map((name) =>
    lineage.tips.find((known) => known.ref === trackingRef(name, ref)),
  );
  return remoteTip ?? tracking.find(Boolean)?.commit ?? null;
}

interface Build extends Omit<Landed, "commit"> {
  /** The commit that holds the record. Its anchor's is started before it is ready. */
  commit: Promise<string>;
  /** The tip to move to, when that is not the commit. */
  tip?: string;
  files: EditedFile[];
}

/** Whatever an earlier try made is used again. */
async function buildOn(
  { repo, settings }: Ledger,
  { encoded, ref, edits }: RetentionJob & { edits: FileEdit[] },
  place: Place,
  batch: ObjectBatch,
  own: LedgerEntry | undefined,
): Promise<Build> {
  const { parent } = place;
  const editing = editTree(repo, batch, place, edits);
  await batch.store(editing);
  const { tree, files, warnings } = await editing;
  if (own) {
    const [file, signature] = files.filter(({ edit }) => edit.isRecord);
    const hasRecord = own.tips.includes(ref) || file?.oldId === file?.id;
    if (parent && hasRecord && signature?.oldId === signature?.id) {
      const commit = await commitHolding(repo, parent, own);
      const { path, sha256 } = own;
      const claim = { ref: parent, commit, path, sha256, allowedPaths: encoded.record.allowedPaths };
      const { faults } = await readBack(repo, claim);
      // A new anchor must name a commit of the record's own files alone, which a user's commit of the file is not.
      if (own.anchors.length > 0 || faults.length === 0)
        return { commit: Promise.resolve(commit), path, isNew: false, tip: parent, files: [], warnings: [] };
    }
    const named = own.anchors[0]?.reportCommit;
    const earlier =
      named && (await repo.objects.resolveCommit(named))
        ? parseCommit(await readBytes(repo.objects, named))
        : null;
    if (named && earlier?.tree === tree && (earlier.parents[0] ?? null) === parent)
      return { commit: Promise.resolve(named), path: encoded.path, isNew: true, files, warnings };
  }
  const commit = createCommit(repo, tree, parent ? [parent] : [], commitMessage(encoded), settings);
  return { commit, path: encoded.path, isNew: true, files, warnings };
}
