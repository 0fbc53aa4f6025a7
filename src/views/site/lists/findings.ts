import { FINDING_STATES } from "../../../gate/rules/finding-state.js";
import { STATE_WORDS } from "../../../gate/words.js";
import { LENS_TITLES, lensesOf, lensTitles, SEVERITIES } from "../../../records/findings.js";
import { byUrgency } from "../../../records/five-lens/page.js";
import { count, shorten } from "../../../util/text.js";
import { locationNow } from "../../browse/finding-words.js";
import { type ListedFinding, pathsOfFinding } from "../../browse/findings.js";
import { daysSince } from "../../browse/stats.js";
import { html } from "../html.js";
import { blocksNow, day, findingHref, phrase, severityMark, stateBadge } from "../parts.js";
import {
  asChoices,
  byText,
  dateFilters,
  type ListRow,
  type ListSpec,
  PATH_FILTER,
  reviewerValue,
  searchText,
} from "./list.js";

export const FINDING_LIST: ListSpec = {
  name: "findings",
  tab: "findings",
  title: "Findings",
  lead: "Each fault that a code review found, in its state now, with the day and the reviewer that first raised it. A blocker must be dealt with before a merge.",
  nouns: ["finding", "findings"],
  order: "most urgent first",
  columns: [
    { title: "Finding" },
    { title: "State", sort: ["state", "Open first", "Open last"] },
    { title: "Severity", sort: ["severity", "Most severe first", "Least severe first"] },
    { title: "Raised", sort: ["raised", "Oldest first", "Newest first"] },
    byText("Change", "change"),
    byText("Raised by", "reviewer"),
  ],
  placeholder: "Search by text, file, change or id",
  filters: [
    { name: "state", label: "State", known: STATE_WORDS },
    {
      name: "weight",
      label: "Blocks",
      known: { blocker: "Blocker", debt: "Can wait", uncounted: "Does not count" },
    },
    PATH_FILTER,
    { name: "severity", label: "Severity", known: asChoices(SEVERITIES) },
    { name: "lens", label: "Lens", known: LENS_TITLES },
    { name: "reviewer", label: "Raised by" },
    ...dateFilters("Raised"),
    // Earlier sites link to it.
    { name: "first", label: "First raised by", isExtra: true },
  ],
};

function weightOf({ blocking, not_counted }: ListedFinding): string {
  if (!blocking) return "debt";
  return not_counted ? "uncounted" : "blocker";
}

/** `findings` come oldest first. `homes` has the name of each report's lineage page. */
export function findingRows(
  findings: readonly ListedFinding[],
  homes: ReadonlyMap<string, string>,
  now: Date,
): ListRow[] {
  const isClosed = ({ state }: ListedFinding): number => Number(state !== "open");
  const sorted = byUrgency(findings, blocksNow).sort((left, right) => isClosed(left) - isClosed(right));
  return sorted.map((finding) => {
    const { id, record_sha256, state, severity, goal, impact, evidence, action, location } = finding;
    const { first_raised_at: raised, first_reviewer: reviewer } = finding;
    const days = daysSince(Date.parse(raised), now.getTime());
    return {
      cells: html`<th scope="row"><a href="${findingHref(record_sha256, id)}">${phrase(shorten(impact, 200))}</a>
        <p class="faint"><code>${shorten(locationNow(finding), 200)}</code> · ${lensTitles(finding)}</p></th>
        <td class="tight">${stateBadge(finding)}</td><td class="tight">${severityMark(severity)}</td>
        <td class="tight age">${days === 0 ? "today" : `${count(days, "day")} ago`} <p class="faint">${day(raised)}</p></td>
        <td><a href="lineages/${homes.get(record_sha256)}.html">${shorten(goal, 80)}</a></td>
        <td class="aside">${shorten(reviewer ?? "", 80)}</td>`,
      values: {
        state,
        weight: weightOf(finding),
        file: [...new Set(pathsOfFinding(finding))],
        severity,
        lens: lensesOf(finding),
        reviewer: reviewerValue(reviewer),
        first: reviewerValue(reviewer),
        time: raised,
      },
      ranks: {
        state: FINDING_STATES.indexOf(state),
        severity: SEVERITIES.indexOf(severity),
        raised,
        change: goal,
        reviewer: reviewerValue(reviewer),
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
