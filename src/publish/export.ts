import { recordFilter } from "../browse/list.js";
import type { ExportedFinding } from "../kinds/kind.js";
import { parseLocation } from "../record/findings.js";
import { csvDocument } from "../support/csv.js";
import { allInputs } from "../support/errors.js";
import { keyword, requireSchema } from "../support/schema-check.js";
import { jsonLine, printableLines } from "../support/text.js";
import { statementsOf } from "./in-toto.js";
import { findingsOf, type PublishedRecord } from "./published.js";
import { sarifLog } from "./sarif.js";
import { type Selected, type Selection, selectRecords } from "./select.js";

export const EXPORT_FORMATS = ["sarif", "in-toto", "csv", "jsonl"] as const;

export type ExportFormat = (typeof EXPORT_FORMATS)[number];

export interface ExportOptions extends Selection {
  format: ExportFormat;
}

export interface Exported {
  format: ExportFormat;
  /** How many records were selected, and how many findings they have. */
  records: number;
  findings: number;
  /** The text of the file. */
  document: string;
  warnings: string[];
}

type Cell = string | number | boolean | null;

const CSV_COLUMNS: Record<string, (finding: ExportedFinding, record: PublishedRecord) => Cell> = {
  reviewed_at: (_, record) => record.reviewed_at,
  gate: (_, record) => record.gate,
  subject: (_, record) => record.subject,
  review_ordinal: (_, record) => record.review_ordinal,
  reviewer: (_, record) => record.reviewer,
  verdict: (_, record) => record.verdict,
  overridden: (_, record) => record.overridden,
  finding_id: (finding) => finding.id,
  status: (finding) => finding.status,
  lens: (finding) => finding.lens,
  severity: (finding) => finding.severity,
  blocking: (finding) => finding.blocking,
  return_route: (finding) => finding.return_route,
  location: (finding) => finding.location,
  line: (finding) => parseLocation(finding.location).line,
  impact: (finding) => finding.impact,
  evidence: (finding) => finding.evidence,
  action: (finding) => finding.action,
  accepted_by: (finding) => finding.acceptance?.by ?? null,
  record_path: (_, record) => record.path,
  record_sha256: (_, record) => record.sha256,
};

function findingRows(record: PublishedRecord): string[][] {
  return findingsOf(record).map((finding) =>
    Object.values(CSV_COLUMNS).map((cell) => String(cell(finding, record) ?? "")),
  );
}

function jsonLines(values: readonly object[]): string {
  return values.map((value) => `${jsonLine(value)}\n`).join("");
}

const WRITERS: Record<ExportFormat, (selected: Selected) => string> = {
  sarif: (selected) => `${printableLines(JSON.stringify(sarifLog(selected), null, 2))}\n`,
  "in-toto": ({ records }) => jsonLines(records.flatMap(statementsOf)),
  csv: ({ records }) => csvDocument(Object.keys(CSV_COLUMNS), records.flatMap(findingRows)),
  jsonl: ({ records }) => jsonLines(records),
};

/** The ledger in another tool's format. A damaged record is warned of, and the rest is still exported. */
export async function exportRecords(options: ExportOptions): Promise<Exported> {
  const readFormat = async (): Promise<ExportFormat> =>
    requireSchema(keyword(EXPORT_FORMATS), options.format, "--format", "See `review-report export --help`.");
  const [format] = await allInputs([readFormat(), (async () => recordFilter(options))()]);
  const selected = await selectRecords(options);
  return {
    format,
    records: selected.records.length,
    findings: selected.records.reduce((sum, record) => sum + findingsOf(record).length, 0),
    document: WRITERS[format](selected),
    warnings: selected.warnings,
  };
}
