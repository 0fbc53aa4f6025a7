// Copying files onto a ledger branch: from another copy of it, or from the branches that held records before it.

import type { FileChange } from "../../git/diff.js";
import { diffTrees } from "../../git/diff.js";
import { ObjectBatch } from "../../git/object-batch.js";
import { emptyTree, readBytes } from "../../git/objects.js";
import { contains, mergeBase, shortRefName } from "../../git/refs.js";
import type { TreeFile } from "../../git/tree.js";
import { ABSENT_MODE, fileAt, isRegularFile, TreeReader } from "../../git/tree.js";
import { decodeRecord } from "../../records/decode.js";
import { signaturePath, signedPath } from "../../records/signature.js";
import { isLedgerPath, isOwnRecordPath, isRecordPath } from "../../settings/layout.js";
import type { Settings } from "../../settings/settings.js";
import { ledgerBranchOf, PIN_FOLDER } from "../../settings/settings.js";
import { refusal } from "../../util/errors.js";
import { isInFolder } from "../../util/paths.js";
import type { Ledger } from "../ledger.js";
import { baseTips, indexLedger, ledgerTips, trackingRef } from "../read/find.js";
import { readGroups } from "../read/store.js";
import { existingBases } from "../snapshot/base.js";
import { COPY_PREFIX } from "../subjects.js";
import { teamPolicy } from "../team-policy.js";
import { bestSignature, lineagesOf } from "../trust.js";
import { advanceRef } from "./advance.js";
import { commitTree, editTree } from "./commit-edits.js";
import type { FileEdit, NavigationEntry } from "./navigation.js";
import { navigationEdits, navigationEntry, onePerFile, recordEdit } from "./navigation.js";

/** Besides records and their lists, a ledger branch holds pinned releases, and a mark for each record that was held back. */
export function belongsOnLedger(settings: Settings, path: string): boolean {
  return isLedgerPath(settings, path) || isInFolder(path, PIN_FOLDER);
}

/** The edits that give `tip` these files, and list the records among them. */
async function editsToCopy(
  { repo, settings }: Ledger,
  tip: string | null,
  files: readonly Pick<TreeFile, "path" | "id">[],
): Promise<FileEdit[]> {
  const trees = new TreeReader(repo.objects);
  const root = tip && (await trees.rootOf(tip));
  const edits: FileEdit[] = [];
  const listed: NavigationEntry[] = [];
  const signed = new Set(files.map(({ path }) => signedPath(path)));
  for (const { path, id } of files) {
    // Two different records can share a name. The first keeps it, and the other lives on in its anchor. But nobody may
    // keep a signed one out by taking its name, and a pinned copy that differs is one that `init` has put back.
    const there = root && (await trees.find(root, path));
    const replaces = signed.has(signedPath(path) ?? path) || isInFolder(path, PIN_FOLDER);
    if (there && (there.id === id || !replaces)) continue;
    const bytes = await readBytes(repo.objects, id);
    const record = signedPath(path) === null && decodeRecord(path, bytes).record;
    edits.push(recordEdit(path, bytes));
    if (record) listed.push(navigationEntry(path, record));
  }
  return [...edits, ...navigationEdits(settings, listed)];
}

export interface Copying {
  /** Records and pins that the repository has. */
  files: readonly Pick<TreeFile, "path" | "id">[];
  /** Further files, by path. */
  added?: ReadonlyMap<string, Buffer>;
  /** The commit that they come from, if its history is to come along. */
  merged?: string;
}

/** A commit on top of `tip` that has the files too. No ref moves. */
export async function commitCopies(
  ledger: Ledger,
  tip: string | null,
  { files, added = new Map(), merged }: Copying,
  title: string,
): Promise<string> {
  const edits = [
    ...(await editsToCopy(ledger, tip, files)),
    ...[...added].map((file) => recordEdit(...file)),
  ];
  if (tip && !merged && edits.length === 0) return tip;
  const batch = new ObjectBatch(ledger.repo);
  const { tree } = await editTree(ledger.repo, batch, { parent: tip, staging: null }, onePerFile(edits));
  return commitTree(ledger, batch, tree, [tip ?? [], merged ?? []].flat(), `${COPY_PREFIX}${title}\n`);
}

/** The records, signatures and pins among some changes. Lists are left out, since each copy of the branch makes its own. */
export function filesToCopy(settings: Settings, changes: readonly FileChange[]): Copying["files"] {
  return changes
    .filter(
      ({ path, new_mode }) =>
        isRegularFile(new_mode) &&
        (isRecordPath(settings, signedPath(path) ?? path) || isInFolder(path, PIN_FOLDER)),
    )
    .map(({ path, new_id: id }) => ({ path, id }));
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

  const added = await diffTrees(repo, base ?? emptyTree(repo.layout.format), ours);
  if (added.some(({ path, new_mode }) => !belongsOnLedger(settings, path) || new_mode === ABSENT_MODE))
    return null;
  const copying = { files: filesToCopy(settings, added), merged: ours };
  return commitCopies(ledger, theirs, copying, "join the records of two ledgers");
}

/** Every record that counts, wherever this clone has it. Another tool's files stay where that tool looks for them. */
async function recordsToAdopt(ledger: Ledger): Promise<Copying["files"]> {
  const index = await indexLedger(ledger, {
    tips: [...(await ledgerTips(ledger)), ...(await baseTips(ledger))],
  });
  const files: Pick<TreeFile, "path" | "id">[] = [];
  const policy = await teamPolicy(ledger);
  await readGroups(ledger.repo.objects, index.byLineage().values(), (group) => {
    for (const entry of lineagesOf(group, policy).flatMap(({ entries }) => entries)) {
      const [{ path, blob, standing }, signature] = [entry, bestSignature(entry)];
      if (standing !== "stands" || !isOwnRecordPath(ledger.settings, path)) continue;
      files.push(
        { path, id: blob },
        ...(signature ? [{ path: signaturePath(path), id: signature.blob }] : []),
      );
    }
  });
  return files;
}

/**
 * Makes the ledger branch if there is none, and gives it the `added` files. Where new records go there, it also gets a
 * copy of those from before. Gives how many records it gained. Safe to repeat.
 */
export async function startLedgerBranch(
  ledger: Ledger,
  added?: ReadonlyMap<string, Buffer>,
  takesRecords = ledger.settings.ref !== null,
): Promise<number> {
  const { repo, settings, remotes } = ledger;
  const ref = ledgerBranchOf(settings);
  const files = takesRecords ? await recordsToAdopt(ledger) : [];
  const [published] = await existingBases(
    repo,
    ["origin", ...remotes].map((remote) => trackingRef(remote, ref)),
  );
  return advanceRef(ledger, ref, [], async ({ tip, staging, land }) => {
    if (staging)
      throw refusal("busy", `${shortRefName(ref)} is checked out.`, "Leave it with `git switch -`.");
    const parent = tip ?? published?.commit ?? null;
    const missing = new Map(added);
    for (const [path, bytes] of missing)
      if ((await fileAt(repo.objects, parent, path))?.equals(bytes)) missing.delete(path);
    const commit = await commitCopies(
      ledger,
      parent,
      { files, added: missing },
      parent ? "take files in" : "start the ledger",
    );
    await land(commit, []);
    const changes = await diffTrees(repo, parent ?? emptyTree(repo.layout.format), commit);
    return changes.filter(({ path }) => isRecordPath(settings, path)).length;
  });
}
