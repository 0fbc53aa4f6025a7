import { humanDecisionSchema, requireOfRecord } from "../../records/decisions/kind.js";
import type { HumanDecision } from "../../records/kind.js";
import type { LedgerRecord } from "../../records/record.js";
import { allKinds } from "../../records/registry.js";
import { mention } from "../../util/commands/spell.js";
import { parseDocument } from "../../util/document.js";
import type { Problem } from "../../util/errors.js";
import { readInputFile } from "../../util/input.js";
import { labelProblems, placeholderProblems, requireSchema } from "../../util/schema-check.js";
import { isObject } from "../../util/text.js";
import type { DeciderOptions } from "./decider.js";

function schemaHint(): string {
  const names = ["human-decision", ...allKinds().flatMap((kind) => kind.decisionDocument?.name ?? [])];
  return `${names.map((name) => mention("schema", name)).join(" and ")} print what the document must hold.`;
}

function fromHumanDecision(parsed: unknown, file: string, record: LedgerRecord | null): HumanDecision {
  const document = requireSchema(humanDecisionSchema, parsed, file, schemaHint());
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

export async function readHumanDecision(
  cwd: string,
  file: string,
  record: LedgerRecord | null,
): Promise<HumanDecision> {
  const hint = schemaHint();
  const parsed = await parseDocument(await readInputFile(cwd, file, hint), file, hint);
  const form = allKinds()
    .map((kind) => kind.decisionDocument)
    .find((one) => isObject(parsed) && one?.telltaleKeys.some((key) => key in parsed));
  return form ? form.read(parsed, record, file, hint) : fromHumanDecision(parsed, file, record);
}

/** Problems with the owner and the rationale that every decision of a person needs. */
export function decisionProblems(
  { owner, rationale, onBehalfOf }: DeciderOptions & { rationale?: string },
  flag = "--rationale",
): Problem[] {
  const problems = labelProblems({ "--owner": owner });
  if (owner === undefined)
    problems.push({ path: "--owner", message: "is missing; name the person who answers for this" });
  // A host's button asks for no reason, and none is made up.
  const isByButton = onBehalfOf !== undefined && rationale === "";
  if (!rationale?.trim() && !isByButton) problems.push({ path: flag, message: "is missing; say why" });
  return [...problems, ...placeholderProblems("--owner", owner), ...placeholderProblems(flag, rationale)];
}
