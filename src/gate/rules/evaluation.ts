import type { FileChange } from "../../git/diff.js";
import type { DecodedMember, Lineage, Member } from "../../ledger/lineage.js";
import type { Finding } from "../../records/findings.js";
import { STORAGE } from "../../records/storage.js";
import { stampToIso } from "../../records/time.js";
import type { Case } from "./input.js";
import { Docket, goalOf, type Raising } from "./record-graph.js";
import { type Fate, Fates, type FindingState } from "./finding-state.js";
import { type Present, presentApart, presentAt, presentIn } from "./content-view.js";
import { type Blockers, resolveVerdict, type Verdict } from "./record-verdict.js";
import { type ChangeVersion, changeVersion, versionIn } from "./compare.js";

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

function reasonOf({ by, note }: Fate): Pick<JudgedFinding, "owner" | "reason"> {
  const record = by?.record;
  if (record?.kind !== "override" && record?.kind !== "approval")
    return { owner: null, reason: note ?? null };
  return { owner: record.result.owner, reason: record.result.rationale };
}

export function isOpenBlocker({ blocking, state }: Pick<JudgedFinding, "blocking" | "state">): boolean {
  return blocking && state === "open";
}

/** The findings and verdicts of one case, each worked out when it is first asked for. */
export class Hearing {
  readonly docket: Docket;
  readonly fates: Fates;
  /** The head's change. */
  readonly version: ChangeVersion;
  readonly head: Present | null;
  private readonly presents = new Map<DecodedMember, Present>();
  private readonly verdicts = new Map<Member, Verdict>();

  constructor(readonly asked: Case) {
    const { lineages, policy, facts, change } = asked;
    this.docket = new Docket(lineages, policy.settings);
    this.fates = new Fates(
      this.docket,
      facts,
      (member) => change?.bearing(this.docket.lineageOf(member)) === "own" || facts.hasLanded(member),
      asked.isOfPast ?? false,
    );
    this.version = changeVersion(change?.from ?? null, change?.changes ?? []);
    this.head = change ? presentAt(facts, change, this.version) : null;
  }

  /** The head's change when the review's goal, or one that took it over, bears on that; else the goal's newest content. */
  presentFor(review: DecodedMember): Present {
    const { facts, change } = this.asked;
    const home = this.docket.lineageOf(review);
    const isDelivery = review.record.authority.mode === "delivery";
    const bears = (lineage: Lineage): boolean => change?.bearing(lineage) !== "apart";
    if (this.head && isDelivery && [home, ...this.docket.successorsOf(home)].some(bears)) return this.head;
    let present = this.presents.get(review);
    if (present) return present;
    const own = versionIn(review.record);
    // A merged goal's name may be used again, for other work.
    const isSameWork = (later: DecodedMember): boolean => {
      const { from, byPath } = versionIn(later.record);
      return (
        this.docket.follows(later, review) &&
        (from === own.from || [...byPath.keys()].some((path) => own.byPath.has(path)))
      );
    };
    const newest = this.docket.after(review).findLast(isSameWork) ?? review;
    present = change && isDelivery ? presentApart(facts, newest, change.head) : presentIn(facts, newest);
    this.presents.set(review, present);
    return present;
  }

  describe(raising: Raising, present: Present, fate = this.fates.of(raising, present)): JudgedFinding {
    const { finding, review, blocking, cited } = raising;
    const { record } = review;
    const { owner, reason } = reasonOf(fate);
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
      inherited_by: this.docket
        .successorsOf(this.docket.lineageOf(review))
        .flatMap((lineage) => goalOf(lineage) ?? []),
      state: fate.state,
      blocking,
      file: cited?.path ?? null,
      file_unchanged: this.fates.whereabouts(raising, present).isUnchanged,
      record: review.path,
      record_sha256: review.sha256,
      review_ordinal: record.ordinal,
      reviewer: record.reviewer,
      raised_at: stampToIso(record.reviewedAt),
      closed_by: fate.by?.path ?? null,
      owner,
      reason,
    };
  }

  /** The changes that a raising bars: it is an open blocker, and they have the content that it was raised on. */
  barredBy(raising: Raising, present: Present, until?: DecodedMember): FileChange[] {
    const found = raising.blocking ? this.fates.whereabouts(raising, present).asReviewed : [];
    return found.length > 0 && this.fates.of(raising, present, until).state === "open" ? found : [];
  }

  /** The raising that speaks for a finding: the newest, unless an earlier one's content is back and bars it. */
  speakerFor(raising: Raising): Raising {
    const { docket } = this;
    const { id } = raising.finding;
    const repeats = (reviews: readonly DecodedMember[]): Raising[] =>
      reviews.flatMap((review) => docket.raisedBy(review).get(id) ?? []);
    const later = docket.after(raising.review).filter((other) => docket.follows(other, raising.review));
    const newest = repeats(later).at(-1) ?? raising;
    const all = [...repeats(docket.before(newest.review)), newest];
    const bars = (one: Raising): boolean => this.barredBy(one, this.presentFor(one.review)).length > 0;
    const barring = all.length > 1 ? all.filter(bars) : [];
    const isBack = (one: Raising): boolean =>
      this.fates.whereabouts(one, this.presentFor(one.review)).isUnchanged;
    return barring.findLast(isBack) ?? barring.at(-1) ?? newest;
  }

  verdictOf(member: Member, lineage: Lineage): Verdict {
    const verdict =
      this.verdicts.get(member) ?? resolveVerdict(member, lineage, this.blockersAt(member, lineage));
    this.verdicts.set(member, verdict);
    return verdict;
  }

  /** The blockers that concern a record, as they stood when it was written and with its own content. */
  private blockersAt(member: Member, { records }: Lineage): Blockers | undefined {
    const own = records.find((one) => one === member);
    if (!own || !STORAGE[own.record.kind].followsTarget) return undefined;
    const { docket, fates } = this;
    const raised = docket.blockersOf(own);
    const earlier = docket
      .before(own)
      .toReversed()
      .flatMap((review) => docket.blockersOf(review));
    const blockers: Blockers = { raised: raised.length, open: [], closed: [], isLifted: false };
    if (raised.length + earlier.length === 0) return blockers;
    const present = presentIn(this.asked.facts, own);
    const told = new Set<string>();
    for (const raising of [...raised, ...earlier]) {
      const { finding, review } = raising;
      const fate: Fate =
        review === own
          ? (fates.decisionOn(raising) ?? { state: "open", by: null })
          : fates.of(raising, present, own);
      if (fate.state === "open" && review !== own && this.barredBy(raising, present, own).length === 0)
        continue;
      if (told.has(finding.id)) continue;
      told.add(finding.id);
      const file_unchanged = fates.whereabouts(raising, present).isUnchanged;
      const isLifted = fate.by === own && fate.state === "accepted";
      if (fate.state === "open") blockers.open.push(finding);
      else if (isLifted || needsShowing({ blocking: true, state: fate.state, file_unchanged }))
        blockers.closed.push(this.describe(raising, present, fate));
      blockers.isLifted ||= isLifted;
    }
    return blockers;
  }
}
