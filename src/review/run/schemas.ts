import type * as z from "zod";
import { autoreviewSchema } from "../../kinds/five-lens/advisory.js";
import { lensAnswerSchema, verifierAnswerSchema } from "../../kinds/five-lens/answers.js";
import { evidenceSchema } from "../../record/evidence.js";

export const RUN_SCHEMAS: Record<string, z.ZodType> = {
  "lens-answer": lensAnswerSchema,
  "advisory-answer": autoreviewSchema,
  "verifier-answer": verifierAnswerSchema,
  "annex-evidence": evidenceSchema,
};
