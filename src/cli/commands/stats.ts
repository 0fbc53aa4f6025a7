import { LENS_TITLES } from "../../records/findings.js";
import { count, shorten } from "../../util/text.js";
import { getStats, type ReviewTally, type Stats, type StatsOptions } from "../../views/browse/stats.js";
import { rateWords, usageWords } from "../../views/browse/stats-words.js";
import { type CommandSpec, replyWith } from "../command.js";
import { addPeriodFlags } from "../flags.js";
import { columns } from "../output.js";

const FINDING_COLUMNS = [
  "RAISED",
  "FIXED",
  "DROPPED",
  "ACCEPTED",
  "FALSE",
  "OPEN",
  "OTHER",
  "CANDIDATES REJECTED",
];

function findingCells(tally: ReviewTally): string[] {
  const { raised, dropped, accepted, open } = tally;
  const other = tally.fixed_unreviewed + tally.removed + tally.closed;
  const cells = [
    raised,
    rateWords(tally.fixed_rate),
    dropped,
    accepted,
    rateWords(tally.false_rate),
    open,
    other,
  ];
  return [...cells.map(String), rateWords(tally.rejected)];
}

function describe({ totals, reviewers, lenses, deliveries, debt }: Stats): string[] {
  if (totals.reviews === 0) return ["No five-lens review was found."];
  const rows = [
    ...reviewers.map((row) => ({ ...row, name: shorten(row.reviewer ?? "(not named)", 40) })),
    ...(reviewers.length > 1 ? [{ ...totals, name: "All" }] : []),
  ];
  const usage = [["REVIEWER", "TOKENS", "COST"], ...rows.map((row) => [row.name, ...usageWords(row)])];
  const spread = Object.entries(deliveries.by_reviews).map(([reviews, goals]) => `${goals} had ${reviews}`);
  return [
    ...columns([
      ["REVIEWER", "REVIEWS", "BLOCKED", ...FINDING_COLUMNS],
      ...rows.map((row) => [row.name, String(row.reviews), rateWords(row.blocked), ...findingCells(row)]),
    ]),
    "",
    ...columns([
      ["LENS", ...FINDING_COLUMNS],
      ...lenses.map((row) => [LENS_TITLES[row.lens], ...findingCells(row)]),
    ]),
    "",
    ...(totals.input_tokens === null && totals.cost_usd === null
      ? ["Tokens and cost: unknown. Only `run --with` records them."]
      : [...columns(usage), ""]),
    deliveries.reviews_each === null
      ? "Deliveries: none began."
      : `Deliveries: ${deliveries.count}, with ${count(deliveries.reviews, "review")} (${deliveries.reviews_each.toFixed(1)} each): ${spread.join(", ")}.`,
    debt.median_days === null || debt.oldest_days === null
      ? "Open debt: none."
      : `Open debt: ${count(debt.count, "finding")}. Median age ${count(debt.median_days, "day")}, oldest ${count(debt.oldest_days, "day")}; ${rateWords(debt.over_90_days)} over 90 days.`,
  ];
}

export const command: CommandSpec<StatsOptions> = {
  name: "stats",
  summary: "Count the reviews by reviewer and lens, and what became of their findings",
  details:
    "A finding counts once, for the review that raised it first, in the state that it has now. OTHER is fixed_unreviewed, removed and closed.",
  examples: ["review-report stats", "review-report stats --since 2026-07-01 --until 2026-09-30"],
  configure: addPeriodFlags,
  run: (flags, { cwd }) => replyWith(getStats({ ...flags, cwd }), describe),
};
