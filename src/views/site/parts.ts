// What more than one page shows.

import type { FindingState } from "../../gate/rules/finding-state.js";
import { isOpenBlocker } from "../../gate/rules/judged-finding.js";
import { STATE_WORDS } from "../../gate/words.js";
import { isoToMinute } from "../../records/time.js";
import { textBlocks } from "../../util/fences.js";
import { CODE_SPAN } from "../../util/markdown.js";
import { html, type Markup, type Part } from "./html.js";
import { badgeWords } from "./words.js";

export type Tone = "good" | "note" | "bad" | "quiet";

export interface Badge {
  /** Its value in a list's address. */
  key: string;
  tone: Tone;
}

export function amount(number: number): string {
  return number.toLocaleString("en-US");
}

export function pill(text: string, tone: Tone): Markup {
  return html`<span class="badge ${tone}">${text}</span> `;
}

export function badge({ key, tone }: Badge): Markup {
  return pill(badgeWords(key), tone);
}

export function day(iso: string): Markup {
  return html`<time datetime="${iso}">${iso.slice(0, 10)}</time>`;
}

export function time(iso: string): Markup {
  if (iso === "") return html`undated`;
  return html`<time datetime="${iso}">${isoToMinute(iso)} UTC</time>`;
}

const CODE_SPANS = new RegExp(`(${CODE_SPAN})`);

function withCode(text: string, show: (span: string) => string): Markup {
  // Each match gives the span and then its opening backticks.
  const pieces = text.split(CODE_SPANS);
  const parts = pieces.map((piece, at) =>
    at % 3 === 0 ? piece : at % 3 === 1 && html`<code>${show(piece)}</code>`,
  );
  return html`<span class="prose">${parts}</span>`;
}

/** One of our own sentences, with its commands set as code. It may quote users' text. */
export function message(text: string): Markup {
  return withCode(text, (span) => /^`((?:review-report|git) .*)`$/.exec(span)?.[1] ?? span);
}

/** Users' text on one line. A backtick may be a part of their code, so none is dropped. */
export function phrase(text: string): Markup {
  return withCode(text, (span) => span);
}

/** Users' text, with its fenced code in blocks. */
export function prose(text: string): Markup {
  const blocks = textBlocks(text).map((block) =>
    "code" in block
      ? html`<pre><code>${block.code}</code></pre>`
      : block.lines.some(Boolean) && phrase(block.lines.join("\n")),
  );
  return html`${blocks}`;
}

export function codeText(text: string | null | undefined): Part {
  return text && html`<code>${text}</code>`;
}

/** Named values. One that is absent is left out. */
export function facts(rows: readonly (readonly [name: string, value: Part])[]): Markup {
  const present = rows.filter(([, value]) => value !== null && value !== undefined && value !== false);
  return html`<dl class="facts">${present.map(([name, value]) => html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>`;
}

/** Nothing when there are no items. */
export function plainList(items: readonly Part[] = []): Part {
  return items.length > 0 && html`<ul class="plain">${items.map((item) => html`<li>${item}</li>`)}</ul>`;
}

/** The first few items, and the rest behind a fold that opens without JavaScript. */
export function foldedList(items: readonly Part[], shown: number, others = "more"): Part {
  const rest = items.slice(shown);
  return (
    items.length > 0 && [
      plainList(items.slice(0, shown)),
      rest.length > 0 &&
        html`<details class="rest"><summary>and ${amount(rest.length)} ${others}</summary>${plainList(rest)}</details>`,
    ]
  );
}

export function section(title: string, body: Part, id?: string): Markup {
  return html`<section ${id && html`id="${id}"`}><h2>${title}</h2>${body}</section>`;
}

export function notice(tone: Tone, title: Part, body: Part): Markup {
  return html`<div class="notice ${tone}"><strong>${title}</strong> ${body}</div>`;
}

/** A table whose first column names each row. On a phone each cell shows its column's name. */
export function figureTable(header: readonly string[], rows: readonly (readonly Part[])[]): Markup {
  const row = ([name, ...cells]: readonly Part[]): Markup =>
    html`<tr><th scope="row">${name}</th>${cells.map((cell, at) => html`<td data-label="${header[at + 1]}">${cell}</td>`)}</tr>`;
  return html`<div class="card flush"><table class="grid">
    <thead><tr>${header.map((text) => html`<th scope="col">${text}</th>`)}</tr></thead>
    <tbody>${rows.map(row)}</tbody></table></div>`;
}

/** The first characters of a record's SHA-256 name its page. */
export function recordId(sha256: string): string {
  return sha256.slice(0, 16);
}

/** From the top folder. */
export function findingHref(reportSha256: string, id: string): string {
  return `records/${recordId(reportSha256)}.html#finding-${id}`;
}

export function severityMark(severity: string): Markup {
  return html`<span class="severity ${severity}">${severity}</span> `;
}

export interface FindingNow {
  state: FindingState;
  blocking: boolean;
  not_counted?: string | undefined;
}

/** A blocker in a report that does not count stops no merge. */
export function blocksNow(finding: FindingNow): boolean {
  return isOpenBlocker(finding) && !finding.not_counted;
}

/** Only what blocks now looks like a blocker. */
export function stateBadge({ state, blocking, not_counted }: FindingNow): Markup {
  if (state !== "open")
    return pill(STATE_WORDS[state], state === "fixed" || state === "removed" ? "good" : "quiet");
  if (not_counted) return pill("open, does not count", "quiet");
  return blocking ? pill("open, blocking", "bad") : pill("open, can wait", "note");
}
