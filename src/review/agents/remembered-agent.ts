// The agent that `run --with` last named in this clone. It never comes from a record, which anyone could have written.

import type { Repository } from "../../git/repository.js";
import { parsePreset, presetText } from "../../settings/reviewers.js";
import { readIfPresent } from "../../util/files.js";

export const agentFile = (repo: Repository): string => repo.sharedPath("agent");

export function rememberedAgent(repo: Repository): string | undefined {
  const preset = parsePreset(readIfPresent(agentFile(repo))?.toString() ?? "");
  return preset ? presetText(preset) : undefined;
}

export function rememberAgent(repo: Repository, preset: string): void {
  if (preset !== rememberedAgent(repo)) repo.writeState(agentFile(repo), `${preset}\n`);
}
