// The rule that a verdict cannot be rolled again, for the kinds that are one document.

import { resolveVerdict } from "../judge/verdict.js";
import type { Grounds } from "../kinds/kind.js";
import { KINDS, kindOf } from "../kinds/registry.js";
import { type DecodedMember, type Lineage, ofKind } from "../ledger/lineage.js";
import { type DocumentRecord, snapshotOf } from "../record/record.js";
import type { Snapshot, TargetRequest } from "../record/snapshot.js";
import type { RecordKind } from "../record/storage.js";
import { DECISION_FLAGS, type ReviewReportError, refusal } from "../support/errors.js";
import { foldText, shortHash, sortedJson } from "../support/text.js";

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
  /** The bytes of the reviewed files, whatever their names. */
  files: string;
  evidence: string[];
}

function basisOf({ kind, result, snapshot, request }: ReviewAttempt): Basis {
  const grounds = KINDS[kind].document?.grounds?.(result);
  const files = snapshot.mode === "standalone" && request.files.length > 0 ? snapshot.manifest : [];
  const sources = snapshot.source_paths_and_hashes.filter(({ path }) => request.sources.includes(path));
  return {
    ...grounds,
    files: files
      .map(({ sha256 }) => sha256)
      .sort()
      .join(),
    evidence: [...(grounds?.evidence ?? []), ...sources.map(({ hash }) => hash)].map(foldText),
  };
}

/** A reviewer words its account of the same files differently each time, so where both have files, only those count. */
function bringsNothing(later: Basis, earlier: Basis): boolean {
  const isSameText =
    later.content !== undefined && foldText(later.content) === foldText(earlier.content ?? "");
  const isSameContent = later.files ? later.files === earlier.files : isSameText;
  return isSameContent && later.evidence.every((piece) => earlier.evidence.includes(piece));
}

/** The earlier reviews that had all the content and evidence of this one, and another result. */
function rivalsOf({ records }: Lineage, attempt: ReviewAttempt): DecodedMember<DocumentRecord>[] {
  const rules = KINDS[attempt.kind].document;
  if (!rules) return [];
  const [basis, result] = [basisOf(attempt), sortedJson(attempt.result)];
  return (ofKind(records, attempt.kind) as DecodedMember<DocumentRecord>[]).filter(
    ({ record }) =>
      "verdict" in kindOf(record).judge(record) &&
      sortedJson(record.result) !== result &&
      bringsNothing(basis, basisOf(attemptOf(record))),
  );
}

/** The refusal of a review that would only roll an earlier one's verdict again. */
export function rerollOf(
  lineage: Lineage,
  attempt: ReviewAttempt,
): ((keptAt?: string) => ReviewReportError) | null {
  const { request, moreEvidence, files } = basisOf(attempt);
  const isOfRequest = ({ record }: DecodedMember<DocumentRecord>): boolean =>
    foldText(basisOf(attemptOf(record)).request ?? "") === foldText(request ?? "");
  const earlier = rivalsOf(lineage, attempt).findLast(isOfRequest);
  if (!earlier) return null;
  const [hash, { verdict, passes }] = [shortHash(earlier.sha256), resolveVerdict(earlier, lineage)];
  const ways = [
    `Review changed content${files ? "" : ", or the files themselves with --file"}.`,
    `Or bring new evidence: ${moreEvidence ? `${moreEvidence}, or ` : ""}a file with --source.`,
    passes
      ? `Or read the verdict that stands with \`review-report show ${hash}\`.`
      : `Or have a person decide, with \`review-report override ${hash} ${DECISION_FLAGS}\`.`,
  ];
  return (keptAt) =>
    refusal(
      "same_run_conflict",
      `Record ${hash} has judged this content on this evidence already, and says ${verdict}. A verdict cannot be rolled again.${keptAt ? ` This result is kept at ${keptAt}.` : ""}`,
      ways.join(" "),
    );
}

/** A new request earns a review, but whoever reads a pass should know when nothing else is new. */
export function newRequestWarnings(lineage: Lineage, attempt: ReviewAttempt, passes: boolean): string[] {
  const earlier =
    passes && rivalsOf(lineage, attempt).findLast((one) => !resolveVerdict(one, lineage).passes);
  if (!earlier) return [];
  const { verdict } = resolveVerdict(earlier, lineage);
  return [
    `Record ${shortHash(earlier.sha256)} says ${verdict} of the same content, on the same evidence. Only the request is new.`,
  ];
}
