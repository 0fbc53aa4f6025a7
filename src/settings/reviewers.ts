import * as z from "zod";
import { LENSES, type Lens, perLens } from "../records/findings.js";

/** The agents that need only be named. Each name is also its program's. */
export const PRESET_NAMES = ["claude", "codex", "gemini", "opencode", "copilot"] as const;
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

const ALLOWED = `must be a list of a program and its arguments, or an agent: ${PRESET_FORMS}`;

export const reviewerCommandSchema = z.union(
  [
    z.array(z.string()).min(1).describe("A program and its arguments. No shell reads them."),
    z.string().refine(parsePreset, ALLOWED).describe(`An agent: ${PRESET_FORMS}.`),
  ],
  ALLOWED,
);

/** The `reviewers` setting: the outside commands that do the reviewing. A folder in `kinds/` may add its own. */
export interface ReviewerSettings
  extends Partial<Record<Lens | "lenses" | "advisory" | "verifier" | "repair", ReviewerCommand>> {
  timeout_seconds?: number;
  max_output_bytes?: number;
  max_request_bytes?: number;
  jobs?: number;
  confirm_above_bytes?: number;
}

const schemas: Record<string, z.ZodType> = {};

registerReviewerSettings({
  ...perLens(() => reviewerCommandSchema),
  lenses: reviewerCommandSchema.describe("Reviews each lens that has no command of its own."),
  advisory: reviewerCommandSchema,
  verifier: reviewerCommandSchema,
  repair: reviewerCommandSchema.describe("Mends the blockers in `run --fix`."),
  timeout_seconds: z.number().positive().max(86_400),
  max_output_bytes: z.int().min(1),
  max_request_bytes: z.int().min(50_000).describe("A larger change is split into parts."),
  jobs: z.int().min(1).describe("How many calls run at once."),
  confirm_above_bytes: z.int().min(0).describe("A run whose requests are larger in all asks first."),
});

export function registerReviewerSettings(
  fields: { [K in keyof ReviewerSettings]: z.ZodType<ReviewerSettings[K]> },
): void {
  for (const [key, schema] of Object.entries(fields)) schemas[key] = z.optional(schema);
}

export function reviewersSchema(): z.ZodType {
  return z.strictObject(schemas);
}

/** The role, and the setting, of whoever mends the blockers. */
export const FIXER_ROLE = "repair";

export const DEFAULT_TIMEOUT_SECONDS = 900;

export function lensesWithoutCommand(reviewers: ReviewerSettings): Lens[] {
  return LENSES.filter((lens) => !reviewers[lens] && !reviewers.lenses);
}
