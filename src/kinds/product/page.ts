import packTemplate from "../../../templates/pages/context-pack.md?raw";
import pageTemplate from "../../../templates/pages/product.md?raw";
import boundariesTemplate from "../../../templates/pages/product-boundaries.md?raw";
import { folded } from "../../records/folds.js";
import type { Explanation } from "../../records/kind.js";
import { fieldList, listSection, markdownSection, textList, titled } from "../../records/page-parts.js";
import {
  code,
  fillTemplate,
  inline,
  joinBlocks,
  paragraph,
  table,
  textTable,
  warningParagraphs,
} from "../../util/markdown.js";
import { words } from "../../util/text.js";
import type { ProductReview } from "./schema.js";

const MODES = { quick_gate: "Quick Gate", standard_gate: "Standard Gate", ux3_council: "Council" };
const VERDICTS = { continue: "continue", verify: "verify first", stop_reframe: "stop and reframe" };
const LANE_ORDER = ["user", "evidence", "business"] as const;

/** The limits that an implementer works within. */
export type Boundaries = Pick<
  ProductReview,
  "actor_boundary" | "execution_boundary" | "stop_conditions" | "human_approval_gates" | "high_risk_actions"
>;

type ApprovalGate = NonNullable<ProductReview["human_approval_gates"]>[number];

function describeGate({ gate_id, accountable_owner, condition }: ApprovalGate): string {
  return `${accountable_owner} (${gate_id}): ${condition}`;
}

function describeRisk(risk: NonNullable<ProductReview["high_risk_actions"]>[number]): string {
  return `${risk.action}\nApproval: ${describeGate(risk.approval_gate)}\nRollback: ${risk.rollback_plan}`;
}

function boundaries(review: Boundaries): string {
  const { may_do, must_not_do, must_ask } = review.execution_boundary;
  return fillTemplate(boundariesTemplate, {
    actors: fieldList(review.actor_boundary),
    may_do: textList(may_do),
    must_not_do: textList(must_not_do),
    must_ask: textList(must_ask),
    stop_conditions: textList(review.stop_conditions),
    approval_gates: listSection("Approval gates", review.human_approval_gates?.map(describeGate)),
    high_risk_actions: listSection("High-risk actions", review.high_risk_actions?.map(describeRisk)),
  }).trim();
}

function branch({ proof_step, reframed_question }: ProductReview): string {
  if (proof_step) return `**Run only this proof step:** ${paragraph(proof_step)}`;
  if (reframed_question) return `**Start no work. Ask instead:** ${paragraph(reframed_question)}`;
  return "Work may go on within the execution boundary below.";
}

function council({ council_record: record }: ProductReview): string {
  if (!record) return "";
  const rows = record.challenges.map((one) => [
    words(one.reviewer),
    words(one.objection_to),
    one.counter_evidence,
    words(one.position_change),
  ]);
  const { independent_review_ids: independent_reviews, unresolved_conflicts } = record;
  const challenges = textTable(["Reviewer", "Objects to", "Counter-evidence", "Position"], rows);
  return joinBlocks([
    "## Challenge round",
    challenges,
    fieldList({ independent_reviews, unresolved_conflicts }),
  ]);
}

function context(review: ProductReview): string {
  const { human_judgment_boundary: judgment, product_organization: organization } = review;
  const effects = review.stakeholder_effects?.map(({ stakeholder, effect }) => `${stakeholder}: ${effect}`);
  const judged = judgment && { ...judgment, approval_gates: judgment.approval_gates.map(describeGate) };
  return joinBlocks([
    listSection("Unresolved assumptions", review.unresolved_assumptions ?? []),
    listSection("Stakeholder effects", effects),
    markdownSection("Human judgment", judged && fieldList(judged)),
    markdownSection("Organization", organization && fieldList(organization)),
  ]);
}

export function explainProduct(review: ProductReview): Explanation {
  return {
    continue: {
      meaning: "Work may go on within the review's execution boundary.",
      advice: `Take the next smallest action: ${review.next_smallest_action}`,
    },
    verify: {
      meaning: "The direction needs proof before anything is built.",
      advice: `Run only this proof step: ${review.proof_step}`,
    },
    stop_reframe: {
      meaning: "The direction should not be built as it is framed.",
      advice: `Start no work. Ask instead: ${review.reframed_question}`,
    },
  }[review.combined_verdict];
}

export function productHeadline(review: ProductReview): string {
  return `${review.combined_verdict}, weakest flow ${review.weakest_flow}, ${review.evidence_tier}`;
}

export function productPage(review: ProductReview): string {
  const lanes = LANE_ORDER.map((flow) => {
    const { verdict, evidence_tier, ...reasons } = review.reviews[flow];
    const name = titled(flow) + (flow === review.weakest_flow ? " (weakest)" : "");
    return {
      row: [name, VERDICTS[verdict], evidence_tier],
      text: `### ${titled(flow)}\n\n${fieldList(reasons)}`,
    };
  });
  const grounds = fieldList({
    mode: MODES[review.mode],
    stage: review.stage,
    strongest_signal: review.strongest_signal,
    riskiest_claim: review.riskiest_claim,
    main_uncertainty: review.main_uncertainty,
    "main trade-off": review.main_trade_off,
    "human-owned decision": review.human_owned_decision,
    decision_record: review.human_decision_record_id,
    evidence_receipts: review.evidence_receipt_ids,
  });
  return fillTemplate(pageTemplate, {
    id: inline(review.review_id),
    verdict: VERDICTS[review.combined_verdict],
    weakest_flow: review.weakest_flow,
    tier: review.evidence_tier,
    confidence: review.confidence_level.replace("_", " "),
    branch: branch(review),
    next_action: paragraph(review.next_smallest_action),
    direction: paragraph(review.product_direction),
    lane_table: table(
      ["Lane", "Verdict", "Evidence tier"],
      lanes.map(({ row }) => row),
    ),
    boundaries: boundaries(review),
    folds: folded(
      markdownSection("What the verdict rests on", grounds),
      markdownSection("Each lane's reasons", joinBlocks(lanes.map(({ text }) => text))),
      council(review),
      context(review),
    ),
  });
}

export interface PackContent
  extends Boundaries,
    Pick<ProductReview, "review_id" | "product_direction" | "next_smallest_action"> {
  report_path: string;
  report_sha256: string;
}

/** `overrides` say who let the work go on against the review's own verdict, and `hasOwnScope` that they said which work. */
export function contextPackPage(
  pack: PackContent,
  overrides: readonly string[],
  warnings: readonly string[],
  hasOwnScope: boolean,
): string {
  const title = hasOwnScope ? "The direction that was reviewed, for background only" : "Direction";
  return fillTemplate(packTemplate, {
    warnings: warningParagraphs(warnings).join("\n\n"),
    id: inline(pack.review_id),
    direction: `**${title}:** ${paragraph(pack.product_direction)}`,
    next_action: paragraph(pack.next_smallest_action),
    overrides: listSection("Overridden", overrides),
    boundaries: boundaries(pack),
    path: code(pack.report_path),
    sha256: pack.report_sha256,
  });
}
