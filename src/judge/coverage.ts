import type { FileChange } from "../git/diff.js";
import type { DecodedMember } from "../ledger/lineage.js";
import type { LeftOut } from "../record/evidence.js";
import { exactMatch, type Match, type Reviewed, sameChange, stateAfter } from "../snapshot/chain.js";
import { addTo, groupBy } from "../support/groups.js";
import { someOf } from "../support/text.js";
import type { GateQuestion, JudgedChange } from "./case.js";
import type { Raising } from "./docket.js";
import { exemptChanges, exemptionMatcher } from "./exemptions.js";
import type { Fate } from "./fate.js";
import { type FileStatus, worst } from "./file-status.js";
import type { Hearing, JudgedFinding } from "./hearing.js";
import { blockedReportsEndedBy } from "./story.js";
import { counterpartOf, versionIn } from "./versions.js";
import { type Objected, type Witness, Witnesses } from "./witnesses.js";

export interface Coverage {
  path: string;
  status: FileStatus;
  /** The records that decide it, the last one foremost. */
  witnesses: DecodedMember[];
  /** Why it fails, or needs no review, where the status does not say it all. */
  reason: string | null;
  /** The open blockers that stand against this very content. */
  bars?: JudgedFinding[];
  /** A record has this very content, and left it out. It says what could cover it. */
  needs?: LeftOut["needs"];
  /** It is ignored because a later commit of the same series changes it back. */
  isUndone?: boolean;
}

/** The answer for a file that open blockers bar. */
export function barredFile(hearing: Hearing, path: string, bars: readonly Raising[]): Coverage {
  const ids = [...new Set(bars.map(({ finding }) => finding.id))];
  return {
    path,
    status: "blocked",
    witnesses: [...new Set(bars.map(({ review }) => review))],
    reason: `An open blocker stands against this content: ${someOf(ids)}.`,
    bars: bars.map((raising) => hearing.describe(raising, hearing.presentFor(raising.review))),
  };
}

type Entry = Reviewed<Witness | null>;

const TIERS = ["reviewed", "approved", "exempt", "unseen", "validated", "overridden"] as const;

const statusBy = ({ by }: Entry): FileStatus =>
  by?.status === "left_out" ? "unreviewed" : (by?.status ?? "exempt");
const membersOf = (chain: readonly Entry[]): DecodedMember[] => chain.flatMap(({ by }) => by?.member ?? []);

function leftOutFile(path: string, { change, by: { member } }: Reviewed<Witness>): Coverage {
  const { kind, annex } = member.record;
  const needs = annex?.left_out?.find((file) => file.path === change.path)?.needs;
  const isSubmodule = annex?.not_shown?.some(
    (file) => file.path === change.path && file.reason === "submodule",
  );
  let reason = "No reviewer was shown this change, and no request can show it, so a person must read it.";
  if (needs === "review")
    reason = "The reviewers' request had no room for this change, so it needs a review of its own.";
  if (isSubmodule)
    reason =
      "No reviewer was shown this change, since the clone lacked that submodule. Fetch it with `git submodule update --init` and follow the review up, or have a person read it.";
  if (kind === "closeout")
    reason =
      "A closeout covers only the third review's files, their tests and --fixed, and no reviewer has seen this one.";
  return { path, status: "unreviewed", witnesses: [member], reason, needs };
}

/** Answers the gate's first question for each file, and lets the second, an open blocker, overrule it. */
export class Cover {
  readonly witnesses: Witnesses;
  /** By changed path, the open blockers that bar it. */
  readonly bars = new Map<string, Raising[]>();
  /** By changed path, the closed blockers that were raised on this very content. */
  readonly closedOn = new Map<string, { raising: Raising; fate: Fate }[]>();
  /** By changed path, the overrides that withdrew or set aside a report which blocked this content. */
  readonly ended = new Map<string, DecodedMember[]>();
  private readonly isIgnored: (path: string) => boolean;
  private readonly exempt: Map<string, FileChange[]>;

  constructor(
    private readonly hearing: Hearing,
    change: JudgedChange,
    private readonly gate: GateQuestion,
  ) {
    const { settings, lineages } = hearing.asked;
    const needsNoReview = exemptionMatcher(settings);
    this.isIgnored = (path) => gate.ownFiles.has(path) || needsNoReview(path);
    this.exempt = groupBy(exemptChanges(settings, gate.commits), ({ path }) => path);
    this.witnesses = new Witnesses(hearing, change, gate, this.isIgnored);
    const reviews = lineages
      .flatMap(({ reports }) => reports)
      .filter(({ record }) => record.ordinal !== null);
    for (const raising of reviews.flatMap((review) => hearing.docket.blockersOf(review))) {
      const present = hearing.presentFor(raising.review);
      const { asReviewed } = hearing.fates.whereabouts(raising, present);
      const fate = asReviewed.length > 0 && hearing.fates.of(raising, present);
      for (const { path } of asReviewed) {
        if (fate && fate.state !== "open") addTo(this.closedOn, path, { raising, fate });
        else addTo(this.bars, path, raising);
      }
    }
    for (const lineage of lineages)
      for (const override of lineage.overrides)
        for (const report of blockedReportsEndedBy(hearing, override, lineage))
          this.noteEnded(override, report);
  }

  /** Of a report that is purged, its withdrawal has the files, but not which of them were blocked. */
  private noteEnded(override: DecodedMember, report: DecodedMember | null): void {
    const { docket, version, asked } = this.hearing;
    const own = versionIn((report ?? override).record);
    const all = [...own.byPath.values()];
    const blocked = report ? docket.blockersOf(report).flatMap(({ cited }) => (cited ? [cited] : all)) : all;
    for (const entry of new Set(blocked)) {
      const { how, change } = counterpartOf(asked.facts, entry, own, version);
      if (change && (how === "same" || asked.facts.differInSpaceOnly(entry.new_id, change.new_id)))
        addTo(this.ended, change.path, override);
    }
  }

  of(shipped: FileChange): Coverage {
    const { path } = shipped;
    const as = (status: FileStatus, witnesses: DecodedMember[], reason: string | null = null): Coverage => ({
      path,
      status,
      witnesses,
      reason,
    });
    if (this.gate.ownFiles.has(path)) return as("ignored", []);
    const bars = this.bars.get(path);
    if (bars) return barredFile(this.hearing, path, bars);
    if (this.isIgnored(path)) return as("ignored", [], "The unreviewed_ok setting lists it.");

    const all = this.witnesses.of(path);
    const exempt =
      this.exempt.get(path)?.map((change) => ({ change, by: null, goal: stateAfter(change) })) ?? [];
    const blocked = all.filter(({ by }) => by.status === "blocked").reverse();
    const passing: Entry[] = [
      ...all.filter(({ by }) => by.status !== "blocked" && by.status !== "left_out").reverse(),
      ...exempt,
    ];
    let usable = passing.filter((entry) => !blocked.some((bar) => this.barsLink(bar, entry)));
    // After a withdrawal a review makes the file no better than overridden, so an approval comes first.
    const approvals = this.ended.has(path) ? usable.filter(({ by }) => by?.status === "approved") : [];
    if (approvals.length > 0 && this.match(shipped, approvals)) usable = approvals;
    let objected: Coverage | undefined;
    for (let match = this.bestMatch(shipped, usable); match; match = this.bestMatch(shipped, usable)) {
      const witnesses = membersOf(match.chain);
      const unfit = witnesses.find((member) => this.witnesses.objectionTo(member));
      if (!unfit) return this.coveredBy(path, match);
      const { status, reason } = this.witnesses.objectionTo(unfit) as Objected;
      objected ??= as(status, [unfit], reason);
      usable = usable.filter(({ by }) => by?.member !== unfit);
    }
    if (objected) return objected;
    const leftOut = all.filter(({ by }) => by.status === "left_out");
    const unread = leftOut
      .filter((entry) => this.match(shipped, [entry]))
      .map((entry) => leftOutFile(path, entry));
    if (unread[0]) return unread.find(({ needs }) => needs === "person") ?? unread[0];

    const sameText = blocked.filter(({ change }) => stateAfter(change) === stateAfter(shipped)).slice(0, 1);
    const through =
      sameText.length > 0 || blocked.length === 0
        ? sameText
        : this.match(shipped, [...usable, ...blocked])?.chain;
    const blockers = membersOf(through?.filter((entry) => statusBy(entry) === "blocked") ?? []);
    if (blockers.length > 0)
      return as("blocked", blockers, "Only a review that raised a blocker has seen this content.");
    const outrun = all.findLast(({ change, by }) => this.gate.isEarlierVersion(change, by.member, shipped));
    return outrun ? as("changed_since_review", [outrun.by.member]) : as("unreviewed", []);
  }

  /** A link of a chain is barred, as a whole file is, while a blocker that was raised on it is open. */
  private barsLink({ change, by: { member } }: Reviewed<Witness>, link: Entry): boolean {
    if (!sameChange(change, link.change)) return false;
    const { docket, fates } = this.hearing;
    const isOpenHere = (raising: Raising): boolean =>
      (raising.cited ?? change) === change &&
      fates.of(raising, this.hearing.presentFor(member)).state === "open";
    return docket.blockersOf(member).some(isOpenHere);
  }

  private match(shipped: FileChange, entries: readonly Entry[]): Match<Witness | null> | null {
    return exactMatch(shipped, entries) ?? this.hearing.asked.facts.carried(shipped, entries);
  }

  /** The match that needs the least: reviews alone if they will do, and overrides last. */
  private bestMatch(shipped: FileChange, entries: readonly Entry[]): Match<Witness | null> | null {
    const usable: Entry[] = [];
    for (const tier of TIERS) {
      const added = entries.filter((entry) => statusBy(entry) === tier);
      const match = added.length > 0 && usable.push(...added) > 0 ? this.match(shipped, [...usable]) : null;
      if (match) return match;
    }
    return null;
  }

  /** A chain is as good as its weakest link. A file that needs an approval or a withdrawal to lift its blocker is no better than that. */
  private coveredBy(path: string, { how, chain }: Match<Witness | null>): Coverage {
    const isMoved = chain.some(({ change }) => change.path !== path || this.witnesses.carried.has(change));
    const lifts =
      this.closedOn
        .get(path)
        ?.flatMap(({ fate }) =>
          fate.by?.record.kind === "approval" && fate.state === "accepted" ? [fate.by] : [],
        ) ?? [];
    const statuses: FileStatus[] = [
      how === "carried" || isMoved ? "carried" : "reviewed",
      ...chain.map(statusBy),
    ];
    const ended = this.ended.get(path) ?? [];
    // A person who approves the content afterwards has answered for it.
    const isApproved = (override: DecodedMember): boolean =>
      membersOf(chain).some(
        ({ record }) => record.kind === "approval" && record.reviewedAt >= override.record.reviewedAt,
      );
    const isLifted = lifts.length > 0 || !ended.every(isApproved);
    const status = worst(isLifted ? [...statuses, "overridden"] : statuses);
    return { path, status, witnesses: [...new Set([...membersOf(chain), ...lifts])], reason: null };
  }
}
