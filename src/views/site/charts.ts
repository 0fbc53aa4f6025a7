import { LENS_TITLES, SEVERITIES } from "../../records/findings.js";
import { MAX_REVIEWS } from "../../util/limits.js";
import { count } from "../../util/text.js";
import { html, type Markup } from "./html.js";
import { OUTCOMES } from "./lists/deliveries.js";
import { asChoices, counted, type ListName, type ListRow, listHref } from "./lists/list.js";
import { amount } from "./parts.js";

type Values = Record<string, string>;

/** A chart counts a list's own rows, so each part of it links to exactly what it counts. */
interface Chart {
  title: string;
  caption: string;
  list: ListName;
  /** What every row that it counts has. */
  within: Values;
  /** A filter's name, and the title of each of its values. A series' value is also its colour's class. */
  bars: [name: string, titles: Values];
  series: [name: string, titles: Values];
}

export function rowsWith(rows: readonly ListRow[], wanted: Values): ListRow[] {
  const pairs = Object.entries(wanted);
  return rows.filter(({ values }) => pairs.every(([name, value]) => [values[name]].flat().includes(value)));
}

/** One bar. `longest` is the number that fills it. */
export function stackedBar(
  parts: readonly { name: string; title: string; size: number; href: string }[],
  longest: number,
): Markup {
  const percent = (number: number): string => `${((100 * number) / Math.max(longest, 1)).toFixed(2)}%`;
  let start = 0;
  const drawn = parts
    .filter(({ size }) => size > 0)
    .map(({ name, title, size, href }) => {
      const text = `${amount(size)} ${title}`;
      start += size;
      return html`<a href="${href}" aria-label="${text}"><title>${text}</title><rect class="${name}" x="${percent(start - size)}" width="${percent(size)}" height="100%"></rect></a>`;
    });
  return html`<svg class="stack">${drawn}</svg>`;
}

function chart(all: readonly ListRow[], { title, caption, list, within, bars, series }: Chart): Markup {
  const rows = rowsWith(all, within);
  const [[barName, barTitles], [seriesName, seriesTitles]] = [bars, series];
  // A finding that several lenses raised is in each one's bar.
  const byBar = new Map(Object.keys(barTitles).map((bar) => [bar, rowsWith(rows, { [barName]: bar })]));
  const longest = Math.max(...[...byBar.values()].map(({ length }) => length));
  const lines = Object.entries(barTitles).map(([bar, label]) => {
    const [own, values] = [byBar.get(bar) ?? [], { ...within, [barName]: bar }];
    const parts = Object.entries(seriesTitles).map(([name, text]) => ({
      name,
      title: text,
      size: rowsWith(own, { [seriesName]: name }).length,
      href: listHref(list, { ...values, [seriesName]: name }),
    }));
    return html`<tr><th scope="row">${label}</th><td>${stackedBar(parts, longest)}</td><td>${counted(own.length, list, values)}</td></tr>`;
  });
  const legend = Object.entries(seriesTitles).map(([name, text]) => {
    const values = { ...within, [seriesName]: name };
    return html`<li class="${name}">${counted(rowsWith(rows, values).length, list, values, text)}</li>`;
  });
  return html`<section class="card chart"><h2>${title}</h2><p class="faint">${caption}</p>
    <table aria-label="${title}">${lines}</table><ul class="legend">${legend}</ul></section>`;
}

export function findingChart(findings: readonly ListRow[]): Markup {
  return chart(findings, {
    title: "Open findings by lens and severity",
    caption: "Each counts once, however many reviews repeat it.",
    list: "findings",
    within: { state: "open" },
    bars: ["lens", LENS_TITLES],
    series: ["severity", asChoices(SEVERITIES)],
  });
}

export function deliveryChart(deliveries: readonly ListRow[]): Markup {
  // An approval uses no review.
  const used = Array.from({ length: MAX_REVIEWS + 1 }, (_, number) => String(number)).filter(
    (reviews) => reviews !== "0" || rowsWith(deliveries, { reviews }).length > 0,
  );
  return chart(deliveries, {
    title: "Reviews used per change",
    caption: `A change gets at most ${MAX_REVIEWS}.`,
    list: "deliveries",
    within: {},
    bars: ["reviews", asChoices(used, (number) => count(Number(number), "review"))],
    series: ["outcome", OUTCOMES],
  });
}
