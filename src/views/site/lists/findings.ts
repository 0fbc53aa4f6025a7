import type { PlacedFinding } from "../../../gate/findings/place.js";
import { FINDING_STATES } from "../../../gate/rules/finding-state.js";
import { findingKey } from "../../../gate/rules/judge.js";
import { isOpenBlocker } from "../../../gate/rules/judged-finding.js";
import { LENS_TITLES, lensesOf, lensTitles, SEVERITIES } from "../../../records/findings.js";
import { byUrgency } from "../../../records/five-lens/page.js";
import { compareUtf8 } from "../../../util/paths.js";
import { shorten, words } from "../../../util/text.js";
import { locationNow } from "../../browse/finding-words.js";
import { pathsOfFinding } from "../../browse/findings.js";
import { html } from "../html.js";
import { findingHref, phrase, severityMark, stateBadge } from "../parts.js";
import { asChoices, DATE_FILTERS, type ListRow, type ListSpec, reviewerValue, searchText } from "./list.js";

export interface ListedFinding extends PlacedFinding {
  lineageId: string;
}

export const FINDING_LIST: ListSpec = {
  name: "findings",
  tab: "findings",
  title: "Findings",
  lead: "Each fault that a five-lens review raised, once, in its state now. A blocker must be dealt with before a merge; debt can wait.",
  nouns: ["finding", "findings"],
  order: "most urgent first",
  columns: ["Finding", "State", "Severity", "Goal", "Reviewer"],
  placeholder: "Search by text, goal or id",
  filters: [
    { name: "state", label: "State", known: asChoices(FINDING_STATES, words) },
    { name: "weight", label: "Blocker or debt", known: asChoices(["blocker", "debt"]) },
    { name: "file", label: "File or folder", input: "path" },
    { name: "severity", label: "Severity", known: asChoices(SEVERITIES) },
    { name: "lens", label: "Lens", known: LENS_TITLES },
    { name: "reviewer", label: "Reviewer" },
    ...DATE_FILTERS,
    { name: "first", label: "First raised by", isExtra: true },
  ],
};

/** `firstReviewers` is by `findingKey`. */
export function findingRows(
  findings: readonly ListedFinding[],
  firstReviewers: ReadonlyMap<string, string | null>,
): ListRow[] {
  const isClosed = ({ state }: ListedFinding): number => Number(state !== "open");
  const byTime = findings.toSorted((left, right) => compareUtf8(right.raised_at, left.raised_at));
  const sorted = byUrgency(byTime, isOpenBlocker).sort((left, right) => isClosed(left) - isClosed(right));
  return sorted.map((finding) => {
    const { id, record_sha256, state, severity, goal, reviewer, impact, evidence, action, location } =
      finding;
    return {
      cells: html`<th scope="row"><a href="${findingHref(record_sha256, id)}">${phrase(shorten(impact, 200))}</a>
        <p class="faint"><code>${shorten(locationNow(finding), 200)}</code> · ${lensTitles(finding)}</p></th>
        <td class="tight">${stateBadge(finding)}</td><td class="tight">${severityMark(severity)}</td>
        <td><a href="lineages/${finding.lineageId}.html">${shorten(goal, 80)}</a></td>
        <td class="aside">${shorten(reviewer ?? "", 80)}</td>`,
      values: {
        state,
        weight: finding.blocking ? "blocker" : "debt",
        file: [...new Set(pathsOfFinding(finding))],
        severity,
        lens: lensesOf(finding),
        reviewer: reviewerValue(reviewer),
        first: reviewerValue(firstReviewers.get(findingKey(record_sha256, id)) ?? null),
        time: finding.raised_at,
      },
      text: searchText([
        id,
        goal,
        finding.inherited_by,
        reviewer,
        location,
        finding.place?.path,
        impact,
        evidence,
        action,
        finding.owner,
        finding.reason,
      ]),
    };
  });
}
