import { LENS_TITLES } from "../../../records/findings.js";
import { MAX_REVIEWS } from "../../../util/limits.js";
import { capitalised, shorten } from "../../../util/text.js";
import type { FindingStatus, TracedFinding } from "../../browse/finding-trace.js";
import { reviewHeadings } from "../../browse/timeline.js";
import { page, type SiteFrame } from "../frame.js";
import { html, type Markup, type Part } from "../html.js";
import type { SiteLineage, SiteRecord } from "../lineage.js";
import { headlineBeside } from "../lists/records.js";
import {
  badge,
  facts,
  findingHref,
  message,
  notice,
  phrase,
  section,
  severityMark,
  stateBadge,
  time,
} from "../parts.js";
import { approvalSection } from "./approvals.js";
import { uncountedWords } from "./audit.js";
import { blockerList } from "./blockers.js";
import { closedNotice, overrideNotice, recordLink } from "./decisions.js";
import { auditNotices, lineageCrumb, signedWords, successorLinks } from "./record.js";

const STEPS: Record<FindingStatus, string> = { new: "raised", still_open: "raised again", gone: "gone" };
const MOST_BLOCKERS = 10;

function standingCard(lineage: SiteLineage): Part {
  const { newest, records, badges, blockers, successors, isAdvice } = lineage;
  const speaker = newest ?? records.findLast(({ kind }) => kind !== "override");
  return (
    speaker &&
    html`<div class="card verdict ${badges[0]?.tone}">${facts([
      ["Newest verdict", [recordLink(speaker), speaker.badges.map(badge), speaker.meaning]],
      ["What to do", message(shorten(speaker.advice, 2000))],
      ["Open blockers", successors.length === 0 && !isAdvice && blockerList(blockers, MOST_BLOCKERS, "../")],
      ["Taken over by", successorLinks(lineage)],
    ])}</div>`
  );
}

function timelineItem(record: SiteRecord, lineage: SiteLineage): Markup {
  const headline = record.verdict === "damaged" ? "" : headlineBeside(record);
  return html`<li class="${record.badges.at(-1)?.tone}">
    <p><strong>${recordLink(record)}</strong>${record.badges.map(badge)}</p>
    ${headline && html`<p>${phrase(capitalised(shorten(headline, 500)))}</p>`}
    <p class="faint">${time(record.reviewed_at)} · ${signedWords(record)}</p>
    ${auditNotices(record)}${record.overrides.map((override) => overrideNotice(override, record, lineage))}
    ${record.closed_findings.filter(({ owner }) => owner === null).map(closedNotice)}</li>`;
}

function findingTable({ view, records, newest }: SiteLineage): Part {
  if (view.findings.length === 0) return html`<p class="faint">No review has a finding.</p>`;
  const headings = reviewHeadings(view);
  const raised = view.reviews.map(
    ({ sha256 }) => new Set(records.find((record) => record.sha256 === sha256)?.findings.map(({ id }) => id)),
  );
  const cell = (finding: TracedFinding, status: FindingStatus | null, column: number): Markup => {
    const lastRaised = view.reviews.findIndex(({ sha256 }) => sha256 === finding.last_seen_in);
    const target = status !== "gone" && view.reviews[Math.min(column, lastRaised)]?.sha256;
    const isRaised = raised[column]?.has(finding.id);
    const text = status === "still_open" && !isRaised ? "not mentioned" : status && STEPS[status];
    const content = text && target ? html`<a href="../${findingHref(target, finding.id)}">${text}</a>` : text;
    return html`<td data-label="${headings[column]}">${content}</td>`;
  };
  const row = (finding: TracedFinding): Markup => html`<tr>
    <th scope="row"><a href="../${findingHref(finding.last_seen_in, finding.id)}">${phrase(shorten(finding.impact, 200))}</a>
    <p class="tags">${severityMark(finding.severity)}<span class="faint">${LENS_TITLES[finding.lens]}</span>
    <code>${shorten(finding.location, 200)}</code></p></th>
    ${finding.history.map((status, column) => cell(finding, status, column))}<td data-label="Now">${stateBadge({ ...finding, not_counted: newest?.not_counted })}</td></tr>`;
  return html`<div class="card flush"><table class="grid history">
    <thead><tr>${["Finding", ...headings, "Now"].map((text) => html`<th scope="col">${text}</th>`)}</tr></thead>
    <tbody>${view.findings.map(row)}</tbody></table></div>`;
}

export function lineagePage(site: SiteFrame, lineage: SiteLineage): string {
  const { title, view, records, isDelivery, badges, uncounted, otherSide, isAdvice } = lineage;
  return page(site, { title, root: "../", tab: isDelivery ? "deliveries" : "records" }, [
    html`<p class="crumbs">${lineageCrumb(lineage)}</p><h1>${title}</h1>
      <p class="lead">${badges.map(badge)} ${isDelivery && `${view.review_count} of ${MAX_REVIEWS} reviews used`}</p>`,
    standingCard(lineage),
    uncounted && notice("note", "Incomplete.", uncountedWords(uncounted)),
    view.warnings.map((warning) => notice("bad", "Incomplete.", warning)),
    otherSide &&
      html`<p class="notice quiet">This change also has <a href="${otherSide}.html">reports or decisions that ${isAdvice ? "do" : "do not"} count</a>.</p>`,
    approvalSection(lineage),
    view.reviews.length > 0 && section("Findings across reviews", findingTable(lineage)),
    section(
      "Timeline",
      html`<ol class="card timeline">${records.map((record) => timelineItem(record, lineage))}</ol>`,
    ),
  ]);
}
