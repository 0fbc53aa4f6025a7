import type { LineageView } from "../../browse/timeline.js";
import { LENS_TITLES, LENSES, SEVERITIES } from "../../record/findings.js";
import { MAX_REVIEWS } from "../../support/limits.js";
import { count } from "../../support/text.js";
import { html, type Markup } from "./html.js";
import { decidingRecord } from "./lineage-page.js";
import { amount } from "./parts.js";
import type { SiteRecord } from "./record-page.js";

const ENDINGS = {
  passed: "passed review",
  settled: "validated, approved or overridden",
  failing: "not passing",
};

interface Chart {
  title: string;
  caption: string;
  /** The label of each part of a bar, by its class. */
  series: Record<string, string>;
  bars: { key: string; label: Markup }[];
}

/** The ledger's totals, gathered one lineage at a time. */
export class Tally {
  deliveries = 0;
  passing = 0;
  findings = 0;
  private readonly cells = new Map<string, number>();

  add(view: LineageView, records: readonly SiteRecord[]): void {
    this.findings += view.findings.length;
    for (const { lens, severity } of view.findings) this.increment(lens, severity);
    if (!records.some(({ mode }) => mode === "delivery")) return;
    const deciding = decidingRecord(records);
    const byReview = deciding?.kind === "review-report" && !deciding.overridden;
    this.deliveries++;
    if (deciding?.passes) this.passing++;
    const ending = byReview ? "passed" : "settled";
    this.increment(String(view.review_count), deciding?.passes ? ending : "failing");
  }

  at(bar: string, series: string): number {
    return this.cells.get(`${bar} ${series}`) ?? 0;
  }

  private increment(bar: string, series: string): void {
    this.cells.set(`${bar} ${series}`, this.at(bar, series) + 1);
  }
}

function stackedBars(tally: Tally, { title, caption, series, bars }: Chart): Markup {
  const names = Object.keys(series);
  const sum = (bar: string, of = names): number => of.reduce((total, name) => total + tally.at(bar, name), 0);
  const longest = Math.max(1, ...bars.map(({ key }) => sum(key)));
  const percent = (number: number): string => `${((100 * number) / longest).toFixed(2)}%`;
  const rows = bars.map(({ key, label }) => {
    const present = names.filter((name) => tally.at(key, name) > 0);
    const describe = (name: string): string => `${amount(tally.at(key, name))} ${series[name]}`;
    const parts = present.map(
      (name, index) =>
        html`<rect class="${name}" x="${percent(sum(key, present.slice(0, index)))}" width="${percent(tally.at(key, name))}" height="100%"><title>${describe(name)}</title></rect>`,
    );
    return html`<tr><th scope="row">${label}</th>
      <td><svg role="img" aria-label="${present.map(describe).join(", ") || "none"}">${parts}</svg></td>
      <td>${amount(sum(key))}</td></tr>`;
  });
  return html`<section class="card chart"><h2>${title}</h2><p class="faint">${caption}</p>
    <table aria-label="${title}">${rows}</table>
    <ul class="legend">${names.map((name) => html`<li class="${name}">${series[name]}</li>`)}</ul></section>`;
}

export function charts(tally: Tally): Markup {
  const findings = stackedBars(tally, {
    title: "Findings by lens and severity",
    caption: "Each counts once, however many reviews repeat it.",
    series: Object.fromEntries(SEVERITIES.map((severity) => [severity, severity])),
    bars: LENSES.map((key) => ({ key, label: html`<a href="#lens=${key}">${LENS_TITLES[key]}</a>` })),
  });
  const reviews = stackedBars(tally, {
    title: "Reviews needed per delivery",
    caption: "Deliveries by the reviews used, and how they stand.",
    series: ENDINGS,
    bars: Array.from({ length: MAX_REVIEWS }, (_, index) => ({
      key: String(index + 1),
      label: html`${count(index + 1, "review")}`,
    })),
  });
  return html`<div class="charts">${findings}${reviews}</div>`;
}
