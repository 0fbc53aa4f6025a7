import { MAX_REVIEWS } from "../../../util/limits.js";
import { count, shorten } from "../../../util/text.js";
import { html } from "../html.js";
import type { SiteLineage } from "../lineage.js";
import { badge, day } from "../parts.js";
import { DELIVERY_TONES } from "../standing.js";
import { badgeWords } from "../words.js";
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

/** Every delivery has exactly one of these. */
export const OUTCOMES = {
  passed: "passed review",
  settled: "passed by tests or a person",
  failing: "not passing",
  ended: "taken over or withdrawn",
};

export const DELIVERY_LIST: ListSpec = {
  name: "deliveries",
  tab: "deliveries",
  title: "Changes",
  lead: "Each change to the code, by where it stands now, whatever its earlier reviews said.",
  nouns: ["change", "changes"],
  order: "latest activity first",
  columns: [
    byText("Change", "change"),
    { title: "Stands", sort: ["standing", "Most urgent first", "Least urgent first"] },
    { title: "Reviews", sort: ["reviews", "Fewest reviews first", "Most reviews first"] },
    byText("Last reviewer", "reviewer"),
    { title: "Started", sort: ["started", "Oldest first", "Newest first"] },
    { title: "Last activity", sort: ["latest", "Longest idle first", "Shortest idle first"] },
  ],
  placeholder: "Search by name, file or reviewer",
  filters: [
    { name: "standing", label: "Stands", known: asChoices(Object.keys(DELIVERY_TONES), badgeWords) },
    { name: "passes", label: "Passes", known: asChoices(["yes", "no"]) },
    { name: "reviews", label: "Reviews used" },
    { name: "reviewer", label: "Reviewer" },
    ...dateFilters("Started"),
    { name: "outcome", label: "Outcome", known: OUTCOMES, isExtra: true },
    { name: "reviewed", label: "Has a review that counts", known: asChoices(["yes", "no"]), isExtra: true },
  ],
};

function outcomeOf({ passes, badges }: SiteLineage): keyof typeof OUTCOMES {
  const standing = badges.map(({ key }) => key).join();
  if (passes) return standing === "passed" ? "passed" : "settled";
  return standing === "superseded" || standing === "withdrawn" ? "ended" : "failing";
}

function remarkOn({ successors, blockers, view, approvals, isAdvice, newest }: SiteLineage): string {
  if (isAdvice) return shorten(newest?.not_counted ?? "", 120);
  if (successors.length > 0) return `by ${successors.map(({ goal }) => shorten(goal, 80)).join(", ")}`;
  if (blockers.length > 0) return count(blockers.length, "open blocker");
  const short = approvals?.rules.find(({ more }) => more > 0);
  if (short) return `has ${short.count - short.more} of ${count(short.count, "approval")}`;
  const waiting = view.findings.filter(({ state }) => state === "open").length;
  return waiting > 0 ? `${count(waiting, "finding")} can wait` : "";
}

export function deliveryRow(lineage: SiteLineage): ListRow {
  const { id, title, badges, records, newest, view, judged } = lineage;
  const reviews = records.filter(({ authority, kind }) => authority && kind === "review-report");
  const last = records.at(-1)?.reviewed_at ?? "";
  // As in `stats`, a change is of the day of its first review.
  const started = (reviews[0] ?? records[0])?.reviewed_at ?? "";
  const used = judged.lineage.count;
  return {
    cells: html`<th scope="row"><a href="lineages/${id}.html">${shorten(title, 200)}</a></th>
      <td class="wide">${badges.map(badge)}<span class="faint">${remarkOn(lineage)}</span></td>
      <td class="tight">${newest ? html`<a href="records/${newest.id}.html">${used} of ${MAX_REVIEWS} used</a>` : `${used} of ${MAX_REVIEWS} used`}</td>
      <td class="aside">${shorten(reviews.at(-1)?.reviewer ?? "", 80)}${signerNote(reviews.at(-1)?.entry)}</td>
      <td class="aside tight" data-label="Started">${day(started)}</td><td class="aside tight" data-label="Last activity">${day(last)}</td>`,
    values: {
      standing: badges.map(({ key }) => key),
      passes: lineage.passes ? "yes" : "no",
      outcome: outcomeOf(lineage),
      reviews: String(used),
      reviewed: view.reviews.length > 0 ? "yes" : "no",
      reviewer: [...new Set(reviews.map(({ reviewer }) => reviewerValue(reviewer)))],
      time: started,
    },
    ranks: {
      change: title,
      standing: Object.keys(DELIVERY_TONES).indexOf(badges[0]?.key ?? ""),
      reviews: used,
      reviewer: reviewerValue(reviews.at(-1)?.reviewer ?? null),
      started,
      latest: last,
    },
    text: searchText([
      title,
      records.map(({ reviewer, verified_by, sha256, authority }) => [
        reviewer,
        verified_by,
        sha256,
        authority?.normalized_target.inclusive_scope,
      ]),
    ]),
  };
}
