import type * as z from "zod";
import { evidenceSchema } from "../../records/evidence.js";
import { INPUTS, KINDS } from "../../records/registry.js";
import { annexSchema } from "../../records/schema.js";
import { settingsSchema } from "../../settings/settings.js";
import { mention } from "../../util/commands/spell.js";
import { invalidValue } from "../../util/errors.js";
import { asJsonSchema } from "../../util/strict-schema.js";
import { strictAnswerSchema } from "../agents/answer.js";
import { autoreviewSchema } from "../candidates/advisory.js";
import { lensAnswerSchema, verifierAnswerSchema } from "../run/answers.js";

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

/** Those that are stored, or written by a person, and so never a model's answer. */
const NO_ANSWERS = ["settings", "annex", "annex-evidence", "report", "human-decision", "verdict-override"];

/** The JSON Schema of an input or a stored block, by name. With `strict`, it suits a model's structured output. */
export function jsonSchema(
  name: string,
  { strict = false }: { strict?: boolean } = {},
): Record<string, unknown> {
  const known = name.toLowerCase();
  const schema = SCHEMAS.get(known);
  if (!schema) {
    const message = `is "${name}"; allowed: ${SCHEMA_NAMES.join(", ")}`;
    throw invalidValue("NAME", message, `For example, ${mention("schema", "result")}.`);
  }
  const usual = asJsonSchema(schema());
  if (!strict) return usual;
  const narrowed = NO_ANSWERS.includes(known) ? null : strictAnswerSchema(usual);
  if (narrowed) return narrowed;
  const message = `is for a model's answer of a fixed shape, which ${known} is not`;
  throw invalidValue("--strict", message, `Run ${mention("schema", known)}.`);
}
