import { existsSync, statSync } from "node:fs";
import { posix, relative, resolve, sep } from "node:path";
import type { WorkBase } from "../../gate/read/work-base.js";
import type { Repository } from "../../git/repository.js";
import { committedPath, type RepositoryOptions, repositoryPath } from "../../ledger/ledger.js";
import type { SigningOptions } from "../../ledger/signing-key.js";
import { type DestinationOptions, destinationFlags } from "../../ledger/write/destination.js";
import { deliveryLineage } from "../../records/identity.js";
import type { TargetRequest } from "../../records/snapshot.js";
import type { Flags } from "../../util/commands/spell.js";
import { mention } from "../../util/commands/spell.js";
import { invalidValue, type Problem, requireNoProblems } from "../../util/errors.js";
import { sortedUnique } from "../../util/paths.js";
import { labelProblems } from "../../util/schema-check.js";
import { HANDOFF_HINT, readHandoff } from "./handoff/files.js";
import type { Handoff } from "./handoff/format.js";

/** What to review. Whatever is left out is taken from the open run or the newest report. */
export interface TargetOptions extends RepositoryOptions, SigningOptions {
  /** A delivery's identity. It alone decides whose three reviews are counted. Default: the goal in progress on this branch. */
  goal?: string;
  /** A Markdown file that records each change of state, and can name the goal. */
  handoff?: string;
  base?: string;
  /** A commit to review in place of the checkout. */
  head?: string;
  /** Git pathspecs that narrow a delivery. */
  scope?: readonly string[];
  /** Take in uncommitted and untracked files. */
  worktree?: boolean;
  /** Files or folders, for a standalone review. */
  files?: readonly string[];
  /** Governing documents, besides the usual ones. */
  sources?: readonly string[];
  bounds?: string;
  locator?: string;
}

/** A target whose flags are checked, with its paths relative to the repository. */
export interface AskedTarget {
  goal: string | null;
  given: Partial<TargetRequest>;
  /** The caller's handoff: its absolute path, and its content when it exists. */
  handoffFile: string | null;
  handoff: Handoff | null;
  /** What a follow-up takes from the goal before it. */
  inherited?: TargetRequest;
  /** Nobody named the goal, so further work after a pass gets a follow-up. */
  isFound?: boolean;
  /** Where the checkout's work starts, if finding the goal has shown that. */
  work?: WorkBase;
  /** The options as they were given, and the flags that name this target again, for hints. */
  options: TargetOptions & DestinationOptions;
  flags: Flags;
  /** The same for where its records were asked to go. */
  destinationFlags: Flags;
}

const HINT = `Name a change with --goal, or whole files with --file; see ${mention("freeze", { help: true })}.`;

function existingPaths(repo: Repository, flag: string, typed: string[], problems: Problem[]): string[] {
  const paths = typed.flatMap((name) => {
    const path = name === "" || name.includes("\0") ? null : repositoryPath(repo, name);
    const absolute = resolve(repo.root, path ?? "");
    let fault: string | undefined;
    if (path === null) fault = "is outside the repository";
    else if (!existsSync(absolute)) fault = "does not exist";
    else if (flag === "--source" && !statSync(absolute).isFile()) fault = "is not a file";
    if (fault) problems.push({ path: flag, message: `"${name}" ${fault}` });
    return path === null || fault ? [] : [path];
  });
  return sortedUnique(paths);
}

/** Whether the commit has them is found out when it is read. */
function committedPaths(repo: Repository, typed: readonly string[], problems: Problem[]): string[] {
  const outside = typed.filter((name) => committedPath(repo, name) === null);
  problems.push(
    ...outside.map((name) => ({ path: "--file", message: `"${name}" is outside the repository` })),
  );
  return sortedUnique(typed.flatMap((name) => committedPath(repo, name) ?? []));
}

/** A pathspec as typed in a subfolder, rewritten to mean the same from the top. */
function pathspecFromTop(repo: Repository, pathspec: string, problems: Problem[]): string {
  const [, magic = "", pattern = ""] = /^(:\([^)]*\)|:[/!^]*:?)?(.*)$/s.exec(pathspec) ?? [];
  if (/^:[!^]*\/|[(,]top[,)]/.test(magic)) return pathspec;
  const fromTop = relative(repo.root, resolve(repo.layout.cwd, pattern)).split(sep).join("/") || ".";
  if (pathspec === "" || pathspec.includes("\0") || fromTop.split("/")[0] === "..")
    problems.push({ path: "--scope", message: `"${pathspec}" is not a path inside the repository` });
  return magic + (magic === "" && fromTop.startsWith(":") ? `./${fromTop}` : fromTop);
}

export function namesNoTarget({ goal, handoff, files }: TargetOptions): boolean {
  return goal === undefined && handoff === undefined && !files?.length;
}

export function targetFlagsOf(options: TargetOptions): Flags {
  const {
    goal,
    handoff,
    files: file,
    base,
    head,
    scope,
    worktree,
    sources: source,
    bounds,
    locator,
    sign,
  } = options;
  const tree = { worktree, "no-worktree": worktree === false };
  return { goal, handoff, file, base, head, scope, ...tree, source, bounds, locator, sign };
}

/** The same target, with some flags changed in its hints. */
export function askedWith(asked: AskedTarget, changed: TargetOptions): AskedTarget {
  const options = { ...asked.options, ...changed };
  return { ...asked, goal: options.goal ?? asked.goal, options, flags: targetFlagsOf(options) };
}

/** The goal that a handoff belongs to, and a problem when that is not the goal asked for. */
function goalFromHandoff(handoff: Handoff | null, asked: string | undefined, label: string): string | null {
  const named = handoff?.states.at(-1)?.goal ?? handoff?.namedGoal ?? undefined;
  const goal = asked ?? named;
  const refuse = (message: string): never => {
    throw invalidValue("--handoff", `${label} ${message}`, HANDOFF_HINT);
  };
  const unnamed = "names no change; pass --goal, or add a line `delivery_goal_identity: GOAL`";
  if (goal === undefined) return refuse(handoff ? unnamed : "does not exist; pass --goal to start it");
  if (named !== undefined && named !== goal) refuse(`is about another change, "${named}"`);
  const lineage = handoff?.workflow.at(-1)?.lineage;
  if (lineage && lineage !== deliveryLineage(goal)) refuse(`holds notes of another change than "${goal}"`);
  return goal;
}

export function askTarget(repo: Repository, options: TargetOptions & DestinationOptions): AskedTarget {
  const { goal: named, base, head, worktree, bounds, locator } = options;
  const notLists = (["scope", "files", "sources"] as const)
    .filter((key) => options[key] !== undefined && !Array.isArray(options[key]))
    .map((path) => ({ path, message: "must be a list" }));
  requireNoProblems(notLists, HINT);
  const labels = {
    "--goal": named,
    "--base": base,
    "--head": head,
    "--bounds": bounds,
    "--locator": locator,
  };
  const problems = labelProblems(labels);
  let given: Partial<TargetRequest> = { base, head, worktree, bounds, locator };
  if (options.scope?.length)
    given.scope = options.scope.map((pathspec) => pathspecFromTop(repo, pathspec, problems));
  if (options.files?.length)
    given.files =
      head === undefined
        ? existingPaths(repo, "--file", [...options.files], problems)
        : committedPaths(repo, options.files, problems);
  if (options.sources?.length)
    given.sources = existingPaths(repo, "--source", [...options.sources], problems);
  given = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));

  if (given.files) {
    const deliveryFlags = { "--goal": named, "--base": base, "--scope": given.scope, "--worktree": worktree };
    const message =
      "is for the review of a change, and --file for that of whole files; give one or the other";
    for (const [path, value] of Object.entries(deliveryFlags))
      if (value !== undefined) problems.push({ path, message });
  }
  if (head !== undefined && worktree)
    problems.push({ path: "--worktree", message: "belongs to the checkout, so it cannot go with --head" });
  // The goal in progress is the checkout's, and must not lose a review to another commit.
  if (head !== undefined && namesNoTarget(options))
    problems.push({ path: "--head", message: "needs --goal or --file" });
  // A handoff is never reviewed, so it must not be able to stand for a source file.
  if (options.handoff !== undefined && !/^\.(?:md|mdx|markdown)$/i.test(posix.extname(options.handoff)))
    problems.push({ path: "--handoff", message: `"${options.handoff}" is not a Markdown file` });
  requireNoProblems(problems, HINT);

  const forHints = {
    options,
    flags: targetFlagsOf(options),
    destinationFlags: destinationFlags(options),
  };
  const asked = { goal: named ?? null, given, handoffFile: null, handoff: null, ...forHints };
  if (options.handoff === undefined) return asked;
  const handoffFile = resolve(repo.layout.cwd, options.handoff);
  const path = repositoryPath(repo, options.handoff);
  if (path) given.handoff = path;
  if (given.files) return asked;

  const handoff = readHandoff(handoffFile, options.handoff);
  const last = handoff?.states.at(-1);
  if (last?.goal === null && last.request.files.length > 0 && options.goal === undefined)
    return { ...asked, given: { ...last.request, ...given } };
  const goal = goalFromHandoff(handoff, options.goal, options.handoff);
  const isOurs = handoffFile.startsWith(repo.sharedPath("handoffs") + sep);
  return { ...asked, goal, handoff, handoffFile: isOurs ? null : handoffFile };
}
