import type { Input } from "../kinds/kind.js";
import { INPUTS } from "../kinds/registry.js";
import { type Problem, problemsOf } from "../support/errors.js";
import { inputHint, loadResult, type ResultInput, readInput, requireKindName } from "./read.js";

export interface Lint {
  ok: boolean;
  problems: Problem[];
  warnings: string[];
}

export interface LintOptions extends ResultInput {
  /** The kind of review, as `--gate` takes it. Default: `five-lens`. */
  gate?: string;
}

/** Validates a result of any kind. It needs no repository, and writes nothing. A file that cannot be opened is an error. */
export async function lintResult({ gate = "five-lens", ...input }: LintOptions): Promise<Lint> {
  const name = requireKindName(INPUTS.keys(), gate, "lint");
  const rules = INPUTS.get(name) as Input;
  const result = await loadResult(input, inputHint(name));
  try {
    const { value, warnings } = await readInput(name, rules, { ...input, result });
    return { ok: true, problems: [], warnings: [...warnings, ...(rules.warnings?.(value) ?? [])] };
  } catch (error) {
    return { ok: false, problems: problemsOf(error), warnings: [] };
  }
}

/** Validates a product review. */
export function lintProductReview(input: ResultInput): Promise<Lint> {
  return lintResult({ ...input, gate: "product" });
}

/** Validates one product reviewer's verdict, from either round. */
export function lintReviewerVerdict(input: ResultInput): Promise<Lint> {
  return lintResult({ ...input, gate: "product-reviewer" });
}

/** Validates a deal review. Its state version is compared with the ledger only when it is written. */
export function lintDealReview(input: ResultInput): Promise<Lint> {
  return lintResult({ ...input, gate: "deal" });
}
