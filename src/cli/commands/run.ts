import { type RunOptions, runReview } from "../../review/run/run.js";
import { PRESET_FORMS } from "../../settings/reviewers.js";
import { type CommandSpec, replyWith } from "../command.js";
import {
  addReportFlags,
  FOLLOW_UP_HELP,
  type TargetFlags,
  TRUST_BRANCH_HELP,
  targetOptions,
} from "../flags.js";
import { printProgress } from "../output.js";
import { progressLine, reviewedLines, undecidedLines } from "../views/run.js";

export const command: CommandSpec<TargetFlags & RunOptions> = {
  name: "run",
  summary: "Have an agent or your own commands review the change, and commit the report",
  details: [
    "Five reviewers, one for each lens, read a disposable checkout in parallel, and a verifier decides which of the points that they raise are findings. A reviewer that fails is exit 5 and uses no review; the next run starts only those that have not answered.",
    '--with needs no settings. Without it, the reviewers come from .review-report.json, where the base\'s outrank the branch\'s, each as a preset or an argument list:\n{"reviewers": {"lenses": "claude", "verifier": ["./verify.sh"]}}\nWith no verifier there, the candidates are printed for you to decide.',
  ].join("\n\n"),
  examples: [
    "review-report run --with claude",
    "review-report run --with gemini:gemini-2.5-pro --worktree",
    "review-report run --goal login-rate-limit --candidates scan.sarif",
  ],
  configure: (cli) =>
    addReportFlags(cli.option("--with <agent>", `the lenses and the verifier: ${PRESET_FORMS}`))
      .option("--follow-up", FOLLOW_UP_HELP)
      .option("--trust-branch", TRUST_BRANCH_HELP)
      .option("--fresh", "ask every reviewer again, rather than keep earlier answers"),
  run: (flags, { cwd, terminal }) =>
    replyWith(
      runReview({
        ...targetOptions(flags, cwd),
        onProgress: (step) => printProgress(terminal, progressLine(step)),
      }),
      (run) => ("candidates" in run ? undecidedLines(run) : reviewedLines(run)),
    ),
};
