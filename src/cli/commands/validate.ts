import { type Validated, type ValidateOptions, validateTarget } from "../../review/fix/validate.js";
import { type CommandSpec, replyWith } from "../command.js";
import { addRecordFlags, repeated, type TargetFlags, targetOptions, wholeNumber } from "../flags.js";
import { indented } from "../views/shared.js";
import { statusLines } from "../views/status.js";

function describe(validated: Validated): string[] {
  const { command, outcome, evidence } = validated.validation;
  const output = indented(evidence.replaceAll("\t", "  ").split(/\r?\n/));
  return [`${command}: ${outcome}`, ...statusLines(validated), "", "The end of its output:", ...output];
}

export const command: CommandSpec<TargetFlags & ValidateOptions & { timeout?: number }> = {
  name: "validate",
  summary: "Run a command such as your tests, and record the outcome",
  details:
    "Before a review, the outcome goes into that review's report. After a blocked third review, a pass of the base's test command lets the fix merge without a fourth review. That covers that review's files, their tests and --fixed. It exits 1 when the command fails, and 4 when the command changes a file under review.",
  examples: ["review-report validate", "review-report validate --goal login-rate-limit -- npm test"],
  configure: (cli) =>
    addRecordFlags(cli)
      .argument(
        "[command...]",
        "after --: a program and its arguments, run at the top of the work tree with no shell (default: the base's test command)",
      )
      .option(
        "--fixed <id=path>",
        "the changed file that fixes a blocker whose own file is unchanged (repeats)",
        repeated,
      )
      .option("--isolated", "run it in a disposable checkout")
      .option("--timeout <seconds>", "end the command after this long (default: 3600)", wholeNumber),
  run: (flags, { cwd, args: command }) =>
    replyWith(
      validateTarget({ ...targetOptions(flags, cwd), command, timeoutSeconds: flags.timeout }),
      describe,
    ),
};
