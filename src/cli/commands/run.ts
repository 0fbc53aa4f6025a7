import { describeCandidate } from "../../kinds/five-lens/candidates.js";
import type { Progress } from "../../review/run/panel.js";
import { type RunOptions, runReview, type Undecided } from "../../review/run/run.js";
import type { Envelope } from "../../submit/envelope.js";
import { count, shorten } from "../../support/text.js";
import { type CommandSpec, replyWith } from "../command.js";
import { addReportFlags, FOLLOW_UP_HELP, type TargetFlags, targetOptions } from "../flags.js";
import { printProgress } from "../output.js";
import { envelopeLines, findingLines, jsonLines, titledLines } from "../views.js";

function showProgress({ role, step, seconds, candidates }: Progress): void {
  const time = seconds === undefined ? "" : ` after ${seconds} s`;
  const raised = candidates === undefined ? "" : `, ${count(candidates, "candidate")}`;
  printProgress(`${role}: ${step === "kept" ? "kept from an earlier attempt" : step}${time}${raised}`);
}

function describe(run: Envelope | Undecided): string[] {
  if (!("candidates" in run)) return envelopeLines(run);
  const { candidates, skill_claims, computed_findings } = run;
  const claims = skill_claims.map(
    ({ task, skill, status, how }) => `  ${task} ${skill}, ${status}: ${shorten(how, 200)}`,
  );
  return [
    `${run.state}: ${count(candidates.length, "candidate")}, and no verifier is configured, so you decide.`,
    ...candidates.map((candidate) => `  ${candidate.id} (${describeCandidate(candidate)})`),
    ...titledLines("Skill claims that code could not decide:", claims),
    ...titledLines("Findings that `write` will add:", findingLines(computed_findings)),
    "Fill in this result. Keeping a proposed finding accepts it; to reject one, remove it and add a disposition.",
    ...jsonLines(run.result_skeleton),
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
    addReportFlags(cli)
      .option("--follow-up", FOLLOW_UP_HELP)
      .option("--fresh", "ask every reviewer again, rather than keep earlier answers"),
  run: (flags, { cwd }) =>
    replyWith(runReview({ ...targetOptions(flags, cwd), onProgress: showProgress }), describe),
};
