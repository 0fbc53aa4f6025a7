/**
 * A person's decision about a finding holds for its repeats in other reviews, as long as the cited lines are unchanged
 * and the severity is no higher.
 *
 * Say review 1 raises "limit" as high, and a person dismisses it. Review 2 raises it again on the same lines: it is
 * still dismissed. If review 3 raises it as critical, or after those lines were edited, it is open again.
 */

import type { ValidEntry } from "../../ledger/lineage.js";
import { isAtLeast } from "../../records/findings.js";
import { remember } from "../../util/groups.js";
import type { ContentView } from "./content-view.js";
import type { FindingFiles } from "./finding-files.js";
import type { Resolution } from "./finding-state.js";
import type { FindingOccurrence, RecordGraph } from "./record-graph.js";

export class Decisions {
  private readonly byReview = new Map<ValidEntry, Map<string, Resolution>>();

  constructor(
    private readonly graph: RecordGraph,
    private readonly files: FindingFiles,
  ) {}

  /** The newest decision that holds for this occurrence: one on a later repeat, on itself, or on an earlier one. */
  on(occurrence: FindingOccurrence): Resolution | null {
    if (!this.graph.hasOverrides) return null;
    const { review, finding } = occurrence;
    const onLater = this.decidedIn(this.graph.repeatsOf(occurrence), occurrence).findLast(({ repeat }) =>
      this.isRepeatedUnchanged(occurrence, repeat),
    );
    if (onLater) return onLater.decision;

    const own = this.madeOn(review).get(finding.id);
    if (own) return own;

    const onEarlier = this.decidedIn(this.graph.earlierOccurrencesOf(occurrence), occurrence).findLast(
      ({ repeat }) =>
        isAtLeast(repeat.finding.severity, finding.severity) && this.isRepeatedUnchanged(repeat, occurrence),
    );
    return onEarlier?.decision ?? null;
  }

  /** The decision on a later repeat whose lines had changed. It holds here while the content is as that review saw it. */
  onRepeatOf(occurrence: FindingOccurrence, content: ContentView): Resolution | null {
    if (!this.graph.hasOverrides) return null;
    for (const repeat of this.graph.repeatsOf(occurrence).toReversed()) {
      const decision = this.on(repeat);
      if (this.holdsFor(decision, occurrence) && this.files.now(repeat, content).isUnchanged) return decision;
    }
    return null;
  }

  /** A repeat may be of another file, or of another author's change, where other people decide. */
  private holdsFor(
    decision: Resolution | null | undefined,
    occurrence: FindingOccurrence,
  ): decision is Resolution {
    return Boolean(decision?.by && this.graph.mayEnd(decision.by, occurrence));
  }

  private decidedIn(
    repeats: readonly FindingOccurrence[],
    occurrence: FindingOccurrence,
  ): { repeat: FindingOccurrence; decision: Resolution }[] {
    return repeats.flatMap((repeat) => {
      const decision = this.madeOn(repeat.review).get(repeat.finding.id);
      return this.holdsFor(decision, occurrence) ? [{ repeat, decision }] : [];
    });
  }

  /** By finding id, what the overrides of one review decide. The last word counts. */
  private madeOn(review: ValidEntry): Map<string, Resolution> {
    return remember(this.byReview, review, () => {
      const decisions = new Map<string, Resolution>();
      for (const by of this.graph.lineageOf(review).overrides) {
        const { result, terms } = by.record;
        if (result.form !== "accept" || result.record_sha256 !== review.sha256) continue;
        for (const id of result.findings) decisions.set(id, { state: terms.decision ?? "accepted", by });
      }
      return decisions;
    });
  }

  /** Whether a later review raised the same finding on lines that had not changed. */
  private isRepeatedUnchanged(first: FindingOccurrence, second: FindingOccurrence): boolean {
    if (first.finding.lens !== second.finding.lens) return false;
    // The writer compared the cited lines, when it had both texts, and listed those that were the same.
    const isListed = second.review.record.terms.unchanged.some(
      ({ id, record }) => id === first.finding.id && record === first.review.sha256,
    );
    if (isListed) return true;

    const { files } = this.files.compare(first.review, second.review);
    const citedNow = first.cited && files.get(first.cited.path);
    if (citedNow) return citedNow.how === "same" && citedNow.change === second.cited;
    return second.cited === null && [...files.values()].every(({ how }) => how === "same");
  }
}
