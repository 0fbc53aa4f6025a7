import * as z from "zod";
import { mention } from "../../util/commands/spell.js";
import { invalidValue } from "../../util/errors.js";
import { nonBlank } from "../../util/schema-check.js";
import type { ReviewKind } from "../kind.js";
import type { ApprovalRecord, CloseoutRecord, LedgerRecord, OverrideRecord } from "../record.js";
import type { Storage } from "../storage.js";
import { DOCUMENT_STORAGE } from "../storage.js";
import { APPROVAL_WORDS, CLOSEOUT_WORDS, explainOverride } from "./pages.js";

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

const OF_DELIVERY: Storage = {
  ...DOCUMENT_STORAGE,
  mode: "delivery",
  followsTarget: true,
  isAboutFiles: true,
};

export const closeoutKind: ReviewKind<CloseoutRecord> = {
  name: "closeout",
  storage: OF_DELIVERY,
  conclude: () => ({ verdict: "validated", passes: true }),
  explain: () => CLOSEOUT_WORDS,
};

export const approvalKind: ReviewKind<ApprovalRecord> = {
  name: "approval",
  storage: OF_DELIVERY,
  conclude: () => ({ verdict: "approved", passes: true }),
  explain: () => APPROVAL_WORDS,
};

export const overrideKind: ReviewKind<OverrideRecord> = {
  name: "override",
  storage: { ...DOCUMENT_STORAGE, mode: null },
  conclude: ({ result }) => ({ verdict: result.form, passes: true }),
  explain: ({ result, annex }) => explainOverride(result, annex),
  otherSchemas: { "human-decision": humanDecisionSchema },
};

/** A decision names the review that it is about, so that it cannot be applied to another. */
export function requireOfRecord(reviewId: string, record: LedgerRecord | null): void {
  if (reviewId === record?.subject) return;
  const message = `is "${reviewId}", but the report is of "${record?.subject ?? "nothing readable"}"`;
  throw invalidValue("review_id", message, `Find the right report with ${mention("list")}.`);
}
