import { pathToFileURL } from "node:url";
import { buildSite, type Site, type SiteOptions } from "../../views/site/build.js";
import { type CommandSpec, replyWith } from "../command.js";

function describe({ records, damaged, release, index }: Site): string[] {
  const published = `${records} ${records === 1 ? "report or decision" : "reports and decisions"}`;
  return [
    `Wrote the pages of ${published}${damaged > 0 ? ` (${damaged} damaged)` : ""}.`,
    ...(release === null ? [] : [`Coverage is of ${release}. Everything else is of today.`]),
    `Open ${pathToFileURL(index)}`,
  ];
}

export const command: CommandSpec<SiteOptions> = {
  name: "site",
  summary: "Write the ledger as web pages that need no server",
  details:
    "The pages say what needs attention, and list the changes, findings, coverage, rules and stats. The folder must be new, empty, or an earlier site. A damaged report is shown as damaged, and the rest is still published.",
  examples: [
    "review-report site --out review-site",
    "review-report site --out review-site --with-code",
    "review-report site --out review-site --at v2.0.0 --since v1.0.0",
  ],
  configure: (cli) =>
    cli
      .option("--out <dir>", "the folder to write (required)")
      .option("--title <text>", 'the name at the top of each page (default: "Review ledger")')
      .option("--with-code", "publish the reviewed source: each review's page shows its diff")
      .option("--at <rev>", "the tag or commit whose coverage is shown; all else is of today (default: HEAD)")
      .option(
        "--since <rev>",
        "the tag or commit after which coverage starts (default: just before the ledger's first report)",
      ),
  run: (flags, { cwd }) => replyWith(buildSite({ ...flags, cwd }), describe),
};
