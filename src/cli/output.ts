import { fstatSync, writeFileSync } from "node:fs";
import { maskCredentials } from "../util/credentials.js";
import { ONE_PROBLEM, type Problem, ReviewReportError } from "../util/errors.js";
import { printable, printableLines } from "../util/text.js";
import type { Reply } from "./command.js";
import { EXIT, EXIT_BY_CODE } from "./exit-codes.js";
import type { OutputStream, Terminal } from "./terminal.js";

const MOST_PROBLEMS_SHOWN = 100;

/** Node's own stream takes no notice when a file has room for only a part of a text. */
export function printText(stream: OutputStream, text: string): void {
  try {
    if (stream.fd !== undefined && fstatSync(stream.fd).isFile()) writeFileSync(stream.fd, text);
    else stream.write(text);
  } catch (error) {
    stream.emit("error", error);
  }
}

function printLines(stream: OutputStream, lines: readonly string[]): void {
  if (lines.length > 0) printText(stream, `${lines.map(printable).join("\n")}\n`);
}

const ROWS_AT_ONCE = 1000;

/** An object's JSON in pieces, since a long list may not fit in one text. */
function* jsonPieces(value: object, isTTY = false): Generator<string> {
  const entries = Object.entries(value).filter(([, part]) => part !== undefined);
  const isLong = (part: unknown): part is unknown[] => Array.isArray(part) && part.length > ROWS_AT_ONCE;
  if (isTTY || !entries.some(([, part]) => isLong(part)))
    return yield `${JSON.stringify(value, null, isTTY ? 2 : 0)}\n`;
  for (const [index, [key, part]] of entries.entries()) {
    yield `${index === 0 ? "{" : ","}${JSON.stringify(key)}:`;
    if (isLong(part)) {
      for (let start = 0; start < part.length; start += ROWS_AT_ONCE)
        yield (start === 0 ? "[" : ",") +
          JSON.stringify(part.slice(start, start + ROWS_AT_ONCE)).slice(1, -1);
      yield "]";
    } else yield JSON.stringify(part);
  }
  yield "}\n";
}

function printJson({ stdout }: Terminal, value: object): void {
  // JSON escapes most control characters itself; the rest are escaped the same way.
  for (const piece of jsonPieces(value, stdout.isTTY)) printText(stdout, printableLines(piece));
}

export function problemLines(problems: readonly Problem[]): string[] {
  const rest = problems.length - MOST_PROBLEMS_SHOWN;
  return [
    ...problems.slice(0, MOST_PROBLEMS_SHOWN).map(({ path, message }) => `  ${path}: ${message}`),
    ...(rest > 0 ? [`  and ${rest} more; --json lists them all`] : []),
  ];
}

/** Rows with their columns lined up. */
export function columns(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells)
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, cell.length);
  const padded = (cell: string, index: number): string => cell.padEnd(Math.min(widths[index] ?? 0, 72));
  return cells.map((row) => row.map(padded).join("  ").trimEnd());
}

/** Lines on stderr, where they never mix with a result. */
export function printProgress({ stderr }: Terminal, ...lines: string[]): void {
  printLines(stderr, lines);
}

export function printReply(
  terminal: Terminal,
  { json: value, lines, document, ok, errorCode }: Reply,
  json: boolean,
): number {
  if (json) printJson(terminal, value);
  else if (document) printText(terminal.stdout, document());
  else printLines(terminal.stdout, lines());
  const warnings = !json && "warnings" in value && Array.isArray(value.warnings) ? value.warnings : [];
  for (const warning of warnings) printProgress(terminal, `warning: ${warning}`);
  if (errorCode) return EXIT_BY_CODE[errorCode];
  return ok === false ? EXIT.refused : EXIT.done;
}

interface Failure {
  state: string;
  error: { code: string; message: string; hint: string; problems: Problem[] };
}

/** A failure as `--json` gives it. */
export function failureOf(thrown: unknown): Failure {
  const known = thrown instanceof ReviewReportError ? thrown : undefined;
  const error = {
    code: known?.code ?? "bug",
    message: known?.message ?? `review-report has a bug: ${maskCredentials(String(thrown))}`,
    hint: known?.hint ?? "Please report it. `review-report audit` checks that the ledger is intact.",
    problems: known?.problems ?? [],
  };
  return { state: known?.state ?? "review_failed", error };
}

export function printFailure(terminal: Terminal, thrown: unknown, json: boolean): number {
  const known = thrown instanceof ReviewReportError ? thrown : undefined;
  const { state, error } = failureOf(thrown);
  // The target is no flag or file to point at, and the message has said what is wrong with it.
  const problems = problemLines(error.problems.filter(({ path }) => path !== "target"));
  const cause =
    error.message === ONE_PROBLEM
      ? [`error: ${problems[0]?.trimStart()}`]
      : [`error: ${error.message}`, ...problems];
  if (json) printJson(terminal, { state, error });
  else printProgress(terminal, ...cause, `hint: ${error.hint}`);
  const stack = !known && thrown instanceof Error ? maskCredentials(thrown.stack ?? "") : "";
  printProgress(terminal, ...stack.split("\n").slice(1));
  return known ? EXIT_BY_CODE[known.code] : EXIT.bug;
}
