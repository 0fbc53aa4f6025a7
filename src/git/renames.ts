import { remember } from "../util/groups.js";
import { treesOf } from "./compare-files.js";
import { type FileChange, renamesBetween } from "./diff.js";
import { lastRemovalOf } from "./history.js";
import type { Repository } from "./repository.js";
import { ABSENT_MODE, isRegularFile, type TreeFile } from "./tree.js";

export function addedFiles(changes: readonly FileChange[]): TreeFile[] {
  return changes.flatMap(({ path, old_mode, new_mode: mode, new_id: id }) =>
    old_mode === ABSENT_MODE && isRegularFile(mode) ? [{ path, mode, id }] : [],
  );
}

/** What Git takes for renamed. Each pair of commits is compared once. */
export class Renames {
  private readonly compared = new Map<string, Promise<Map<string, string>>>();

  constructor(private readonly repo: Repository) {}

  /** By old path, the new one. */
  between(from: string, to: string): Promise<Map<string, string>> {
    return remember(this.compared, from + to, () => renamesBetween(this.repo, from, to));
  }

  /** The same between two lists of files. One whose text is not here is left out. */
  async among(before: readonly TreeFile[], after: readonly TreeFile[]): Promise<Map<string, string>> {
    const onlyIn = async (files: readonly TreeFile[], others: readonly TreeFile[]): Promise<TreeFile[]> => {
      const taken = new Set(others.map(({ path }) => path));
      const own = files.filter(({ path }) => !taken.has(path));
      const found = await this.repo.objects.describe(own.map(({ id }) => id));
      return own.filter((_file, index) => found[index]);
    };
    const [gone, added] = [await onlyIn(before, after), await onlyIn(after, before)];
    if (gone.length === 0 || added.length === 0) return new Map();
    const absent = { old_mode: ABSENT_MODE, old_id: "", new_mode: ABSENT_MODE, new_id: "" };
    const { from, to } = await treesOf(this.repo, [
      ...gone.map(({ path, mode, id }) => ({ ...absent, path, old_mode: mode, old_id: id })),
      ...added.map(({ path, mode, id }) => ({ ...absent, path, new_mode: mode, new_id: id })),
    ]);
    return renamesBetween(to.repo, from, to.tree);
  }

  /** Follows a path that was removed before `tip`, from one rename to the next, to the first name that `isHere`. */
  async laterName(
    tip: string,
    path: string,
    isHere: (name: string) => Promise<boolean>,
  ): Promise<string | null> {
    let name: string | undefined = path;
    const followed = new Set<string>();
    while (name && !followed.has(name)) {
      followed.add(name);
      const deleter: string | null = await lastRemovalOf(this.repo, tip, name);
      name = deleter ? (await this.between(`${deleter}^`, deleter)).get(name) : undefined;
      if (name && (await isHere(name))) return name;
    }
    return null;
  }
}
