import { objectId } from "../../git/objects.js";
import type { Ref } from "../../git/refs.js";
import { contains, shortRefName } from "../../git/refs.js";
import { listRemoteRefs, type Push, pushRefs } from "../../git/remote.js";
import { remoteTips } from "../../git/remote-tips.js";
import { hasCode, ReviewReportError, refusal } from "../../util/errors.js";
import { shellWord, someOf } from "../../util/text.js";
import { pushEnvironment } from "../anchors.js";
import type { Ledger } from "../ledger.js";
import type { LedgerEntry } from "../lineage.js";
import { indexLedger, readLineages, reviewBranchTips, trackingRef } from "../read/find.js";
import { type Attempt, Overtaken } from "./advance.js";
import type { LoadedBranch } from "./branch-load.js";
import { loadsOf } from "./branch-load.js";
import { type FetchPlan, fetchLedger, type RemoteState } from "./exchange.js";
import { mayLeave, outgoingRecord } from "./leaving.js";
import type { EncodedRecord } from "./pending.js";
import type { Publishing } from "./publishing.js";
import { tipToPublish } from "./publishing.js";
import { openIntents } from "./recovery.js";

export interface RetentionPush {
  encoded: EncodedRecord;
  remote: string;
  /** What was fetched before the commit was built, and what the remote held then. */
  plan: FetchPlan;
  theirs: RemoteState;
  branch: Push;
  /** None when the remote has the anchor already. */
  anchors: Push[];
}

/** Whether another writer of this clone has pushed the branch, and has moved it here since or is about to. */
async function isOvertakenHere(
  { repo }: Ledger,
  { tip }: Attempt,
  { remote, branch }: RetentionPush,
): Promise<boolean> {
  const there = (await listRemoteRefs(repo, remote, [branch.name])).find(({ name }) => name === branch.name);
  if (there && openIntents(repo).some(({ pushing }) => pushing === there.id)) return true;
  return (await repo.objects.resolveCommit(branch.name)) !== tip;
}

/** A branch's records, sorted by whether they may leave for a remote that is at `tips`. */
interface SortedLoad extends Pick<Publishing, "going"> {
  load: LoadedBranch;
  held: LedgerEntry[];
}

/** `named` is the blob of a record that goes whatever the remote has. The content of `alongside` is sent in the same push. */
export async function sortLoad(
  ledger: Ledger,
  branch: Ref,
  to: { remote: string; tips: readonly string[]; alongside: readonly string[]; named?: string },
): Promise<SortedLoad> {
  const [load] = (await loadsOf(ledger, [branch], to.tips)) as [LoadedBranch];
  const carried = new Set(load.records.filter((blob) => blob !== to.named));
  if (carried.size === 0) return { load, going: [], held: [] };
  const groups = [...(await indexLedger(ledger)).byLineage().values()];
  const concerned = groups.filter((files) => files.some(({ blob }) => carried.has(blob)));
  const entries = (await readLineages(ledger, concerned)).flatMap((lineage) => lineage.entries);
  const outgoing = entries.map((entry) => outgoingRecord(entry, to.remote, entry.blob === to.named));
  const leaving = await mayLeave(ledger, outgoing, to.tips, to.alongside);
  const going = outgoing.filter((one, at) => leaving.has(one) && entries[at]?.standing !== "withdrawn");
  const blobs = new Set(going.map(({ blob }) => blob));
  return { load, going, held: entries.filter(({ blob }) => carried.has(blob) && !blobs.has(blob)) };
}

/** Pushes one record, and no other that is held back. */
export async function pushRetention(ledger: Ledger, attempt: Attempt, push: RetentionPush): Promise<void> {
  const { repo, settings } = ledger;
  const { remote, branch, theirs, encoded } = push;
  const [tips, named] = [await remoteTips(repo, remote), objectId(repo.layout.format, "blob", encoded.bytes)];
  const sorted = await sortLoad(ledger, branch, { remote, tips, alongside: [branch.id], named });
  // The ledger branch goes whole only from the work tree that has it checked out, as any branch of the user's does.
  if (branch.name === settings.ref && sorted.held.length > 0 && !attempt.staging) {
    const id = await tipToPublish(ledger, sorted.load, {
      theirs: theirs.get(branch.name) ?? null,
      tips,
      going: [...sorted.going, { blob: named, previous: encoded.record.previous }],
      held: new Set(sorted.held.map(({ sha256 }) => sha256)),
    });
    return send(ledger, attempt, push, [...(id ? [{ ...branch, id }] : []), ...push.anchors]);
  }
  // A file with no anchor was committed by the user, like any other of theirs.
  const held = sorted.held.filter(({ anchors }) => anchors.length > 0);
  // Nobody needs a `review/` branch to find a record that has its anchor.
  if (held.length === 0 || reviewBranchTips([branch]).length > 0)
    return send(ledger, attempt, push, held.length === 0 ? [branch, ...push.anchors] : push.anchors);
  const name = shortRefName(branch.name);
  const paths = someOf(
    held.map(({ path }) => path),
    3,
  );
  const message = `A push of ${name} would also publish records that are withdrawn, or that review what ${remote} lacks: ${paths}.`;
  const hint = `If they may go, push the branch yourself with \`git push ${shellWord(remote)} ${shellWord(name)}\`.`;
  throw refusal("remote_failed", message, hint);
}

/** A push can land and still fail, so after any failure the remote is asked what it holds. */
async function send(ledger: Ledger, attempt: Attempt, push: RetentionPush, refs: Push[]): Promise<void> {
  const { repo } = ledger;
  const { remote, plan, theirs, branch, anchors } = push;
  const hook = { env: pushEnvironment(refs) };
  attempt.journal.note({ pushing: branch.id });
  try {
    await pushRefs(repo, remote, refs, hook);
  } catch (error) {
    if (!hasCode(error, "remote_failed")) throw error;
    const now = await fetchLedger(ledger, remote, plan).catch(() => theirs);
    const rivals = new Overtaken(`other writers to ${remote}`);
    if (refs.some(({ name }) => now.get(name) !== theirs.get(name))) throw rivals;
    const isBehind = /\((?:fetch first|non-fast-forward)\)/.test(error.message);
    if (!isBehind && !/cannot lock ref|failed to update ref|but expected/.test(error.message)) throw error;
    if (await isOvertakenHere(ledger, attempt, push)) throw rivals;
    if (!isBehind) throw error;
    const tracked = await repo.objects.resolveCommit(trackingRef(remote, branch.name));
    // The remote has these commits and more on top, so there is nothing to push but the anchor.
    if (tracked && (await contains(repo, tracked, branch.id))) return pushRefs(repo, remote, anchors, hook);
    const name = shortRefName(branch.name);
    const where = `${shellWord(remote)} ${shellWord(name)}`;
    const hint = `Take them in with \`git pull --no-rebase ${where}\`; or, if they are your own from before a rebase, replace them with \`git push --force-with-lease ${where}\`.`;
    const message = `${remote} rejected the push: its ${name} has commits that yours lacks.`;
    throw new ReviewReportError("remote_failed", message, { hint, cause: error });
  }
}
