import type { ExportedFinding } from "../../../records/kind.js";
import type { LedgerRecord } from "../../../records/record.js";
import { changeInWords } from "../../../records/snapshot.js";
import { mention } from "../../../util/commands/spell.js";
import { byWords, capitalised, shorten } from "../../../util/text.js";
import { findingsOf } from "../../export/published.js";
import { WITHHELD } from "../../export/withheld.js";
import { page, type SiteFrame } from "../frame.js";
import { fromMarkdown, html, type Markup, type Part } from "../html.js";
import type { SiteLineage, SiteRecord } from "../lineage.js";
import {
  badge,
  codeText,
  facts,
  foldedList,
  message,
  notice,
  phrase,
  pill,
  plainList,
  prose,
  section,
  time,
} from "../parts.js";
import type { ReviewedFile } from "../reviewed-code.js";
import { isPartOfNewest } from "../standing.js";
import { approvalSection } from "./approvals.js";
import { problemCause } from "./audit.js";
import { blockerList } from "./blockers.js";
import { closedNotice, decisionSection, overrideNotice, recordLink } from "./decisions.js";
import { reportSections } from "./report.js";

/** What a page needs from Git beyond the record. */
export interface RecordExtras {
  /** The page that `show` prints, for a kind that the site has no view of its own for. */
  document?: string;
  code?: readonly ReviewedFile[];
}

const MOST_FILES_SHOWN = 10;
const MOST_BLOCKERS = 10;
const LONGEST_DOCUMENT = 500_000;

export function successorLinks({ successors }: SiteLineage): Part {
  return plainList(
    successors.map(
      ({ goal, lineagePrefix }) => html`<a href="../lineages/${lineagePrefix}.html">${goal}</a>`,
    ),
  );
}

/** A reviewer's name is only ever typed. A signature says who vouches for it. */
export function signedWords({ reviewer, verified_by, kind }: SiteRecord): string {
  if (!verified_by) return byWords(reviewer, null);
  const isDecision = kind === "override" || kind === "approval";
  if (isDecision || !reviewer || reviewer === verified_by) return `signed ${byWords(reviewer, verified_by)}`;
  return `by ${reviewer}, signed by ${verified_by}`;
}

function verdictCard(record: SiteRecord, lineage: SiteLineage): Markup {
  const { records, newest, blockers, successors } = lineage;
  const later = records
    .slice(records.indexOf(record) + 1)
    .filter(({ authority, kind }) => authority && kind !== "override");
  const own = new Set(record.findings.map(({ id }) => id));
  const earlier =
    record === newest && successors.length === 0 && !lineage.isAdvice
      ? blockers.filter(({ id }) => !own.has(id))
      : [];
  return html`<div class="card verdict ${record.badges.at(-1)?.tone}">${facts([
    ["What it means", record.meaning],
    ["What to do", message(shorten(record.advice, 2000))],
    ["Who counts", record.not_counted && html`<a href="../rules.html">The rules and signers</a>`],
    ["Earlier blockers", blockerList(earlier, MOST_BLOCKERS, "../")],
    [
      "What followed",
      record.kind !== "override" &&
        plainList(
          later.map((one) => [
            recordLink(one),
            one.badges.map(badge),
            html`<span class="faint">${time(one.reviewed_at)}</span>`,
          ]),
        ),
    ],
    ["Taken over by", successorLinks(lineage)],
  ])}</div>`;
}

export function auditNotices({ audit, verdict, standing, headline, authority }: SiteRecord): Part {
  const isAltered = audit.problems.some(
    ({ code }) => code === "record_modified" || code === "record_deleted",
  );
  const shown = isAltered && authority && html`<p>The site shows it as it was written.</p>`;
  return [
    audit.problems.map((problem) =>
      notice("bad", standing === "forked" ? "Two reports for the same review." : "Damaged.", [
        problemCause(problem),
        shown,
      ]),
    ),
    audit.problems.length === 0 &&
      verdict === "damaged" &&
      standing !== "withdrawn" &&
      notice("bad", "Damaged.", message(`${capitalised(headline)}.`)),
    audit.unfetched.map(({ message: text }) => notice("note", "Incomplete.", `It ${text} in this clone.`)),
  ];
}

/** The title and the closing section are the site's own, and the meaning has been said. */
function documentSection({ meaning, sha256 }: SiteRecord, document: string): Markup {
  if (document.length > LONGEST_DOCUMENT)
    return notice(
      "quiet",
      "It is too long for this page.",
      message(`Read it with ${mention("show", sha256.slice(0, 12))}.`),
    );
  const body = document
    .replace(/^# .*\n/, "")
    .replace(/\n## What was reviewed\n(?![\s\S]*\n## )[\s\S]*$/, "")
    .replace(` ${meaning}\n`, "\n")
    .replace("is in the JSON block above.", "is below.");
  return section("The review in full", html`<div class="card document">${fromMarkdown(body)}</div>`);
}

/** The stored page may give only the start of a finding, so they are shown in full. */
function resultFindings(record: SiteRecord, { newest }: SiteLineage): Part {
  const mark = ({ severity, status, blocking, acceptance }: ExportedFinding): Markup => {
    if (status !== "open") return pill(`${severity}, ${status}`, "quiet");
    if (record !== newest) return pill(`${severity}, was open`, "quiet");
    return acceptance
      ? pill(`${severity}, accepted`, "quiet")
      : pill(`${severity}, open`, blocking ? "bad" : "note");
  };
  const urgentFirst = findingsOf(record).sort(
    (left, right) => Number(right.blocking) - Number(left.blocking),
  );
  const cards = urgentFirst.map((finding) => {
    const { id, lens, location, impact, evidence, action } = finding;
    return html`<article class="card finding"><p class="tags">${mark(finding)}
      <span class="faint">${lens}</span><span class="id">${id}</span></p><h3>${phrase(impact)}</h3>
      ${facts([
        ["Where", location],
        ["See", evidence !== "" && prose(evidence)],
        ["Action", prose(action)],
      ])}</article>`;
  });
  return cards.length > 0 && section("Each finding in full", cards);
}

function fileList({ authority, annex }: SiteRecord): Part {
  const paths = authority?.normalized_target.inclusive_scope ?? [];
  const items = paths.map((path, index): Part => {
    const item = annex?.manifest[index];
    return html`<code>${path}</code> <span class="faint">${item && "new_id" in item && changeInWords(item)}</span>`;
  });
  return foldedList(items, MOST_FILES_SHOWN);
}

function identities(record: SiteRecord, site: SiteFrame): Markup {
  const { authority, annex, audit } = record;
  // An override only copies its record's target.
  const reviewed = record.kind === "override" ? null : authority;
  const target = reviewed?.normalized_target;
  const delivery = target?.kind === "delivery-git-diff" ? target : undefined;
  const isSound = authority && audit.problems.length + audit.unfetched.length === 0;
  const remarks = [
    html`<a href="../audit.html">The audit</a> found no problem with it${site.auditProblems > 0 && ", though it did with others"}.`,
    ...audit.warnings.map(message),
  ];
  return section(
    reviewed ? "What was reviewed" : "Where it is saved",
    html`<div class="card">${facts([
      ["Files", reviewed && fileList(record)],
      ["Checked against", plainList(reviewed?.source_paths_and_hashes.map(({ path }) => codeText(path)))],
      ["Takes over", plainList(annex?.supersedes)],
      ["Audit", isSound && plainList(remarks)],
      ["Saved as", record.subject !== WITHHELD && codeText(record.path)],
      ["Base", delivery && html`${delivery.actual_base_ref} at ${codeText(delivery.fixed_point_sha)}`],
      ["Head", codeText(delivery?.head_identity)],
      ["Limits of the review", codeText(reviewed?.accepted_bounds_identity)],
      ["Hash of what was reviewed", codeText(reviewed?.snapshot_hash)],
      ["Hash of its file", codeText(record.sha256)],
    ])}</div>`,
  );
}

function content(record: SiteRecord, lineage: SiteLineage, { document, code }: RecordExtras): Part {
  if (!record.authority || !record.entry.record) return null;
  // The annex that is published lacks what it copied from a withdrawn record.
  const stored = { ...record.entry.record, annex: record.annex } as LedgerRecord;
  if (stored.kind === "review-report") return reportSections(stored, record, lineage, code);
  return (
    decisionSection(stored, record.verified_by, lineage) ?? [
      documentSection(record, document ?? ""),
      resultFindings(record, lineage),
    ]
  );
}

export function lineageCrumb({ isDelivery }: SiteLineage): Markup {
  return isDelivery
    ? html`<a href="../deliveries.html">Changes</a>`
    : html`<a href="../records.html">Ledger</a>`;
}

export function recordPage(
  site: SiteFrame,
  record: SiteRecord,
  lineage: SiteLineage,
  extras: RecordExtras,
): string {
  const title = `${record.label}: ${record.subject ?? "Unreadable file"}`;
  const others = lineage.records.filter((other) => other !== record && other.audit.problems.length > 0);
  return page(site, { title, root: "../", tab: lineage.isDelivery ? "deliveries" : "records" }, [
    html`<p class="crumbs">${lineageCrumb(lineage)} / <a href="../lineages/${lineage.id}.html">${lineage.title}</a></p>
      <h1>${title}</h1>
      <p class="lead">${record.badges.map(badge)} ${time(record.reviewed_at)} · ${signedWords(record)}</p>`,
    verdictCard(record, lineage),
    auditNotices(record),
    others.map((other) =>
      notice("bad", html`${recordLink(other)}is in question.`, other.audit.problems.map(problemCause)),
    ),
    record.overrides.map((override) => overrideNotice(override, record, lineage)),
    record.closed_findings.filter(({ owner }) => owner === null).map(closedNotice),
    record.annex?.warnings
      ?.filter((text) => !extras.document?.includes(text))
      .map((text) => notice("note", "Warning.", message(text))),
    (record === lineage.newest || record.kind === "approval" || isPartOfNewest(record, lineage)) &&
      approvalSection(lineage),
    content(record, lineage, extras),
    identities(record, site),
  ]);
}
