import { recordLabel } from "../../browse/timeline.js";
import { byUrgency, nextStep } from "../../kinds/five-lens/page.js";
import { titled } from "../../kinds/page-parts.js";
import { LENS_TITLES, LENSES } from "../../record/findings.js";
import { describeFindings } from "../../record/record.js";
import { annexSchema, type ReportAuthority } from "../../record/schema.js";
import { changeInWords } from "../../record/snapshot.js";
import { capitalised, count, words } from "../../support/text.js";
import type { PublishedFinding, PublishedRecord } from "../published.js";
import type { RecordAudit } from "./audit-page.js";
import { page } from "./frame.js";
import { html, type Markup, type Part } from "./html.js";
import {
  amount,
  badge,
  badgesOf,
  closedNotice,
  facts,
  jsonValue,
  notice,
  overrideNotice,
  problemText,
  prose,
  recordId,
  section,
  stateBadge,
  time,
} from "./parts.js";

/** A record with all that its pages need. */
export interface SiteRecord extends PublishedRecord {
  /** The names of its page and of its lineage's. */
  id: string;
  lineagePage: string;
  audit: RecordAudit;
}

const MOST_FILES_SHOWN = 1000;
const NO_EVIDENCE = "It is no longer evidence, so its content is not shown.";

function findingCard(finding: PublishedFinding): Markup {
  const accepted = finding.accepted_by && `${recordId(finding.accepted_by)}.html`;
  return html`<article class="card finding" id="finding-${finding.id}">
    <p class="tags"><span class="severity ${finding.severity}">${finding.severity}</span>
    ${finding.blocking && badge({ text: "blocking", tone: finding.state === "open" ? "bad" : "quiet" })}
    ${stateBadge(finding.state)}
    ${accepted && html`<a class="badge note" href="${accepted}">accepted by an override</a>`}
    <span class="faint">${LENS_TITLES[finding.lens]} · ${words(finding.status)}</span>
    <a class="id" href="#finding-${finding.id}">${finding.id}</a></p>
    <h3>${prose(finding.impact)}</h3>
    ${facts([
      ["Location", html`<code>${finding.location}</code>`],
      ["Evidence", prose(finding.evidence)],
      ["Action", prose(finding.action)],
      ["Route", words(finding.return_route)],
      [
        finding.owner === null ? "Resolved" : `Decided by ${finding.owner}`,
        finding.reason !== null && prose(finding.reason),
      ],
    ])}</article>`;
}

function reportSections(authority: ReportAuthority, { findings, annex }: SiteRecord): Part {
  const lenses = LENSES.map((lens) => {
    const own = findings.filter((finding) => finding.lens === lens);
    const tone = own.some(({ blocking }) => blocking) ? "bad" : own.length > 0 ? "note" : "good";
    const note = annex?.lens_notes?.[lens];
    return html`<li class="card ${tone}"><strong>${LENS_TITLES[lens]}</strong>
      <span>${describeFindings(own, ({ blocking }) => blocking)}</span>${note && html`<p>${prose(note)}</p>`}</li>`;
  });
  return [
    section("Lenses", html`<ul class="lenses">${lenses}</ul>`),
    findings.length > 0 &&
      section("Findings", byUrgency(findings, ({ blocking }) => blocking).map(findingCard)),
    authority.validation.length > 0 && valueSection("Validation", authority.validation),
  ];
}

function valueSection(title: string, value: unknown): Markup {
  return section(title, html`<div class="card">${jsonValue(value)}</div>`);
}

function fileList({ authority, annex }: SiteRecord): Markup {
  const paths = authority?.normalized_target.inclusive_scope ?? [];
  const items = paths.slice(0, MOST_FILES_SHOWN).map((path, index) => {
    const entry = annex?.manifest[index];
    const change = entry && "new_id" in entry && changeInWords(entry);
    return html`<li><code>${path}</code> <span class="faint">${change}</span></li>`;
  });
  const rest = paths.length - items.length;
  const list = html`<ul class="plain">${items}${rest > 0 && html`<li>and ${amount(rest)} more</li>`}</ul>`;
  return paths.length > 10
    ? html`<details><summary>${count(paths.length, "file")}</summary>${list}</details>`
    : list;
}

function identities(record: SiteRecord): Markup {
  const { authority } = record;
  const code = (text: string | null | undefined): Part => text && html`<code>${text}</code>`;
  const target = authority?.normalized_target;
  const delivery = target?.kind === "delivery-git-diff" ? target : undefined;
  const sources = authority?.source_paths_and_hashes.map(({ path }) => html`<li>${code(path)}</li>`) ?? [];
  return html`<div class="card">${facts([
    ["Files", authority && fileList(record)],
    ["Sources", sources.length > 0 && html`<ul class="plain">${sources}</ul>`],
    ["Base", delivery && html`${delivery.actual_base_ref} at ${code(delivery.fixed_point_sha)}`],
    ["Head", code(delivery?.head_identity)],
    ["Bounds", code(authority?.accepted_bounds_identity)],
    ["Supersedes", record.annex?.supersedes && jsonValue(record.annex.supersedes)],
    [
      "Resolves",
      record.annex?.resolved && jsonValue(record.annex.resolved.map(({ id, note }) => `${id}: ${note}`)),
    ],
    ["Lines that no reviewer saw", record.annex?.unreviewed_lines?.toString()],
    ["Snapshot", code(authority?.snapshot_hash)],
    ["Record", code(record.path)],
    ["SHA-256", code(record.sha256)],
  ])}</div>`;
}

function auditNotices({ audit, verdict, standing, headline }: SiteRecord): Part {
  const isDamaged = verdict === "damaged";
  const counts = standing === "stands" || standing === "forked";
  const whole = html`<a href="../audit.html">See the whole audit</a>${audit.hasOtherWarnings && ", which has warnings"}.`;
  return [
    isDamaged && notice("bad", "Damaged.", html`${prose(capitalised(headline))}. Its content is not shown.`),
    !isDamaged && !counts && notice("quiet", `${titled(standing)}.`, NO_EVIDENCE),
    audit.problems.map((problem) => notice("bad", "Audit failed.", problemText(problem))),
    counts &&
      audit.problems.length === 0 &&
      notice("quiet", "Audit passed.", html`It found no problem with this record. ${whole}`),
    audit.warnings.map((warning) => notice("note", "Audit warning.", prose(warning))),
  ];
}

export function recordPage(site: string, record: SiteRecord): string {
  const { authority, annex } = record;
  const label = capitalised(recordLabel(record));
  const subject = record.subject ?? "Unreadable record";
  const report = authority && "findings" in authority ? authority : null;
  // Whatever else the writer kept, such as advisory candidates and skill claims.
  const extras = Object.entries(annex ?? {}).filter(([key]) => !Object.hasOwn(annexSchema.shape, key));
  return page({ site, title: `${label}: ${subject}`, root: "../" }, [
    html`<p class="crumbs"><a href="../index.html">Records</a> /
      <a href="../lineages/${record.lineagePage}.html">${record.subject ?? "Lineage"}</a></p>
      <h1>${label}: ${subject}</h1>
      <p class="lead">${badgesOf(record).map(badge)} ${time(record.reviewed_at)}
      ${record.reviewer !== null && html` · by ${record.reviewer}`}</p>`,
    annex?.summary && html`<p>${prose(annex.summary)}</p>`,
    report && html`<p><strong>Next step at the time:</strong> ${nextStep(report, annex)}</p>`,
    annex?.headline && html`<p>${prose(capitalised(annex.headline))}</p>`,
    auditNotices(record),
    record.overrides.map(overrideNotice),
    record.closed_findings.map(closedNotice),
    annex?.warnings?.map((warning) => notice("note", "Warning.", prose(warning))),
    report && reportSections(report, record),
    authority && "result" in authority && valueSection("Result", authority.result),
    extras.map(([key, value]) => valueSection(titled(key), value)),
    section(authority ? "What was reviewed" : "Where it is kept", identities(record)),
  ]);
}
