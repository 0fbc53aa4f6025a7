import { diffTrees } from "../../git/diff.js";
import { ObjectBatch } from "../../git/object-batch.js";
import { readBytes } from "../../git/objects.js";
import { updateRefs } from "../../git/ref-transaction.js";
import { contains, listRefs, mergeBase } from "../../git/refs.js";
import { fetchRefs, listRemoteRefs } from "../../git/remote.js";
import { ABSENT_MODE, listFiles, TreeReader } from "../../git/tree.js";
import { decodeRecord } from "../../record/decode.js";
import { isLedgerPath, isRecordPath } from "../../settings/layout.js";
import { hasCode } from "../../support/errors.js";
import { pause } from "../../support/waiting.js";
import { ANCHORS, FETCHED_ANCHORS } from "../anchors.js";
import type { Ledger } from "../ledger.js";
import { trackingRef } from "../read/find.js";
import { commitTree, editTree, WRITER_PREFIX } from "./commit-edits.js";
import { editsToAdd, type FileEdit, onePerFile, recordEdit } from "./navigation.js";

/** What a remote holds, by ref name, as it has just told us. */
export type RemoteState = Map<string, string>;

export function fetchedRef(remote: string, anchorRef: string): string {
  return `${FETCHED_ANCHORS}/${remote}${anchorRef.slice(ANCHORS.length)}`;
}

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
        plan.branches.some((branch) =>
          branch.endsWith("*") ? name.startsWith(branch.slice(0, -1)) : name === branch,
        ),
    );
    const local = new Map(
      (
        await listRefs(repo, [
          plan.anchors,
          fetchedRef(remote, plan.anchors),
          ...plan.branches.map((branch) => trackingRef(remote, branch)),
        ])
      ).map(({ name, id }) => [name, id]),
    );

    const hasNews = anchors.some(({ name, id }) => local.get(fetchedRef(remote, name)) !== id);
    const moved = branches.filter(({ name, id }) => local.get(trackingRef(remote, name)) !== id);
    try {
      await fetchRefs(repo, remote, [
        ...(hasNews ? [`+${plan.anchors}*:${fetchedRef(remote, plan.anchors)}*`] : []),
        ...moved.map(({ name }) => `+${name}:${trackingRef(remote, name)}`),
      ]);
    } catch (error) {
      // Another writer here is fetching the same refs.
      if (
        !hasCode(error, "remote_failed") ||
        !/cannot lock ref|unable to update local ref/.test(error.message) ||
        tries === FETCH_TRIES
      )
        throw error;
      await pause();
      continue;
    }
    const unknown = anchors.filter((anchor) => !local.has(anchor.name));
    // A refusal means that a writer here took one of the slots meanwhile. The fetched copies count all the same.
    await updateRefs(
      repo,
      unknown.map(({ name, id }) => ({ name, to: id, from: null })),
    );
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
  const added = base
    ? (await diffTrees(repo, base, ours)).map(({ path, new_mode, new_id }) => ({
        path,
        mode: new_mode,
        id: new_id,
      }))
    : ((await listFiles(repo.objects, [{ path: ".", id: await trees.rootOf(ours) }]))[0] ?? []);
  if (added.some(({ path, mode }) => !isLedgerPath(settings, path) || mode === ABSENT_MODE)) return null;

  const edits: FileEdit[] = [];
  for (const { path, id } of added.filter((file) => isRecordPath(settings, file.path))) {
    // Two different records can share a name. Theirs keeps it, and ours lives on in its anchor.
    if (await trees.find(await trees.rootOf(theirs), path)) continue;
    const bytes = await readBytes(repo.objects, id);
    const { record } = decodeRecord(path, bytes);
    edits.push(...(record ? editsToAdd(settings, path, bytes, record) : [recordEdit(path, bytes)]));
  }
  const batch = new ObjectBatch(repo);
  const { tree } = await editTree(repo, batch, { parent: theirs, staging: null }, onePerFile(edits));
  return commitTree(ledger, batch, tree, [theirs, ours], `${WRITER_PREFIX}join the records of two ledgers\n`);
}
