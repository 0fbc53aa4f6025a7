import * as z from "zod";
import { LENSES, type Lens, perLens } from "../records/findings.js";
import { onDemand } from "../util/schema-check.js";
import type { Settings } from "./settings.js";

/** The agents that need only be named. Each name is also its program's. */
export const PRESET_NAMES = ["claude", "codex", "gemini"] as const;
export type PresetName = (typeof PRESET_NAMES)[number];

export interface Preset {
  name: PresetName;
  model: string | null;
}

/** A preset as `NAME` or `NAME:MODEL`, or a program and its arguments. */
export type ReviewerCommand = string | string[];

export const PRESET_FORMS = `${PRESET_NAMES.join(", ")}, or one of them with :MODEL`;

/** Null when the text names no preset. A model's name can never be taken for a flag. */
export function parsePreset(typed: string): Preset | null {
  const [, name = "", model = null] = /^(\w+)(?::\s*(\w[\w.:/@[\]-]{0,199}))?$/.exec(typed.trim()) ?? [];
  const known = PRESET_NAMES.find((one) => one === name.toLowerCase());
  return known ? { name: known, model } : null;
}

export function presetIn(command: ReviewerCommand): Preset | null {
  return typeof command === "string" ? parsePreset(command) : null;
}

export function presetText({ name, model }: Preset): string {
  return model === null ? name : `${name}:${model}`;
}

/** The `reviewers` setting: the outside commands that do the reviewing. */
export const reviewersSchema = onDemand(() => {
  const allowed = `must be a list of a program and its arguments, or a preset: ${PRESET_FORMS}`;
  const argv = z.array(z.string()).min(1).describe("A program and its arguments. No shell reads them.");
  const preset = z.string().refine(parsePreset, allowed).describe(`A preset: ${PRESET_FORMS}.`);
  const command = z.union([argv, preset], allowed);
  return z
    .strictObject({
      ...perLens(() => command),
      lenses: command.describe("Reviews each lens that has no command of its own."),
      advisory: command,
      verifier: command,
      critics: z.record(z.string(), command).describe("Contract critics, by name."),
      critic: command.describe("Stands in for each contract critic that has no command of its own."),
      fixer: command,
      timeout_seconds: z.number().positive().max(86_400),
      max_output_bytes: z.int().min(1),
      max_request_bytes: z.int().min(50_000).describe("What does not fit is left in the checkout as files."),
    })
    .partial();
});

export const DEFAULT_TIMEOUT_SECONDS = 900;

export function lensesWithoutCommand(reviewers: Settings["reviewers"]): Lens[] {
  return LENSES.filter((lens) => !reviewers[lens] && !reviewers.lenses);
}
