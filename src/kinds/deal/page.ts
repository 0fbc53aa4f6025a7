import template from "../../../templates/pages/deal.md?raw";
import { folded } from "../../records/folds.js";
import type { Explanation } from "../../records/kind.js";
import { fieldList, listSection, markdownSection, titled } from "../../records/page-parts.js";
import {
  bullets,
  fillTemplate,
  inline,
  joinBlocks,
  paragraph,
  textTable,
  warningParagraphs,
} from "../../util/markdown.js";
import { count, words } from "../../util/text.js";
import { dealWarnings, openConditions } from "./rules.js";
import type { DealReview, DealStatus } from "./schema.js";

const MEANINGS: Record<DealStatus, string> = {
  PASS: "The evidence shows no unresolved critical failure.",
  CONDITIONAL: "The deal is acceptable only once the conditions below are resolved.",
  FAIL: "The deal fails. Accepting it takes the user's recorded decision.",
  INSUFFICIENT_INFORMATION: "A material question cannot be judged yet.",
};

const ADVICE: Record<DealStatus, string> = {
  PASS: "The user decides whether to accept the deal.",
  CONDITIONAL: "Resolve each condition, then have the deal reviewed again. Do not accept it before that.",
  FAIL: "Do not accept this offer. Renegotiate or walk away, unless the user decides otherwise.",
  INSUFFICIENT_INFORMATION: "Get the missing information, then have the deal reviewed again.",
};

export function explainDeal({ gate_result: { status } }: DealReview): Explanation {
  return { meaning: MEANINGS[status], advice: ADVICE[status] };
}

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

/** A table of some fields of each item, under these column titles. */
function tableSection<T>(heading: string, items: readonly T[], columns: Record<string, keyof T>): string {
  const text = (item: T, key: keyof T): string => {
    const value = item[key];
    if (typeof value === "boolean") return value ? "yes" : "no";
    return String(key).endsWith("status") ? words(String(value)) : String(value);
  };
  const rows = items.map((item) => Object.values(columns).map((key) => text(item, key)));
  return markdownSection(heading, rows.length > 0 && textTable(Object.keys(columns), rows));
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
  const testRow = ({ name, status, critical_failures: { length } }: (typeof tests)[number]): string[] => [
    name,
    words(status),
    length > 0 ? count(length, "failure") : "none",
  ];
  const asked = fieldList({
    request: review.request_id,
    requested_by: requester,
    state_version: String(review.based_on_state_version),
  });
  return fillTemplate(template, {
    id: inline(review.negotiation_id),
    status: words(status).toLowerCase(),
    recommendation: words(recommendationOf(review)),
    advice: ADVICE[status],
    meaning: MEANINGS[status],
    rationale: paragraph(rationale),
    warnings: warningParagraphs(dealWarnings(review)).join("\n\n"),
    conditions: listSection("Conditions to accept", conditions),
    test_table: textTable(["Test", "Status", "Critical failures"], tests.map(testRow)),
    tests: joinBlocks(tests.map(({ name, notes }) => notes.length > 0 && `### ${name}\n\n${bullets(notes)}`)),
    unknowns: tableSection("Material unknowns", review.unresolved_material_unknowns, {
      Unknown: "unknown",
      "Why it matters": "why_it_matters",
      "Required before acceptance": "required_before_acceptance",
    }),
    folds: folded(
      markdownSection("The offer", `${paragraph(review.offer_reviewed)}\n\n${asked}`),
      tableSection("Pre-commitment variances", review.precommitment_variances, {
        Criterion: "criterion_id",
        "Prior threshold": "prior_threshold",
        "Current offer": "current_offer",
        Variance: "variance",
        Status: "status",
      }),
      tableSection("Evidence warnings", review.evidence_warnings, {
        Warning: "warning",
        Evidence: "evidence_status",
      }),
    ),
  });
}
