import * as z from "zod";
import { LENSES, type Lens, perLens } from "../record/findings.js";
import { onDemand } from "../support/schema-check.js";
import type { Settings } from "./settings.js";

/** The `reviewers` setting: the outside commands that do the reviewing. */
export const reviewersSchema = onDemand(() => {
  const argv = z.array(z.string()).min(1).describe("A program and its arguments. No shell reads them.");
  return z
    .strictObject({
      ...perLens(() => argv),
      lenses: argv.describe("Reviews each lens that has no command of its own."),
      advisory: argv,
      verifier: argv,
      critics: z.record(z.string(), argv).describe("Contract critics, by name."),
      critic: argv.describe("Stands in for each contract critic that has no command of its own."),
      fixer: argv,
      timeout_seconds: z.number().positive().max(86_400),
      max_output_bytes: z.int().min(1),
    })
    .partial();
});

export const DEFAULT_TIMEOUT_SECONDS = 900;

export function lensesWithoutCommand(reviewers: Settings["reviewers"]): Lens[] {
  return LENSES.filter((lens) => !reviewers[lens] && !reviewers.lenses);
}
