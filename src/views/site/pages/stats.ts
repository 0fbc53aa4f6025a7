import { FINDING_STATES } from "../../../gate/rules/finding-state.js";
import { STATE_WORDS } from "../../../gate/words.js";
import { LENS_TITLES } from "../../../records/findings.js";
import { spell } from "../../../util/commands/spell.js";
import { capitalised, shorten } from "../../../util/text.js";
import type { Rate, ReviewerStats, ReviewTally, Stats } from "../../browse/stats.js";
import { ageWords, NO_REVIEWS, NO_USAGE, rateWords, usageWords } from "../../browse/stats-words.js";
import { page, type SiteFrame } from "../frame.js";
import { html, type Markup, type Part } from "../html.js";
import { counted, listHref, reviewerValue } from "../lists/list.js";
import { facts, figureTable, message, notice, section } from "../parts.js";

type Values = Record<string, string>;

function share({ rate }: Rate): Part {
  return rate !== null && rate > 0 && html` <span class="faint">(${Math.round(rate * 100)}%)</span>`;
}

function tables({ totals, reviewers, lenses }: Stats): Part {
  const states = FINDING_STATES.filter((state) => state === "open" || state === "fixed" || totals[state] > 0);
  const hasCandidates = totals.rejected.of > 0;
  const header = [
    "Findings",
    ...states.map((state) => capitalised(STATE_WORDS[state])),
    ...(hasCandidates ? ["Ruled out on a second look"] : []),
  ];
  const findingCells = (tally: ReviewTally, within: Values): Part[] => [
    counted(tally.raised, "findings", within),
    ...states.map((state) => [
      counted(tally[state], "findings", { ...within, state }),
      state === "fixed" && share(tally.fixed_rate),
      state === "false_positive" && share(tally.false_rate),
    ]),
    ...(hasCandidates ? [rateWords(tally.rejected)] : []),
  ];
  const reviewerRow = (name: string, row: ReviewerStats, reviewer?: string): Part[] => {
    const within: Values = reviewer === undefined ? {} : { reviewer };
    return [
      name,
      counted(row.reviews, "records", { ...within, counted: "a review" }),
      [counted(row.blocked.count, "records", { ...within, counted: "blocked" }), share(row.blocked)],
      ...findingCells(row, within),
    ];
  };
  const named = reviewers.map((row) => ({ ...row, name: shorten(row.reviewer ?? "(not named)", 80) }));
  const hasAll = named.length > 1;
  const usage = [...named, ...(hasAll ? [{ ...totals, name: "All" }] : [])].map((row) => [
    row.name,
    ...usageWords(row),
  ]);
  return [
    section(
      "By reviewer",
      figureTable(
        ["Reviewer", "Reviews", "Raised a blocker", ...header],
        [
          ...named.map((row) => reviewerRow(row.name, row, reviewerValue(row.reviewer))),
          ...(hasAll ? [reviewerRow("All", totals)] : []),
        ],
      ),
    ),
    section(
      "By lens",
      figureTable(
        ["Lens", ...header],
        lenses.map((row) => [LENS_TITLES[row.lens], ...findingCells(row, { lens: row.lens })]),
      ),
    ),
    section(
      "Tokens and cost",
      totals.input_tokens === null && totals.cost_usd === null
        ? html`<p class="faint">Unknown. ${NO_USAGE}</p>`
        : figureTable(["Reviewer", "Tokens", "Cost"], usage),
    ),
  ];
}

function summary({ deliveries, debt }: Stats): Markup {
  const [reviewed, waiting, ages] = [{ reviewed: "yes" }, { state: "open", weight: "debt" }, ageWords(debt)];
  const spread = Object.entries(deliveries.by_reviews).map(([reviews, goals]) => [
    reviews !== "1" && ", ",
    counted(goals, "deliveries", { ...reviewed, reviews }, `had ${reviews}`),
  ]);
  return html`<div class="card">${facts([
    ["Reviewed changes", counted(deliveries.count, "deliveries", reviewed)],
    [
      "Reviews for each",
      deliveries.reviews_each !== null && [`${deliveries.reviews_each.toFixed(1)} on average: `, spread],
    ],
    ["Open findings that can wait", counted(debt.count, "findings", waiting)],
    [
      "How long they have waited",
      ages &&
        html`${ages}. <a href="${listHref("findings", { ...waiting, sort: "raised" })}">See the oldest first</a>`,
    ],
  ])}</div>`;
}

export function statsPage(site: SiteFrame, stats: Stats): string {
  return page(site, { title: "Stats", tab: "stats" }, [
    html`<h1>Stats</h1><p class="lead">Is the reviewing any good? These are the figures of <code>${spell("stats")}</code>.
      A finding counts once, for the review that raised it first, in the state that it has now.</p>`,
    site.auditProblems > 0 &&
      notice(
        "note",
        "Some reports are damaged.",
        "These figures count them as they were written, so the command's may differ.",
      ),
    stats.warnings.map((warning) => notice("note", "Warning.", message(warning))),
    stats.totals.reviews === 0 ? notice("quiet", NO_REVIEWS, null) : [summary(stats), tables(stats)],
  ]);
}
