import { html, type Part } from "./html.js";

export interface Frame {
  /** The name of the site. */
  site: string;
  title: string;
  /** The way from this page to the top folder. */
  root: "" | "../";
  scripts?: readonly string[];
}

// Even markup that escaped could then neither run nor reach the network.
const POLICY =
  "default-src 'none'; script-src 'self' file:; style-src 'self' file:; img-src data:; base-uri 'none'; form-action 'none'";

export function page({ site, title, root, scripts = [] }: Frame, body: Part): string {
  return html`<!doctype html>
    <html lang="en">
    <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${POLICY}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${title === site ? site : `${title} · ${site}`}</title>
    <link rel="icon" href="data:,">
    <link rel="stylesheet" href="${root}assets/site.css">
    ${scripts.map((script) => html`<script defer src="${root}assets/${script}"></script>`)}
    </head>
    <body>
    <a class="skip" href="#main">Skip to the content</a>
    <header class="top"><nav aria-label="Site">
    <a class="brand" href="${root}index.html">${site}</a>
    <a href="${root}index.html#records">Records</a> <a href="${root}audit.html">Audit</a>
    </nav></header>
    <main id="main">${body}</main>
    <footer>A copy made by review-report. The ledger itself is in Git: check it with <code>review-report audit</code>.</footer>
    </body>
    </html>
  `.source;
}
