/**
 * A product review's verdict is that of its weakest lane, and code computes it. So if the user lane says `verify` and
 * the other two say `continue`, a review whose combined verdict is `continue` is refused.
 */

import { checkDocument, givenExactlyWhen, type SoundFields } from "../../records/document-rules.js";
import type { Conclusion } from "../../records/kind.js";
import type { LedgerRecord } from "../../records/record.js";
import type { Problem } from "../../util/errors.js";
import type { Validity } from "../../util/schema-check.js";
import { foldText, isObject } from "../../util/text.js";
import { highRiskProblems } from "./harness.js";
import {
  DERIVED,
  type ProductReview,
  productInputSchema,
  productReviewSchema,
  REVIEWERS,
  type ReviewerVerdict,
  reviewerVerdictSchema,
} from "./schema.js";
import {
  type Combined,
  combineLanes,
  FLOWS,
  type ProductVerdict,
  verdictsCarriedBy,
} from "./weakest-flow.js";

type Review = SoundFields<ProductReview>;
type Reviewer = SoundFields<ReviewerVerdict>;

const COMPUTED_BY: Record<keyof Combined, string> = {
  combined_verdict: "the most severe verdict of any lane decides",
  weakest_flow:
    "the weakest flow has the most severe verdict, then the lowest tier, then comes first of evidence, user, business",
  evidence_tier: "the headline tier is the lowest of any lane",
};

function stopReasonProblems(prefix: string, { verdict, stop_reason_class }: Reviewer): Problem[] {
  if (!verdict) return [];
  const stops = verdict === "stop_reframe";
  return givenExactlyWhen(
    `${prefix}stop_reason_class`,
    stop_reason_class,
    stops,
    "the verdict is stop_reframe",
  );
}

function laneProblems(review: Review, lanes: ProductReview["reviews"], computed: Combined): Problem[] {
  const problems = FLOWS.flatMap((flow) =>
    stopReasonProblems(`reviews.${flow}.`, { stop_reason_class: null, ...lanes[flow] }),
  );
  for (const path of Object.keys(COMPUTED_BY) as (keyof Combined)[]) {
    if (review[path] === undefined || review[path] === computed[path]) continue;
    problems.push({
      path,
      message: `is ${review[path]}, but must be ${computed[path]}: ${COMPUTED_BY[path]}`,
    });
  }
  for (const flow of FLOWS) {
    const { verdict, evidence_tier: tier } = lanes[flow];
    const carried = verdictsCarriedBy(tier);
    if (carried.includes(computed.combined_verdict)) continue;
    problems.push({
      path: `reviews.${flow}.verdict`,
      message: `is ${verdict}, which the ${flow} lane's ${tier} evidence cannot carry: a headline ${tier} allows only ${carried.join(" or ")}`,
    });
  }
  return problems;
}

function branchProblems(review: Review, verdict: ProductVerdict): Problem[] {
  const only = (path: "proof_step" | "reframed_question", branch: ProductVerdict): Problem[] =>
    givenExactlyWhen(path, review[path], verdict === branch, `the combined verdict is ${branch}`);
  const problems = [...only("proof_step", "verify"), ...only("reframed_question", "stop_reframe")];
  const continues = verdict === "continue";
  if (review.context_pack_required === !continues) {
    problems.push({
      path: "context_pack_required",
      message: `is ${!continues}, but must be ${continues}: it is true exactly when the combined verdict is continue`,
    });
  }
  return problems;
}

function repeats(path: string, items: readonly string[]): Problem[] {
  const seen = new Set<string>();
  return items.flatMap((item, index) => {
    const isRepeat = seen.has(item.trim());
    seen.add(item.trim());
    return isRepeat
      ? [{ path: `${path}[${index}]`, message: "repeats an earlier id; each is given once" }]
      : [];
  });
}

function boundaryProblems({ may_do, must_not_do }: ProductReview["execution_boundary"]): Problem[] {
  const allowed = new Map(may_do.map((action, index) => [foldText(action), index]));
  return must_not_do.flatMap((action, index) => {
    const twin = allowed.get(foldText(action));
    if (twin === undefined) return [];
    const message = `is also may_do[${twin}]; nothing can be both allowed and forbidden`;
    return [{ path: `execution_boundary.must_not_do[${index}]`, message }];
  });
}

function decisionProblems({ human_owned_decision: owned, human_decision_record_id: id }: Review): Problem[] {
  if (owned === undefined || id === undefined || (id === null) === (owned === "none")) return [];
  const message =
    id === null
      ? `is null, but a human-owned decision (${owned}) needs the id of its record`
      : "must be null when human_owned_decision is none";
  return [{ path: "human_decision_record_id", message }];
}

function challengeProblems(prefix: string, { reviewer, objection_to, position_change }: Reviewer): Problem[] {
  if (objection_to && objection_to === reviewer) {
    const others = REVIEWERS.filter((other) => other !== reviewer).join(", ");
    return [{ path: `${prefix}objection_to`, message: `is the reviewer itself; allowed: ${others}, none` }];
  }
  if (objection_to !== "none" || !position_change || position_change === "unchanged") return [];
  const message = `is ${position_change}, but must be unchanged when objection_to is none`;
  return [{ path: `${prefix}position_change`, message }];
}

function councilProblems(council: NonNullable<ProductReview["council_record"]>): Problem[] {
  const { challenges, independent_review_ids } = council;
  const path = "council_record.challenges";
  const problems = [
    ...repeats("council_record.independent_review_ids", independent_review_ids),
    ...challenges.flatMap((challenge, index) => challengeProblems(`${path}[${index}].`, challenge)),
  ];
  for (const reviewer of REVIEWERS) {
    const given = challenges.filter((challenge) => challenge.reviewer === reviewer).length;
    if (given !== 1)
      problems.push({ path, message: `has ${given} from ${reviewer}; each reviewer gives exactly one` });
  }
  if (challenges.every(({ objection_to }) => objection_to === "none"))
    problems.push({ path, message: "holds no objection; at least one reviewer must object to another" });
  return problems;
}

function reviewProblems(review: Review): Problem[] {
  const { reviews, mode, council_record: council, execution_boundary: boundary } = review;
  const computed = reviews && combineLanes(reviews);
  const verdict = (computed ?? review).combined_verdict;
  return [
    ...(reviews && computed ? laneProblems(review, reviews, computed) : []),
    ...(verdict ? branchProblems(review, verdict) : []),
    ...decisionProblems(review),
    ...repeats("evidence_receipt_ids", review.evidence_receipt_ids ?? []),
    ...(boundary ? boundaryProblems(boundary) : []),
    ...(mode
      ? givenExactlyWhen("council_record", council, mode === "ux3_council", "the mode is ux3_council")
      : []),
    ...(council ? councilProblems(council) : []),
  ];
}

export function checkStoredProductReview(input: unknown, label: string): Validity<ProductReview> {
  return checkDocument(productReviewSchema, input, label, reviewProblems);
}

/** The valid review in a record, if it is a product review's. */
export function productReviewIn(record: LedgerRecord | null): ProductReview | undefined {
  return record?.kind === "product-report"
    ? checkStoredProductReview(record.result, "result").value
    : undefined;
}

/** Checks a new review, and fills in the derived fields that it leaves out. */
export function checkProductReview(input: unknown, label: string): Validity<ProductReview> {
  const { value, problems } = checkDocument(productInputSchema, input, label, (fields) => {
    // A derived field that is left out has no value to be wrong.
    const given = Object.entries(fields).filter(([key, field]) => field !== null || !(key in DERIVED));
    const review: Review = Object.fromEntries(given);
    return [...reviewProblems(review), ...highRiskProblems(review)];
  });
  if (!value) return { value, problems };
  const combined = combineLanes(value.reviews);
  const context_pack_required = combined.combined_verdict === "continue";
  return { value: { ...value, ...combined, context_pack_required }, problems: [] };
}

/** The Product Design Harness's own validator needs the derived fields too, so their values are named. */
export function derivedRemarks(document: unknown, review: ProductReview): string[] {
  const keys = Object.keys(DERIVED) as (keyof typeof DERIVED)[];
  const computed = keys.filter((key) => isObject(document) && !(key in document));
  const values = computed.map((key) => `${key}: ${review[key]}`).join(", ");
  return values
    ? [`Computed from the lanes: ${values}. The Product Design Harness's validator needs them in the file.`]
    : [];
}

export function concludeProduct({ review_id, combined_verdict }: ProductReview): Required<Conclusion> {
  return { subject: review_id, verdict: combined_verdict, passes: combined_verdict === "continue" };
}

export function checkReviewerVerdict(input: unknown, label: string): Validity<ReviewerVerdict> {
  return checkDocument(reviewerVerdictSchema, input, label, (fields) => [
    ...stopReasonProblems("", fields),
    ...(["objection_to", "counter_evidence", "position_change"] as const).flatMap((path) =>
      fields.review_round
        ? givenExactlyWhen(
            path,
            fields[path],
            fields.review_round === "challenge",
            "review_round is challenge",
          )
        : [],
    ),
    ...challengeProblems("", fields),
  ]);
}

/** One lane cannot break the tier rule alone, since another lane may be more severe. */
export function reviewerWarnings({ verdict, evidence_tier: tier }: ReviewerVerdict): string[] {
  const carried = verdictsCarriedBy(tier);
  if (carried.includes(verdict)) return [];
  return [
    `${tier} evidence cannot carry ${verdict}: a review with this lane is refused unless another lane says ${carried.join(" or ")}.`,
  ];
}
