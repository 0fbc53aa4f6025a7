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
    const label = subject === null ? kind.replaceAll("-", " ") : labelOf({ kind, ordinal });
    const about = [label, verdictWords(record), shorten(subject ?? "", 40)];
    return [isoToMinute(time), ...about, shortHash(sha256), path];
  });
  const header = ["TIME (UTC)", "WHAT", "VERDICT", "OF", "SHA-256", "PATH"];
  return rows.length === 0 ? ["The ledger here has no such review or decision."] : columns([header, ...rows]);
}

export const command: CommandSpec<ListOptions> = {
  name: "list",
  summary: "List the ledger's reviews and decisions, oldest first",
  examples: ["review-report list --verdict blocked --since 2026-01-01"],
  configure: addFilterFlags,
  run: (flags, { cwd }) => replyWith(listRecords({ ...flags, cwd }), describe),
};
