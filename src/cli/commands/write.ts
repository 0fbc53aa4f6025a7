import { type WriteOptions, writeReview } from "../../review/write.js";
import { invalidInput } from "../../support/errors.js";
import type { CommandSpec } from "../command.js";
import {
  addDestinationFlags,
  addTargetFlags,
  repeated,
  resultInput,
  type TargetFlags,
  targetOptions,
  wholeNumber,
} from "../flags.js";
import { gateFlag } from "../gate-flag.js";
import { envelopeReply } from "../views.js";

interface WriteFlags extends TargetFlags, WriteOptions {
  gate: "five-lens" | "product" | "deal";
  requester?: string;
}

const FIVE_LENS_FLAGS = [
  "goal",
  "handoff",
  "base",
  "scope",
  "worktree",
  "ordinal",
  "candidates",
  "supersedes",
] as const;

/** A flag that the gate would ignore is refused, so that nobody believes it was recorded. */
function requireFlagsOfGate(flags: WriteFlags): void {
  const strays = [
    ...(flags.gate === "five-lens" ? [] : FIVE_LENS_FLAGS.map((name) => [name, "five-lens"] as const)),
    ...(flags.gate === "deal" ? [] : [["requester", "deal"] as const]),
  ].filter(([name]) => flags[name] !== undefined);
  if (strays.length === 0) return;
  throw invalidInput(
    strays.map(([name, gate]) => ({
      path: `--${name}`,
      message: `belongs to a ${gate} review, not to --gate ${flags.gate}`,
    })),
    "See `review-report write --help`.",
  );
}

export const command: CommandSpec<WriteFlags> = {
  name: "write",
  summary: "Retain a review's report in Git, and print its envelope",
  details:
    "It freezes the target if no run is open. Repeating it is safe: the same result gives the same envelope. A report with findings is still exit 0. A product or deal review is named by the id inside it, and its target is --file or the review itself.",
  examples: [
    "review-report write /tmp/result.json --goal login-rate-limit",
    "review-report write - --file docs/design.md < result.yaml",
    "review-report write offer.yaml --gate deal --reviewer deal-reviewer --requester negotiator",
  ],
  configure: (cli) =>
    addDestinationFlags(
      addTargetFlags(cli.argument("<result>", "a JSON or YAML file, or - for standard input")),
    )
      .addOption(gateFlag(["five-lens", "product", "deal"]))
      .option("--no-retain", "only save the report as pending (exit 5); `resume` retains it")
      .option("--ordinal <n>", "assert that this is review n", wholeNumber)
      .option("--reviewer <name>", "who reviewed")
      .option("--requester <name>", "who asked for a deal review; it must not be the reviewer")
      .option("--candidates <file>", "advisory candidates, as SARIF or autoreview JSON (repeats)", repeated)
      .option(
        "--supersedes <goal>",
        "take over the files of this blocked or exhausted goal (repeats)",
        repeated,
      ),
  async run(flags, { cwd, args: [result = ""] }) {
    requireFlagsOfGate(flags);
    const options = { ...targetOptions(flags, cwd), ...(await resultInput(result, cwd)) };
    if (flags.gate === "five-lens") return envelopeReply(await writeReview(options));
    const { writeDealReview, writeProductReview } = await import("../../document/write.js");
    return envelopeReply(await (flags.gate === "deal" ? writeDealReview : writeProductReview)(options));
  },
};
