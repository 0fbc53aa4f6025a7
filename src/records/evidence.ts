import * as z from "zod";
import { isObject } from "../util/text.js";
import { sha256Field, textField } from "./fields.js";
import { findingIdField, fullFindingSchema, LENSES, SEVERITIES } from "./findings.js";
import type { LedgerRecord } from "./record.js";

export const DISPOSITIONS = ["accepted", "rejected"] as const;
export const PLACE_FAULTS = [
  "no_such_file",
  "no_such_line",
  "file_not_changed",
  "lines_not_changed",
] as const;
const CLAIM_FAULTS = ["missing", "extra", "repeated", "contradicted", "unknown_status", "no_reason"] as const;

/** The files whose change was missing from the reviewers' patch. */
export const notShownSchema = z.array(
  z.object({ path: textField, reason: z.enum(["size", "binary", "lfs", "submodule"]) }),
);

/** The files of its manifest that a record does not cover, and whether a further review could. */
export const leftOutSchema = z.array(z.object({ path: textField, needs: z.enum(["review", "person"]) }));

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
  /** Why the tool's own log suppresses it. Such a candidate is rejected unless a disposition says otherwise. */
  suppressed: textField.optional(),
  /** The finding as a lens reviewer wrote it. It has the candidate's id. */
  proposed: fullFindingSchema.optional(),
  /** What code found wrong with its location. */
  place: z.enum(PLACE_FAULTS).optional(),
  disposition: z.object({
    outcome: z.enum(DISPOSITIONS),
    finding: findingIdField.optional(),
    reason: textField.optional(),
    preexisting: z.literal(true).optional(),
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
const amount = z.number().min(0);
const answer = z.object({
  /** A lens, `advisory`, `all_lenses` or `verifier`. */
  role: textField,
  /** Which part it read, when the change was split. */
  part: z.int().min(1).optional(),
  /** A preset's name, or a command's program. */
  agent: textField,
  /** As the agent reported it, else as it was asked for. */
  model: textField.nullable(),
  seconds: amount,
  /** 2 when the first answer was invalid. The time and the counts are of both. */
  attempts: z.int().min(1),
  input_tokens: amount.optional(),
  output_tokens: amount.optional(),
  cost_usd: amount.optional(),
});

/** The fields of a five-lens report's annex that show how its findings came about. */
export const evidenceSchema = z.object({
  candidates: z.array(candidate).optional(),
  skill_claims: z.array(claim).optional(),
  answered_by: z.array(answer).optional(),
  not_shown: notShownSchema.optional(),
  left_out: leftOutSchema.optional(),
  /** All that the reviewers said outside their answers. */
  remarks: z.array(textField).optional(),
  /** The roles whose command the base does not name, or whose script the change edits. */
  unagreed_roles: z.array(textField).optional(),
  /** What `run --with` was given. */
  run_with: textField.optional(),
  /** What the reviewers were told of the author's intent, besides the commit messages. */
  about: textField.optional(),
  /** The SHA-256 of an earlier report, when the agents read only what had changed since. */
  read_since: sha256Field.optional(),
  /** The roles that had nothing to judge. */
  not_called: z.array(z.enum(["skill_adherence", "verifier"])).optional(),
});

export type ReviewEvidence = z.infer<typeof evidenceSchema>;
export type SettledCandidate = NonNullable<ReviewEvidence["candidates"]>[number];
/** Something that may be a finding. It becomes one only by a disposition. */
export type Candidate = Omit<SettledCandidate, "disposition">;
export type SkillClaim = NonNullable<ReviewEvidence["skill_claims"]>[number];
export type RoleAccount = NonNullable<ReviewEvidence["answered_by"]>[number];
/** Who gave one answer, and what that took. */
export type AgentAccount = Omit<RoleAccount, "role" | "part">;
export type NotShown = NonNullable<ReviewEvidence["not_shown"]>[number];
export type PlaceFault = (typeof PLACE_FAULTS)[number];
export type IdleRole = NonNullable<ReviewEvidence["not_called"]>[number];
export type LeftOut = z.infer<typeof leftOutSchema>[number];

export function evidenceOf({ annex }: LedgerRecord): ReviewEvidence {
  return annex?.candidates || annex?.skill_claims || annex?.answered_by || annex?.not_shown || annex?.remarks
    ? (evidenceSchema.safeParse(annex).data ?? {})
    : {};
}

/** The ids of the findings that code added to a report. */
export function computedFindingIds(record: LedgerRecord): Set<string> {
  return new Set(evidenceOf(record).skill_claims?.flatMap(({ finding }) => finding ?? []));
}

/** How a report came about. A name is only typed, so this goes by who answered. */
export type ReviewOrigin = "run" | "run_lenses" | "handed_in";

export function originOf({ kind, annex }: LedgerRecord): ReviewOrigin | null {
  if (kind !== "review-report") return null;
  const answers: unknown[] = Array.isArray(annex?.answered_by) ? annex.answered_by : [];
  const idle: unknown[] = Array.isArray(annex?.not_called) ? annex.not_called : [];
  const roles = [...answers.map((answer) => isObject(answer) && answer.role), ...idle];
  if (roles.includes("verifier")) return "run";
  return answers.length > 0 ? "run_lenses" : "handed_in";
}
