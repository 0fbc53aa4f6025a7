// A ledger of mixed records.
import { parse } from "yaml";
import { example as docsExample } from "./examples.js";
import { finding, Repo, result } from "./repo.js";

export const MARKUP = `<img src=x onerror="document.title='ran'"></script><b>bold</b>`;

export const OFF_BY_ONE = finding({ id: "off-by-one", location: "src/limit.js:3-5" });
export const NO_RESET = finding({
  id: "no-reset",
  severity: "critical",
  impact: "The count never resets, so a user is locked out for good.",
  evidence: "Nothing clears `tries` when the minute ends.",
  action: "Keep the time of each try, and drop the old ones.",
});
export const TWO_COUNTERS = finding({
  id: "two-counters",
  lens: "simplify",
  severity: "low",
  location: "src/limit.js:2",
  impact: "Two counters hold the same number.",
  return_route: "debt_follow_up",
});

/** Three reviews of the goal `login`, the last of them blocked. Gives the repository and their envelopes. */
export async function threeReviews() {
  const repo = Repo.withChange();
  const envelopes = [];
  for (const findings of [[OFF_BY_ONE, NO_RESET], [NO_RESET, TWO_COUNTERS], [NO_RESET]]) {
    repo.commit({ "src/limit.js": `export const tries = ${envelopes.length};\n`.repeat(5) });
    envelopes.push(await repo.retain(result(findings, { reviewer: "review model" }), "--goal", "login"));
  }
  return { repo, envelopes };
}

export const DAMAGED = "reports/2026-01/torn-0123456789ab-20260102T030405Z-0123456789ab-review-report.md";

/** The example of the docs: a conditional deal. */
export function dealResult() {
  const example = parse(docsExample("kinds/deal.md", "yaml"));
  const deal = example.deal_review_result ?? example;
  return { ...deal, negotiation_id: "hosting-renewal", offer_reviewed: `Two years. ${MARKUP}` };
}

export function override(repo, envelope, ...flags) {
  const decision = [
    "--owner",
    "Product owner",
    "--rationale",
    "Rare.",
    "--reverse-if",
    "Anyone is locked out.",
  ];
  return repo.run("override", envelope.report_path, ...decision, ...flags);
}
