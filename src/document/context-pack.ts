import { type OverrideSummary, resolveVerdict } from "../judge/verdict.js";
import { contextPackPage, type PackContent } from "../kinds/product/page.js";
import { checkProductReview } from "../kinds/product/rules.js";
import { ofKind } from "../ledger/lineage.js";
import { type RecordOptions, withRecord } from "../ledger/read/open-record.js";
import { refusal } from "../support/errors.js";
import { shellWord } from "../support/text.js";

/** What an implementer needs from a product review. */
export interface ContextPack extends PackContent {
  verdict: string;
  overridden: boolean;
  overrides: OverrideSummary[];
  /** The same, as Markdown. */
  page: string;
  warnings: string[];
}

/** The context pack of a product review that lets work go on: by `continue`, or by a person's override. */
export function getContextPack(options: RecordOptions): Promise<ContextPack> {
  return withRecord(options, async ({ member, lineage, ledger }) => {
    const refuse = (reason: string): never => {
      const hint = `Read the record with \`review-report show ${shellWord(options.record)}\`.`;
      throw refusal("wrong_state", `There is no context pack: ${reason}`, hint);
    };
    const { verdict, passes, overridden, overrides, standing, damage } = resolveVerdict(member, lineage);
    if (standing !== "stands") refuse(`the record is ${standing}${damage ? `, as ${damage}` : ""}.`);
    const { record } = member;
    const review = record?.kind === "product-report" && checkProductReview(record.result, "result").value;
    if (!review) return refuse("only a product review has one.");
    const proof = review.proof_step && `Run only this proof step: ${review.proof_step}`;
    const instead = proof || `Start no work, and ask instead: ${review.reframed_question}`;
    if (!passes) refuse(`the verdict is ${verdict}. ${instead}`);

    const content: PackContent = {
      review_id: review.review_id,
      product_direction: review.product_direction,
      actor_boundary: review.actor_boundary,
      execution_boundary: review.execution_boundary,
      stop_conditions: review.stop_conditions,
      human_approval_gates: review.human_approval_gates ?? [],
      high_risk_actions: review.high_risk_actions ?? [],
      next_smallest_action: review.next_smallest_action,
      report_path: member.path,
      report_sha256: member.sha256,
    };
    const decisions = overrides
      .filter(({ form }) => overridden && form === "accept")
      .map(({ owner, rationale, reverse_if, evidence }) =>
        [
          `The verdict was ${verdict}. ${owner} overrode it, and that decision outranks the direction below.`,
          ...evidence,
          `Rationale: ${rationale}`,
          ...reverse_if.map((condition) => `Reverse if: ${condition}`),
        ].join("\n"),
      );
    const newest = ofKind(lineage.records, "product-report").at(-1);
    const warnings = ledger ? [] : [`${member.path} is in no ledger here, so later reviews cannot be seen.`];
    if (newest && newest.sha256 !== member.sha256)
      warnings.push(`A later review, ${newest.path}, says ${resolveVerdict(newest, lineage).verdict}.`);
    const page = contextPackPage(content, decisions, warnings);
    return { ...content, verdict, overridden, overrides, page, warnings };
  });
}
