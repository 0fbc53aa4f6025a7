/**
 * One run of the judge over one input. It picks the content that each review's findings are judged against, and works
 * out each state and verdict when it is first asked for.
 *
 * Say the checkout is the branch of the goal `login`, and the ledger also has the unmerged goal `search`. The findings
 * of `login` are judged against the checkout. Those of `search` are judged against its own newest record, since the
 * checkout says nothing of them.
 */

import type { FileChange } from "../../git/diff.js";
import type { LedgerEntry, Lineage, ValidEntry } from "../../ledger/lineage.js";
import { verifiedName } from "../../ledger/trust.js";
import { storageOf } from "../../records/registry.js";
import { stampToIso } from "../../records/time.js";
import { remember } from "../../util/groups.js";
import { type ChangeVersion, changeVersion, versionIn } from "./compare.js";
import { type ContentView, contentOfHead, contentOfOtherBranch, contentOfRecord } from "./content-view.js";
import { FindingResolver, OPEN, type Resolution } from "./finding-state.js";
import type { JudgeInput } from "./input.js";
import type { JudgedFinding } from "./judged-finding.js";
import { needsShowing } from "./judged-finding.js";
import { type FindingOccurrence, goalOf, RecordGraph } from "./record-graph.js";
import { type Blockers, resolveVerdict, type Verdict } from "./record-verdict.js";

function reasonOf({ by, note }: Resolution): Pick<JudgedFinding, "owner" | "reason"> {
  const record = by?.record;
  if (record?.kind !== "override" && record?.kind !== "approval")
    return { owner: null, reason: note ?? null };
  return { owner: record.result.owner, reason: record.result.rationale || null };
}

export class Evaluation {
  readonly graph: RecordGraph;
  readonly resolver: FindingResolver;
  /** The change that is being judged, by path and by blob. */
  readonly version: ChangeVersion;
  readonly head: ContentView | null;
  private readonly contents = new Map<ValidEntry, ContentView>();
  private readonly verdicts = new Map<LedgerEntry, Verdict>();

  constructor(readonly input: JudgeInput) {
    const { lineages, policy, facts, change, isOfPast = false } = input;
    this.graph = new RecordGraph(lineages, policy);
    const isHere = (entry: ValidEntry): boolean =>
      change?.relationOf(this.graph.lineageOf(entry)) === "in_change" || facts.hasLanded(entry);
    this.resolver = new FindingResolver(this.graph, facts, isHere, isOfPast);
    this.version = changeVersion(change?.from ?? null, change?.changes ?? []);
    this.head = change ? contentOfHead(facts, change, this.version) : null;
  }

  /** The content that a review's findings are judged against. */
  contentFor(review: ValidEntry): ContentView {
    const { facts, change } = this.input;
    const goal = this.graph.lineageOf(review);
    const isDelivery = review.record.authority.mode === "delivery";
    const concernsHead = (lineage: Lineage): boolean => change?.relationOf(lineage) !== "other_branch";
    if (this.head && isDelivery && [goal, ...this.graph.successorsOf(goal)].some(concernsHead))
      return this.head;
    return remember(this.contents, review, () => {
      const newest = this.graph.after(review).findLast((later) => this.continues(later, review)) ?? review;
      return change && isDelivery
        ? contentOfOtherBranch(facts, newest, change.head)
        : contentOfRecord(facts, newest);
    });
  }

  /** A merged goal's name may be used again for other work, which starts elsewhere and shares no file. */
  private continues(later: ValidEntry, review: ValidEntry): boolean {
    if (!this.graph.follows(later, review)) return false;
    const first = versionIn(review.record);
    const { from, byPath } = versionIn(later.record);
    return from === first.from || [...byPath.keys()].some((path) => first.byPath.has(path));
  }

  describe(
    occurrence: FindingOccurrence,
    content = this.contentFor(occurrence.review),
    resolution = this.resolver.of(occurrence, content),
  ): JudgedFinding {
    const { finding, review, blocking, cited } = occurrence;
    const { record } = review;
    const { owner, reason } = reasonOf(resolution);
    const { id, lens, severity, location, impact, evidence, action, return_route } = finding;
    // A spread with further keys is far slower and larger, and this runs for every finding of a history.
    const judged: JudgedFinding = {
      id,
      lens,
      severity,
      location,
      impact,
      evidence,
      action,
      return_route,
      goal: record.subject,
      inherited_by: this.graph
        .successorsOf(this.graph.lineageOf(review))
        .flatMap((lineage) => goalOf(lineage) ?? []),
      state: resolution.state,
      blocking,
      file: cited?.path ?? null,
      file_unchanged: this.resolver.files.now(occurrence, content).isUnchanged,
      record: review.path,
      record_sha256: review.sha256,
      review_ordinal: record.ordinal,
      reviewer: record.reviewer,
      raised_at: stampToIso(record.reviewedAt),
      closed_by: resolution.by?.path ?? null,
      owner,
      reason,
    };
    const [reviewer, decider] = [
      verifiedName(review),
      owner !== null && resolution.by && verifiedName(resolution.by),
    ];
    if (reviewer) judged.verified_reviewer = reviewer;
    if (decider) judged.verified_owner = decider;
    if (review.trust?.advice) judged.not_counted = review.trust.advice;
    if (finding.also_in) judged.also_in = finding.also_in;
    if (finding.suggestion !== undefined) judged.suggestion = finding.suggestion;
    return judged;
  }

  /** The changed files that an occurrence blocks: it is an open blocker, and they have the content that it was raised on. */
  filesBlockedBy(occurrence: FindingOccurrence, content: ContentView, until?: ValidEntry): FileChange[] {
    if (!occurrence.blocking) return [];
    const { asReviewed } = this.resolver.files.now(occurrence, content);
    const isOpen = asReviewed.length > 0 && this.resolver.of(occurrence, content, until).state === "open";
    return isOpen ? asReviewed : [];
  }

  /** The occurrence that is shown for a finding: the newest, unless the author has gone back to content that an earlier one blocks. */
  currentOccurrence(occurrence: FindingOccurrence): FindingOccurrence {
    const newest = this.graph.repeatsOf(occurrence).at(-1) ?? occurrence;
    const earlier = this.graph.earlierOccurrencesOf(newest);
    if (earlier.length === 0) return newest;
    const blocking = [...earlier, newest].filter(
      (one) => this.filesBlockedBy(one, this.contentFor(one.review)).length > 0,
    );
    const onSameContent = blocking.findLast(
      (one) => this.resolver.files.now(one, this.contentFor(one.review)).isUnchanged,
    );
    return onSameContent ?? blocking.at(-1) ?? newest;
  }

  verdictOf(entry: LedgerEntry, lineage: Lineage): Verdict {
    return remember(this.verdicts, entry, () => {
      const valid = lineage.records.find((one) => one === entry);
      const isOfTarget = valid !== undefined && storageOf(valid.record.kind).followsTarget;
      return resolveVerdict(entry, lineage, isOfTarget ? this.blockersAt(valid) : undefined);
    });
  }

  /** The blockers that concern a record, as they stood when it was written and against its own content. */
  private blockersAt(entry: ValidEntry): Blockers {
    const raised = this.graph.blockersOf(entry);
    const earlier = this.graph
      .before(entry)
      .toReversed()
      .flatMap((review) => this.graph.blockersOf(review));
    const blockers: Blockers = { raised: raised.length, open: [], closed: [], isLifted: false };
    if (raised.length + earlier.length === 0) return blockers;

    const content = contentOfRecord(this.input.facts, entry);
    const listed = new Set<string>();
    for (const occurrence of [...raised, ...earlier]) {
      const { finding } = occurrence;
      const resolution = listed.has(finding.id) ? null : this.resolutionAt(entry, occurrence, content);
      if (!resolution) continue;
      listed.add(finding.id);
      if (resolution.state === "open") {
        blockers.open.push(finding);
        continue;
      }
      const described = this.describe(occurrence, content, resolution);
      const isLifted = resolution.by === entry && resolution.state === "accepted";
      if (isLifted || needsShowing(described)) blockers.closed.push(described);
      if (isLifted) blockers.isLifted = true;
    }
    return blockers;
  }

  /** Null for an earlier blocker that is open, but on content that this record does not have. */
  private resolutionAt(
    entry: ValidEntry,
    occurrence: FindingOccurrence,
    content: ContentView,
  ): Resolution | null {
    if (occurrence.review === entry) return this.resolver.decisions.on(occurrence) ?? OPEN;
    const resolution = this.resolver.of(occurrence, content, entry);
    const isElsewhere =
      resolution.state === "open" && this.filesBlockedBy(occurrence, content, entry).length === 0;
    return isElsewhere ? null : resolution;
  }
}
