import { annexWithoutCopies, repeatableIn } from "../../gate/findings/withdrawn-copies.js";
import { judgeLineage } from "../../gate/judge-ledger.js";
import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import { readRecordFile } from "../../ledger/read/locate.js";
import { type OpenedRecord, type RecordOptions, withRecord } from "../../ledger/read/open-record.js";
import { approvalPage, closeoutPage, overridePage } from "../../records/decisions/pages.js";
import { ANNEX_FENCE, AUTHORITY_FENCE, PAGE_END, PAGE_START } from "../../records/encode.js";
import { evidenceOf } from "../../records/evidence.js";
import type { Finding } from "../../records/findings.js";
import { reportPage } from "../../records/five-lens/page.js";
import { unfolded } from "../../records/folds.js";
import { sha256 } from "../../records/identity.js";
import { withoutPlaceLinks } from "../../records/place-links.js";
import { type LedgerRecord, reportFindings, snapshotOf } from "../../records/record.js";
import { kindOf } from "../../records/registry.js";
import type { Annex, ReportAuthority, ResultAuthority } from "../../records/schema.js";
import { explainRecord, summarizeGoal } from "./advice.js";
import { type RecordSummary, summarize } from "./summary.js";
import { timelineOf } from "./timeline.js";

export interface ShownRecord extends RecordSummary {
  /** What its verdict means, and what to do about it today. */
  meaning: string;
  advice: string;
  /** A five-lens report's findings; `open_findings` are the blockers that stand against its content. */
  findings: Finding[];
  open_findings: Finding[];
  /** What has become of each of its findings since. */
  finding_states: JudgedFinding[];
  /** Both null when the record is damaged. */
  authority: ReportAuthority | ResultAuthority | null;
  annex: Annex | null;
  /**
   * The page for people, with no folds or links, and less what it copied from a withdrawn record or put in a person's
   * mouth. A file in another format gets one made from it.
   */
  page: string;
  /** The refs whose tips hold the record, and its anchors. */
  refs: string[];
  warnings: string[];
}

/** Folds and links work only at a host. */
function awayFromHost(page: string): string {
  return withoutPlaceLinks(unfolded(page)).trim();
}

export function storedPage(bytes: Buffer): string {
  const text = bytes.toString();
  const opening = text.indexOf(`\n${AUTHORITY_FENCE}\n`);
  const start = opening < 0 ? 0 : text.indexOf("\n```", opening + 1) + 4;
  const end = text.indexOf(`\n${ANNEX_FENCE}\n`, start);
  const page = text.slice(start, end < 0 ? undefined : end).trim();
  const wrapEnd = page.startsWith(PAGE_START) ? page.lastIndexOf(PAGE_END) : -1;
  return wrapEnd < 0 ? page : awayFromHost(page.slice(PAGE_START.length, wrapEnd));
}

/** A record's page made anew, for when the stored one says what must not be repeated. */
function pageWith(record: LedgerRecord, annex: Annex): string {
  if (record.kind === "closeout") return closeoutPage(record.subject, record.result, annex);
  if (record.kind === "approval") return approvalPage(record.subject, record.result);
  if (record.kind === "override") return overridePage(record.subject, record.result, annex);
  if (record.kind !== "review-report") return "";
  return reportPage(record.authority, annex, snapshotOf(record), evidenceOf(record));
}

function hasUnsaidWords(record: LedgerRecord): boolean {
  return (
    (record.kind === "approval" || record.kind === "override") && record.result !== record.authority.result
  );
}

/** One record, with its verdict and any overrides of it. */
export function showRecord(options: RecordOptions): Promise<ShownRecord> {
  const show = async (opened: OpenedRecord): Promise<ShownRecord> => {
    const { entry, lineage, ledger, index, bytes } = opened;
    const { record } = entry;
    // A file that no ledger holds is shown as it is, since nothing tells what is withdrawn.
    const annex =
      record?.annex && ledger ? annexWithoutCopies(record.annex, await repeatableIn(opened)) : record?.annex;
    const isRemade = record && annex && (annex !== record.annex || hasUnsaidWords(record));
    const page = isRemade ? awayFromHost(pageWith(record, annex)) : record && kindOf(record).page?.(record);
    const root = ledger?.repo.layout.root;
    const onDisk = root && entry.anchors.length > 0 && readRecordFile(root, entry.path);
    const isEdited = onDisk && sha256(onDisk) !== entry.sha256;
    const judged = await judgeLineage(ledger, lineage, { index });
    const summary = summarize(entry, judged);
    return {
      ...summary,
      ...explainRecord({ entry, summary }, summarizeGoal(judged, timelineOf(judged))),
      findings: reportFindings(record),
      open_findings: judged.verdictOf(entry).open_findings,
      finding_states: reportFindings(record).flatMap(({ id }) => judged.findingIn(entry, id) ?? []),
      authority: record?.authority ?? null,
      annex: annex ?? null,
      page: record ? (page ?? storedPage(await bytes())) : "",
      refs: [...entry.tips, ...entry.anchors.map(({ ref }) => ref)],
      warnings: isEdited
        ? [`The file ${entry.path} was edited. This is the report as it was committed.`]
        : [],
    };
  };
  return withRecord(options, show);
}
