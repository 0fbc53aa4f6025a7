import { emptyTree } from "../../git/objects.js";
import { isValidRefName, mergeBase } from "../../git/refs.js";
import type { Repository } from "../../git/repository.js";
import { invalidValue, type ReviewReportError, refusal } from "../../util/errors.js";

const DEFAULT_BASES = ["origin/HEAD", "origin/main", "origin/master", "main", "master"];

const BASE_HINT = "See the branches with `git branch --all`, and pass one as --base.";
export const DEEPEN_COMMAND = "git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'";

export interface Base {
  name: string;
  /** Null for the empty tree, which is what a first commit is compared with. */
  commit: string | null;
  /** False for a tag, a commit id, or a name such as `HEAD~2`. */
  isBranch: boolean;
}

export interface BaseChoice {
  /** From `--base`. It must exist. */
  given?: string | undefined;
  /** From an earlier run or record. It may be gone. */
  remembered?: string | null;
  /** From the settings. */
  configured: string | null;
  /** What `configured` or the defaults come to, when that has been looked up already. */
  defaultBase?: Base | undefined;
}

/** A base such as `HEAD~2` names another commit once a report is committed. */
export function isRelative(base: string): boolean {
  return /^(?:HEAD|@)$|[~^]|@\{(?!u)/.test(base);
}

function incomplete(message: string): ReviewReportError {
  return refusal(
    "incomplete_history",
    `${message} This is a shallow clone, so its history is incomplete.`,
    `Fetch the rest with \`${DEEPEN_COMMAND}\`.`,
  );
}

/** Git would take a tag or a local branch named `origin/main` first, and the author of a change can make those. */
function meanings(name: string): string[] {
  const isShortName = isValidRefName(name) && !/^(?:HEAD$|refs\/|[0-9a-f]{40,}$)/.test(name);
  return [...(isShortName ? [`refs/remotes/${name}`, `refs/heads/${name}`] : []), name];
}

/** Those of the names that exist, in order. */
export async function existingBases(repo: Repository, names: readonly string[]): Promise<Base[]> {
  const asked = names.flatMap((name) => meanings(name).map((meaning) => ({ name, meaning })));
  const commits = await repo.objects.describe(asked.map(({ meaning }) => `${meaning}^{commit}`));
  return names.flatMap((name): Base[] => {
    if (name === emptyTree(repo.layout.format)) return [{ name, commit: null, isBranch: false }];
    const at = commits.findIndex((found, index) => found && asked[index]?.name === name);
    const isBranch = /^refs\/(?:heads|remotes)\/|^@\{u/.test(asked[at]?.meaning ?? "") && !isRelative(name);
    return commits[at] ? [{ name, commit: commits[at].id, isBranch }] : [];
  });
}

function baseNames({ given, remembered, configured }: BaseChoice): string[] {
  if (given !== undefined) return [given];
  // A fresh clone has most branches only as remote-tracking ones.
  const orRemote = (name: string | null | undefined): string[] => (name ? [name, `origin/${name}`] : []);
  return [...orRemote(remembered), ...(configured ? orRemote(configured) : DEFAULT_BASES)];
}

export async function findBase(repo: Repository, choice: BaseChoice): Promise<Base | undefined> {
  if (choice.defaultBase && choice.given === undefined && !choice.remembered) return choice.defaultBase;
  return (await existingBases(repo, baseNames(choice)))[0];
}

export async function resolveBase(repo: Repository, choice: BaseChoice): Promise<Base> {
  const base = await findBase(repo, choice);
  if (base) return base;
  const names = baseNames(choice).join(", ");
  if (repo.layout.shallow) throw incomplete(`The base (${names}) is not here.`);
  if (choice.given !== undefined)
    throw invalidValue("--base", `"${choice.given}" names no commit`, BASE_HINT);
  throw invalidValue("base", `none of ${names} exists; name the base with --base`, BASE_HINT);
}

export async function requireCommit(repo: Repository, flag: string, name = "HEAD"): Promise<string> {
  const commit = await repo.objects.resolveCommit(name);
  if (commit) return commit;
  if (repo.layout.shallow) throw incomplete(`"${name}" is not here.`);
  throw invalidValue(flag, `"${name}" names no commit`, "See the branches and tags with `git show-ref`.");
}

/** What the change starts from: the merge base, or the empty tree. A null `head` is a branch with no commit yet. */
export async function fixedPoint(repo: Repository, base: Base, head: string | null): Promise<string> {
  if (base.commit === null) return emptyTree(repo.layout.format);
  const commit = head && (await mergeBase(repo, base.commit, head));
  if (commit) return commit;
  if (repo.layout.shallow) throw incomplete(`No merge base with ${base.name} can be found.`);
  throw invalidValue("--base", `${base.name} shares no history with the change`, BASE_HINT);
}
