import { allInputKinds, documentKinds } from "../../records/registry.js";
import { type Lint, type LintOptions, lintResult } from "../../review/input/lint.js";
import { count } from "../../util/text.js";
import { type CommandSpec, replyWith } from "../command.js";
import { addKindFlag, resultInput } from "../flags.js";
import { problemLines } from "../output.js";

function describe({ ok, problems }: Lint): string[] {
  return ok
    ? ["The result is valid."]
    : [`The result has ${count(problems.length, "problem")}:`, ...problemLines(problems)];
}

export const command: CommandSpec<LintOptions> = {
  name: "lint",
  summary: "Check the form of a reviewer's result, and write nothing",
  details: "It exits 1 when the result has problems, and lists them all.",
  examples: [
    "review-report lint result.json",
    ...[...documentKinds().keys()].map((gate) => `review-report lint review.yaml --gate ${gate}`),
  ],
  configure: (cli) =>
    addKindFlag(
      cli.argument("<file>", "a JSON or YAML file, or - for standard input"),
      allInputKinds().keys(),
    ),
  run: async ({ gate }, { cwd, args: [file = ""], terminal }) =>
    replyWith(lintResult({ gate, ...(await resultInput(file, cwd, terminal)) }), describe),
};
