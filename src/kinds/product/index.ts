// What the library offers for product reviews.

import type { Lint } from "../../review/input/lint.js";
import { lintResult } from "../../review/input/lint.js";
import type { ResultInput } from "../../review/input/read.js";
import type { Envelope } from "../../review/submit/envelope.js";
import type { DocumentWriteOptions } from "../../review/write/write-document.js";
import { writeDocument } from "../../review/write/write-document.js";

export { type ContextPack, getContextPack } from "./context-pack.js";
export type { Boundaries, PackContent } from "./page.js";
export type { ProductReview, ReviewerVerdict } from "./schema.js";
export {
  type Combined,
  combineLanes,
  type Flow,
  type Lanes,
  type ProductVerdict,
  type Tier,
} from "./weakest-flow.js";

/** Validates a product review. */
export function lintProductReview(input: ResultInput): Promise<Lint> {
  return lintResult({ ...input, gate: "product" });
}

/** Validates one product reviewer's verdict, from either round. */
export function lintReviewerVerdict(input: ResultInput): Promise<Lint> {
  return lintResult({ ...input, gate: "product-reviewer" });
}

/** Validates a product review, retains it in Git, and returns the envelope. Safe to repeat. */
export function writeProductReview(options: DocumentWriteOptions): Promise<Envelope> {
  return writeDocument("product", options);
}
