// Who fixes, and which tests a fix must pass. All that would stop the loop halfway is refused before it pays for anything.

import which from "which";
import type { Ledger } from "../../ledger/ledger.js";
import { FIXER_ROLE, presetIn, type ReviewerCommand } from "../../settings/reviewers.js";
import { SETTINGS_FILE } from "../../settings/settings.js";
import { invalidValue, requireNoProblems } from "../../util/errors.js";
import { commandLine } from "../../util/text.js";
import { agreedReviewers, requireAgreed } from "../agents/agreed-reviewers.js";
import { programFromRoot } from "../agents/command.js";
import { missingAgent, PRESETS } from "../agents/presets/all.js";
import { closeoutCommands } from "../fix/closeout-scope.js";
import { baseThatNamesReviewers, chooseReviewers } from "../run/reviewers.js";
import type { TargetView } from "../target/view.js";
import { type FixOptions, loopCommand } from "./options.js";

export interface Crew {
  /** The `reviewers` setting that counts. */
  reviewers: Ledger["settings"]["reviewers"];
  fixer: ReviewerCommand;
  /** Everyone whom the loop starts. */
  commands: ReviewerCommand[];
  tests: string[][];
}

export async function chooseCrew(view: TargetView, options: FixOptions): Promise<Crew> {
  const repeat = (changed: FixOptions): string => loopCommand(options, changed);
  const changed = view.delivery?.changes.map(({ path }) => path);
  const agreed = await agreedReviewers(view.ledger, await baseThatNamesReviewers(view), changed);
  const { reviewers: set } = agreed.ledger.settings;
  const { reviewers, verifier } = await chooseReviewers(agreed.ledger, options, repeat);
  const hint = `Set it in ${SETTINGS_FILE} on the base, or name an agent, as in \`${repeat({ with: "claude" })}\`.`;
  if (!verifier)
    throw invalidValue(
      "reviewers.verifier",
      "is needed for --fix, where nobody else decides what is a finding",
      hint,
    );
  const judges = [...reviewers.map(({ command }) => command), verifier];
  const fixer = set.repair ?? judges.find(presetIn);
  if (!fixer)
    throw invalidValue(
      "reviewers.repair",
      "is needed for --fix, since no reviewer is an agent that could mend the blockers",
      hint,
    );
  const absent = missingAgent([fixer]);
  if (absent) throw invalidValue("reviewers.repair", absent.message, absent.hint);
  if (!options.trustBranch) await requireAgreed(agreed, [[FIXER_ROLE, fixer]], repeat({ trustBranch: true }));

  const commands = [...judges, fixer];
  const silent = commands.map(presetIn).find((preset) => preset && !PRESETS[preset.name].reportsCost);
  if (silent && options.maxCost !== undefined)
    throw invalidValue(
      "--max-cost",
      `cannot be kept, since ${silent.name} does not say what a call costs`,
      `Without it, the loop still ends after three reviews and three fixes: \`${repeat({ maxCost: undefined })}\`.`,
    );

  const named = [...(await closeoutCommands(view)), ...(options.tests ?? []).map((argv) => [...argv])];
  const tests = [...new Map(named.map((argv) => [commandLine(argv), argv])).values()];
  if (tests.length === 0)
    throw invalidValue(
      "--test",
      "is missing, and the base shows no test command. A fix is committed only once its tests pass",
      `Name one, as in \`${repeat({ tests: [["COMMAND"]] })}\`, or list it under validation_commands in ${SETTINGS_FILE} on the base.`,
    );
  const { root } = view.ledger.repo;
  const lacking = tests.filter(
    ([program = ""]) => !which.sync(programFromRoot(root, program), { nothrow: true }),
  );
  requireNoProblems(
    lacking.map((argv) => ({
      path: "tests",
      message: `\`${commandLine(argv)}\` names no program that can be started from the top of the repository`,
    })),
    "Install that program, or mend the command, and start the loop again.",
  );
  return { reviewers: set, fixer, commands, tests };
}
