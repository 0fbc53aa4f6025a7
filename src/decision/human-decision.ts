import { humanDecisionSchema } from "../kinds/decisions/kind.js";
import { parseDocument } from "../support/document.js";
import { invalidInput } from "../support/errors.js";
import { readInputFile } from "../support/input.js";
import { requireSchema } from "../support/schema-check.js";

export interface HumanDecision {
  owner: string;
  rationale: string;
  reverseIf: string[];
  /** What else the document says, so that the override keeps it. */
  evidence: string[];
}

const HINT = "`review-report schema human-decision` prints what the document must hold.";

export async function readHumanDecision(
  cwd: string,
  file: string,
  reviewId: string | undefined,
): Promise<HumanDecision> {
  const document = requireSchema(
    humanDecisionSchema(),
    await parseDocument(await readInputFile(cwd, file, HINT), file, HINT),
    file,
    HINT,
  );
  if (document.review_id !== reviewId) {
    throw invalidInput(
      [
        {
          path: "review_id",
          message: `is "${document.review_id}", but the record is of "${reviewId ?? "nothing readable"}"`,
        },
      ],
      "Find the right record with `review-report list`.",
    );
  }
  const about = [document.decision_id, document.decision_type, document.decided_at]
    .filter(Boolean)
    .join(", ");
  return {
    owner: document.accountable_owner,
    rationale: document.rationale,
    reverseIf: document.reversal_conditions,
    evidence: [
      ...(document.decision ? [`Decision${about && ` (${about})`}: ${document.decision}`] : []),
      ...(document.options_considered ?? []).map((option) => `Option considered: ${option}`),
    ],
  };
}
