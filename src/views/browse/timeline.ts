import { type JudgedLineage, judgeLineage } from "../../gate/judge-ledger.js";
import { type Ledger, type RepositoryOptions, withLedger } from "../../ledger/ledger.js";
import type { LedgerEntry, Lineage } from "../../ledger/lineage.js";
import { findLineage, forEachLineage } from "../../ledger/read/find.js";
import { recordNotFound } from "../../ledger/read/locate.js";
import { withRecord } from "../../ledger/read/open-record.js";
import { unseenWarnings } from "../../ledger/read/visibility.js";
import { deliveryLineage } from "../../records/identity.js";
import { labelOf } from "../../records/record.js";
import { kindName } from "../../records/registry.js";
import { seeHelp } from "../../util/commands/hints.js";
import { mention } from "../../util/commands/spell.js";
import { invalidValue, refusal } from "../../util/errors.js";
import { shortHash, someOf } from "../../util/text.js";
import { type TracedFinding, traceFindings } from "./finding-trace.js";
import { byTime } from "./list.js";
import { byFileNumber, type RecordSummary, summarize } from "./summary.js";

export interface LineageOptions extends RepositoryOptions {
  /** A goal, a locator, or the id of a reviewed document. */
  goal?: string;
  /** In place of `goal`: any record of the lineage, by its path or the start of its SHA-256. */
  record?: string;
}

export interface LineageView {
  /** Both null when no record of the lineage can be read. */
  subject: string | null;
  review_lineage_id: string | null;
  review_count: number;
  /** Every record, oldest first, whatever its standing. */
  records: RecordSummary[];
  /** The five-lens reports that count. Each finding's `history` has one entry for each of them. */
  reviews: { sha256: string; review_ordinal: number | null }[];
  findings: TracedFinding[];
  warnings: string[];
}

export interface TimelineItem {
  entry: LedgerEntry;
  summary: RecordSummary;
}

/** A lineage's records in the order of their chain, with those that do not count put in by their time. */
export function timelineOf(judged: JudgedLineage): TimelineItem[] {
  const { lineage } = judged;
  const entryOf = (entry: LedgerEntry): TimelineItem => ({ entry, summary: summarize(entry, judged) });
  const counted = new Set<LedgerEntry>(lineage.records);
  const timeline = lineage.records.map(entryOf);
  for (const item of lineage.entries.filter((entry) => !counted.has(entry)).map(entryOf)) {
    const later = timeline.findIndex(({ summary }) => byTime(summary, item.summary) > 0);
    timeline.splice(later < 0 ? timeline.length : later, 0, item);
  }
  return timeline.sort((left, right) => byFileNumber(left.summary, right.summary));
}

/** "review 2", "closeout". A record that cannot be read has only its name to go by. */
export function recordLabel({ kind, subject, review_ordinal: ordinal, cycle_number }: RecordSummary): string {
  if (cycle_number !== null) return `${kindName(kind)} ${cycle_number}`;
  return subject === null ? kind.replaceAll("-", " ") : labelOf({ kind, ordinal });
}

/** The heading of a review's column. Standalone reviews have no ordinal, so they go by their place. */
export function reviewHeadings({ reviews }: LineageView): string[] {
  return reviews.map(({ review_ordinal: ordinal }, index) => `Review ${ordinal ?? index + 1}`);
}

export function viewOf(judged: JudgedLineage, timeline = timelineOf(judged)): LineageView {
  const { lineage } = judged;
  const record = lineage.records[0]?.record ?? lineage.entries.find((entry) => entry.record)?.record;
  return {
    subject: record?.subject ?? null,
    review_lineage_id: record?.lineage ?? null,
    review_count: lineage.count || lineage.reports.length,
    records: timeline.map(({ summary }) => summary),
    reviews: lineage.reports.map(({ sha256, record: { ordinal } }) => ({ sha256, review_ordinal: ordinal })),
    findings: traceFindings(judged),
    warnings: timeline
      .filter(({ entry }) => entry.standing === "damaged")
      .map(({ entry }) => `${entry.path} is damaged, so its findings are missing from this history.`),
  };
}

async function lineageNamed(ledger: Ledger, subject: string): Promise<Lineage> {
  const delivery = await findLineage(ledger, deliveryLineage(subject), "delivery");
  const side = [delivery.counted, delivery.advice].find(({ entries }) => entries.length > 0);
  if (side) return side;
  const found: Lineage[] = [];
  await forEachLineage(ledger, (lineage) => {
    if (lineage.entries.some(({ record }) => record?.subject === subject)) found.push(lineage);
  });
  const [first] = found;
  if (!first)
    throw recordNotFound(subject, ["has no record here.", ...unseenWarnings(ledger)].join(" "), "a subject");
  if (found.length === 1) return first;
  const records = found.flatMap(({ entries }) => entries.slice(0, 1).map(({ sha256 }) => shortHash(sha256)));
  const hint = `Pick one by a record of it, as in ${mention("show", records[0] ?? "", { lineage: true })}.`;
  const problems = [{ path: subject, message: `is the name of each of ${someOf(records)}` }];
  throw refusal(
    "record_not_found",
    `That names ${found.length} different things that were reviewed.`,
    hint,
    problems,
  );
}

/** One lineage: its records in order, and each finding as new, still open or gone in each review. */
export async function showLineage({ goal, record, cwd }: LineageOptions): Promise<LineageView> {
  const view = async (lineage: Lineage, ledger: Ledger | null): Promise<LineageView> => {
    const shown = viewOf(await judgeLineage(ledger, lineage));
    return { ...shown, warnings: [...shown.warnings, ...(ledger ? unseenWarnings(ledger) : [])] };
  };
  if (record !== undefined && goal === undefined)
    return withRecord({ cwd, record }, async ({ lineage, ledger }) => view(lineage, ledger));
  if (goal?.trim() && record === undefined)
    return withLedger({ cwd }, async (ledger) => view(await lineageNamed(ledger, goal), ledger));
  throw invalidValue("--goal", "give either --goal or a record", seeHelp("show"));
}
