import { type Reindexed, type ReindexOptions, reindexLedger } from "../../ledger/reindex.js";
import { count, shortHash } from "../../util/text.js";
import { type CommandSpec, replyWith } from "../command.js";
import { indented } from "../views/shared.js";

function describe({ records, changed_paths: paths, commit }: Reindexed): string[] {
  const done = commit ? `Committed as ${shortHash(commit)}:` : "Written, and not yet added:";
  return [
    `Indexed ${count(records, "record")}. ${paths.length > 0 ? done : "Nothing needed to change."}`,
    ...indented(paths),
  ];
}

export const command: CommandSpec<ReindexOptions> = {
  name: "reindex",
  summary: "Rebuild the index pages and the log that list the records",
  details:
    "It commits the result. During a merge or rebase it resolves those files in the work tree instead, for you to add.",
  examples: ["review-report reindex"],
  configure: (cli) => cli.option("--no-commit", "only write the files"),
  run: (flags, { cwd }) => replyWith(reindexLedger({ ...flags, cwd }), describe),
};
