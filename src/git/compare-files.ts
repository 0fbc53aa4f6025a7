import type { FileChange } from "./diff.js";
import { ObjectBatch } from "./object-batch.js";
import type { Repository } from "./repository.js";
import { type Content, scratchView } from "./scratch.js";
import type { TreeFile } from "./tree.js";
import { ABSENT_MODE } from "./tree.js";

/** A change whose old side may be a text that Git does not hold. */
export interface FilePair extends FileChange {
  oldText?: Buffer;
}

export interface PairedTrees {
  pairs: readonly FilePair[];
  from: string;
  to: Content;
}

/** Two trees that hold these files and no others, in a view where nothing is kept. */
export async function treesOf(repo: Repository, pairs: readonly FilePair[]): Promise<PairedTrees> {
  const { view } = scratchView(repo);
  const batch = new ObjectBatch(view);
  const treeOf = (files: TreeFile[]): string =>
    batch.addTreeOf(files.filter(({ mode }) => mode !== ABSENT_MODE));
  const from = treeOf(
    pairs.map(({ path, old_mode, old_id, oldText }) => ({
      path,
      mode: old_mode,
      id: oldText ? batch.addBlob(oldText) : old_id,
    })),
  );
  const to = treeOf(pairs.map(({ path, new_mode, new_id }) => ({ path, mode: new_mode, id: new_id })));
  await batch.store();
  return { pairs, from, to: { repo: view, tree: to } };
}

/** How many lines are added or removed. A binary file counts as one. */
export async function changedLines({ repo, tree }: Content, from: string): Promise<number> {
  const rows = await repo.git.fields(
    ["diff-tree", "-r", "-z", "--numstat", "--no-renames", from, tree],
    "\0",
  );
  return rows.reduce((sum, row) => {
    const [added = "", removed = ""] = row.split("\t");
    return sum + (added === "-" ? 1 : Number(added) + Number(removed));
  }, 0);
}
