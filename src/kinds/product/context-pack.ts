import { acceptanceNow, type OverrideSummary, resolveVerdict } from "../../gate/rules/record-verdict.js";
import { ofKind } from "../../ledger/lineage.js";
import { type RecordOptions, withRecord } from "../../ledger/read/open-record.js";
import { mention } from "../../util/commands/spell.js";
import { refusal } from "../../util/errors.js";
import { shortHash } from "../../util/text.js";
import { highRiskProblems } from "./harness.js";
import { contextPackPage, type PackContent } from "./page.js";
import { productReviewIn } from "./rules.js";
import type { ProductReview } from "./schema.js";

/** What an implementer needs from a product review. */
export interface ContextPack extends PackContent {
  verdict: string;
  overridden: boolean;
  overrides: OverrideSummary[];
  /** The same, as Markdown. */
  page: string;
  warnings: string[];
}

type Instructions = Pick<ProductReview, "execution_boundary" | "stop_conditions" | "next_smallest_action">;

/** A review that does not say `continue` tells its reader not to build, so an override's instructions replace its own. */
function instructionsOf({ grant, owner, reverse_if }: OverrideSummary, review: ProductReview): Instructions {
  const stop_conditions = [...reverse_if];
  if (grant) {
    const { may_do, must_not_do, must_ask, expires_at } = grant;
    return {
      execution_boundary: { may_do, must_not_do, must_ask },
      stop_conditions: [...stop_conditions, `The override expires, at ${expires_at}.`],
      next_smallest_action: may_do[0] ?? "",
    };
  }
  const { may_do, must_not_do, must_ask } = review.execution_boundary;
  const questions = must_not_do.map((action) => `Does the decision of ${owner} allow this? ${action}`);
  return {
    execution_boundary: {
      may_do,
      must_not_do: [`Anything that "Must ask" names, until ${owner} has allowed it.`],
      must_ask: [...questions, ...must_ask],
    },
    stop_conditions,
    next_smallest_action: `Settle the questions under "Must ask" with ${owner}, then act on the decision.`,
  };
}

function describeDecision(
  { owner, rationale, reverse_if, evidence, grant, sha256 }: OverrideSummary,
  verdict: string,
): string {
  return [
    `The verdict was ${verdict}. ${owner} overrode it, and that decision outranks the direction below.`,
    `Override: ${shortHash(sha256)}`,
    ...(grant ? grant.renewal_requires.map((need) => `Renewal requires: ${need}`) : evidence),
    `Rationale: ${rationale}`,
    ...reverse_if.map((condition) => `Reverse if: ${condition}`),
  ].join("\n");
}

const NO_SCOPE = `The override names no scope, so what the review forbade is left for its owner to settle. A verdict-override document, given to ${mention("override", { from: true })}, names one.`;

/** The context pack of a product review that lets work go on: by `continue`, or by a person's override. */
export function getContextPack(options: RecordOptions): Promise<ContextPack> {
  return withRecord(options, async ({ entry, lineage, ledger }) => {
    const refuse = (reason: string): never => {
      const hint = `Read the record with ${mention("show", options.record)}.`;
      throw refusal("wrong_state", `There is no context pack: ${reason}`, hint);
    };
    const { verdict, passes, overridden, overrides, standing, damage } = resolveVerdict(entry, lineage);
    if (standing !== "stands") refuse(`the record is ${standing}${damage ? `, as ${damage}` : ""}.`);
    const review = productReviewIn(entry.record);
    if (!review) return refuse("only a product review has one.");
    const proof = review.proof_step && `Run only this proof step: ${review.proof_step}`;
    const instead = proof || `Start no work, and ask instead: ${review.reframed_question}`;
    const lapsed = overrides.findLast(({ grant }) => grant)?.grant;
    const expiry = lapsed ? `, and its override expired at ${lapsed.expires_at}` : "";
    if (!passes) refuse(`the verdict is ${verdict}${expiry}. ${instead}`);

    const decision = overridden ? acceptanceNow(overrides) : undefined;
    const { execution_boundary, stop_conditions, next_smallest_action } = decision
      ? instructionsOf(decision, review)
      : review;
    const content: PackContent = {
      review_id: review.review_id,
      product_direction: review.product_direction,
      actor_boundary: review.actor_boundary,
      execution_boundary,
      stop_conditions,
      human_approval_gates: review.human_approval_gates ?? [],
      high_risk_actions: review.high_risk_actions ?? [],
      next_smallest_action,
      report_path: entry.path,
      report_sha256: entry.sha256,
    };
    const newest = ofKind(lineage.records, "product-report").at(-1);
    const warnings = ledger ? [] : [`${entry.path} is in no ledger here, so later reviews cannot be seen.`];
    if (newest && newest.sha256 !== entry.sha256)
      warnings.push(`A later review, ${newest.path}, says ${resolveVerdict(newest, lineage).verdict}.`);
    if (decision && !decision.grant) warnings.push(NO_SCOPE);
    if (!decision?.grant && highRiskProblems(content).length > 0)
      warnings.push("The review allows high-risk work, and names nobody to approve it. Ask a person first.");
    const decisions = decision ? [describeDecision(decision, verdict)] : [];
    const page = contextPackPage(content, decisions, warnings, decision?.grant !== undefined);
    return { ...content, verdict, overridden, overrides, page, warnings };
  });
}
