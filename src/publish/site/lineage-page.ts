import type { FindingStatus, TracedFinding } from "../../browse/finding-trace.js";
import { type LineageView, recordLabel, reviewHeadings } from "../../browse/timeline.js";
import { LENS_TITLES } from "../../record/findings.js";
import { capitalised, count, shorten, words } from "../../support/text.js";
import { page } from "./frame.js";
import { html, type Markup, type Part } from "./html.js";
import {
  badge,
  badgesOf,
  closedNotice,
  notice,
  overrideNotice,
  prose,
  recordId,
  section,
  stateBadge,
  type Tone,
  time,
} from "./parts.js";
import type { SiteRecord } from "./record-page.js";

const TONES: Record<FindingStatus, Tone> = { new: "note", still_open: "bad", gone: "good" };

/** The record that speaks for a lineage: one that puts it in doubt, else the newest that counts. */
export function decidingRecord(records: readonly SiteRecord[]): SiteRecord | undefined {
  return (
    records.findLast(({ standing }) => standing === "damaged" || standing === "forked") ??
    records.findLast(({ standing, kind }) => standing === "stands" && kind !== "override")
  );
}

function changesIn({ reviews, findings }: LineageView, record: SiteRecord): string | null {
  const column = reviews.findIndex(({ sha256 }) => sha256 === record.sha256);
  const tallies = Object.keys(TONES).flatMap((status) => {
    const number = findings.filter(({ history }) => history[column] === status).length;
    return number > 0 ? [`${number} ${words(status)}`] : [];
  });
  return column > 0 && tallies.length > 0 ? ` · ${tallies.join(", ")}` : null;
}

function timelineItem(view: LineageView, record: SiteRecord): Markup {
  const badges = badgesOf(record);
  return html`<li class="${badges.at(-1)?.tone}">
    <p><a href="../records/${record.id}.html"><strong>${capitalised(recordLabel(record))}</strong></a>
    ${badges.map(badge)}${record.audit.problems.length > 0 && badge({ text: "audit failed", tone: "bad" })}</p>
    <p>${prose(capitalised(record.headline))}${changesIn(view, record)}</p>
    <p class="faint">${time(record.reviewed_at)}${record.reviewer !== null && html` · by ${record.reviewer}`}</p>
    ${record.overrides.map(overrideNotice)}${record.closed_findings.map(closedNotice)}</li>`;
}

function findingTable(view: LineageView): Part {
  if (view.findings.length === 0) return html`<p class="faint">No review has a finding.</p>`;
  const headings = reviewHeadings(view);
  const link = (sha256: string, { id }: TracedFinding): string =>
    `../records/${recordId(sha256)}.html#finding-${id}`;
  const cell = (finding: TracedFinding, status: FindingStatus | null, column: number): Markup => {
    const mark = status && badge({ text: words(status), tone: TONES[status] });
    const lastRaised = view.reviews.findIndex(({ sha256 }) => sha256 === finding.last_seen_in);
    const target = status !== "gone" && view.reviews[Math.min(column, lastRaised)]?.sha256;
    const content = mark && target ? html`<a href="${link(target, finding)}">${mark}</a>` : mark;
    return html`<td data-label="${headings[column]}">${content}</td>`;
  };
  const row = (finding: TracedFinding): Markup => html`<tr>
    <th scope="row"><a href="${link(finding.last_seen_in, finding)}">${prose(shorten(finding.impact, 200))}</a>
    <p class="tags"><span class="severity ${finding.severity}">${finding.severity}</span> ${stateBadge(finding.state)}
    <span class="faint">${LENS_TITLES[finding.lens]}</span> <code>${shorten(finding.location, 200)}</code></p></th>
    ${finding.history.map((status, column) => cell(finding, status, column))}</tr>`;
  return html`<div class="card flush"><table class="history">
    <thead><tr><th scope="col">Finding</th>${headings.map((text) => html`<th scope="col">${text}</th>`)}</tr></thead>
    <tbody>${view.findings.map(row)}</tbody></table></div>`;
}

export function lineagePage(site: string, view: LineageView, records: readonly SiteRecord[]): string {
  const title = view.subject ?? "Unreadable lineage";
  const deciding = decidingRecord(records);
  const tallies = [
    ...(view.review_count > 0 ? [count(view.review_count, "review")] : []),
    count(records.length, "record"),
  ];
  const timeline = html`<ol class="card timeline">${records.map((record) => timelineItem(view, record))}</ol>`;
  return page({ site, title, root: "../" }, [
    html`<p class="crumbs"><a href="../index.html">Records</a> / Lineage</p><h1>${title}</h1>
      <p class="lead">${deciding && badgesOf(deciding).map(badge)} ${tallies.join(" · ")}</p>`,
    view.warnings.map((warning) => notice("bad", "Incomplete.", warning)),
    view.reviews.length > 0 && section("Findings across reviews", findingTable(view)),
    section("Timeline", timeline),
  ]);
}
