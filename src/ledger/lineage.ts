/**
 * A lineage is the records of one goal or subject. This decides which of them count, and in what order: the first
 * bytes outrank an edited copy, a withdrawn record counts for nothing, and two different reports of one run are a fork
 * until a person lets one stand.
 *
 * Say two clones each write a review 2 of one goal. Once they meet, both are `forked`. After `override --stands` on
 * one, it `stands`, and the other is `set_aside`.
 */

import type { Override } from "../records/decisions/schema.js";
import type { LedgerRecord, OverrideRecord, ReportRecord } from "../records/record.js";
import { storageOf } from "../records/registry.js";
import { groupBy } from "../util/groups.js";
import { compareUtf8, fileName } from "../util/paths.js";
import type { RecordFile, StoredRecord } from "./read/store.js";

/** How a stored record stands among the others of its lineage. */
export type Standing =
  | "stands"
  /** One of two different records for one run. */
  | "forked"
  /** The side of a fork that an override decided against. */
  | "set_aside"
  | "withdrawn"
  /** An altered copy of a record. Its anchor, or history, still holds the original. */
  | "outranked"
  | "damaged";

export interface LedgerEntry extends StoredRecord {
  standing: Standing;
}

export interface ValidEntry<R extends LedgerRecord = LedgerRecord> extends LedgerEntry {
  record: R;
}

export interface Lineage {
  /** Everything found, whatever its standing. */
  entries: LedgerEntry[];
  /** The records that count as evidence, oldest first. */
  records: ValidEntry[];
  reports: ValidEntry<ReportRecord>[];
  overrides: ValidEntry<OverrideRecord>[];
  /** The highest ordinal used. No counter is stored anywhere. */
  count: number;
  /** It is the advice of a goal that also has records which count. */
  isBesideCounted?: boolean;
}

export function isValid(entry: LedgerEntry): entry is ValidEntry {
  return entry.record !== null;
}

export function isEvidence({ standing }: Pick<LedgerEntry, "standing">): boolean {
  return standing === "stands" || standing === "forked";
}

export function ofKind<K extends LedgerRecord["kind"]>(
  entries: readonly ValidEntry[],
  kind: K,
): ValidEntry<LedgerRecord & { kind: K }>[] {
  return entries.filter(
    (entry): entry is ValidEntry<LedgerRecord & { kind: K }> => entry.record.kind === kind,
  );
}

/** Decides which of a lineage's stored records count, and in what order. `taken` has names that others have a better right to. Pure. */
export function assembleLineage(stored: readonly StoredRecord[], taken?: ReadonlySet<string>): Lineage {
  const standingOf = ({ path, record }: StoredRecord): Standing => {
    if (taken?.has(fileName(path))) return "outranked";
    return record ? "stands" : "damaged";
  };
  const all = stored.map((one): LedgerEntry => Object.assign(one, { standing: standingOf(one) }));
  if (all.length > 1) {
    markOutranked(all);
    markWithdrawn(all);
    markForks(all);
  }
  // A file that was rightly removed stays removed.
  const entries = all.filter((entry) => !isInHistoryOnly(entry) || isEvidence(entry));
  const counted = entries.filter(isValid).filter(isEvidence);
  const records = inOrder(counted, all);
  const [reports, overrides] = [ofKind(records, "review-report"), ofKind(records, "override")];
  // A withdrawn ordinal stays used, even when its record has been purged.
  let count = 0;
  for (const { record } of reports) count = Math.max(count, record.ordinal ?? 0);
  for (const { record, trust } of overrides) {
    // Advice can be about a review that counts, which is none of its own.
    const isOwn = !trust?.advice || all.some(({ sha256 }) => sha256 === record.result.record_sha256);
    if (isOwn) count = Math.max(count, record.result.review_ordinal ?? 0);
  }
  return { entries, records, reports, overrides, count };
}

export function isInHistoryOnly({ tips, anchors, formerTips }: RecordFile): boolean {
  return formerTips.length > 0 && tips.length === 0 && anchors.length === 0;
}

/** Of the files under one name, the record is the one that an anchor holds, else the first valid one that was written. */
function markOutranked(entries: LedgerEntry[]): void {
  for (const versions of groupBy(entries, ({ path }) => fileName(path)).values()) {
    const valid = versions.filter(isValid);
    const isAnchored = valid.some(({ anchors }) => anchors.length > 0);
    const first = Math.min(...valid.map(({ version }) => version ?? Number.POSITIVE_INFINITY));
    for (const entry of versions) {
      const isAltered = isAnchored ? entry.anchors.length === 0 : (entry.version ?? first) > first;
      if (isAltered) entry.standing = "outranked";
    }
  }
}

function standingOverrides(entries: readonly LedgerEntry[]): ValidEntry<OverrideRecord>[] {
  const overrides = inOrder(ofKind(entries.filter(isValid), "override"), entries);
  return overrides.filter(({ standing }) => standing === "stands");
}

function markWithdrawn(entries: LedgerEntry[]): void {
  // Newest first, so that a withdrawal which was itself withdrawn has no effect.
  for (const override of standingOverrides(entries).reverse()) {
    const { form, record_sha256 } = override.record.result;
    if (form !== "withdraw" || override.standing !== "stands") continue;
    for (const entry of entries) if (entry.sha256 === record_sha256) entry.standing = "withdrawn";
  }
}

/** Two reports for one run that share no file are of two deliveries that chose one name. They are no fork, and both stand. */
export function onlyShareName({ record: one }: ValidEntry, { record: other }: ValidEntry): boolean {
  if (one.runId !== other.runId || one.ordinal === null) return false;
  const files = new Set(one.authority.normalized_target.inclusive_scope);
  return !other.authority.normalized_target.inclusive_scope.some((path) => files.has(path));
}

function markForks(entries: LedgerEntry[]): void {
  const standing = entries.filter(isValid).filter((entry) => entry.standing === "stands");
  const favoured = decisionsIn({ overrides: standingOverrides(entries) }, "stands").map(
    (one) => one.record_sha256,
  );
  for (const claims of groupBy(standing, ({ record }) => record.runId).values()) {
    const rivals = claims.filter((one) =>
      claims.some((other) => other !== one && !onlyShareName(one, other)),
    );
    if (rivals.length < 2) continue;
    // Where a run's id is a hash of the result, rivals say the same thing, so the earliest stands.
    const twins = rivals.every(({ record }) => !storageOf(record.kind).isNumbered);
    const winner = twins
      ? inOrder(rivals, entries)[0]?.sha256
      : favoured.findLast((sha256) => rivals.some((rival) => rival.sha256 === sha256));
    for (const rival of rivals)
      rival.standing = winner === undefined ? "forked" : rival.sha256 === winner ? "stands" : "set_aside";
  }
}

/** Orders by the chain of previous records, since clocks differ; time only breaks ties. */
function inOrder<T extends ValidEntry>(records: T[], entries: readonly LedgerEntry[]): T[] {
  if (records.length < 2) return records;
  const bySha256 = new Map(entries.filter(isValid).map((entry) => [entry.sha256, entry]));
  // The number of reports up to a record, then the number of other records since the last of them.
  const positions = new Map<ValidEntry, [reports: number, since: number]>();
  const positionOf = (entry: ValidEntry): [number, number] => {
    const unplaced: ValidEntry[] = [];
    let link: ValidEntry | undefined = entry;
    for (; link && !positions.has(link); link = bySha256.get(link.record.previous ?? "")) unplaced.push(link);
    let position = (link && positions.get(link)) ?? [0, 0];
    for (const next of unplaced.reverse()) {
      position =
        next.record.kind === "review-report"
          ? [next.record.ordinal ?? position[0] + 1, 0]
          : [position[0], position[1] + 1];
      positions.set(next, position);
    }
    return position;
  };
  const tieBreak = ({ record, sha256 }: T): string => record.reviewedAt + sha256;
  return records.toSorted((left, right) => {
    const [a, b] = [positionOf(left), positionOf(right)];
    return a[0] - b[0] || a[1] - b[1] || compareUtf8(tieBreak(left), tieBreak(right));
  });
}

/** The newest report's hash, even if it was withdrawn: its ordinal stays used, and so does its place in the chain. */
export function lastReportSha256({ reports, overrides, count }: Lineage): string | null {
  const last = reports.at(-1);
  if (last?.record.ordinal === count) return last.sha256;
  const withdrawal = decisionsIn({ overrides }, "withdraw").findLast(
    ({ review_ordinal }) => review_ordinal === count,
  );
  return withdrawal?.record_sha256 ?? last?.sha256 ?? null;
}

/** The record that has this one's run, whatever its standing. */
export function runHolder(
  { entries }: Lineage,
  { runId }: Pick<LedgerRecord, "runId">,
): ValidEntry | undefined {
  return entries.filter(isValid).find(({ record }) => record.runId === runId);
}

/** What the overrides of one form say. */
export function decisionsIn({ overrides }: Pick<Lineage, "overrides">, form: Override["form"]): Override[] {
  return overrides.map(({ record }) => record.result).filter((result) => result.form === form);
}

/** The newest record that is about content, which an override is not. */
export function newestOnContent(lineage: Lineage): ValidEntry | undefined {
  return lineage.records.findLast(({ record }) => record.kind !== "override");
}
