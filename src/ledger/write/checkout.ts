import { existsSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { draftIndex, type IndexEdit, indexPath, type StagedFile, stagedFiles } from "../../git/index-file.js";
import { ObjectBatch } from "../../git/object-batch.js";
import { readBytes } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import { type TreeFile, TreeReader } from "../../git/tree.js";
import { sha256 } from "../../records/identity.js";
import { requireWritable } from "../../settings/layout.js";
import {
  type FileWriteOptions,
  fileStamp,
  listFolder,
  readIfPresent,
  rename,
  writeAtomically,
} from "../../util/files.js";
import type { EditedFile } from "./commit-edits.js";
import { localObjection } from "./editable.js";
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

export interface FilePlan extends IndexEdit {
  before: Buffer | null;
  /** Null for a file that is removed, or that a sparse checkout leaves out. */
  after: Buffer | null;
  /** Its permissions on disk, where they change. */
  permissions?: { before: number | undefined; after: number };
}

/** A file that a commit replaces whole, or removes. Its plan holds while it is staged as `oldId`, and on disk as `before`. */
export interface ReplacedFile extends FilePlan {
  oldId: string | null;
}

export type LandedFile = EditedFile | ReplacedFile;

/** Whether the user has changed a file since its plan was made, so that it cannot be written. */
export function isOvertaken(repo: Repository, file: LandedFile, staging: Staging): boolean {
  if ("edit" in file) return localObjection(repo, file.edit, file.oldId !== null, staging) !== undefined;
  const now = readIfPresent(join(repo.root, file.path));
  const isAsBefore = now && file.before ? now.equals(file.before) : now === file.before;
  return !isAsBefore || (staging.entries.get(file.path)?.id ?? null) !== file.oldId;
}

async function planFiles(
  repo: Repository,
  files: readonly LandedFile[],
  { entries }: Staging,
): Promise<FilePlan[]> {
  const batch = new ObjectBatch(repo);
  let hasUserStaging = false;
  const plans: FilePlan[] = [];
  for (const file of files) {
    if (!("edit" in file)) {
      plans.push(file);
      continue;
    }
    const { path, edit } = file;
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
  files: readonly LandedFile[],
  staging: Staging,
): Promise<boolean> {
  requireWritable(repo.root, files);
  const plans = await planFiles(repo, files, staging);
  const undo = plans.map(({ path, before, after, entry, permissions }) => ({
    path,
    before: before?.toString("base64") ?? null,
    permissions: permissions?.before,
    afterSha256: after && sha256(after),
    staged: { before: staging.entries.get(path) ?? null, afterId: entry?.id, afterMode: entry?.mode },
  }));
  const checkout = { ref, commit, index: toNoted(repo, indexPath(repo)), files: undo };
  journal.note({ checkout });
  let isPublished = false;
  try {
    for (const { path, before, after, permissions } of plans)
      if (after || before)
        putFile(repo, join(repo.root, path), after, {
          stagingFolder: journal.folder,
          mode: permissions?.after,
        });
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
  for (const { path, before, permissions, afterSha256, staged } of files) {
    const entry = entries.get(path);
    if (staged && (entry?.id !== staged.before?.id || entry?.mode !== staged.before?.mode)) {
      const isOurs = (file?: TreeFile | null): boolean =>
        file?.id === staged.afterId && file?.mode === (staged.afterMode ?? file?.mode);
      const committed = head ? await trees.find(await trees.rootOf(head), path) : null;
      if (!isOurs(entry) || isOurs(committed)) continue;
      edits.push({ path, entry: staged.before, isOnDisk: false });
    }
    const file = resolve(repo.root, path);
    const now = readIfPresent(file);
    const earlier = before === null ? null : Buffer.from(before, "base64");
    if ((now || earlier) && (now && sha256(now)) === afterSha256)
      putFile(repo, file, earlier, { stagingFolder: journal.folder, mode: permissions });
  }
  if (edits.length === 0 || (await publishIndex(repo, journal, stamp, edits))) journal.closeCheckout();
}

/** With no content it is removed, and so are the folders that this leaves empty, but for the one that the user is in. */
function putFile(
  { layout }: Repository,
  path: string,
  content: Buffer | null,
  options: FileWriteOptions,
): void {
  if (content) {
    writeAtomically(path, content, options);
    return;
  }
  rmSync(path);
  for (
    let empty = dirname(path);
    empty !== layout.cwd && existsSync(empty) && listFolder(empty).length === 0;
    empty = dirname(empty)
  )
    rmdirSync(empty);
}
