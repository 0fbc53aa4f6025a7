import { compareUtf8 } from "../util/paths.js";
import type { FileChange } from "./diff.js";
import { type ObjectReader, readBytes } from "./objects.js";
import { ABSENT_MODE, parseTree, TREE_MODE } from "./tree.js";

/** What `git diff-tree -r --raw` gives, from the trees themselves and with no process. A null tree is an empty one. */
export async function compareTrees(
  objects: ObjectReader,
  from: string | null,
  to: string | null,
  prefix = "",
): Promise<FileChange[]> {
  const absent = { mode: ABSENT_MODE, id: "0".repeat(objects.format === "sha1" ? 40 : 64) };
  // A file and a folder of one name are different entries, and sort as their paths do.
  const entriesOf = async (tree: string | null): Promise<Map<string, { mode: string; id: string }>> =>
    new Map(
      tree
        ? parseTree(await readBytes(objects, tree), objects.format).map((entry) => [
            entry.mode === TREE_MODE ? `${entry.name}/` : entry.name,
            entry,
          ])
        : [],
    );
  const [before, after] = await Promise.all([entriesOf(from), entriesOf(to)]);
  const differs = (name: string): boolean =>
    before.get(name)?.id !== after.get(name)?.id || before.get(name)?.mode !== after.get(name)?.mode;
  const changes: FileChange[][] = [];
  for (const name of [...new Set([...before.keys(), ...after.keys()])].filter(differs).sort(compareUtf8)) {
    const [old, now] = [before.get(name), after.get(name)];
    if (name.endsWith("/"))
      changes.push(await compareTrees(objects, old?.id ?? null, now?.id ?? null, prefix + name));
    else
      changes.push([
        {
          path: prefix + name,
          old_mode: (old ?? absent).mode,
          new_mode: (now ?? absent).mode,
          old_id: (old ?? absent).id,
          new_id: (now ?? absent).id,
        },
      ]);
  }
  return changes.flat();
}
