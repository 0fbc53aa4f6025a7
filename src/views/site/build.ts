import { join, resolve } from "node:path";
import { getCoverage, type ReleaseCoverage } from "../../audit/coverage/coverage.js";
import { findingsInCheckout, type LedgerFinding } from "../../gate/findings/in-checkout.js";
import { forEachJudged, type JudgedLineage, ledgerFindingsIn } from "../../gate/judge-ledger.js";
import { RecordLoader } from "../../gate/read/record-loader.js";
import { shortRefName } from "../../git/refs.js";
import { type Ledger, type RepositoryOptions, withLedger } from "../../ledger/ledger.js";
import { anchorsFetchedAt } from "../../ledger/read/visibility.js";
import { mention } from "../../util/commands/spell.js";
import { hasCode, invalidValue, type ReviewReportError } from "../../util/errors.js";
import { count, someOf } from "../../util/text.js";
import { StatsTally } from "../browse/stats.js";
import { publishable } from "../export/published.js";
import { ASSETS } from "./assets.js";
import { gatherEvidence, lacksEvidence, type SiteEvidence } from "./evidence.js";
import { OUT_HINT, SiteFolder } from "./folder.js";
import type { SiteFrame } from "./frame.js";
import { siteLineage } from "./lineage.js";
import { RecordLinks } from "./links.js";
import { DELIVERY_LIST, deliveryRow } from "./lists/deliveries.js";
import { FILE_LIST, fileRows } from "./lists/files.js";
import { FINDING_LIST, findingRows } from "./lists/findings.js";
import { type ListRow, newestFirst, writeList } from "./lists/list.js";
import { RECORD_LIST, recordRow } from "./lists/records.js";
import { auditPage } from "./pages/audit.js";
import { coveragePage } from "./pages/coverage.js";
import { type AttentionItem, attentionOf, frontPage } from "./pages/front.js";
import { lineagePage } from "./pages/lineage.js";
import { statsPage } from "./pages/stats.js";
import { RecordPages } from "./record-pages.js";
import { isDamaged } from "./standing.js";

export interface SiteOptions extends RepositoryOptions {
  /** A new or empty folder, or one that holds an earlier site. */
  out: string;
  /** The name at the top of each page. Default: "Review ledger". */
  title?: string;
  /** Publish the reviewed source: each five-lens review's page shows its diff. */
  withCode?: boolean;
  /** The coverage page's baseline, a commit or a tag. Default: just before the ledger's first record. */
  since?: string;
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

interface Build {
  ledger: Ledger;
  evidence: SiteEvidence;
  folder: SiteFolder;
  site: SiteFrame;
}

/** What the pages about the whole ledger keep of its lineages. */
class SiteTotals {
  readonly records: ListRow[] = [];
  readonly deliveries: ListRow[] = [];
  readonly findings: LedgerFinding[] = [];
  readonly attention: AttentionItem[] = [];
  readonly links = new RecordLinks();
  readonly stats = new StatsTally();
  lineages = 0;
  damaged = 0;
}

/** Writes each lineage's pages as it is read. */
async function writeLineages(
  { ledger, evidence, folder, site }: Build,
  withCode: boolean,
): Promise<SiteTotals> {
  const gathered = new SiteTotals();
  const pages = new RecordPages(ledger.repo, folder, site, withCode);
  const loader = new RecordLoader(ledger.repo, evidence.index.byLineage());
  const write = async (judged: JudgedLineage): Promise<void> => {
    const lineage = siteLineage(await publishable(judged, loader), evidence);
    folder.write(`lineages/${lineage.id}.html`, lineagePage(site, lineage));
    for (const record of lineage.records) {
      gathered.records.push(recordRow(record, lineage));
      gathered.links.add(record);
      if (isDamaged(record)) gathered.damaged++;
    }
    if (lineage.isDelivery) gathered.deliveries.push(deliveryRow(lineage));
    gathered.findings.push(...ledgerFindingsIn(judged));
    gathered.attention.push(...attentionOf(lineage));
    gathered.stats.add(judged);
    gathered.lineages++;
    return pages.add(lineage);
  };
  await forEachJudged(ledger, write, { index: evidence.index });
  await pages.flush();
  return gathered;
}

async function writeOverview(
  { ledger, evidence, folder, site }: Build,
  gathered: SiteTotals,
  answer: ReleaseCoverage | ReviewReportError,
): Promise<void> {
  const { repo, branch } = ledger;
  const { links, stats, attention } = gathered;
  const coverage = "files" in answer ? answer : null;
  const places = await findingsInCheckout(
    repo,
    gathered.findings.filter(({ finding }) => finding.state === "open"),
  );
  const placed = gathered.findings.map((one) => ({
    ...one.finding,
    place: places.get(one) ?? null,
    lineageId: one.report.lineagePrefix,
  }));
  const findings = findingRows(placed, stats.firstReviewers());
  const [records, deliveries] = [newestFirst(gathered.records), newestFirst(gathered.deliveries)];
  writeList(folder, site, RECORD_LIST, records);
  writeList(folder, site, DELIVERY_LIST, deliveries);
  writeList(folder, site, FINDING_LIST, findings);
  writeList(folder, site, FILE_LIST, coverage ? fileRows(coverage, links) : []);
  folder.write("coverage.html", coveragePage(site, answer));
  folder.write("stats.html", statsPage(site, stats.stats()));
  folder.write("audit.html", auditPage(site, evidence, links));
  const origin = {
    commit: await repo.objects.resolveCommit("HEAD"),
    branch: branch && shortRefName(branch),
    madeAt: new Date(),
    fetchedAt: anchorsFetchedAt(repo.layout),
  };
  folder.write(
    "index.html",
    frontPage(site, { origin, evidence, links, attention, coverage, deliveries, findings, records }),
  );
}

/** A clone that has no answer still gets its site, and the page says why. A baseline that was given must work. */
function coverageOrWhyNot({ cwd, since }: SiteOptions): Promise<ReleaseCoverage | ReviewReportError> {
  return getCoverage({ cwd, since }).catch((error: unknown) => {
    if (since === undefined && hasCode(error, "invalid_input", "incomplete_history", "record_too_new"))
      return error;
    throw error;
  });
}

function siteWarnings({ audit, uncounted }: SiteEvidence): string[] {
  const subjects = someOf([...uncounted.values()].map(({ subject }) => subject));
  return [
    !audit.ok &&
      `The audit found ${count(audit.problems.length, "problem")}, and the site says so. See ${mention("audit")}.`,
    uncounted.size > 0 &&
      `Only other branches hold some records of ${subjects}. The site names them, and does not count them.`,
    ...audit.warnings,
  ].filter((warning) => warning !== false);
}

/** Writes the ledger as static pages that need no server and no network. The repository is only read. */
export async function buildSite(options: SiteOptions): Promise<Site> {
  if (!options.out?.trim()) throw invalidValue("--out", "is missing; give the folder to write", OUT_HINT);
  const folder = new SiteFolder(resolve(options.cwd ?? ".", options.out), options.out);
  return withLedger(options, async (ledger) => {
    const coverage = await coverageOrWhyNot(options);
    const evidence = await gatherEvidence(ledger);
    const site = {
      name: options.title?.trim() || "Review ledger",
      auditProblems: evidence.audit.problems.length,
      mayLackEvidence: lacksEvidence(evidence),
    };
    const build = { ledger, evidence, folder, site };
    folder.claim();
    for (const [name, text] of Object.entries(ASSETS)) folder.write(`assets/${name}`, text);
    const gathered = await writeLineages(build, options.withCode ?? false);
    await writeOverview(build, gathered, coverage);
    folder.removeStalePages();
    return {
      out: folder.path,
      index: join(folder.path, "index.html"),
      records: gathered.records.length,
      lineages: gathered.lineages,
      damaged: gathered.damaged,
      audit_ok: evidence.audit.ok,
      warnings: siteWarnings(evidence),
    };
  });
}
