import { humanDecisionSchema } from "../kinds/decisions/kind.js";
import { parseDocument } from "../support/document.js";
import { invalidValue, type Problem } from "../support/errors.js";
import { readInputFile } from "../support/input.js";
import { labelProblems, requireSchema } from "../support/schema-check.js";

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
  reviewId?: string,
): Promise<HumanDecision> {
  const parsed = await parseDocument(await readInputFile(cwd, file, HINT), file, HINT);
  const document = requireSchema(humanDecisionSchema(), parsed, file, HINT);
  if (document.review_id !== reviewId) {
    const message = `is "${document.review_id}", but the record is of "${reviewId ?? "nothing readable"}"`;
    throw invalidValue("review_id", message, "Find the right record with `review-report list`.");
  }
  const { decision_id: id, decision_type: type, decided_at: time } = document;
  const about = [id, type, time].filter(Boolean).join(", ");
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

/** Problems with the owner and the rationale that every decision of a person needs. */
export function decisionProblems(
  { owner, rationale }: { owner?: string; rationale?: string },
  flag = "--rationale",
): Problem[] {
  const problems = labelProblems({ "--owner": owner });
  if (owner === undefined)
    problems.push({ path: "--owner", message: "is missing; name the person who answers for this" });
  if (!rationale?.trim()) problems.push({ path: flag, message: "is missing; say why" });
  return problems;
}
