import { createInterface } from "node:readline";
import { InvalidArgumentError } from "commander";
import { reviewAndFix } from "../../review/loop/loop.js";
import type { FixOptions } from "../../review/loop/options.js";
import type { RunOptions } from "../../review/run/prepare.js";
import { planRun, previewReview, runReview } from "../../review/run/run.js";
import { describeSize } from "../../review/run/size.js";
import { PRESET_FORMS } from "../../settings/reviewers.js";
import { seeHelp } from "../../util/commands/hints.js";
import { requireNoProblems } from "../../util/errors.js";
import { decodeText } from "../../util/input.js";
import { onStop } from "../../util/stop.js";
import { argumentsIn, printable, someOf } from "../../util/text.js";
import type { CommandSpec, Context, Reply } from "../command.js";
import { replyWith } from "../command.js";
import type { TargetFlags } from "../flags.js";
import {
  addReportFlags,
  FOLLOW_UP_HELP,
  repeated,
  standardInput,
  TRUST_BRANCH_HELP,
  targetOptions,
  wholeNumber,
} from "../flags.js";
import { printProgress } from "../output.js";
import type { Terminal } from "../terminal.js";
import { fixedText } from "../views/fixed.js";
import { previewText, reviewedText, runPlanLines, undecidedLines } from "../views/run.js";
import { progressView } from "../views/run-progress.js";
import { styleFor } from "../views/style.js";

interface RunFlags extends TargetFlags, Omit<FixOptions, "files" | "sources"> {
  fix?: boolean;
  test?: string[];
  preview?: boolean;
  dryRun?: boolean;
}

/** Asks whoever is at the terminal. Anything but a yes is a no. */
function ask({ stdin, stderr }: Terminal, question: string): Promise<boolean> {
  const lines = createInterface({ input: stdin, output: stderr });
  return new Promise((resolve) => {
    lines.on("close", () => resolve(false));
    lines.question(`${question} [y/N] `, (answer) => {
      resolve(/^y(?:es)?$/i.test(answer.trim()));
      lines.close();
    });
  });
}

async function withPipedAbout(flags: RunFlags, terminal: Terminal): Promise<RunFlags> {
  if (flags.aboutFile !== "-" || flags.about !== undefined) return flags;
  const about = decodeText(await standardInput(terminal), "standard input", seeHelp("run"));
  return { ...flags, aboutFile: undefined, about };
}

function requireOneMode({ fix, preview, dryRun, test, maxCost }: RunFlags): void {
  const others = fix
    ? { "--preview": preview, "--dry-run": dryRun }
    : { "--test": test, "--max-cost": maxCost };
  const message = fix ? "changes nothing, so it cannot go with --fix" : "belongs to --fix";
  const problems = Object.entries(others).flatMap(([path, value]) =>
    value === undefined ? [] : { path, message },
  );
  requireNoProblems(problems, seeHelp("run"));
}

function dollars(value: string): number {
  if (!/^\$?(?:\d+\.?\d*|\.\d+)$/.test(value))
    throw new InvalidArgumentError("It must be an amount of US dollars, such as 2.50.");
  return Number(value.replace("$", ""));
}

async function run(flags: RunFlags, { cwd, terminal, json }: Context): Promise<Reply> {
  requireOneMode(flags);
  const { preview, dryRun, fix, test, maxCost, ...given } = targetOptions(
    await withPipedAbout(flags, terminal),
    cwd,
  );
  if (dryRun) return replyWith(planRun(given), runPlanLines);

  const [progress, style] = await Promise.all([progressView(terminal), styleFor(terminal.stdout)]);
  const canAsk = terminal.stdin.isTTY && terminal.stderr.isTTY && !json;
  const options: RunOptions = {
    ...given,
    onProgress: progress.show,
    confirm: canAsk ? (plan) => ask(terminal, `This review takes ${describeSize(plan)}. Go on?`) : undefined,
    confirmUncommitted: canAsk
      ? (files) => ask(terminal, `Only uncommitted work differs: ${printable(someOf(files))}. Review that?`)
      : undefined,
  };
  if (fix) {
    const onStep = (words: string): void => {
      progress.end();
      printProgress(terminal, words);
    };
    const loop = { ...options, tests: test?.map(argumentsIn), maxCost, onStep };
    const forgetStop = onStop({ beforeEnd: () => onStep("Stopped. The same command goes on from here.") });
    const fixed = await reviewAndFix(loop).finally(progress.end).finally(forgetStop);
    const document = (): string => fixedText(fixed, style);
    return { json: fixed, lines: () => [], document, ok: fixed.ok, errorCode: fixed.error?.code };
  }
  const outcome = await (preview ? previewReview(options) : runReview(options)).finally(progress.end);
  if ("candidates" in outcome) return { json: outcome, lines: () => undecidedLines(outcome) };
  if (!("findings" in outcome))
    return { json: outcome, lines: () => [outcome.summary, `Next: ${outcome.next}`] };
  const document = (): string =>
    "undecided" in outcome ? previewText(outcome, style) : reviewedText(outcome, style);
  return { json: outcome, lines: () => [], document };
}

export const command: CommandSpec<RunFlags> = {
  name: "run",
  summary: "Have an agent review the change; with --fix, mend the blockers too",
  details: [
    "Several copies of the agent read the change side by side: one hunts for bugs, and the others ask one question each. A last one, the verifier, decides which of their points are findings, and the report goes into the ledger. A later review reads what is new, in one call when that is little. A reviewer that fails is exit 5 and uses no review; the next run starts only those that have not answered.",
    '--with needs no settings, and this clone remembers it. Otherwise the reviewers come from .review-report.json, where the base\'s outrank the branch\'s, each as an agent\'s name or an argument list:\n{"reviewers": {"lenses": "claude", "verifier": ["./verify.sh"]}}\nWith no verifier there, the possible findings are printed for you to decide.',
    "With --fix, an agent then mends the blockers in a disposable checkout. Each fix whose tests pass is committed to this branch, and reviewed in turn. It exits 0 once the gate passes, and 1 when it stops short of that, with the reason and the next step. After a kill, the same command goes on where it was.",
  ].join("\n\n"),
  examples: [
    "review-report run --with claude",
    "review-report run --with claude --fix --max-cost 5",
    'review-report run --with codex --about "Lock an account after five failed logins"',
    "review-report run --with gemini:gemini-2.5-pro --worktree --preview --quick",
    "review-report run --goal login-rate-limit --candidates scan.sarif",
  ],
  configure: (cli) =>
    addReportFlags(
      cli
        .option("--with <agent>", `who reviews and verifies: ${PRESET_FORMS}`)
        .option("--fix", "have the agent, or reviewers.repair, mend the blockers until the gate passes")
        .option(
          "--max-cost <usd>",
          "with --fix, start no further call once this much is spent on the change",
          dollars,
        )
        .option(
          "--test <command>",
          "with --fix, a command that each fix must pass, besides the base's tests (repeats)",
          repeated,
        )
        .option("--about <text>", "what the change is meant to do; the report keeps it")
        .option("--about-file <file>", "the same from a text file, or - for standard input")
        .option("--preview", "show the findings and record nothing; a later run uses the same answers")
        .option("--dry-run", "list the calls and their sizes, and start none")
        .option("--quick", "have one call ask all the questions")
        .option("--whole", "in a later review, read the whole change again, and not only what is new")
        .option("--jobs <n>", "how many calls run at once (default: 7)", wholeNumber)
        .option("--yes", "go on without asking, however large the change is")
        .option("--follow-up", FOLLOW_UP_HELP)
        .option("--trust-branch", TRUST_BRANCH_HELP)
        .option("--fresh", "ask every reviewer, or the fixer, again, rather than keep earlier answers"),
    ),
  run,
};
