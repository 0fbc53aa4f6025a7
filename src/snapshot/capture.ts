import type { Content } from "../git/scratch.js";
import type { Snapshot, TargetRequest } from "../record/snapshot.js";
import { invalidValue, refusal, requireNoProblems } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";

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
  /** HEAD's commit when the target was taken; null before the first commit. */
  head: string | null;
  /** A delivery's changed files that are never reviewed. */
  leftOut?: ReadonlySet<string>;
}

export function requireRecordable(paths: readonly string[]): void {
  const hint = "Narrow the target, as in `review-report freeze --goal GOAL --scope src`.";
  const tooMany = `has ${paths.length} files; the limit is ${LIMITS.filesInScope}`;
  if (paths.length > LIMITS.filesInScope) throw invalidValue("target", tooMany, hint);
  const message = "has a name that is not UTF-8, which a record cannot hold; rename it";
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
          `is empty: no file${request.scope.length > 0 ? " in --scope" : ""} differs between ${target.actual_base_ref} and ${request.worktree ? "the work tree" : "HEAD"}`,
          "Commit the change, take uncommitted work in with --worktree, or name another base with --base; `git log --oneline --decorate` shows the candidates.",
        ]
      : [
          "is empty: --file names no file that Git would keep",
          "Name a file with --file; `git status --ignored` shows what Git ignores.",
        ];
  throw refusal("empty_target", "There is nothing to review.", hint, [{ path: "target", message }]);
}
