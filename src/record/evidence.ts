import * as z from "zod";
import { textField } from "./fields.js";
import { findingIdField, findingSchema, LENSES, SEVERITIES } from "./findings.js";
import type { LedgerRecord } from "./record.js";

export const DISPOSITIONS = ["accepted", "rejected"] as const;
const CLAIM_FAULTS = ["missing", "extra", "repeated", "contradicted", "unknown_status", "no_reason"] as const;

function buildEvidenceSchema() {
  const candidate = z.object({
    id: findingIdField,
    /** The lens whose reviewer raised it; null when it is advisory. */
    lens: z.enum(LENSES).nullable(),
    /** The tool that raised it. */
    source: textField,
    severity: z.enum(SEVERITIES),
    location: textField.nullable(),
    title: textField,
    body: z.string(),
    /** The tool's rule or category. */
    rule: textField.optional(),
    confidence: z.number().optional(),
    /** The finding as a lens reviewer wrote it. It has the candidate's id. */
    proposed: findingSchema.optional(),
    disposition: z.object({
      outcome: z.enum(DISPOSITIONS),
      finding: findingIdField.optional(),
      reason: textField.optional(),
    }),
  });
  const claim = z.object({
    /** The row in the notes, or the plan's entry when the row is missing. */
    location: textField,
    task: z.string(),
    skill: z.string(),
    status: z.string().nullable(),
    how: z.string(),
    reason: z.string().optional(),
    /** The cited files that are in the change. */
    changed_files: z.array(textField),
    result: z.enum(["to_verify", ...CLAIM_FAULTS]),
    finding: findingIdField.optional(),
  });
  return z.object({ candidates: z.array(candidate).optional(), skill_claims: z.array(claim).optional() });
}

/** The fields of a five-lens report's annex that show how its findings came about. */
export const evidenceSchema = z.lazy(buildEvidenceSchema);

export type ReviewEvidence = z.infer<typeof evidenceSchema>;
export type SettledCandidate = NonNullable<ReviewEvidence["candidates"]>[number];
/** Something that may be a finding. It becomes one only by a disposition. */
export type Candidate = Omit<SettledCandidate, "disposition">;
export type SkillClaim = NonNullable<ReviewEvidence["skill_claims"]>[number];

export function evidenceOf({ annex }: LedgerRecord): ReviewEvidence {
  return annex?.candidates || annex?.skill_claims ? (evidenceSchema.safeParse(annex).data ?? {}) : {};
}

/** The ids of the findings that code added to a report. */
export function computedFindingIds(record: LedgerRecord): Set<string> {
  return new Set(evidenceOf(record).skill_claims?.flatMap(({ finding }) => finding ?? []));
}
