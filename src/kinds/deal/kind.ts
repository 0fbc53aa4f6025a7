import * as z from "zod";
import { type DocumentRules, documentKind } from "../../records/kind.js";
import { registerKind } from "../../records/registry.js";
import { mention } from "../../util/commands/spell.js";
import { dealHeadline, dealPage, explainDeal } from "./page.js";
import { checkDealReview, concludeDeal, dealWarnings } from "./rules.js";
import { DEAL_TEXT_KEYS, type DealReview, dealReviewSchema, WRAPPER } from "./schema.js";

declare module "../../records/record.js" {
  interface DocumentKinds {
    "deal-report": true;
  }
}

/** A review of an earlier state must not follow one of a later state. */
const outdatedState: DocumentRules<DealReview>["objection"] = (review, earlier) => {
  const { based_on_state_version: version, negotiation_id: id } = review;
  const newest = earlier.reduce(
    (highest, other) => Math.max(highest, Number(other.based_on_state_version) || 0),
    0,
  );
  if (version >= newest) return null;
  return {
    path: "based_on_state_version",
    message: `is ${version}, but must be ${newest} or later: a review of state version ${newest} is in the ledger already`,
    hint: `Review the current state. ${mention("list", { gate: "deal", goal: id })} shows the earlier reviews.`,
  };
};

registerKind({
  ...documentKind("deal-report", {
    schema: dealReviewSchema,
    check: checkDealReview,
    checkStored: (result, label) => checkDealReview(result, label, false),
    warnings: dealWarnings,
    textKeys: DEAL_TEXT_KEYS,
    telltaleKeys: [WRAPPER, "negotiation_id"],
    conclude: concludeDeal,
    explain: explainDeal,
    headline: dealHeadline,
    page: dealPage,
    hasRequester: true,
    objection: outdatedState,
    grounds: ({ offer_reviewed, based_on_state_version, request_id }) => ({
      content: offer_reviewed,
      evidence: [`state ${based_on_state_version}`],
      moreEvidence: "a later based_on_state_version",
      request: request_id,
    }),
  }),
  answerSchemas: { "deal-wrapped": z.strictObject({ [WRAPPER]: dealReviewSchema }) },
});
