import * as z from "zod";
import { sha256Field, textField } from "../fields.js";
import { findingIdField, validationSchema } from "../findings.js";

// The results of the records that the ledger itself understands.

export const closeoutSchema = z.strictObject({ report_sha256: sha256Field, validation: validationSchema });

/** Empty when the person gave none, as with a host's button. */
const reasonField = z.string();

export const approvalSchema = z.strictObject({ owner: textField, rationale: reasonField });

export const overrideSchema = z.strictObject({
  form: z.enum(["accept", "stands", "withdraw"]),
  record_sha256: sha256Field,
  /** The overridden record's file name, verdict and ordinal, which outlive a purge of it. */
  record_name: textField,
  verdict: textField,
  review_ordinal: z.int().min(1).max(3).nullable(),
  /** The blocking findings that `accept` covers; empty for a kind that has none. */
  findings: z.array(findingIdField),
  owner: textField,
  rationale: reasonField,
  reverse_if: z.array(textField),
  evidence: z.array(textField),
});

/** What a host lets a user do in a repository, from the least to the most. */
export const HOST_ROLES = ["read", "triage", "write", "maintain", "admin"] as const;
export type HostRole = (typeof HOST_ROLES)[number];

/** The user of a host who made a decision there. */
export const hostUserSchema = z.object({
  login: textField,
  role: z.enum(HOST_ROLES),
  /** The address of the comment in which they did. */
  source: textField.optional(),
});
export type HostUser = z.infer<typeof hostUserSchema>;

export type Closeout = z.infer<typeof closeoutSchema>;
export type Approval = z.infer<typeof approvalSchema>;
export type Override = z.infer<typeof overrideSchema>;

/** What an acceptance can mean for its findings. */
export const DECIDED_STATES = ["accepted", "false_positive", "closed"] as const;
export type DecidedState = (typeof DECIDED_STATES)[number];
