import { isEvidence } from "../../../ledger/lineage.js";
import { LENS_TITLES, SEVERITIES } from "../../../records/findings.js";
import { count, SELF_REPORTED, shorten } from "../../../util/text.js";
import { WITHHELD } from "../../export/withheld.js";
import { html } from "../html.js";
import type { SiteLineage, SiteRecord } from "../lineage.js";
import { badge, blocksNow, type FindingNow, time } from "../parts.js";
import { badgeWords, kindWords, verdictKey } from "../words.js";
import {
  asChoices,
  byText,
  dateFilters,
  type ListRow,
  type ListSpec,
  reviewerValue,
  searchText,
  signerNote,
} from "./list.js";

export const RECORD_LIST: ListSpec = {
  name: "records",
  tab: "records",
  title: "The ledger",
  lead: "Every report and decision. A verdict that no longer holds is grey, and the filter passes it by.",
  nouns: ["report or decision", "reports and decisions"],
  order: "newest first",
  columns: [
    byText("About", "about"),
    byText("Kind", "kind"),
    { title: "Verdict" },
    byText("By", "by"),
    { title: "Time", sort: ["latest", "Oldest first", "Latest first"] },
  ],
  placeholder: "Search by change, file, finding or hash",
  filters: [
    { name: "gate", label: "Kind", titleOf: kindWords },
    { name: "verdict", label: "Verdict", known: asChoices(["blocked", "damaged"]), titleOf: badgeWords },
    { name: "reviewer", label: "Reviewer" },
    { name: "signer", label: "Signed by" },
    { name: "lens", label: "Lens", known: LENS_TITLES },
    { name: "severity", label: "Severity", known: asChoices(SEVERITIES) },
    ...dateFilters("Written"),
    { name: "counted", label: "Counted in the stats as", titleOf: badgeWords, isExtra: true },
    { name: "stops", label: "Stops", known: asChoices(["a change"]), isExtra: true },
  ],
};

/** How some findings stand now. */
export function findingTally(findings: readonly FindingNow[]): string {
  const [open, blocking] = [findings.filter(({ state }) => state === "open"), findings.filter(blocksNow)];
  return `${count(findings.length, "finding")}, ${blocking.length > 0 ? `${blocking.length} blocking` : `${open.length || "none"} open`}`;
}

/** The outcome in a few words, unless the verdict has said it all. */
export function headlineBeside(record: SiteRecord): string {
  const { headline, verdict, authority, findings, cycle_number, entry, not_counted } = record;
  if (not_counted) return not_counted;
  if (findings.length > 0) return findingTally(findings);
  if (cycle_number !== null || (verdict !== "damaged" && !authority)) return "";
  const { record: stored } = entry;
  if (authority && (stored?.kind === "override" || stored?.kind === "approval"))
    return stored.result.rationale;
  if (authority && stored?.kind === "closeout") return "";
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
      <td class="aside">${record.reviewer !== record.verified_by && shorten(record.reviewer ?? "", 80)}${signerNote(record.entry)}</td><td class="aside tight">${time(record.reviewed_at)}</td>`,
    values: {
      gate: record.gate,
      verdict: [
        ...(record.not_counted ? badges.slice(-1) : badges).map(({ key }) => key),
        ...(record.audit.problems.length > 0 ? ["audit failed"] : []),
      ],
      reviewer: reviewerValue(record.reviewer),
      signer: record.verified_by ?? `(${SELF_REPORTED})`,
      time: record.reviewed_at,
      stops:
        record === lineage.newest && lineage.isStopped
          ? lineage.isDelivery
            ? "a change"
            : "other work"
          : [],
      counted: isCounted ? ["a review", verdictKey(record.verdict)] : [],
    },
    ranks: {
      about: record.subject ?? record.path,
      kind: label,
      by: reviewerValue(record.reviewer),
      latest: record.reviewed_at,
    },
    among: pairs.size > 0 ? [...pairs.values()] : undefined,
    text: searchText([
      [
        record.subject,
        record.reviewer,
        record.verified_by,
        record.sha256,
        record.headline,
        label,
        record.subject !== WITHHELD && record.path,
      ],
      badges.map(({ key }) => badgeWords(key)),
      findings.map(({ id, location, impact, evidence, action }) => [id, location, impact, evidence, action]),
      [authority?.normalized_target.inclusive_scope, annex?.summary, annex?.lens_notes],
      authority && "result" in authority && { ...authority.result, record_name: null },
    ]),
  };
}
