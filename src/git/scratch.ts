import { copyFileSync, lstatSync, mkdirSync, mkdtempSync, rmSync, statSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { messageOf, ReviewReportError } from "../util/errors.js";
import { listFolder, unlessMissing } from "../util/files.js";
import { newOwnerName, ownerState } from "../util/owner.js";
import { Repository } from "./repository.js";

const PREFIX = "review-report-";

function inTemporaryFolder<T>(operation: (top: string) => T): T {
  try {
    return operation(tmpdir());
  } catch (error) {
    throw new ReviewReportError(
      "io_failed",
      `The temporary folder ${tmpdir()} cannot be used: ${messageOf(error)}`,
      {
        hint: "Set TMPDIR to a folder that exists, has free space and may be written to, then run the same command again.",
        cause: error,
      },
    );
  }
}

/** A folder that is removed when the repository is closed. */
export function temporaryFolder(repo: Repository): string {
  const folder = inTemporaryFolder((top) => mkdtempSync(join(top, PREFIX + newOwnerName())));
  repo.onClose(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Removes this user's temporary folders whose command was killed. */
export function removeAbandonedFolders(): void {
  for (const name of inTemporaryFolder(listFolder)) {
    if (!name.startsWith(PREFIX) || ownerState(name.slice(PREFIX.length)) !== "ended") continue;
    const folder = join(tmpdir(), name);
    if (lstatSync(folder, { throwIfNoEntry: false })?.uid === process.getuid?.())
      rmSync(folder, { recursive: true, force: true });
  }
}

/** Git trusts an entry's file times only if they are older than the index, so a copy keeps the index's time. */
export function copyIndex(from: string, to: string): void {
  unlessMissing(() => {
    const { atime, mtime } = statSync(from);
    copyFileSync(from, to);
    utimesSync(to, atime, new Date(mtime.getTime() - 1));
  }, undefined);
}

export const INDEX_SETTINGS = ["-c", "core.splitIndex=false", "-c", "core.safecrlf=false"];

/** The same repository with an index and an object folder of its own, so that nothing done in it is kept. */
export function scratchView(repo: Repository): { view: Repository; index: string } {
  const folder = temporaryFolder(repo);
  const index = join(folder, "index");
  mkdirSync(join(folder, "objects"));
  const view = new Repository(repo.layout, {
    ...repo.git.env,
    GIT_INDEX_FILE: index,
    GIT_OBJECT_DIRECTORY: join(folder, "objects"),
    // Quoted, since the variable is a list and a path can hold its separator.
    GIT_ALTERNATE_OBJECT_DIRECTORIES: [
      join(repo.layout.commonDir, "objects"),
      repo.git.env.GIT_OBJECT_DIRECTORY ?? [],
    ]
      .flat()
      .map((objects) => JSON.stringify(objects))
      .join(delimiter),
  });
  repo.onClose(() => view.close());
  return { view, index };
}

/** A tree, and the view of the repository in which its objects can be read. */
export interface Content {
  repo: Repository;
  tree: string;
}

export interface StagingPlan {
  /** The commit to start from; null before the first. */
  from: string | null;
  /** Pathspecs whose files are taken from the work tree, unless they are ignored. */
  pathspecs: readonly string[];
  /** Files that are taken even when they are ignored. */
  files: readonly string[];
}

async function add(view: Repository, pathspecs: readonly string[], ...flags: string[]): Promise<void> {
  if (pathspecs.length === 0) return;
  const args = ["add", "--all", "--sparse", ...flags, "--pathspec-from-file=-", "--pathspec-file-nul"];
  // Exit 1 is an ignored folder, which adds nothing.
  await view.git.run([...INDEX_SETTINGS, ...args], { input: pathspecs.join("\0"), accept: [1] });
}

/** Stages files in a scratch view even when they are ignored, and gives all that the view has staged. */
export async function addFiles(view: Repository, files: readonly string[]): Promise<Content> {
  await add(
    view,
    files.map((path) => `:(literal)${path}`),
    "--force",
  );
  return { repo: view, tree: await view.git.text([...INDEX_SETTINGS, "write-tree"]) };
}

/** What Git would store for these files of the work tree, with line ends and filters applied, without storing it. */
export async function stageWorkTree(repo: Repository, plan: StagingPlan): Promise<Content> {
  const { view } = scratchView(repo);
  if (plan.from) await view.git.run([...INDEX_SETTINGS, "read-tree", plan.from]);
  await add(view, plan.pathspecs);
  return addFiles(view, plan.files);
}
