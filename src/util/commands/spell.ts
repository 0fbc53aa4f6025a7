/** The one place that turns a command into text. All other code names a command and gives its arguments as data. */

import { shellFlag, shellWord } from "../text.js";

const PROGRAM = "review-report";

/** Each folder in `kinds/` that has commands adds their names here. */
// biome-ignore lint/suspicious/noEmptyInterface: other modules add to it.
export interface AddedCommands {}

export type CommandName =
  | AddedCommands[keyof AddedCommands]
  | ""
  | "approve"
  | "audit"
  | "blame"
  | "check"
  | "ci"
  | "coverage"
  | "diff"
  | "doctor"
  | "export"
  | "hooks"
  | "verify"
  | "findings"
  | `findings ${"accept" | "close" | "dismiss"}`
  | `fix ${"done" | "start"}`
  | "freeze"
  | `hooks ${"install" | "remove" | "stop" | "pre-push" | "post-push"}`
  | "init"
  | "lint"
  | "list"
  | "mcp"
  | "override"
  | "reindex"
  | "resume"
  | "run"
  | "schema"
  | "show"
  | "site"
  | "stats"
  | "status"
  | "sync"
  | "validate"
  | "write";

/** By their names without the dashes. A list repeats its flag, and false or undefined leaves it out. */
export type Flags = Record<string, string | readonly string[] | boolean | undefined>;

/** A positional argument, or some flags. */
export type Argument = string | Flags;

/** A command's name, and its first arguments. */
export type Invocation = [CommandName, ...Argument[]];

function shellFlags(flags: Flags): string[] {
  return Object.entries(flags).flatMap(([name, given]) => {
    if (typeof given === "boolean") return given ? [`--${name}`] : [];
    return [given ?? []].flat().map((value) => shellFlag(`--${name}`, value));
  });
}

/** A command as it is typed in a shell, with each value quoted as it needs. */
export function spell(name: CommandName, ...args: Argument[]): string {
  const words = args.flatMap((one) => (typeof one === "string" ? [shellWord(one)] : shellFlags(one)));
  return [PROGRAM, name, ...words].filter(Boolean).join(" ");
}

/** The same in backticks, for a sentence. */
export function mention(name: CommandName, ...args: Argument[]): string {
  return `\`${spell(name, ...args)}\``;
}

/** A command of the release that a package file holds, which need not be installed. */
export function mentionFrom(file: string, name: CommandName): string {
  return `\`npx --yes ${shellFlag("--package", file)} ${spell(name)}\``;
}
