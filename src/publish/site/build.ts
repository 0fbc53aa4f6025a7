import { join, resolve } from "node:path";
import { auditIn } from "../../audit/audit.js";
import type { AuditProblem, AuditResult } from "../../audit/result.js";
import { type Entry, timelineOf, viewOf } from "../../browse/timeline.js";
import { forEachJudged } from "../../facts/judge-ledger.js";
import { type Ledger, type RepositoryOptions, withLedger } from "../../ledger/ledger.js";
import { sha256 } from "../../record/identity.js";
import { invalidValue } from "../../support/errors.js";
import { compareUtf8 } from "../../support/paths.js";
import { count, jsonLine } from "../../support/text.js";
import { publishRecord } from "../published.js";
import { ASSETS } from "./assets.js";
import { auditByRecord, auditPage } from "./audit-page.js";
import { Tally } from "./charts.js";
import { OUT_HINT, SiteFolder } from "./folder.js";
import { lineagePage } from "./lineage-page.js";
import { type Listed, listed, listPage } from "./list-page.js";
import { recordId } from "./parts.js";
import { recordPage, type SiteRecord } from "./record-page.js";

export interface SiteOptions extends RepositoryOptions {
  /** A new or empty folder, or one that holds an earlier site. */
  out: string;
  /** The name at the top of each page. Default: "Review ledger". */
  title?: string;
}

export interface Site {
  /** The absolute paths of the folder, and of the page to open. */
  out: string;
  index: string;
  records: number;
  lineages: number;
  damaged: number;
  audit_ok: boolean;
  warnings: string[];
}

interface Written {
  /** Newest first. */
  list: Listed[];
  tally: Tally;
  lineages: number;
  damaged: number;
  problemPages: Map<AuditProblem, string>;
}

/** A damaged record or a cycle can have the bytes of another, so its path tells it apart. */
function pageId({ member, summary }: Entry): string {
  const isUnique = member.record !== null && summary.cycle_number === null;
  return recordId(isUnique ? member.sha256 : sha256(member.sha256 + member.path));
}

/** Writes each lineage's pages as it is read, and keeps only what the front page needs. */
async function writeLineages(
  ledger: Ledger,
  folder: SiteFolder,
  site: string,
  audit: AuditResult,
): Promise<Written> {
  const auditOf = auditByRecord(audit);
  const written: Written = { list: [], tally: new Tally(), lineages: 0, damaged: 0, problemPages: new Map() };
  await forEachJudged(ledger, (judged) => {
    const timeline = timelineOf(judged);
    const records = timeline.map(
      (entry): SiteRecord => ({
        ...publishRecord(entry, judged),
        id: pageId(entry),
        lineagePage: entry.member.lineagePrefix,
        audit: auditOf(entry.member),
      }),
    );
    for (const record of records) {
      const name = `records/${record.id}.html`;
      folder.write(name, recordPage(site, record));
      written.list.push(listed(record));
      if (record.verdict === "damaged") written.damaged++;
      for (const problem of record.audit.problems) written.problemPages.set(problem, name);
    }
    const view = viewOf(judged, timeline);
    folder.write(`lineages/${records[0]?.lineagePage}.html`, lineagePage(site, view, records));
    written.tally.add(view, records);
    written.lineages++;
  });
  // Reversed first, so that records of one second also come newest first.
  written.list.reverse().sort((left, right) => compareUtf8(right.row.time, left.row.time));
  return written;
}

/** A page on `file://` may load a script, but not fetch JSON. Browsers parse JSON text faster than a literal. */
function dataScript(name: string, value: unknown): string {
  return `self.${name} = JSON.parse(${jsonLine(JSON.stringify(value))});\n`;
}

/** Writes the ledger as static pages that need no server and no network. The repository is only read. */
export async function buildSite(options: SiteOptions): Promise<Site> {
  if (!options.out?.trim()) throw invalidValue("--out", "is missing; give the folder to write", OUT_HINT);
  const site = options.title?.trim() || "Review ledger";
  const folder = new SiteFolder(resolve(options.cwd ?? ".", options.out), options.out);
  return withLedger(options, async (ledger) => {
    const audit = await auditIn(ledger, {});
    folder.claim();
    const { list, tally, lineages, damaged, problemPages } = await writeLineages(ledger, folder, site, audit);
    const rows = list.map(({ row }) => row);
    for (const [name, text] of Object.entries(ASSETS)) folder.write(`assets/${name}`, text);
    folder.write("assets/records.js", dataScript("ledgerRows", rows));
    const texts = list.map(({ text }) => text);
    folder.write("assets/search.js", dataScript("ledgerTexts", texts));
    folder.write("audit.html", auditPage(site, audit, problemPages));
    folder.write("index.html", listPage(site, rows, tally, audit));
    folder.removeStalePages();
    const failure = `The audit found ${count(audit.problems.length, "problem")}, and the site says so. See \`review-report audit\`.`;
    return {
      out: folder.path,
      index: join(folder.path, "index.html"),
      records: rows.length,
      lineages,
      damaged,
      audit_ok: audit.ok,
      warnings: [...(audit.ok ? [] : [failure]), ...audit.warnings],
    };
  });
}
