import * as z from "zod";
import { nonBlank, onDemand } from "../../util/schema-check.js";
import { type ReviewKind, VERDICT_ONLY } from "../kind.js";
import type { ApprovalRecord, CloseoutRecord, OverrideRecord } from "../record.js";
import { APPROVAL_WORDS, CLOSEOUT_WORDS, explainOverride } from "./pages.js";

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

export const closeoutKind: ReviewKind<CloseoutRecord> = {
  ...VERDICT_ONLY,
  judge: () => ({ verdict: "validated", passes: true }),
  explain: () => CLOSEOUT_WORDS,
};

export const approvalKind: ReviewKind<ApprovalRecord> = {
  ...VERDICT_ONLY,
  judge: () => ({ verdict: "approved", passes: true }),
  explain: () => APPROVAL_WORDS,
};

export const overrideKind: ReviewKind<OverrideRecord> = {
  ...VERDICT_ONLY,
  judge: ({ result }) => ({ verdict: result.form, passes: true }),
  explain: ({ result, annex }) => explainOverride(result, annex),
  schemas: { "human-decision": humanDecisionSchema },
};
