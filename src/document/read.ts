import { checkReviewResult, type ReviewResult } from "../kinds/five-lens/result.js";
import type { RepositoryOptions } from "../ledger/ledger.js";
import { type DocumentInput, parseDocument } from "../support/document.js";
import { invalidInput } from "../support/errors.js";
import { readInputFile } from "../support/input.js";
import { isObject } from "../support/text.js";

/** A result, given in one of two ways. */
export interface ResultInput extends RepositoryOptions {
  /** JSON or YAML, as text or bytes, or a parsed value. */
  result?: DocumentInput;
  /** A file that holds it. `worktree` leaves this file out of the target. */
  resultFile?: string;
}

export function resultLabel(input: ResultInput): string {
  return input.resultFile ?? "result";
}

/** A result of any kind, as it was given. */
export async function loadResult(input: ResultInput, hint: string): Promise<DocumentInput> {
  if (input.result !== undefined) return input.result;
  if (input.resultFile !== undefined)
    return readInputFile(input.cwd ?? process.cwd(), input.resultFile, hint);
  throw invalidInput([{ path: "result", message: "is missing" }], hint);
}

/** A result of any kind, parsed but not yet checked. */
export async function parseResult(input: ResultInput, hint: string): Promise<unknown> {
  return parseDocument(await loadResult(input, hint), resultLabel(input), hint);
}

export const RESULT_HINT =
  "`review-report schema result` prints what a result must hold, and `review-report lint FILE` checks one.";

function otherGate(document: unknown): "product" | "deal" | null {
  if (!isObject(document) || "lens_outcomes" in document) return null;
  if ("combined_verdict" in document) return "product";
  return "deal_review_result" in document || "negotiation_id" in document ? "deal" : null;
}

export async function readReviewResult(input: ResultInput): Promise<ReviewResult> {
  const document = await parseResult(input, RESULT_HINT);
  const gate = otherGate(document);
  if (gate)
    throw invalidInput(
      [{ path: resultLabel(input), message: `is a ${gate} review; add --gate ${gate}` }],
      RESULT_HINT,
    );
  const { value, problems } = checkReviewResult(document, resultLabel(input));
  if (!value) throw invalidInput(problems, RESULT_HINT);
  return value;
}
