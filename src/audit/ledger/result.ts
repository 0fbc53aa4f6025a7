import type { ReadBackCode } from "../../ledger/read/read-back.js";
import type { FaultCode } from "../../records/record.js";

export type AuditCode =
  | FaultCode
  | ReadBackCode
  | "record_modified"
  | "record_deleted"
  | "same_run_conflict"
  | "ordinal_gap"
  | "broken_chain"
  | "anchor_moved"
  | "replace_ref"
  | "unsigned"
  | "unknown_signer"
  | "missing_since_checkpoint"
  | "incomplete_history"
  | "commit_missing"
  | "envelope_mismatch";

export interface AuditProblem {
  code: AuditCode;
  /** The record, ref or file at fault. */
  path: string;
  message: string;
}

/** What `verify` and `audit` found. */
export interface AuditResult {
  ok: boolean;
  /** How many records were checked. */
  records: number;
  problems: AuditProblem[];
  /** What could not be seen or recomputed, and what was put right since. */
  warnings: string[];
}

export function auditResult(records: number, problems: AuditProblem[], warnings: string[]): AuditResult {
  return { ok: problems.length === 0, records, problems, warnings };
}
