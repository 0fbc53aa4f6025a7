import type { FileChange } from "../git/diff.js";
import type { Repository } from "../git/repository.js";
import { ABSENT_MODE } from "../git/tree.js";
import { resolveVerdict, type Verdict } from "../judge/verdict.js";
import type { DecodedMember, Lineage } from "../ledger/lineage.js";
import { snapshotOf } from "../record/record.js";
import { mayCloseOut, type Settings } from "../settings/settings.js";
import { type Match, matchChange, type Reviewed, sameChange } from "../snapshot/match.js";
import { addTo } from "../support/groups.js";

/** From the best to the worst. */
const FILE_STATUSES = [
  "ignored",
  "reviewed",
  "carried",
  "approved",
  "validated",
  "overridden",
  "changed_since_review",
  "unreviewed",
  "blocked",
] as const;

export type FileStatus = (typeof FILE_STATUSES)[number];

export function worst(statuses: readonly FileStatus[]): FileStatus {
  return FILE_STATUSES.findLast((status) => statuses.includes(status)) ?? "ignored";
}

/** `strict` also fails content that no reviewer passed and no person approved. */
export function isPassing(status: FileStatus, strict: boolean): boolean {
  return FILE_STATUSES.indexOf(status) <= FILE_STATUSES.indexOf(strict ? "approved" : "overridden");
}

/** A record, as evidence. */
export interface Witness {
  member: DecodedMember;
  lineage: Lineage;
  verdict: Verdict;
  status: "reviewed" | "approved" | "validated" | "overridden" | "blocked";
}

type Entry = Reviewed<Witness>;

function witnessOf(member: DecodedMember, lineage: Lineage, settings: Settings): Witness | null {
  const { record } = member;
  const verdict = resolveVerdict(member, lineage);
  const as = (status: Witness["status"]): Witness => ({ member, lineage, verdict, status });
  if (!record.annex || record.authority.mode !== "delivery") return null;
  if (verdict.open_findings.length > 0) return as("blocked");
  if (!verdict.passes) return null;
  if (record.kind === "review-report") return as(verdict.overridden ? "overridden" : "reviewed");
  if (record.kind === "approval") return as("approved");
  if (record.kind !== "closeout") return null;
  const followsThird = lineage.reports.some(
    ({ sha256, record: report }) => report.ordinal === 3 && sha256 === record.result.report_sha256,
  );
  return followsThird && mayCloseOut(settings, record.result.validation.command) ? as("validated") : null;
}

/** Each path's manifest entries, oldest first within a lineage. */
export function entriesByPath(
  lineages: readonly Lineage[],
  settings: Settings,
  paths: ReadonlySet<string>,
): Map<string, Entry[]> {
  const entries = new Map<string, Entry[]>();
  for (const lineage of lineages) {
    for (const member of lineage.records) {
      const by = witnessOf(member, lineage, settings);
      const snapshot = snapshotOf(member.record);
      for (const change of by && snapshot.mode === "delivery" ? snapshot.manifest : []) {
        if (by && paths.has(change.path)) addTo(entries, change.path, { change, by });
      }
    }
  }
  return entries;
}

export interface Coverage {
  status: FileStatus;
  /** The records that decide it, the last one foremost. */
  witnesses: Witness[];
}

const TIERS = ["reviewed", "approved", "validated", "overridden"] as const;

/** Where the changes under judgement stand in time. */
export interface Timing {
  /** The base has taken this lineage in already, so it can cover only an identical change, and is not worth a merge. */
  isSpent(lineage: Lineage): boolean;
  /** This entry is a review of an earlier version of the shipped change, and not of some other change to the file. */
  isEarlierVersion(entry: Entry, shipped: FileChange): boolean;
  /** Wider changes that one is part of. */
  widen?(change: FileChange): FileChange[];
}

/** The status of one shipped change. */
export async function coverageOf(
  repo: Repository,
  shipped: FileChange,
  all: readonly Entry[],
  { isSpent, isEarlierVersion }: Timing,
): Promise<Coverage> {
  const entries = all.filter(({ change, by }) => !isSpent(by.lineage) || sameChange(change, shipped));
  const covers = async (entry: Entry): Promise<boolean> =>
    (shipped.new_mode !== ABSENT_MODE && entry.change.new_id === shipped.new_id) ||
    (await matchChange(repo, shipped, [entry])) !== null;

  const blocked = entries.filter(({ by }) => by.status === "blocked");
  for (const lineage of new Set(blocked.map(({ by }) => by.lineage))) {
    for (const entry of entries.filter(({ by }) => by.lineage === lineage).reverse()) {
      if (!(await covers(entry))) continue;
      if (entry.by.status === "blocked") return { status: "blocked", witnesses: [entry.by] };
      break;
    }
  }

  // A link of a chain is barred, as a whole file is, when its newest record in some lineage is blocked.
  const isLatest = (entry: Entry): boolean =>
    entry ===
    entries.findLast(({ by, change }) => by.lineage === entry.by.lineage && sameChange(change, entry.change));
  const barred = blocked.filter(isLatest);
  const open = entries
    .filter(({ change }) => !barred.some((bar) => sameChange(bar.change, change)))
    .reverse();
  let usable: Entry[] = [];
  for (const tier of TIERS) {
    const added = open.filter(({ by }) => by.status === tier);
    usable = [...usable, ...added];
    const match = added.length > 0 ? await matchChange(repo, shipped, usable) : null;
    if (match) return coveredBy(match);
  }
  const throughBlocked = barred.length > 0 ? await matchChange(repo, shipped, [...usable, ...barred]) : null;
  const blockers = throughBlocked?.chain.map(({ by }) => by).filter(({ status }) => status === "blocked");
  if (blockers) return { status: "blocked", witnesses: blockers };

  const outrun = entries.findLast((entry) => isEarlierVersion(entry, shipped));
  return { status: outrun ? "changed_since_review" : "unreviewed", witnesses: outrun ? [outrun.by] : [] };
}

/** A chain is as good as its weakest link. */
function coveredBy({ how, chain }: Match<Witness>): Coverage {
  const witnesses = chain.map(({ by }) => by);
  return {
    status: worst([how === "carried" ? "carried" : "reviewed", ...witnesses.map(({ status }) => status)]),
    witnesses,
  };
}
