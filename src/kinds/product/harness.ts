// What the Product Design Harness's own validator asks of a review, beyond the rules that a record must meet.

import type { SoundFields } from "../../records/document-rules.js";
import type { Problem } from "../../util/errors.js";
import type { ProductReview } from "./schema.js";

const HIGH_RISK = new RegExp(
  [
    "customer[\\s\\p{Pd}]+facing",
    "permissions",
    "data[\\s\\p{Pd}]+handling",
    "production\\s+schema",
    "external\\s+action",
    "remov(?:e[sd]?|ing|al\\s+of)\\s+(?:the\\s+)?human\\s+approval",
    "autonom(?:ous|y)",
  ].join("|"),
  "iu",
);

/** High-risk work is allowed only with someone to approve it, and a way back. */
export function highRiskProblems(review: SoundFields<ProductReview>): Problem[] {
  const { execution_boundary: boundary, high_risk_actions: actions } = review;
  if (!boundary || actions === undefined || actions?.length) return [];
  return boundary.may_do.flatMap((action, index) => {
    const [risk] = HIGH_RISK.exec(action) ?? [];
    const message = `needs an entry with an action, an approval_gate and a rollback_plan, as execution_boundary.may_do[${index}] speaks of "${risk}"`;
    return risk ? [{ path: "high_risk_actions", message }] : [];
  });
}

const MAY_BE_EMPTY = [
  "session_config",
  "product_organization",
  "human_judgment_boundary",
  "human_approval_gates",
  "high_risk_actions",
] as const;
const NEED_AN_ENTRY = ["stakeholder_effects", "unresolved_assumptions"] as const;

export function harnessWarnings(review: ProductReview): string[] {
  const lacking = [
    ...MAY_BE_EMPTY.filter((key) => !review[key]),
    ...NEED_AN_ENTRY.filter((key) => !review[key]?.length).map((key) => `an entry in ${key}`),
  ];
  return lacking.length > 0
    ? [`The Product Design Harness's validator would refuse this review, which lacks ${lacking.join(", ")}.`]
    : [];
}
