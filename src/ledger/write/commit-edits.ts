import { createCommit } from "../../git/commit.js";
import type { ObjectBatch } from "../../git/object-batch.js";
import type { Repository } from "../../git/repository.js";
import { FILE_MODE, type TreeFile, TreeReader } from "../../git/tree.js";
import { headlineOf, type LedgerRecord, labelOf } from "../../records/record.js";
import { printable, shorten } from "../../util/text.js";
import type { Ledger } from "../ledger.js";
import { WRITER_PREFIX } from "../subjects.js";
import { editableOnly, type Place } from "./editable.js";
import type { FileEdit } from "./navigation.js";

export interface EditedFile extends TreeFile {
  edit: FileEdit;
  /** The blob before the edit; null when the file is new. */
  oldId: string | null;
  bytes: Buffer;
}

export interface EditedTree {
  tree: string;
  files: EditedFile[];
  /** One for each edit that was left out. */
  warnings: string[];
}

/** Applies edits to a commit's own tree, whatever is staged. The new objects join `batch`. */
export async function editTree(
  repo: Repository,
  batch: ObjectBatch,
  place: Place,
  edits: readonly FileEdit[],
): Promise<EditedTree> {
  const trees = new TreeReader(repo.objects);
  const root = place.parent && (await trees.rootOf(place.parent));
  const { allowed, warnings } = await editableOnly(repo, trees, place, edits);
  const files = await Promise.all(
    allowed.map(async ({ edit, committed }): Promise<EditedFile> => {
      const old = root ? await trees.find(root, edit.path) : null;
      const bytes = edit.apply(committed);
      const file = { path: edit.path, mode: old?.mode ?? FILE_MODE, id: batch.addBlob(bytes) };
      return { ...file, edit, oldId: old?.id ?? null, bytes };
    }),
  );
  return {
    tree: await batch.addTree(root, new Map(files.map(({ path, id }) => [path, id]))),
    files,
    warnings,
  };
}

/** Stores `batch`, and commits a tree in it. No ref moves. */
export async function commitTree(
  { repo, settings }: Ledger,
  batch: ObjectBatch,
  tree: string,
  parents: readonly string[],
  message: string,
): Promise<string> {
  await batch.store();
  return createCommit(repo, tree, parents, message, settings);
}

export function commitMessage({ record, sha256 }: { record: LedgerRecord; sha256: string }): string {
  // Brackets go, so that a goal cannot say "[skip ci]".
  const subject = printable(shorten(record.subject, 60)).replace(/\[(.*?)\]/g, "($1)");
  const [title, outcome] = [`${labelOf(record)} of ${subject}`, printable(headlineOf(record))];
  // commitlint allows lines of 100 characters, and no full stop after a subject.
  return `${WRITER_PREFIX}${shorten(title, 75).replace(/[.\s]+$/, "")}\n\nOutcome: ${shorten(outcome, 90)}\nRecord-SHA256: ${sha256}\n`;
}
