import { count } from "../../util/text.js";
import type { Rate, ReviewTally } from "./stats.js";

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
