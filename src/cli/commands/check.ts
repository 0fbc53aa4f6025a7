import { Option } from "commander";
import { checkChange } from "../../merge-gate/check.js";
import { type CheckEachOptions, checkEachCommit } from "../../merge-gate/each.js";
import { invalidValue, seeHelp } from "../../support/errors.js";
import { type CheckView, changeView, commitsView } from "../check-views.js";
import type { CommandSpec, Reply } from "../command.js";

const FORMATS = ["text", "github", "markdown", "csv"] as const;

type Format = (typeof FORMATS)[number];

function reply(json: { ok: boolean }, view: CheckView, format: Format): Reply {
  const document = format === "markdown" || format === "csv" ? view[format] : undefined;
  return { json, ok: json.ok, document, lines: format === "github" ? view.annotations : view.lines };
}

export const command: CommandSpec<CheckEachOptions & { each?: boolean; format: Format }> = {
  name: "check",
  summary: "The merge gate: fail when a changed file is not what was reviewed",
  details:
    "A file passes as reviewed, carried, approved, exempt, validated, overridden or ignored. It fails as changed_since_review, unreviewed or blocked. The settings come from the base, so that a change cannot relax its own gate.",
  examples: [
    "review-report check --base origin/main",
    "review-report check --each --since 2026-07-01 --until 2026-09-30 --format csv",
  ],
  configure: (cli) =>
    cli
      .option("--base <ref>", "what the change merges into (default: origin/HEAD, main or master)")
      .option("--head <ref>", "the change (default: HEAD)")
      .option("--strict", "fail validated and overridden files too")
      .option("--each", "give one row for each first-parent commit of the head")
      .option("--since <date>", "with --each, from this day on (YYYY-MM-DD, UTC)")
      .option("--until <date>", "with --each, up to and including this day")
      .addOption(new Option("--format <name>", "github gives annotations").choices(FORMATS).default("text")),
  async run({ each, format, ...flags }, { cwd }) {
    if (each)
      return checkEachCommit({ ...flags, cwd }).then((json) => reply(json, commitsView(json), format));
    if (flags.since !== undefined || flags.until !== undefined)
      throw invalidValue("usage", "--since and --until go with --each", seeHelp("check"));
    const checked = await checkChange({ ...flags, cwd });
    return reply(checked, changeView(checked, flags.strict ?? false), format);
  },
};
