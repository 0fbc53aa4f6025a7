import { parse } from "yaml";
import { example } from "./examples.js";

export const YAML = example("kinds/product.md", "yaml");
export const BASE = parse(YAML);

export function review(change = () => {}) {
  const document = structuredClone(BASE);
  change(document);
  return document;
}

export function toVerify(document) {
  document.reviews.user.verdict = "verify";
  Object.assign(document, {
    combined_verdict: "verify",
    weakest_flow: "user",
    context_pack_required: false,
    proof_step: "Watch five shoppers.",
  });
}

export function council(change = () => {}) {
  const challenge = (reviewer, objection_to) => ({
    reviewer,
    objection_to,
    counter_evidence: "Logs.",
    position_change: "unchanged",
  });
  const record = {
    independent_review_ids: ["a", "b", "c"],
    unresolved_conflicts: [],
    challenges: [
      challenge("user_flow", "business_flow"),
      challenge("evidence_flow", "none"),
      challenge("business_flow", "none"),
    ],
  };
  change(record);
  return (document) => Object.assign(document, { mode: "ux3_council", council_record: record });
}
