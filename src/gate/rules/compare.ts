/**
 * A file has "changed" since a review when the author's change to it differs. A rebase or a rename alone does not
 * count.
 *
 * Say a review saw line 3 of `a.js` edited. The base then edits line 90, and the branch is rebased. The blob is new,
 * but Git's merge of the reviewed edit gives exactly that blob, so the file is the same. Had the author edited line 3
 * again, it would have changed.
 */

import type { FileChange } from "../../git/diff.js";
import { objectId } from "../../git/objects.js";
import { ABSENT_MODE, FILE_MODE, isRegularFile } from "../../git/tree.js";
import { sha256 } from "../../records/identity.js";
import { type LedgerRecord, snapshotOf } from "../../records/record.js";
import { contentHash, type TargetRequest } from "../../records/snapshot.js";
import { groupBy } from "../../util/groups.js";
import { sortedJson } from "../../util/text.js";
import { stateAfter, stateBefore } from "../matching/chain.js";
import type { Facts } from "./input.js";

/** The author's change, as a record or the head has it. */
export interface ChangeVersion {
  from: string | null;
  byPath: Map<string, FileChange>;
  byBlob: Map<string, FileChange[]>;
}

export function changeVersion(from: string | null, changes: readonly FileChange[]): ChangeVersion {
  const byPath = new Map(changes.map((change) => [change.path, change]));
  return { from, byPath, byBlob: groupBy(changes.filter(hasText), ({ new_id }) => new_id) };
}

const EMPTY_BLOBS = new Set(
  (["sha1", "sha256"] as const).map((format) => objectId(format, "blob", Buffer.alloc(0))),
);

export function isEmptyFile({ old_mode, old_id, new_mode, new_id }: FileChange): boolean {
  return (
    (old_mode === ABSENT_MODE || EMPTY_BLOBS.has(old_id)) &&
    (new_mode === ABSENT_MODE || EMPTY_BLOBS.has(new_id))
  );
}

function hasText({ new_mode, new_id }: FileChange): boolean {
  return new_mode !== ABSENT_MODE && !EMPTY_BLOBS.has(new_id);
}

const versions = new WeakMap<LedgerRecord, ChangeVersion>();

/** A standalone review's files count as new. With no manifest, the hash of the whole stands for each file. */
export function versionIn(record: LedgerRecord): ChangeVersion {
  let version = versions.get(record);
  if (version) return version;
  const snapshot = snapshotOf(record);
  const target = snapshot.normalized_target;
  const entries =
    snapshot.manifest.length > 0
      ? snapshot.manifest
      : target.inclusive_scope.map((path) => ({ path, id: sha256(contentHash(snapshot) + path) }));
  const changes = entries.map((reviewedFile): FileChange => {
    if ("new_id" in reviewedFile) return reviewedFile;
    return {
      path: reviewedFile.path,
      old_mode: ABSENT_MODE,
      old_id: "",
      new_mode: FILE_MODE,
      new_id: reviewedFile.id,
    };
  });
  version = changeVersion("fixed_point_sha" in target ? target.fixed_point_sha : null, changes);
  versions.set(record, version);
  return version;
}

/** What became of one file's change. `change` is where it is now, under whatever name. */
export interface Counterpart {
  how: "same" | "changed" | "gone";
  change: FileChange | null;
}

function isCarried(facts: Facts, reviewed: FileChange, now: FileChange): boolean {
  const mayBeCarried = stateBefore(reviewed) !== stateBefore(now) && isRegularFile(reviewed.old_mode);
  return mayBeCarried && facts.carried(now, [{ change: reviewed, by: null }]).match !== null;
}

export function isSameWork(facts: Facts, reviewed: FileChange, now: FileChange): boolean {
  return stateAfter(reviewed) === stateAfter(now) || isCarried(facts, reviewed, now);
}

/**
 * A reviewed file may be the new name of a file that the author renamed, and that the base has edited since. Gives the
 * deletion of the old name when `now` is what Git's merge makes of the two.
 */
export function renameCarried(
  facts: Facts,
  reviewedFile: FileChange,
  now: FileChange,
  reviewedVersion: ChangeVersion,
  other: ChangeVersion,
): FileChange | undefined {
  if (
    reviewedFile.old_mode !== ABSENT_MODE ||
    now.old_mode !== ABSENT_MODE ||
    reviewedVersion.from === other.from
  )
    return undefined;
  const from = (added: FileChange, { old_mode, old_id }: FileChange): FileChange => ({
    ...added,
    old_mode,
    old_id,
  });
  for (const deleted of reviewedVersion.byPath.values()) {
    const later = deleted.new_mode === ABSENT_MODE && other.byPath.get(deleted.path);
    if (!later || later.new_mode !== ABSENT_MODE || later.old_id === deleted.old_id) continue;
    const isPlain = stateAfter(reviewedFile) === stateBefore(deleted);
    if (
      isPlain
        ? stateAfter(now) === stateBefore(later)
        : isCarried(facts, from(reviewedFile, deleted), from(now, later))
    )
      return later;
  }
  return undefined;
}

/** The name that an edited file has after a rename on the base. */
export function nameAfter(
  facts: Facts,
  reviewedFile: FileChange,
  reviewedVersion: ChangeVersion,
  other: ChangeVersion,
): string {
  const mayBeRenamed =
    reviewedFile.old_mode !== ABSENT_MODE &&
    !other.byPath.has(reviewedFile.path) &&
    reviewedVersion.from !== other.from;
  return (
    (mayBeRenamed &&
      reviewedVersion.from &&
      other.from &&
      facts.renamed(reviewedFile.path, reviewedVersion.from, other.from)) ||
    reviewedFile.path
  );
}

/** Finds a reviewed file in another version of the change. */
export function counterpartOf(
  facts: Facts,
  reviewedFile: FileChange,
  reviewedVersion: ChangeVersion,
  other: ChangeVersion,
): Counterpart {
  const there = other.byPath.get(nameAfter(facts, reviewedFile, reviewedVersion, other)) ?? null;
  if (
    there &&
    (isSameWork(facts, reviewedFile, there) ||
      renameCarried(facts, reviewedFile, there, reviewedVersion, other))
  )
    return { how: "same", change: there };
  const isNewHome = ({ path, new_id }: FileChange): boolean =>
    path !== there?.path && reviewedVersion.byPath.get(path)?.new_id !== new_id;
  let moved = other.byBlob.get(reviewedFile.new_id)?.find(isNewHome);
  if (!moved && there?.new_mode === ABSENT_MODE && there.old_id !== reviewedFile.old_id) {
    // The base edited the file, and then the author renamed it.
    const { old_mode, old_id } = there;
    moved = [...other.byPath.values()].find(
      (added) =>
        added.old_mode === ABSENT_MODE && isSameWork(facts, reviewedFile, { ...added, old_mode, old_id }),
    );
  }
  if (moved) return { how: "same", change: moved };
  return { how: there ? "changed" : "gone", change: there };
}

/**
 * The same, but it also finds a new file that was both renamed and edited. That takes the reviewed text, which not every
 * clone has, so it keeps a finding alive and never decides a file's status.
 */
export function laterFormOf(
  facts: Facts,
  reviewedFile: FileChange,
  reviewedVersion: ChangeVersion,
  other: ChangeVersion,
): Counterpart {
  const found = counterpartOf(facts, reviewedFile, reviewedVersion, other);
  const path =
    found.how === "gone" &&
    reviewedFile.old_mode === ABSENT_MODE &&
    facts.renamedAmong(reviewedFile.path, reviewedVersion, other);
  const change = path && other.byPath.get(path);
  return change ? { how: "changed", change } : found;
}

/** One way in which a later record's content differs from a review's. */
export type Difference =
  | { path: string; reviewed: FileChange | null; later: FileChange | null }
  | { path: string; sourceHash: string };

/** Whether a file would be in `viewer`'s target if it were changed. If not, its absence there shows no more than a flag. */
function wouldShow(viewer: LedgerRecord, other: LedgerRecord, path: string): boolean {
  const { request } = viewer.terms;
  const theirs = other.terms.request;
  const branchOf = ({ base }: TargetRequest): string | undefined =>
    base?.replace(/^(?:refs\/\w+\/)?(?:origin\/)?/, "");
  const isSameBase =
    versionIn(viewer).from === versionIn(other).from || branchOf(request) === branchOf(theirs);
  const isWhole = request.scope.every((pathspec) => [".", ":/"].includes(pathspec));
  const isInScope = isWhole || sortedJson(request.scope) === sortedJson(theirs.scope);
  return isSameBase && isInScope && path !== request.handoff && !request.excluded.includes(path);
}

/** The files that are new in a version, apart from the two halves of a plain rename. */
function withoutRenames(changes: readonly FileChange[]): FileChange[] {
  const idsWhere = (side: "old" | "new", other: "old" | "new"): Set<string> =>
    new Set(
      changes
        .filter((change) => change[`${other}_mode`] === ABSENT_MODE)
        .map((change) => change[`${side}_id`]),
    );
  const [deleted, added] = [idsWhere("old", "new"), idsWhere("new", "old")];
  return changes.filter(({ old_mode, old_id, new_mode, new_id }) =>
    old_mode === ABSENT_MODE ? !deleted.has(new_id) : new_mode !== ABSENT_MODE || !added.has(old_id),
  );
}

export interface Comparisons {
  /** By the review's own paths. */
  files: Map<string, Counterpart>;
  differences: Difference[];
}

export function compareRecords(facts: Facts, review: LedgerRecord, later: LedgerRecord): Comparisons {
  const [reviewedVersion, other] = [versionIn(review), versionIn(later)];
  const isSame = contentHash(snapshotOf(review)) === contentHash(snapshotOf(later));
  const files = new Map<string, Counterpart>();
  const differences: Difference[] = [];
  for (const [path, reviewed] of reviewedVersion.byPath) {
    const found: Counterpart = isSame
      ? { how: "same", change: other.byPath.get(path) ?? null }
      : laterFormOf(facts, reviewed, reviewedVersion, other);
    files.set(path, found);
    if (found.how === "changed" || (found.how === "gone" && wouldShow(later, review, path)))
      differences.push({ path, reviewed, later: found.change });
  }
  const known = new Set([...files].flatMap(([path, { change }]) => [path, change?.path]));
  for (const change of withoutRenames([...other.byPath.values()].filter(({ path }) => !known.has(path)))) {
    if (wouldShow(review, later, change.path))
      differences.push({ path: change.path, reviewed: null, later: change });
  }
  const sources = new Map(later.authority.source_paths_and_hashes.map(({ path, hash }) => [path, hash]));
  for (const { path, hash } of review.authority.source_paths_and_hashes)
    if ((sources.get(path) ?? hash) !== hash) differences.push({ path, sourceHash: hash });
  return { files, differences };
}
