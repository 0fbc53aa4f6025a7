import { copyFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../util/errors.js";
import { ignoredPaths } from "./attributes.js";
import type { FileChange } from "./diff.js";
import { Git, type GitRunOptions, gitEnvironment } from "./process.js";
import type { Repository } from "./repository.js";
import {
  type Content,
  copyIndex,
  INDEX_SETTINGS,
  removeAbandonedFolders,
  temporaryFolder,
} from "./scratch.js";
import { openSubmodule } from "./submodule.js";
import { SUBMODULE_MODE } from "./tree.js";

/** A disposable copy of a snapshot. It is removed when the repository is closed. */
export interface Checkout {
  folder: string;
  /** The files that a partial clone lacks and could not fetch. */
  absent: string[];
  /** The snapshot's files that have been edited or removed since. */
  changedFiles(): Promise<string[]>;
  /** Those of these paths that no ignore rule matches, in the snapshot or in the user's own repository. */
  notIgnored(paths: readonly string[]): Promise<string[]>;
  /** Stores these files as they are there now, in the user's repository, and gives the snapshot's tree with them. */
  treeWith(paths: readonly string[]): Promise<string>;
}

export interface CheckoutOptions {
  /** The submodules to fill in, where this clone has them. */
  submodules?: ReadonlySet<string> | "all";
  /** Go on without the files that cannot be fetched. */
  mayLack?: boolean;
  /** Its Git repository is an empty one. */
  withoutHistory?: boolean;
}

// The whole tree is wanted, and nothing in it may run as a hook.
const CHECKOUT_SETTINGS = [
  "core.sparseCheckout=false",
  "index.sparse=false",
  "core.fsmonitor=false",
  "core.untrackedCache=false",
  "core.hooksPath=/dev/null",
  "submodule.recurse=false",
  "lfs.skipDownloadErrors=true",
].flatMap((setting) => ["-c", setting]);

/** The user's own Git with another work tree and index, so that its filters, LFS store and promisor remote all work. */
class ScratchWorktree {
  readonly index: string;
  readonly git: Git;

  constructor(
    private readonly content: Content,
    private readonly folder: string,
  ) {
    this.index = join(temporaryFolder(content.repo), "index");
    this.git = content.repo.gitIn(folder, this.index);
  }

  fields(args: readonly string[], options?: GitRunOptions): Promise<string[]> {
    return this.git.fields([...INDEX_SETTINGS, ...CHECKOUT_SETTINGS, ...args], "\0", options);
  }

  writeTree(): Promise<string> {
    return this.git.text([...INDEX_SETTINGS, ...CHECKOUT_SETTINGS, "write-tree"]);
  }

  private async entries(): Promise<{ mode: string; id: string; path: string }[]> {
    return (await this.fields(["ls-files", "-z", "--stage"])).map((line) => {
      const [mode = "", id = ""] = line.split(" ", 2);
      return { mode, id, path: line.slice(line.indexOf("\t") + 1) };
    });
  }

  /** Writes the files, and gives those that it could not. */
  async fill({ submodules, mayLack }: CheckoutOptions): Promise<string[]> {
    const { repo, tree } = this.content;
    const absent = await this.fields(["read-tree", "--reset", "-u", tree]).catch((error: unknown) =>
      mayLack && hasCode(error, "git_failed") ? this.fillInPart(error) : Promise.reject(error),
    );
    for (const { mode, id, path } of submodules === "all" || submodules?.size ? await this.entries() : []) {
      const isWanted = mode === SUBMODULE_MODE && (submodules === "all" || submodules?.has(path));
      const inner = isWanted && (await openSubmodule(repo, path, [id]));
      if (!inner) continue;
      const lacking = await new ScratchWorktree({ repo: inner, tree: id }, join(this.folder, path)).fill({
        submodules: "all",
        mayLack,
      });
      for (const file of lacking) absent.push(`${path}/${file}`);
    }
    return absent;
  }

  private async fillInPart(cause: unknown): Promise<string[]> {
    const { repo, tree } = this.content;
    const listed = await repo.git.fields(["rev-list", "--objects", "--quiet", "--missing=print", tree], "\n");
    const missing = new Set(listed.map((line) => line.slice(1)));
    if (missing.size === 0) throw cause;
    await this.fields(["read-tree", "--reset", tree]);
    const absent = (await this.entries()).filter(({ id }) => missing.has(id)).map(({ path }) => path);
    await this.fields(["update-index", "--force-remove", "-z", "--stdin"], { input: absent.join("\0") });
    await this.fields(["checkout-index", "--all", "--force", "--index"]);
    return absent;
  }
}

/** Stores a commit's tree with these changes made to it. */
export async function treeAfter(
  repo: Repository,
  commit: string,
  changes: readonly FileChange[],
): Promise<string> {
  const worktree = new ScratchWorktree({ repo, tree: commit }, temporaryFolder(repo));
  const input = changes.map(({ new_mode, new_id, path }) => `${new_mode} ${new_id}\t${path}\0`).join("");
  await worktree.fields(["read-tree", commit]);
  await worktree.fields(["update-index", "-z", "--index-info"], { input });
  return worktree.writeTree();
}

/**
 * Checks a tree out as a repository of its own that borrows our objects, so that `git diff` and
 * `git log` work there, and nothing done there reaches the user's refs, index or worktree list.
 */
export async function disposableCheckout(
  content: Content,
  head: string | null,
  options: CheckoutOptions = {},
): Promise<Checkout> {
  removeAbandonedFolders();
  const { repo } = content;
  const folder = realpathSync(temporaryFolder(repo));
  const worktree = new ScratchWorktree(content, folder);
  const absent = await worktree.fill(options);

  const git = new Git(folder, gitEnvironment());
  const { commonDir, format, shallow } = repo.layout;
  await git.run(["init", "--quiet", "--template=", `--object-format=${format}`]);
  if (!options.withoutHistory) {
    const stores = [join(commonDir, "objects"), repo.git.env.GIT_OBJECT_DIRECTORY ?? []].flat();
    writeFileSync(join(folder, ".git/objects/info/alternates"), `${stores.join("\n")}\n`);
    if (shallow) copyFileSync(join(commonDir, "shallow"), join(folder, ".git/shallow"));
    if (head) writeFileSync(join(folder, ".git/HEAD"), `${head}\n`);
    // A command may stage or commit there, so the comparison keeps its own index.
    copyIndex(worktree.index, join(folder, ".git/index"));
  }

  return {
    folder,
    absent,
    changedFiles: () => worktree.fields(["ls-files", "-z", "--modified"]),
    async treeWith(paths) {
      const input = paths.map((path) => `${path}\0`).join("");
      await worktree.fields(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { input });
      return worktree.writeTree();
    },
    async notIgnored(paths) {
      const here = await ignoredPaths(repo, paths, worktree.git);
      const rest = paths.filter((path) => !here.has(path));
      // The work tree may have rules that no commit holds.
      const there = await ignoredPaths(repo, rest);
      return rest.filter((path) => !there.has(path));
    },
  };
}
