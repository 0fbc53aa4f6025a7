import { type LintOptions, lintResult } from "../../document/lint.js";
import { INPUTS } from "../../kinds/registry.js";
import { count } from "../../support/text.js";
import type { CommandSpec } from "../command.js";
import { addKindFlag, resultInput } from "../flags.js";
import { problemLines } from "../output.js";

export const command: CommandSpec<LintOptions> = {
  name: "lint",
  summary: "Validate a result, and write nothing",
  details: "It exits 1 when the result has problems, and lists them all.",
  examples: ["review-report lint result.json", "review-report lint offer.yaml --gate deal"],
  configure: (cli) =>
    addKindFlag(cli.argument("<file>", "a JSON or YAML file, or - for standard input"), INPUTS.keys()),
  async run({ gate }, { cwd, args: [file = ""] }) {
    const lint = await lintResult({ gate, ...(await resultInput(file, cwd)) });
    return {
      json: lint,
      ok: lint.ok,
      lines: () =>
        lint.ok
          ? ["The result is valid."]
          : [`The result has ${count(lint.problems.length, "problem")}:`, ...problemLines(lint.problems)],
    };
  },
};
