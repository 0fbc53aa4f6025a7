import { EXPORT_FORMATS, type ExportOptions, exportRecords } from "../../views/export/export.js";
import type { CommandSpec } from "../command.js";
import { addFilterFlags } from "../flags.js";

export const command: CommandSpec<ExportOptions> = {
  name: "export",
  summary: "Print the ledger as SARIF, in-toto Statements, CSV or JSON Lines",
  details:
    "sarif and csv have one entry for each finding; in-toto and jsonl have one line for each record. With --json the text is under `document`.",
  examples: [
    "review-report export --format sarif --open > findings.sarif",
    "review-report export --format csv --since 2026-01-01 > findings.csv",
  ],
  configure: (cli) =>
    addFilterFlags(cli)
      .option("--format <name>", `${EXPORT_FORMATS.join(", ")} (required)`)
      .option("--record <record>", "only this record: a path, or the start of a SHA-256")
      .option("--latest", "leave out each review that a later one follows, but not its open findings")
      .option("--open", "only the findings that are open in this checkout, at HEAD's lines"),
  async run(flags, { cwd }) {
    const exported = await exportRecords({ ...flags, cwd });
    return { json: exported, lines: () => [], document: () => exported.document };
  },
};
