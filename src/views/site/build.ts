import { join, resolve } from "node:path";
import type { LedgerFinding } from "../../gate/findings/in-checkout.js";
import { forEachJudged, type JudgedLineage, ledgerFindingsIn } from "../../gate/judge-ledger.js";
import { RecordLoader } from "../../gate/read/record-loader.js";
import { emptyTree } from "../../git/objects.js";
import { shortRefName } from "../../git/refs.js";
import { type Ledger, type RepositoryOptions, withLedger } from "../../ledger/ledger.js";
import { anchorsFetchedAt } from "../../ledger/read/visibility.js";
import type { Base } from "../../ledger/snapshot/base.js";
import { findDefaultBase } from "../../ledger/snapshot/base-choice.js";
import { policyWithPast } from "../../ledger/team-policy.js";
import type { Policy } from "../../settings/policy.js";
import { mention } from "../../util/commands/spell.js";
import { invalidValue } from "../../util/errors.js";
import { count, shortHash, someOf } from "../../util/text.js";
import { listed } from "../browse/findings.js";
import { StatsTally } from "../browse/stats.js";
import { publishable } from "../export/published.js";
import { ApprovalReader } from "./approvals.js";
import { ASSETS } from "./assets.js";
import { gatherEvidence, lacksEvidence, type SiteEvidence } from "./evidence.js";
import { OUT_HINT, SiteFolder } from "./folder.js";
import type { SiteFrame } from "./frame.js";
import { siteLineage } from "./lineage.js";
import { RecordLinks } from "./links.js";
import { DELIVERY_LIST, deliveryRow } from "./lists/deliveries.js";
import { fileList, fileRows } from "./lists/files.js";
import { FINDING_LIST, findingRows } from "./lists/findings.js";
import { type ListRow, newestFirst, writeList } from "./lists/list.js";
import { RECORD_LIST, recordRow } from "./lists/records.js";
import { auditPage } from "./pages/audit.js";
import { coveragePage } from "./pages/coverage.js";
import { type AttentionItem, attentionOf, frontPage } from "./pages/front.js";
import { lineagePage } from "./pages/lineage.js";
import { rulesPage } from "./pages/rules.js";
import { statsPage } from "./pages/stats.js";
import { RecordPages } from "./record-pages.js";
import { readRelease, type SiteRelease } from "./release.js";
import { isDamaged } from "./standing.js";

export interface SiteOptions extends RepositoryOptions {
  /** A new or empty folder, or one that holds an earlier site. */
  out: string;
  /** The name at the top of each page. Default: "Review ledger". */
  title?: string;
  /** Publish the reviewed source: each code review's page shows its diff. */
  withCode?: boolean;
  /** The tag or commit whose coverage is shown. Default: HEAD. Every other page is of today. */
  at?: string;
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
  /** What `at` came to: a tag or a branch, else the start of a hash. Null when it was not given. */
  release: string | null;
  warnings: string[];
}

interface Build {
  ledger: Ledger;
  evidence: SiteEvidence;
  folder: SiteFolder;
  site: SiteFrame;
  /** Today's, which is that of the default base. */
  policy: Policy;
  base: Base | undefined;
}

/** What the pages about the whole ledger keep of its lineages. */
class SiteTotals {
  readonly records: ListRow[] = [];
  readonly deliveries: ListRow[] = [];
  readonly findings: LedgerFinding[] = [];
  /** By a report's hash, the name of its lineage's page. */
  readonly homes = new Map<string, string>();
  readonly attention: AttentionItem[] = [];
  readonly links = new RecordLinks();
  readonly stats = new StatsTally();
  lineages = 0;
  damaged = 0;
}

/** Writes each lineage's pages as it is read. */
async function writeLineages(
  { ledger, evidence, folder, site, policy, base }: Build,
  withCode: boolean,
): Promise<SiteTotals> {
  const gathered = new SiteTotals();
  const pages = new RecordPages(ledger.repo, folder, site, withCode);
  const loader = new RecordLoader(ledger.repo, evidence.index.byLineage());
  const approvals = new ApprovalReader(ledger.repo, evidence.index, policy, base);
  const write = async (judged: JudgedLineage): Promise<void> => {
    const lineage = siteLineage(
      await publishable(judged, loader),
      evidence,
      await approvals.of(judged.lineage),
    );
    folder.write(`lineages/${lineage.id}.html`, lineagePage(site, lineage));
    for (const record of lineage.records) {
      gathered.records.push(recordRow(record, lineage));
      gathered.links.add(record);
      if (record.findings.length > 0) gathered.homes.set(record.sha256, lineage.id);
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
  { ledger, evidence, folder, site, policy, base }: Build,
  gathered: SiteTotals,
  release: SiteRelease,
): Promise<void> {
  const { repo, branch } = ledger;
  const { links, stats, attention } = gathered;
  const coverage = "files" in release.answer ? release.answer : null;
  const findings = findingRows(await listed(repo, gathered.findings), gathered.homes, site.madeAt);
  const [records, deliveries] = [newestFirst(gathered.records), newestFirst(gathered.deliveries)];
  writeList(folder, site, RECORD_LIST, records);
  writeList(folder, site, DELIVERY_LIST, deliveries);
  writeList(folder, site, FINDING_LIST, findings);
  writeList(folder, site, fileList(release), coverage ? fileRows(coverage, links) : []);
  folder.write(
    "coverage.html",
    coveragePage(site, release, records.length === 0, emptyTree(repo.layout.format)),
  );
  folder.write("rules.html", rulesPage(site, policy, base?.name, records));
  folder.write("stats.html", statsPage(site, stats.stats(site.madeAt.getTime())));
  folder.write("audit.html", auditPage(site, evidence, links));
  const origin = {
    commit: await repo.objects.resolveCommit("HEAD"),
    branch: branch && shortRefName(branch),
    fetchedAt: anchorsFetchedAt(repo.layout),
  };
  folder.write(
    "index.html",
    frontPage(site, { origin, evidence, links, attention, coverage, deliveries, findings, records }),
  );
}

function siteWarnings({ audit, uncounted }: SiteEvidence): string[] {
  const subjects = someOf([...uncounted.values()].map(({ subject }) => subject));
  return [
    !audit.ok &&
      `The audit found ${count(audit.problems.length, "problem")}, and the site says so. See ${mention("audit")}.`,
    uncounted.size > 0 &&
      `Only other branches hold some reports or decisions of ${subjects}. The site names them, and does not count them.`,
    ...audit.warnings,
  ].filter((warning) => warning !== false);
}

/** Writes the ledger as static pages that need no server and no network. The repository is only read. */
export async function buildSite(options: SiteOptions): Promise<Site> {
  if (!options.out?.trim()) throw invalidValue("--out", "is missing; give the folder to write", OUT_HINT);
  const folder = new SiteFolder(resolve(options.cwd ?? ".", options.out), options.out);
  return withLedger(options, async (ledger) => {
    const release = await readRelease(ledger.repo, options);
    const evidence = await gatherEvidence(ledger);
    const site = {
      name: options.title?.trim() || "Review ledger",
      madeAt: new Date(),
      release: options.at === undefined ? null : (release.name ?? shortHash(release.commit ?? "")),
      auditProblems: evidence.audit.problems.length,
      mayLackEvidence: lacksEvidence(evidence),
    };
    const { defaultBase: base } = await findDefaultBase(ledger.repo, ledger.settings.base);
    const build = { ledger, evidence, folder, site, policy: await policyWithPast(ledger), base };
    folder.claim();
    for (const [name, text] of Object.entries(ASSETS)) folder.write(`assets/${name}`, text);
    const gathered = await writeLineages(build, options.withCode ?? false);
    await writeOverview(build, gathered, release);
    folder.removeStalePages();
    return {
      out: folder.path,
      index: join(folder.path, "index.html"),
      records: gathered.records.length,
      lineages: gathered.lineages,
      damaged: gathered.damaged,
      audit_ok: evidence.audit.ok,
      release: site.release,
      warnings: siteWarnings(evidence),
    };
  });
}
