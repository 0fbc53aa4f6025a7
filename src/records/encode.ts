import { jsonLine, sortedJson } from "../util/text.js";
import { type Finding, outcomesOf, routingOf, type Validation } from "./findings.js";
import { storedFindings } from "./five-lens/same-fault.js";
import { FOLD_END, foldStart } from "./folds.js";
import { renderFrontmatter } from "./frontmatter.js";
import { deliveryRun, outcomeRun, standaloneRun } from "./identity.js";
import type { RecordKind, ResultRecord } from "./record.js";
import type { Annex, ReportAuthority, ResultAuthority, SharedAuthority } from "./schema.js";
import type { Snapshot } from "./snapshot.js";
import { termsOfRun } from "./terms.js";

export const AUTHORITY_FENCE = "```review-report-json";
export const ANNEX_FENCE = "```review-report-annex";

export const PAGE_START = "<!-- markdownlint-disable-file -->\n<!-- prettier-ignore-start -->\n\n";
export const PAGE_END = "\n\n<!-- prettier-ignore-end -->";

/** A record's bytes are its identity, so no linter or formatter may find anything to mend. Its JSON has the exact texts. */
function keptFromFixers(page: string): string {
  const lines = page.trim().split("\n");
  return PAGE_START + lines.map((line) => line.trimEnd()).join("\n") + PAGE_END;
}

/** Where and when a record is kept. */
export interface Placement {
  slug: string;
  domain: string;
  reviewedAt: string;
  /** The record's path, then the navigation paths, then the log's. */
  allowedPaths: string[];
}

export function sharedAuthority(
  lineage: string,
  runId: string,
  snapshot: Snapshot,
  placement: Pick<Placement, "reviewedAt" | "allowedPaths">,
): SharedAuthority {
  return {
    review_lineage_id: lineage,
    review_run_id: runId,
    accepted_bounds_identity: snapshot.accepted_bounds_identity,
    accepted_bounds_hash: snapshot.accepted_bounds_hash,
    reviewed_at: placement.reviewedAt,
    mode: snapshot.mode,
    normalized_target: snapshot.normalized_target,
    snapshot_hash: snapshot.snapshot_hash,
    excluded_envelope: placement.allowedPaths,
    source_paths_and_hashes: snapshot.source_paths_and_hashes,
    source_set_hash: snapshot.source_set_hash,
  };
}

export function reportRunId(lineage: string, ordinal: number | null, snapshotHash: string): string {
  return ordinal === null ? standaloneRun(lineage, snapshotHash) : deliveryRun(lineage, ordinal);
}

export function precedingRepair(ordinal: number | null): number | null {
  return ordinal !== null && ordinal > 1 ? ordinal - 1 : null;
}

export interface ReportContent {
  lineage: string;
  /** Both null when standalone. */
  goal: string | null;
  ordinal: number | null;
  snapshot: Snapshot;
  findings: Finding[];
  validation: Validation[];
}

export function reportAuthority(content: ReportContent, placement: Placement): ReportAuthority {
  const { lineage, goal, ordinal, snapshot, findings, validation } = content;
  return {
    ...sharedAuthority(lineage, reportRunId(lineage, ordinal, snapshot.snapshot_hash), snapshot, placement),
    lens_outcomes: outcomesOf(findings),
    findings: storedFindings(findings),
    routing: routingOf(findings),
    validation,
    delivery_goal_identity: goal,
    review_ordinal: ordinal,
    preceding_repair_ordinal: precedingRepair(ordinal),
  };
}

export interface ResultFields {
  kind: ResultRecord["kind"];
  lineage: string;
  snapshot: Snapshot;
  result: Record<string, unknown>;
  /** Further keys of the annex. */
  notes?: Partial<Annex>;
}

export function resultRunId({ kind, lineage, snapshot, result, notes = {} }: ResultFields): string {
  return outcomeRun(kind, lineage, snapshot.snapshot_hash, sortedJson(result) + termsOfRun(notes));
}

export function resultAuthority(content: ResultFields, placement: Placement): ResultAuthority {
  const { kind, lineage, snapshot, result } = content;
  return { ...sharedAuthority(lineage, resultRunId(content), snapshot, placement), kind, result };
}

/**
 * The bytes of a record of any kind. `page` is Markdown in which users' text is escaped already.
 *
 * The `$review-phase` validator wants exactly this frontmatter, and the authority block right after it, with nothing
 * around either. So that block is one line, the least that a host can show, and starts with the outcome.
 */
export function encodeRecord(
  kind: RecordKind,
  placement: Placement,
  authority: ReportAuthority | ResultAuthority,
  page: string,
  annex: Annex,
): Buffer {
  const frontmatter = renderFrontmatter({ kind, slug: placement.slug, authority }, placement.domain);
  const block = (fence: string, value: unknown): string => `${fence}\n${jsonLine(value)}\n\`\`\``;
  const outcome =
    "result" in authority
      ? { kind: authority.kind, result: authority.result }
      : { findings: authority.findings, routing: authority.routing };
  const parts = [
    `---\n${frontmatter}\n---`,
    block(AUTHORITY_FENCE, { ...outcome, ...authority }),
    keptFromFixers(page),
    foldStart("Data for review-report") + block(ANNEX_FENCE, annex) + FOLD_END,
  ];
  return Buffer.from(`${parts.join("\n\n")}\n`);
}
