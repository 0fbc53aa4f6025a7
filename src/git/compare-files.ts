import { rmSync } from "node:fs";
import type { FileChange } from "./diff.js";
import type { Repository } from "./repository.js";
import { type Content, INDEX_SETTINGS, scratchView } from "./scratch.js";
import { ABSENT_MODE } from "./tree.js";

// The user's hooks are not about an index of ours.
const SETTINGS = [...INDEX_SETTINGS, "-c", "core.hooksPath=/dev/null"];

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
  const { view, index } = scratchView(repo);
  const treeWith = async (
    sideOf: (pair: FilePair) => Promise<[mode: string, id: string]>,
  ): Promise<string> => {
    let input = "";
    for (const pair of pairs) {
      const [mode, id] = await sideOf(pair);
      if (mode !== ABSENT_MODE) input += `${mode} ${id}\t${pair.path}\0`;
    }
    rmSync(index, { force: true });
    await view.git.run([...SETTINGS, "update-index", "-z", "--index-info"], { input });
    return view.git.text([...SETTINGS, "write-tree", "--missing-ok"]);
  };
  const store = (input: Buffer): Promise<string> =>
    view.git.text(["hash-object", "-w", "--no-filters", "--stdin"], { input });
  const from = await treeWith(async ({ old_mode, old_id, oldText }) => [
    old_mode,
    oldText ? await store(oldText) : old_id,
  ]);
  return {
    pairs,
    from,
    to: { repo: view, tree: await treeWith(async ({ new_mode, new_id }) => [new_mode, new_id]) },
  };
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
