import type { ReleaseCoverage } from "../../../audit/coverage/coverage.js";
import { SEVERITIES } from "../../../records/findings.js";
import { kindOf } from "../../../records/registry.js";
import { capitalised, count, shorten, shortHash } from "../../../util/text.js";
import { deliveryChart, findingChart, rowsWith } from "../charts.js";
import type { SiteEvidence } from "../evidence.js";
import { asOfWords, page, type SiteFrame } from "../frame.js";
import { html, type Markup, type Part } from "../html.js";
import type { SiteLineage } from "../lineage.js";
import type { RecordLinks } from "../links.js";
import { gapList } from "../lists/files.js";
import { counted, type ListRow, listHref, newestFirst, rowTable } from "../lists/list.js";
import { headlineBeside, RECORD_LIST } from "../lists/records.js";
import { amount, badge, message, notice, plainList, section, type Tone, time } from "../parts.js";
import { neededWords } from "./approvals.js";
import { missingAdvice, missingItems, problemItem } from "./audit.js";
import { blockerList } from "./blockers.js";
import { FIRST_STEP } from "./first-step.js";

/** A lineage that needs attention. */
export interface AttentionItem {
  ranks: { latest: string };
  item: Markup;
  group: "blocked" | "approvals" | "others";
  /** The place of its worst blocker's severity, 0 being critical. */
  rank: number;
}

/** Where the site was made. */
export interface Origin {
  commit: string | null;
  branch: string | null;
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

/** A delivery that is blocked or waits for approvals, or any other lineage whose newest verdict does not pass. The audit speaks of the damaged ones. */
export function attentionOf(lineage: SiteLineage): AttentionItem[] {
  const { id, title, badges, blockers, newest, isDelivery, approvals } = lineage;
  const isWaiting = badges.some(({ key }) => key === "needs approval");
  if (!newest || !(lineage.isStopped || isWaiting)) return [];
  const { record } = newest.entry;
  const said = (record && kindOf(record).feedback?.(record)) ?? capitalised(headlineBeside(newest));
  const needs = new Set(
    approvals?.rules
      .filter(({ more }) => more > 0)
      .map(
        (short) =>
          `${short.people.length > 0 ? `Approved by ${short.people.join(", ")}. ` : ""}Needs ${neededWords(short)}.`,
      ),
  );
  const why = isWaiting
    ? plainList([...needs])
    : blockerList(blockers, MOST_BLOCKERS) ||
      html`<p>${message(shorten(newest.advice, 300))}</p><p class="faint">${shorten(said, 200)}</p>`;
  const item = html`<li><p><strong><a href="lineages/${id}.html">${shorten(title, 200)}</a></strong> ${badges.map(badge)}
    <span class="faint"><a href="records/${newest.id}.html">${newest.label}</a>, ${time(newest.reviewed_at)}</span></p>${why}</li>`;
  const rank = Math.min(
    SEVERITIES.length,
    ...new Set(blockers.map(({ severity }) => SEVERITIES.indexOf(severity))),
  );
  return [
    {
      ranks: { latest: newest.reviewed_at },
      item,
      group: isWaiting ? "approvals" : isDelivery ? "blocked" : "others",
      rank,
    },
  ];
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

function gapGroup(coverage: ReleaseCoverage | null, { release }: SiteFrame): Part {
  if (!coverage || coverage.ok) return null;
  const items = [...coverage.files.filter(({ status }) => status === "gap"), ...coverage.deleted].map(
    ({ path, gaps }) => html`<li><p><code>${shorten(path, 200)}</code></p>${gapList(gaps, 1)}</li>`,
  );
  const title = `${count(items.length, "file")}${release ? ` of ${release}` : ""} ${items.length === 1 ? "has" : "have"} a change that did not pass review`;
  return group("gaps", "note", title, items, GAPS_HREF);
}

function attentionSection({ evidence, links, attention, coverage }: Overview, site: SiteFrame): Markup {
  const [blocked = [], waiting = [], others = []] = ["blocked", "approvals", "others"].map((wanted) =>
    newestFirst(attention.filter((one) => one.group === wanted))
      .sort((left, right) => left.rank - right.rank)
      .map(({ item }) => item),
  );
  const problems = evidence.audit.problems.map((problem) => problemItem(problem, links));
  const blockedTitle = `${amount(blocked.length)} ${blocked.length === 1 ? "change is" : "changes are"} blocked now`;
  const othersTitle = `${count(others.length, "other review")} ${others.length === 1 ? "does" : "do"} not pass`;
  const groups = [
    group("blocked", "bad", blockedTitle, blocked, listHref("deliveries", { standing: "blocked" })),
    group(
      "approvals",
      "note",
      `${count(waiting.length, "change")} ${waiting.length === 1 ? "is" : "are"} waiting for approval`,
      waiting,
      listHref("deliveries", { standing: "needs approval" }),
    ),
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
    gapGroup(coverage, site),
  ];
  const calm = notice(
    "good",
    "Nothing.",
    "No change is blocked, the audit passed, and no evidence is known to be missing.",
  );
  return section("Needs attention", groups.some(Boolean) ? groups : calm, "attention");
}

function figures(
  { evidence, coverage, deliveries, findings }: Overview,
  { mayLackEvidence, release }: SiteFrame,
): Markup {
  const figure = (name: string, value: Part, detail: Part, tone?: Tone): Markup =>
    html`<li class="card ${tone}"><span>${name}</span><strong>${value}</strong> <small>${detail}</small></li>`;
  const total = (list: "deliveries" | "findings", values: Record<string, string>, noun?: string): Markup =>
    counted(rowsWith({ deliveries, findings }[list], values).length, list, values, noun);
  const open = { state: "open" };
  const uncounted = { ...open, weight: "uncounted" };
  const covered = release === null ? "Coverage" : `Coverage of ${release}`;
  const { ok, problems, records } = evidence.audit;
  const gaps = coverage ? coverage.totals.gap + coverage.deleted.length : 0;
  return html`<ul class="figures">
    ${figure(mayLackEvidence ? "Changes that this clone counts" : "Changes", total("deliveries", {}), total("deliveries", { passes: "yes" }, "passing"))}
    ${figure("Open findings", total("findings", open), [total("findings", { ...open, weight: "blocker" }, "blocking"), ", ", total("findings", { ...open, weight: "debt" }, "can wait"), rowsWith(findings, uncounted).length > 0 && [", ", total("findings", uncounted, "not counted")]])}
    ${
      coverage
        ? figure(
            covered,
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
        : figure(covered, html`<a href="coverage.html">Unknown</a>`, null)
    }
    ${figure("Audit", html`<a href="audit.html">${ok ? "Passed" : "Failed"}</a>`, html`<a href="audit.html">${ok ? `${amount(records)} checked` : count(problems.length, "problem")}</a>`, ok ? "good" : "bad")}</ul>`;
}

function originLine({ commit, branch, fetchedAt }: Origin): Markup {
  return html`<p class="faint aside">${fetchedAt && html`Reviews from other clones were last fetched at ${time(fetchedAt.toISOString())}. `}
    ${commit && html`Made from ${branch && `${branch}, `}commit <code>${shortHash(commit)}</code>.`}</p>`;
}

export function frontPage(site: SiteFrame, overview: Overview): string {
  const { origin, records, deliveries, findings } = overview;
  const isEmpty = records.length === 0;
  const isInDoubt = site.auditProblems > 0 || site.mayLackEvidence;
  const all = html`<p class="bar">${counted(records.length, "records", {}, "in all")}</p>`;
  return page(site, { title: site.name, scripts: ["front.js"] }, [
    html`<h1>${site.name}</h1><p class="lead">${asOfWords(site)}</p>`,
    (!isEmpty || isInDoubt) && attentionSection(overview, site),
    isEmpty
      ? FIRST_STEP
      : [
          section("Totals", figures(overview, site)),
          deliveries.length + findings.length > 0 &&
            html`<div class="charts">${findingChart(findings)}${deliveryChart(deliveries)}</div>`,
          section(
            "Newest reports and decisions",
            html`<div class="card flush">${rowTable(RECORD_LIST, records.slice(0, MOST_ITEMS))}${all}</div>`,
            "records",
          ),
        ],
    originLine(origin),
  ]);
}
