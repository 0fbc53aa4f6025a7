import { existsSync } from "node:fs";
import { join } from "node:path";
import { emptyTree } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import { type Content, stageWorkTree } from "../../git/scratch.js";
import { TreeReader } from "../../git/tree.js";
import type { Snapshot, TargetRequest } from "../../records/snapshot.js";
import { isLedgerPath } from "../../settings/layout.js";
import type { Settings } from "../../settings/settings.js";
import { mention } from "../../util/commands/spell.js";
import { refusal, requireNoProblems } from "../../util/errors.js";
import { LIMITS } from "../../util/limits.js";
import { shortHash } from "../../util/text.js";
import { requireCommit } from "./base.js";

/** What a target takes from the settings. */
export interface CaptureRules {
  /** Record files, navigation and the log, which are never part of a target. */
  isLedgerPath(path: string): boolean;
  /** Null for the usual ones. */
  sources: readonly string[] | null;
}

/** A target as it stands now. Its manifest may be empty. */
export interface Capture<S extends Snapshot = Snapshot> {
  snapshot: S;
  /** The request with its base settled, as a record should remember it. */
  request: TargetRequest;
  /** Where the files and sources can be read. */
  content: Content;
  /** The commit that the target was taken on; null before the first commit. */
  head: string | null;
  /** A delivery's changed files that are never reviewed. */
  leftOut?: ReadonlySet<string>;
  /** A delivery's sources that someone has named, as against those that were found. */
  namedSources?: readonly string[];
}

export function commitOf(repo: Repository, { head }: TargetRequest): Promise<string | null> {
  return head === undefined ? repo.objects.resolveCommit("HEAD") : requireCommit(repo, "--head", head);
}

/** A commit's tree, and those of the named sources that only the work tree has. */
export async function committedFiles(
  repo: Repository,
  commit: string | null,
  sources: readonly string[],
): Promise<{ tree: string; untracked: string[]; withUntracked(): Promise<Content> }> {
  const trees = new TreeReader(repo.objects);
  const tree = commit ? await trees.rootOf(commit) : emptyTree(repo.layout.format);
  const untracked: string[] = [];
  for (const path of sources)
    if (!(await trees.find(tree, path)) && existsSync(join(repo.root, path))) untracked.push(path);
  const staging = { from: commit, pathspecs: [], files: untracked };
  const withUntracked = async (): Promise<Content> =>
    untracked.length === 0 ? { repo, tree } : stageWorkTree(repo, staging);
  return { tree, untracked, withUntracked };
}

/** Refuses each of the paths that a commit was not found to have. */
export function requireFound(
  paths: readonly string[],
  found: readonly unknown[],
  flag: string,
  commit: string,
): void {
  const missing = paths.filter((_path, index) => !found[index]);
  requireNoProblems(
    missing.map((path) => ({
      path: flag,
      message: `"${path}" does not exist in commit ${shortHash(commit)}`,
    })),
    `Wildcards are not expanded. List its files with \`git ls-tree -r --name-only ${shortHash(commit)}\`.`,
  );
}

export function requireRecordable(paths: readonly string[]): void {
  const hint = `Review less at a time, as in ${mention("freeze", { goal: "GOAL", scope: "src" })}.`;
  const tooMany = `That is ${paths.length} files; the limit is ${LIMITS.filesInScope}.`;
  if (paths.length > LIMITS.filesInScope)
    throw refusal("invalid_input", tooMany, hint, [{ path: "target", message: tooMany }]);
  const message = "has a name that is not UTF-8, which a report cannot hold; rename it";
  const garbled = paths.filter((path) => path.includes("\ufffd")).map((path) => ({ path, message }));
  requireNoProblems(garbled, hint);
}

/** An empty target is never reviewed: a wrong base must not earn a clean report. */
export function requireContent({ snapshot, request }: Capture): void {
  if (snapshot.manifest.length > 0) return;
  const target = snapshot.normalized_target;
  const [message, hint] =
    target.kind === "delivery-git-diff"
      ? [
          `no file${request.scope.length > 0 ? " in --scope" : ""} differs between ${target.actual_base_ref} and ${request.worktree ? "the work tree" : (request.head ?? "HEAD")}`,
          "Commit the change, take uncommitted work in with --worktree, or name another base with --base; `git log --oneline --decorate` shows the branches.",
        ]
      : [
          "--file names no file that Git would keep",
          "Name a file with --file; `git status --ignored` shows what Git ignores.",
        ];
  throw refusal("empty_target", `There is nothing to review: ${message}.`, hint, [
    { path: "target", message },
  ]);
}

export function captureRules(settings: Settings): CaptureRules {
  return { isLedgerPath: (path) => isLedgerPath(settings, path), sources: settings.sources };
}
