// The body of a code review's page.

import { evidenceOf } from "../../../records/evidence.js";
import { LENS_TITLES, LENSES, lensesOf, lensTitles, type Route } from "../../../records/findings.js";
import { evidenceSections } from "../../../records/five-lens/evidence-page.js";
import { byUrgency } from "../../../records/five-lens/page.js";
import { parseRecordName } from "../../../records/name.js";
import { type ReportRecord, workflowOf } from "../../../records/record.js";
import { nameWords, shorten, shortHash } from "../../../util/text.js";
import { fromMarkdown, html, type Markup, type Part } from "../html.js";
import type { SiteFinding, SiteLineage, SiteRecord } from "../lineage.js";
import { listHref } from "../lists/list.js";
import { findingTally } from "../lists/records.js";
import {
  blocksNow,
  codeText,
  day,
  facts,
  findingHref,
  phrase,
  prose,
  section,
  severityMark,
  stateBadge,
} from "../parts.js";
import type { ReviewedFile } from "../reviewed-code.js";
import { recordLink, validationFacts } from "./decisions.js";
import { diffSection } from "./diff.js";

const ROUTE_WORDS: Record<Route, string> = {
  human_steering_required: "A person decides how the work goes on",
  debugging: "Find the cause first",
  implementation: "Fix the code",
  debt_follow_up: "Follow up later",
  docs_ingest: "Update the docs",
};

const MOST_IN_TITLE = 300;

function closedBy(path: string | null | undefined, { records }: SiteLineage): Part {
  const own = records.find((record) => record.path === path);
  const other = path && parseRecordName(path);
  if (own) return recordLink(own);
  return (
    other && html`<a href="../lineages/${shortHash(other.lineagePrefix)}.html">A review of another change</a>`
  );
}

function findingCard(
  finding: SiteFinding,
  record: SiteRecord,
  lineage: SiteLineage,
  isInDiff: boolean,
): Markup {
  const { id, impact, owner, reason } = finding;
  const now = lineage.judged.findingIn(record.entry, id);
  const isShort = impact.length <= MOST_IN_TITLE && !impact.includes("\n");
  const title = isShort ? impact : shorten(impact.slice(0, MOST_IN_TITLE + 1).split("\n")[0] ?? "", 120);
  const isFirst = finding.first_record_sha256 === record.sha256;
  const isRepeated = now && now.record_sha256 !== record.sha256;
  return html`<article class="card finding" id="finding-${id}">
    <p class="tags">${severityMark(finding.severity)}${stateBadge(finding)}
    <span class="faint">${lensTitles(finding)}${finding.status === "still_open" && " · repeated from the review before"}</span>
    <a class="id" href="#finding-${id}">${id}</a></p>
    <h3>${phrase(title)}</h3>
    ${facts([
      [
        "Location",
        [codeText(finding.location), isInDiff && html` <a href="#code-${id}">See it in the code</a>`],
      ],
      ["Impact", !isShort && prose(impact)],
      ["Evidence", prose(finding.evidence)],
      ["Action", prose(finding.action)],
      ["In place of those lines", finding.suggestion && html`<pre><code>${finding.suggestion}</code></pre>`],
      ["Next step", ROUTE_WORDS[finding.return_route]],
      [
        "First raised",
        !isFirst &&
          html`<a href="../${findingHref(finding.first_record_sha256, id)}">${day(finding.first_raised_at)}</a>${finding.first_reviewer && ` by ${finding.first_reviewer}`}`,
      ],
      [
        "Also raised in",
        isRepeated && html`<a href="../${findingHref(now.record_sha256, id)}">Another review</a>`,
      ],
      ["Closed by", closedBy(now?.closed_by, lineage)],
      [
        owner === null ? "The reviewer's note" : `Decided by ${nameWords(owner, finding.verified_owner)}`,
        reason === null ? owner !== null && "No reason was given." : prose(reason),
      ],
    ])}</article>`;
}

function lensCards({ findings, annex, entry }: SiteRecord): Markup {
  const cards = (workflowOf(entry.record)?.lenses ?? LENSES).map((lens) => {
    const own = findings.filter((finding) => lensesOf(finding).includes(lens));
    const open = own.filter(({ state }) => state === "open");
    const tone =
      own.length === 0 ? "good" : open.length === 0 ? "quiet" : open.some(blocksNow) ? "bad" : "note";
    const outcome = own.length === 0 ? "clean" : findingTally(own);
    const note = annex?.lens_notes?.[lens];
    return html`<li class="card ${tone}"><strong>${LENS_TITLES[lens]}</strong>
      <span>${outcome}</span>${note && html`<div>${prose(note)}</div>`}</li>`;
  });
  return html`<ul class="lenses">${cards}</ul>`;
}

export function reportSections(
  report: ReportRecord,
  record: SiteRecord,
  lineage: SiteLineage,
  code: readonly ReviewedFile[] | undefined,
): Part {
  const { validation } = report.authority;
  const findings = byUrgency(record.findings, blocksNow);
  const inDiff = new Set(code?.flatMap((file) => file.findings.map(({ id }) => id)));
  const resolved = report.annex?.resolved?.map(
    ({ id, goal, note }) =>
      html`<li><a href="../${listHref("findings", { q: `${id} ${goal}` })}">${id}</a> of ${goal}: ${prose(note)}</li>`,
  );
  const evidence = evidenceSections(evidenceOf(report));
  return [
    report.annex?.summary && section("Summary", html`<div class="card">${prose(report.annex.summary)}</div>`),
    findings.length > 0 &&
      section(
        "Findings",
        findings.map((one) => findingCard(one, record, lineage, inDiff.has(one.id))),
      ),
    section("Lenses", lensCards(record)),
    resolved && section("Earlier findings that it saw mended", html`<ul class="card rows">${resolved}</ul>`),
    code && diffSection(code),
    validation.length > 0 &&
      section(
        "Tests that it ran",
        html`<ul class="card rows">${validation.map((check) => html`<li>${validationFacts(check)}</li>`)}</ul>`,
      ),
    evidence.length > 0 && html`<div class="card document">${fromMarkdown(evidence.join("\n\n"))}</div>`,
  ];
}
