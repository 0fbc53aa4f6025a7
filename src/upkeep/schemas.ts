import * as z from "zod";
import { autoreviewSchema } from "../kinds/five-lens/advisory.js";
import { lensAnswerSchema, verifierAnswerSchema } from "../kinds/five-lens/answers.js";
import { INPUTS, KINDS } from "../kinds/registry.js";
import { evidenceSchema } from "../record/evidence.js";
import { annexSchema } from "../record/schema.js";
import { settingsSchema } from "../settings/settings.js";
import { invalidValue } from "../support/errors.js";

const SCHEMAS = new Map<string, () => z.ZodType>([
  ...[...INPUTS].map(([name, { schema }]) => [name, schema] as const),
  ...Object.values(KINDS).flatMap(({ schemas }) => Object.entries(schemas)),
  ["lens-answer", () => lensAnswerSchema],
  ["advisory-answer", () => autoreviewSchema],
  ["verifier-answer", () => verifierAnswerSchema],
  ["settings", settingsSchema],
  ["annex", () => annexSchema],
  ["annex-evidence", () => evidenceSchema],
]);

export const SCHEMA_NAMES: readonly string[] = [...SCHEMAS.keys()];

/** The JSON Schema of an input or a stored block, by name. */
export function jsonSchema(name: string): Record<string, unknown> {
  const schema = SCHEMAS.get(name.toLowerCase());
  if (schema) return z.toJSONSchema(schema(), { unrepresentable: "any" });
  const message = `is "${name}"; allowed: ${SCHEMA_NAMES.join(", ")}`;
  throw invalidValue("NAME", message, "For example, `review-report schema result`.");
}
