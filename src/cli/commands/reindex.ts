import { count } from "../../support/text.js";
import { type ReindexOptions, reindexLedger } from "../../upkeep/reindex.js";
import type { CommandSpec } from "../command.js";

export const command: CommandSpec<ReindexOptions> = {
  name: "reindex",
  summary: "Rebuild the navigation and the log from the records",
  details:
    "It commits the result. During a merge or rebase it resolves those files in the work tree instead, for you to add.",
  examples: ["review-report reindex"],
  configure: (cli) => cli.option("--no-commit", "only write the files"),
  async run(flags, { cwd }) {
    const outcome = await reindexLedger({ ...flags, cwd });
    const { records, changed_paths: paths, commit } = outcome;
    const ending =
      paths.length === 0
        ? "Nothing needed to change."
        : commit
          ? `Committed as ${commit.slice(0, 12)}:`
          : "Written, and not yet added:";
    return {
      json: outcome,
      lines: () => [`Indexed ${count(records, "record")}. ${ending}`, ...paths.map((path) => `  ${path}`)],
    };
  },
};
