import { checkDealReview, dealWarnings } from "../kinds/deal/rules.js";
import type { DealReview } from "../kinds/deal/schema.js";
import { checkProductReview, checkReviewerVerdict, reviewerWarnings } from "../kinds/product/rules.js";
import type { ProductReview } from "../kinds/product/schema.js";
import { invalidInput } from "../support/errors.js";
import { credentialProblems, type Validity } from "../support/schema-check.js";
import { type Lint, lintWith } from "./lint.js";
import { parseResult, type ResultInput, resultLabel } from "./read.js";

async function readChecked<T>(
  input: ResultInput,
  gate: string,
  check: (document: unknown, label: string) => Validity<T>,
): Promise<T> {
  const hint = `\`review-report schema ${gate}\` prints what it must hold, and \`review-report lint FILE --gate ${gate}\` checks it.`;
  const document = await parseResult(input, hint);
  const checked = check(document, resultLabel(input));
  const problems = [...checked.problems, ...credentialProblems(document)];
  if (checked.value === undefined || problems.length > 0) throw invalidInput(problems, hint);
  return checked.value;
}

export function readProductReview(input: ResultInput): Promise<ProductReview> {
  return readChecked(input, "product", checkProductReview);
}

export function readDealReview(input: ResultInput): Promise<DealReview> {
  return readChecked(input, "deal", checkDealReview);
}

/** Validates a product review. It needs no repository, and writes nothing. */
export function lintProductReview(input: ResultInput): Promise<Lint> {
  return lintWith(input, (loaded) => readProductReview(loaded).then(() => []));
}

/** Validates one product reviewer's verdict, from either round. */
export function lintReviewerVerdict(input: ResultInput): Promise<Lint> {
  return lintWith(input, (loaded) =>
    readChecked(loaded, "product-reviewer", checkReviewerVerdict).then(reviewerWarnings),
  );
}

/** Validates a deal review. Its state version is compared with the ledger only when it is written. */
export function lintDealReview(input: ResultInput): Promise<Lint> {
  return lintWith(input, (loaded) => readDealReview(loaded).then(dealWarnings));
}
