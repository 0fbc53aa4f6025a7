import { parseLocation } from "../../records/findings.js";
import { seeHelp } from "../../util/commands/hints.js";
import { csvDocument } from "../../util/csv.js";
import { allInputs } from "../../util/errors.js";
import { keyword, requireSchema } from "../../util/schema-check.js";
import { jsonLine, printableLines, SELF_REPORTED } from "../../util/text.js";
import { recordFilter } from "../browse/list.js";
import { statementsOf } from "./in-toto.js";
import { codeScanningWarnings, sarifLog } from "./sarif.js";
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

const CSV_COLUMNS = [
  "reviewed_at gate subject review_ordinal reviewer verdict overridden",
  "finding_id status lens severity blocking return_route location line impact evidence action accepted_by",
  "record_path record_sha256 state verified_by accepted_verified not_counted",
  "first_raised_at first_reviewer",
].flatMap((names) => names.split(" "));

function findingRow({
  finding: { id, acceptance, ...finding },
  record,
}: Selected["findings"][number]): string[] {
  const derived = {
    record_path: record.path,
    record_sha256: record.sha256,
    finding_id: id,
    line: finding.place ? finding.place.line : parseLocation(finding.location).line,
    accepted_by: acceptance?.by,
    accepted_verified: acceptance?.by && (acceptance.isVerified ? "yes" : SELF_REPORTED),
    verified_by: record.verified_by ?? SELF_REPORTED,
  };
  const cells: Record<string, unknown> = { ...record, ...finding, ...derived };
  return CSV_COLUMNS.map((column) => String(cells[column] ?? ""));
}

function asJsonLines(values: readonly object[]): string {
  return values.map((value) => `${jsonLine(value)}\n`).join("");
}

const WRITERS: Record<ExportFormat, (selected: Selected) => string> = {
  sarif: (selected) => `${printableLines(JSON.stringify(sarifLog(selected), null, 2))}\n`,
  "in-toto": ({ records }) => asJsonLines(records.flatMap(statementsOf)),
  csv: ({ findings }) => csvDocument(CSV_COLUMNS, findings.map(findingRow)),
  jsonl: ({ records }) => asJsonLines(records),
};

/** The ledger in another tool's format. A damaged record is warned of, and the rest is still exported. */
export async function exportRecords(options: ExportOptions): Promise<Exported> {
  const readFormat = async (): Promise<ExportFormat> =>
    requireSchema(keyword(EXPORT_FORMATS), options.format, "--format", seeHelp("export"));
  const [format] = await allInputs([readFormat(), (async () => recordFilter(options))()]);
  const selected = await selectRecords(options);
  return {
    format,
    records: selected.records.length,
    findings: selected.findings.length,
    document: WRITERS[format](selected),
    warnings: [...selected.warnings, ...(format === "sarif" ? codeScanningWarnings(selected) : [])],
  };
}
