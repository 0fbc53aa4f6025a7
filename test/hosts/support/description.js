// GitHub's published description of its API. The stand-in makes its replies from it, and checks both directions against it.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import Ajv from "ajv";
import { buildClientSchema } from "graphql";

const require = createRequire(import.meta.url);
const read = (path) => JSON.parse(readFileSync(new URL(`../node_modules/@octokit/${path}`, import.meta.url)));
const rest = require("@octokit/openapi/generated/api.github.com.json");
const introspection = read("graphql-schema/schema.json");

export const graphqlSchema = buildClientSchema(introspection.data ?? introspection, { assumeValid: true });

function resolved(node) {
  return node?.$ref
    ? resolved(
        node.$ref
          .split("/")
          .slice(1)
          .reduce((at, key) => at[key], rest),
      )
    : node;
}

/** OpenAPI 3.0's form of a schema, as JSON Schema. */
function plain(node) {
  const {
    nullable,
    properties,
    items,
    oneOf,
    anyOf = oneOf,
    allOf,
    type,
    required,
    enum: values,
  } = resolved(node);
  const each = (nodes) => nodes?.map(plain);
  const inner =
    properties && Object.fromEntries(Object.entries(properties).map(([key, one]) => [key, plain(one)]));
  const schema = {
    type,
    required,
    enum: values,
    properties: inner,
    items: items && plain(items),
    anyOf: each(anyOf),
    allOf: each(allOf),
  };
  return JSON.parse(JSON.stringify(nullable ? { anyOf: [{ type: "null" }, schema] } : schema));
}

const ajv = new Ajv({ strict: false, validateSchema: false, code: { optimize: false } });
const checks = new Map();

function requireFit(schema, value, what) {
  if (!checks.has(schema)) checks.set(schema, ajv.compile(plain(schema)));
  const check = checks.get(schema);
  if (!check(value)) throw new Error(`${what}: ${ajv.errorsText(check.errors)}`);
}

/** A whole value of a schema, with what is given in it. A key that GitHub does not describe is refused. */
function filled(node, given) {
  const schema = resolved(node);
  const { type, properties = {}, required = [], items, allOf, oneOf, anyOf = oneOf, nullable } = schema;
  if (given === null || (given === undefined && nullable)) return null;
  if (allOf) {
    const parts = allOf.map(resolved);
    const joined = Object.assign({}, ...parts.toReversed().map((part) => part.properties));
    const isComposed = parts.some((part) => !part.properties);
    return isComposed
      ? given
      : filled(
          { type: "object", properties: joined, required: parts.flatMap((part) => part.required ?? []) },
          given,
        );
  }
  if (anyOf && !type)
    return given !== undefined && typeof given !== "object" ? given : filled(anyOf[0], given);
  if (type === "array") return (given ?? []).map((item) => filled(items, item));
  if (type !== "object" && !schema.properties)
    return given ?? schema.enum?.[0] ?? { string: "x", boolean: false }[type] ?? 1;
  const unknown = Object.keys(given ?? {}).find((key) => !(key in properties));
  if (unknown && schema.properties) throw new Error(`GitHub describes no key "${unknown}" here.`);
  const keys = new Set([...required, ...Object.keys(given ?? {}).filter((key) => given[key] !== undefined)]);
  return Object.fromEntries(
    [...keys].map((key) => [
      key,
      properties[key] ? filled(properties[key], given?.[key]) : (given?.[key] ?? null),
    ]),
  );
}

export function payload(name, given) {
  return filled(rest.components.schemas[`webhook-${name}`], given);
}

/** Checks a request, and gives the function that makes and checks its reply. */
export function operation(route, query, body) {
  const [method, path] = route.split(" ");
  const described = rest.paths[path]?.[method.toLowerCase()];
  if (!described) throw new Error(`GitHub describes no ${route}.`);
  const parameters = described.parameters.map(resolved).map(({ name }) => name);
  const schema = resolved(resolved(described.requestBody)?.content["application/json"].schema);
  const unknown = [
    ...[...query.keys()].filter((key) => !parameters.includes(key)),
    ...Object.keys(body ?? {}).filter((key) => !schema?.properties[key]),
  ];
  if (unknown.length > 0) throw new Error(`${route} takes no ${unknown}.`);
  if (schema && body) requireFit(schema, body, `The request ${route}`);
  return (given, isWhole = false) => {
    const [status, response] = Object.entries(described.responses).find(([code]) => code.startsWith("2"));
    const form = resolved(response).content?.["application/json"].schema;
    const reply = form && (isWhole ? given : filled(form, given));
    if (form) requireFit(form, reply, `The reply to ${route}`);
    return [Number(status), reply];
  };
}
