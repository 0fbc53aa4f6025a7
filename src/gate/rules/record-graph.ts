/**
 * Which record follows which. A record follows the earlier reviews of its own goal, and those of another goal that it
 * took over or whose blocked lines it copied. Only a record that follows a review can close that review's blockers.
 *
 * Say the goal `login` has reviews 1 and 2, and `login-2` takes it over. The first review of `login-2` follows both. A
 * review of an unrelated goal follows neither, however late it was written.
 */

import type { FileChange } from "../../git/diff.js";
import type { LedgerEntry, Lineage, ValidEntry } from "../../ledger/lineage.js";
import { reviewedPaths, speaksFor } from "../../ledger/trust.js";
import { type Finding, pathsMeantBy } from "../../records/findings.js";
import { type LedgerRecord, reportFindings } from "../../records/record.js";
import type { ReviewLink } from "../../records/schema.js";
import type { Terms } from "../../records/terms.js";
import { blockingIn, followedReviews, goalsNamedIn } from "../../records/terms.js";
import type { Policy } from "../../settings/policy.js";
import { blockingUnder } from "../../settings/policy.js";
import { commandsOf, mayCloseOut } from "../../settings/settings.js";
import { addTo, remember } from "../../util/groups.js";
import { MAX_REVIEWS } from "../../util/limits.js";
import { versionIn } from "./compare.js";

/** A finding, as one review raised it. A later review that repeats it makes another. */
export interface FindingOccurrence {
  finding: Finding;
  review: ValidEntry;
  blocking: boolean;
  /** The reviewed file that its location cites. With none, its file is all of them. */
  cited: FileChange | null;
}

export function goalOf({ records }: Lineage): string | undefined {
  return records[0]?.record.subject;
}

/** The names of the goals that a lineage's own reports take over. */
export function goalsTakenOverIn({ reports }: Pick<Lineage, "reports">): string[] {
  return reports.flatMap(({ record }) => record.terms.supersedes);
}

function namedReviews(terms: Terms): ReviewLink[] {
  return [...followedReviews(terms), ...terms.inherits, ...terms.resolved];
}

/** The goals without which a record cannot be judged. */
export function goalsNamedBy({ terms }: LedgerRecord): string[] {
  const { answered, resolved } = goalsNamedIn(terms);
  return [...answered, ...resolved];
}

/** The test for a report's blockers: those that it names itself, and those that the policy adds. */
export function blockingFor(record: LedgerRecord, policy: Policy): (finding: Finding) => boolean {
  const [asWritten, byPolicy] = [blockingIn(record.terms), blockingUnder(policy, reviewedPaths(record))];
  return (finding) => asWritten(finding) || byPolicy(finding);
}

export class RecordGraph {
  readonly hasOverrides: boolean;
  private readonly lineageByEntry = new Map<LedgerEntry, Lineage>();
  private readonly byGoal = new Map<string, Lineage>();
  private readonly bySha256 = new Map<string, ValidEntry>();
  /** By a review's hash, the records of other goals that name it. */
  private readonly naming = new Map<string, ValidEntry[]>();
  private readonly successors = new Map<Lineage, Lineage[]>();
  private readonly later = new Map<ValidEntry, ValidEntry[]>();
  private readonly earlier = new Map<ValidEntry, ValidEntry[]>();
  private readonly raised = new Map<ValidEntry, Map<string, FindingOccurrence>>();

  constructor(
    readonly lineages: readonly Lineage[],
    readonly policy: Policy,
  ) {
    this.hasOverrides = lineages.some(({ overrides }) => overrides.length > 0);
    for (const lineage of lineages) this.enter(lineage);
    for (const lineage of lineages) this.noteTakeovers(lineage);
  }

  private enter(lineage: Lineage): void {
    for (const entry of lineage.entries) this.lineageByEntry.set(entry, lineage);
    for (const entry of lineage.records) {
      const { terms, authority, subject } = entry.record;
      this.bySha256.set(entry.sha256, entry);
      if (authority.mode === "delivery") this.byGoal.set(subject, lineage);
      for (const { record } of namedReviews(terms)) addTo(this.naming, record, entry);
    }
  }

  private noteTakeovers(lineage: Lineage): void {
    for (const earlier of this.predecessorsOf(lineage)) addTo(this.successors, earlier, lineage);
  }

  lineageOf(entry: ValidEntry): Lineage {
    return this.lineageByEntry.get(entry) as Lineage;
  }

  lineagesOf(entries: readonly ValidEntry[]): Lineage[] {
    return [...new Set(entries.map((entry) => this.lineageOf(entry)))];
  }

  /** These goals, each after those that it has taken over. */
  withPredecessors(goals: readonly Lineage[]): Lineage[] {
    return [...new Set(goals.flatMap((goal) => [...this.predecessorsOf(goal).toReversed(), goal]))];
  }

  /** The goals that one has taken over, directly or through another, the nearest first. */
  predecessorsOf(lineage: Lineage): Lineage[] {
    if (!lineage.reports.some(({ record }) => record.terms.supersedes.length > 0)) return [];
    const family = new Set([lineage]);
    for (const one of family)
      for (const goal of goalsTakenOverIn(one)) family.add(this.byGoal.get(goal) ?? lineage);
    return [...family].slice(1);
  }

  /** The goals that have taken this one over. */
  successorsOf(lineage: Lineage): Lineage[] {
    return this.successors.get(lineage) ?? [];
  }

  /** Whether a record came after a review, and answers it. */
  follows(later: ValidEntry, review: ValidEntry): boolean {
    const goal = this.lineageOf(later);
    const reviewsGoal = this.lineageOf(review);
    if (goal === reviewsGoal) {
      const isRival = later.record.runId === review.record.runId;
      return !isRival && goal.records.indexOf(later) > goal.records.indexOf(review);
    }
    const { follows, inherits } = later.record.terms;
    // A takeover in format 1 may name only the goal, and not the reviews that it saw.
    if (follows === "by_time")
      return (
        this.successorsOf(reviewsGoal).includes(goal) && later.record.reviewedAt >= review.record.reviewedAt
      );
    return [...follows, ...inherits].some(({ record }) => record === review.sha256);
  }

  /** The reviews, closeouts and approvals that follow a review or resolve one of its findings, in order. */
  after(review: ValidEntry): readonly ValidEntry[] {
    return remember(this.later, review, () => {
      const goal = this.lineageOf(review);
      const following = [goal, ...this.successorsOf(goal)]
        .flatMap(({ records }) => records)
        .filter((later) => this.follows(later, review));
      const all = new Set([...following, ...(this.naming.get(review.sha256) ?? [])]);
      return [...all].filter(({ record, standing }) => standing === "stands" && record.kind !== "override");
    });
  }

  /** The reviews that a record follows, the oldest first. */
  before(entry: ValidEntry): readonly ValidEntry[] {
    return remember(this.earlier, entry, () => {
      const goal = this.lineageOf(entry);
      const { terms } = entry.record;
      const named = [...followedReviews(terms), ...terms.inherits].flatMap(
        ({ record }) => this.bySha256.get(record) ?? [],
      );
      const ofGoals = [...this.predecessorsOf(goal).toReversed(), goal].flatMap(({ reports }) => reports);
      return [...new Set([...named, ...ofGoals])].filter((review) => this.follows(entry, review));
    });
  }

  /** A review's findings, by id. */
  raisedBy(review: ValidEntry): Map<string, FindingOccurrence> {
    return remember(this.raised, review, () => {
      const { record } = review;
      const blocks = blockingFor(record, this.policy);
      const raised = new Map<string, FindingOccurrence>();
      for (const finding of reportFindings(record)) {
        const files = versionIn(record).byPath;
        const path = pathsMeantBy(finding.location).find((one) => files.has(one));
        const cited = files.get(path ?? "") ?? null;
        raised.set(finding.id, { finding, review, blocking: blocks(finding), cited });
      }
      return raised;
    });
  }

  /** The same finding, as later reviews raised it again. */
  repeatsOf({ review, finding }: FindingOccurrence): FindingOccurrence[] {
    return this.after(review)
      .filter((later) => this.follows(later, review))
      .flatMap((later) => this.raisedBy(later).get(finding.id) ?? []);
  }

  earlierOccurrencesOf({ review, finding }: FindingOccurrence): FindingOccurrence[] {
    return this.before(review).flatMap((earlier) => this.raisedBy(earlier).get(finding.id) ?? []);
  }

  /** The review that raised a finding before any other repeated it. */
  firstToRaise(review: ValidEntry, id: string): ValidEntry {
    const chain = new Set([review]);
    for (const one of chain)
      chain.add(this.before(one).find((earlier) => this.raisedBy(earlier).has(id)) ?? one);
    return [...chain].at(-1) ?? review;
  }

  blockersOf(review: ValidEntry): FindingOccurrence[] {
    return [...this.raisedBy(review).values()].filter(({ blocking }) => blocking);
  }

  /** Whether the rule for a finding's files lets a record's signer close or decide it. */
  mayEnd(entry: ValidEntry, { review, cited }: FindingOccurrence): boolean {
    return speaksFor(this.policy, entry, cited ? [cited.path] : reviewedPaths(review.record), review.record);
  }

  /** False only for a closeout that does not follow review 3, or whose command the settings do not allow. */
  isAllowedByPolicy(entry: ValidEntry): boolean {
    const { record } = entry;
    if (record.kind !== "closeout") return true;
    const { report_sha256, validation } = record.result;
    const followsLast = this.bySha256.get(report_sha256)?.record.ordinal === MAX_REVIEWS;
    return followsLast && mayCloseOut(commandsOf(this.policy.settings), validation.command);
  }
}
