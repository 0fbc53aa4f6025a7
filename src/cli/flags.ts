import { type Command, InvalidArgumentError } from "commander";
import type { ResultInput } from "../review/input/read.js";
import type { TargetOptions } from "../review/target/asked.js";
import { readLimited } from "../util/input.js";
import type { Terminal } from "./terminal.js";

/** Collects a flag that may be repeated. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(value: string): number {
  if (!/^\d{1,9}$/.test(value)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(value);
}

export interface TargetFlags extends Omit<TargetOptions, "files" | "sources" | "cwd"> {
  file?: string[];
  source?: string[];
}

function addSignFlag(command: Command): Command {
  if (command.options.some(({ long }) => long === "--sign")) return command;
  return command.option(
    "--sign <key>",
    "the SSH key that signs records (default: REVIEW_REPORT_SIGNING_KEY, else Git's, if it signs commits)",
  );
}

export function addTargetFlags(command: Command): Command {
  return addSignFlag(command)
    .option(
      "--goal <id>",
      "names one piece of work, which gets at most three reviews (default: the one in progress on this branch)",
    )
    .option("--handoff <file>", "a Markdown file that records each state, and can name the goal")
    .option("--base <ref>", "what the delivery is compared with (default: origin/HEAD, main or master)")
    .option("--head <rev>", "review this commit in place of the checkout, as for a change that has landed")
    .option("--scope <pathspec>", "narrow the delivery to these files (repeats)", repeated)
    .option("--worktree", "take in uncommitted and untracked files")
    .option("--no-worktree", "go back to committed files only")
    .option("--file <path>", "a file or folder, for a standalone review (repeats)", repeated)
    .option("--source <file>", "a governing document, besides the usual ones (repeats)", repeated)
    .option(
      "--bounds <id>",
      "a label for the review's purpose; give a new one to review the same files again",
    )
    .option("--locator <text>", "a label for what is reviewed, such as a ticket; the record keeps it");
}

/** The flags as the library takes them. */
export function targetOptions<T extends TargetFlags>(
  { file, source, ...flags }: T,
  cwd: string,
): Omit<T, "file" | "source"> & TargetOptions {
  return { ...flags, cwd, files: file, sources: source };
}

export function addDestinationFlags(command: Command): Command {
  return addSignFlag(command)
    .option("--ref <branch>", "retain on this approved branch instead of the default")
    .option("--push", "push the record before keeping it here, so that two clones cannot both write it")
    .option("--remote <name>", "the remote to push to (implies --push)");
}

/** A file argument, or `-` for standard input, which must be a pipe or a file: no command waits for typing. */
export async function resultInput(argument: string, cwd: string, terminal: Terminal): Promise<ResultInput> {
  return argument === "-" ? { cwd, result: await standardInput(terminal) } : { cwd, resultFile: argument };
}

export async function standardInput({ stdin }: Terminal): Promise<string | Buffer> {
  return stdin.isTTY ? "" : readLimited(stdin, "standard input", "Give a file instead of `-`.");
}

export const OWNER_HELP =
  "the person who answers for this, as a claim (required, unless the signers file names the key)";

export function addDecisionFlags(command: Command): Command {
  return command.option("--owner <name>", OWNER_HELP).option("--rationale <text>", "why (required)");
}

export function addKindFlag(command: Command, names: Iterable<string>): Command {
  return command.option("--gate <name>", `the kind of review: ${[...names].join(", ")}`, "five-lens");
}

/** For a command that retains a record of a target. */
export function addRecordFlags(command: Command): Command {
  return addDestinationFlags(addTargetFlags(command));
}

export const TRUST_BRANCH_HELP = "start commands that only this branch names, or whose script it changes";

export const FOLLOW_UP_HELP = "start a new goal that takes over this one, which must have no open blocker";
export const SUPERSEDES_HELP =
  "take over the files of a goal that is blocked or has used its three reviews (repeats)";

/** For a command that retains a five-lens report. */
export function addReportFlags(command: Command): Command {
  return addRecordFlags(command)
    .option("--reviewer <name>", "who reviewed; `run` names its programs by default")
    .option("--candidates <file>", "advisory candidates, as SARIF or autoreview JSON (repeats)", repeated)
    .option("--supersedes <goal>", SUPERSEDES_HELP, repeated);
}

export function addPeriodFlags(command: Command): Command {
  return command
    .option("--since <date>", "from this day on (YYYY-MM-DD, UTC)")
    .option("--until <date>", "up to and including this day");
}

export function addReleaseFlags(command: Command): Command {
  return command
    .option("--at <rev>", "the tag or commit whose files are asked about (default: HEAD)")
    .option(
      "--since <rev>",
      "the baseline: a tag or commit whose content is taken as given (default: just before the ledger's first record)",
    )
    .option("--allowed-signers <file>", "count only the keys in your own signers file, at every commit");
}

export function addFilterFlags(command: Command): Command {
  command
    .option("--goal <id>", "only this goal, locator or document id")
    .option("--gate <name>", "only this kind, such as five-lens or override")
    .option("--verdict <word>", "only this verdict, such as clean, findings, blocked or overridden");
  return addPeriodFlags(command);
}
