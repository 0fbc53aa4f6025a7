import { existsSync } from "node:fs";
import { join } from "node:path";
import { unlessFailing } from "../util/errors.js";
import { openRepository, type Repository } from "./repository.js";

/** The submodule that is checked out at this path, if it holds all these commits. It is closed with its parent. */
export async function openSubmodule(
  parent: Repository,
  path: string,
  commits: readonly string[],
): Promise<Repository | null> {
  const folder = parent.layout.root && join(parent.layout.root, path);
  if (!folder || !existsSync(join(folder, ".git"))) return null;
  const repo = await unlessFailing("not_a_repository", openRepository(folder), null);
  if (!repo) return null;
  parent.onClose(() => repo.close());
  const found = await Promise.all(commits.map((commit) => repo.objects.resolveCommit(commit)));
  return found.includes(null) ? null : repo;
}
