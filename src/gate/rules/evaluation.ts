import type { FileChange } from "../../git/diff.js";
import type { LedgerEntry, Lineage, ValidEntry } from "../../ledger/lineage.js";
import type { Finding } from "../../records/findings.js";
import { STORAGE } from "../../records/storage.js";
import { stampToIso } from "../../records/time.js";
import { type ChangeVersion, changeVersion, versionIn } from "./compare.js";
import { type ContentView, contentOfHead, contentOfOtherBranch, contentOfRecord } from "./content-view.js";
import { FindingResolver, type FindingState, type Resolution } from "./finding-state.js";
import type { JudgeInput } from "./input.js";
import { type FindingOccurrence, goalOf, RecordGraph } from "./record-graph.js";
import { type Blockers, resolveVerdict, type Verdict } from "./record-verdict.js";

/** A finding in its newest wording, and where it stands. */
export interface JudgedFinding extends Finding {
  /** The goal that raised it, or a standalone review's locator. */
  goal: string;
  /** The goals that have taken that one over. */
  inherited_by: string[];
  state: FindingState;
  /** Whether it is a blocker. One blocks only while it is `open`. */
  blocking: boolean;
  /** The reviewed file that it cites. Null when it cites none, and so is about all of them. */
  file: string | null;
  /** That file, or all of them, is still as it was reviewed. */
  file_unchanged: boolean;
  /** The report that raised it, the newest if several did. */
  record: string;
  record_sha256: string;
  review_ordinal: number | null;
  reviewer: string | null;
  raised_at: string;
  /** The path of the record that closed it. */
  closed_by: string | null;
  /** The person who decided it. */
  owner: string | null;
  /** That person's reason, or the note of the reviewer who resolved it. */
  reason: string | null;
}

/** A blocker that was closed with no reviewed change to its own file. It is shown wherever a verdict rests on that. */
export function needsShowing({
  blocking,
  state,
  file_unchanged,
}: Pick<JudgedFinding, "blocking" | "state" | "file_unchanged">): boolean {
  return blocking && state !== "open" && (file_unchanged || state === "fixed_unreviewed");
}

function reasonOf({ by, note }: Resolution): Pick<JudgedFinding, "owner" | "reason"> {
  const record = by?.record;
  if (record?.kind !== "override" && record?.kind !== "approval")
    return { owner: null, reason: note ?? null };
  return { owner: record.result.owner, reason: record.result.rationale };
}

export function isOpenBlocker({ blocking, state }: Pick<JudgedFinding, "blocking" | "state">): boolean {
  return blocking && state === "open";
}

/** The findings and verdicts of one case, each worked out when it is first asked for. */
export class Evaluation {
  readonly graph: RecordGraph;
  readonly resolver: FindingResolver;
  /** The head's change. */
  readonly version: ChangeVersion;
  readonly head: ContentView | null;
  private readonly contents = new Map<ValidEntry, ContentView>();
  private readonly verdicts = new Map<LedgerEntry, Verdict>();

  constructor(readonly input: JudgeInput) {
    const { lineages, policy, facts, change } = input;
    this.graph = new RecordGraph(lineages, policy.settings);
    this.resolver = new FindingResolver(
      this.graph,
      facts,
      (entry) => change?.relationOf(this.graph.lineageOf(entry)) === "own" || facts.hasLanded(entry),
      input.isOfPast ?? false,
    );
    this.version = changeVersion(change?.from ?? null, change?.changes ?? []);
    this.head = change ? contentOfHead(facts, change, this.version) : null;
  }

  /** The head's change when the review's goal, or one that took it over, bears on that; else the goal's newest content. */
  contentFor(review: ValidEntry): ContentView {
    const { facts, change } = this.input;
    const home = this.graph.lineageOf(review);
    const isDelivery = review.record.authority.mode === "delivery";
    const bears = (lineage: Lineage): boolean => change?.relationOf(lineage) !== "apart";
    if (this.head && isDelivery && [home, ...this.graph.successorsOf(home)].some(bears)) return this.head;
    let content = this.contents.get(review);
    if (content) return content;
    const own = versionIn(review.record);
    // A merged goal's name may be used again, for other work.
    const isSameWork = (later: ValidEntry): boolean => {
      const { from, byPath } = versionIn(later.record);
      return (
        this.graph.follows(later, review) &&
        (from === own.from || [...byPath.keys()].some((path) => own.byPath.has(path)))
      );
    };
    const newest = this.graph.after(review).findLast(isSameWork) ?? review;
    content =
      change && isDelivery
        ? contentOfOtherBranch(facts, newest, change.head)
        : contentOfRecord(facts, newest);
    this.contents.set(review, content);
    return content;
  }

  describe(
    occurrence: FindingOccurrence,
    content: ContentView,
    resolution = this.resolver.of(occurrence, content),
  ): JudgedFinding {
    const { finding, review, blocking, cited } = occurrence;
    const { record } = review;
    const { owner, reason } = reasonOf(resolution);
    const { id, lens, severity, location, impact, evidence, action, return_route } = finding;
    // A spread with further keys is far slower and larger, and this runs for every finding of a history.
    return {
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
      file_unchanged: this.resolver.filesNow(occurrence, content).isUnchanged,
      record: review.path,
      record_sha256: review.sha256,
      review_ordinal: record.ordinal,
      reviewer: record.reviewer,
      raised_at: stampToIso(record.reviewedAt),
      closed_by: resolution.by?.path ?? null,
      owner,
      reason,
    };
  }

  /** The changes that a raising bars: it is an open blocker, and they have the content that it was raised on. */
  filesBlockedBy(occurrence: FindingOccurrence, content: ContentView, until?: ValidEntry): FileChange[] {
    const found = occurrence.blocking ? this.resolver.filesNow(occurrence, content).asReviewed : [];
    return found.length > 0 && this.resolver.of(occurrence, content, until).state === "open" ? found : [];
  }

  /** The raising that speaks for a finding: the newest, unless an earlier one's content is back and bars it. */
  currentOccurrence(occurrence: FindingOccurrence): FindingOccurrence {
    const { graph } = this;
    const { id } = occurrence.finding;
    const repeats = (reviews: readonly ValidEntry[]): FindingOccurrence[] =>
      reviews.flatMap((review) => graph.raisedBy(review).get(id) ?? []);
    const later = graph.after(occurrence.review).filter((other) => graph.follows(other, occurrence.review));
    const newest = repeats(later).at(-1) ?? occurrence;
    const all = [...repeats(graph.before(newest.review)), newest];
    const blockedBy = (one: FindingOccurrence): boolean =>
      this.filesBlockedBy(one, this.contentFor(one.review)).length > 0;
    const barring = all.length > 1 ? all.filter(blockedBy) : [];
    const isBack = (one: FindingOccurrence): boolean =>
      this.resolver.filesNow(one, this.contentFor(one.review)).isUnchanged;
    return barring.findLast(isBack) ?? barring.at(-1) ?? newest;
  }

  verdictOf(entry: LedgerEntry, lineage: Lineage): Verdict {
    const verdict =
      this.verdicts.get(entry) ?? resolveVerdict(entry, lineage, this.blockersAt(entry, lineage));
    this.verdicts.set(entry, verdict);
    return verdict;
  }

  /** The blockers that concern a record, as they stood when it was written and with its own content. */
  private blockersAt(entry: LedgerEntry, { records }: Lineage): Blockers | undefined {
    const own = records.find((one) => one === entry);
    if (!own || !STORAGE[own.record.kind].followsTarget) return undefined;
    const { graph, resolver } = this;
    const raised = graph.blockersOf(own);
    const earlier = graph
      .before(own)
      .toReversed()
      .flatMap((review) => graph.blockersOf(review));
    const blockers: Blockers = { raised: raised.length, open: [], closed: [], isLifted: false };
    if (raised.length + earlier.length === 0) return blockers;
    const content = contentOfRecord(this.input.facts, own);
    const told = new Set<string>();
    for (const occurrence of [...raised, ...earlier]) {
      const { finding, review } = occurrence;
      const resolution: Resolution =
        review === own
          ? (resolver.decisionOn(occurrence) ?? { state: "open", by: null })
          : resolver.of(occurrence, content, own);
      if (
        resolution.state === "open" &&
        review !== own &&
        this.filesBlockedBy(occurrence, content, own).length === 0
      )
        continue;
      if (told.has(finding.id)) continue;
      told.add(finding.id);
      const file_unchanged = resolver.filesNow(occurrence, content).isUnchanged;
      const isLifted = resolution.by === own && resolution.state === "accepted";
      if (resolution.state === "open") blockers.open.push(finding);
      else if (isLifted || needsShowing({ blocking: true, state: resolution.state, file_unchanged }))
        blockers.closed.push(this.describe(occurrence, content, resolution));
      blockers.isLifted ||= isLifted;
    }
    return blockers;
  }
}
