/**
 * A finding is about the file that it cites, or about all the reviewed files if it cites none. Later, each of those is
 * the same as it was reviewed, changed, or gone. A changed one may still have the cited lines.
 *
 * Say a finding cites line 3 of `a.js`. After a rebase the file is the same. With a comment added at its top it is
 * changed, and brings the lines along. With line 3 rewritten it is changed, and does not.
 */

import type { FileChange } from "../../git/diff.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import { linesCitedIn } from "../../records/findings.js";
import { remember } from "../../util/groups.js";
import type { Comparisons } from "./compare.js";
import { compareRecords, versionIn } from "./compare.js";
import type { ContentView } from "./content-view.js";
import type { Facts } from "./input.js";
import type { FindingOccurrence } from "./record-graph.js";

/** Where a finding's file, or all the reviewed files, stand now. */
export interface ReviewedFilesNow {
  isUnchanged: boolean;
  isGone: boolean;
  /** The changes that still have the reviewed content. */
  asReviewed: FileChange[];
}

/** A reviewed file, and the later change of it that still has a finding's lines. */
export interface BroughtLines {
  reviewedFile: FileChange;
  change: FileChange;
}

/** The files that a finding is about: the one that it cites, or else all that its review read. */
export function filesOf({ review, cited }: FindingOccurrence): FileChange[] {
  return cited ? [cited] : [...versionIn(review.record).byPath.values()];
}

export class FindingFiles {
  private readonly compared = new Map<string, Comparisons>();
  private readonly located = new Map<ContentView, Map<FileChange | ValidEntry, ReviewedFilesNow>>();

  constructor(private readonly facts: Facts) {}

  now(occurrence: FindingOccurrence, content: ContentView): ReviewedFilesNow {
    const { review, cited } = occurrence;
    const known = remember(this.located, content, () => new Map());
    return remember(known, cited ?? review, () => {
      const files = filesOf(occurrence).map((reviewedFile) => ({
        reviewedFile,
        ...content.of(reviewedFile, review),
      }));
      const asReviewed: FileChange[] = [];
      for (const { reviewedFile, how, change } of files) {
        // A new mode alone leaves the reviewed text in place.
        if (change && (how === "same" || change.new_id === reviewedFile.new_id)) asReviewed.push(change);
      }
      return {
        isUnchanged: files.every(({ how }) => how === "same"),
        isGone: files.every(({ how }) => how === "gone"),
        asReviewed,
      };
    });
  }

  /** The files whose change is no longer the reviewed one, but still has the finding's lines. */
  linesBrought(occurrence: FindingOccurrence, content: ContentView): BroughtLines[] {
    if (!content.isHead) return [];
    const brought: BroughtLines[] = [];
    for (const reviewedFile of filesOf(occurrence)) {
      const { how, change } = content.of(reviewedFile, occurrence.review);
      if (how === "changed" && change && this.hasLines(occurrence, reviewedFile, change))
        brought.push({ reviewedFile, change });
    }
    return brought;
  }

  /** Whether another change of a reviewed file has the finding's lines. Null when that cannot be told. */
  hasLines(
    { cited, finding }: FindingOccurrence,
    reviewedFile: FileChange,
    other: FileChange,
  ): boolean | null {
    const lines = cited && linesCitedIn(reviewedFile.path, finding.location);
    return this.facts.bringsLines(reviewedFile, lines, other);
  }

  /** How a later record's content differs from a review's. */
  compare(review: ValidEntry, later: ValidEntry): Comparisons {
    return remember(this.compared, review.sha256 + later.sha256, () =>
      compareRecords(this.facts, review.record, later.record),
    );
  }
}
