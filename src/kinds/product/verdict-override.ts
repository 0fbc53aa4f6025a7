// The Product Design Harness's document that lets bounded work go on, for a time, against a review's verdict.

import * as z from "zod";
import { requireOfRecord } from "../../records/decisions/kind.js";
import { documentId } from "../../records/document-rules.js";
import type { DecisionDocument, HumanDecision } from "../../records/kind.js";
import type { LedgerRecord } from "../../records/record.js";
import type { Problem } from "../../util/errors.js";
import { invalidValue, requireNoProblems } from "../../util/errors.js";
import { credentialProblems, keyword, nonBlank, orNumber, requireSchema } from "../../util/schema-check.js";
import { foldText } from "../../util/text.js";
import { productReviewIn } from "./rules.js";
import type { ProductReview } from "./schema.js";
import { FLOWS } from "./weakest-flow.js";

const texts = z.array(nonBlank).min(1);

export const verdictOverrideSchema = z.strictObject({
  override_id: orNumber(nonBlank),
  review_id: documentId(),
  overridden_verdict: keyword(["verify", "stop_reframe"]),
  acknowledged_weakest_flow: keyword(FLOWS),
  authorized_scope: z
    .strictObject({ may_do: texts, must_not_do: texts, must_ask: z.array(nonBlank).optional() })
    .describe("Takes the place of the review's execution boundary."),
  accountable_owner: nonBlank,
  rationale: nonBlank,
  expires_at: z.preprocess(
    (time) =>
      typeof time === "string"
        ? time
            .trim()
            .replace(" ", "T")
            .replace(/([+-]\d\d)(\d\d)$/, "$1:$2")
        : time,
    z.iso.datetime({
      offset: true,
      error: "must be a date and a time with its zone, such as 2030-01-31T17:00:00Z",
    }),
  ),
  tripwires: texts.describe("What reverses the override."),
  renewal_requires: texts,
});

export type VerdictOverride = z.output<typeof verdictOverrideSchema>;

export function verdictOverrideProblems(
  override: VerdictOverride,
  review: ProductReview,
  now: Date,
): Problem[] {
  const restated = [
    ["overridden_verdict", "combined_verdict"],
    ["acknowledged_weakest_flow", "weakest_flow"],
  ] as const;
  const problems = restated
    .filter(([path, key]) => override[path] !== review[key])
    .map(
      ([path, key]): Problem => ({
        path,
        message: `is ${override[path]}, but the review's ${key} is ${review[key]}`,
      }),
    );
  const { may_do, must_not_do } = override.authorized_scope;
  const forbidding = { "the review's": review.execution_boundary.must_not_do, "its own": must_not_do };
  for (const [whose, actions] of Object.entries(forbidding)) {
    const forbidden = new Set(actions.map(foldText));
    const message = `is also in ${whose} must_not_do; say what narrower work is allowed`;
    for (const [index, action] of may_do.entries())
      if (forbidden.has(foldText(action)))
        problems.push({ path: `authorized_scope.may_do[${index}]`, message });
  }
  if (new Date(override.expires_at) <= now) {
    const message = `is ${override.expires_at}, so the override has expired and authorises nothing`;
    problems.push({ path: "expires_at", message });
  }
  return problems;
}

function readVerdictOverride(
  parsed: unknown,
  record: LedgerRecord | null,
  file: string,
  hint: string,
): HumanDecision {
  const document = requireSchema(verdictOverrideSchema, parsed, file, hint);
  requireOfRecord(document.review_id, record);
  const review = productReviewIn(record);
  if (!review) throw invalidValue(file, "is a verdict override, and the record is no product review", hint);
  const problems = verdictOverrideProblems(document, review, new Date());
  requireNoProblems([...problems, ...credentialProblems(document)], hint);
  const grant = {
    ...document.authorized_scope,
    must_ask: document.authorized_scope.must_ask ?? [],
    expires_at: new Date(document.expires_at).toISOString().replace(".000Z", "Z"),
    renewal_requires: document.renewal_requires,
  };
  return {
    owner: document.accountable_owner,
    rationale: document.rationale,
    reverseIf: document.tripwires,
    // A later review that cites this id finds it by the start of the line.
    evidence: [
      `Decision (${document.override_id}): acknowledged weakest flow: ${document.acknowledged_weakest_flow}`,
    ],
    grant,
  };
}

export const verdictOverrideDocument: DecisionDocument = {
  name: "verdict-override",
  schema: verdictOverrideSchema,
  telltaleKeys: ["override_id", "authorized_scope", "tripwires"],
  read: readVerdictOverride,
};
