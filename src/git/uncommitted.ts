import { lstatSync, readFileSync, type Stats } from "node:fs";
import { join } from "node:path";
import { isSecretsFile } from "../util/credentials.js";
import { unlessMissing } from "../util/files.js";
import { asLatin1 } from "../util/text.js";
import { indexPath, stagedFiles } from "./index-file.js";
import type { Repository } from "./repository.js";
import { addFiles, type Content, copyIndex, INDEX_SETTINGS, scratchView } from "./scratch.js";
import { isRegularFile } from "./tree.js";

/** An edit that no snapshot of the work tree can hold. */
export interface UntakenEdit {
  path: string;
  cause: "submodule" | "repository" | "masked" | "secrets" | "skip-worktree" | "assume-unchanged";
}

// Paths are Latin-1 here, which hands Git back its own bytes whatever their encoding.
const onDisk = (repo: Repository, path: string): Buffer =>
  Buffer.concat([Buffer.from(`${repo.root}/`), Buffer.from(path, "latin1")]);

/** A sandbox protects a path by putting a device or an empty read-only file there while a command runs. */
function isPlaceholder(found: Stats): boolean {
  return found.isFile() ? found.size === 0 && (found.mode & 0o222) === 0 : isSpecial(found);
}

function isSpecial(found: Stats): boolean {
  return !found.isFile() && !found.isSymbolicLink() && !found.isDirectory();
}

function isWorktree(repo: Repository, folder: string): boolean {
  const marker = onDisk(repo, `${folder}.git`);
  const isPointer = unlessMissing(() => lstatSync(marker).isFile(), false);
  return isPointer && /^gitdir: .*[\\/]worktrees[\\/][^\\/]+$/.test(readFileSync(marker, "utf8").trim());
}

const STATUS = [
  "status",
  "--porcelain=v2",
  "-z",
  "--untracked-files=all",
  "--no-renames",
  "--ignore-submodules=none",
];
const STATUS_LINE = /^(?:\? |1 \S\S (\S+)(?: \S+){5} |u \S\S (\S+)(?: \S+){7} )(.*)$/s;

/** What committing all of the user's work would give. `files` are taken even when they are ignored. */
export async function stageUncommitted(
  repo: Repository,
  files: readonly string[],
): Promise<Content & { untaken: UntakenEdit[] }> {
  const { view, index } = scratchView(repo);
  copyIndex(indexPath(repo), index);
  const taken: string[] = [];
  const untaken: UntakenEdit[] = [];
  for (const line of (await view.git.run([...INDEX_SETTINGS, ...STATUS])).stdout
    .toString("latin1")
    .split("\0")) {
    const [, changed, conflicted, path] = STATUS_LINE.exec(line) ?? [];
    if (path === undefined) continue;
    const leave = (cause: UntakenEdit["cause"]): unknown =>
      untaken.push({ path: Buffer.from(path, "latin1").toString(), cause });
    const found = unlessMissing(() => lstatSync(onDisk(repo, path)), null);
    const submodule = changed ?? conflicted;
    if (submodule === undefined) {
      // Git lists an untracked folder only when it is a repository of its own.
      if (path.endsWith("/") && !isWorktree(repo, path)) leave("repository");
      else if (isSecretsFile(path) && found && !isPlaceholder(found)) leave("secrets");
      else if (!path.endsWith("/") && found && !isPlaceholder(found)) taken.push(path);
    } else if (found && isSpecial(found)) leave("masked");
    else {
      taken.push(path);
      if (/^S.(?:M.|.U)$/.test(submodule)) leave("submodule");
    }
  }
  await view.git.run(
    [
      ...INDEX_SETTINGS,
      "update-index",
      "--add",
      "--remove",
      "--replace",
      "--ignore-skip-worktree-entries",
      "-z",
      "--stdin",
    ],
    {
      input: Buffer.from(taken.map((path) => `${path}\0`).join(""), "latin1"),
    },
  );
  return { ...(await addFiles(view, files)), untaken };
}

/** Every file that is not as HEAD has it: edited, staged, or new and not ignored. */
export async function uncommittedWork(repo: Repository): Promise<string[]> {
  const lines = await repo.git.fields([...INDEX_SETTINGS, ...STATUS], "\0");
  return lines.flatMap((line) => {
    const [, changed, conflicted, path] = STATUS_LINE.exec(line) ?? [];
    if (path === undefined) return [];
    if (changed ?? conflicted) return [path];
    const found = unlessMissing(() => lstatSync(join(repo.root, path)), null);
    const isNoWork = isSecretsFile(path) || (found && isPlaceholder(found));
    return isNoWork || (path.endsWith("/") && isWorktree(repo, asLatin1(path))) ? [] : [path];
  });
}

/** Edited files that Git has been told not to look at. */
export async function hiddenEdits(repo: Repository): Promise<UntakenEdit[]> {
  const hidden = [...(await stagedFiles(repo, ["."])).values()].flatMap((entry) =>
    entry?.hidden &&
    isRegularFile(entry.mode) &&
    !/^"|[\r\n]/.test(entry.path) &&
    unlessMissing(() => lstatSync(join(repo.root, entry.path)).isFile(), false)
      ? [{ ...entry, cause: entry.hidden }]
      : [],
  );
  if (hidden.length === 0) return [];
  const input = hidden.map(({ path }) => `${path}\n`).join("");
  const ids = await repo.git.fields([...INDEX_SETTINGS, "hash-object", "--stdin-paths"], "\n", { input });
  return hidden.filter(({ id }, index) => id !== ids[index]).map(({ path, cause }) => ({ path, cause }));
}
