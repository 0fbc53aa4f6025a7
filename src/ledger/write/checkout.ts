import { existsSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { draftIndex, type IndexEdit, indexPath, type StagedFile, stagedFiles } from "../../git/index-file.js";
import { ObjectBatch } from "../../git/object-batch.js";
import { readBytes } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import { TreeReader } from "../../git/tree.js";
import { sha256 } from "../../records/identity.js";
import { requireWritable } from "../../settings/layout.js";
import { fileStamp, listFolder, readIfPresent, rename, writeAtomically } from "../../util/files.js";
import type { EditedFile } from "./commit-edits.js";
import { type CheckoutNote, type Journal, toNoted } from "./journal.js";

/** The index entries at some paths, and the stamp that the index had before they were read. */
export interface Staging {
  stamp: string | null;
  entries: ReadonlyMap<string, StagedFile | null>;
}

export async function readStaging(repo: Repository, paths: readonly string[]): Promise<Staging> {
  const stamp = fileStamp(indexPath(repo));
  return { stamp, entries: await stagedFiles(repo, paths) };
}

export function indexLock(repo: Repository): string {
  return `${indexPath(repo)}.lock`;
}

/** False when someone else has the index, or has changed it since `stamp`. No process runs under the lock. */
async function publishIndex(
  repo: Repository,
  journal: Journal,
  stamp: string | null,
  edits: readonly IndexEdit[],
): Promise<boolean> {
  const draft = join(journal.folder, "index.new");
  await draftIndex(repo, draft, edits);
  if (!journal.tryLock(indexLock(repo))) return false;
  try {
    if (fileStamp(indexPath(repo)) !== stamp) return false;
    rename(draft, indexPath(repo));
    return true;
  } finally {
    journal.unlock();
  }
}

interface FilePlan extends IndexEdit {
  entry: StagedFile;
  before: Buffer | null;
  /** Null for a file that a sparse checkout leaves out. */
  after: Buffer | null;
}

async function planFiles(
  repo: Repository,
  files: readonly EditedFile[],
  { entries }: Staging,
): Promise<FilePlan[]> {
  const batch = new ObjectBatch(repo);
  let hasUserStaging = false;
  const plans: FilePlan[] = [];
  for (const { path, edit, ...file } of files) {
    const old = entries.get(path);
    const isStagedByUser = old && old.id !== file.oldId;
    const staged = isStagedByUser ? edit.apply(await readBytes(repo.objects, old.id)) : file.bytes;
    hasUserStaging ||= Boolean(isStagedByUser);
    const before = readIfPresent(join(repo.root, path));
    const hidden = old?.hidden === "skip-worktree" && !before ? old.hidden : null;
    const after = hidden ? null : before ? edit.apply(before) : staged;
    const entry = {
      path,
      mode: old?.mode ?? file.mode,
      id: isStagedByUser ? batch.addBlob(staged) : file.id,
      hidden,
    };
    plans.push({ path, entry, before, after, isOnDisk: after?.equals(staged) ?? false });
  }
  if (hasUserStaging) await batch.store();
  return plans;
}

/**
 * Gives the index and the work tree the same edits as the commit, on top of the user's own. This comes
 * before the ref moves: the other way round, a kill would let the user's next commit delete the record.
 * It changes nothing, and gives false, when someone else is changing the index.
 */
export async function bringInStep(
  repo: Repository,
  journal: Journal,
  { ref, commit }: Pick<CheckoutNote, "ref" | "commit">,
  files: readonly EditedFile[],
  staging: Staging,
): Promise<boolean> {
  requireWritable(repo.root, files);
  const plans = await planFiles(repo, files, staging);
  const undo = plans.map(({ path, before, after, entry }) => ({
    path,
    before: before?.toString("base64") ?? null,
    afterSha256: sha256(after ?? ""),
    staged: { before: staging.entries.get(path) ?? null, afterId: entry.id },
  }));
  const checkout = { ref, commit, index: toNoted(repo, indexPath(repo)), files: undo };
  journal.note({ checkout });
  let isPublished = false;
  try {
    for (const { path, after } of plans)
      if (after) writeAtomically(join(repo.root, path), after, { stagingFolder: journal.folder });
    isPublished = await publishIndex(repo, journal, staging.stamp, plans);
    return isPublished;
  } finally {
    if (!isPublished) await undoCheckout(repo, journal, checkout);
  }
}

/**
 * Takes back a checkout whose ref never moved. What the user has since edited, staged or committed is
 * theirs, and stays. If the index is in use, the journal keeps the job for the next command.
 */
export async function undoCheckout(
  repo: Repository,
  journal: Journal,
  { files }: CheckoutNote,
): Promise<void> {
  const stagedPaths = files.flatMap(({ path, staged }) => (staged ? [path] : []));
  const { stamp, entries } = await readStaging(repo, stagedPaths);
  const trees = new TreeReader(repo.objects);
  const head = await repo.objects.resolveCommit("HEAD");
  const edits: IndexEdit[] = [];
  for (const { path, before, afterSha256, staged } of files) {
    if (staged && entries.get(path)?.id !== staged.before?.id) {
      const committed = head ? await trees.find(await trees.rootOf(head), path) : null;
      if (entries.get(path)?.id !== staged.afterId || committed?.id === staged.afterId) continue;
      edits.push({ path, entry: staged.before, isOnDisk: false });
    }
    restoreFile(resolve(repo.root, path), before, afterSha256, journal.folder);
  }
  if (edits.length === 0 || (await publishIndex(repo, journal, stamp, edits))) journal.closeCheckout();
}

function restoreFile(path: string, before: string | null, afterSha256: string, stagingFolder: string): void {
  const now = readIfPresent(path);
  if (!now || sha256(now) !== afterSha256) return;
  if (before !== null) {
    writeAtomically(path, Buffer.from(before, "base64"), { stagingFolder });
    return;
  }
  rmSync(path);
  for (let empty = dirname(path); existsSync(empty) && listFolder(empty).length === 0; empty = dirname(empty))
    rmdirSync(empty);
}
