import * as z from "zod";
import type { FileChange } from "../git/diff.js";
import { ABSENT_MODE } from "../git/tree.js";
import { shortHash } from "../util/text.js";
import { blocksIn, compiledOnceHot } from "./decode.js";
import type { Severity } from "./findings.js";
import { findingSchema, SEVERITIES } from "./findings.js";
import { deliveryLineage } from "./identity.js";
import type { LedgerRecord } from "./record.js";
import { snapshotOf } from "./record.js";
import type { Snapshot } from "./snapshot.js";
import type { Terms } from "./terms.js";
import { blockingIn, goalsNamedIn, termsOf } from "./terms.js";

/** What a record is about. It tells which records a question needs, and is no evidence itself. */
export interface RecordOutline {
  ordinal: number | null;
  /** For a delivery: the commit that it starts from, and the one that it was frozen on. */
  base: string | null;
  head: string | null;
  branch: string | null;
  /** The newest commit of its change that had landed already. */
  landed: string | null;
  changes: FileChange[];
  /** The files of a workflow's report whose commits do not tell what it saw of them. */
  untold?: string[];
  /** The marks of its edits, if it has any. */
  marks?: string[];
  /** For a standalone review: the files that it read. */
  wholeFiles: { path: string; id: string }[];
  /** The fingerprints of a delivery's commits. */
  commits: readonly string[] | null;
  /** By the start of their lineage ids: the goals whose blockers it may close, and those whose debt it resolves. */
  answers: string[];
  resolves: string[];
  /** `blocker` if a finding blocks under any policy, else the highest severity among them. Null with no finding. */
  gravest: "blocker" | Severity | null;
}

/** As much of an authority block as an outline takes. */
const outlinedSchema = z.object({
  normalized_target: z.object({
    kind: z.string(),
    fixed_point_sha: z.string().optional(),
    head_identity: z.string().optional(),
  }),
  review_ordinal: z.number().nullish(),
  findings: z.array(findingSchema.pick({ id: true, severity: true, return_route: true }).strip()).optional(),
});

function outline(
  authority: z.infer<typeof outlinedSchema>,
  manifest: readonly Snapshot["manifest"][number][],
  terms: Terms,
): RecordOutline {
  const { normalized_target: target, review_ordinal: ordinal = null, findings = [] } = authority;
  const { answered, resolved } = goalsNamedIn(terms);
  const prefixesOf = (goals: string[]): string[] =>
    [...new Set(goals)].map((goal) => shortHash(deliveryLineage(goal)));
  const worst = SEVERITIES.find((severity) => findings.some((finding) => finding.severity === severity));
  return {
    ordinal,
    base: target.fixed_point_sha ?? null,
    head: target.head_identity?.replace(/^worktree:/, "") ?? null,
    branch: terms.branch,
    landed: terms.landed,
    changes: manifest.filter((entry) => "new_id" in entry),
    ...(terms.edits.length > 0 && { marks: terms.edits.map(({ mark }) => mark) }),
    wholeFiles: manifest.flatMap((entry) => ("id" in entry ? [{ path: entry.path, id: entry.id }] : [])),
    commits: terms.commits,
    answers: prefixesOf(answered),
    resolves: prefixesOf(resolved),
    gravest: findings.some(blockingIn(terms)) ? "blocker" : (worst ?? null),
  };
}

export function outlineOf(record: LedgerRecord): RecordOutline {
  const { manifest, normalized_target: target } = snapshotOf(record);
  const told = outline(record.authority, manifest, record.terms);
  return manifest.length > 0 ? told : { ...told, untold: target.inclusive_scope };
}

/** The same from a record's two lines of JSON, with no hash recomputed. Null when it takes a full decoding to tell. */
export function outlineIn(bytes: Buffer): RecordOutline | null {
  const blocks = blocksIn(bytes);
  const authority = blocks && compiledOnceHot(outlinedSchema).safeParse(blocks.authority).data;
  return blocks && authority ? outline(authority, blocks.annex.manifest, termsOf(blocks.annex)) : null;
}

/** The blob that a change leaves, or the one that it deletes. */
export function blobOf({ new_mode, old_id, new_id }: FileChange): string {
  return new_mode === ABSENT_MODE ? old_id : new_id;
}

/** Whether a record reviewed any of these files. */
export function concernsAny(
  { changes, wholeFiles, untold = [] }: RecordOutline,
  paths: ReadonlySet<string>,
): boolean {
  return (
    [...changes, ...wholeFiles].some(({ path }) => paths.has(path)) || untold.some((path) => paths.has(path))
  );
}
