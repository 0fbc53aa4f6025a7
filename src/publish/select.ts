import { byTime, type RecordFilter, recordFilter } from "../browse/list.js";
import { type Entry, timelineOf } from "../browse/timeline.js";
import { forEachJudged, type JudgedLineage, judgeLineage } from "../facts/judge-ledger.js";
import { type RepositoryOptions, withLedger } from "../ledger/ledger.js";
import { isDecoded, type Member } from "../ledger/lineage.js";
import { withRecord } from "../ledger/read/open-record.js";
import { unseenWarnings } from "../ledger/read/visibility.js";
import { type PublishedRecord, publishRecord } from "./published.js";

export interface Selection extends RepositoryOptions, RecordFilter {
  /** Only this record: a path, or the start of a SHA-256. */
  record?: string;
  /** Leave out each record that a later one of its kind follows. Overrides all stay, and so do open findings. */
  latest?: boolean;
}

export interface Selected {
  /** Oldest first. */
  records: PublishedRecord[];
  warnings: string[];
}

/** Both sides of a fork are the newest. */
function followedRecords(timeline: readonly Entry[]): Set<Member> {
  const counted = timeline
    .map(({ member }) => member)
    .filter(isDecoded)
    .filter(({ standing, record }) => record.kind !== "override" && ["stands", "forked"].includes(standing));
  const newest = new Map(counted.map(({ record }) => [record.kind, record.runId]));
  return new Set(counted.filter(({ record }) => record.runId !== newest.get(record.kind)));
}

/** The records to export: those that `list` gives for the same filters. */
export async function selectRecords(selection: Selection): Promise<Selected> {
  const wanted = recordFilter(selection);
  const records: PublishedRecord[] = [];
  const warnings: string[] = [];
  const take = (judged: JudgedLineage, only?: Member): void => {
    const timeline = timelineOf(judged);
    const followed = followedRecords(selection.latest ? timeline : []);
    for (const entry of timeline) {
      const { member, summary } = entry;
      if (followed.has(member) || (only && member !== only)) continue;
      // Said whatever the filters are, since nothing tells which of them a damaged record would pass.
      if (summary.verdict === "damaged" && summary.standing !== "withdrawn")
        warnings.push(`${summary.path} is damaged: ${summary.headline}. See \`review-report audit\`.`);
      if (summary.standing !== "outranked" && wanted.matches(summary))
        records.push(publishRecord(entry, judged, selection.latest));
    }
  };

  const { cwd, record } = selection;
  if (record === undefined) {
    await withLedger({ cwd }, (ledger) => {
      warnings.push(...unseenWarnings(ledger));
      return forEachJudged(ledger, take);
    });
  } else
    await withRecord({ cwd, record }, async ({ member, lineage, ledger }) =>
      take(await judgeLineage(ledger, lineage), member),
    );
  return { records: records.sort(byTime), warnings: [...warnings, ...wanted.warnings()] };
}
