import type { Command } from "commander";
import type { ErrorCode } from "../util/errors.js";
import type { Terminal } from "./terminal.js";

/** What a command hands back. The frame prints it and picks the exit code. */
export interface Reply {
  /** Printed with `--json`. Its `warnings` go to stderr otherwise. */
  json: object;
  /** The lines for people. Each is made safe for a terminal, so users' text can go in as it is. */
  lines(): readonly string[];
  /** A finished document, such as CSV, that is printed in place of the lines. */
  document?: () => string;
  /** False when a check ran and said no. */
  ok?: boolean;
  /** What cut the work short, when there is something to report all the same. It picks the exit code. */
  errorCode?: ErrorCode;
}

export interface Context {
  /** The folder from `-C`, or the process's own. */
  cwd: string;
  json: boolean;
  /** The positional arguments. */
  args: string[];
  terminal: Terminal;
}

export interface CommandSpec<Flags = never> {
  name: string;
  summary: string;
  /** More about the command, for its own help. */
  details?: string;
  examples: readonly string[];
  /** Declares the arguments and flags. */
  configure?(command: Command): void;
  run?(flags: Flags, context: Context): Promise<Reply>;
  subcommands?: readonly CommandSpec[];
}

/** The reply for what the library resolves to. A result with `ok: false` is a check that said no. */
export async function replyWith<T extends object>(
  result: Promise<T>,
  lines: (value: T) => readonly string[],
  isOk = (value: T): boolean => !("ok" in value) || value.ok !== false,
): Promise<Reply> {
  const json = await result;
  return { json, ok: isOk(json), lines: () => lines(json) };
}
