import { Option } from "commander";
import { type CheckEachOptions, checkEachCommit } from "../../audit/each-commit.js";
import type { CheckOptions } from "../../review/check/check.js";
import { type Checked, checkChange } from "../../review/check/check.js";
import { seeHelp } from "../../util/commands/hints.js";
import { invalidValue } from "../../util/errors.js";
import { gateAnnotations } from "../check/annotations.js";
import { codeQualityReport } from "../check/code-quality.js";
import { gateComment } from "../check/comment.js";
import { commitsView } from "../check/commits.js";
import { digestOf, type GateDigest } from "../check/digest.js";
import { gateCsv, gateLines } from "../check/plain.js";
import type { CommandSpec, Reply } from "../command.js";

const FORMATS = ["text", "github", "gitlab", "markdown", "csv"] as const;

type Format = (typeof FORMATS)[number];

function changeReply(checked: Checked, strict: boolean, format: Format): Reply {
  const documents = { gitlab: codeQualityReport, markdown: gateComment, csv: gateCsv };
  const digest = (): GateDigest => digestOf(checked, strict);
  return {
    json: checked,
    ok: checked.ok,
    lines: () => (format === "github" ? gateAnnotations : gateLines)(digest()),
    document: format === "text" || format === "github" ? undefined : () => documents[format](digest()),
  };
}

async function commitsReply(options: CheckEachOptions, format: Exclude<Format, "gitlab">): Promise<Reply> {
  const json = await checkEachCommit(options);
  const { ok, commits } = json;
  const view = commitsView(commits);
  const document = format === "markdown" || format === "csv" ? view[format] : undefined;
  return { json, ok, document, lines: format === "github" ? view.annotations : view.lines };
}

export const command: CommandSpec<CheckEachOptions & CheckOptions & { each?: boolean; format: Format }> = {
  name: "check",
  summary: "Ask the gate whether the branch may merge",
  details:
    "A file passes when a review has seen that very change to it and no blocker is open, or by a person's decision. It exits 1 when any file fails. The settings come from the base, so that a change cannot relax its own gate.",
  examples: [
    "review-report check --base origin/main",
    "review-report check --explain src/pay/fee.ts",
    "review-report check --each --since 2026-07-01 --until 2026-09-30 --format csv",
  ],
  configure: (cli) =>
    cli
      .option("--base <ref>", "what the change merges into (default: origin/HEAD, main or master)")
      .option("--head <ref>", "the change (default: HEAD)")
      .option("--strict", "pass only what a reviewer passed, a person approved or the settings exempt")
      .option(
        "--explain <path>",
        "show what this file requires, and why each review or decision counts for it or not",
      )
      .option("--each", "give one row for each first-parent commit of the head")
      .option("--since <date>", "with --each, from this day on (YYYY-MM-DD, UTC)")
      .option("--until <date>", "with --each, up to and including this day")
      .addOption(
        new Option(
          "--format <name>",
          "github gives annotations, gitlab a Code Quality report, and markdown a comment",
        )
          .choices(FORMATS)
          .default("text"),
      ),
  async run({ each, format, ...flags }, { cwd }) {
    const misuse = (message: string): Error => invalidValue("usage", message, seeHelp("check"));
    if (flags.explain !== undefined && (each || format !== "text"))
      throw misuse("--explain is about one file of one change, so it cannot go with --each or --format");
    if (each) {
      if (format === "gitlab") throw misuse("--format gitlab is about files, so it cannot go with --each");
      return commitsReply({ ...flags, cwd }, format);
    }
    if (flags.since !== undefined || flags.until !== undefined)
      throw misuse("--since and --until go with --each");
    return changeReply(await checkChange({ ...flags, cwd }), flags.strict ?? false, format);
  },
};
