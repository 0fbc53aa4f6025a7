import { judgeContract } from "./contract/judge.js";
import { checkDealReview, concludeDeal } from "./deal/rules.js";
import { type Judges, judgeWith } from "./kind.js";
import { checkProductReview, concludeProduct } from "./product/rules.js";

/** The review kinds that this release can judge. A record of any other kind never passes. */
export const JUDGES: Judges = {
  "product-report": judgeWith(checkProductReview, concludeProduct),
  "deal-report": judgeWith(checkDealReview, concludeDeal),
  "contract-report": judgeContract,
};
