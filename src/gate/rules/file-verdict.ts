/**
 * A changed file is blocked if an open blocker stands on its content (blockers.ts). One that only brings blocked lines
 * along is blocked once it would otherwise pass, or has landed; until then it just needs its review. Any other file
 * passes if a chain of records leads from its old content to its new, and the weakest record of the best chain gives
 * its status.
 *
 * Say a branch takes `a.js` from v0 to v2. Review 1 passed v0 to v1, and a person approved v1 to v2. That is a chain,
 * so the file is `approved`. With review 1 alone there is none, and the file is `changed_since_review`.
 */

import type { FileChange } from "../../git/diff.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import { speaksFor } from "../../ledger/trust.js";
import type { LeftOut } from "../../records/evidence.js";
import type { LedgerRecord } from "../../records/record.js";
import { exemptionMatcher } from "../../settings/patterns.js";
import type { Approvals } from "../../settings/rules.js";
import { groupBy } from "../../util/groups.js";
import { someOf } from "../../util/text.js";
import type { Match, Reviewed, Search } from "../matching/chain.js";
import { exactMatch, sameChange, stateAfter } from "../matching/chain.js";
import type { Approved } from "./approvals.js";
import { approvalsOf } from "./approvals.js";
import type { FileBlockers } from "./blockers.js";
import type { CoveringRecord, Disqualification } from "./covering-records.js";
import { CoveringRecords } from "./covering-records.js";
import type { Evaluation } from "./evaluation.js";
import { exemptChanges } from "./exemptions.js";
import type { FileStatus } from "./file-status.js";
import { isPassing, worst } from "./file-status.js";
import type { GateQuestion, JudgedChange } from "./input.js";
import type { JudgedFinding } from "./judged-finding.js";
import type { FindingOccurrence } from "./record-graph.js";
import { withUnmetRule } from "./unmet.js";

export interface FileVerdict {
  path: string;
  status: FileStatus;
  /** The records that decide it, the last one foremost. */
  decidedBy: ValidEntry[];
  /** Why it fails, or needs no review, where the status does not say it all. */
  reason: string | null;
  /** The open blockers that stand against this very content. */
  blockedBy?: JudgedFinding[];
  /** A record has this very content, and left it out. It says what could cover it. */
  needs?: LeftOut["needs"];
  /** It passes by a record that was made after the change had landed. */
  late?: boolean;
  /** Set where a rule wants approvals. */
  approved?: Approved;
  /** It has its review, and would pass with them. */
  lacksOnlyApprovals?: boolean;
  /** The end of its reason: the rule that it misses, what is missing, and who can supply that. */
  rule?: string;
}

/** One reviewed change of the file. With no record, it is a commit that the `exempt` setting passes. */
type Link = Reviewed<CoveringRecord | null>;
type RecordLink = Reviewed<CoveringRecord>;

/** From the strongest evidence to the weakest. */
const TIERS = ["reviewed", "approved", "exempt", "unseen", "validated", "overridden"] as const;

function statusOf({ by }: Link): FileStatus {
  if (!by) return "exempt";
  return by.status === "left_out" ? "unreviewed" : by.status;
}

function recordsOf(chain: readonly Link[]): ValidEntry[] {
  return chain.flatMap(({ by }) => by?.entry ?? []);
}

function idsOf(occurrences: readonly FindingOccurrence[]): string {
  return someOf([...new Set(occurrences.map(({ finding }) => finding.id))]);
}

export function unreviewedFile(path: string): FileVerdict {
  return { path, status: "unreviewed", decidedBy: [], reason: null };
}

export function blockedFile(
  evaluation: Evaluation,
  path: string,
  blockers: readonly FindingOccurrence[],
): FileVerdict {
  return {
    path,
    status: "blocked",
    decidedBy: [...new Set(blockers.map(({ review }) => review))],
    reason: `An open blocker stands against this content: ${idsOf(blockers)}.`,
    blockedBy: blockers.map((occurrence) => evaluation.describe(occurrence)),
  };
}

function whyLeftOut({ kind, terms }: LedgerRecord, path: string, needs: FileVerdict["needs"]): string {
  if (kind === "closeout")
    return "The test run after the last fix covers only the third review's files, their tests and --fixed, and no reviewer has seen this one.";
  if (terms.notShown.some((file) => file.path === path && file.reason === "submodule"))
    return "No reviewer was shown this change, since the clone lacked that submodule. Fetch it with `git submodule update --init` and follow the review up, or have a person read it.";
  if (needs === "review")
    return "The reviewers' request had no room for this change, so it needs a review of its own.";
  return "No reviewer was shown this change, and no request can show it, so a person must read it.";
}

function leftOutFile(path: string, { change, by: { entry } }: RecordLink): FileVerdict {
  const needs = entry.record.terms.leftOut.find((file) => file.path === change.path)?.needs;
  return {
    path,
    status: "unreviewed",
    decidedBy: [entry],
    reason: whyLeftOut(entry.record, change.path, needs),
    needs,
  };
}

export class FileEvaluator {
  readonly records: CoveringRecords;
  private readonly isUnreviewedOk: (path: string) => boolean;
  private readonly exempt: Map<string, FileChange[]>;

  constructor(
    private readonly evaluation: Evaluation,
    change: JudgedChange,
    private readonly gate: GateQuestion,
    /** The changed files that are the tools' own. */
    toolOwnedPaths: ReadonlySet<string>,
    private readonly blockers: FileBlockers,
  ) {
    const { settings } = evaluation.input.policy;
    this.isUnreviewedOk = exemptionMatcher(settings);
    this.exempt = groupBy(exemptChanges(settings, gate.commits), ({ path }) => path);
    const isIgnored = (path: string): boolean => toolOwnedPaths.has(path) || this.isUnreviewedOk(path);
    this.records = new CoveringRecords(evaluation, change, gate.relations, isIgnored);
  }

  verdictOn(shipped: FileChange): FileVerdict {
    const requirement = this.evaluation.input.policy.rules.of(shipped.path);
    const verdict = this.withApprovals(this.byReviews(shipped), shipped, requirement.approvals);
    return this.gate.needsNoReasons
      ? verdict
      : withUnmetRule(verdict, shipped, requirement, this.gate.advice);
  }

  private withApprovals(
    verdict: FileVerdict,
    shipped: FileChange,
    wanted: readonly Approvals[],
  ): FileVerdict {
    if (wanted.length === 0) return verdict;
    const links = this.records
      .of(shipped.path)
      .filter(({ by }) => !this.records.disqualificationOf(by.entry));
    const among = (some: readonly RecordLink[]): Approved =>
      approvalsOf(wanted, some, verdict.decidedBy, (own) => {
        const chain = this.search(shipped, own).match?.chain;
        return chain && recordsOf(chain);
      });
    const inTime = among(links.filter(({ by }) => !this.gate.relations.isLate(by.entry)));
    const approved = inTime.missing.length === 0 ? inTime : among(links);
    if (!isPassing(verdict.status, false)) return { ...verdict, approved };
    // The proof names the review too, where an approval has overruled it.
    const isOverruled = verdict.decidedBy.at(-1)?.record.kind === "approval";
    const proof = [...approved.records, ...(isOverruled ? this.reviewsOverruled(shipped, links) : [])];
    if (approved.missing.length > 0)
      return {
        ...verdict,
        status: "unapproved",
        reason: null,
        late: undefined,
        approved,
        lacksOnlyApprovals: true,
      };
    return {
      ...verdict,
      ...(verdict.status === "ignored" && { status: "approved", reason: null }),
      ...(approved !== inTime && { late: true }),
      decidedBy: [...proof.filter((entry) => !verdict.decidedBy.includes(entry)), ...verdict.decidedBy],
      approved,
    };
  }

  private byReviews(shipped: FileChange): FileVerdict {
    const { path } = shipped;
    const onContent = this.blockers.onContent.get(path);
    if (onContent) return blockedFile(this.evaluation, path, onContent);

    const onLines = this.blockers.onLines.get(path);
    if (this.isUnreviewedOk(path)) {
      if (onLines) return blockedFile(this.evaluation, path, onLines);
      return { path, status: "ignored", decidedBy: [], reason: "The unreviewed_ok setting lists it." };
    }

    const all = this.records.of(path);
    const links = all.filter(({ by }) => this.mayCover(by.entry, shipped, all));
    const verdict = this.byRecords(shipped, links);
    if (onLines) return this.withBlockedLines(verdict, onLines);
    return isPassing(verdict.status, false) ? this.preferringRecordsInTime(shipped, links, verdict) : verdict;
  }

  /** A file that still needs a review is not called blocked, since that review will be asked about the blocker. */
  private withBlockedLines(verdict: FileVerdict, blockers: readonly FindingOccurrence[]): FileVerdict {
    const isPastReview = isPassing(verdict.status, false) || this.gate.relations.change.landed;
    if (isPastReview) return blockedFile(this.evaluation, verdict.path, blockers);
    if (verdict.status !== "unreviewed") return verdict;
    const reason = `It brings along the lines of an open blocker, which its review has to answer: ${idsOf(blockers)}.`;
    return { ...verdict, reason: verdict.reason ?? reason };
  }

  /** A pass is marked late only if it cannot do without a record that was made after the change had landed. */
  private preferringRecordsInTime(
    shipped: FileChange,
    links: readonly RecordLink[],
    passed: FileVerdict,
  ): FileVerdict {
    const { relations, strict } = this.gate;
    if (!passed.decidedBy.some((entry) => relations.isLate(entry))) return passed;
    const inTime = this.byRecords(
      shipped,
      links.filter(({ by }) => !relations.isLate(by.entry)),
    );
    return isPassing(inTime.status, strict) ? inTime : { ...passed, late: true };
  }

  /** Takes the best chain. If one of its records is disqualified, that record is left out and the search starts again. */
  private byRecords(shipped: FileChange, links: readonly RecordLink[]): FileVerdict {
    const { path } = shipped;
    let usable = this.usableLinks(shipped, links);
    let firstRefusal: FileVerdict | undefined;
    while (true) {
      const match = this.bestMatch(shipped, usable);
      if (!match) break;
      const unfit = recordsOf(match.chain).find((entry) => this.records.disqualificationOf(entry));
      if (!unfit) return this.coveredBy(path, match);
      firstRefusal ??= {
        path,
        decidedBy: [unfit],
        ...(this.records.disqualificationOf(unfit) as Disqualification),
      };
      usable = usable.filter(({ by }) => by?.entry !== unfit);
    }
    if (this.gate.needsNoReasons) return unreviewedFile(path);
    return firstRefusal ?? this.whyUncovered(shipped, links, usable);
  }

  /** The links that a chain may be made of, the newest first. */
  private usableLinks(shipped: FileChange, links: readonly RecordLink[]): Link[] {
    const blocked = links.filter(({ by }) => by.status === "blocked");
    const passing = links.filter(({ by }) => by.status !== "blocked" && by.status !== "left_out");
    const exempt = this.exempt.get(shipped.path)?.map((change): Link => ({ change, by: null })) ?? [];
    const usable = [...passing.toReversed(), ...exempt].filter(
      (link) => !blocked.some((other) => sameChange(other.change, link.change) && this.hasOpenBlocker(other)),
    );
    if (!this.blockers.ended.has(shipped.path)) return usable;

    // Once a report that blocked this content is withdrawn, a review gives only `overridden`, so an approval is better.
    const approvals = usable.filter(({ by }) => by?.status === "approved");
    return approvals.length > 0 && this.search(shipped, approvals).match ? approvals : usable;
  }

  /** An approval stands in for a review only if its signer may decide. Where a rule wants both, it can only overrule one. */
  private mayCover(entry: ValidEntry, shipped: FileChange, links: readonly RecordLink[]): boolean {
    const { policy } = this.evaluation.input;
    if (!speaksFor(policy, entry, [shipped.path])) return false;
    const wantsBoth = policy.rules.of(shipped.path).approvals.length > 0;
    return entry.record.kind !== "approval" || !wantsBoth || this.reviewsOverruled(shipped, links).length > 0;
  }

  /** The reviews that have had this very change before them, whatever they made of it. */
  private reviewsOverruled(shipped: FileChange, links: readonly RecordLink[]): ValidEntry[] {
    const reviews = links.filter(({ by }) => by.entry.record.kind !== "approval");
    return recordsOf(this.search(shipped, reviews.toReversed()).match?.chain ?? []);
  }

  /** Another record's pass of the same change is no way round a blocker on it. */
  private hasOpenBlocker({ change, by: { entry } }: RecordLink): boolean {
    const { graph, resolver } = this.evaluation;
    return graph
      .blockersOf(entry)
      .filter(({ cited }) => cited === null || cited === change)
      .some((occurrence) => resolver.of(occurrence, this.evaluation.contentFor(entry)).state === "open");
  }

  /** The chain that needs the least: reviews alone if they will do, and overrides last. */
  private bestMatch(shipped: FileChange, links: readonly Link[]): Match<CoveringRecord | null> | null {
    let allowed: Link[] = [];
    for (const tier of TIERS) {
      const ofTier = links.filter((link) => statusOf(link) === tier);
      if (ofTier.length === 0) continue;
      allowed = [...allowed, ...ofTier];
      const { match } = this.search(shipped, allowed);
      if (match) return match;
    }
    return null;
  }

  private search(shipped: FileChange, links: readonly Link[]): Search<CoveringRecord | null> {
    const match = exactMatch(shipped, links);
    return match ? { match, limit: null } : this.evaluation.input.facts.carried(shipped, links);
  }

  /** A chain is as good as its weakest link, and no better than `overridden` if a person had to lift a blocker. */
  private coveredBy(path: string, { how, chain }: Match<CoveringRecord | null>): FileVerdict {
    const isRenamed = chain.some(({ change }) => change.path !== path || this.records.carried.has(change));
    const statuses: FileStatus[] = [
      how === "carried" || isRenamed ? "carried" : "reviewed",
      ...chain.map(statusOf),
    ];
    const records = recordsOf(chain);

    const approvalsOverBlockers: ValidEntry[] = [];
    for (const {
      resolution: { state, by },
    } of this.blockers.closed.get(path) ?? [])
      if (state === "accepted" && by?.record.kind === "approval") approvalsOverBlockers.push(by);
    // A person who approves the content after a withdrawal has answered for it.
    const isApprovedSince = (withdrawal: ValidEntry): boolean =>
      records.some(
        ({ record }) => record.kind === "approval" && record.reviewedAt >= withdrawal.record.reviewedAt,
      );
    const needsWithdrawal = !(this.blockers.ended.get(path) ?? []).every(isApprovedSince);
    if (approvalsOverBlockers.length > 0 || needsWithdrawal) statuses.push("overridden");

    return {
      path,
      status: worst(statuses),
      decidedBy: [...new Set([...records, ...approvalsOverBlockers])],
      reason: null,
    };
  }

  /** The nearest miss: a record left the file out, only a blocked review saw it, or it has changed since a review. */
  private whyUncovered(
    shipped: FileChange,
    links: readonly RecordLink[],
    usable: readonly Link[],
  ): FileVerdict {
    const { path } = shipped;
    const leftOut = links
      .filter((link) => link.by.status === "left_out" && this.search(shipped, [link]).match)
      .map((link) => leftOutFile(path, link));
    if (leftOut[0]) return leftOut.find(({ needs }) => needs === "person") ?? leftOut[0];

    const blockedReviews = this.blockedReviewsOf(shipped, links, usable);
    if (blockedReviews.length > 0) {
      const reason = "Only a review that raised a blocker has seen this content.";
      return { path, status: "blocked", decidedBy: blockedReviews, reason };
    }

    const earlier = links.findLast(({ change, by }) =>
      this.gate.relations.isEarlierVersion(change, by.entry, shipped),
    );
    if (!earlier) return unreviewedFile(path);
    const { limit } = this.search(shipped, usable);
    return { path, status: "changed_since_review", decidedBy: [earlier.by.entry], reason: limit };
  }

  /** The blocked reviews that would have covered the file, had they passed. */
  private blockedReviewsOf(
    shipped: FileChange,
    links: readonly RecordLink[],
    usable: readonly Link[],
  ): ValidEntry[] {
    const blocked = links.filter(({ by }) => by.status === "blocked").toReversed();
    if (blocked.length === 0) return [];
    const ofSameText = blocked.find(({ change }) => stateAfter(change) === stateAfter(shipped));
    if (ofSameText) return [ofSameText.by.entry];
    const chain = this.search(shipped, [...usable, ...blocked]).match?.chain ?? [];
    return recordsOf(chain.filter((link) => statusOf(link) === "blocked"));
  }
}
