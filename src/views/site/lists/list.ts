// Every list is one page that `templates/site/list.js` filters, with plain pages for a browser that runs no script.

import type { StoredRecord } from "../../../ledger/read/store.js";
import { verifiedName } from "../../../ledger/trust.js";
import { compareUtf8, foldersAbove } from "../../../util/paths.js";
import { capitalised, foldText, jsonLine, printable, SELF_REPORTED, shorten } from "../../../util/text.js";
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
  /** The title of a value that `known` lacks. Default: the value. */
  titleOf?: (value: string) => string;
  /** Only links set it, so it shows only while it is set. */
  isExtra?: boolean;
}

export interface ListColumn {
  title: string;
  /** Its name in the address, and what the rising and the falling order are called. */
  sort?: [name: string, rising: string, falling: string];
}

export interface ListRow {
  /** The `th` and `td` elements. */
  cells: Markup;
  /** By a filter's name. `time` is for the dates. */
  values: Record<string, string | readonly string[]>;
  /** Values that must hold together, such as the lens and the severity of one finding. */
  among?: Record<string, string>[];
  /** By a sort's name. */
  ranks: Record<string, string | number>;
  /** All that a search looks through. */
  text: string;
}

export interface ListSpec extends Pick<PageHead, "title" | "tab"> {
  name: ListName;
  lead: string;
  /** For one row, and for any other number. */
  nouns: [string, string];
  order: string;
  columns: readonly ListColumn[];
  placeholder: string;
  filters: readonly ListFilter[];
}

const PLAIN_ROWS = 200;
const MOST_SUGGESTED = 200;
const NOT_NAMED = "(not named)";

/** `what` says which of a row's dates they are about. */
export function dateFilters(what: string): ListFilter[] {
  return [
    { name: "since", label: `${what} from`, input: "since" },
    { name: "until", label: `${what} up to`, input: "until" },
  ];
}

export const PATH_FILTER: ListFilter = { name: "file", label: "File or folder", input: "path" };

/** A column that sorts by its text. */
export function byText(title: string, name: string): ListColumn {
  return { title, sort: [name, `${title}, A to Z`, `${title}, Z to A`] };
}

export function asChoices(
  values: readonly string[],
  title = (value: string): string => value,
): Record<string, string> {
  return Object.fromEntries(values.map((value) => [value, title(value)]));
}

/** Who signed a record, or that nobody did. Nothing where the repository has no signers. */
export function signerNote(entry: Pick<StoredRecord, "trust"> | undefined): Part {
  if (!entry?.trust) return null;
  const signer = verifiedName(entry);
  return html`<p class="faint">${signer ? `signed by ${shorten(signer, 80)}` : SELF_REPORTED}</p>`;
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

export function newestFirst<T extends Pick<ListRow, "ranks">>(rows: readonly T[]): T[] {
  // Reversed first, so that those of one second also come newest first.
  return rows
    .toReversed()
    .sort((left, right) => compareUtf8(String(right.ranks.latest), String(left.ranks.latest)));
}

function valuesOf({ values }: ListRow, name: string): string[] {
  return [values[name] ?? []].flat().map(printable);
}

function control(filter: ListFilter, rows: readonly ListRow[]): Markup {
  const { name, label, input, known = {}, titleOf = String, isExtra } = filter;
  const field = (element: Markup): Markup =>
    html`<label ${isExtra && html`class="extra" hidden`}><span>${label}</span>${element}</label>`;
  if (input === "path") {
    const folders = [...foldersAbove(rows.flatMap((row) => valuesOf(row, name)))].sort(compareUtf8);
    return field(html`<input name="${name}" data-match="path" type="text" list="folders">
      <datalist id="folders">${folders.slice(0, MOST_SUGGESTED).map((folder) => html`<option value="${folder}"></option>`)}</datalist>`);
  }
  if (input) return field(html`<input name="${name}" data-match="${input}" type="date">`);
  const others = [...new Set(rows.flatMap((row) => valuesOf(row, name)))].filter(
    (value) => !Object.hasOwn(known, value),
  );
  const options = [
    ...Object.entries(known),
    ...others.sort(compareUtf8).map((value) => [value, titleOf(value)]),
  ].map(([value, title]) => html`<option value="${value}">${title}</option>`);
  return field(html`<select name="${name}"><option value="">All</option>${options}</select>`);
}

export function rowTable({ name, columns }: ListSpec, rows: readonly ListRow[] | "scripted"): Markup {
  const body =
    rows === "scripted"
      ? html`<tbody id="rows"></tbody>`
      : html`<tbody>${rows.map(({ cells }) => html`<tr>${cells}</tr>`)}</tbody>`;
  const heading = ({ title, sort }: ListColumn): Markup =>
    html`<th scope="col">${sort && rows === "scripted" ? html`<button type="button" data-sort="${sort[0]}">${title}</button>` : title}</th>`;
  return html`<table class="list ${name}"><thead><tr>${columns.map(heading)}</tr></thead>${body}</table>`;
}

/** A phone shows no headings, so every order can be chosen here too. */
function sortControl({ columns, order }: ListSpec): Markup {
  const options = columns.map(
    ({ sort }) =>
      sort &&
      html`<option value="${sort[0]}">${sort[1]}</option><option value="-${sort[0]}">${sort[2]}</option>`,
  );
  return html`<label><span>Sort</span><select name="sort"><option value="">${capitalised(order)}</option>${options}</select></label>`;
}

function plainPage(spec: ListSpec, rows: readonly ListRow[], number: number): Markup {
  const pages = Math.max(1, Math.ceil(rows.length / PLAIN_ROWS));
  const link = (to: number, text: string): Part =>
    to >= 1 && to <= pages
      ? html`<a href="${spec.name}${to > 1 ? `-${to}` : ""}.html">${text}</a>`
      : html`<span></span>`;
  return html`<section class="card flush">
    <p class="bar">All ${amount(rows.length)}, ${spec.order}. Searching, filtering and sorting need JavaScript.</p>
    ${rowTable(spec, rows.slice((number - 1) * PLAIN_ROWS, number * PLAIN_ROWS))}
    ${pages > 1 && html`<nav class="bar pages" aria-label="Pages">${link(number - 1, "Previous")}<span>Page ${number} of ${pages}</span>${link(number + 1, "Next")}</nav>`}
    </section>`;
}

function scriptedList(spec: ListSpec, rows: readonly ListRow[]): Markup {
  const { name, nouns, placeholder, filters } = spec;
  return html`<section id="list" class="card flush" hidden
    data-texts="assets/${name}-search.js" data-one="${nouns[0]}" data-many="${nouns[1]}">
    <form id="filters" role="search" autocomplete="off">
    <div class="find"><input type="search" name="q" aria-label="Search" placeholder="${placeholder}" aria-keyshortcuts="/">${sortControl(spec)}</div>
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
    ranks: row.ranks,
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
