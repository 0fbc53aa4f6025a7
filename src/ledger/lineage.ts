import type { Override } from "../records/decisions/schema.js";
import type { LedgerRecord, OverrideRecord, ReportRecord } from "../records/record.js";
import { STORAGE } from "../records/storage.js";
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

export interface Member extends StoredRecord {
  standing: Standing;
}

export interface DecodedMember<R extends LedgerRecord = LedgerRecord> extends Member {
  record: R;
}

export interface Lineage {
  /** Everything found, whatever its standing. */
  members: Member[];
  /** The records that count as evidence, oldest first. */
  records: DecodedMember[];
  reports: DecodedMember<ReportRecord>[];
  overrides: DecodedMember<OverrideRecord>[];
  /** The highest ordinal used. No counter is stored anywhere. */
  count: number;
}

export function isDecoded(member: Member): member is DecodedMember {
  return member.record !== null;
}

export function isEvidence({ standing }: Pick<Member, "standing">): boolean {
  return standing === "stands" || standing === "forked";
}

export function ofKind<K extends LedgerRecord["kind"]>(
  members: readonly DecodedMember[],
  kind: K,
): DecodedMember<LedgerRecord & { kind: K }>[] {
  return members.filter(
    (member): member is DecodedMember<LedgerRecord & { kind: K }> => member.record.kind === kind,
  );
}

/** Decides which of a lineage's stored records count, and in what order. Pure. */
export function assembleLineage(stored: readonly StoredRecord[]): Lineage {
  const standingOf = ({ record }: StoredRecord): Standing => (record ? "stands" : "damaged");
  const all = stored.map((entry): Member => Object.assign(entry, { standing: standingOf(entry) }));
  if (all.length > 1) {
    markOutranked(all);
    markWithdrawn(all);
    markForks(all);
  }
  // A file that was rightly removed stays removed.
  const members = all.filter((member) => !isInHistoryOnly(member) || isEvidence(member));
  const counted = members.filter(isDecoded).filter(isEvidence);
  const records = inOrder(counted, all);
  const [reports, overrides] = [ofKind(records, "review-report"), ofKind(records, "override")];
  // A withdrawn ordinal stays used, even when its record has been purged.
  let count = 0;
  for (const { record } of reports) count = Math.max(count, record.ordinal ?? 0);
  for (const { record } of overrides) count = Math.max(count, record.result.review_ordinal ?? 0);
  return { members, records, reports, overrides, count };
}

export function isInHistoryOnly({ tips, anchors, formerTips }: RecordFile): boolean {
  return formerTips.length > 0 && tips.length === 0 && anchors.length === 0;
}

/** Of the files under one name, the record is the one that an anchor holds, else the first valid one that was written. */
function markOutranked(members: Member[]): void {
  for (const versions of groupBy(members, ({ path }) => fileName(path)).values()) {
    const valid = versions.filter(isDecoded);
    const isAnchored = valid.some(({ anchors }) => anchors.length > 0);
    const first = Math.min(...valid.map(({ version }) => version ?? Number.POSITIVE_INFINITY));
    for (const member of versions) {
      const isAltered = isAnchored ? member.anchors.length === 0 : (member.version ?? first) > first;
      if (isAltered) member.standing = "outranked";
    }
  }
}

function standingOverrides(members: readonly Member[]): DecodedMember<OverrideRecord>[] {
  const overrides = inOrder(ofKind(members.filter(isDecoded), "override"), members);
  return overrides.filter(({ standing }) => standing === "stands");
}

function markWithdrawn(members: Member[]): void {
  // Newest first, so that a withdrawal which was itself withdrawn has no effect.
  for (const override of standingOverrides(members).reverse()) {
    const { form, record_sha256 } = override.record.result;
    if (form !== "withdraw" || override.standing !== "stands") continue;
    for (const member of members) if (member.sha256 === record_sha256) member.standing = "withdrawn";
  }
}

/** Two reports for one run that share no file are of two deliveries that chose one name. They are no fork, and both stand. */
export function areNamesakes({ record: one }: DecodedMember, { record: other }: DecodedMember): boolean {
  if (one.runId !== other.runId || one.ordinal === null) return false;
  const files = new Set(one.authority.normalized_target.inclusive_scope);
  return !other.authority.normalized_target.inclusive_scope.some((path) => files.has(path));
}

function markForks(members: Member[]): void {
  const standing = members.filter(isDecoded).filter((member) => member.standing === "stands");
  const favoured = decisionsIn({ overrides: standingOverrides(members) }, "stands").map(
    (one) => one.record_sha256,
  );
  for (const claims of groupBy(standing, ({ record }) => record.runId).values()) {
    const rivals = claims.filter((one) => claims.some((other) => other !== one && !areNamesakes(one, other)));
    if (rivals.length < 2) continue;
    // A run that is a hash of the result has only twins, which say the same thing, so the first stands.
    const twins = rivals.every(({ record }) => !STORAGE[record.kind].isNumbered);
    const winner = twins
      ? inOrder(rivals, members)[0]?.sha256
      : favoured.findLast((sha256) => rivals.some((rival) => rival.sha256 === sha256));
    for (const rival of rivals)
      rival.standing = winner === undefined ? "forked" : rival.sha256 === winner ? "stands" : "set_aside";
  }
}

/** Orders by the chain of previous records, since clocks differ; time only breaks ties. */
function inOrder<T extends DecodedMember>(records: T[], members: readonly Member[]): T[] {
  if (records.length < 2) return records;
  const bySha256 = new Map(members.filter(isDecoded).map((member) => [member.sha256, member]));
  // The number of reports up to a record, then the number of other records since the last of them.
  const positions = new Map<DecodedMember, [reports: number, since: number]>();
  const positionOf = (member: DecodedMember): [number, number] => {
    const unplaced: DecodedMember[] = [];
    let link: DecodedMember | undefined = member;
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
  { members }: Lineage,
  { runId }: Pick<LedgerRecord, "runId">,
): DecodedMember | undefined {
  return members.filter(isDecoded).find(({ record }) => record.runId === runId);
}

/** What the overrides of one form say. */
export function decisionsIn({ overrides }: Pick<Lineage, "overrides">, form: Override["form"]): Override[] {
  return overrides.map(({ record }) => record.result).filter((result) => result.form === form);
}

/** The newest record that is about content, which an override is not. */
export function newestOnContent(lineage: Lineage): DecodedMember | undefined {
  return lineage.records.findLast(({ record }) => record.kind !== "override");
}
