// The presets by name: finding their programs, and starting them.

import { resolve } from "node:path";
import which from "which";
import type { Preset, PresetName, ReviewerCommand } from "../../../settings/reviewers.js";
import { PRESET_NAMES, presetIn } from "../../../settings/reviewers.js";
import type { JsonSchema } from "../../../util/strict-schema.js";
import { claude } from "./claude.js";
import { codex } from "./codex.js";
import { copilot } from "./copilot.js";
import { gemini } from "./gemini.js";
import { opencode } from "./opencode.js";
import type { PresetPlace, PresetRules } from "./preset.js";

export const PRESETS: Record<PresetName, PresetRules> = { claude, codex, gemini, opencode, copilot };

const STEERING_NAMES = new Set(
  Object.values(PRESETS).flatMap(({ steeredBy }) => steeredBy.map((name) => name.toLowerCase())),
);

/** Whether any of the agents would obey a file or folder of this name. */
export function steersAnAgent(name: string): boolean {
  return STEERING_NAMES.has(name.toLowerCase());
}

/** The agent's program, as an absolute path: a relative folder on PATH must not come to mean one in the checkout. */
function findAgent(name: PresetName): string | null {
  const found = which.sync(name, { nothrow: true });
  return found && resolve(found);
}

export function installedAgents(): PresetName[] {
  return PRESET_NAMES.filter(findAgent);
}

export function installCommand(name: PresetName): string {
  return `npm install --global ${PRESETS[name].installs}`;
}

/** The first of these commands' presets whose program is not there, if any. */
export function missingAgent(commands: readonly ReviewerCommand[]): { message: string; hint: string } | null {
  const names = new Set(commands.flatMap((command) => presetIn(command)?.name ?? []));
  const name = [...names].find((one) => !findAgent(one));
  if (!name) return null;
  const hint = `Install it with \`${installCommand(name)}\`, sign in to it, and run the same command again.`;
  return { message: `names ${name}, which is not on PATH`, hint };
}

/** How to start a command, or why it must not be started. */
export type Launch = { argv: readonly string[]; env?: NodeJS.ProcessEnv } | { failure: string };

export async function presetCommand(
  { name, model }: Preset,
  schema: JsonSchema,
  place: PresetPlace,
): Promise<Launch> {
  const program = findAgent(name) ?? name;
  const start = await PRESETS[name].start(JSON.stringify(schema), place, program);
  if ("failure" in start) return start;
  return { argv: [program, ...start.args, ...(model === null ? [] : ["--model", model])], env: start.env };
}

/** Claude Code and Gemini read `@path` in a prompt as "attach this file", from anywhere on the disk. JSON can spell it another way. */
export function withoutAtSigns(json: string): string {
  return json.replaceAll("@", "\\u0040");
}
