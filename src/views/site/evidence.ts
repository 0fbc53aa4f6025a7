// What the audit adds to the ledger: the records as they were written, and what this clone lacks.

import { type AuditDetails, auditIn } from "../../audit/ledger/audit.js";
import type { Tampered } from "../../audit/ledger/context.js";
import type { AuditProblem, AuditResult } from "../../audit/ledger/result.js";
import { forEachJudged, type JudgedLineage } from "../../gate/judge-ledger.js";
import { shortRefName } from "../../git/refs.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { LedgerEntry } from "../../ledger/lineage.js";
import { indexLedger } from "../../ledger/read/find.js";
import { addOutlines } from "../../ledger/read/outlines.js";
import { type RecordFile, RecordFileSet } from "../../ledger/read/store.js";
import { unseenWarnings } from "../../ledger/read/visibility.js";
import { parseRecordName } from "../../records/name.js";
import { groupBy } from "../../util/groups.js";
import { fileName, sortedUnique } from "../../util/paths.js";
import { summarizeGoal } from "../browse/advice.js";
import { timelineOf } from "../browse/timeline.js";
import { adoptWithdrawals } from "../export/withdrawals.js";

export interface RecordAudit {
  problems: AuditProblem[];
  /** What would be a problem in a complete clone. */
  unfetched: AuditProblem[];
  warnings: string[];
  /** The altered copies that it is shown in place of. */
  replaces: Tampered["altered"];
}

/** A lineage with records that only some other branch's history holds, so that no command counts them here. */
export interface Uncounted {
  subject: string;
  lineagePrefix: string;
  records: number;
  isBlocked: boolean;
  branches: string[];
}

export interface SiteEvidence {
  audit: AuditResult;
  /** The ledger's records, each as it was written. */
  index: RecordFileSet;
  filesOf(lineagePrefix: string): readonly RecordFile[];
  auditOf(entry: LedgerEntry): RecordAudit;
  /** What kinds of thing this clone cannot see. */
  blindSpots: string[];
  unfetched: AuditProblem[];
  /** By lineage, the blocked ones first. */
  uncounted: Map<string, Uncounted>;
}

/** Finding a commit's branches walks the history. */
const MOST_TRACED = 200;

/** A record's file name outlives a move of its folder. That of a shared file is not unique, so it goes by its path. */
export function recordKey(path: string): string {
  return parseRecordName(path) ? fileName(path) : path;
}

function auditByRecord({ result, unfetched, tampered }: AuditDetails): SiteEvidence["auditOf"] {
  const [problems, lacks] = [result.problems, unfetched].map((all) =>
    groupBy(all, ({ path }) => recordKey(path)),
  );
  const copies = new Map(tampered.map(({ original, altered }) => [original.blob, altered]));
  const mentions = result.warnings.flatMap((warning) =>
    [...new Set(warning.match(/[^\s`]+\.md\b/g))].map((path) => ({ path, warning })),
  );
  const warnings = groupBy(mentions, ({ path }) => recordKey(path));
  return ({ path, anchors, blob }) => ({
    problems: [recordKey(path), ...anchors.map(({ ref }) => ref)].flatMap(
      (name) => problems?.get(name) ?? [],
    ),
    unfetched: lacks?.get(recordKey(path)) ?? [],
    warnings: warnings.get(recordKey(path))?.map(({ warning }) => warning) ?? [],
    replaces: copies.get(blob) ?? [],
  });
}

async function uncountedIn(ledger: Ledger, index: RecordFileSet, audit: AuditDetails): Promise<Uncounted[]> {
  const strays = audit.records.map(({ copy }) => copy).filter((copy) => !index.has(copy));
  if (strays.length === 0) return [];
  const byLineage = groupBy(strays, ({ lineagePrefix }) => lineagePrefix);
  const whole = new RecordFileSet();
  const counted = index.byLineage();
  for (const [prefix, copies] of byLineage)
    for (const copy of [...(counted.get(prefix) ?? []), ...copies]) whole.adopt(copy);

  const found: Uncounted[] = [];
  const branchesOf = (copies: readonly RecordFile[]): string[] => {
    const { history } = audit;
    const arrivals = found.length < MOST_TRACED ? copies.flatMap((copy) => history.arrivalsOf(copy)) : [];
    return sortedUnique(
      arrivals.flatMap(({ commit }) => history.tipsAfter(commit)).map(({ ref }) => shortRefName(ref)),
    );
  };
  const note = (judged: JudgedLineage): void => {
    const { newest, blockers, successors } = summarizeGoal(judged, timelineOf(judged));
    if (!newest) return;
    const { lineagePrefix } = newest.entry;
    const copies = byLineage.get(lineagePrefix) ?? [];
    found.push({
      subject: newest.summary.subject ?? "",
      lineagePrefix,
      records: copies.length,
      isBlocked: blockers.length > 0 && successors.length === 0,
      branches: branchesOf(copies),
    });
  };
  await addOutlines(ledger.repo, whole.files());
  await forEachJudged(ledger, note, { index: whole });
  return found.sort((left, right) => Number(right.isBlocked) - Number(left.isBlocked));
}

export async function gatherEvidence(ledger: Ledger): Promise<SiteEvidence> {
  const details = await auditIn(ledger.repo);
  const index = await indexLedger(ledger);
  // An altered copy gets no page, since its original's says what happened to it.
  for (const { copy } of details.tampered.flatMap(({ altered }) => altered)) index.remove(copy);
  await adoptWithdrawals(
    ledger,
    index,
    details.records.map(({ copy }) => copy),
  );
  const files = index.byLineage();
  return {
    audit: details.result,
    index,
    filesOf: (prefix) => files.get(prefix) ?? [],
    auditOf: auditByRecord(details),
    blindSpots: unseenWarnings(ledger),
    unfetched: details.unfetched,
    uncounted: new Map((await uncountedIn(ledger, index, details)).map((one) => [one.lineagePrefix, one])),
  };
}

export function lacksEvidence({ blindSpots, unfetched, uncounted }: SiteEvidence): boolean {
  return blindSpots.length + unfetched.length + uncounted.size > 0;
}
