import type { FileChange } from "../../git/diff.js";
import type { LedgerEntry, Lineage, ValidEntry } from "../../ledger/lineage.js";
import { blockingAt, type Finding, pathsMeantBy } from "../../records/findings.js";
import { type LedgerRecord, reportFindings } from "../../records/record.js";
import type { ReviewLink } from "../../records/schema.js";
import type { Terms } from "../../records/terms.js";
import { followedReviews, goalsNamedIn } from "../../records/terms.js";
import { commandsOf, mayCloseOut, type Settings } from "../../settings/settings.js";
import { addTo } from "../../util/groups.js";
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

/** The goals that a lineage has taken over itself. */
export function supersededBy({ reports }: Pick<Lineage, "reports">): string[] {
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

/** The records of a case, and which of them follows which. */
export class RecordGraph {
  readonly hasOverrides: boolean;
  private readonly homes = new Map<LedgerEntry, Lineage>();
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
    readonly settings: Settings,
  ) {
    this.hasOverrides = lineages.some(({ overrides }) => overrides.length > 0);
    for (const lineage of lineages) this.enter(lineage);
    for (const lineage of lineages) this.noteTakeovers(lineage);
  }

  private enter(lineage: Lineage): void {
    for (const entry of lineage.entries) this.homes.set(entry, lineage);
    for (const entry of lineage.records) {
      const { terms, authority, subject } = entry.record;
      this.bySha256.set(entry.sha256, entry);
      if (authority.mode === "delivery") this.byGoal.set(subject, lineage);
      for (const { record } of namedReviews(terms)) addTo(this.naming, record, entry);
    }
  }

  private noteTakeovers(lineage: Lineage): void {
    for (const earlier of this.takenOverBy(lineage)) addTo(this.successors, earlier, lineage);
  }

  lineageOf(entry: ValidEntry): Lineage {
    return this.homes.get(entry) as Lineage;
  }

  /** Directly, or through another. */
  takenOverBy(lineage: Lineage): Lineage[] {
    if (!lineage.reports.some(({ record }) => record.terms.supersedes.length > 0)) return [];
    const family = new Set([lineage]);
    for (const one of family)
      for (const goal of supersededBy(one)) family.add(this.byGoal.get(goal) ?? lineage);
    return [...family].slice(1);
  }

  successorsOf(lineage: Lineage): Lineage[] {
    return this.successors.get(lineage) ?? [];
  }

  /** Whether a record came after a review, and answers it. */
  follows(later: ValidEntry, review: ValidEntry): boolean {
    const [own, theirs] = [this.lineageOf(later), this.lineageOf(review)];
    if (own === theirs)
      return (
        later.record.runId !== review.record.runId && own.records.indexOf(later) > own.records.indexOf(review)
      );
    const { follows, inherits } = later.record.terms;
    if (follows === "by_time")
      return this.successorsOf(theirs).includes(own) && later.record.reviewedAt >= review.record.reviewedAt;
    const isNamed = ({ record }: ReviewLink): boolean => record === review.sha256;
    return follows.some(isNamed) || inherits.some(isNamed);
  }

  /** The reviews, closeouts and approvals that follow a review or resolve one of its findings, in order. */
  after(review: ValidEntry): readonly ValidEntry[] {
    let found = this.later.get(review);
    if (found) return found;
    const home = this.lineageOf(review);
    found = home.records.filter((later) => this.follows(later, review));
    for (const { records } of this.successorsOf(home))
      found.push(...records.filter((later) => this.follows(later, review)));
    const naming = this.naming.get(review.sha256);
    if (naming) found = [...new Set([...found, ...naming])];
    found = found.filter(({ record, standing }) => standing === "stands" && record.kind !== "override");
    this.later.set(review, found);
    return found;
  }

  /** The reviews that a record follows. */
  before(entry: ValidEntry): readonly ValidEntry[] {
    let found = this.earlier.get(entry);
    if (found) return found;
    const home = this.lineageOf(entry);
    found = home.reports;
    for (const { reports } of this.takenOverBy(home)) found = [...reports, ...found];
    const { terms } = entry.record;
    const links = [...followedReviews(terms), ...terms.inherits];
    const named = links.flatMap(({ record }) => this.bySha256.get(record) ?? []);
    if (named.length > 0) found = [...new Set([...named, ...found])];
    found = found.filter((review) => this.follows(entry, review));
    this.earlier.set(entry, found);
    return found;
  }

  /** By id. */
  raisedBy(review: ValidEntry): Map<string, FindingOccurrence> {
    let raised = this.raised.get(review);
    if (raised) return raised;
    raised = new Map();
    const { record } = review;
    const blocks = blockingAt(record.terms.blockingSeverity, this.settings.blocking_severity);
    for (const finding of reportFindings(record)) {
      const files = versionIn(record).byPath;
      const cited =
        pathsMeantBy(finding.location)
          .map((path) => files.get(path))
          .find(Boolean) ?? null;
      raised.set(finding.id, { finding, review, blocking: blocks(finding), cited });
    }
    this.raised.set(review, raised);
    return raised;
  }

  blockersOf(review: ValidEntry): FindingOccurrence[] {
    return [...this.raisedBy(review).values()].filter(({ blocking }) => blocking);
  }

  /** Whether a record that is no review is evidence. A closeout must follow review 3, with a command that the settings allow. */
  counts(entry: ValidEntry): boolean {
    const { record } = entry;
    if (record.kind !== "closeout") return true;
    const { report_sha256, validation } = record.result;
    const followsLast = this.bySha256.get(report_sha256)?.record.ordinal === MAX_REVIEWS;
    return followsLast && mayCloseOut(commandsOf(this.settings), validation.command);
  }
}
