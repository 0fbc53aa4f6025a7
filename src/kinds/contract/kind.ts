import * as z from "zod";
import {
  type Conclusion,
  type Explanation,
  type ExportedFinding,
  type ReviewKind,
  VERDICT_ONLY,
} from "../../records/kind.js";
import type { DocumentRecord } from "../../records/record.js";
import type { ResultAuthority } from "../../records/schema.js";
import type { Problem } from "../../util/errors.js";
import { checkSchema, nonBlank } from "../../util/schema-check.js";
import { CONTRACT_SEVERITIES, computeReadiness, type Readiness, STATUSES } from "./rules/readiness.js";
import { contractFindingSchema, criticAnswerSchema } from "./rules/schemas.js";

// Only what the verdict rests on. Every `write` loads this file.
const judgedSchema = z.lazy(() =>
  z.object({
    contractId: nonBlank,
    verifyMode: z.literal("full"),
    confidenceScore: z.number().min(0).max(1),
    findings: z.array(z.object({ severity: z.enum(CONTRACT_SEVERITIES), status: z.enum(STATUSES) })),
    readiness: z.string(),
    promotable: z.boolean(),
  }),
);

export function judgeContract(result: unknown): Conclusion | { problems: Problem[] } {
  const { value, problems } = checkSchema(judgedSchema, result, "result");
  if (!value) return { problems };
  const { readiness, promotable } = computeReadiness(value.findings, value.confidenceScore);
  if (value.readiness === readiness && value.promotable === promotable)
    return { verdict: readiness, passes: promotable, subject: value.contractId };
  return {
    problems: [{ path: "readiness", message: `does not follow from the findings, which give ${readiness}` }],
  };
}

function exportedFindings({ result, normalized_target: target }: ResultAuthority): ExportedFinding[] {
  return (Array.isArray(result.findings) ? result.findings : []).flatMap((item): ExportedFinding[] => {
    const finding = contractFindingSchema.safeParse(item).data;
    if (!finding || finding.status === "resolved") return [];
    const { id, critic: lens, severity, status, message: impact, suggestion: action } = finding;
    const place = { return_route: null, location: finding.fragmentRef, file: target.inclusive_scope[0] };
    const words = { impact, evidence: finding.references?.join(", ") ?? "", action };
    const acceptance = status === "open" ? null : { by: null, reason: `It was ${status}.` };
    return [{ id, lens, severity, blocking: severity === "blocker", status, ...place, ...words, acceptance }];
  });
}

const EXPLANATIONS: Record<Readiness["readiness"], Explanation> = {
  not_ready: {
    meaning: "The contract has an open blocker, so it cannot be promoted.",
    advice: "Make the must-fix edits in the contract, then verify it again.",
  },
  review_needed: {
    meaning: "The contract has no open blocker and can be promoted, but a person should look at it first.",
    advice: "Read any warnings, fix or acknowledge them if you like, and promote the contract.",
  },
  verified: { meaning: "The contract has no open blocker or warning.", advice: "Promote the contract." },
};

export const contractKind: ReviewKind<DocumentRecord> = {
  ...VERDICT_ONLY,
  judge: ({ result }) => judgeContract(result),
  explain: ({ result }) => EXPLANATIONS[result.readiness as Readiness["readiness"]],
  findings: exportedFindings,
  schemas: { "critic-answer": () => criticAnswerSchema },
};
