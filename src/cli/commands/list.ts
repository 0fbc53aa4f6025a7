import { labelOf } from "../../records/record.js";
import { isoToMinute } from "../../records/time.js";
import { shorten, shortHash } from "../../util/text.js";
import { type ListOptions, listRecords, type RecordList } from "../../views/browse/list.js";
import { type CommandSpec, replyWith } from "../command.js";
import { addFilterFlags } from "../flags.js";
import { columns } from "../output.js";
import { verdictWords } from "../views/shared.js";

function describe({ records }: RecordList): string[] {
  const rows = records.map((record) => {
    const { sha256, reviewed_at: time, kind, review_ordinal: ordinal, subject, path } = record;
    const label = subject === null ? kind : labelOf({ kind, ordinal });
    const about = [label, verdictWords(record), shorten(subject ?? "", 40)];
    return [shortHash(sha256), isoToMinute(time), ...about, path];
  });
  const header = ["SHA-256", "TIME (UTC)", "RECORD", "VERDICT", "SUBJECT", "PATH"];
  return rows.length === 0 ? ["No record was found here."] : columns([header, ...rows]);
}

export const command: CommandSpec<ListOptions> = {
  name: "list",
  summary: "List the records, oldest first",
  examples: ["review-report list --verdict blocked --since 2026-01-01"],
  configure: addFilterFlags,
  run: (flags, { cwd }) => replyWith(listRecords({ ...flags, cwd }), describe),
};
