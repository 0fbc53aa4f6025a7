import * as z from "zod";
import { isObject } from "./text.js";

export type JsonSchema = Record<string, unknown>;

export function asJsonSchema(schema: z.ZodType): JsonSchema {
  return z.toJSONSchema(schema, { unrepresentable: "any" });
}

/** The keywords that every maker's structured output takes. Our own check of an answer applies the rest. */
const COMMON_KEYWORDS = ["type", "enum"];
const LIMITING_KEYWORDS = ["pattern", "minimum", "maximum", "minItems", "maxItems", "maxLength"];

/** The common keywords, with the limits that the others set put into words. */
function commonPart(schema: JsonSchema): JsonSchema {
  const entries = Object.entries(schema);
  // Not being blank, and being a safe integer, go without saying.
  const limits = entries
    .filter(
      ([key, value]) =>
        LIMITING_KEYWORDS.includes(key) &&
        value !== "\\S" &&
        Math.abs(Number(value)) !== Number.MAX_SAFE_INTEGER,
    )
    .map(([key, value]) => `(${key}: ${value})`);
  const description = [schema.description ?? [], limits].flat().join(" ");
  const kept = Object.fromEntries(entries.filter(([key]) => COMMON_KEYWORDS.includes(key)));
  return description ? { ...kept, description } : kept;
}

function branchesOf(schema: JsonSchema): JsonSchema[] {
  const branches = schema.anyOf ?? schema.oneOf;
  return Array.isArray(branches) ? branches.filter(isObject).flatMap(branchesOf) : [schema];
}

function allowsNull(schema: JsonSchema): boolean {
  return branchesOf(schema).some(({ type }) => [type ?? "null"].flat().includes("null"));
}

function fieldsOf({
  properties,
  required,
}: JsonSchema): { key: string; field: JsonSchema; isRequired: boolean }[] {
  return Object.entries(isObject(properties) ? properties : {}).map(([key, field]) => ({
    key,
    field: field as JsonSchema,
    isRequired: Array.isArray(required) && required.includes(key),
  }));
}

/** Null when the value has no fixed shape, which a strict schema cannot say. */
function strictValue(schema: JsonSchema): JsonSchema | null {
  const kept = commonPart(schema);
  if (schema.anyOf ?? schema.oneOf) {
    const anyOf = branchesOf(schema).flatMap((branch) => strictValue(branch) ?? []);
    return anyOf.length > 0 ? { ...kept, anyOf } : null;
  }
  if ("const" in schema) return { ...kept, enum: [schema.const] };
  if (schema.type === "array") {
    const items = isObject(schema.items) ? strictValue(schema.items) : null;
    return items && { ...kept, items };
  }
  if (schema.type !== "object") return schema.type ? kept : null;
  const properties: JsonSchema = {};
  for (const { key, field, isRequired } of fieldsOf(schema)) {
    const strict = strictValue(field);
    if (!strict && isRequired) return null;
    if (strict) properties[key] = isRequired || allowsNull(strict) ? strict : orNull(strict);
  }
  const required = Object.keys(properties);
  return required.length > 0 ? { ...kept, properties, required, additionalProperties: false } : null;
}

function orNull({ description, ...schema }: JsonSchema): JsonSchema {
  return { anyOf: [...branchesOf(schema), { type: "null" }], ...(description ? { description } : {}) };
}

/**
 * A schema for a model's structured output: one object, no other keys, and every key required, with null for "not
 * given". An optional key of no fixed shape is left out. Null when a required one has none.
 */
export function strictSchema(schema: JsonSchema): JsonSchema | null {
  const object = branchesOf(schema).find(({ type }) => type === "object");
  return object ? strictValue(object) : null;
}

/** An answer to the strict form of a schema, as the schema itself wants it: without the nulls that stand for "not given". */
export function withoutUnset(document: unknown, schema: z.ZodType): unknown {
  const prune = (value: unknown, shape: JsonSchema): unknown => {
    const own = branchesOf(shape).find(({ type }) => type === (Array.isArray(value) ? "array" : "object"));
    if (Array.isArray(value))
      return value.map((item) => (isObject(own?.items) ? prune(item, own.items) : item));
    if (!own || !isObject(value)) return value;
    const pruned = { ...value };
    for (const { key, field, isRequired } of fieldsOf(own)) {
      if (pruned[key] === null && !isRequired && !allowsNull(field)) delete pruned[key];
      else if (Object.hasOwn(pruned, key)) pruned[key] = prune(pruned[key], field);
    }
    return pruned;
  };
  // Converting a schema takes longer than most writes spend on their whole input.
  return JSON.stringify(document)?.includes(":null") ? prune(document, asJsonSchema(schema)) : document;
}
