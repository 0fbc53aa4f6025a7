/**
 * Puts several questions to agents at once. Each answer is kept as soon as it comes, so none is paid for twice.
 *
 * Say five reviewers are asked, and one fails. The others still finish, and the command fails with that one's reason.
 * Run again, it asks only that one.
 */

import type { Problem } from "../../util/errors.js";

export interface Question<T> {
  /** Who is asked, as a failure names them. */
  name: string;
  /** Equal for equal questions, so that an answer is never used for another. */
  key: string;
  ask(): Promise<T | { failure: string }>;
}

export interface KeptAnswers<T> {
  read(key: string): T | null;
  save(key: string, answer: T): void;
}

/** Gives the answers in the questions' order, or throws what `refuse` makes of those that failed. */
export async function askAll<T extends object>(
  questions: readonly Question<T>[],
  kept: KeptAnswers<T>,
  refuse: (failures: Problem[]) => Error,
): Promise<T[]> {
  const attempts = questions.map(async ({ key, ask }) => {
    const earlier = kept.read(key);
    if (earlier) return earlier;
    const outcome = await ask();
    if (!("failure" in outcome)) kept.save(key, outcome);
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
