import { join, relative, resolve, sep } from "node:path";
import { blameReadOnlyFolder } from "../git/read-only.js";
import { currentBranch, shortRefName } from "../git/refs.js";
import { openRepository, type Repository } from "../git/repository.js";
import type { Settings } from "../settings/settings.js";
import { withSystemCode } from "../util/errors.js";
import { pathAsTyped, pathWithin } from "../util/paths.js";
import { checkoutSettings } from "./checkout-settings.js";
import type { SigningKey, SigningOptions } from "./signing-key.js";
import { namedKey } from "./signing-key.js";

/** What every library function takes. */
export interface RepositoryOptions {
  /** A folder in the repository. Relative paths start here. Default: the process's own. */
  cwd?: string;
}

export interface Ledger {
  repo: Repository;
  settings: Settings;
  /** The full name of the checked-out branch; null on a detached HEAD. */
  branch: string | null;
  remotes: string[];
  mayLackAnchors: boolean;
  /** The key that the user has named to sign with. */
  key: SigningKey | null;
}

export async function withRepository<T>(
  options: RepositoryOptions,
  work: (repo: Repository) => Promise<T>,
): Promise<T> {
  let repo: Repository | undefined;
  try {
    repo = await openRepository(options.cwd ?? process.cwd());
    return await work(repo);
  } catch (error) {
    throw repo ? blameReadOnlyFolder(withSystemCode(error), repo.layout) : withSystemCode(error);
  } finally {
    repo?.close();
  }
}

export async function openLedger(
  repo: Repository,
  settings: Settings | Promise<Settings>,
  key: SigningKey | null = null,
): Promise<Ledger> {
  repo.objects.warmUp();
  const [loaded, branch, remotes] = await Promise.all([settings, currentBranch(repo), repo.remotes()]);
  return { repo, settings: loaded, branch, remotes, mayLackAnchors: await repo.fetchesInPart(), key };
}

export function withLedger<T>(
  options: RepositoryOptions & SigningOptions,
  work: (ledger: Ledger) => Promise<T>,
): Promise<T> {
  return withRepository(options, async (repo) => {
    const key = namedKey(repo, options);
    return work(await openLedger(repo, checkoutSettings(repo), key));
  });
}

/** The repository's name for a file that the user named, or null when it is outside. */
export function repositoryPath(repo: Repository, path: string): string | null {
  return pathWithin(repo.root, resolve(repo.layout.cwd, path));
}

/** The same for a file of some commit, which the work tree need not have. */
export function committedPath({ layout: { root, cwd } }: Repository, path: string): string | null {
  return path === "" ? null : pathAsTyped(root ?? cwd, resolve(cwd, path));
}

/** The other way: what the user types, where they are, for a file of the repository. */
export function pathFromHere({ layout: { root, cwd } }: Repository, path: string): string {
  return root ? relative(cwd, join(root, path)).split(sep).join("/") || "." : path;
}

/** The checked-out branch's short name, as a record keeps it. */
export function branchName({ branch }: Ledger): string | null {
  return branch && shortRefName(branch);
}
