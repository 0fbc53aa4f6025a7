/**
 * What one later record does to a finding. Debt closes only when a review names it as resolved. For a blocker it
 * depends on what has changed since it was raised:
 *
 *     later record   the blocker's file changed   only other files changed               nothing changed
 *     review         fixed                        fixed if it says so, else dropped      open
 *     closeout       fixed_unreviewed             fixed_unreviewed if --fixed names one  open
 *     approval       fixed_unreviewed             accepted                               accepted
 *
 * A change counts only while the judged content still has it, and has not put the blocked lines back. To an approval,
 * white space alone is no change. A review that raises the finding again as a blocker never closes it.
 *
 * Say review 1 blocks `a.js`, commit 2 mends it, and review 2 is clean: the blocker is fixed. If commit 3 reverts
 * commit 2, it is open again.
 */

import type { FileChange } from "../../git/diff.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import { computedFindingIds } from "../../records/evidence.js";
import type { Difference } from "./compare.js";
import { versionIn } from "./compare.js";
import type { ContentView } from "./content-view.js";
import { type FindingFiles, filesOf } from "./finding-files.js";
import type { Resolution } from "./finding-state.js";
import type { Facts } from "./input.js";
import type { FindingOccurrence, RecordGraph } from "./record-graph.js";

/** What a later record has changed since a finding was raised. */
interface Fix {
  occurrence: FindingOccurrence;
  by: ValidEntry;
  /** The content that is being judged, which may have undone those changes. */
  content: ContentView;
  anywhere: Difference[];
  /** Those among them that are in the finding's own files. */
  inOwnFile: Difference[];
}

export class Closings {
  constructor(
    private readonly graph: RecordGraph,
    private readonly facts: Facts,
    private readonly files: FindingFiles,
    /** Whether a record's work is in the content that is being judged. */
    private readonly isHere: (entry: ValidEntry) => boolean,
  ) {}

  /** What one later record does to a finding. Null when it leaves it open. */
  by(later: ValidEntry, occurrence: FindingOccurrence, content: ContentView): Resolution | null {
    if (!this.graph.mayEnd(later, occurrence)) return null;
    const note = this.noteOn(occurrence, later);
    if (!occurrence.blocking)
      return note === undefined ? null : this.ofDebt(this.fixIn(later, occurrence, content), note);
    if (!this.mayCloseBlocker(later, occurrence, content)) return null;

    const fix = this.fixIn(later, occurrence, content);
    const resolution = this.ofBlocker(fix, note);
    return resolution && this.hasSeenLines(fix) ? resolution : null;
  }

  /** What the record says of the finding under `resolved`, if it names it. */
  private noteOn({ finding, review }: FindingOccurrence, later: ValidEntry): string | undefined {
    const follows = this.graph.follows(later, review);
    const isThis = ({ id, record }: { id: string; record: string }): boolean =>
      id === finding.id && (follows || record === review.sha256);
    return later.record.terms.resolved.find(isThis)?.note;
  }

  private fixIn(by: ValidEntry, occurrence: FindingOccurrence, content: ContentView): Fix {
    const { review, cited } = occurrence;
    const { differences } = this.files.compare(review, by);
    const anywhere = differences.filter((one) => !this.wasAddedBefore(one, review, by));
    const inOwnFile = anywhere.filter(
      (one) => "reviewed" in one && one.reviewed !== null && (!cited || one.reviewed === cited),
    );
    return { occurrence, by, content, anywhere, inOwnFile };
  }

  private ofDebt(fix: Fix, note: string): Resolution | null {
    const { by, occurrence, inOwnFile } = fix;
    // Any goal may resolve debt, but an unmerged branch has fixed nothing for this one.
    if (!this.graph.follows(by, occurrence.review) && !this.isHere(by)) return null;
    if (inOwnFile.length > 0 && !this.isInPlace(fix, inOwnFile)) return null;
    return { state: "fixed", by, note };
  }

  /** The record must answer the review, be valid evidence, and have had the blocker's files in its own target. */
  private mayCloseBlocker(later: ValidEntry, occurrence: FindingOccurrence, content: ContentView): boolean {
    const { review, cited } = occurrence;
    if (!this.graph.follows(later, review) || !this.graph.isAllowedByPolicy(later)) return false;
    const { files } = this.files.compare(review, later);
    return filesOf(occurrence).every((file) => {
      const wasInTarget = files.get(file.path)?.how !== "gone";
      // A finding about the whole change does not wait for a file that has left the change.
      return wasInTarget || (!cited && content.of(file, review).how === "gone");
    });
  }

  private ofBlocker(fix: Fix, note: string | undefined): Resolution | null {
    switch (fix.by.record.kind) {
      case "review-report":
        return this.byReview(fix, note);
      case "approval":
        return this.byApproval(fix, note);
      default:
        return this.byCloseout(fix, note);
    }
  }

  private byReview(fix: Fix, note: string | undefined): Resolution | null {
    const { by, occurrence, inOwnFile, anywhere } = fix;
    const { finding, review } = occurrence;
    const isRaisedAgain = this.graph.raisedBy(by).get(finding.id)?.blocking;
    if (isRaisedAgain) return null;
    if (inOwnFile.length > 0) return this.isInPlace(fix, inOwnFile) ? { state: "fixed", by, note } : null;
    if (!this.isInPlace(fix, anywhere)) return null;
    // Code raises its own findings for as long as they hold, so silence about one is no oversight.
    const isAccountedFor = Boolean(note) || computedFindingIds(review.record).has(finding.id);
    return { state: isAccountedFor ? "fixed" : "dropped", by, note };
  }

  private byApproval(fix: Fix, note: string | undefined): Resolution | null {
    const { by, inOwnFile } = fix;
    if (inOwnFile.every((difference) => this.changesNothing(fix, difference)))
      return { state: "accepted", by };
    return this.isInPlace(fix, inOwnFile) ? { state: "fixed_unreviewed", by, note } : null;
  }

  private byCloseout(fix: Fix, note: string | undefined): Resolution | null {
    const { by, occurrence, inOwnFile, anywhere } = fix;
    if (inOwnFile.length > 0)
      return this.isInPlace(fix, inOwnFile) ? { state: "fixed_unreviewed", by, note } : null;
    // The fix is in another file, which `validate --fixed` must have named.
    const { fixed } = by.record.terms;
    const isNamed = ({ path }: Difference): boolean =>
      fixed === "anywhere" || fixed.some((one) => one.id === occurrence.finding.id && one.path === path);
    return this.isInPlace(fix, anywhere.filter(isNamed)) ? { state: "fixed_unreviewed", by } : null;
  }

  /** Whether the content that is being judged still has any of these differences from the review. */
  private isInPlace(
    { occurrence: { review }, by, content }: Fix,
    differences: readonly Difference[],
  ): boolean {
    return differences.some((difference) => {
      if ("sourceHash" in difference) return content.sourceHash(difference.path) !== difference.sourceHash;
      const { reviewed, later } = difference;
      if (reviewed && content.of(reviewed, review).how !== "same") return true;
      if (!later) return false;
      if (!reviewed && content.of(later, by).how !== "gone") return true;
      // After a rebase merge, the fix may be in a later commit of the same series.
      return this.isHere(by) && content.awaits(later, by);
    });
  }

  /** False if the judged content has the blocked lines, and the version that the closing record saw did not. */
  private hasSeenLines({ occurrence, by, content }: Fix): boolean {
    const { review, cited } = occurrence;
    const asSeen = (file: FileChange): FileChange | null | undefined =>
      this.files.compare(review, by).files.get(file.path)?.change;
    const isAsSeen = cited && asSeen(cited)?.new_id === content.of(cited, review).change?.new_id;
    if (isAsSeen) return true;
    return this.files.linesBrought(occurrence, content).every(({ reviewedFile }) => {
      const seen = asSeen(reviewedFile);
      return seen && this.files.hasLines(occurrence, reviewedFile, seen) !== false;
    });
  }

  /** Whether a file differs from the blocked one in white space alone, or is another goal's copy of its lines. */
  private changesNothing({ occurrence, by }: Fix, difference: Difference): boolean {
    if (!("reviewed" in difference && difference.reviewed && difference.later)) return false;
    const { reviewed, later } = difference;
    if (this.facts.differInSpaceOnly(reviewed.new_id, later.new_id)) return true;
    const isOfOtherGoal = by.record.lineage !== occurrence.review.record.lineage;
    return isOfOtherGoal && this.files.hasLines(occurrence, reviewed, later) === true;
  }

  /** A new file is no fix when a review in between has seen it already, and left the blocker open. */
  private wasAddedBefore(difference: Difference, review: ValidEntry, by: ValidEntry): boolean {
    const added = "reviewed" in difference && !difference.reviewed && difference.later;
    if (!added) return false;
    const between = this.graph.before(by).filter((other) => this.graph.follows(other, review));
    return between.some(({ record }) => versionIn(record).byPath.get(added.path)?.new_id === added.new_id);
  }
}
