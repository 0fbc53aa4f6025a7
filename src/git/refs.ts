import { join } from "node:path";
import { readIfPresent } from "../util/files.js";
import { type GitObject, readObjects } from "./objects.js";
import type { Repository } from "./repository.js";
import { parseCommit } from "./tree.js";

export interface Ref {
  name: string;
  id: string;
}

/** The rules of git-check-ref-format(1). */
export function isValidRefName(name: string): boolean {
  return !/[\p{Cc} ~^:?*[\\]|\.\.|@\{|^[/-]|\/\/|[/.]$|(?:^|\/)\.|\.lock(?:\/|$)|^@?$/u.test(name);
}

/** A branch's short name as a full ref name; a full name as it is. */
export function fullRefName(name: string): string {
  return name.startsWith("refs/") ? name : `refs/heads/${name}`;
}

export function shortRefName(name: string): string {
  return name.replace(/^refs\/(?:heads|remotes)\//, "");
}

/** The refs below any of the prefixes or matching any of the globs; all of them when there is none. */
export async function listRefs(repo: Repository, patterns: readonly string[]): Promise<Ref[]> {
  const lines = await repo.git.fields(
    ["for-each-ref", "--format=%(objectname) %(refname)", ...patterns],
    "\n",
  );
  return lines.map((line) => ({
    id: line.slice(0, line.indexOf(" ")),
    name: line.slice(line.indexOf(" ") + 1),
  }));
}

/** The full name of the ref that a symbolic one points at; null when it is none. */
export async function symbolicTarget(repo: Repository, name: string): Promise<string | null> {
  const file = join(name === "HEAD" ? repo.layout.gitDir : repo.layout.commonDir, name);
  // Nearly always the file says it outright. With a reftable, HEAD's names a branch that cannot exist.
  const named = /^ref: (refs\/.+)\n$/.exec(readIfPresent(file)?.toString() ?? "")?.[1];
  if (named && isValidRefName(named)) return named;
  return (await repo.git.text(["symbolic-ref", "--quiet", name], { accept: [1] })) || null;
}

/** The full name of the checked-out branch, or null on a detached HEAD. */
export function currentBranch(repo: Repository): Promise<string | null> {
  return symbolicTarget(repo, "HEAD");
}

const NEAR = 8;

/** Whether `commit` is `tip` or one of its last few first parents. That is the usual case, and needs no process. */
async function isJustBehind({ objects, layout }: Repository, commit: string, tip: string): Promise<boolean> {
  let reached: string | undefined = tip;
  // The oldest commits of a shallow clone name parents that are not its ancestors here.
  for (let step = 0; step < NEAR && reached && reached !== commit && !layout.shallow; step++) {
    const [object]: (GitObject | null)[] = await readObjects(objects, [reached]);
    reached = object?.bytes ? parseCommit(object.bytes).parents[0] : undefined;
  }
  return reached === commit;
}

export async function mergeBase(repo: Repository, left: string, right: string): Promise<string | null> {
  if (await isJustBehind(repo, left, right)) return left;
  const ask = (): Promise<string> => repo.git.text(["merge-base", left, right], { accept: [1] });
  return (await repo.askOnce("merge base", [left, right], ask)) || null;
}

/** Whether `commit` is `tip` or one of its ancestors. False, too, when the commit is gone. */
export async function contains(repo: Repository, tip: string, commit: string): Promise<boolean> {
  if (await isJustBehind(repo, commit, tip)) return true;
  const ask = async (): Promise<number> =>
    (await repo.git.run(["merge-base", "--is-ancestor", commit, tip], { accept: [1, 128] })).status;
  // A commit that is gone may yet be fetched.
  return (await repo.askOnce("contains", [tip, commit], ask, (status) => status !== 128)) === 0;
}

/** The commits up to these tips that have `ancestor` in their history. */
export async function descendantsOf(
  repo: Repository,
  ancestor: string,
  ...tips: string[]
): Promise<Set<string>> {
  if (tips.every((tip) => tip === ancestor)) return new Set();
  return new Set(await repo.git.fields(["rev-list", "--ancestry-path", ...tips, `^${ancestor}`, "--"], "\n"));
}

/** The newest commit up to `tip` that changed `path`. */
export async function lastCommitOf(repo: Repository, tip: string, path: string): Promise<string | null> {
  return (await repo.git.text(["rev-list", "-1", tip, "--", `:(literal)${path}`])) || null;
}

export async function deleteRefs(repo: Repository, names: readonly string[]): Promise<void> {
  if (names.length > 0)
    await repo.git.run(["update-ref", "--stdin"], {
      input: names.map((name) => `delete ${name}\n`).join(""),
    });
}

/** Those of the commits that are in the history of `tip`. */
export async function commitsWithin(
  repo: Repository,
  tip: string,
  commits: ReadonlySet<string>,
): Promise<ReadonlySet<string>> {
  return repo.askOnce("within", [tip, ...commits], async () => {
    const history = await repo.git.fields(["rev-list", tip, "--"], "\n");
    return new Set(history.filter((id) => commits.has(id)));
  });
}
