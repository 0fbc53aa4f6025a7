import { KINDS } from "../kinds/registry.js";
import { reviewedSection } from "../kinds/reviewed-section.js";
import type { Ledger } from "../ledger/ledger.js";
import { type Lineage, runHolder } from "../ledger/lineage.js";
import type { FoundLineage } from "../ledger/read/find.js";
import { type EncodedRecord, validateEncoded } from "../ledger/write/pending.js";
import { encodeRecord, type OutcomeContent, outcomeAuthority, outcomeRunId } from "../record/encode.js";
import type { LedgerRecord } from "../record/record.js";
import { type Annex, FORMAT } from "../record/schema.js";
import type { TargetRequest } from "../record/snapshot.js";
import { type RecordKind, STORAGE } from "../record/storage.js";
import { stampToText } from "../record/time.js";
import { type NewRecord, placeRecord } from "../settings/layout.js";
import { invalidValue, type Problem, refusal, requireNoProblems } from "../support/errors.js";
import { inline } from "../support/markdown.js";
import { credentialProblems } from "../support/schema-check.js";
import { shortHash, sortedJson } from "../support/text.js";
import type { RecordDraft } from "./submit.js";

/** A record of any kind that is a result and a page: all but five-lens reports and cycles. */
export interface ResultContent extends Omit<OutcomeContent, "lineage"> {
  /** The goal, or the id of the reviewed document. */
  subject: string;
  request: TargetRequest;
  reviewer: string | null;
  /** Who asked for the review, where that must be someone else. */
  requester?: string;
  /** The outcome in a few words, for navigation and the commit message. */
  headline: string;
  /** The top of the page, from its title on. The files and hashes are added below it. */
  page: string;
  warnings?: string[];
  now?: Date;
}

function encodeResult({ settings }: Ledger, lineage: FoundLineage, content: ResultContent): EncodedRecord {
  const { kind, subject, snapshot, reviewer, request, requester, headline, warnings } = content;
  const placement = placeRecord(settings, newRecordIn(lineage, content));
  const authority = outcomeAuthority({ ...content, lineage: lineage.id }, placement);
  const page = [
    content.page.trim(),
    "## What was reviewed",
    `${reviewer === null ? "" : `- Reviewer: ${inline(reviewer)}\n`}- Time: ${stampToText(placement.reviewedAt)}`,
    reviewedSection(authority, snapshot),
  ].join("\n\n");
  const previous = lineage.records.findLast(({ record }) => STORAGE[record.kind].isChained);
  const annex: Annex = {
    format: FORMAT,
    subject,
    manifest: snapshot.manifest,
    previous_report_sha256: previous?.sha256 ?? null,
    request,
    reviewer,
    requester: requester || undefined,
    headline,
    warnings: warnings?.length ? warnings : undefined,
  };
  return validateEncoded(placement.envelope[0] ?? "", encodeRecord(kind, placement, authority, page, annex));
}

export function newRecordIn(
  { id, members }: FoundLineage,
  {
    kind,
    subject,
    snapshot,
    now = new Date(),
  }: Pick<ResultContent, "subject" | "snapshot" | "now"> & { kind: RecordKind },
): NewRecord {
  const taken = members.map(({ path }) => path);
  return { kind, subject, lineage: id, snapshotHash: snapshot.snapshot_hash, now, taken };
}

/** Why the results in a lineage rule out one more of a kind, if its rules say so. */
export function objectionTo(
  { records }: Lineage,
  { kind, result }: Pick<ResultContent, "result"> & { kind: RecordKind },
): (Problem & { hint: string }) | null {
  const earlier = records.flatMap(({ record }) =>
    record.kind === kind && "result" in record ? [record.result] : [],
  );
  return KINDS[kind].document?.objection?.(result, earlier) ?? null;
}

export function isResultOf(
  record: LedgerRecord,
  { kind, result }: Pick<ResultContent, "kind" | "result">,
): boolean {
  return record.kind === kind && sortedJson(record.result) === sortedJson(result);
}

/** The same result on the same snapshot is the same record. */
export function resultDraft(ledger: Ledger, lineage: FoundLineage, content: ResultContent): RecordDraft {
  requireNoProblems(
    credentialProblems(content.result),
    "Take the credential out, then run the same command again.",
  );
  const runId = outcomeRunId({ ...content, lineage: lineage.id });
  return {
    lineage,
    isRepeat: (record) => record.runId === runId,
    admit() {
      const known = runHolder(lineage, { runId });
      if (known) {
        const hint = `See why with \`review-report show ${shortHash(known.sha256)}\`.`;
        throw refusal(
          "same_run_conflict",
          `This very record was retained before, and is ${known.standing}.`,
          hint,
        );
      }
      const objection = objectionTo(lineage, content);
      if (objection) throw invalidValue(objection.path, objection.message, objection.hint);
    },
    encode: () => encodeResult(ledger, lineage, content),
    conflict: (keptAt) =>
      refusal(
        "damaged_record",
        `This record's anchor exists, and cannot be read. The record is kept at ${keptAt}.`,
        "Find the cause with `review-report audit`.",
      ),
  };
}
