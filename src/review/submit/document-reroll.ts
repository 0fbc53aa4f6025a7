/**
 * When a review of one document would only roll an earlier verdict again: it is of the same content, and brings no new
 * evidence, file or request.
 *
 * Say an offer was reviewed at state version 3, and failed. Another result for that offer and version is refused. One at
 * version 4, or with a further `--source`, is a new review.
 */

import { resolveVerdict } from "../../gate/rules/record-verdict.js";
import { type Lineage, ofKind, type ValidEntry } from "../../ledger/lineage.js";
import type { Grounds } from "../../records/kind.js";
import type { RecordKind } from "../../records/record.js";
import { type DocumentRecord, snapshotOf } from "../../records/record.js";
import { kindOf } from "../../records/registry.js";
import type { Snapshot, TargetRequest } from "../../records/snapshot.js";
import { mention } from "../../util/commands/spell.js";
import type { ReviewReportError } from "../../util/errors.js";
import { foldText, shortHash, sortedJson } from "../../util/text.js";
import { earlierVerdictOn, orHaveOverridden, rerollRefusal } from "./reroll.js";

/** A review, retained or not. */
export interface ReviewAttempt {
  kind: RecordKind;
  result: Record<string, unknown>;
  snapshot: Snapshot;
  request: TargetRequest;
}

export function attemptOf(record: DocumentRecord): ReviewAttempt {
  return { ...record, snapshot: snapshotOf(record), request: record.annex.request };
}

interface Basis extends Partial<Grounds> {
  /** The hashes of the reviewed files and of the named sources, whatever their names. */
  files: string[];
  sources: string[];
  evidence: string[];
}

function basisOf({ kind, result, snapshot, request }: ReviewAttempt): Basis {
  const grounds = kindOf({ kind }).document?.grounds?.(result);
  const files = snapshot.mode === "standalone" && request.files.length > 0 ? snapshot.manifest : [];
  const sources = snapshot.source_paths_and_hashes.filter(({ path }) => request.sources.includes(path));
  return {
    ...grounds,
    files: files.map(({ sha256 }) => sha256),
    sources: sources.map(({ hash }) => hash),
    evidence: grounds?.evidence.map(foldText) ?? [],
  };
}

function isAmong(pieces: readonly string[], known: readonly string[]): boolean {
  const all = new Set(known);
  return pieces.every((piece) => all.has(piece));
}

/** A reviewer words its account of the same files differently each time, so where both have files, only those count. */
function keepsContent(later: Basis, earlier: Basis): boolean {
  if (later.files.length > 0 && earlier.files.length > 0) return isAmong(earlier.files, later.files);
  return later.content !== undefined && foldText(later.content) === foldText(earlier.content ?? "");
}

function addsNothing(later: Basis, earlier: Basis): boolean {
  const seen = earlier.files.length > 0 ? earlier.files : later.files;
  const isSameRequest = foldText(later.request ?? "") === foldText(earlier.request ?? "");
  return isSameRequest && isAmong([...later.files, ...later.sources], [...seen, ...earlier.sources]);
}

/** The earlier reviews with another result, whose content is still there and which cite all the evidence that this one does. */
function rivalsOf({ records }: Lineage, attempt: ReviewAttempt): ValidEntry<DocumentRecord>[] {
  if (!kindOf(attempt).document) return [];
  const [later, result] = [basisOf(attempt), sortedJson(attempt.result)];
  return (ofKind(records, attempt.kind) as ValidEntry<DocumentRecord>[]).filter(({ record }) => {
    if (!("verdict" in kindOf(record).conclude(record)) || sortedJson(record.result) === result) return false;
    const earlier = basisOf(attemptOf(record));
    return keepsContent(later, earlier) && isAmong(later.evidence, earlier.evidence);
  });
}

/** The refusal of a review that would only roll an earlier one's verdict again. */
export function rerollOf(
  lineage: Lineage,
  attempt: ReviewAttempt,
): ((keptAt?: string) => ReviewReportError) | null {
  const later = basisOf(attempt);
  const rivals = new Set(rivalsOf(lineage, attempt).map(({ record }) => record));
  const found = earlierVerdictOn(
    lineage,
    attempt.kind,
    (record) => rivals.has(record) && addsNothing(later, basisOf(attemptOf(record))),
  );
  if (!found) return null;
  const { hash, verdict, passes } = found;
  const earlier = `Record ${hash} has judged this content on this evidence already, and says ${verdict}.`;
  const waysOn = [
    "Review changed content.",
    `Or bring new evidence: ${later.moreEvidence ? `${later.moreEvidence}, or ` : ""}a file with --source.`,
    passes ? `Or read the verdict that stands with ${mention("show", hash)}.` : orHaveOverridden(hash),
  ];
  return (keptAt) => rerollRefusal({ earlier, waysOn, keptAt });
}

/** A new request or a further file earns a review, but whoever reads a pass should know when that is all. */
export function thinPassWarnings(lineage: Lineage, attempt: ReviewAttempt, passes: boolean): string[] {
  const earlier =
    passes && rivalsOf(lineage, attempt).findLast((one) => !resolveVerdict(one, lineage).passes);
  if (!earlier) return [];
  const { verdict } = resolveVerdict(earlier, lineage);
  return [
    `Record ${shortHash(earlier.sha256)} says ${verdict} of the same content. Only the request, or a file beside that content, is new.`,
  ];
}
