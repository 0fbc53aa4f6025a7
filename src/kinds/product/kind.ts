import type { DocumentRecord } from "../../record/record.js";
import { documentKind, type ReviewKind } from "../kind.js";
import { explainProduct, productHeadline, productPage } from "./page.js";
import { checkProductReview, checkReviewerVerdict, concludeProduct, reviewerWarnings } from "./rules.js";
import { productReviewSchema, reviewerVerdictSchema } from "./schema.js";

export const productKind: ReviewKind<DocumentRecord> = {
  ...documentKind({
    schema: productReviewSchema,
    check: checkProductReview,
    telltaleKeys: ["combined_verdict"],
    conclude: concludeProduct,
    explain: explainProduct,
    headline: productHeadline,
    page: productPage,
  }),
  inputs: {
    "product-reviewer": {
      schema: reviewerVerdictSchema,
      check: checkReviewerVerdict,
      warnings: reviewerWarnings,
    },
  },
};
