import { Option } from "commander";
import { type CoverageOptions, getCoverage } from "../../audit/coverage/coverage.js";
import { coverageStatement } from "../../audit/coverage/statement.js";
import { jsonLine } from "../../util/text.js";
import type { CommandSpec } from "../command.js";
import { addReleaseFlags } from "../flags.js";
import { coverageCsv, coverageLines } from "../views/coverage.js";

const FORMATS = ["text", "csv", "in-toto"] as const;

export const command: CommandSpec<CoverageOptions & { format: (typeof FORMATS)[number] }> = {
  name: "coverage",
  summary: "Prove a release: fail when a change to any of its files was not reviewed",
  details:
    "Each file is unchanged since the baseline, covered, ignored, or a gap. For each gap it prints the smallest review that closes it. It needs only a plain clone.",
  examples: [
    "review-report coverage --at v2.0.0 --since v1.0.0",
    "review-report coverage src --strict --format csv",
  ],
  configure: (cli) =>
    addReleaseFlags(cli.argument("[path...]", "files or folders (default: all)"))
      .option("--strict", "count unseen, validated and overridden changes as gaps too")
      .addOption(
        new Option("--format <name>", "in-toto gives a Statement that a release can carry")
          .choices(FORMATS)
          .default("text"),
      ),
  async run({ format, ...flags }, { cwd, args: paths }) {
    const json = await getCoverage({ ...flags, cwd, paths });
    const documents = {
      text: undefined,
      csv: (): string => coverageCsv(json),
      "in-toto": (): string => `${jsonLine(coverageStatement(json))}\n`,
    };
    return { json, ok: json.ok, lines: () => coverageLines(json), document: documents[format] };
  },
};
