import type { FileChange } from "../git/diff.js";
import { count } from "../util/text.js";
import type { Approval, Closeout, Override } from "./decisions/schema.js";
import type { Finding, Lens, Routing } from "./findings.js";
import { findingsFrom } from "./five-lens/same-fault.js";
import type { Annex, ReportAuthority, ResultAuthority } from "./schema.js";
import type { Snapshot } from "./snapshot.js";
import type { Terms } from "./terms.js";
import { blockingIn } from "./terms.js";

/** What the ledger needs to know of any record to name, order and count it. */
export interface RecordHead {
  lineage: string;
  runId: string;
  /** A delivery report's number, 1 to 3; else null. */
  ordinal: number | null;
  /** SHA-256 of the record before this one in the lineage. */
  previous: string | null;
  /** `YYYYMMDDTHHMMSSZ` */
  reviewedAt: string;
  /** The goal, the locator, or the id of the reviewed document. */
  subject: string;
  reviewer: string | null;
  /** The paths that the record's commit may change, its own first. */
  allowedPaths: string[];
  terms: Terms;
}

export interface ReportRecord extends RecordHead {
  kind: "review-report";
  authority: ReportAuthority;
  /** Null in the `$review-phase` workflow's own reports. */
  annex: Annex | null;
  /** Set on those alone. Their `authority` is what they say, in today's shape. */
  workflow?: WorkflowFacts;
}

export interface WorkflowFacts {
  /** Such as `two-axis-v1`. */
  version: string;
  /** The lenses that this version has. */
  lenses: readonly Lens[];
  /** False for a version that this release does not know. */
  isKnown: boolean;
  /** A delivery's files, from the commits that it names. Absent when those cannot tell. */
  manifest?: FileChange[];
  /** Those commits differ in other files too. */
  isNarrow?: boolean;
}

export interface RecordWithResult<Kind, Result> extends RecordHead {
  kind: Kind;
  authority: ResultAuthority;
  annex: Annex;
  result: Result;
}

/** Each folder in `kinds/` whose result is a document of its own shape adds its name here. */
// biome-ignore lint/suspicious/noEmptyInterface: other modules add to it.
export interface DocumentKinds {}

/** Each one whose files have a format of their own adds its name here, with the type of its records. */
// biome-ignore lint/suspicious/noEmptyInterface: other modules add to it.
export interface OtherRecords {}

export type DocumentKindName = keyof DocumentKinds;

export type CloseoutRecord = RecordWithResult<"closeout", Closeout>;
export type ApprovalRecord = RecordWithResult<"approval", Approval>;
export type OverrideRecord = RecordWithResult<"override", Override>;
export type DocumentRecord = RecordWithResult<DocumentKindName, Record<string, unknown>>;
export type ResultRecord = CloseoutRecord | ApprovalRecord | OverrideRecord | DocumentRecord;
export type LedgerRecord = ReportRecord | ResultRecord | OtherRecords[keyof OtherRecords];
export type RecordKind = LedgerRecord["kind"];

export type FaultCode =
  | "record_malformed"
  | "record_too_large"
  | "record_too_new"
  | "record_unreadable"
  | "identity_mismatch"
  | "manifest_mismatch"
  | "fourth_review";

/** Why some bytes are not a valid record. */
export interface Fault {
  code: FaultCode;
  message: string;
}

export function workflowOf(record: LedgerRecord | null | undefined): WorkflowFacts | undefined {
  return record?.kind === "review-report" ? record.workflow : undefined;
}

export function snapshotOf(record: LedgerRecord): Snapshot {
  const { authority, annex } = record;
  const { mode, normalized_target, snapshot_hash, source_paths_and_hashes, source_set_hash } = authority;
  const { accepted_bounds_identity, accepted_bounds_hash } = authority;
  const target = annex
    ? { mode, normalized_target, snapshot_hash, manifest: annex.manifest }
    : {
        mode,
        normalized_target,
        snapshot_hash,
        manifest: workflowOf(record)?.manifest ?? [],
        isOfWorkflow: true,
      };
  const scope = { accepted_bounds_identity, accepted_bounds_hash, source_paths_and_hashes, source_set_hash };
  // Decoding has checked that the mode, the target and the manifest are of one sort.
  // This runs for every record that is read, and a spread is much slower.
  return Object.assign(target, scope) as Snapshot;
}

/** A five-lens report's findings, one for each fault. Any other record has none of that shape. */
export function reportFindings(record: LedgerRecord | null | undefined): Finding[] {
  if (record?.kind !== "review-report") return [];
  return findingsFrom(record.authority.findings, record.annex?.suggestions);
}

const LABELS: Partial<Record<RecordKind, string>> = { closeout: "test run", override: "decision" };

/** What a record is, in a few words: "review 2", "file review", "decision". */
export function labelOf({ kind, ordinal }: Pick<LedgerRecord, "kind" | "ordinal">): string {
  if (kind === "review-report") return ordinal === null ? "file review" : `review ${ordinal}`;
  return LABELS[kind] ?? kind.replaceAll("-", " ");
}

export function describeFindings<T extends Finding>(
  findings: readonly T[],
  blocks: (finding: T) => boolean,
): string {
  if (findings.length === 0) return "clean";
  const blocking = findings.filter(blocks).length;
  return `${count(findings.length, "finding")}, ${blocking || "none"} blocking`;
}

/** What a record concluded, in a few words, as it stood when written. */
export function headlineOf(
  record: LedgerRecord,
  blocks: (finding: Finding) => boolean = blockingIn(record.terms),
): string {
  if (workflowOf(record)?.isKnown === false) return "another version, which a person must read";
  return record.kind === "review-report"
    ? describeFindings(reportFindings(record), blocks)
    : (record.annex.headline ?? "recorded");
}

type ReceiptFields = Pick<
  ReportAuthority,
  "review_lineage_id" | "review_run_id" | "review_ordinal" | "snapshot_hash"
>;

/** What an envelope repeats of its record. Only a five-lens report has a routing. */
export function receiptFields(
  record: LedgerRecord,
): ReceiptFields & { routing: Routing | null; finding_ids: string[] } {
  return {
    review_lineage_id: record.lineage,
    review_run_id: record.runId,
    review_ordinal: record.ordinal,
    snapshot_hash: record.authority.snapshot_hash,
    routing: record.kind === "review-report" ? record.authority.routing : null,
    finding_ids: reportFindings(record).map(({ id }) => id),
  };
}
