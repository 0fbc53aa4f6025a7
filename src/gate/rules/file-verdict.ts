import type { FileChange } from "../../git/diff.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import type { LeftOut } from "../../records/evidence.js";
import { groupBy } from "../../util/groups.js";
import { someOf } from "../../util/text.js";
import type { Search } from "../matching/chain.js";
import { exactMatch, type Match, type Reviewed, sameChange, stateAfter } from "../matching/chain.js";
import type { FileBlockers } from "./blockers.js";
import { type CoveringRecord, CoveringRecords, type Disqualification } from "./covering-records.js";
import type { Evaluation, JudgedFinding } from "./evaluation.js";
import { exemptChanges, exemptionMatcher } from "./exemptions.js";
import { type FileStatus, isPassing, worst } from "./file-status.js";
import type { GateQuestion, JudgedChange } from "./input.js";
import type { FindingOccurrence } from "./record-graph.js";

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
}

function idsOf(occurrences: readonly FindingOccurrence[]): string {
  return someOf([...new Set(occurrences.map(({ finding }) => finding.id))]);
}

/** The answer for a file that open blockers bar. */
export function blockedFile(
  evaluation: Evaluation,
  path: string,
  blockedBy: readonly FindingOccurrence[],
): FileVerdict {
  return {
    path,
    status: "blocked",
    decidedBy: [...new Set(blockedBy.map(({ review }) => review))],
    reason: `An open blocker stands against this content: ${idsOf(blockedBy)}.`,
    blockedBy: blockedBy.map((occurrence) =>
      evaluation.describe(occurrence, evaluation.contentFor(occurrence.review)),
    ),
  };
}

type Link = Reviewed<CoveringRecord | null>;

const TIERS = ["reviewed", "approved", "exempt", "unseen", "validated", "overridden"] as const;

const statusBy = ({ by }: Link): FileStatus =>
  by?.status === "left_out" ? "unreviewed" : (by?.status ?? "exempt");
const membersOf = (chain: readonly Link[]): ValidEntry[] => chain.flatMap(({ by }) => by?.entry ?? []);

function leftOutFile(path: string, { change, by: { entry } }: Reviewed<CoveringRecord>): FileVerdict {
  const { kind, terms } = entry.record;
  const needs = terms.leftOut.find((file) => file.path === change.path)?.needs;
  const isSubmodule = terms.notShown.some((file) => file.path === change.path && file.reason === "submodule");
  let reason = "No reviewer was shown this change, and no request can show it, so a person must read it.";
  if (needs === "review")
    reason = "The reviewers' request had no room for this change, so it needs a review of its own.";
  if (isSubmodule)
    reason =
      "No reviewer was shown this change, since the clone lacked that submodule. Fetch it with `git submodule update --init` and follow the review up, or have a person read it.";
  if (kind === "closeout")
    reason =
      "A closeout covers only the third review's files, their tests and --fixed, and no reviewer has seen this one.";
  return { path, status: "unreviewed", decidedBy: [entry], reason, needs };
}

/** Answers the gate's first question for each file, and lets the second, an open blocker, overrule it. */
export class FileEvaluator {
  readonly decidedBy: CoveringRecords;
  private readonly needsNoReview: (path: string) => boolean;
  private readonly exempt: Map<string, FileChange[]>;

  constructor(
    private readonly evaluation: Evaluation,
    change: JudgedChange,
    private readonly gate: GateQuestion,
    /** The changed files that are the tools' own. */
    ownFiles: ReadonlySet<string>,
    private readonly blocks: FileBlockers,
  ) {
    const { settings } = evaluation.input.policy;
    this.needsNoReview = exemptionMatcher(settings);
    this.exempt = groupBy(exemptChanges(settings, gate.commits), ({ path }) => path);
    const isIgnored = (path: string): boolean => ownFiles.has(path) || this.needsNoReview(path);
    this.decidedBy = new CoveringRecords(evaluation, change, gate.relations, isIgnored);
  }

  of(shipped: FileChange): FileVerdict {
    const { path } = shipped;
    const { evaluation, blocks, gate } = this;
    const brought = blocks.onLines.get(path);
    const blockedBy = blocks.onContent.get(path) ?? (this.needsNoReview(path) ? brought : undefined);
    if (blockedBy) return blockedFile(evaluation, path, blockedBy);
    if (this.needsNoReview(path))
      return { path, status: "ignored", decidedBy: [], reason: "The unreviewed_ok setting lists it." };

    const all = this.decidedBy.of(path);
    const covered = this.byRecords(shipped, all);
    const isCovered = isPassing(covered.status, false);
    if (brought && (isCovered || gate.relations.change.landed)) return blockedFile(evaluation, path, brought);
    // The file needs a review anyway, and that review is asked about the blocker.
    if (brought && covered.status === "unreviewed") {
      const reason = `It brings along the lines of an open blocker, which its review has to answer: ${idsOf(brought)}.`;
      return { ...covered, reason: covered.reason ?? reason };
    }
    if (!isCovered) return covered;
    if (!covered.decidedBy.some((entry) => gate.relations.isLate(entry))) return covered;
    const inTime = this.byRecords(
      shipped,
      all.filter(({ by }) => !gate.relations.isLate(by.entry)),
    );
    return isPassing(inTime.status, gate.strict) ? inTime : { ...covered, late: true };
  }

  /** The best chain that nothing speaks against, or else why there is none. */
  private byRecords(shipped: FileChange, all: readonly Reviewed<CoveringRecord>[]): FileVerdict {
    const { path } = shipped;
    const exempt = this.exempt.get(path)?.map((change) => ({ change, by: null })) ?? [];
    const blocked = all.filter(({ by }) => by.status === "blocked").reverse();
    const passing: Link[] = [
      ...all.filter(({ by }) => by.status !== "blocked" && by.status !== "left_out").reverse(),
      ...exempt,
    ];
    let usable = passing.filter((reviewedFile) => !blocked.some((bar) => this.barsLink(bar, reviewedFile)));
    // After a withdrawal a review makes the file no better than overridden, so an approval comes first.
    const approvals = this.blocks.ended.has(path) ? usable.filter(({ by }) => by?.status === "approved") : [];
    if (approvals.length > 0 && this.search(shipped, approvals).match) usable = approvals;

    let objected: FileVerdict | undefined;
    for (let match = this.bestMatch(shipped, usable); match; match = this.bestMatch(shipped, usable)) {
      const unfit = membersOf(match.chain).find((entry) => this.decidedBy.objectionTo(entry));
      if (!unfit) return this.coveredBy(path, match);
      objected ??= { path, decidedBy: [unfit], ...(this.decidedBy.objectionTo(unfit) as Disqualification) };
      usable = usable.filter(({ by }) => by?.entry !== unfit);
    }
    if (this.gate.needsNoReasons) return { path, status: "unreviewed", decidedBy: [], reason: null };
    return objected ?? this.uncovered(shipped, all, usable);
  }

  private uncovered(
    shipped: FileChange,
    all: readonly Reviewed<CoveringRecord>[],
    usable: readonly Link[],
  ): FileVerdict {
    const { path } = shipped;
    const unread = all
      .filter(
        (reviewedFile) => reviewedFile.by.status === "left_out" && this.search(shipped, [reviewedFile]).match,
      )
      .map((reviewedFile) => leftOutFile(path, reviewedFile));
    if (unread[0]) return unread.find(({ needs }) => needs === "person") ?? unread[0];

    const blocked = all.filter(({ by }) => by.status === "blocked").reverse();
    const sameText = blocked.filter(({ change }) => stateAfter(change) === stateAfter(shipped)).slice(0, 1);
    const through =
      sameText.length > 0 || blocked.length === 0
        ? sameText
        : this.search(shipped, [...usable, ...blocked]).match?.chain;
    const blockers = membersOf(through?.filter((reviewedFile) => statusBy(reviewedFile) === "blocked") ?? []);
    const reason = "Only a review that raised a blocker has seen this content.";
    if (blockers.length > 0) return { path, status: "blocked", decidedBy: blockers, reason };

    const { relations } = this.gate;
    const outrun = all.findLast(({ change, by }) => relations.isEarlierVersion(change, by.entry, shipped));
    if (!outrun) return { path, status: "unreviewed", decidedBy: [], reason: null };
    const { limit } = this.search(shipped, usable);
    return { path, status: "changed_since_review", decidedBy: [outrun.by.entry], reason: limit };
  }

  /** A link of a chain is barred, as a whole file is, while a blocker that was raised on it is open. */
  private barsLink({ change, by: { entry } }: Reviewed<CoveringRecord>, link: Link): boolean {
    if (!sameChange(change, link.change)) return false;
    const { graph, resolver } = this.evaluation;
    const isOpenHere = (occurrence: FindingOccurrence): boolean =>
      (occurrence.cited ?? change) === change &&
      resolver.of(occurrence, this.evaluation.contentFor(entry)).state === "open";
    return graph.blockersOf(entry).some(isOpenHere);
  }

  private search(shipped: FileChange, entries: readonly Link[]): Search<CoveringRecord | null> {
    const match = exactMatch(shipped, entries);
    return match ? { match, limit: null } : this.evaluation.input.facts.carried(shipped, entries);
  }

  /** The match that needs the least: reviews alone if they will do, and overrides last. */
  private bestMatch(shipped: FileChange, entries: readonly Link[]): Match<CoveringRecord | null> | null {
    let usable: Link[] = [];
    for (const tier of TIERS) {
      const added = entries.filter((reviewedFile) => statusBy(reviewedFile) === tier);
      if (added.length === 0) continue;
      usable = [...usable, ...added];
      const { match } = this.search(shipped, usable);
      if (match) return match;
    }
    return null;
  }

  /** A chain is as good as its weakest link. A file that needs an approval or a withdrawal to lift its blocker is no better than that. */
  private coveredBy(path: string, { how, chain }: Match<CoveringRecord | null>): FileVerdict {
    const isMoved = chain.some(({ change }) => change.path !== path || this.decidedBy.carried.has(change));
    const lifts =
      this.blocks.closed
        .get(path)
        ?.flatMap(({ resolution }) =>
          resolution.by?.record.kind === "approval" && resolution.state === "accepted" ? [resolution.by] : [],
        ) ?? [];
    const statuses: FileStatus[] = [
      how === "carried" || isMoved ? "carried" : "reviewed",
      ...chain.map(statusBy),
    ];
    const ended = this.blocks.ended.get(path) ?? [];
    // A person who approves the content afterwards has answered for it.
    const isApproved = (override: ValidEntry): boolean =>
      membersOf(chain).some(
        ({ record }) => record.kind === "approval" && record.reviewedAt >= override.record.reviewedAt,
      );
    const isLifted = lifts.length > 0 || !ended.every(isApproved);
    const status = worst(isLifted ? [...statuses, "overridden"] : statuses);
    return { path, status, decidedBy: [...new Set([...membersOf(chain), ...lifts])], reason: null };
  }
}
