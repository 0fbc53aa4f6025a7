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

const USUAL_FLAGS = "Options:";
const SAVING_FLAGS = "How it is saved:";

function addSignFlag(command: Command): Command {
  if (command.options.some(({ long }) => long === "--sign")) return command;
  return command
    .optionsGroup(SAVING_FLAGS)
    .option(
      "--sign <key>",
      "the SSH key that signs reports and decisions (default: REVIEW_REPORT_SIGNING_KEY, else Git's, if it signs commits)",
    )
    .optionsGroup(USUAL_FLAGS);
}

export function addTargetFlags(command: Command): Command {
  command
    .optionsGroup("What is under review:")
    .option(
      "--goal <id>",
      "the name under which a change's three reviews are counted (default: this branch's)",
    )
    .option("--handoff <file>", "a Markdown file in which to note each step, for whoever takes over")
    .option("--base <ref>", "what the change merges into (default: origin/HEAD, main or master)")
    .option("--head <rev>", "review this commit in place of the checkout, as for a change that has landed")
    .option("--scope <pathspec>", "review only these files of the change (repeats)", repeated)
    .option("--worktree", "take in uncommitted and untracked files")
    .option("--no-worktree", "go back to committed files only")
    .option("--file <path>", "review this whole file or folder, in place of a change (repeats)", repeated)
    .option(
      "--source <file>",
      "a document to judge by, besides SPEC.md, AGENTS.md and the like (repeats)",
      repeated,
    )
    .option(
      "--bounds <id>",
      "a label for the review's purpose; give a new one to review the same files again",
    )
    .option("--locator <text>", "a label for what is reviewed, such as a ticket; the report keeps it")
    .optionsGroup(USUAL_FLAGS);
  return addSignFlag(command);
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
    .optionsGroup(SAVING_FLAGS)
    .option("--ref <branch>", "commit to this branch, which approved_refs must list")
    .option("--push", "push the report before keeping it here, so that two clones cannot both write it")
    .option("--remote <name>", "the remote to push to (implies --push)")
    .optionsGroup(USUAL_FLAGS);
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

export const FOLLOW_UP_HELP = "begin three new reviews for further work; no blocker may be open";
export const SUPERSEDES_HELP =
  "take over from the change with this name, which is blocked or has had its three reviews (repeats)";

/** For a command that retains a five-lens report. */
export function addReportFlags(command: Command): Command {
  return addRecordFlags(command)
    .option("--reviewer <name>", "who reviewed; `run` names its programs by default")
    .option(
      "--candidates <file>",
      "possible findings from a linter, as SARIF or autoreview JSON (repeats)",
      repeated,
    )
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
      "the last release: a tag or commit whose content is taken as given (default: just before the ledger's first record)",
    )
    .option("--allowed-signers <file>", "count only the keys in your own signers file, at every commit");
}

export function addFilterFlags(command: Command): Command {
  command
    .option("--goal <id>", "only the change or document with this name")
    .option("--gate <name>", "only this kind, such as `five-lens` or `override`")
    .option("--verdict <word>", "only this verdict, such as `clean`, `findings`, `blocked` or `overridden`");
  return addPeriodFlags(command);
}
