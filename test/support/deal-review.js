import { parse } from "yaml";
import { example } from "./examples.js";

export const YAML = example("kinds/deal.md", "yaml");
export const BASE = parse(YAML).deal_review_result;
const PASSED = { ...BASE.tests, hidden_timebombs: BASE.tests.interests };

export const batna = (status, critical_failures = []) => ({
  tests: { ...PASSED, batna: { status, findings: [], critical_failures } },
});
const unjudged = (precommitment) => ({
  tests: Object.fromEntries(
    Object.entries(PASSED).map(([name, test]) => [
      name,
      { ...test, status: name === "precommitment" ? precommitment : "UNKNOWN" },
    ]),
  ),
});
export const condition = (criticality) => ({
  conditions_to_accept: [{ condition: "Cap repairs", criticality }],
});
export const unknown = (required_before_acceptance) => ({
  unresolved_material_unknowns: [{ unknown: "Zoning", why_it_matters: "Trucks", required_before_acceptance }],
});
export const variance = (status) => ({
  precommitment_variances: [
    { criterion_id: "rent", prior_threshold: "10", current_offer: "11", variance: "+1", status },
  ],
});
export const EVIDENCE = {
  nothing: {},
  "a critical failure": {
    ...batna("FAIL", ["Worse than walking away"]),
    ...condition("critical"),
    ...unknown(true),
  },
  "an unacceptable variance": { ...variance("unacceptable"), ...condition("critical"), ...unknown(true) },
  "a failed test": batna("FAIL"),
  "a failed test and a condition": { ...batna("FAIL"), ...condition("important") },
  "an unknown test": batna("UNKNOWN"),
  "a conditional test": batna("CONDITIONAL"),
  "only unknown tests": unjudged("UNKNOWN"),
  "no judged test, and a condition": { ...unjudged("NOT_APPLICABLE"), ...condition("important") },
  "a critical condition": condition("critical"),
  "a desirable condition": condition("desirable"),
  "a required unknown": unknown(true),
  "another unknown": unknown(false),
  "a variance to override": variance("requires_user_override"),
  "an acceptable variance": variance("acceptable"),
};

export function deal(status, recommendation, evidence = "nothing") {
  const gate_result = { status, recommendation, rationale: "See the tests." };
  return { ...BASE, tests: PASSED, conditions_to_accept: [], ...EVIDENCE[evidence], gate_result };
}
