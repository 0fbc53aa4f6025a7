import { pathToFileURL } from "node:url";
import { count } from "../../util/text.js";
import { buildSite, type Site, type SiteOptions } from "../../views/site/build.js";
import { type CommandSpec, replyWith } from "../command.js";

function describe({ records, damaged, lineages, index }: Site): string[] {
  const published = `${count(records, "record")}${damaged > 0 ? ` (${damaged} damaged)` : ""}`;
  return [`Published ${published} in ${count(lineages, "lineage")}.`, `Open ${pathToFileURL(index)}`];
}

export const command: CommandSpec<SiteOptions> = {
  name: "site",
  summary: "Write the records as web pages that need no server",
  details:
    "The pages say what needs attention, and list the deliveries, findings, coverage and stats. The folder must be new, empty, or an earlier site. A damaged record is shown as damaged, and the rest is still published.",
  examples: ["review-report site --out review-site", "review-report site --out review-site --with-code"],
  configure: (cli) =>
    cli
      .option("--out <dir>", "the folder to write (required)")
      .option("--title <text>", 'the name at the top of each page (default: "Review ledger")')
      .option("--with-code", "publish the reviewed source: each review's page shows its diff")
      .option(
        "--since <rev>",
        "the coverage page's baseline (default: just before the ledger's first record)",
      ),
  run: (flags, { cwd }) => replyWith(buildSite({ ...flags, cwd }), describe),
};
