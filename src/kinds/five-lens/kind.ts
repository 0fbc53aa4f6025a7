import { blockingAt } from "../../record/findings.js";
import type { ReportRecord } from "../../record/record.js";
import { reportAuthoritySchema } from "../../record/schema.js";
import { type Input, type ReviewKind, VERDICT_ONLY } from "../kind.js";
import { checkReviewResult, type ReviewResult, reviewResultSchema } from "./result.js";

export const fiveLensInput: Input<ReviewResult> = {
  schema: () => reviewResultSchema,
  check: checkReviewResult,
  telltaleKeys: ["lens_outcomes"],
};

export const fiveLensKind: ReviewKind<ReportRecord> = {
  ...VERDICT_ONLY,
  judge({ authority: { findings }, annex }) {
    if (findings.some(blockingAt(annex?.blocking_severity))) return { verdict: "blocked", passes: false };
    return { verdict: findings.length > 0 ? "findings" : "clean", passes: true };
  },
  inputs: { "five-lens": fiveLensInput },
  schemas: { result: () => reviewResultSchema, report: () => reportAuthoritySchema },
};
