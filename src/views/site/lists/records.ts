import { isOpenBlocker } from "../../../gate/rules/judged-finding.js";
import { isEvidence } from "../../../ledger/lineage.js";
import { LENS_TITLES, SEVERITIES } from "../../../records/findings.js";
import { count, shorten } from "../../../util/text.js";
import type { PublishedFinding } from "../../export/published.js";
import { WITHHELD } from "../../export/withheld.js";
import { html } from "../html.js";
import type { SiteLineage, SiteRecord } from "../lineage.js";
import { badge, time } from "../parts.js";
import { verdictText } from "../standing.js";
import { asChoices, DATE_FILTERS, type ListRow, type ListSpec, reviewerValue, searchText } from "./list.js";

export const RECORD_LIST: ListSpec = {
  name: "records",
  tab: "records",
  title: "Records",
  lead: "Every review and decision in the ledger. A verdict that no longer holds is grey, and the filter passes it by.",
  nouns: ["record", "records"],
  order: "newest first",
  columns: ["Subject", "Record", "Verdict", "Reviewer", "Time"],
  placeholder: "Search by goal, file, finding or hash",
  filters: [
    { name: "gate", label: "Kind" },
    { name: "verdict", label: "Verdict", known: asChoices(["blocked", "damaged"]) },
    { name: "reviewer", label: "Reviewer" },
    { name: "lens", label: "Lens", known: LENS_TITLES },
    { name: "severity", label: "Severity", known: asChoices(SEVERITIES) },
    ...DATE_FILTERS,
    { name: "counted", label: "Counted in the stats as", isExtra: true },
    { name: "stops", label: "Stops", isExtra: true },
  ],
};

/** How some findings stand now. */
export function findingTally(findings: readonly PublishedFinding[]): string {
  const [open, blocking] = [findings.filter(({ state }) => state === "open"), findings.filter(isOpenBlocker)];
  return `${count(findings.length, "finding")}, ${blocking.length > 0 ? `${blocking.length} blocking` : `${open.length || "none"} open`}`;
}

/** The outcome in a few words, unless the verdict has said it all. */
export function headlineBeside(record: SiteRecord): string {
  const { headline, verdict, authority, findings, cycle_number, kind } = record;
  if (findings.length > 0) return findingTally(findings);
  if (cycle_number !== null || (verdict !== "damaged" && !authority)) return "";
  if (kind === "override") return headline.replace(/^(?:accepted|stands|withdrawn), /, "");
  return `${headline}, `.startsWith(`${verdict}, `) ? headline.slice(verdict.length + 2) : headline;
}

export function recordRow(record: SiteRecord, lineage: SiteLineage): ListRow {
  const { authority, annex, findings, badges, label } = record;
  const isCounted = isEvidence(record) && record.kind === "review-report";
  const pairs = new Map(findings.map(({ lens, severity }) => [lens + severity, { lens, severity }]));
  return {
    cells: html`<th scope="row"><a href="lineages/${lineage.id}.html">${shorten(record.subject ?? record.path, 200)}</a></th>
      <td class="tight"><a href="records/${record.id}.html">${label}</a></td>
      <td class="wide">${badges.map(badge)}<span class="faint">${shorten(headlineBeside(record), 120)}</span></td>
      <td class="aside">${shorten(record.verified_by ?? record.reviewer ?? "", 80)}</td><td class="aside tight">${time(record.reviewed_at)}</td>`,
    values: {
      gate: record.gate,
      verdict: [
        ...badges.map(({ text }) => text),
        ...(record.audit.problems.length > 0 ? ["audit failed"] : []),
      ],
      reviewer: reviewerValue(record.reviewer),
      time: record.reviewed_at,
      stops:
        record === lineage.newest && lineage.isStopped
          ? lineage.isDelivery
            ? "a delivery"
            : "other work"
          : [],
      counted: isCounted ? ["a review", verdictText(record)] : [],
    },
    among: pairs.size > 0 ? [...pairs.values()] : undefined,
    text: searchText([
      [
        record.subject,
        record.reviewer,
        record.sha256,
        record.headline,
        label,
        record.subject !== WITHHELD && record.path,
      ],
      badges.map(({ text }) => text),
      findings.map(({ id, location, impact, evidence, action }) => [id, location, impact, evidence, action]),
      [authority?.normalized_target.inclusive_scope, annex?.summary, annex?.lens_notes],
      authority && "result" in authority && { ...authority.result, record_name: null },
    ]),
  };
}
