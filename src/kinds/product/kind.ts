import { registerRecordView } from "../../cli/added.js";
import { documentKind } from "../../records/kind.js";
import { registerKind } from "../../records/registry.js";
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
import { verdictOverrideDocument } from "./verdict-override.js";

declare module "../../records/record.js" {
  interface DocumentKinds {
    "product-report": true;
  }
}

registerKind({
  ...documentKind("product-report", {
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
  verdicts: { verify: { words: "needs proof" }, stop_reframe: { words: "stop and rethink" } },
  decisionDocument: verdictOverrideDocument,
});

registerRecordView({
  flag: "context-pack",
  help: "print what the implementer needs from a product review that says continue",
  read: async (options) => (await import("./context-pack.js")).getContextPack(options),
});
