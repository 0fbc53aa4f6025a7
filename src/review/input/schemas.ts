import type * as z from "zod";
import { evidenceSchema } from "../../records/evidence.js";
import { allInputKinds, allKinds } from "../../records/registry.js";
import { annexSchema } from "../../records/schema.js";
import { settingsSchema } from "../../settings/settings.js";
import { mention } from "../../util/commands/spell.js";
import { invalidValue } from "../../util/errors.js";
import { asJsonSchema } from "../../util/strict-schema.js";
import { strictAnswerSchema } from "../agents/answer.js";
import { autoreviewSchema } from "../candidates/advisory.js";
import { fixerAnswerSchema } from "../loop/fixer.js";
import { lensAnswerSchema, verifierAnswerSchema } from "../run/answers.js";

interface NamedSchema {
  schema: z.ZodType;
  /** A model may be asked for it. The others are stored, or written by a person. */
  isAnswer: boolean;
}

function allSchemas(): Map<string, NamedSchema> {
  const all = new Map<string, NamedSchema>();
  const add = (schemas: Record<string, z.ZodType> = {}, isAnswer = false): void => {
    for (const [name, schema] of Object.entries(schemas)) all.set(name, { schema, isAnswer });
  };
  for (const [name, { schema }] of allInputKinds()) add({ [name]: schema }, true);
  for (const { answerSchemas, otherSchemas, decisionDocument } of allKinds()) {
    add(answerSchemas, true);
    add(otherSchemas);
    if (decisionDocument) add({ [decisionDocument.name]: decisionDocument.schema });
  }
  add(
    {
      "lens-answer": lensAnswerSchema,
      "advisory-answer": autoreviewSchema,
      "verifier-answer": verifierAnswerSchema,
      "repair-answer": fixerAnswerSchema,
    },
    true,
  );
  add({ settings: settingsSchema(), annex: annexSchema, "annex-evidence": evidenceSchema });
  return all;
}

export function schemaNames(): string[] {
  return [...allSchemas().keys()];
}

/** The JSON Schema of an input or a stored block, by name. With `strict`, it suits a model's structured output. */
export function jsonSchema(
  name: string,
  { strict = false }: { strict?: boolean } = {},
): Record<string, unknown> {
  const known = name.toLowerCase();
  const found = allSchemas().get(known);
  if (!found) {
    const message = `is "${name}"; allowed: ${schemaNames().join(", ")}`;
    throw invalidValue("NAME", message, `For example, ${mention("schema", "result")}.`);
  }
  const usual = asJsonSchema(found.schema);
  if (!strict) return usual;
  const narrowed = found.isAnswer && strictAnswerSchema(usual);
  if (narrowed) return narrowed;
  const message = `is for a model's answer of a fixed shape, which ${known} is not`;
  throw invalidValue("--strict", message, `Run ${mention("schema", known)}.`);
}
