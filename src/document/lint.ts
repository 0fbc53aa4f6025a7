import { hasCode, type Problem } from "../support/errors.js";
import { loadResult, RESULT_HINT, type ResultInput, readReviewResult } from "./read.js";

export interface Lint {
  ok: boolean;
  problems: Problem[];
  warnings: string[];
}

/** Turns a reader's refusal into a list. A file that cannot be read at all is still an error. */
export async function lintWith(
  input: ResultInput,
  read: (loaded: ResultInput) => Promise<string[]>,
): Promise<Lint> {
  const result = await loadResult(input, RESULT_HINT);
  try {
    return { ok: true, problems: [], warnings: await read({ ...input, result }) };
  } catch (error) {
    if (!hasCode(error, "invalid_input")) throw error;
    return { ok: false, problems: error.problems, warnings: [] };
  }
}

/** Validates a five-lens result. It needs no repository, and writes nothing. */
export function lintResult(input: ResultInput): Promise<Lint> {
  return lintWith(input, async (loaded) => {
    await readReviewResult(loaded);
    return [];
  });
}
