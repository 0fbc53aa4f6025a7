import { commandBatches } from "./command-line.js";
import type { Repository } from "./repository.js";

/** One changed file. A side that does not exist has mode `000000` and an id of zeros. */
export interface FileChange {
  path: string;
  old_mode: string;
  new_mode: string;
  old_id: string;
  new_id: string;
}

/** With these flags no setting, attribute or Git version changes the output. */
export const RAW_DIFF = [
  "-r",
  "--raw",
  "-z",
  "--no-abbrev",
  "--no-renames",
  "--ignore-submodules=none",
  "--no-relative",
];

export function parseRawChange(header: string, path: string): FileChange {
  const [old_mode = "", new_mode = "", old_id = "", new_id = ""] = header.slice(1).split(" ");
  return { path, old_mode, new_mode, old_id, new_id };
}

/** The files that differ between two trees or commits. With a null `from`, all that a parentless commit holds. */
export async function diffTrees(
  repo: Repository,
  from: string | null,
  to: string,
  pathspecs: readonly string[] = [],
): Promise<FileChange[]> {
  const sides = from ? [from, to] : ["--root", "--no-commit-id", to];
  const ask = (): Promise<string[]> =>
    repo.git.fields(["diff-tree", ...RAW_DIFF, ...sides, "--", ...pathspecs], "\0");
  const fields = await (pathspecs.length > 0 ? ask() : repo.askOnce("diff", sides, ask));
  const changes: FileChange[] = [];
  for (let index = 0; index + 1 < fields.length; index += 2)
    changes.push(parseRawChange(fields[index] ?? "", fields[index + 1] ?? ""));
  return changes;
}

// Past this many paths, one look at everything is quicker.
const MOST_PATHSPECS = 50;

/** Tracked files whose work-tree or staged content is not HEAD's: those among `paths`, or all. */
export async function uncommittedFiles(repo: Repository, paths?: readonly string[]): Promise<string[]> {
  const literals = paths && paths.length <= MOST_PATHSPECS ? paths.map((path) => `:(literal)${path}`) : [];
  const pathspecs = commandBatches(literals, (pathspec) => [pathspec]).length === 1 ? literals : [];
  const args = [
    "status",
    "--porcelain",
    "-z",
    "--untracked-files=no",
    "--no-renames",
    "--ignore-submodules=dirty",
  ];
  const changed = (await repo.git.fields([...args, "--", ...pathspecs], "\0")).map((line) => line.slice(3));
  const wanted = paths && new Set(paths);
  return wanted ? changed.filter((path) => wanted.has(path)) : changed;
}

/** By old path, the new path of each file that Git takes for renamed between two commits. */
export async function renamesBetween(
  repo: Repository,
  from: string,
  to: string,
): Promise<Map<string, string>> {
  const args = [
    "diff-tree",
    "-r",
    "-z",
    "--name-status",
    "--find-renames",
    "--diff-filter=R",
    from,
    to,
    "--",
  ];
  const fields = await repo.git.fields(args, "\0", { accept: [128] });
  const renames = new Map<string, string>();
  for (let at = 0; at + 2 < fields.length; at += 3) renames.set(fields[at + 1] ?? "", fields[at + 2] ?? "");
  return renames;
}
