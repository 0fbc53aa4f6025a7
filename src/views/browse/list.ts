import { forEachJudged, type JudgedLineage } from "../../gate/judge-ledger.js";
import { type Ledger, type RepositoryOptions, withLedger } from "../../ledger/ledger.js";
import { indexLedger, ledgerWarnings } from "../../ledger/read/find.js";
import { passReportWarnings } from "../../ledger/read/pass-reports.js";
import type { RecordFileSet } from "../../ledger/read/store.js";
import { unseenWarnings } from "../../ledger/read/visibility.js";
import { allKinds, kindName } from "../../records/registry.js";
import { seeHelp } from "../../util/commands/hints.js";
import { invalidValue } from "../../util/errors.js";
import { compareUtf8 } from "../../util/paths.js";
import { type PeriodOptions, parsePeriod } from "../../util/period.js";
import { foldKeyword } from "../../util/schema-check.js";
import { someOf } from "../../util/text.js";
import { byFileNumber, type RecordSummary, summarize } from "./summary.js";

export interface RecordFilter extends PeriodOptions {
  /** A goal, a locator, or the id of a reviewed document. */
  goal?: string;
  /** `five-lens`, `override`, and so on. */
  gate?: string;
  /** A recorded verdict, or `overridden`. */
  verdict?: string;
}

export interface ListOptions extends RepositoryOptions, RecordFilter {}

export interface RecordList {
  /** Oldest first. */
  records: RecordSummary[];
  warnings: string[];
}

const HINT = seeHelp("list");

interface Matcher {
  matches(summary: RecordSummary): boolean;
  /** Once every record has been tried: a goal or verdict that none of them has is probably mistyped. */
  warnings(): string[];
}

export function unheardOf(
  noun: string,
  flag: string,
  typed: string | undefined,
  present: ReadonlySet<string>,
): string[] {
  if (typed === undefined || present.size === 0 || present.has(typed)) return [];
  return [`No ${noun} has the ${flag} "${typed}". The ledger has: ${someOf([...present].sort(), 10)}.`];
}

export function recordFilter(filter: RecordFilter): Matcher {
  const { from, to } = parsePeriod(filter, HINT);
  const [gate, verdict] = [filter.gate, filter.verdict].map((word) => word && foldKeyword(word));
  const stored = allKinds().map(({ name }) => name);
  const kinds = stored.map(kindName);
  if (gate !== undefined && ![...kinds, ...stored].map(foldKeyword).includes(gate))
    throw invalidValue("--gate", `is "${filter.gate}"; allowed: ${kinds.join(", ")}`, HINT);
  const isDated = filter.since !== undefined || filter.until !== undefined;
  const [goals, verdicts] = [new Set<string>(), new Set<string>()];
  const isWanted = (summary: RecordSummary): boolean =>
    (filter.goal === undefined || summary.subject === filter.goal) &&
    (gate === undefined || [summary.gate, summary.kind].map(foldKeyword).includes(gate)) &&
    (verdict === undefined ||
      foldKeyword(summary.verdict) === verdict ||
      (verdict === "overridden" && summary.overridden)) &&
    (!isDated || (Date.parse(summary.reviewed_at) >= from && Date.parse(summary.reviewed_at) <= to));
  return {
    matches(summary) {
      if (filter.goal !== undefined && summary.subject !== null) goals.add(summary.subject);
      if (verdict !== undefined) verdicts.add(foldKeyword(summary.verdict));
      if (summary.overridden) verdicts.add("overridden");
      return isWanted(summary);
    },
    warnings: () => [
      ...unheardOf("record", "goal", filter.goal, goals),
      ...unheardOf("record", "verdict", verdict, verdicts),
    ],
  };
}

export function byTime(left: RecordSummary, right: RecordSummary): number {
  return compareUtf8(left.reviewed_at, right.reviewed_at);
}

async function summarizeLedger(ledger: Ledger, index: RecordFileSet): Promise<RecordSummary[]> {
  const summaries: RecordSummary[] = [];
  const visit = (judged: JudgedLineage): void => {
    const entries = new Set([...judged.lineage.records, ...judged.lineage.entries]);
    summaries.push(...[...entries].map((entry) => summarize(entry, judged)).sort(byFileNumber));
  };
  await forEachJudged(ledger, visit, { verdictsOnly: true, index });
  return summaries;
}

/** Every record in the ledger, each verified as it is read. A damaged one is listed as damaged. */
export async function listRecords(options: ListOptions = {}): Promise<RecordList> {
  const wanted = recordFilter(options);
  return withLedger(options, async (ledger) => {
    const index = await indexLedger(ledger);
    const records = (await summarizeLedger(ledger, index)).filter(
      (summary) => summary.standing !== "outranked" && wanted.matches(summary),
    );
    const warnings = [
      ...unseenWarnings(ledger),
      ...passReportWarnings(ledger.repo.layout.root, options.goal),
      ...(await ledgerWarnings(ledger, index)),
    ];
    return { records: records.sort(byTime), warnings: [...warnings, ...wanted.warnings()] };
  });
}
