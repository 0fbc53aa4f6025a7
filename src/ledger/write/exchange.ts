import { diffTrees } from "../../git/diff.js";
import { ObjectBatch } from "../../git/object-batch.js";
import { emptyTree, readBytes } from "../../git/objects.js";
import { updateRefs } from "../../git/ref-transaction.js";
import { contains, listRefs, mergeBase } from "../../git/refs.js";
import { fetchRefs, listRemoteRefs } from "../../git/remote.js";
import { ABSENT_MODE, TreeReader } from "../../git/tree.js";
import { decodeRecord } from "../../records/decode.js";
import { isLedgerPath, isRecordPath } from "../../settings/layout.js";
import { hasCode } from "../../util/errors.js";
import { matchesGlob } from "../../util/glob.js";
import { pause } from "../../util/waiting.js";
import { ANCHORS, fetchedRef } from "../anchors.js";
import type { Ledger } from "../ledger.js";
import { trackingRef } from "../read/find.js";
import { commitTree, editTree, WRITER_PREFIX } from "./commit-edits.js";
import { editsToAdd, type FileEdit, onePerFile, recordEdit } from "./navigation.js";

/** What a remote holds, by ref name, as it has just told us. */
export type RemoteState = Map<string, string>;

export interface FetchPlan {
  /** `refs/review-report/`, or one lineage's folder in it. */
  anchors: string;
  /** Branches to fetch into their remote-tracking refs. */
  branches: readonly string[];
}

const FETCH_TRIES = 5;

/** Fetches anchors and branches, then adopts each anchor whose slot is free here. No local anchor is ever replaced. */
export async function fetchLedger(ledger: Ledger, remote: string, plan: FetchPlan): Promise<RemoteState> {
  const { repo } = ledger;
  for (let tries = 1; ; tries++) {
    const listed = await listRemoteRefs(repo, remote, [`${plan.anchors}*`, ...plan.branches]);
    const anchors = listed.filter(({ name }) => name.startsWith(plan.anchors));
    const branches = listed.filter(
      ({ name }) =>
        !name.startsWith(ANCHORS) &&
        plan.branches.some((branch) => matchesGlob(name, branch.replace("*", "**"))),
    );
    const tracked = plan.branches.map((branch) => trackingRef(remote, branch));
    const here = await listRefs(repo, [plan.anchors, fetchedRef(remote, plan.anchors), ...tracked]);
    const local = new Map(here.map(({ name, id }) => [name, id]));
    const hasNews = anchors.some(({ name, id }) => local.get(fetchedRef(remote, name)) !== id);
    const moved = branches.filter(({ name, id }) => local.get(trackingRef(remote, name)) !== id);
    try {
      await fetchRefs(repo, remote, [
        ...(hasNews ? [`+${plan.anchors}*:${fetchedRef(remote, plan.anchors)}*`] : []),
        ...moved.map(({ name }) => `+${name}:${trackingRef(remote, name)}`),
      ]);
    } catch (error) {
      // Another writer here is fetching the same refs.
      const isRace =
        hasCode(error, "remote_failed") && /cannot lock ref|unable to update local ref/.test(error.message);
      if (!isRace || tries === FETCH_TRIES) throw error;
      await pause();
      continue;
    }
    const unknown = anchors.flatMap(({ name, id }) =>
      local.has(name) ? [] : [{ name, to: id, from: null }],
    );
    // A refusal means that a writer here took one of the slots meanwhile. The fetched copies count all the same.
    await updateRefs(repo, unknown);
    return new Map([...anchors, ...branches].map(({ name, id }) => [name, id]));
  }
}

/**
 * A commit that contains both tips of a ledger branch. Where they have diverged, our records are added
 * to theirs in a merge commit. Null when our side holds anything else: a user's work is never merged for them.
 */
export async function joinTips(ledger: Ledger, ours: string, theirs: string): Promise<string | null> {
  const { repo, settings } = ledger;
  if (await contains(repo, ours, theirs)) return ours;
  const base = await mergeBase(repo, ours, theirs);
  if (base === ours) return theirs;

  const trees = new TreeReader(repo.objects);
  const added = await diffTrees(repo, base ?? emptyTree(repo.layout.format), ours);
  if (added.some(({ path, new_mode }) => !isLedgerPath(settings, path) || new_mode === ABSENT_MODE))
    return null;

  const edits: FileEdit[] = [];
  for (const { path, new_id: id } of added.filter((file) => isRecordPath(settings, file.path))) {
    // Two different records can share a name. Theirs keeps it, and ours lives on in its anchor.
    if (await trees.find(await trees.rootOf(theirs), path)) continue;
    const bytes = await readBytes(repo.objects, id);
    const { record } = decodeRecord(path, bytes);
    edits.push(...(record ? editsToAdd(settings, { path, bytes, record }) : [recordEdit(path, bytes)]));
  }
  const batch = new ObjectBatch(repo);
  const { tree } = await editTree(repo, batch, { parent: theirs, staging: null }, onePerFile(edits));
  return commitTree(ledger, batch, tree, [theirs, ours], `${WRITER_PREFIX}join the records of two ledgers\n`);
}
