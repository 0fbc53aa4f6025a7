import { lintResult } from "../../document/lint.js";
import { lintDealReview, lintProductReview, lintReviewerVerdict } from "../../document/read-gate.js";
import { count } from "../../support/text.js";
import type { CommandSpec } from "../command.js";
import { resultInput } from "../flags.js";
import { gateFlag } from "../gate-flag.js";
import { problemLines } from "../output.js";

const LINTERS = {
  "five-lens": lintResult,
  product: lintProductReview,
  "product-reviewer": lintReviewerVerdict,
  deal: lintDealReview,
};

export const command: CommandSpec<{ gate: keyof typeof LINTERS }> = {
  name: "lint",
  summary: "Validate a result, and write nothing",
  details: "It exits 1 when the result has problems, and lists them all.",
  examples: ["review-report lint result.json", "review-report lint offer.yaml --gate deal"],
  configure: (cli) =>
    cli
      .argument("<file>", "a JSON or YAML file, or - for standard input")
      .addOption(gateFlag(["five-lens", "product", "product-reviewer", "deal"])),
  async run({ gate }, { cwd, args: [file = ""] }) {
    const lint = await LINTERS[gate](await resultInput(file, cwd));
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
