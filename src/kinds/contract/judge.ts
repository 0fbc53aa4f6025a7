import * as z from "zod";
import { checkSchema, nonBlank } from "../../support/schema-check.js";
import type { Judge } from "../kind.js";
import { CONTRACT_SEVERITIES, computeReadiness, STATUSES } from "./readiness.js";

// Only what the verdict rests on. Every `write` loads this file.
const judgedSchema = z.lazy(() =>
  z.object({
    contractId: nonBlank,
    verifyMode: z.literal("full"),
    confidenceScore: z.number().min(0).max(1),
    findings: z.array(z.object({ severity: z.enum(CONTRACT_SEVERITIES), status: z.enum(STATUSES) })),
    readiness: z.string(),
    promotable: z.boolean(),
  }),
);

export const judgeContract: Judge = (result) => {
  const { value, problems } = checkSchema(judgedSchema, result, "result");
  if (!value) return { problems };
  const { readiness, promotable } = computeReadiness(value.findings, value.confidenceScore);
  if (value.readiness === readiness && value.promotable === promotable)
    return { verdict: readiness, passes: promotable, subject: value.contractId };
  return {
    problems: [{ path: "readiness", message: `does not follow from the findings, which give ${readiness}` }],
  };
};
