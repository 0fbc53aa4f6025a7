import template from "../../../templates/pages/deal.md?raw";
import {
  bullets,
  fillTemplate,
  inline,
  paragraph,
  table,
  warningParagraphs,
} from "../../support/markdown.js";
import { count } from "../../support/text.js";
import { fieldList, markdownSection, textList, titled } from "../page-parts.js";
import { dealWarnings, openConditions } from "./rules.js";
import type { DealReview, DealStatus } from "./schema.js";

const MEANINGS: Record<DealStatus, string> = {
  PASS: "The evidence shows no unresolved critical failure.",
  CONDITIONAL: "The deal is acceptable only once the conditions below are resolved.",
  FAIL: "The deal fails. Accepting it takes the user's recorded override.",
  INSUFFICIENT_INFORMATION: "A material question cannot be judged yet.",
};

function recommendationOf({ gate_result: { status, recommendation } }: DealReview): string {
  return status === "CONDITIONAL" && recommendation === "accept"
    ? "accept only on conditions"
    : recommendation;
}

/** A conditional `accept` never appears without its conditions. */
export function dealHeadline(review: DealReview): string {
  const { status } = review.gate_result;
  const conditions = status === "CONDITIONAL" ? `: ${openConditions(review).join("; ")}` : "";
  return `${status}, ${recommendationOf(review)}${conditions}`;
}

function tableSection(heading: string, header: readonly string[], rows: readonly string[][]): string {
  const cells = rows.map((row) => row.map(inline));
  return markdownSection(heading, rows.length > 0 && table(header, cells));
}

export function dealPage(review: DealReview, requester: string | undefined): string {
  const { status, rationale } = review.gate_result;
  const conditions = openConditions(review);
  const tests = Object.entries(review.tests).map(([key, test]) => ({
    ...test,
    name: key === "batna" ? "Best alternative (BATNA)" : titled(key),
    notes: [
      ...test.critical_failures.map((failure) => `**Critical failure:** ${paragraph(failure, "  ")}`),
      ...test.findings.map((finding) => paragraph(finding, "  ")),
    ],
  }));
  return fillTemplate(template, {
    id: inline(review.negotiation_id),
    status,
    recommendation: recommendationOf(review),
    meaning: MEANINGS[status],
    rationale: paragraph(rationale),
    warnings: warningParagraphs(dealWarnings(review)).join("\n\n"),
    conditions: markdownSection("Conditions to accept", conditions.length > 0 && textList(conditions)),
    offer: `${paragraph(review.offer_reviewed)}\n\n${fieldList({
      request: review.request_id,
      requested_by: requester,
      state_version: String(review.based_on_state_version),
    })}`,
    test_table: table(
      ["Test", "Status", "Critical failures"],
      tests.map(({ name, status, critical_failures: { length } }) => [
        name,
        status,
        length > 0 ? count(length, "failure") : "none",
      ]),
    ),
    tests: tests
      .filter(({ notes }) => notes.length > 0)
      .map(({ name, notes }) => `### ${name}\n\n${bullets(notes)}`)
      .join("\n\n"),
    unknowns: tableSection(
      "Material unknowns",
      ["Unknown", "Why it matters", "Required before acceptance"],
      review.unresolved_material_unknowns.map((item) => [
        item.unknown,
        item.why_it_matters,
        item.required_before_acceptance ? "yes" : "no",
      ]),
    ),
    variances: tableSection(
      "Pre-commitment variances",
      ["Criterion", "Prior threshold", "Current offer", "Variance", "Status"],
      review.precommitment_variances.map((item) => [
        item.criterion_id,
        item.prior_threshold,
        item.current_offer,
        item.variance,
        item.status,
      ]),
    ),
    evidence_warnings: tableSection(
      "Evidence warnings",
      ["Warning", "Evidence"],
      review.evidence_warnings.map(({ warning, evidence_status }) => [warning, evidence_status]),
    ),
  });
}
