import { LENS_TITLES } from "../../records/findings.js";
import { count, shorten } from "../../util/text.js";
import { getStats, type ReviewTally, type Stats, type StatsOptions } from "../../views/browse/stats.js";
import { ageWords, NO_REVIEWS, NO_USAGE, rateWords, usageWords } from "../../views/browse/stats-words.js";
import { type CommandSpec, replyWith } from "../command.js";
import { addPeriodFlags } from "../flags.js";
import { columns } from "../output.js";

const FINDING_COLUMNS = ["RAISED", "FIXED", "DROPPED", "ACCEPTED", "DISMISSED", "OPEN", "OTHER", "RULED OUT"];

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
  if (totals.reviews === 0) return [NO_REVIEWS];
  const rows = [
    ...reviewers.map((row) => ({ ...row, name: shorten(row.reviewer ?? "(not named)", 40) })),
    ...(reviewers.length > 1 ? [{ ...totals, name: "All" }] : []),
  ];
  const usage = [["REVIEWER", "TOKENS", "COST"], ...rows.map((row) => [row.name, ...usageWords(row)])];
  const spread = Object.entries(deliveries.by_reviews).map(([reviews, goals]) => `${goals} had ${reviews}`);
  const ages = ageWords(debt);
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
      ? [`Tokens and cost: unknown. ${NO_USAGE}`]
      : [...columns(usage), ""]),
    deliveries.reviews_each === null
      ? "Changes: none had its first review in this period."
      : `Changes: ${deliveries.count}, with ${count(deliveries.reviews, "review")} (${deliveries.reviews_each.toFixed(1)} each): ${spread.join(", ")}.`,
    `Open findings that do not block: ${ages ? `${debt.count}. ${ages}` : "none"}.`,
  ];
}

export const command: CommandSpec<StatsOptions> = {
  name: "stats",
  summary: "Count the reviews by reviewer and lens, and what became of their findings",
  details:
    "A finding counts once, for the review that raised it first, in the state that it has now. DROPPED counts blockers that a later review no longer held to block. OTHER counts those that were fixed with no review of the fix, went with their code, or no longer apply. RULED OUT counts suspected faults that a second look kept out of the report.",
  examples: ["review-report stats", "review-report stats --since 2026-07-01 --until 2026-09-30"],
  configure: addPeriodFlags,
  run: (flags, { cwd }) => replyWith(getStats({ ...flags, cwd }), describe),
};
