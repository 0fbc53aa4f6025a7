// The top-level help. The usual one fits a screen of 24 lines, and `--help --all` is Commander's list of every command.

import type { Command } from "commander";
import { documentKinds } from "../records/registry.js";
import { columns } from "./output.js";
import { GROUPS } from "./registry.js";

export const DESCRIPTION = "Keeps code reviews in Git, says whether a branch may merge, and proves releases.";

export function overview(program: Command): string {
  const [everyday, ...rest] = GROUPS;
  const summaries = program.commands
    .filter((command) => everyday && command.name() in everyday.commands)
    .map((command) => [`  ${command.name()}`, command.summary()]);
  return [
    "Usage: review-report <command> [options]",
    "",
    DESCRIPTION,
    "",
    `${everyday?.heading}`,
    ...columns(summaries),
    "",
    ...columns(rest.map(({ heading, commands }) => [heading, Object.keys(commands).join(", ")])),
    "",
    "Start with `review-report run --with claude`, and then `review-report check`.",
    "Every command takes --help and --json. `--help --all` describes them all.",
    "",
  ].join("\n");
}

export function footer(): string {
  return `
Reviews of a document use lint and write, with ${[...documentKinds().keys()].map((name) => `--gate ${name}`).join(" or ")}.

Exit codes:
  0   done
  1   a check ran, and failed
  2   bad input
  3   the three reviews are used
  4   what was under review has changed
  5   not finished; the hint says how to try again
  6   the report may not be committed to that branch
  7   it conflicts with what the ledger holds
  8   the push would publish reports that are held back
  70  a bug in this tool`;
}
