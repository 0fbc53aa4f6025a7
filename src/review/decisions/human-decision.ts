import { productReviewIn } from "../../kinds/product/rules.js";
import { verdictOverrideProblems, verdictOverrideSchema } from "../../kinds/product/verdict-override.js";
import { humanDecisionSchema } from "../../records/decisions/kind.js";
import type { LedgerRecord } from "../../records/record.js";
import type { Grant } from "../../records/schema.js";
import { mention } from "../../util/commands/spell.js";
import { parseDocument } from "../../util/document.js";
import { invalidValue, type Problem, requireNoProblems } from "../../util/errors.js";
import { readInputFile } from "../../util/input.js";
import {
  credentialProblems,
  labelProblems,
  placeholderProblems,
  requireSchema,
} from "../../util/schema-check.js";
import { isObject } from "../../util/text.js";

export interface HumanDecision {
  owner: string;
  rationale: string;
  reverseIf: string[];
  /** What else the document says, so that the override keeps it. */
  evidence: string[];
  grant?: Grant;
}

const HINT = `${mention("schema", "human-decision")} and ${mention("schema", "verdict-override")} print what the document must hold.`;

function requireOfRecord(reviewId: string, record: LedgerRecord | null): void {
  if (reviewId === record?.subject) return;
  const message = `is "${reviewId}", but the record is of "${record?.subject ?? "nothing readable"}"`;
  throw invalidValue("review_id", message, `Find the right record with ${mention("list")}.`);
}

function fromHumanDecision(parsed: unknown, file: string, record: LedgerRecord | null): HumanDecision {
  const document = requireSchema(humanDecisionSchema(), parsed, file, HINT);
  requireOfRecord(document.review_id, record);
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

function fromVerdictOverride(parsed: unknown, file: string, record: LedgerRecord | null): HumanDecision {
  const document = requireSchema(verdictOverrideSchema(), parsed, file, HINT);
  requireOfRecord(document.review_id, record);
  const review = productReviewIn(record);
  if (!review) throw invalidValue(file, "is a verdict override, and the record is no product review", HINT);
  const problems = verdictOverrideProblems(document, review, new Date());
  requireNoProblems([...problems, ...credentialProblems(document)], HINT);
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
    evidence: [`Decision (${document.override_id}): the weakest flow, ${review.weakest_flow}, is accepted.`],
    grant,
  };
}

export async function readHumanDecision(
  cwd: string,
  file: string,
  record: LedgerRecord | null,
): Promise<HumanDecision> {
  const parsed = await parseDocument(await readInputFile(cwd, file, HINT), file, HINT);
  const isOverride =
    isObject(parsed) && ["override_id", "authorized_scope", "tripwires"].some((key) => key in parsed);
  return (isOverride ? fromVerdictOverride : fromHumanDecision)(parsed, file, record);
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
  return [...problems, ...placeholderProblems("--owner", owner), ...placeholderProblems(flag, rationale)];
}
