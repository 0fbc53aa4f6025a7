import { MAX_REVIEWS } from "../../../util/limits.js";
import { count, shorten, someOf } from "../../../util/text.js";
import { html } from "../html.js";
import type { SiteLineage } from "../lineage.js";
import { badge, time } from "../parts.js";
import { DELIVERY_TONES } from "../standing.js";
import { asChoices, DATE_FILTERS, type ListRow, type ListSpec, reviewerValue, searchText } from "./list.js";

/** Every delivery has exactly one of these. */
export const OUTCOMES = {
  passed: "passed review",
  settled: "validated, approved or overridden",
  failing: "not passing",
  ended: "superseded or withdrawn",
};

export const DELIVERY_LIST: ListSpec = {
  name: "deliveries",
  tab: "deliveries",
  title: "Deliveries",
  lead: "A delivery is one goal's change to the code. Each is listed by where it stands now, whatever its earlier reviews said.",
  nouns: ["delivery", "deliveries"],
  order: "newest first",
  columns: ["Goal", "Stands", "Reviews", "Last reviewer", "Last record"],
  placeholder: "Search by goal, file or reviewer",
  filters: [
    { name: "standing", label: "Stands", known: asChoices(Object.keys(DELIVERY_TONES)) },
    { name: "passes", label: "Passes", known: asChoices(["yes", "no"]) },
    { name: "reviews", label: "Reviews used" },
    { name: "reviewer", label: "Reviewer" },
    ...DATE_FILTERS,
    { name: "outcome", label: "Outcome", known: OUTCOMES, isExtra: true },
    { name: "reviewed", label: "Has a review that counts", known: asChoices(["yes", "no"]), isExtra: true },
  ],
};

function outcomeOf({ passes, badges }: SiteLineage): keyof typeof OUTCOMES {
  const standing = badges.map(({ text }) => text).join();
  if (passes) return standing === "passed" ? "passed" : "settled";
  return standing === "superseded" || standing === "withdrawn" ? "ended" : "failing";
}

function remarkOn({ successors, blockers, view }: SiteLineage): string {
  if (successors.length > 0)
    return `by ${shorten(
      someOf(
        successors.map(({ goal }) => goal),
        2,
      ),
      120,
    )}`;
  if (blockers.length > 0) return count(blockers.length, "open blocker");
  const debt = view.findings.filter(({ state }) => state === "open").length;
  return debt > 0 ? `${count(debt, "finding")} open as debt` : "";
}

export function deliveryRow(lineage: SiteLineage): ListRow {
  const { id, title, badges, records, newest, view, judged } = lineage;
  const reviews = records.filter(({ authority, kind }) => authority && kind === "review-report");
  const last = records.at(-1)?.reviewed_at ?? "";
  const used = judged.lineage.count;
  return {
    cells: html`<th scope="row"><a href="lineages/${id}.html">${shorten(title, 200)}</a></th>
      <td class="wide">${badges.map(badge)}<span class="faint">${remarkOn(lineage)}</span></td>
      <td class="tight">${newest ? html`<a href="records/${newest.id}.html">${used} of ${MAX_REVIEWS} used</a>` : `${used} of ${MAX_REVIEWS} used`}</td>
      <td class="aside">${shorten(reviews.at(-1)?.reviewer ?? "", 80)}</td><td class="aside tight">${time(last)}</td>`,
    values: {
      standing: badges.map(({ text }) => text),
      passes: lineage.passes ? "yes" : "no",
      outcome: outcomeOf(lineage),
      reviews: String(used),
      reviewed: view.reviews.length > 0 ? "yes" : "no",
      reviewer: [...new Set(reviews.map(({ reviewer }) => reviewerValue(reviewer)))],
      time: last,
    },
    text: searchText([
      title,
      records.map(({ reviewer, sha256, authority }) => [
        reviewer,
        sha256,
        authority?.normalized_target.inclusive_scope,
      ]),
    ]),
  };
}
