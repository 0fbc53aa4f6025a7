import { fstatSync, writeFileSync } from "node:fs";
import { maskCredentials } from "../util/credentials.js";
import { type Problem, ReviewReportError } from "../util/errors.js";
import { printable, printableLines } from "../util/text.js";
import type { Reply } from "./command.js";
import { EXIT, EXIT_BY_CODE } from "./exit-codes.js";

const MOST_PROBLEMS_SHOWN = 100;

type Output = typeof process.stdout | typeof process.stderr;

/** Node's own stream takes no notice when a file has room for only a part of a text. */
export function printText(stream: Output, text: string): void {
  try {
    if (fstatSync(stream.fd).isFile()) writeFileSync(stream.fd, text);
    else stream.write(text);
  } catch (error) {
    stream.emit("error", error);
  }
}

function printLines(stream: Output, lines: readonly string[]): void {
  if (lines.length > 0) printText(stream, `${lines.map(printable).join("\n")}\n`);
}

const ROWS_AT_ONCE = 1000;

/** An object's JSON in pieces, since a long list may not fit in one text. */
function* jsonPieces(value: object): Generator<string> {
  const entries = Object.entries(value).filter(([, part]) => part !== undefined);
  const isLong = (part: unknown): part is unknown[] => Array.isArray(part) && part.length > ROWS_AT_ONCE;
  if (process.stdout.isTTY || !entries.some(([, part]) => isLong(part)))
    return yield `${JSON.stringify(value, null, process.stdout.isTTY ? 2 : 0)}\n`;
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

function printJson(value: object): void {
  // JSON escapes most control characters itself; the rest are escaped the same way.
  for (const piece of jsonPieces(value)) printText(process.stdout, printableLines(piece));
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
export function printProgress(...lines: string[]): void {
  printLines(process.stderr, lines);
}

export function printReply({ json: value, lines, document, ok }: Reply, json: boolean): number {
  if (json) printJson(value);
  else if (document) printText(process.stdout, document());
  else printLines(process.stdout, lines());
  const warnings = !json && "warnings" in value && Array.isArray(value.warnings) ? value.warnings : [];
  for (const warning of warnings) printProgress(`warning: ${warning}`);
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

export function printFailure(thrown: unknown, json: boolean): number {
  const known = thrown instanceof ReviewReportError ? thrown : undefined;
  const { state, error } = failureOf(thrown);
  if (json) printJson({ state, error });
  else printProgress(`error: ${error.message}`, ...problemLines(error.problems), `hint: ${error.hint}`);
  const stack = !known && thrown instanceof Error ? maskCredentials(thrown.stack ?? "") : "";
  printProgress(...stack.split("\n").slice(1));
  return known ? EXIT_BY_CODE[known.code] : EXIT.bug;
}
