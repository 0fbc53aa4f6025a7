import type { ReleaseCoverage } from "../../../audit/coverage/coverage.js";
import { SEVERITIES } from "../../../records/findings.js";
import { kindOf } from "../../../records/registry.js";
import { spell } from "../../../util/commands/spell.js";
import { capitalised, count, shorten, shortHash } from "../../../util/text.js";
import { deliveryChart, findingChart, rowsWith } from "../charts.js";
import type { SiteEvidence } from "../evidence.js";
import { page, type SiteFrame } from "../frame.js";
import { html, type Markup, type Part } from "../html.js";
import type { SiteLineage } from "../lineage.js";
import type { RecordLinks } from "../links.js";
import { gapLine } from "../lists/files.js";
import { counted, type ListRow, listHref, newestFirst, rowTable } from "../lists/list.js";
import { headlineBeside, RECORD_LIST } from "../lists/records.js";
import { amount, badge, message, notice, section, type Tone, time } from "../parts.js";
import { missingAdvice, missingItems, problemItem } from "./audit.js";
import { blockerList } from "./blockers.js";

/** A lineage that needs attention. */
export interface AttentionItem {
  values: { time: string };
  item: Markup;
  isDelivery: boolean;
  /** The place of its worst blocker's severity, 0 being critical. */
  rank: number;
}

/** Where and when the site was made. */
export interface Origin {
  commit: string | null;
  branch: string | null;
  madeAt: Date;
  fetchedAt: Date | undefined;
}

export interface Overview {
  origin: Origin;
  evidence: SiteEvidence;
  links: RecordLinks;
  attention: readonly AttentionItem[];
  coverage: ReleaseCoverage | null;
  deliveries: readonly ListRow[];
  findings: readonly ListRow[];
  /** Newest first. */
  records: readonly ListRow[];
}

const MOST_ITEMS = 8;
const MOST_BLOCKERS = 3;
const GAPS_HREF = listHref("files", { gap: "yes" });

/** A blocked delivery, or any other lineage whose newest verdict does not pass. The audit speaks of the damaged ones. */
export function attentionOf(lineage: SiteLineage): AttentionItem[] {
  const { id, title, badges, blockers, newest, isDelivery } = lineage;
  if (!newest || !lineage.isStopped) return [];
  const { record } = newest.entry;
  const said = (record && kindOf(record).feedback?.(record)) ?? capitalised(headlineBeside(newest));
  const why =
    blockers.length > 0
      ? blockerList(blockers, MOST_BLOCKERS)
      : html`<p>${message(shorten(newest.advice, 300))}</p><p class="faint">${shorten(said, 200)}</p>`;
  const item = html`<li><p><strong><a href="lineages/${id}.html">${shorten(title, 200)}</a></strong> ${badges.map(badge)}
    <span class="faint"><a href="records/${newest.id}.html">${newest.label}</a>, ${time(newest.reviewed_at)}</span></p>${why}</li>`;
  const rank = Math.min(
    SEVERITIES.length,
    ...new Set(blockers.map(({ severity }) => SEVERITIES.indexOf(severity))),
  );
  return [{ values: { time: newest.reviewed_at }, item, isDelivery, rank }];
}

function group(
  id: string,
  tone: Tone,
  title: Part,
  items: readonly Markup[],
  href: string,
  after?: Part,
): Part {
  const rest = items.length - MOST_ITEMS;
  return (
    items.length > 0 &&
    html`<section class="card attention ${tone}" id="${id}"><h3><a href="${href}">${title}</a></h3>
      <ul class="rows">${items.slice(0, MOST_ITEMS)}${rest > 0 && html`<li><a href="${href}">And ${amount(rest)} more</a></li>`}</ul>${after}</section>`
  );
}

function gapGroup(coverage: ReleaseCoverage | null): Part {
  if (!coverage || coverage.ok) return null;
  const items = [...coverage.files.filter(({ status }) => status === "gap"), ...coverage.deleted].map(
    ({ path, gaps }) =>
      html`<li><p><code>${shorten(path, 200)}</code></p><p>${gaps.slice(-1).map(gapLine)}</p></li>`,
  );
  const title = `${count(items.length, "file")} ${items.length === 1 ? "has" : "have"} a change that did not pass review`;
  return group("gaps", "note", title, items, GAPS_HREF);
}

function attentionSection({ evidence, links, attention, coverage }: Overview): Markup {
  const [blocked = [], others = []] = [true, false].map((wanted) =>
    newestFirst(attention.filter(({ isDelivery }) => isDelivery === wanted))
      .sort((left, right) => left.rank - right.rank)
      .map(({ item }) => item),
  );
  const problems = evidence.audit.problems.map((problem) => problemItem(problem, links));
  const blockedTitle = `${amount(blocked.length)} ${blocked.length === 1 ? "delivery is" : "deliveries are"} blocked now`;
  const othersTitle = `${count(others.length, "other review")} ${others.length === 1 ? "does" : "do"} not pass`;
  const groups = [
    group("blocked", "bad", blockedTitle, blocked, listHref("deliveries", { standing: "blocked" })),
    group(
      "problems",
      "bad",
      `The audit found ${count(problems.length, "problem")}`,
      problems,
      "audit.html#problems",
    ),
    group(
      "missing",
      "note",
      "Evidence that this clone lacks",
      missingItems(evidence, links),
      "audit.html#missing",
      missingAdvice(evidence),
    ),
    group("others", "note", othersTitle, others, listHref("records", { stops: "other work" })),
    gapGroup(coverage),
  ];
  const calm = notice(
    "good",
    "Nothing.",
    "No delivery is blocked, the audit passed, and no evidence is known to be missing.",
  );
  return section("Needs attention", groups.some(Boolean) ? groups : calm, "attention");
}

function figures(
  { evidence, coverage, deliveries, findings }: Overview,
  { mayLackEvidence }: SiteFrame,
): Markup {
  const figure = (name: string, value: Part, detail: Part, tone?: Tone): Markup =>
    html`<li class="card ${tone}"><span>${name}</span><strong>${value}</strong> <small>${detail}</small></li>`;
  const total = (list: "deliveries" | "findings", values: Record<string, string>, noun?: string): Markup =>
    counted(rowsWith({ deliveries, findings }[list], values).length, list, values, noun);
  const open = { state: "open" };
  const { ok, problems, records } = evidence.audit;
  const gaps = coverage ? coverage.totals.gap + coverage.deleted.length : 0;
  return html`<ul class="figures">
    ${figure(mayLackEvidence ? "Deliveries that this clone counts" : "Deliveries", total("deliveries", {}), total("deliveries", { passes: "yes" }, "passing"))}
    ${figure("Open findings", total("findings", open), [total("findings", { ...open, weight: "blocker" }, "blocking"), ", ", total("findings", { ...open, weight: "debt" }, "debt")])}
    ${
      coverage
        ? figure(
            "Coverage",
            gaps > 0
              ? counted(gaps, "files", { gap: "yes" }, gaps === 1 ? "gap" : "gaps")
              : html`<a href="coverage.html">No gap</a>`,
            [
              "in ",
              counted(
                coverage.files.length,
                "files",
                { shipped: "yes" },
                coverage.files.length === 1 ? "file" : "files",
              ),
            ],
            gaps > 0 ? "bad" : "good",
          )
        : figure("Coverage", html`<a href="coverage.html">Unknown</a>`, null)
    }
    ${figure("Audit", html`<a href="audit.html">${ok ? "Passed" : "Failed"}</a>`, html`<a href="audit.html">${ok ? `${amount(records)} checked` : count(problems.length, "problem")}</a>`, ok ? "good" : "bad")}</ul>`;
}

function originLine({ commit, branch, madeAt, fetchedAt }: Origin): Markup {
  const from = commit && html` from commit <code>${shortHash(commit)}</code>${branch && ` of ${branch}`}`;
  return html`<p class="lead">Made at ${time(madeAt.toISOString())}${from}.
    ${fetchedAt && html`Reviews from other clones were last fetched at ${time(fetchedAt.toISOString())}.`}</p>`;
}

const FIRST_STEP = html`<section class="card first-step"><h2>No review is on record here yet</h2>
  <p>On a branch with a committed change, have an agent review it, and then make this site again:</p>
  <pre><code>${spell("run", { with: "claude" })}</code></pre>
  <p class="faint">For other agents, see <code>${spell("run", { help: true })}</code>.
  If your team has reviews already, fetch them with <code>${spell("sync", { "no-push": true })}</code>.</p></section>`;

export function frontPage(site: SiteFrame, overview: Overview): string {
  const { origin, records, deliveries, findings } = overview;
  const isEmpty = records.length === 0;
  const isInDoubt = site.auditProblems > 0 || site.mayLackEvidence;
  const all = html`<p class="bar">${counted(records.length, "records", {}, records.length === 1 ? "record" : "records in all")}</p>`;
  return page(site, { title: site.name, scripts: ["front.js"] }, [
    html`<h1>${site.name}</h1>`,
    originLine(origin),
    (!isEmpty || isInDoubt) && attentionSection(overview),
    isEmpty
      ? FIRST_STEP
      : [
          section("Totals", figures(overview, site)),
          deliveries.length + findings.length > 0 &&
            html`<div class="charts">${findingChart(findings)}${deliveryChart(deliveries)}</div>`,
          section(
            "Newest records",
            html`<div class="card flush">${rowTable(RECORD_LIST, records.slice(0, MOST_ITEMS))}${all}</div>`,
            "records",
          ),
        ],
  ]);
}
