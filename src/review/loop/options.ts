// What `run --fix` is asked to do.

import { seeHelp } from "../../util/commands/hints.js";
import type { Flags } from "../../util/commands/spell.js";
import { type Problem, requireNoProblems } from "../../util/errors.js";
import { credentialProblems } from "../../util/schema-check.js";
import { commandLine } from "../../util/text.js";
import { type RunOptions, typedCommand } from "../run/prepare.js";

export interface FixOptions extends RunOptions {
  /** Commands that each fix must pass, besides the base's. Each is a program and its arguments. */
  tests?: readonly (readonly string[])[];
  /** In US dollars. No further call starts once the loop has spent this much on the goal. */
  maxCost?: number;
  /** Is told of each step, in a sentence. */
  onStep?(words: string): void;
}

export function loopFlags({ tests, maxCost }: FixOptions): Flags {
  return { fix: true, test: tests?.map(commandLine), "max-cost": maxCost?.toString() };
}

/** The command that goes on with the loop. It leaves `--fresh` out, which would pay again. */
export function loopCommand(options: FixOptions, changed: FixOptions = {}): string {
  const again = { ...options, fresh: undefined, ...changed };
  return typedCommand(again, loopFlags(again));
}

function testProblems(argv: readonly string[]): Problem[] {
  const path = "--test";
  if (!Array.isArray(argv) || !argv[0]) return [{ path, message: "must be a program and its arguments" }];
  if (/^\w+=/.test(argv[0]) || argv.some((word) => /^(?:&&|\|\|?|;)$/.test(word)))
    return [
      {
        path,
        message: "is read by no shell; repeat the flag for several commands, and put env before a variable",
      },
    ];
  return credentialProblems(argv.join(" "), [path]);
}

export function checkOptions({ files, head, worktree, tests = [], maxCost }: FixOptions): void {
  const others = { "--file": files?.length, "--head": head, "--worktree": worktree };
  const message = "cannot go with --fix, which adds commits to the committed work of this branch";
  const problems: Problem[] = Object.entries(others).flatMap(([path, value]) =>
    value ? { path, message } : [],
  );
  if (maxCost !== undefined && !(Number.isFinite(maxCost) && maxCost > 0))
    problems.push({ path: "--max-cost", message: "must be an amount of US dollars above 0" });
  problems.push(...tests.flatMap(testProblems));
  requireNoProblems(problems, seeHelp("run"));
}
