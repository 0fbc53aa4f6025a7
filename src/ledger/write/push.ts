import { contains, shortRefName } from "../../git/refs.js";
import { listRemoteRefs, type Push, pushRefs } from "../../git/remote.js";
import { remoteTips } from "../../git/remote-tips.js";
import { hasCode, ReviewReportError, refusal } from "../../util/errors.js";
import { shellWord, someOf } from "../../util/text.js";
import { pushEnvironment, readAnchors } from "../anchors.js";
import type { Ledger } from "../ledger.js";
import type { LedgerEntry } from "../lineage.js";
import { indexLedger, readLineages, reviewBranchTips, trackingRef } from "../read/find.js";
import { type Attempt, Overtaken } from "./advance.js";
import { loadsOf } from "./branch-load.js";
import { type FetchPlan, fetchLedger, type RemoteState } from "./exchange.js";
import { mayLeave, outgoingRecord } from "./leaving.js";
import { openIntents } from "./recovery.js";

export interface RetentionPush {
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

/** The records that the branch would carry beside the one that is pushed, and that may not leave. */
async function stowaways(ledger: Ledger, { remote, branch, anchors }: RetentionPush): Promise<LedgerEntry[]> {
  const { repo, settings } = ledger;
  if (branch.name === settings.ref) return [];
  const tips = await remoteTips(repo, remote);
  const carried = new Set((await loadsOf(ledger, [branch], tips)).flatMap(({ records }) => records));
  const [pushed] = await readAnchors(repo.objects, anchors);
  carried.delete(pushed?.file?.id ?? "");
  if (carried.size === 0) return [];
  const groups = [...(await indexLedger(ledger)).byLineage().values()];
  const concerned = groups.filter((files) => files.some(({ blob }) => carried.has(blob)));
  const entries = (await readLineages(repo, concerned)).flatMap((lineage) => lineage.entries);
  const outgoingRecords = entries.map((entry) => outgoingRecord(entry, remote, false));
  const going = new Set(
    [...(await mayLeave(ledger, outgoingRecords, tips, [branch.id]))].map(({ blob }) => blob),
  );
  // A file with no anchor was committed by the user, like any other of theirs.
  return entries.filter(
    ({ blob, anchors: own, standing }) =>
      carried.has(blob) && own.length > 0 && (standing === "withdrawn" || !going.has(blob)),
  );
}

/** Pushes one record, and no other that is held back. */
export async function pushRetention(ledger: Ledger, attempt: Attempt, push: RetentionPush): Promise<void> {
  const { remote, branch } = push;
  const held = await stowaways(ledger, push);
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
