import type { LandedCommit } from "./history.js";
import type { Repository } from "./repository.js";

export interface ChangeStat {
  /** The lines added or the lines removed, whichever are more. A binary file counts as one. */
  lines: number;
  renamedFrom: string | null;
}

/** For each commit and by the new path, what it changes against its first parent. One Git process serves them all. */
export async function statsOfEach(
  repo: Repository,
  commits: readonly LandedCommit[],
): Promise<Map<LandedCommit, Map<string, ChangeStat>>> {
  const stats = new Map(commits.map((commit) => [commit, new Map<string, ChangeStat>()]));
  if (stats.size === 0) return stats;
  const input = [...stats.keys()].map(({ id, parent }) => `${id}${parent ? ` ${parent}` : ""}\n`).join("");
  // The limit is Git's own default, stated so that no clone's setting changes the answer.
  const renames = ["--find-renames", "-l1000"];
  const args = ["diff-tree", "-r", "-z", "--numstat", "--ignore-submodules=none", ...renames];
  const fields = (
    await repo.git.fields([...args, "--root", "--always", "--stdin"], "\0", { input })
  ).values();
  const results = stats.values();
  let files: Map<string, ChangeStat> | undefined;
  for (const field of fields) {
    const [, added, removed, path] = /^(\S+)\t(\S+)\t(.*)$/s.exec(field) ?? [];
    if (path === undefined) files = results.next().value;
    else {
      // A rename has its two names in the next two fields.
      const renamedFrom = path === "" ? (fields.next().value ?? null) : null;
      const lines = added === "-" ? 1 : Math.max(Number(added), Number(removed));
      files?.set(path || (fields.next().value ?? ""), { lines, renamedFrom });
    }
  }
  return stats;
}
