import { Option } from "commander";
import { type CoverageOptions, getCoverage } from "../../audit/coverage/coverage.js";
import { coveragePredicate, coverageStatement, fileSubject } from "../../audit/coverage/statement.js";
import { seeHelp } from "../../util/commands/hints.js";
import { invalidValue } from "../../util/errors.js";
import { jsonLine } from "../../util/text.js";
import type { CommandSpec } from "../command.js";
import { addReleaseFlags, repeated } from "../flags.js";
import { coverageCsv, coverageLines } from "../views/coverage.js";

const FORMATS = ["text", "csv", "in-toto", "predicate"] as const;

export const command: CommandSpec<
  CoverageOptions & { format: (typeof FORMATS)[number]; subject?: string[] }
> = {
  name: "coverage",
  summary: "Prove that every change in a release was reviewed",
  details:
    "A gap is a change after --since that does not pass the gate. For each gap it exits 1 and prints the smallest review that closes it. It needs only a plain clone.",
  examples: [
    "review-report coverage --at v2.0.0 --since v1.0.0",
    "review-report coverage src --strict --format csv",
    "review-report coverage --at v2.0.0 --format in-toto --subject release.tar.gz",
  ],
  configure: (cli) =>
    addReleaseFlags(cli.argument("[path...]", "files or folders (default: all)"))
      .option("--strict", "judge each change as `check --strict` does")
      .addOption(
        new Option(
          "--format <name>",
          "in-toto gives a Statement that a release can carry, and predicate only what that says",
        )
          .choices(FORMATS)
          .default("text"),
      )
      .option(
        "--subject <file>",
        "with in-toto, make the Statement about this file, such as an archive (repeats)",
        repeated,
      ),
  async run({ format, subject = [], ...flags }, { cwd, args: paths }) {
    if (subject.length > 0 && format !== "in-toto")
      throw invalidValue("--subject", "goes with --format in-toto", seeHelp("coverage"));
    const subjects = await Promise.all(subject.map((path) => fileSubject(cwd, path)));
    const json = await getCoverage({ ...flags, cwd, paths });
    const documents = {
      text: undefined,
      csv: (): string => coverageCsv(json),
      "in-toto": (): string => `${jsonLine(coverageStatement(json, subjects))}\n`,
      predicate: (): string => `${jsonLine(coveragePredicate(json))}\n`,
    };
    return { json, ok: json.ok, lines: () => coverageLines(json), document: documents[format] };
  },
};
