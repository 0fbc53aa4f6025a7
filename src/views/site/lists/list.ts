// Every list is one page that `templates/site/list.js` filters, with plain pages for a browser that runs no script.

import { compareUtf8 } from "../../../util/paths.js";
import { foldText, jsonLine, printable } from "../../../util/text.js";
import type { SiteFolder } from "../folder.js";
import { type PageHead, page, type SiteFrame } from "../frame.js";
import { html, type Markup, type Part } from "../html.js";
import { amount } from "../parts.js";

export type ListName = "deliveries" | "findings" | "records" | "files";

export interface ListFilter {
  /** Its name in the address. */
  name: string;
  label: string;
  /** Default: a choice among `known` and whatever else the rows have. */
  input?: "path" | "since" | "until";
  /** In order, each with its title. */
  known?: Record<string, string>;
  /** Only links set it, so it shows only while it is set. */
  isExtra?: boolean;
}

export interface ListRow {
  /** The `th` and `td` elements. */
  cells: Markup;
  /** By a filter's name. `time` is for the dates. */
  values: Record<string, string | readonly string[]>;
  /** Values that must hold together, such as the lens and the severity of one finding. */
  among?: Record<string, string>[];
  /** All that a search looks through. */
  text: string;
}

export interface ListSpec extends Pick<PageHead, "title" | "tab"> {
  name: ListName;
  lead: string;
  /** For one row, and for any other number. */
  nouns: [string, string];
  order: string;
  columns: readonly string[];
  placeholder: string;
  filters: readonly ListFilter[];
}

const PLAIN_ROWS = 200;
const NOT_NAMED = "(not named)";

export const DATE_FILTERS: ListFilter[] = [
  { name: "since", label: "From", input: "since" },
  { name: "until", label: "To", input: "until" },
];

export function asChoices(
  values: readonly string[],
  title = (value: string): string => value,
): Record<string, string> {
  return Object.fromEntries(values.map((value) => [value, title(value)]));
}

/** A reviewer's name as a filter's value. */
export function reviewerValue(name: string | null): string {
  return name === null ? NOT_NAMED : foldText(name);
}

/** A search is for words, so each is kept once. */
export function searchText(value: unknown): string {
  const textsIn = (part: unknown): string[] => {
    if (typeof part === "string") return [part];
    return typeof part === "object" && part !== null ? Object.values(part).flatMap(textsIn) : [];
  };
  return [...new Set(foldText(textsIn(value).join(" ")).split(/\s+/))].join(" ");
}

/** The address of a list's rows that have these values, from the top folder. */
export function listHref(name: ListName, values: Record<string, string> = {}): string {
  const filters = new URLSearchParams(
    Object.entries(values).map(([key, value]): [string, string] => [key, printable(value)]),
  );
  return `${name}.html${filters.size > 0 ? `#${filters}` : ""}`;
}

/** A number that links to the rows that it counts. */
export function counted(
  number: number,
  name: ListName,
  values: Record<string, string> = {},
  noun = "",
): Markup {
  const text = `${amount(number)}${noun && ` ${noun}`}`;
  return number === 0
    ? html`<span class="faint">${text}</span>`
    : html`<a class="total" href="${listHref(name, values)}">${text}</a>`;
}

export function newestFirst<T extends Pick<ListRow, "values">>(rows: readonly T[]): T[] {
  // Reversed first, so that those of one second also come newest first.
  return rows
    .toReversed()
    .sort((left, right) => compareUtf8(String(right.values.time), String(left.values.time)));
}

function valuesOf({ values }: ListRow, name: string): string[] {
  return [values[name] ?? []].flat().map(printable);
}

function control({ name, label, input, known = {}, isExtra }: ListFilter, rows: readonly ListRow[]): Markup {
  const field = (element: Markup): Markup =>
    html`<label ${isExtra && html`class="extra" hidden`}><span>${label}</span>${element}</label>`;
  if (input)
    return field(
      html`<input name="${name}" data-match="${input}" type="${input === "path" ? "text" : "date"}">`,
    );
  const others = [...new Set(rows.flatMap((row) => valuesOf(row, name)))].filter(
    (value) => !Object.hasOwn(known, value),
  );
  const options = [...Object.entries(known), ...others.sort(compareUtf8).map((value) => [value, value])].map(
    ([value, title]) => html`<option value="${value}">${title}</option>`,
  );
  return field(html`<select name="${name}"><option value="">All</option>${options}</select>`);
}

export function rowTable({ name, columns }: ListSpec, rows: readonly ListRow[] | "scripted"): Markup {
  const body =
    rows === "scripted"
      ? html`<tbody id="rows"></tbody>`
      : html`<tbody>${rows.map(({ cells }) => html`<tr>${cells}</tr>`)}</tbody>`;
  return html`<table class="list ${name}"><thead><tr>${columns.map((text) => html`<th scope="col">${text}</th>`)}</tr></thead>${body}</table>`;
}

function plainPage(spec: ListSpec, rows: readonly ListRow[], number: number): Markup {
  const pages = Math.max(1, Math.ceil(rows.length / PLAIN_ROWS));
  const link = (to: number, text: string): Part =>
    to >= 1 && to <= pages
      ? html`<a href="${spec.name}${to > 1 ? `-${to}` : ""}.html">${text}</a>`
      : html`<span></span>`;
  return html`<section class="card flush">
    <p class="bar">All ${amount(rows.length)}, ${spec.order}. Searching and filtering need JavaScript.</p>
    ${rowTable(spec, rows.slice((number - 1) * PLAIN_ROWS, number * PLAIN_ROWS))}
    ${pages > 1 && html`<nav class="bar pages" aria-label="Pages">${link(number - 1, "Previous")}<span>Page ${number} of ${pages}</span>${link(number + 1, "Next")}</nav>`}
    </section>`;
}

function scriptedList(spec: ListSpec, rows: readonly ListRow[]): Markup {
  const { name, nouns, order, placeholder, filters } = spec;
  return html`<section id="list" class="card flush" hidden
    data-texts="assets/${name}-search.js" data-one="${nouns[0]}" data-many="${nouns[1]}" data-order="${order}">
    <form id="filters" role="search" autocomplete="off">
    <input type="search" name="q" aria-label="Search" placeholder="${placeholder}" aria-keyshortcuts="/">
    <details id="more"><summary>Filters</summary><div>${filters.map((filter) => control(filter, rows))}</div></details></form>
    <div class="bar"><p id="matches" role="status"></p><button type="button" id="clear" hidden>Clear filters</button></div>
    <p id="unknown" class="notice note" role="alert" hidden></p>
    ${rowTable(spec, "scripted")}
    <nav class="bar pages" id="pages" aria-label="Pages" hidden><button type="button" id="newer">Previous</button>
    <span id="place"></span><button type="button" id="older">Next</button></nav></section>`;
}

/** A page on `file://` may load a script, but not fetch JSON. Browsers parse JSON text faster than a literal. */
function dataScript(name: string, value: unknown): string {
  return `self.${name} = JSON.parse(${jsonLine(JSON.stringify(value))});\n`;
}

export function writeList(
  folder: SiteFolder,
  site: SiteFrame,
  spec: ListSpec,
  rows: readonly ListRow[],
): void {
  const { name, title, tab, lead } = spec;
  const data = rows.map((row) => ({
    html: row.cells.source,
    values: Object.fromEntries(Object.keys(row.values).map((key) => [key, valuesOf(row, key)])),
    among: row.among,
  }));
  folder.write(`assets/${name}.js`, dataScript("listRows", data));
  folder.write(
    `assets/${name}-search.js`,
    dataScript(
      "listTexts",
      rows.map(({ text }) => text),
    ),
  );
  const heading = html`<h1>${title}</h1><p class="lead about-list">${lead}</p>`;
  const body = [heading, scriptedList(spec, rows), html`<noscript>${plainPage(spec, rows, 1)}</noscript>`];
  folder.write(`${name}.html`, page(site, { title, tab, scripts: [`${name}.js`, "list.js"] }, body));
  for (let number = 2; (number - 1) * PLAIN_ROWS < rows.length; number++)
    folder.write(
      `${name}-${number}.html`,
      page(site, { title, tab }, [heading, plainPage(spec, rows, number)]),
    );
}
