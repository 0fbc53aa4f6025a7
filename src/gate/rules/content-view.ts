/**
 * The content that a review's findings are judged against: the head, one record, or another branch. Each tells, for a
 * file that a review saw, whether its change is still the same, has changed, or is gone.
 *
 * Say a review saw `a.js` go from v0 to v1. For a head that takes it from v0 to v1 the file is the same, and for one
 * that takes it to v2 it has changed. For a head that leaves it alone it is gone, unless the review was merged and the
 * head has v1 that way.
 */

import type { FileChange } from "../../git/diff.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import { remember } from "../../util/groups.js";
import { stateAfter, stateBefore, stateIn } from "../matching/chain.js";
import { type ChangeVersion, type Counterpart, isSameWork, laterFormOf, versionIn } from "./compare.js";
import type { Facts, JudgedChange } from "./input.js";

export interface ContentView {
  /** What has become of one of a record's files. */
  of(reviewedFile: FileChange, owner: ValidEntry): Counterpart;
  sourceHash(path: string): string | null;
  /** It is the change that is being judged, and not a record's version of one. */
  isHead: boolean;
  /** Whether a later commit of the same series brings this. */
  awaits(reviewedFile: FileChange, owner: ValidEntry): boolean;
}

function remembering(find: ContentView["of"]): ContentView["of"] {
  const found = new Map<FileChange, Counterpart>();
  return (reviewedFile, owner) => remember(found, reviewedFile, () => find(reviewedFile, owner));
}

/** The content as one record has it. */
export function contentOfRecord(facts: Facts, { record }: ValidEntry): ContentView {
  return {
    of: remembering((reviewedFile, owner) =>
      owner.record === record
        ? { how: "same", change: reviewedFile }
        : laterFormOf(facts, reviewedFile, versionIn(owner.record), versionIn(record)),
    ),
    sourceHash: (path) =>
      record.authority.source_paths_and_hashes.find((source) => source.path === path)?.hash ?? null,
    isHead: false,
    awaits: () => false,
  };
}

/** How the head has a file that the change does not touch: with the reviewed change, without it, or otherwise. */
export function asInHead(
  facts: Facts,
  head: string,
  reviewedFile: FileChange,
): "with" | "without" | "deleted" | "edited" {
  const file = facts.fileAt(head, reviewedFile.path);
  if (stateIn(file, reviewedFile) === stateAfter(reviewedFile)) return "with";
  if (stateIn(file, reviewedFile) === stateBefore(reviewedFile)) return "without";
  return file ? "edited" : "deleted";
}

/** For a merged review the head's own files count, since no change of the head's has them any more. */
function onceMerged(facts: Facts, head: string, reviewedFile: FileChange, owner: ValidEntry): Counterpart {
  const found = asInHead(facts, head, reviewedFile);
  if (found === "with") return { how: "same", change: null };
  const isRenamed =
    !facts.fileAt(head, reviewedFile.path) && facts.hasLanded(owner) && facts.survives(reviewedFile.path);
  return { how: found === "edited" || isRenamed ? "changed" : "gone", change: null };
}

/** The head's change. */
export function contentOfHead(facts: Facts, change: JudgedChange, version: ChangeVersion): ContentView {
  return {
    of: remembering((reviewedFile, owner) => {
      const found = laterFormOf(facts, reviewedFile, versionIn(owner.record), version);
      if (found.how !== "gone") return found;
      const merged = onceMerged(facts, change.head, reviewedFile, owner);
      return merged.how !== "gone" && facts.hasLanded(owner) ? merged : found;
    }),
    sourceHash: (path) => facts.sourceHash(change.head, path),
    isHead: true,
    awaits(reviewedFile, owner) {
      const later = change.upcoming?.(new Set(versionIn(owner.record).byPath.keys())) ?? [];
      const steps = later.filter(({ path }) => path === reviewedFile.path);
      const start = version.byPath.get(reviewedFile.path) ?? steps[0];
      return steps.some(
        (step) =>
          start &&
          isSameWork(facts, reviewedFile, { ...step, old_mode: start.old_mode, old_id: start.old_id }),
      );
    },
  };
}

/** For a goal that is not the head's: its own newest content, and once that is merged, the head's files. */
export function contentOfOtherBranch(facts: Facts, newest: ValidEntry, head: string): ContentView {
  const own = contentOfRecord(facts, newest);
  return {
    ...own,
    of: remembering((reviewedFile, owner) => {
      const found = own.of(reviewedFile, owner);
      const merged = found.how === "gone" ? found : onceMerged(facts, head, reviewedFile, owner);
      return merged.how !== found.how && facts.hasLanded(owner) ? merged : found;
    }),
  };
}
