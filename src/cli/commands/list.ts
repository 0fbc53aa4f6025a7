import { type ListOptions, listRecords } from "../../browse/list.js";
import type { RecordSummary } from "../../browse/summary.js";
import { labelOf } from "../../record/record.js";
import { shorten } from "../../support/text.js";
import type { CommandSpec } from "../command.js";
import { columns } from "../output.js";

function row(record: RecordSummary): string[] {
  const remarks = [
    ...(record.overridden ? ["overridden"] : []),
    ...(["stands", "damaged"].includes(record.standing) ? [] : [record.standing]),
  ];
  return [
    record.sha256.slice(0, 12),
    record.reviewed_at.slice(0, 16).replace("T", " "),
    record.subject === null ? record.kind : labelOf({ kind: record.kind, ordinal: record.review_ordinal }),
    [record.verdict, ...remarks].join(", "),
    shorten(record.subject ?? "", 40),
    record.path,
  ];
}

export const command: CommandSpec<ListOptions> = {
  name: "list",
  summary: "List the records, oldest first",
  examples: ["review-report list --verdict blocked --since 2026-01-01"],
  configure: (cli) =>
    cli
      .option("--goal <id>", "only this goal, locator or document id")
      .option("--gate <name>", "only this kind, such as five-lens, product or override")
      .option("--verdict <word>", "only this verdict, such as clean, findings, blocked or overridden")
      .option("--since <date>", "from this day on (YYYY-MM-DD, UTC)")
      .option("--until <date>", "up to and including this day"),
  async run(flags, { cwd }) {
    const list = await listRecords({ ...flags, cwd });
    const header = ["SHA-256", "TIME (UTC)", "RECORD", "VERDICT", "SUBJECT", "PATH"];
    return {
      json: list,
      lines: () =>
        list.records.length === 0
          ? ["No record was found here."]
          : columns([header, ...list.records.map(row)]),
    };
  },
};
