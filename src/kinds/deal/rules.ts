/**
 * A deal review's status must follow from its own evidence, and only PASS passes. So a review that lists a critical
 * failure in any test must say FAIL, and one that says PASS there is refused.
 */

import { checkDocument, type SoundFields } from "../../records/document-rules.js";
import type { Conclusion } from "../../records/kind.js";
import type { Problem } from "../../util/errors.js";
import type { Validity } from "../../util/schema-check.js";
import { isObject, shorten, someOf } from "../../util/text.js";
import { DEAL_STATUSES, type DealReview, type DealStatus, dealReviewSchema, WRAPPER } from "./schema.js";

type Evidence = Pick<
  DealReview,
  "tests" | "conditions_to_accept" | "unresolved_material_unknowns" | "precommitment_variances"
>;

function testsWith({ tests }: Evidence, status: "FAIL" | "UNKNOWN" | "CONDITIONAL"): string[] {
  return Object.entries(tests).flatMap(([name, test]) => (test.status === status ? [`tests.${name}`] : []));
}

const UNJUDGED = ["UNKNOWN", "NOT_APPLICABLE"];

function entriesWith<T>(path: string, items: readonly T[], matches: (item: T) => boolean): string[] {
  return items.flatMap((item, index) => (matches(item) ? [`${path}[${index}]`] : []));
}

/** For each status, why the reviewer's own evidence rules it out; null where it holds. */
function objections(evidence: Evidence, isNew: boolean): Record<DealStatus, string | null> {
  const { conditions_to_accept: conditions, unresolved_material_unknowns: unknowns } = evidence;
  const variances = (wanted: string): string[] =>
    entriesWith(
      "precommitment_variances",
      evidence.precommitment_variances,
      ({ status }) => status === wanted,
    );

  const fatal = [
    ...Object.entries(evidence.tests).flatMap(([name, test]) =>
      test.critical_failures.length > 0 ? [`tests.${name}.critical_failures`] : [],
    ),
    ...variances("unacceptable"),
  ];
  if (fatal.length > 0) {
    const reason = `a critical failure or an unacceptable variance allows no other status (${someOf(fatal)})`;
    return { FAIL: null, PASS: reason, CONDITIONAL: reason, INSUFFICIENT_INFORMATION: reason };
  }

  if (isNew && Object.values(evidence.tests).every(({ status }) => UNJUDGED.includes(status))) {
    const reason = "no test could be judged, which is insufficient information";
    return { INSUFFICIENT_INFORMATION: null, PASS: reason, CONDITIONAL: reason, FAIL: reason };
  }

  const failed = testsWith(evidence, "FAIL");
  const needOverride = variances("requires_user_override");
  const open = [
    ...failed,
    ...entriesWith("conditions_to_accept", conditions, ({ criticality }) => criticality === "critical"),
    ...entriesWith("unresolved_material_unknowns", unknowns, (unknown) => unknown.required_before_acceptance),
    ...needOverride,
  ];
  return {
    FAIL:
      failed.length > 0 ? null : "FAIL needs a critical failure, an unacceptable variance or a failed test",
    INSUFFICIENT_INFORMATION:
      unknowns.length + testsWith(evidence, "UNKNOWN").length > 0
        ? null
        : "INSUFFICIENT_INFORMATION needs a material unknown or an UNKNOWN test",
    CONDITIONAL:
      conditions.length + needOverride.length > 0
        ? null
        : "CONDITIONAL needs a condition, or a variance that requires the user's override",
    PASS:
      open.length === 0
        ? null
        : `PASS allows no failed test, critical condition, unknown required before acceptance or variance that requires an override (${someOf(open)})`,
  };
}

function verdictProblems(review: SoundFields<DealReview>, isNew: boolean): Problem[] {
  const { gate_result: gate, tests, conditions_to_accept, unresolved_material_unknowns } = review;
  const { precommitment_variances } = review;
  if (!gate) return [];
  const problems: Problem[] = [];
  let statuses = [gate.status];
  if (tests && conditions_to_accept && unresolved_material_unknowns && precommitment_variances) {
    const evidence = { tests, conditions_to_accept, unresolved_material_unknowns, precommitment_variances };
    const against = objections(evidence, isNew);
    if (against[gate.status]) {
      statuses = DEAL_STATUSES.filter((status) => !against[status]);
      problems.push({
        path: "gate_result.status",
        message: `is ${gate.status}, but must be ${statuses.join(" or ")}: ${against[gate.status]}`,
      });
    }
  }
  if (
    gate.recommendation === "accept" &&
    !statuses.some((status) => status === "PASS" || status === "CONDITIONAL")
  ) {
    problems.push({
      path: "gate_result.recommendation",
      message: `is accept, which ${statuses.join(" or ")} never allows; allowed: counter, reject, get_information`,
    });
  }
  return problems;
}

/** Checks a deal review, with or without its wrapper. Problems are named from inside the wrapper. */
export function checkDealReview(input: unknown, label: string, isNew = true): Validity<DealReview> {
  const rules = (fields: SoundFields<DealReview>): Problem[] => verdictProblems(fields, isNew);
  if (!isObject(input) || !(WRAPPER in input)) return checkDocument(dealReviewSchema, input, label, rules);
  const checked = checkDocument(dealReviewSchema, input[WRAPPER], WRAPPER, rules);
  const strays = Object.keys(input)
    .filter((key) => key !== WRAPPER)
    .map((path) => ({ path, message: `is not a known key; nothing may stand beside ${WRAPPER}` }));
  return strays.length === 0 ? checked : { value: undefined, problems: [...strays, ...checked.problems] };
}

/** Only PASS passes: accepting a deal with conditions unresolved is the user's override. */
export function concludeDeal({ negotiation_id, gate_result: { status } }: DealReview): Required<Conclusion> {
  return { subject: negotiation_id, verdict: status, passes: status === "PASS" };
}

/** What stands between CONDITIONAL and PASS, although the reviewer made no condition of it. */
function otherObstacles(review: DealReview): string[] {
  return [
    ...testsWith(review, "FAIL").map((test) => `The failed ${test} is resolved`),
    ...review.unresolved_material_unknowns
      .filter(({ required_before_acceptance }) => required_before_acceptance)
      .map(({ unknown }) => `This unknown is answered: ${unknown}`),
  ];
}

/** What must be settled before a deal is accepted. */
export function openConditions(review: DealReview): string[] {
  return [
    ...review.conditions_to_accept.map(({ condition, criticality }) => `${condition} (${criticality})`),
    ...review.precommitment_variances
      .filter(({ status }) => status === "requires_user_override")
      .map(({ criterion_id, variance }) => `The user overrides ${criterion_id}: ${variance}`),
    ...(review.gate_result.status === "CONDITIONAL" ? otherObstacles(review) : []),
  ];
}

const NUMBER = /\d+(?:\.\d+)?/.source;
const MEASURE =
  /(?:scor(?:e[sd]?|ing)|rat(?:ed|ing)|probab(?:le|ility)|likel(?:y|ihood)|chance|odds|confiden(?:t|ce)|certain(?:ty)?)/
    .source;
/** "8/10", "a score of 82", "70% likely". A discount of 5% and a date are neither. */
const SCORE = new RegExp(
  [
    `(?<![\\d/.]|\\b(?:on|by|from|until) )${NUMBER} ?/ ?(?:5|10|100)(?![\\d/]|[.,]\\d)`,
    `\\b(?:${NUMBER}|[a-z]{3,5}) out of (?:5|10|100|five|ten)\\b(?! (?!overall|points|on\\b|for\\b|and\\b)\\w)`,
    `\\b${MEASURE}(?: of \\w+)?(?:[ :=~]+(?:of|is|at|it|a|about|around|roughly))*[ :=~]+${NUMBER}%?`,
    `(?<![\\d.])${NUMBER} ?(?:%|percent)? ${MEASURE}\\b`,
  ].join("|"),
  "i",
);

export function dealWarnings(review: DealReview): string[] {
  const { status, recommendation, rationale } = review.gate_result;
  const [unknown, conditional] = [testsWith(review, "UNKNOWN"), testsWith(review, "CONDITIONAL")];
  const [score] = SCORE.exec(rationale) ?? [];
  const warnings: string[] = [];
  if (status === "INSUFFICIENT_INFORMATION" && recommendation !== "get_information")
    warnings.push(`The recommendation is ${recommendation}; with ${status} it is normally get_information.`);
  if (status === "PASS" && unknown.length > 0)
    warnings.push(`The status is PASS, with a test left UNKNOWN: ${unknown.join(", ")}.`);
  if (status === "PASS" && conditional.length > 0)
    warnings.push(`The status is PASS, but it rests on a CONDITIONAL test: ${conditional.join(", ")}.`);
  if (score)
    warnings.push(
      `The rationale gives a score or a probability ("${shorten(score, 60)}"). The tests support neither.`,
    );
  return warnings;
}
