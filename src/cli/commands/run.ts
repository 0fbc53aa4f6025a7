import { describeCandidate } from "../../kinds/five-lens/candidates.js";
import type { Progress } from "../../review/run/panel.js";
import { type RunOptions, runReview, type Undecided } from "../../review/run/run.js";
import { count, shorten } from "../../support/text.js";
import type { CommandSpec } from "../command.js";
import { addDestinationFlags, addTargetFlags, repeated, type TargetFlags, targetOptions } from "../flags.js";
import { printProgress } from "../output.js";
import { envelopeReply, findingLines } from "../views.js";

function showProgress({ role, step, seconds, candidates }: Progress): void {
  const time = seconds === undefined ? "" : ` after ${seconds} s`;
  const raised = candidates === undefined ? "" : `, ${count(candidates, "candidate")}`;
  printProgress(`${role}: ${step === "kept" ? "kept from an earlier attempt" : step}${time}${raised}`);
}

function describe({
  candidates,
  skill_claims: claims,
  computed_findings: computed,
  ...run
}: Undecided): string[] {
  return [
    `${run.state}: ${count(candidates.length, "candidate")}, and no verifier is configured, so you decide.`,
    ...candidates.map((candidate) => `  ${candidate.id} (${describeCandidate(candidate)})`),
    ...(claims.length > 0 ? ["Skill claims that code could not decide:"] : []),
    ...claims.map(({ task, skill, status, how }) => `  ${task} ${skill}, ${status}: ${shorten(how, 200)}`),
    ...(computed.length > 0 ? ["Findings that `write` will add:", ...findingLines(computed)] : []),
    "Fill in this result. Keeping a proposed finding accepts it; to reject one, remove it and add a disposition.",
    ...JSON.stringify(run.result_skeleton, null, 2).split("\n"),
    `Next: ${run.next}`,
  ];
}

export const command: CommandSpec<TargetFlags & RunOptions> = {
  name: "run",
  summary: "Run the configured reviewers on one snapshot, and retain the report",
  details: [
    "Five lens commands and an advisory command run in parallel in a disposable checkout, and a verifier decides which of their candidates are findings. With no verifier, the candidates are printed for you to decide. A reviewer that fails is exit 5 and uses no review; the next run starts only those that have not answered.",
    'The commands are argument lists in .review-report.json:\n{"reviewers": {"lenses": ["./review.sh"], "verifier": ["./verify.sh"]}}',
  ].join("\n\n"),
  examples: [
    "review-report run --goal login-rate-limit",
    "review-report run --goal login-rate-limit --candidates scan.sarif",
  ],
  configure: (cli) =>
    addDestinationFlags(addTargetFlags(cli))
      .option("--reviewer <name>", "who reviewed (default: the programs that ran)")
      .option("--fresh", "ask every reviewer again, rather than keep earlier answers")
      .option("--candidates <file>", "more candidates, as SARIF or autoreview JSON (repeats)", repeated)
      .option(
        "--supersedes <goal>",
        "take over the files of a blocked or exhausted goal (repeats)",
        repeated,
      ),
  async run(flags, { cwd }) {
    const outcome = await runReview({ ...targetOptions(flags, cwd), onProgress: showProgress });
    return "candidates" in outcome
      ? { json: outcome, lines: () => describe(outcome) }
      : envelopeReply(outcome);
  },
};
