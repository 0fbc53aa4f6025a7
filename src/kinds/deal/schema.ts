import * as z from "zod";
import { documentId } from "../../records/document-rules.js";
import { keyword, nonBlank, orNumber } from "../../util/schema-check.js";

export const WRAPPER = "deal_review_result";
export const DEAL_STATUSES = ["PASS", "CONDITIONAL", "FAIL", "INSUFFICIENT_INFORMATION"] as const;
const TEST_STATUSES = ["PASS", "CONDITIONAL", "FAIL", "UNKNOWN"] as const;

/** Ids and amounts, which people write as numbers. */
export const DEAL_TEXT_KEYS = [
  "negotiation_id",
  "request_id",
  "offer_reviewed",
  "criterion_id",
  "prior_threshold",
  "current_offer",
  "variance",
];

const textOrNumber = orNumber(nonBlank);
const test = z.strictObject({
  status: keyword(TEST_STATUSES),
  findings: z.array(nonBlank),
  critical_failures: z.array(nonBlank).describe("Any entry makes the deal's status FAIL."),
});

export const dealReviewSchema = z.strictObject({
  negotiation_id: documentId().describe("Reviews with one id are of the same thing, and follow each other."),
  request_id: textOrNumber,
  based_on_state_version: z.int().min(0, "must not be negative"),
  offer_reviewed: textOrNumber,
  gate_result: z.strictObject({
    status: keyword(DEAL_STATUSES),
    recommendation: keyword(["accept", "counter", "reject", "get_information"]),
    rationale: nonBlank,
  }),
  tests: z.strictObject({
    interests: test,
    batna: test,
    independent_criteria: test,
    hidden_timebombs: test,
    priority_topics: test,
    relationship: test,
    implementation: test,
    precommitment: test.extend({ status: keyword([...TEST_STATUSES, "NOT_APPLICABLE"]) }),
  }),
  conditions_to_accept: z.array(
    z.strictObject({ condition: nonBlank, criticality: keyword(["critical", "important", "desirable"]) }),
  ),
  unresolved_material_unknowns: z.array(
    z.strictObject({
      unknown: nonBlank,
      why_it_matters: nonBlank,
      required_before_acceptance: z.boolean(),
    }),
  ),
  precommitment_variances: z.array(
    z.strictObject({
      criterion_id: textOrNumber,
      prior_threshold: textOrNumber,
      current_offer: textOrNumber,
      variance: textOrNumber,
      status: keyword(["acceptable", "unacceptable", "requires_user_override"]),
    }),
  ),
  evidence_warnings: z.array(
    z.strictObject({
      warning: nonBlank,
      evidence_status: keyword(["KNOWN", "SUPPORTED_INFERENCE", "HYPOTHESIS", "UNKNOWN"]),
    }),
  ),
  override_allowed: z.literal(true).describe("The user may always knowingly override."),
});

export type DealReview = z.output<typeof dealReviewSchema>;
export type DealStatus = (typeof DEAL_STATUSES)[number];
