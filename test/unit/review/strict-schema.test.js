import { expect, test } from "vitest";
import * as z from "zod";
import { lintResult } from "../../../src/review/input/lint.js";
import { jsonSchema, schemaNames } from "../../../src/review/input/schemas.js";
import * as deal from "../../support/deal-review.js";
import * as product from "../../support/product-review.js";
import { finding, result } from "../../support/repo.js";

const STORED = ["settings", "annex", "annex-evidence", "report", "human-decision", "verdict-override"];
const KEYWORDS = [
  "type",
  "description",
  "enum",
  "anyOf",
  "items",
  "properties",
  "required",
  "additionalProperties",
];

function parts(schema) {
  const inner = [
    ...(schema.anyOf ?? []),
    ...Object.values(schema.properties ?? {}),
    schema.items ?? [],
  ].flat();
  return [schema, ...inner.flatMap(parts)];
}

/** The value as a model must give it under this schema: with null for every key that it lacks. */
function filled(value, schema) {
  const own =
    schema.anyOf?.find(({ type }) => type === (Array.isArray(value) ? "array" : "object")) ?? schema;
  if (Array.isArray(value)) return value.map((item) => filled(item, own.items));
  if (typeof value !== "object" || value === null) return value ?? null;
  return Object.fromEntries(
    Object.entries(own.properties).map(([key, field]) => [key, filled(value[key], field)]),
  );
}

test.each(schemaNames().filter((name) => !STORED.includes(name)))(
  "the strict %s is one closed object",
  (name) => {
    const schema = jsonSchema(name, { strict: true });
    expect(schema.type).toBe("object");
    for (const part of parts(schema)) {
      expect(Object.keys(part).filter((key) => !KEYWORDS.includes(key))).toEqual([]);
      if (part.type === "object")
        expect(part).toMatchObject({ additionalProperties: false, required: Object.keys(part.properties) });
    }
  },
);

test.each(STORED)("%s has no strict form", (name) => {
  expect(() => jsonSchema(name, { strict: true })).toThrow(
    expect.objectContaining({ code: "invalid_input" }),
  );
});

test.each([
  ["five-lens", result([finding()])],
  ["deal", deal.BASE],
  ["product", product.BASE],
])("an answer to the strict %s schema is valid", async (gate, review) => {
  const schema = jsonSchema(gate, { strict: true });
  const answer = filled(review, schema);
  expect(z.fromJSONSchema(schema).safeParse(answer).error).toBeUndefined();
  expect((await lintResult({ gate, result: answer })).problems).toEqual([]);
});

test("a limit that the strict form cannot enforce is still told to the model", () => {
  const { id } = jsonSchema("lens-answer", { strict: true }).properties.findings.items.properties;
  expect(id.anyOf[0].description).toMatch(/^\(pattern: \^/);
});
