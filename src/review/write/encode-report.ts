import { lastReportSha256 } from "../../ledger/lineage.js";
import { type EncodedRecord, validateEncoded } from "../../ledger/write/pending.js";
import { encodeRecord, reportAuthority } from "../../records/encode.js";
import { reportPage } from "../../records/five-lens/page.js";
import type { ReviewResult } from "../../records/five-lens/result.js";
import { type Annex, FORMAT } from "../../records/schema.js";
import type { Snapshot } from "../../records/snapshot.js";
import { placeIn } from "../submit/result-draft.js";
import { readValidations } from "../target/open-run.js";
import type { TargetView } from "../target/view.js";
import type { CompletedResult } from "./complete-result.js";

export interface NewReport {
  ordinal: number | null;
  snapshot: Snapshot;
  result: ReviewResult;
  completed: CompletedResult;
  supersedes: readonly string[];
  /** Further keys of the annex. */
  notes: Partial<Annex>;
  reviewer?: string;
  now?: Date;
}

/** The bytes of the lineage's next report. */
export function encodeReport(
  view: TargetView,
  { ordinal, snapshot, result, completed, ...draft }: NewReport,
): EncodedRecord {
  const { ledger, lineage, goal, subject } = view;
  const kind = "review-report";
  const placement = placeIn(ledger, lineage, { kind, subject, snapshot, now: draft.now });
  const validation = [
    ...readValidations(ledger.repo, view.runKey, view.capture.snapshot),
    ...(result.validation ?? []),
  ];
  const authority = reportAuthority(
    { lineage: lineage.id, goal, ordinal, snapshot, findings: completed.findings, validation },
    placement,
  );

  const notes = Object.entries(result.lens_notes ?? {}).flatMap(([lens, note]) =>
    note?.trim() ? [[lens, note.trim()]] : [],
  );
  const suggestions = completed.findings.flatMap(({ id, suggestion }) =>
    suggestion ? [[id, suggestion]] : [],
  );
  const annex: Annex = {
    format: FORMAT,
    subject,
    manifest: snapshot.manifest,
    previous_report_sha256: lastReportSha256(lineage),
    request: view.capture.request,
    reviewer: (draft.reviewer ?? result.reviewer)?.trim() || null,
    summary: result.summary?.trim() || undefined,
    lens_notes: notes.length > 0 ? Object.fromEntries(notes) : undefined,
    supersedes: draft.supersedes.length > 0 ? [...draft.supersedes] : undefined,
    warnings: completed.warnings.length > 0 ? completed.warnings : undefined,
    suggestions: suggestions.length > 0 ? Object.fromEntries(suggestions) : undefined,
    ...completed.annex,
    ...draft.notes,
  };
  const page = reportPage(authority, annex, snapshot, completed.annex, ledger.settings.ref);
  return validateEncoded(
    placement.allowedPaths[0] ?? "",
    encodeRecord(kind, placement, authority, page, annex),
  );
}
