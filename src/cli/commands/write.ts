import { documentKinds, writableKinds } from "../../records/registry.js";
import { type WriteOptions, writeReview } from "../../review/write/write.js";
import { type CommandSpec, replyWith } from "../command.js";
import {
  addKindFlag,
  addReportFlags,
  resultInput,
  type TargetFlags,
  targetOptions,
  wholeNumber,
} from "../flags.js";
import { envelopeLines } from "../views/receipt.js";

export const command: CommandSpec<TargetFlags & WriteOptions> = {
  name: "write",
  summary: "Commit a reviewer's result as a report",
  details:
    "It prints the verdict and where the report is. If you have not run `freeze`, it does that first. Repeating it is safe: the same result gives the same report. A report with findings is still exit 0. A review of another kind, which --gate names, goes by the id inside it, and is of --file, or else of the review's own file.",
  examples: [
    "review-report write /tmp/result.json --goal login-rate-limit",
    "review-report write - --file docs/design.md < result.yaml",
    ...[...documentKinds().keys()].map((gate) => `review-report write review.yaml --gate ${gate}`),
  ],
  configure: (cli) =>
    addKindFlag(addReportFlags(cli), writableKinds())
      .argument("<result>", "a JSON or YAML file, or - for standard input")
      .option("--no-retain", "save the report without committing it (exit 5); `resume` commits it")
      .option("--ordinal <n>", "assert that this is review n", wholeNumber)
      .option(
        "--requester <name>",
        "who asked for the review, where its kind wants that to be someone other than the reviewer",
      ),
  run: async (flags, { cwd, args: [result = ""], terminal }) =>
    replyWith(
      writeReview({ ...targetOptions(flags, cwd), ...(await resultInput(result, cwd, terminal)) }),
      envelopeLines,
    ),
};
