import type { AuditResult } from "../../audit/result.js";
import { recordLabel } from "../../browse/timeline.js";
import { LENS_TITLES, LENSES, SEVERITIES } from "../../record/findings.js";
import { sortedUnique } from "../../support/paths.js";
import { capitalised, shorten } from "../../support/text.js";
import { charts, type Tally } from "./charts.js";
import { page } from "./frame.js";
import { html, type Markup, type Part } from "./html.js";
import { amount, type Badge, badgesOf } from "./parts.js";
import type { SiteRecord } from "./record-page.js";

/** What the list's script knows of a record. */
export interface ListRow {
  id: string;
  lineage: string;
  label: string;
  gate: string;
  subject: string;
  time: string;
  reviewer: string;
  headline: string;
  badges: Badge[];
  /** Each `lens severity` that some finding has. */
  findings: string[];
}

export interface Listed {
  row: ListRow;
  /** All that a search looks through, in lower case. */
  text: string;
}

function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

export function listed(record: SiteRecord): Listed {
  const { authority, annex, findings } = record;
  const failedAudit: Badge[] =
    record.audit.problems.length > 0 ? [{ text: "audit failed", tone: "bad" }] : [];
  const row = {
    id: record.id,
    lineage: record.lineagePage,
    label: capitalised(recordLabel(record)),
    gate: record.gate,
    subject: shorten(record.subject ?? record.path, 200),
    time: record.reviewed_at,
    reviewer: shorten(record.reviewer ?? "", 80),
    headline: record.headline === record.verdict ? "" : shorten(record.headline, 120),
    badges: [...badgesOf(record), ...failedAudit],
    findings: sortedUnique(findings.map(({ lens, severity }) => `${lens} ${severity}`)),
  };
  const texts = textsIn([
    [record.subject, record.reviewer, record.path, record.sha256, record.headline, row.label],
    row.badges.map(({ text }) => text),
    findings.map(({ id, location, impact, evidence, action }) => [id, location, impact, evidence, action]),
    [authority?.normalized_target.inclusive_scope, annex?.summary, annex?.lens_notes],
    authority && "result" in authority && authority.result,
  ]);
  // A search is for words, so each is kept once.
  const distinct = new Set(texts.join(" ").normalize("NFC").toLowerCase().split(/\s+/));
  return { row, text: [...distinct].join(" ") };
}

function select(name: string, label: string, values: readonly string[], texts = values): Markup {
  const options = values.map((value, index) => html`<option value="${value}">${texts[index]}</option>`);
  return html`<label><span>${label}</span><select name="${name}"><option value="">All</option>${options}</select></label>`;
}

function filters(rows: readonly ListRow[]): Markup {
  return html`<form id="filters" role="search">
    <label class="search"><span>Search</span>
    <input type="search" name="q" placeholder="Goal, file, finding or hash" aria-keyshortcuts="/" autocomplete="off"></label>
    ${select("gate", "Kind", sortedUnique(rows.map(({ gate }) => gate)))}
    ${select("verdict", "Verdict", sortedUnique(rows.flatMap(({ badges }) => badges.map(({ text }) => text))))}
    ${select("lens", "Lens", LENSES, Object.values(LENS_TITLES))}
    ${select("severity", "Severity", SEVERITIES)}
    <label><span>From</span><input type="date" name="since"></label>
    <label><span>To</span><input type="date" name="until"></label></form>`;
}

function auditFigure({ ok, problems, warnings }: AuditResult): Part {
  const detail = [
    ...(ok ? [] : [`${amount(problems.length)} to mend`]),
    ...(warnings.length > 0 ? ["with warnings"] : []),
  ];
  return html`<li class="card ${ok ? "good" : "bad"}"><span>Audit</span>
    <a href="audit.html"><strong>${ok ? "Passed" : "Failed"}</strong></a> <small>${detail.join(", ")}</small></li>`;
}

/** `rows` are newest first. */
export function listPage(site: string, rows: readonly ListRow[], tally: Tally, audit: AuditResult): string {
  const figure = (name: string, value: number, detail?: string): Markup =>
    html`<li class="card"><span>${name}</span><strong>${amount(value)}</strong> <small>${detail}</small></li>`;
  const [first, last] = [rows.findLast(({ time }) => time), rows[0]].map((row) => row?.time.slice(0, 10));
  const span = first === last ? `Records of ${first}` : `Records from ${first} to ${last}`;
  return page({ site, title: site, root: "", scripts: ["records.js", "list.js"] }, [
    html`<h1>${site}</h1><p class="lead">${rows.length === 0 ? "No record yet" : first && span}</p>
      <ul class="figures">${figure("Records", rows.length)}
      ${figure("Deliveries", tally.deliveries, `with ${amount(tally.passing)} passing`)}
      ${figure("Findings", tally.findings)}${auditFigure(audit)}</ul>`,
    charts(tally),
    html`<section id="records" class="card flush" aria-label="Records">${filters(rows)}
      <noscript><p class="needs-script">The list needs JavaScript. The pages in <code>lineages/</code> and <code>records/</code> do not.</p></noscript>
      <div class="bar"><p id="matches" role="status"></p>
      <button type="button" id="clear" hidden>Clear filters</button></div>
      <table class="list"><thead><tr><th scope="col">Subject</th><th scope="col">Record</th>
      <th scope="col">Verdict</th><th scope="col">Reviewer</th><th scope="col">Time (UTC)</th></tr></thead>
      <tbody id="rows"></tbody></table>
      <nav class="bar" id="pages" aria-label="Pages" hidden><button type="button" id="newer">Newer</button>
      <span id="place"></span><button type="button" id="older">Older</button></nav></section>`,
  ]);
}
