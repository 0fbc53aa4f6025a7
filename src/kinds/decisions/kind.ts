import * as z from "zod";
import type { OverrideRecord } from "../../record/record.js";
import { nonBlank, onDemand } from "../../support/schema-check.js";
import { type ReviewKind, VERDICT_ONLY } from "../kind.js";

export const humanDecisionSchema = onDemand(() =>
  z.strictObject({
    decision_id: nonBlank.optional(),
    review_id: nonBlank,
    decision_type: nonBlank.optional(),
    decision: nonBlank.optional(),
    options_considered: z.array(nonBlank).optional(),
    rationale: nonBlank,
    accountable_owner: nonBlank,
    decided_at: nonBlank.optional(),
    reversal_conditions: z.array(nonBlank).min(1),
  }),
);

export const overrideKind: ReviewKind<OverrideRecord> = {
  ...VERDICT_ONLY,
  judge: ({ result }) => ({ verdict: result.form, passes: true }),
  schemas: { "human-decision": humanDecisionSchema },
};
