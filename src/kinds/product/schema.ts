import * as z from "zod";
import { documentId } from "../../records/document-rules.js";
import { keyword, nonBlank, orNumber } from "../../util/schema-check.js";
import { FLOWS, PRODUCT_VERDICTS, TIERS } from "./weakest-flow.js";

export const REVIEWERS = ["user_flow", "evidence_flow", "business_flow"] as const;

const texts = z.array(nonBlank);

const lane = z.strictObject({
  verdict: keyword(PRODUCT_VERDICTS),
  evidence_tier: keyword(TIERS),
  strongest_signal: nonBlank,
  weakest_assumption: nonBlank,
  missing_evidence: nonBlank,
  disconfirming_evidence: nonBlank,
  stop_condition: nonBlank,
  stop_reason_class: keyword([
    "actor",
    "safety",
    "core_evidence",
    "irreversible_risk",
    "business_viability",
    "other",
  ])
    .nullish()
    .describe("Given exactly when the verdict is stop_reframe."),
});

const challenge = z.strictObject({
  reviewer: keyword(REVIEWERS),
  objection_to: keyword([...REVIEWERS, "none"]).describe("Another reviewer, or none."),
  counter_evidence: nonBlank,
  position_change: keyword(["unchanged", "strengthened", "weakened", "reversed"]),
});

const confidence = keyword(["very_low", "low", "medium", "high", "very_high"]);
const approvalGate = z.strictObject({ gate_id: nonBlank, accountable_owner: nonBlank, condition: nonBlank });
const parties = texts.nullish();

/** What a review may add about its setting. None of it bears on the verdict. */
const context = {
  session_config: z
    .strictObject({
      working_language: nonBlank,
      canonical_identifiers: nonBlank,
      fallback_language: nonBlank,
    })
    .nullish(),
  product_organization: z
    .strictObject({
      organization: nonBlank,
      project_owner: nonBlank,
      issuer: nonBlank,
      customers: parties,
      buyers: parties,
      operators: parties,
      partners: parties,
      funders: parties,
      platforms: parties,
      regulators: parties,
      externality_bearers: parties,
      decision_authority: nonBlank.nullish(),
      value_exchange: nonBlank.nullish(),
    })
    .nullish(),
  stakeholder_effects: z.array(z.strictObject({ stakeholder: nonBlank, effect: nonBlank })).nullish(),
  human_judgment_boundary: z
    .strictObject({
      human_owned_decisions: texts,
      machine_supported_inputs: texts,
      not_mechanized: texts,
      approval_gates: z.array(approvalGate),
    })
    .nullish(),
  unresolved_assumptions: texts.nullish(),
  human_approval_gates: z.array(approvalGate).nullish(),
  high_risk_actions: z
    .array(z.strictObject({ action: nonBlank, approval_gate: approvalGate, rollback_plan: nonBlank }))
    .nullish(),
};

export const productReviewSchema = z.strictObject({
  // YAML reads an unquoted 2.1 as a number.
  schema_version: z.preprocess((version) => (version === 2.1 ? "2.1" : version), z.literal("2.1")),
  review_id: documentId().describe("Reviews with one id are of the same thing, and follow each other."),
  product_direction: nonBlank,
  mode: keyword(["quick_gate", "standard_gate", "ux3_council"]),
  stage: keyword(["idea", "prototype", "launch", "scale"]),
  actor_boundary: z.strictObject({
    target_population: texts.min(1),
    operator: nonBlank,
    beneficiary: nonBlank,
    machine_actor: nonBlank,
    affected_people: texts,
    excluded_groups: texts,
  }),
  combined_verdict: keyword(PRODUCT_VERDICTS).describe("The most severe verdict of any lane."),
  weakest_flow: keyword(FLOWS).describe(
    "The lane with the most severe verdict; ties go to the lowest tier, then to evidence, user, business.",
  ),
  strongest_signal: nonBlank,
  riskiest_claim: nonBlank,
  main_uncertainty: nonBlank,
  confidence_level: confidence,
  evidence_tier: keyword(TIERS).describe("The lowest tier of any lane."),
  main_trade_off: nonBlank,
  human_owned_decision: keyword(["taste", "risk", "strategy", "ethics", "meaning", "none"]),
  human_decision_record_id: orNumber(nonBlank)
    .nullable()
    .describe("Null exactly when human_owned_decision is none."),
  evidence_receipt_ids: z.array(orNumber(nonBlank)).min(1),
  reviews: z.strictObject({ user: lane, evidence: lane, business: lane }),
  next_smallest_action: nonBlank,
  execution_boundary: z.strictObject({
    may_do: texts.min(1),
    must_not_do: texts.min(1),
    must_ask: texts.min(1),
  }),
  stop_conditions: texts.min(1),
  context_pack_required: z.boolean().describe("True exactly when the verdict is continue."),
  proof_step: nonBlank.nullish().describe("Given exactly when the verdict is verify."),
  reframed_question: nonBlank.nullish().describe("Given exactly when the verdict is stop_reframe."),
  council_record: z
    .strictObject({
      independent_review_ids: texts.min(3, "needs three or more ids"),
      challenges: z.array(challenge).describe("One from each reviewer."),
      unresolved_conflicts: texts,
    })
    .nullish()
    .describe("Given exactly when the mode is ux3_council."),
  ...context,
});

/** The fields that follow from the lanes. */
export const DERIVED = {
  combined_verdict: true,
  weakest_flow: true,
  evidence_tier: true,
  context_pack_required: true,
} as const;

/** What a reviewer hands in, which may leave those out. */
export const productInputSchema = productReviewSchema.partial(DERIVED);

const { reviewer, objection_to, counter_evidence, position_change } = challenge.shape;

export const reviewerVerdictSchema = z.strictObject({
  reviewer,
  review_round: keyword(["independent", "challenge"]),
  ...lane.shape,
  confidence_level: confidence,
  next_smallest_action: nonBlank,
  objection_to: objection_to.nullish(),
  counter_evidence: counter_evidence.nullish(),
  position_change: position_change.nullish(),
});

export type ProductReview = z.output<typeof productReviewSchema>;
export type ReviewerVerdict = z.output<typeof reviewerVerdictSchema>;
