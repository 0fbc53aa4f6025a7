import type { AuditProblem } from "../../audit/result.js";
import type { RecordSummary } from "../../browse/summary.js";
import type { FindingState } from "../../judge/fate.js";
import type { JudgedFinding } from "../../judge/hearing.js";
import type { OverrideSummary } from "../../judge/verdict.js";
import { titled } from "../../kinds/page-parts.js";
import { parseCycleName } from "../../record/cycle-name.js";
import { isoToMinute } from "../../record/time.js";
import { isObject, shorten, words } from "../../support/text.js";
import { html, type Markup, type Part } from "./html.js";

// What more than one page shows.

export type Tone = "good" | "note" | "bad" | "quiet";

export interface Badge {
  text: string;
  tone: Tone;
}

export function amount(number: number): string {
  return number.toLocaleString("en-US");
}

/** The recorded verdict, then whatever was decided about it. */
export function badgesOf({ kind, verdict, passes, overridden, standing }: RecordSummary): Badge[] {
  const text = words(verdict).toLowerCase();
  if (standing === "withdrawn" || standing === "set_aside")
    return [text, words(standing)].map((word) => ({ text: word, tone: "quiet" }));
  if (overridden)
    return [
      { text, tone: "quiet" },
      { text: "overridden", tone: "note" },
    ];
  const whenPassing = kind === "override" || verdict === "findings" ? "note" : "good";
  return [
    { text, tone: passes ? whenPassing : "bad" },
    ...(standing === "forked" ? [{ text: "forked", tone: "bad" } as const] : []),
  ];
}

export function badge({ text, tone }: Badge): Markup {
  return html`<span class="badge ${tone}">${text}</span> `;
}

export function time(iso: string): Markup {
  if (iso === "") return html`undated`;
  return html`<time datetime="${iso}">${isoToMinute(iso)} UTC</time>`;
}

/** Users' text, with what they put between backticks set as code. */
export function prose(text: string): Markup {
  const pieces = text.split(/(?<!`)`([^`\n]+)`(?!`)/);
  return html`<span class="prose">${pieces.map((piece, index) => (index % 2 ? html`<code>${piece}</code>` : piece))}</span>`;
}

/** Named values. One that is absent is left out. */
export function facts(rows: readonly (readonly [name: string, value: Part])[]): Markup {
  const present = rows.filter(([, value]) => value !== null && value !== undefined && value !== false);
  return html`<dl class="facts">${present.map(([name, value]) => html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>`;
}

/** Any JSON value, so that every kind of result can be shown without knowing its shape. */
export function jsonValue(value: unknown): Markup {
  const entries = typeof value === "object" && value !== null ? Object.entries(value) : null;
  if (value === null || entries?.length === 0) return html`<span class="faint">none</span>`;
  if (!entries) return prose(String(value));
  if (isObject(value)) return facts(entries.map(([key, item]) => [titled(key), jsonValue(item)]));
  const isNested = entries.some(([, item]) => isObject(item));
  return html`<ul class="${isNested ? "items" : "plain"}">${entries.map(([, item]) => html`<li>${jsonValue(item)}</li>`)}</ul>`;
}

export function section(title: string, body: Part): Markup {
  return html`<section><h2>${title}</h2>${body}</section>`;
}

export function notice(tone: Tone, title: Part, body: Part): Markup {
  return html`<div class="notice ${tone}"><strong>${title}</strong> ${body}</div>`;
}

/** The first characters of a record's SHA-256 name its page. */
export function recordId(sha256: string): string {
  return sha256.slice(0, 16);
}

export function overrideNotice(override: OverrideSummary): Markup {
  const title = `Override (${override.form})`;
  // One that is written into a cycle has no page of its own.
  const link = parseCycleName(override.path)
    ? title
    : html`<a href="../records/${recordId(override.sha256)}.html">${title}</a>`;
  const details = facts([
    ["Owner", html`${override.owner}, ${time(override.decided_at)}`],
    ["Rationale", prose(override.rationale)],
    ["Reverse if", override.reverse_if.length > 0 && jsonValue(override.reverse_if)],
    ["Evidence", override.evidence.length > 0 && jsonValue(override.evidence)],
  ]);
  return notice("note", link, details);
}

export function problemText({ code, message }: AuditProblem): Markup {
  return html`${prose(message)} <code>${code}</code>`;
}

export function stateBadge(state: FindingState): Markup {
  return badge({ text: words(state), tone: state === "fixed" || state === "removed" ? "good" : "note" });
}

/** A blocker that a verdict leaves behind with no reviewed change to its file. */
export function closedNotice({ id, state, location, impact }: JudgedFinding): Markup {
  return notice(
    "note",
    `The blocker ${id} is ${words(state)}.`,
    html`${prose(shorten(impact, 300))} <code>${shorten(location, 200)}</code>`,
  );
}
