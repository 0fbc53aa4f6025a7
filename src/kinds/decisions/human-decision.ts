import * as z from "zod";
import { nonBlank } from "../../support/schema-check.js";

export const humanDecisionSchema = z.strictObject({
  decision_id: nonBlank.optional(),
  review_id: nonBlank,
  decision_type: nonBlank.optional(),
  decision: nonBlank.optional(),
  options_considered: z.array(nonBlank).optional(),
  rationale: nonBlank,
  accountable_owner: nonBlank,
  decided_at: nonBlank.optional(),
  reversal_conditions: z.array(nonBlank).min(1),
});
