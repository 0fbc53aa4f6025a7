import { alwaysBlocks } from "../findings.js";
import type { Input, ReviewKind } from "../kind.js";
import type { ReportRecord } from "../record.js";
import { reportAuthoritySchema } from "../schema.js";
import { DOCUMENT_STORAGE } from "../storage.js";
import { blockingIn } from "../terms.js";
import { nextStep } from "./page.js";
import { checkReviewResult, type ReviewResult, reviewResultSchema } from "./result.js";

export const fiveLensInput: Input<ReviewResult> = {
  schema: reviewResultSchema,
  check: checkReviewResult,
  passes: ({ findings }) => !findings.some(alwaysBlocks),
  telltaleKeys: ["lens_outcomes"],
};

export const REPORT_MEANINGS = {
  blocked: "The reviewer found at least one blocker: a fault that must be dealt with before a merge.",
  findings: "The reviewer found faults, and none of them blocks a merge.",
  clean: "The reviewer found nothing to fix.",
};

const OTHER_VERSION =
  "This report is of another version of the $review-phase workflow, so its verdict cannot be told. It blocks until a person has read it.";

function verdictOf({ authority: { findings }, terms }: ReportRecord): keyof typeof REPORT_MEANINGS {
  if (findings.some(blockingIn(terms))) return "blocked";
  return findings.length > 0 ? "findings" : "clean";
}

export const fiveLensKind: ReviewKind<ReportRecord> = {
  name: "review-report",
  storage: { ...DOCUMENT_STORAGE, mode: null, isNumbered: true, followsTarget: true, isAboutFiles: true },
  conclude(record) {
    const verdict = verdictOf(record);
    return { verdict, passes: verdict !== "blocked" };
  },
  explain: (record) => ({
    meaning: record.workflow?.isKnown === false ? OTHER_VERSION : REPORT_MEANINGS[verdictOf(record)],
    advice: nextStep(record.authority, record.annex),
  }),
  inputs: { "five-lens": fiveLensInput },
  answerSchemas: { result: reviewResultSchema },
  otherSchemas: { report: reportAuthoritySchema },
};
