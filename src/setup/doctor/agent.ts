// Whether the programs that `run` would start are there. None is started.

import { resolve } from "node:path";
import which from "which";
import type { Ledger } from "../../ledger/ledger.js";
import { findDefaultBase } from "../../ledger/snapshot/base-choice.js";
import { agreedReviewers } from "../../review/agents/agreed-reviewers.js";
import { installCommand, installedAgents } from "../../review/agents/presets/all.js";
import { agentFile, rememberedAgent } from "../../review/agents/remembered-agent.js";
import type { ReviewerCommand } from "../../settings/reviewers.js";
import { lensesWithoutCommand, parsePreset, presetIn } from "../../settings/reviewers.js";
import { spell } from "../../util/commands/spell.js";
import { commandLine } from "../../util/text.js";
import { editSettingsCommand, note, orFine, problem, type Remark } from "./checks.js";

const isCommand = (value: unknown): value is ReviewerCommand =>
  typeof value === "string" || Array.isArray(value);

const programOf = (command: ReviewerCommand): string => presetIn(command)?.name ?? command[0] ?? "";

export async function checkAgent(ledger: Ledger): Promise<Remark[]> {
  const { repo } = ledger;
  const { defaultBase } = await findDefaultBase(repo, null);
  const { reviewers } = (await agreedReviewers(ledger, defaultBase)).ledger.settings;
  const named = new Map(
    Object.values(reviewers)
      .filter(isCommand)
      .map((command) => [programOf(command), presetIn(command)]),
  );
  const isThere = (program: string): boolean =>
    which.sync(/[\\/]/.test(program) ? resolve(repo.root, program) : program, { nothrow: true }) !== null;
  const found = [...named]
    .filter(([program]) => !isThere(program))
    .map(([program, preset]) =>
      preset
        ? problem(`The settings name ${program}, which is not on PATH.`, installCommand(preset.name))
        : problem(
            `The settings name the program ${program}, which cannot be run here.`,
            editSettingsCommand(repo),
          ),
    );

  const needsOne = lensesWithoutCommand(reviewers).length > 0;
  const last = needsOne ? parsePreset(rememberedAgent(repo) ?? "")?.name : undefined;
  if (last && !named.has(last) && !isThere(last)) {
    const message = `\`run\` remembers ${last}, which is not on PATH.`;
    found.push(problem(message, installCommand(last), commandLine(["rm", agentFile(repo)])));
  }
  if (needsOne && !last) {
    const [agent = "claude"] = installedAgents();
    found.push(note("No agent is named, so `run` needs --with.", spell("init", { with: agent })));
  }
  return orFine(found, `Found ${[...new Set([...named.keys(), last ?? []].flat())].join(", ")}.`);
}
