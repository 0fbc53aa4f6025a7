/**
 * Puts several questions to agents at once. Each answer is kept as soon as it comes, so none is paid for twice.
 *
 * Say five reviewers are asked, and one fails. The others still finish, and the command fails with that one's reason.
 * Run again, it asks only that one.
 */

import type { Problem } from "../../util/errors.js";
import type { Throttle } from "./throttle.js";

export interface Question<T> {
  /** Who is asked, as a failure names them. */
  name: string;
  /** The answer that an earlier attempt has kept for this very question. */
  earlier: T | null;
  ask(): Promise<T | { failure: string }>;
  /** `soFar` has every answer that there is yet, this one included, in the questions' order. */
  keep(answer: T, soFar: readonly T[]): void;
}

/** Gives the answers in the questions' order, or throws what `refuse` makes of those that failed. */
export async function askAll<T extends object>(
  questions: readonly Question<T>[],
  refuse: (failures: Problem[]) => Error,
  throttle: Throttle,
): Promise<T[]> {
  const soFar = questions.map(({ earlier }) => earlier);
  const attempts = questions.map(async ({ earlier, ask, keep }, index) => {
    if (earlier) return earlier;
    const outcome = await throttle.run(ask);
    if ("failure" in outcome) return outcome;
    soFar[index] = outcome;
    keep(
      outcome,
      soFar.filter((answer) => answer !== null),
    );
    return outcome;
  });
  // A checkout must outlive every agent in it, even when one attempt throws.
  await Promise.allSettled(attempts);

  const answers: T[] = [];
  const failures: Problem[] = [];
  for (const [index, outcome] of (await Promise.all(attempts)).entries()) {
    if ("failure" in outcome) failures.push({ path: questions[index]?.name ?? "", message: outcome.failure });
    else answers.push(outcome);
  }
  if (failures.length > 0) throw refuse(failures);
  return answers;
}
