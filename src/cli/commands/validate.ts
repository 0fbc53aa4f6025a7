import { type ValidateOptions, validateTarget } from "../../lifecycle/validate.js";
import type { CommandSpec } from "../command.js";
import {
  addDestinationFlags,
  addTargetFlags,
  type TargetFlags,
  targetOptions,
  wholeNumber,
} from "../flags.js";
import { statusLines } from "../views.js";

export const command: CommandSpec<TargetFlags & ValidateOptions & { timeout?: number }> = {
  name: "validate",
  summary: "Run a check on the target, and record it",
  details:
    "Before a review, the check goes into that review's report. After fix 3, a passing one closes the delivery out. It exits 1 when the command fails, and 4 when the command changes the target.",
  examples: ["review-report validate --goal login-rate-limit -- npm test"],
  configure: (cli) =>
    addDestinationFlags(
      addTargetFlags(
        cli.argument(
          "<command...>",
          "after --: a program and its arguments, run at the top of the work tree with no shell",
        ),
      ),
    )
      .option("--isolated", "run it in a disposable checkout of the target")
      .option("--timeout <seconds>", "end the command after this long (default: 3600)", wholeNumber),
  async run(flags, { cwd, args }) {
    const outcome = await validateTarget({
      ...targetOptions(flags, cwd),
      command: args,
      timeoutSeconds: flags.timeout,
    });
    const { validation } = outcome;
    const evidence = validation.evidence.replaceAll("\t", "  ").split(/\r?\n/);
    return {
      json: outcome,
      ok: outcome.ok,
      lines: () => [
        `${validation.command}: ${validation.outcome}`,
        ...evidence.map((line) => `  ${line}`),
        ...statusLines(outcome),
      ],
    };
  },
};
