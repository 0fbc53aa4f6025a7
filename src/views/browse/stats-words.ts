import { count } from "../../util/text.js";
import type { Rate, ReviewTally, Stats } from "./stats.js";

export const NO_REVIEWS = "No code review was found.";
export const NO_USAGE = "No agent reported them.";

/** How long the open findings that do not block have waited. Null when there is none. */
export function ageWords({ median_days, oldest_days, over_90_days }: Stats["debt"]): string | null {
  if (median_days === null || oldest_days === null) return null;
  return `Median age ${count(median_days, "day")}, oldest ${count(oldest_days, "day")}; ${rateWords(over_90_days)} over 90 days`;
}

export function rateWords({ count: found, of, rate }: Rate): string {
  return rate === null ? "-" : `${found} of ${of} (${Math.round(rate * 100)}%)`;
}

/** The tokens, and the cost. */
export function usageWords({
  answers,
  input_tokens,
  output_tokens,
  cost_usd,
  ...known
}: ReviewTally): string[] {
  const from = (giving: number): string =>
    giving < answers ? ` (${giving} of ${count(answers, "answer")})` : "";
  const tokens = `${input_tokens?.toLocaleString("en")} in, ${(output_tokens ?? 0).toLocaleString("en")} out`;
  return [
    input_tokens === null ? "unknown" : tokens + from(known.answers_with_tokens),
    cost_usd === null ? "unknown" : `$${cost_usd.toFixed(2)}${from(known.answers_with_cost)}`,
  ];
}
