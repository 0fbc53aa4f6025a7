import { repeatableIn } from "../../gate/findings/withdrawn-copies.js";
import { forEachJudged, judgeLineage } from "../../gate/judge-ledger.js";
import { RecordLoader } from "../../gate/read/record-loader.js";
import { type RepositoryOptions, withLedger } from "../../ledger/ledger.js";
import { isEvidence, isValid, type LedgerEntry } from "../../ledger/lineage.js";
import { ledgerWarnings } from "../../ledger/read/find.js";
import { withRecord } from "../../ledger/read/open-record.js";
import { unseenWarnings } from "../../ledger/read/visibility.js";
import type { ExportedFinding } from "../../records/kind.js";
import { seeHelp } from "../../util/commands/hints.js";
import { mention } from "../../util/commands/spell.js";
import { invalidValue } from "../../util/errors.js";
import { byTime, type RecordFilter, recordFilter } from "../browse/list.js";
import type { TimelineItem } from "../browse/timeline.js";
import { timelineOf } from "../browse/timeline.js";
import { type OpenRecord, openInCheckout, withOpenFindings } from "./open-findings.js";
import {
  findingsOf,
  type Publishable,
  type PublishedRecord,
  publishable,
  publishRecord,
} from "./published.js";
import { indexWithWithdrawals } from "./withdrawals.js";

export interface Selection extends RepositoryOptions, RecordFilter {
  /** Only this record: a path, or the start of a SHA-256. */
  record?: string;
  /** Leave out each record that a later one of its kind follows. Overrides all stay, and so do open findings. */
  latest?: boolean;
  /** Only the findings that are open in the checkout, each once and at HEAD's lines, and only their records. */
  open?: boolean;
}

export interface Selected {
  /** Oldest first. */
  records: PublishedRecord[];
  /** Those records' findings, in the same order. */
  findings: { finding: ExportedFinding; record: PublishedRecord }[];
  warnings: string[];
}

/** Both sides of a fork are the newest. */
function followedRecords(timeline: readonly TimelineItem[]): Set<LedgerEntry> {
  const counted = timeline
    .map(({ entry }) => entry)
    .filter(isValid)
    .filter((entry) => entry.record.kind !== "override" && isEvidence(entry));
  const newest = new Map(counted.map(({ record }) => [record.kind, record.runId]));
  return new Set(counted.filter(({ record }) => record.runId !== newest.get(record.kind)));
}

/** The records to export: those that `list` gives for the same filters. */
export async function selectRecords(selection: Selection): Promise<Selected> {
  const wanted = recordFilter(selection);
  const { cwd, record, latest, open } = selection;
  if (open && record !== undefined)
    throw invalidValue(
      "--open",
      "is about the whole checkout, so it cannot go with --record",
      seeHelp("export"),
    );
  let records: PublishedRecord[] = [];
  const raised: OpenRecord[] = [];
  const warnings: string[] = [];
  const take = (judged: Publishable, only?: LedgerEntry): void => {
    const timeline = timelineOf(judged);
    const followed = followedRecords(latest || open ? timeline : []);
    for (const item of timeline) {
      const { entry, summary } = item;
      // An open finding may stand in a review that a later one follows.
      const mayHaveOpen = open && summary.kind === "review-report";
      if ((followed.has(entry) && !mayHaveOpen) || (only && entry !== only)) continue;
      // Said whatever the filters are, since nothing tells which of them a damaged record would pass.
      if (summary.verdict === "damaged" && summary.standing !== "withdrawn")
        warnings.push(`${summary.path} is damaged: ${summary.headline}. See ${mention("audit")}.`);
      if (summary.standing === "outranked") continue;
      // Asked of every record, since the filter notes which goals and verdicts there are.
      const isWanted = wanted.matches(summary);
      if (open) raised.push(...withOpenFindings(item, judged, wanted.matches));
      else if (isWanted) records.push(publishRecord(item, judged, latest));
    }
  };

  if (record === undefined) {
    await withLedger({ cwd }, async (ledger) => {
      warnings.push(...unseenWarnings(ledger));
      const index = await indexWithWithdrawals(ledger);
      warnings.push(...(await ledgerWarnings(ledger, index)));
      const loader = new RecordLoader(ledger.repo, index.byLineage());
      await forEachJudged(ledger, async (judged) => take(await publishable(judged, loader)), { index });
      if (open) records = await openInCheckout(ledger.repo, raised);
    });
  } else
    await withRecord(
      { cwd, record },
      async (opened) => {
        const judged = await judgeLineage(opened.ledger, opened.lineage, { index: opened.index });
        take({ ...judged, repeatable: await repeatableIn(opened) }, opened.entry);
      },
      indexWithWithdrawals,
    );
  const findings = records
    .sort(byTime)
    .flatMap((one) => findingsOf(one).map((finding) => ({ finding, record: one })))
    .filter(({ finding }) => !open || finding.acceptance === null);
  return { records, findings, warnings: [...warnings, ...wanted.warnings()] };
}
