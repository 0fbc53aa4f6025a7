// Writing the files of `init`, and the command that commits them.

import { existsSync, realpathSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { ignoredPaths } from "../git/attributes.js";
import { uncommittedFiles } from "../git/diff.js";
import type { Repository } from "../git/repository.js";
import { TreeReader } from "../git/tree.js";
import { pathFromHere } from "../ledger/ledger.js";
import { requireWritable } from "../settings/layout.js";
import { readIfFile, writeAtomically } from "../util/files.js";
import { asLatin1, commandLine } from "../util/text.js";

export interface FileOutcomes {
  created: string[];
  /** Files that gained our lines or keys, and those that an upgrade replaced or refreshed. */
  updated: string[];
  /** Files that were there already, and were left as they are. */
  kept: string[];
  /** A pin that one of another sort has replaced. */
  removed: string[];
}

/** A file's content from the one that it has. Null is no file. */
export type Rewrite = (before: Buffer | null) => Buffer | null;

export function withLines(lines: readonly string[]): Rewrite {
  return (before) => {
    const text = before?.toString("latin1") ?? "";
    const present = new Set(text.split(/\r?\n/));
    const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
    const missing = lines.map(asLatin1).filter((line) => !present.has(line));
    const isOpen = missing.length > 0 && text !== "" && !text.endsWith("\n");
    return Buffer.from(
      text + (isOpen ? lineEnd : "") + missing.map((line) => line + lineEnd).join(""),
      "latin1",
    );
  };
}

/** Refuses unless all can be written. Nothing is, until `write`. */
export function planFiles(
  root: string,
  rewrites: readonly [path: string, rewrite: Rewrite][],
): { write(): FileOutcomes } {
  const planned = rewrites.map(([path, rewrite]) => {
    // A folder in the way counts as no file here, and is refused by name below.
    const before = readIfFile(join(root, path));
    const after = rewrite(before);
    return { path, before, after, isSame: before && after ? before.equals(after) : before === after };
  });
  requireWritable(
    root,
    planned.filter(({ isSame }) => !isSame),
  );
  const write = (): FileOutcomes => {
    const outcomes: FileOutcomes = { created: [], updated: [], kept: [], removed: [] };
    for (const { path, before, after, isSame } of planned) {
      if (!isSame && after) writeAtomically(join(root, path), after);
      else if (!isSame) rmSync(join(root, path));
      if (before || after)
        outcomes[isSame ? "kept" : !before ? "created" : after ? "updated" : "removed"].push(path);
    }
    return outcomes;
  };
  return { write };
}

/** Commits those of the files that HEAD lacks, and nothing else. An ignored one is forced in, unless it is `optional`. */
export async function commitCommandFor(
  repo: Repository,
  paths: readonly string[],
  { optional, message }: { optional: readonly string[]; message: string },
): Promise<{ command: string | null; leftOut: string[] }> {
  const plain = paths.filter((path) => isPlainPath(repo.root, path));
  const [head, staged, edited, ignored] = await Promise.all([
    repo.objects.resolveCommit("HEAD"),
    repo.git.text(["diff", "--cached", "--name-only"]),
    uncommittedFiles(repo, paths),
    ignoredPaths(repo, plain),
  ]);
  const trees = new TreeReader(repo.objects);
  const due: string[] = [];
  for (const path of paths) {
    const isCommitted = head !== null && (await trees.find(await trees.rootOf(head), path)) !== null;
    if (edited.includes(path) || (!isCommitted && plain.includes(path))) due.push(path);
  }
  const leftOut = due.filter((path) => ignored.has(path) && optional.includes(path));
  const taken = due.filter((path) => !leftOut.includes(path));
  const fromHere = (some: readonly string[]): string[] => some.map((path) => pathFromHere(repo, path));
  // `git add` refuses a file whose removal is staged already, so the commit names those.
  const added = taken.filter((path) => existsSync(join(repo.root, path)));
  const force = added.some((path) => ignored.has(path)) ? ["--force"] : [];
  const isNamed = staged !== "" || added.length < taken.length;
  const steps = [
    ...(added.length > 0 ? [["git", "add", ...force, "--", ...fromHere(added)]] : []),
    ["git", "commit", "-m", message, ...(isNamed ? ["--", ...fromHere(taken)] : [])],
  ];
  return { command: taken.length > 0 ? steps.map(commandLine).join(" && ") : null, leftOut };
}

/** Whether a file is there, and is reached through no link. Git refuses to speak of any other. */
export function isPlainPath(root: string, path: string): boolean {
  const folder = dirname(join(root, path));
  return existsSync(join(root, path)) && realpathSync.native(folder) === folder;
}
