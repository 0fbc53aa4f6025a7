// Earlier builds filled in sentences that a person had not given. The stored bytes keep them, and no reader passes them on.

import type { Annex } from "../schema.js";

const FILLED_IN_FOR_FINDINGS = [
  "The finding turns out to be true.",
  "The risk turns out to be larger than was thought.",
  "The finding turns out to apply still.",
];
const FILLED_IN_AT_A_HOST = ["Pressed Approve.", "Took the approval back.", "They approve again."];

/** A result with only what the person said. It is the very same object when they said all of it. */
export function ownWordsIn<Result extends { rationale?: unknown; reverse_if?: unknown }>(
  result: Result,
  { decision, host_user }: Annex,
): Result {
  // `findings dismiss` has never taken a condition, and `override`, which does, sets no `decision`.
  const filledIn: unknown[] = host_user ? FILLED_IN_AT_A_HOST : decision ? FILLED_IN_FOR_FINDINGS : [];
  const { rationale, reverse_if: conditions } = result;
  const unsaid = {
    ...(host_user && filledIn.includes(rationale) && { rationale: "" }),
    ...(Array.isArray(conditions) && filledIn.includes(conditions[0]) && { reverse_if: [] }),
  };
  return Object.keys(unsaid).length > 0 ? { ...result, ...unsaid } : result;
}
