import type { FileChange } from "../../git/diff.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import { DECIDED_STATES } from "../../records/decisions/schema.js";
import { computedFindingIds } from "../../records/evidence.js";
import { isAtLeast, linesCitedIn } from "../../records/findings.js";
import type { Terms } from "../../records/terms.js";
import { type Comparisons, compareRecords, type Difference, versionIn } from "./compare.js";
import type { ContentView } from "./content-view.js";
import type { Facts } from "./input.js";
import type { FindingOccurrence, RecordGraph } from "./record-graph.js";

export const FINDING_STATES = [
  "open",
  "fixed",
  "dropped",
  "fixed_unreviewed",
  "removed",
  ...DECIDED_STATES,
] as const;

export type FindingState = (typeof FINDING_STATES)[number];

/** What has become of one raising. */
export interface Resolution {
  state: FindingState;
  /** The record that closed it. */
  by: ValidEntry | null;
  /** What the reviewer said who named it in `resolved`. */
  note?: string;
}

/** Where a finding's file, or all the reviewed files, stand now. */
export interface ReviewedFilesNow {
  isUnchanged: boolean;
  isGone: boolean;
  /** The changes that still have the reviewed content. */
  asReviewed: FileChange[];
}

const OPEN: Resolution = { state: "open", by: null };

/** The life of each finding in a docket. */
export class FindingResolver {
  private readonly compared = new Map<string, Comparisons>();
  private readonly located = new Map<ContentView, Map<FileChange | ValidEntry, ReviewedFilesNow>>();
  private readonly decided = new Map<ValidEntry, Map<string, Resolution>>();

  constructor(
    private readonly graph: RecordGraph,
    private readonly facts: Facts,
    /** Whether a record's work is in the content that is being judged. */
    private readonly isHere: (entry: ValidEntry) => boolean,
    private readonly isOfPast: boolean,
  ) {}

  /** `until` leaves out the records that come after it. A person's decision counts whenever it was made. */
  of(occurrence: FindingOccurrence, content: ContentView, until?: ValidEntry): Resolution {
    const isInTime = (later: ValidEntry): boolean =>
      !until || later === until || this.graph.follows(until, later);
    const closings = this.graph
      .after(occurrence.review)
      .filter(isInTime)
      .filter((later) => !this.isOfPast || !this.cameAfterwards(later))
      .filter((later) => until || !this.inherits(later, occurrence.review) || this.isHere(later))
      .flatMap((later) => this.closing(occurrence, later, content) ?? [])
      .filter(({ by }) => !by || this.hasSeenLines(occurrence, by, content));
    // A fix that a reviewer has seen since is no longer an unreviewed one.
    const closed = closings.find(({ state }) => state === "fixed") ?? closings[0];
    const decision = this.decisionOn(occurrence) ?? this.decisionOnRepeat(occurrence, content);
    if (decision && !(decision.state === "accepted" && closed?.note)) return decision;
    return closed ?? (this.isRemoved(occurrence, content) ? { state: "removed", by: null } : OPEN);
  }

  filesNow({ review, cited }: FindingOccurrence, content: ContentView): ReviewedFilesNow {
    const known = this.located.get(content) ?? new Map<FileChange | ValidEntry, ReviewedFilesNow>();
    this.located.set(content, known);
    let found = known.get(cited ?? review);
    if (found) return found;
    const files = cited ? [cited] : [...versionIn(review.record).byPath.values()];
    const now = files.map((reviewedFile) => ({ reviewedFile, ...content.of(reviewedFile, review) }));
    found = {
      isUnchanged: now.every(({ how }) => how === "same"),
      isGone: now.every(({ how }) => how === "gone"),
      // A new mode alone leaves the reviewed text in place.
      asReviewed: now.flatMap(({ reviewedFile, how, change }) =>
        change && (how === "same" || change.new_id === reviewedFile.new_id) ? [change] : [],
      ),
    };
    known.set(cited ?? review, found);
    return found;
  }

  /** The files whose change is no longer the reviewed one, but still brings the lines that a finding is about. */
  linesBrought(
    { review, cited, finding }: FindingOccurrence,
    content: ContentView,
  ): { reviewedFile: FileChange; change: FileChange }[] {
    const files = cited ? [cited] : [...versionIn(review.record).byPath.values()];
    return (content.isHead ? files : []).flatMap((reviewedFile) => {
      const { how, change } = content.of(reviewedFile, review);
      const lines = cited && linesCitedIn(reviewedFile.path, finding.location);
      return how === "changed" && change && this.facts.bringsLines(reviewedFile, lines, change)
        ? [{ reviewedFile, change }]
        : [];
    });
  }

  /** A record that closed a blocker by taking its lines out says nothing for content that has them again. */
  private hasSeenLines(occurrence: FindingOccurrence, by: ValidEntry, content: ContentView): boolean {
    const { review, cited, finding, blocking } = occurrence;
    const versionOf = (reviewedFile: FileChange): FileChange | null | undefined =>
      this.compare(review, by).files.get(reviewedFile.path)?.change;
    if (!blocking || (cited && versionOf(cited)?.new_id === content.of(cited, review).change?.new_id))
      return true;
    return this.linesBrought(occurrence, content).every(({ reviewedFile }) => {
      const [seen, lines] = [
        versionOf(reviewedFile),
        cited && linesCitedIn(reviewedFile.path, finding.location),
      ];
      return seen && this.facts.bringsLines(reviewedFile, lines, seen) !== false;
    });
  }

  /** A goal that only brought a blocker's lines along answers for its own work, and not for the branch that they came from. */
  private inherits({ record }: ValidEntry, review: ValidEntry): boolean {
    return record.terms.inherits.some((link) => link.record === review.sha256);
  }

  /** The newest decision on this raising, or on the same finding in another review while its lines were unchanged. */
  decisionOn(occurrence: FindingOccurrence): Resolution | null {
    if (!this.graph.hasOverrides) return null;
    const { review, finding } = occurrence;
    const decisionsFrom = (reviews: readonly ValidEntry[], isEarlier: boolean): Resolution[] =>
      reviews.flatMap((other) => {
        const decision = this.decisionsIn(other).get(finding.id);
        const twin = decision && this.graph.raisedBy(other).get(finding.id);
        if (!twin) return [];
        const [first, second] = isEarlier ? [twin, occurrence] : [occurrence, twin];
        const isWorse = isEarlier && !isAtLeast(twin.finding.severity, finding.severity);
        return !isWorse && this.isRepeatedUnchanged(first, second) ? [decision] : [];
      });
    const later = this.graph.after(review).filter((other) => this.graph.follows(other, review));
    return (
      decisionsFrom(later, false).at(-1) ??
      this.decisionsIn(review).get(finding.id) ??
      decisionsFrom(this.graph.before(review), true).at(-1) ??
      null
    );
  }

  /** A squash lands only a goal's last version, which speaks for those before it. */
  private cameAfterwards(entry: ValidEntry): boolean {
    const { records } = this.graph.lineageOf(entry);
    const onward = records.slice(records.indexOf(entry)).filter(({ record }) => record.kind !== "override");
    return entry.record.authority.mode === "delivery" && !onward.some(this.isHere);
  }

  /** The decision on a later review's repeat of the finding, while the content is as that review saw it. */
  private decisionOnRepeat({ review, finding }: FindingOccurrence, content: ContentView): Resolution | null {
    if (!this.graph.hasOverrides) return null;
    const decided = this.graph.after(review).flatMap((later) => {
      const repeat = this.graph.follows(later, review) && this.graph.raisedBy(later).get(finding.id);
      const decision = repeat && this.decisionOn(repeat);
      return decision && this.filesNow(repeat, content).isUnchanged ? [decision] : [];
    });
    return decided.at(-1) ?? null;
  }

  /** By id, what the overrides of one review decide. The last word counts. */
  private decisionsIn(review: ValidEntry): Map<string, Resolution> {
    let decisions = this.decided.get(review);
    if (decisions) return decisions;
    decisions = new Map();
    for (const by of this.graph.lineageOf(review).overrides) {
      const { result, terms } = by.record;
      const state = terms.decision ?? "accepted";
      if (result.form === "accept" && result.record_sha256 === review.sha256)
        for (const id of result.findings) decisions.set(id, { state, by });
    }
    this.decided.set(review, decisions);
    return decisions;
  }

  private isRepeatedUnchanged(first: FindingOccurrence, second: FindingOccurrence): boolean {
    const { files } = this.compare(first.review, second.review);
    const own = first.cited && files.get(first.cited.path);
    if (first.finding.lens !== second.finding.lens) return false;
    const isListed = ({ id, record }: Terms["unchanged"][number]): boolean =>
      id === first.finding.id && record === first.review.sha256;
    if (second.review.record.terms.unchanged.some(isListed)) return true;
    if (own) return own.how === "same" && own.change === second.cited;
    return second.cited === null && [...files.values()].every(({ how }) => how === "same");
  }

  private compare(review: ValidEntry, later: ValidEntry): Comparisons {
    const key = review.sha256 + later.sha256;
    const found = this.compared.get(key) ?? compareRecords(this.facts, review.record, later.record);
    this.compared.set(key, found);
    return found;
  }

  /** What one later record does to a raising, as long as the content has not gone back to what was reviewed. */
  private closing(occurrence: FindingOccurrence, by: ValidEntry, content: ContentView): Resolution | null {
    const {
      finding: { id },
      review,
      cited,
      blocking,
    } = occurrence;
    const { kind, terms } = by.record;
    const isFollowing = this.graph.follows(by, review);
    const note = terms.resolved.find(
      (one) => one.id === id && (isFollowing || one.record === review.sha256),
    )?.note;
    if (!blocking && note === undefined) return null;

    const { files, differences: all } = this.compare(review, by);
    const differences = all.filter((one) => !this.wasAddedBefore(one, review, by));
    const isItsFile = (one: Difference): boolean =>
      "reviewed" in one && one.reviewed !== null && (!cited || one.reviewed === cited);
    const own = differences.filter(isItsFile);
    const stands = (found: readonly Difference[]): boolean =>
      found.some((one) => this.stillDiffers(one, review, by, content));
    if (!blocking) {
      // Another goal's word counts once its work is here.
      const isHere = isFollowing || this.isHere(by);
      return isHere && (own.length === 0 || stands(own)) ? { state: "fixed", by, note } : null;
    }

    const wasSeen = (reviewedFile: FileChange): boolean =>
      files.get(reviewedFile.path)?.how !== "gone" ||
      (!cited && content.of(reviewedFile, review).how === "gone");
    const isInScope = cited ? wasSeen(cited) : [...versionIn(review.record).byPath.values()].every(wasSeen);
    if (!isFollowing || !isInScope || !this.graph.counts(by)) return null;
    if (kind === "review-report" && this.graph.raisedBy(by).get(id)?.blocking) return null;
    const byItsFile = kind === "review-report" ? "fixed" : "fixed_unreviewed";
    if (kind === "approval" && own.every((one) => this.isNoFix(one, occurrence, by)))
      return { state: "accepted", by };
    if (own.length > 0) return stands(own) ? { state: byItsFile, by, note } : null;
    // No reviewer can leave out a finding that code computes.
    const isComputed = computedFindingIds(review.record).has(id);
    if (kind === "review-report")
      return stands(differences) ? { state: note || isComputed ? "fixed" : "dropped", by, note } : null;
    const { fixed } = terms;
    const named = differences.filter(
      ({ path }) => fixed === "anywhere" || fixed.some((fix) => fix.id === id && fix.path === path),
    );
    return stands(named) ? { state: "fixed_unreviewed", by } : null;
  }

  /** Whether an approved file differs from the blocked one in white space alone, or is another goal's copy of its lines. */
  private isNoFix(
    difference: Difference,
    { review, cited, finding }: FindingOccurrence,
    by: ValidEntry,
  ): boolean {
    if (!("reviewed" in difference && difference.reviewed && difference.later)) return false;
    const { reviewed, later } = difference;
    if (this.facts.differInSpaceOnly(reviewed.new_id, later.new_id)) return true;
    const lines = cited && linesCitedIn(reviewed.path, finding.location);
    return (
      by.record.lineage !== review.record.lineage && this.facts.bringsLines(reviewed, lines, later) === true
    );
  }

  /** A new file is no fix when a review in between has seen it already, and left the blocker open. */
  private wasAddedBefore(difference: Difference, review: ValidEntry, by: ValidEntry): boolean {
    const added = "reviewed" in difference && !difference.reviewed && difference.later;
    if (!added) return false;
    const between = this.graph.before(by).filter((other) => this.graph.follows(other, review));
    return between.some(({ record }) => versionIn(record).byPath.get(added.path)?.new_id === added.new_id);
  }

  private stillDiffers(
    difference: Difference,
    review: ValidEntry,
    later: ValidEntry,
    content: ContentView,
  ): boolean {
    if ("sourceHash" in difference) return content.sourceHash(difference.path) !== difference.sourceHash;
    const { reviewed, later: made } = difference;
    const differs = reviewed
      ? content.of(reviewed, review).how !== "same"
      : made !== null && content.of(made, later).how !== "gone";
    return differs || (made !== null && this.isHere(later) && content.awaits(made, later));
  }

  /** Its change is gone, or its file is back at an earlier version that had neither the finding nor its lines. */
  private isRemoved(occurrence: FindingOccurrence, content: ContentView): boolean {
    const { review, cited, finding } = occurrence;
    const { isGone, isUnchanged } = this.filesNow(occurrence, content);
    if (isGone || isUnchanged) return isGone;
    if (occurrence.blocking && this.linesBrought(occurrence, content).length > 0) return false;
    const files = cited ? [cited] : [...versionIn(review.record).byPath.values()];
    return this.graph.before(review).some((earlier) => {
      const isBack = (file: FileChange): boolean => {
        const reviewedFile = versionIn(earlier.record).byPath.get(file.path);
        return reviewedFile
          ? content.of(reviewedFile, earlier).how === "same"
          : content.of(file, review).how === "gone";
      };
      return !this.graph.raisedBy(earlier).has(finding.id) && files.every(isBack);
    });
  }
}
