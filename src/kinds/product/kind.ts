import { documentKind, type ReviewKind } from "../../records/kind.js";
import type { DocumentRecord } from "../../records/record.js";
import { harnessWarnings } from "./harness.js";
import { explainProduct, productHeadline, productPage } from "./page.js";
import {
  checkProductReview,
  checkReviewerVerdict,
  checkStoredProductReview,
  concludeProduct,
  derivedRemarks,
  reviewerWarnings,
} from "./rules.js";
import { productInputSchema, reviewerVerdictSchema } from "./schema.js";
import { verdictOverrideSchema } from "./verdict-override.js";

export const productKind: ReviewKind<DocumentRecord> = {
  ...documentKind({
    schema: productInputSchema,
    check: checkProductReview,
    checkStored: checkStoredProductReview,
    warnings: harnessWarnings,
    remarks: derivedRemarks,
    telltaleKeys: ["combined_verdict", "product_direction"],
    textKeys: ["review_id", "evidence_receipt_ids", "human_decision_record_id"],
    conclude: concludeProduct,
    explain: explainProduct,
    headline: productHeadline,
    page: productPage,
    grounds: ({ product_direction, stage, evidence_receipt_ids }) => ({
      content: product_direction,
      evidence: [`stage ${stage}`, ...evidence_receipt_ids.map((id) => `receipt ${id.trim()}`)],
      moreEvidence: "a new id in evidence_receipt_ids",
    }),
    citedDecision: ({ human_decision_record_id: id }) =>
      id ? { path: "human_decision_record_id", id } : null,
  }),
  inputs: {
    "product-reviewer": {
      schema: reviewerVerdictSchema,
      check: checkReviewerVerdict,
      warnings: reviewerWarnings,
    },
  },
  schemas: { "verdict-override": verdictOverrideSchema },
};
