import type { FileChange } from "../../git/diff.js";
import type { DecodedMember } from "../../ledger/lineage.js";
import { DECIDED_STATES } from "../../records/decisions/schema.js";
import { computedFindingIds } from "../../records/evidence.js";
import { isAtLeast, linesCitedIn } from "../../records/findings.js";
import type { Terms } from "../../records/terms.js";
import type { Facts } from "./input.js";
import type { Docket, Raising } from "./record-graph.js";
import type { Present } from "./content-view.js";
import { type Comparisons, compareRecords, type Difference, versionIn } from "./compare.js";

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
export interface Fate {
  state: FindingState;
  /** The record that closed it. */
  by: DecodedMember | null;
  /** What the reviewer said who named it in `resolved`. */
  note?: string;
}

/** Where a finding's file, or all the reviewed files, stand now. */
export interface Whereabouts {
  isUnchanged: boolean;
  isGone: boolean;
  /** The changes that still have the reviewed content. */
  asReviewed: FileChange[];
}

const OPEN: Fate = { state: "open", by: null };

/** The life of each finding in a docket. */
export class Fates {
  private readonly compared = new Map<string, Comparisons>();
  private readonly located = new Map<Present, Map<FileChange | DecodedMember, Whereabouts>>();
  private readonly decided = new Map<DecodedMember, Map<string, Fate>>();

  constructor(
    private readonly docket: Docket,
    private readonly facts: Facts,
    /** Whether a record's work is in the content that is being judged. */
    private readonly isHere: (member: DecodedMember) => boolean,
    private readonly isOfPast: boolean,
  ) {}

  /** `until` leaves out the records that come after it. A person's decision counts whenever it was made. */
  of(raising: Raising, present: Present, until?: DecodedMember): Fate {
    const isInTime = (later: DecodedMember): boolean =>
      !until || later === until || this.docket.follows(until, later);
    const closings = this.docket
      .after(raising.review)
      .filter(isInTime)
      .filter((later) => !this.isOfPast || !this.cameAfterwards(later))
      .filter((later) => until || !this.inherits(later, raising.review) || this.isHere(later))
      .flatMap((later) => this.closing(raising, later, present) ?? [])
      .filter(({ by }) => !by || this.hasSeenLines(raising, by, present));
    // A fix that a reviewer has seen since is no longer an unreviewed one.
    const closed = closings.find(({ state }) => state === "fixed") ?? closings[0];
    const decision = this.decisionOn(raising) ?? this.decisionOnRepeat(raising, present);
    if (decision && !(decision.state === "accepted" && closed?.note)) return decision;
    return closed ?? (this.isRemoved(raising, present) ? { state: "removed", by: null } : OPEN);
  }

  whereabouts({ review, cited }: Raising, present: Present): Whereabouts {
    const known = this.located.get(present) ?? new Map<FileChange | DecodedMember, Whereabouts>();
    this.located.set(present, known);
    let found = known.get(cited ?? review);
    if (found) return found;
    const files = cited ? [cited] : [...versionIn(review.record).byPath.values()];
    const now = files.map((entry) => ({ entry, ...present.of(entry, review) }));
    found = {
      isUnchanged: now.every(({ how }) => how === "same"),
      isGone: now.every(({ how }) => how === "gone"),
      // A new mode alone leaves the reviewed text in place.
      asReviewed: now.flatMap(({ entry, how, change }) =>
        change && (how === "same" || change.new_id === entry.new_id) ? [change] : [],
      ),
    };
    known.set(cited ?? review, found);
    return found;
  }

  /** The files whose change is no longer the reviewed one, but still brings the lines that a finding is about. */
  linesBrought(
    { review, cited, finding }: Raising,
    present: Present,
  ): { entry: FileChange; change: FileChange }[] {
    const files = cited ? [cited] : [...versionIn(review.record).byPath.values()];
    return (present.isHead ? files : []).flatMap((entry) => {
      const { how, change } = present.of(entry, review);
      const lines = cited && linesCitedIn(entry.path, finding.location);
      return how === "changed" && change && this.facts.bringsLines(entry, lines, change)
        ? [{ entry, change }]
        : [];
    });
  }

  /** A record that closed a blocker by taking its lines out says nothing for content that has them again. */
  private hasSeenLines(raising: Raising, by: DecodedMember, present: Present): boolean {
    const { review, cited, finding, blocking } = raising;
    const versionOf = (entry: FileChange): FileChange | null | undefined =>
      this.compare(review, by).files.get(entry.path)?.change;
    if (!blocking || (cited && versionOf(cited)?.new_id === present.of(cited, review).change?.new_id))
      return true;
    return this.linesBrought(raising, present).every(({ entry }) => {
      const [seen, lines] = [versionOf(entry), cited && linesCitedIn(entry.path, finding.location)];
      return seen && this.facts.bringsLines(entry, lines, seen) !== false;
    });
  }

  /** A goal that only brought a blocker's lines along answers for its own work, and not for the branch that they came from. */
  private inherits({ record }: DecodedMember, review: DecodedMember): boolean {
    return record.terms.inherits.some((link) => link.record === review.sha256);
  }

  /** The newest decision on this raising, or on the same finding in another review while its lines were unchanged. */
  decisionOn(raising: Raising): Fate | null {
    if (!this.docket.hasOverrides) return null;
    const { review, finding } = raising;
    const decisionsFrom = (reviews: readonly DecodedMember[], isEarlier: boolean): Fate[] =>
      reviews.flatMap((other) => {
        const decision = this.decisionsIn(other).get(finding.id);
        const twin = decision && this.docket.raisedBy(other).get(finding.id);
        if (!twin) return [];
        const [first, second] = isEarlier ? [twin, raising] : [raising, twin];
        const isWorse = isEarlier && !isAtLeast(twin.finding.severity, finding.severity);
        return !isWorse && this.isRepeatedUnchanged(first, second) ? [decision] : [];
      });
    const later = this.docket.after(review).filter((other) => this.docket.follows(other, review));
    return (
      decisionsFrom(later, false).at(-1) ??
      this.decisionsIn(review).get(finding.id) ??
      decisionsFrom(this.docket.before(review), true).at(-1) ??
      null
    );
  }

  /** A squash lands only a goal's last version, which speaks for those before it. */
  private cameAfterwards(member: DecodedMember): boolean {
    const { records } = this.docket.lineageOf(member);
    const onward = records.slice(records.indexOf(member)).filter(({ record }) => record.kind !== "override");
    return member.record.authority.mode === "delivery" && !onward.some(this.isHere);
  }

  /** The decision on a later review's repeat of the finding, while the content is as that review saw it. */
  private decisionOnRepeat({ review, finding }: Raising, present: Present): Fate | null {
    if (!this.docket.hasOverrides) return null;
    const decided = this.docket.after(review).flatMap((later) => {
      const repeat = this.docket.follows(later, review) && this.docket.raisedBy(later).get(finding.id);
      const decision = repeat && this.decisionOn(repeat);
      return decision && this.whereabouts(repeat, present).isUnchanged ? [decision] : [];
    });
    return decided.at(-1) ?? null;
  }

  /** By id, what the overrides of one review decide. The last word counts. */
  private decisionsIn(review: DecodedMember): Map<string, Fate> {
    let decisions = this.decided.get(review);
    if (decisions) return decisions;
    decisions = new Map();
    for (const by of this.docket.lineageOf(review).overrides) {
      const { result, terms } = by.record;
      const state = terms.decision ?? "accepted";
      if (result.form === "accept" && result.record_sha256 === review.sha256)
        for (const id of result.findings) decisions.set(id, { state, by });
    }
    this.decided.set(review, decisions);
    return decisions;
  }

  private isRepeatedUnchanged(first: Raising, second: Raising): boolean {
    const { files } = this.compare(first.review, second.review);
    const own = first.cited && files.get(first.cited.path);
    if (first.finding.lens !== second.finding.lens) return false;
    const isListed = ({ id, record }: Terms["unchanged"][number]): boolean =>
      id === first.finding.id && record === first.review.sha256;
    if (second.review.record.terms.unchanged.some(isListed)) return true;
    if (own) return own.how === "same" && own.change === second.cited;
    return second.cited === null && [...files.values()].every(({ how }) => how === "same");
  }

  private compare(review: DecodedMember, later: DecodedMember): Comparisons {
    const key = review.sha256 + later.sha256;
    const found = this.compared.get(key) ?? compareRecords(this.facts, review.record, later.record);
    this.compared.set(key, found);
    return found;
  }

  /** What one later record does to a raising, as long as the content has not gone back to what was reviewed. */
  private closing(raising: Raising, by: DecodedMember, present: Present): Fate | null {
    const {
      finding: { id },
      review,
      cited,
      blocking,
    } = raising;
    const { kind, terms } = by.record;
    const isFollowing = this.docket.follows(by, review);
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
      found.some((one) => this.stillDiffers(one, review, by, present));
    if (!blocking) {
      // Another goal's word counts once its work is here.
      const isHere = isFollowing || this.isHere(by);
      return isHere && (own.length === 0 || stands(own)) ? { state: "fixed", by, note } : null;
    }

    const wasSeen = (entry: FileChange): boolean =>
      files.get(entry.path)?.how !== "gone" || (!cited && present.of(entry, review).how === "gone");
    const isInScope = cited ? wasSeen(cited) : [...versionIn(review.record).byPath.values()].every(wasSeen);
    if (!isFollowing || !isInScope || !this.docket.counts(by)) return null;
    if (kind === "review-report" && this.docket.raisedBy(by).get(id)?.blocking) return null;
    const byItsFile = kind === "review-report" ? "fixed" : "fixed_unreviewed";
    if (kind === "approval" && own.every((one) => this.isNoFix(one, raising, by)))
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
  private isNoFix(difference: Difference, { review, cited, finding }: Raising, by: DecodedMember): boolean {
    if (!("reviewed" in difference && difference.reviewed && difference.later)) return false;
    const { reviewed, later } = difference;
    if (this.facts.differInSpaceOnly(reviewed.new_id, later.new_id)) return true;
    const lines = cited && linesCitedIn(reviewed.path, finding.location);
    return (
      by.record.lineage !== review.record.lineage && this.facts.bringsLines(reviewed, lines, later) === true
    );
  }

  /** A new file is no fix when a review in between has seen it already, and left the blocker open. */
  private wasAddedBefore(difference: Difference, review: DecodedMember, by: DecodedMember): boolean {
    const added = "reviewed" in difference && !difference.reviewed && difference.later;
    if (!added) return false;
    const between = this.docket.before(by).filter((other) => this.docket.follows(other, review));
    return between.some(({ record }) => versionIn(record).byPath.get(added.path)?.new_id === added.new_id);
  }

  private stillDiffers(
    difference: Difference,
    review: DecodedMember,
    later: DecodedMember,
    present: Present,
  ): boolean {
    if ("sourceHash" in difference) return present.sourceHash(difference.path) !== difference.sourceHash;
    const { reviewed, later: made } = difference;
    const differs = reviewed
      ? present.of(reviewed, review).how !== "same"
      : made !== null && present.of(made, later).how !== "gone";
    return differs || (made !== null && this.isHere(later) && present.awaits(made, later));
  }

  /** Its change is gone, or its file is back at an earlier version that had neither the finding nor its lines. */
  private isRemoved(raising: Raising, present: Present): boolean {
    const { review, cited, finding } = raising;
    const { isGone, isUnchanged } = this.whereabouts(raising, present);
    if (isGone || isUnchanged) return isGone;
    if (raising.blocking && this.linesBrought(raising, present).length > 0) return false;
    const files = cited ? [cited] : [...versionIn(review.record).byPath.values()];
    return this.docket.before(review).some((earlier) => {
      const isBack = (file: FileChange): boolean => {
        const entry = versionIn(earlier.record).byPath.get(file.path);
        return entry ? present.of(entry, earlier).how === "same" : present.of(file, review).how === "gone";
      };
      return !this.docket.raisedBy(earlier).has(finding.id) && files.every(isBack);
    });
  }
}
