import * as z from "zod";
import { CONTRACT_SCHEMAS } from "../kinds/contract/schemas.js";
import { dealReviewSchema, WRAPPER } from "../kinds/deal/schema.js";
import { humanDecisionSchema } from "../kinds/decisions/human-decision.js";
import { reviewResultSchema } from "../kinds/five-lens/result.js";
import { productReviewSchema, reviewerVerdictSchema } from "../kinds/product/schema.js";
import { annexSchema, reportAuthoritySchema } from "../record/schema.js";
import { RUN_SCHEMAS } from "../review/run/schemas.js";
import { settingsSchema } from "../settings/settings.js";
import { invalidInput } from "../support/errors.js";

const SCHEMAS = new Map<string, z.ZodType>([
  ["result", reviewResultSchema],
  ["product", z.lazy(productReviewSchema)],
  ["product-reviewer", z.lazy(reviewerVerdictSchema)],
  ["deal", z.lazy(dealReviewSchema)],
  ["deal-wrapped", z.lazy(() => z.strictObject({ [WRAPPER]: dealReviewSchema() }))],
  ["settings", settingsSchema],
  ["report", reportAuthoritySchema],
  ["annex", annexSchema],
  ["human-decision", humanDecisionSchema],
  ...Object.entries({ ...RUN_SCHEMAS, ...CONTRACT_SCHEMAS }),
]);

export const SCHEMA_NAMES: readonly string[] = [...SCHEMAS.keys()];

/** The JSON Schema of an input or a stored block, by name. */
export function jsonSchema(name: string): Record<string, unknown> {
  const schema = SCHEMAS.get(name.toLowerCase());
  if (schema) return z.toJSONSchema(schema, { unrepresentable: "any" });
  throw invalidInput(
    [{ path: "NAME", message: `is "${name}"; allowed: ${SCHEMA_NAMES.join(", ")}` }],
    "For example, `review-report schema result`.",
  );
}
