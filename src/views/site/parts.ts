// What more than one page shows.

import type { FindingState } from "../../gate/rules/finding-state.js";
import { isoToMinute } from "../../records/time.js";
import { textBlocks } from "../../util/fences.js";
import { CODE_SPAN } from "../../util/markdown.js";
import { words } from "../../util/text.js";
import { html, type Markup, type Part } from "./html.js";

export type Tone = "good" | "note" | "bad" | "quiet";

export interface Badge {
  text: string;
  tone: Tone;
}

export function amount(number: number): string {
  return number.toLocaleString("en-US");
}

export function badge({ text, tone }: Badge): Markup {
  return html`<span class="badge ${tone}">${text}</span> `;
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

/** Only an open blocker looks like one. */
export function stateBadge({ state, blocking }: { state: FindingState; blocking: boolean }): Markup {
  if (state === "open")
    return badge(blocking ? { text: "open, blocking", tone: "bad" } : { text: "open debt", tone: "note" });
  const isMended = state === "fixed" || state === "removed";
  return badge({ text: words(state), tone: isMended ? "good" : "quiet" });
}
