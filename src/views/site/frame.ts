import { spell } from "../../util/commands/spell.js";
import { count } from "../../util/text.js";
import { html, type Part } from "./html.js";
import { time } from "./parts.js";

/** What every page of one site says around its content. */
export interface SiteFrame {
  name: string;
  /** When the site was made, which is "today" on every page. */
  madeAt: Date;
  /** The release that the coverage is about, if one was asked for. */
  release: string | null;
  auditProblems: number;
  mayLackEvidence: boolean;
}

const TABS = {
  deliveries: "Changes",
  findings: "Findings",
  coverage: "Coverage",
  rules: "Rules",
  stats: "Stats",
  records: "Ledger",
  audit: "Audit",
};

export interface PageHead {
  title: string;
  tab?: keyof typeof TABS;
  /** The way from this page to the top folder. */
  root?: "../";
  scripts?: readonly string[];
}

// Even markup that escaped could then neither run nor reach the network.
const POLICY =
  "default-src 'none'; script-src 'self' file:; style-src 'self' file:; img-src data:; base-uri 'none'; form-action 'none'";

function doubts({ auditProblems, mayLackEvidence }: SiteFrame, root: string | undefined): Part {
  const links = [
    auditProblems > 0 &&
      html`<a href="${root}audit.html#problems">The audit found ${count(auditProblems, "problem")}.</a> `,
    mayLackEvidence && html`<a href="${root}audit.html#missing">Evidence may be missing here.</a>`,
  ];
  return links.some(Boolean) && html`<p class="doubts ${auditProblems > 0 ? "bad" : "note"}">${links}</p>`;
}

/** Which day the pages are of. */
export function asOfWords({ madeAt, release }: SiteFrame): Part {
  const made = time(madeAt.toISOString());
  return release === null
    ? html`As of ${made}.`
    : html`Coverage is of ${release}. Everything else is as of ${made}.`;
}

export function page(site: SiteFrame, { title, tab, root, scripts = [] }: PageHead, body: Part): string {
  const tabs = Object.entries(TABS).map(
    ([name, text]) =>
      html`<a href="${root}${name}.html" ${name === tab && html`aria-current="true"`}>${text}</a>`,
  );
  return html`<!doctype html>
    <html lang="en">
    <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${POLICY}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${title === site.name ? title : `${title} · ${site.name}`}</title>
    <link rel="icon" href="data:,">
    <link rel="stylesheet" href="${root}assets/site.css">
    ${scripts.map((script) => html`<script defer src="${root}assets/${script}"></script>`)}
    </head>
    <body>
    <a class="skip" href="#main">Skip to the content</a>
    <header class="top"><nav aria-label="Site">
    <a class="brand" href="${root}index.html">${site.name}</a><span class="tabs">${tabs}</span>
    </nav>${doubts(site, root)}</header>
    <main id="main" tabindex="-1">${body}</main>
    <footer>${asOfWords(site)} This is a copy, made by review-report. The ledger itself is in Git: check it with <code>${spell("audit")}</code>.</footer>
    </body>
    </html>
  `.source;
}
