import { join } from "node:path";
import type { Repository } from "./repository.js";
import { copyIndex, INDEX_SETTINGS } from "./scratch.js";
import type { TreeFile } from "./tree.js";

export function indexPath(repo: Repository): string {
  return join(repo.layout.gitDir, "index");
}

export interface StagedFile extends TreeFile {
  /** Set when Git has been told not to look at the work tree's copy. A sparse checkout uses the first. */
  hidden: "skip-worktree" | "assume-unchanged" | null;
}

/** What the user has staged at or below these paths. A path with an unresolved conflict has no single entry, and is null. */
export async function stagedFiles(
  repo: Repository,
  paths: readonly string[],
): Promise<Map<string, StagedFile | null>> {
  if (paths.length === 0) return new Map();
  const lines = await repo.git.fields(
    ["ls-files", "--stage", "-v", "-z", "--", ...paths.map((path) => `:(literal)${path}`)],
    "\0",
  );
  return new Map(
    lines.map((line) => {
      const path = line.slice(line.indexOf("\t") + 1);
      const [tag, mode = "", id = "", stage] = line.slice(0, line.indexOf("\t")).split(" ");
      const hidden = tag === "S" || tag === "s" ? "skip-worktree" : tag === "h" ? "assume-unchanged" : null;
      return [path, stage === "0" ? { path, mode, id, hidden } : null];
    }),
  );
}

export interface IndexEdit {
  path: string;
  /** Null takes the path out of the index. */
  entry: StagedFile | null;
  /** Read the file from the work tree, which also records its file times. */
  isOnDisk: boolean;
}

/** Writes a copy of the index, with these edits, to `draft`. */
export async function draftIndex(
  repo: Repository,
  draft: string,
  edits: readonly IndexEdit[],
): Promise<void> {
  copyIndex(indexPath(repo), draft);
  // A draft is no business of the post-index-change hook.
  const settings = [...INDEX_SETTINGS, "-c", `core.hooksPath=${draft}.hooks`];
  const update = async (flags: readonly string[], among: readonly IndexEdit[]): Promise<unknown> =>
    repo.git.run([...settings, "update-index", ...flags, "--", ...among.map(({ path }) => path)], {
      env: { GIT_INDEX_FILE: draft },
    });
  const entries = edits.flatMap(({ entry }) => entry ?? []);
  const removed = edits.filter(({ entry }) => !entry);
  const sparse = edits.filter(({ entry }) => entry?.hidden === "skip-worktree");
  await update(
    ["--add", ...entries.flatMap(({ mode, id, path }) => ["--cacheinfo", `${mode},${id},${path}`])],
    edits.filter(({ isOnDisk }) => isOnDisk),
  );
  if (removed.length > 0) await update(["--force-remove"], removed);
  if (sparse.length > 0) await update(["--skip-worktree"], sparse);
}
