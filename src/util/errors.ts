import { tmpdir } from "node:os";
import { maskCredentials } from "./credentials.js";
import { shellWord, someOf } from "./text.js";

export interface Problem {
  /** The field, flag or file at fault. */
  path: string;
  message: string;
}

/** Each error code, with the review state that it leaves the caller in. */
const STATE_BY_CODE = {
  invalid_input: "review_failed",
  empty_target: "review_failed",
  not_a_repository: "review_failed",
  record_not_found: "review_failed",
  record_too_new: "review_failed",
  incomplete_history: "review_failed",
  wrong_state: "review_failed",
  git_failed: "review_failed",
  io_failed: "review_failed",
  review_budget_exhausted: "review_budget_exhausted",
  stale_snapshot: "review_due",
  report_retention_pending: "report_retention_pending",
  remote_failed: "review_failed",
  records_held_back: "review_failed",
  busy: "review_failed",
  reviewer_failed: "review_running",
  retained_ref_approval_required: "retained_ref_approval_required",
  same_run_conflict: "same_run_conflict",
  damaged_record: "same_run_conflict",
  goal_overlap: "same_run_conflict",
} as const;

export type ErrorCode = keyof typeof STATE_BY_CODE;

export interface ErrorDetails {
  /** What to do next. It names a command that works. */
  hint: string;
  problems?: Problem[];
  cause?: unknown;
}

/** The one error that the library throws on purpose. Anything else is a bug. */
export class ReviewReportError extends Error {
  override readonly name = "ReviewReportError";
  readonly code: ErrorCode;
  readonly state: (typeof STATE_BY_CODE)[ErrorCode];
  readonly hint: string;
  readonly problems: Problem[];

  constructor(code: ErrorCode, message: string, details: ErrorDetails) {
    // Messages quote input and Git's output, either of which can hold a secret.
    super(maskCredentials(message), { cause: details.cause });
    this.code = code;
    this.state = STATE_BY_CODE[code];
    this.hint = maskCredentials(details.hint);
    this.problems = (details.problems ?? []).map((problem) => ({
      path: maskCredentials(problem.path),
      message: maskCredentials(problem.message),
    }));
  }
}

export function refusal(
  code: ErrorCode,
  message: string,
  hint: string,
  problems?: Problem[],
): ReviewReportError {
  return new ReviewReportError(code, message, { hint, problems });
}

export const ONE_PROBLEM = "The input has a problem.";

export function invalidInput(problems: Problem[], hint: string): ReviewReportError {
  const message = problems.length === 1 ? ONE_PROBLEM : `The input has ${problems.length} problems.`;
  return new ReviewReportError("invalid_input", message, { hint, problems });
}

export function requireNoProblems(problems: Problem[], hint: string): void {
  if (problems.length > 0) throw invalidInput(problems, hint);
}

export function invalidValue(path: string, message: string, hint: string): ReviewReportError {
  return invalidInput([{ path, message }], hint);
}

/** Gives `fallback` when the work fails in that one way. */
export function unlessFailing<T, F>(code: ErrorCode, work: Promise<T>, fallback: F): Promise<T | F> {
  return work.catch((error: unknown) => (hasCode(error, code) ? fallback : Promise.reject(error)));
}

/** What was wrong with the input. Any other error is thrown on. */
export function problemsOf(error: unknown): Problem[] {
  if (hasCode(error, "invalid_input")) return error.problems;
  throw error;
}

export function describeProblems(problems: readonly Problem[], shown?: number): string {
  const sentences = problems.map(({ path, message }) => `${path} ${message}`);
  return someOf(sentences, shown);
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is ReviewReportError {
  return error instanceof ReviewReportError && codes.includes(error.code);
}

/** The `ENOENT`-style code of a failed system call. */
export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && "syscall" in error && "code" in error ? String(error.code) : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Git seldom says which disk it could not write to, and much of the work is done in the temporary folder. */
export function storageHint(): string {
  return `Check the permissions of that path, and free space here and in the temporary folder (TMPDIR) with \`df -h . ${shellWord(tmpdir())}\`, then run the same command again.`;
}

/** Gives a failed system call a code and a hint, and leaves every other error alone. */
export function withSystemCode(error: unknown): unknown {
  if (!systemCode(error)) return error;
  return new ReviewReportError("io_failed", `A file could not be read or written: ${messageOf(error)}`, {
    hint: storageHint(),
    cause: error,
  });
}

/** Like `Promise.all`, but bad input found by several tasks is reported together. */
export async function allInputs<T extends readonly unknown[] | []>(
  tasks: T,
): Promise<{ -readonly [K in keyof T]: Awaited<T[K]> }> {
  const outcomes = await Promise.allSettled(tasks);
  const failures = outcomes.flatMap((outcome): unknown[] => ("reason" in outcome ? [outcome.reason] : []));
  const refusals = failures.filter((failure) => hasCode(failure, "invalid_input", "empty_target"));
  const problems = refusals.flatMap((refused) => refused.problems);
  if (refusals.length > 1)
    throw invalidInput(problems, [...new Set(refusals.map(({ hint }) => hint))].join(" "));
  if (failures.length > 0) throw refusals[0] ?? failures[0];
  return Promise.all(tasks);
}

/** Marks work that is awaited later, or not at all if something else fails first. */
export function inBackground<T>(work: Promise<T>): Promise<T> {
  work.catch(() => {});
  return work;
}

/** Says which file the problems are in, where that is not their path already. */
export function inFile(problems: readonly Problem[], file: string): Problem[] {
  return problems.map(({ path, message }) => ({
    path,
    message: path === file ? message : `${message} (in ${file})`,
  }));
}
