// What the library offers for deal reviews.

import type { Lint } from "../../review/input/lint.js";
import { lintResult } from "../../review/input/lint.js";
import type { ResultInput } from "../../review/input/read.js";
import type { Envelope } from "../../review/submit/envelope.js";
import type { DocumentWriteOptions } from "../../review/write/write-document.js";
import { writeDocument } from "../../review/write/write-document.js";

export type { DealReview } from "./schema.js";

export interface DealWriteOptions extends DocumentWriteOptions {
  /** Who asked for the review. It must not be the reviewer. */
  requester?: string;
}

/** Validates a deal review. Its state version is compared with the ledger only when it is written. */
export function lintDealReview(input: ResultInput): Promise<Lint> {
  return lintResult({ ...input, gate: "deal" });
}

/** Validates a deal review, retains it in Git, and returns the envelope. Safe to repeat. */
export function writeDealReview(options: DealWriteOptions): Promise<Envelope> {
  return writeDocument("deal", options);
}
