/**
 * A finding's state is never stored. It follows from the later records and from the content that is being judged. The
 * first of these that applies gives it:
 *
 *     1. A person has decided it (decisions.ts): it is `accepted`, a `false_positive` or `closed`. An accepted risk
 *        that a later review names as resolved goes on to 2.
 *     2. A later review, closeout or approval ends it (closing.ts).
 *     3. The change that it was raised on is gone: it is `removed`.
 *     4. It is `open`.
 *
 * Say review 1 blocks `a.js`. On the reviewed commit the finding is open. On a branch that no longer touches `a.js` it
 * is removed. Once a person dismisses it, it is a false positive on both.
 */

import type { FileChange } from "../../git/diff.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import { DECIDED_STATES } from "../../records/decisions/schema.js";
import { Closings } from "./closing.js";
import { versionIn } from "./compare.js";
import type { ContentView } from "./content-view.js";
import { Decisions } from "./decisions.js";
import { FindingFiles, filesOf } from "./finding-files.js";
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

/** What has become of one occurrence of a finding. */
export interface Resolution {
  state: FindingState;
  /** The record that closed it. */
  by: ValidEntry | null;
  /** What the reviewer said who named it in `resolved`. */
  note?: string;
}

export const OPEN: Resolution = { state: "open", by: null };

export class FindingResolver {
  readonly files: FindingFiles;
  readonly decisions: Decisions;
  private readonly closings: Closings;

  constructor(
    private readonly graph: RecordGraph,
    facts: Facts,
    /** Whether a record's work is in the content that is being judged. */
    private readonly isHere: (entry: ValidEntry) => boolean,
    /** That content is a commit of the past, so a fix that came after it closes nothing. */
    private readonly isOfPast: boolean,
  ) {
    this.files = new FindingFiles(facts);
    this.decisions = new Decisions(graph, this.files);
    this.closings = new Closings(graph, facts, this.files, isHere);
  }

  /** `until` leaves out the records that come after it. A person's decision counts whenever it was made. */
  of(occurrence: FindingOccurrence, content: ContentView, until?: ValidEntry): Resolution {
    const closed = this.closedByRecord(occurrence, content, until);
    const decision = this.decisions.on(occurrence) ?? this.decisions.onRepeatOf(occurrence, content);
    const isRiskMended = decision?.state === "accepted" && Boolean(closed?.note);
    if (decision && !isRiskMended) return decision;
    if (closed) return closed;
    return this.isRemoved(occurrence, content) ? { state: "removed", by: null } : OPEN;
  }

  private closedByRecord(
    occurrence: FindingOccurrence,
    content: ContentView,
    until?: ValidEntry,
  ): Resolution | undefined {
    const { review } = occurrence;
    const closings = this.graph
      .after(review)
      .filter((later) => this.hasSay(later, review, until))
      .flatMap((later) => this.closings.by(later, occurrence, content) ?? []);
    // A fix that a reviewer has seen since is no longer an unreviewed one.
    return closings.find(({ state }) => state === "fixed") ?? closings[0];
  }

  private hasSay(later: ValidEntry, review: ValidEntry, until?: ValidEntry): boolean {
    if (until && later !== until && !this.graph.follows(until, later)) return false;
    if (this.isOfPast && this.isYetToLand(later)) return false;
    // A goal that copied blocked lines and mended them has mended its copy, and not the branch that they came from.
    const isOfCopy = later.record.terms.inherits.some(({ record }) => record === review.sha256);
    return until !== undefined || !isOfCopy || this.isHere(later);
  }

  /** A squash lands only a goal's last version, so a record has landed when it or a later one of its goal has. */
  private isYetToLand(entry: ValidEntry): boolean {
    const { records } = this.graph.lineageOf(entry);
    const onward = records.slice(records.indexOf(entry)).filter(({ record }) => record.kind !== "override");
    return entry.record.authority.mode === "delivery" && !onward.some(this.isHere);
  }

  /** Its change is gone, or its file is back at an earlier version that had neither the finding nor its lines. */
  private isRemoved(occurrence: FindingOccurrence, content: ContentView): boolean {
    const { review, finding, blocking } = occurrence;
    const { isGone, isUnchanged } = this.files.now(occurrence, content);
    if (isGone) return true;
    if (isUnchanged) return false;
    if (blocking && this.files.linesBrought(occurrence, content).length > 0) return false;

    const isBackAt = (earlier: ValidEntry, file: FileChange): boolean => {
      const asThen = versionIn(earlier.record).byPath.get(file.path);
      return asThen ? content.of(asThen, earlier).how === "same" : content.of(file, review).how === "gone";
    };
    return this.graph
      .before(review)
      .filter((earlier) => !this.graph.raisedBy(earlier).has(finding.id))
      .some((earlier) => filesOf(occurrence).every((file) => isBackAt(earlier, file)));
  }
}
