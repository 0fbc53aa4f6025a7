import * as z from "zod";
import { findCredential } from "./credentials.js";
import { invalidInput, type Problem } from "./errors.js";
import { LIMITS } from "./limits.js";
import { isObject, shorten } from "./text.js";

/** `findings[2].severity` */
export function fieldPath(segments: readonly PropertyKey[]): string {
  return segments
    .map((segment) => (typeof segment === "number" ? `[${segment}]` : `.${shorten(String(segment), 80)}`))
    .join("")
    .replace(/^\./, "");
}

/** Text with something in it. */
export const nonBlank = z.string().regex(/\S/, "must not be blank");

/** The same, or a number, which becomes text. One that has lost digits already is refused. */
export function orNumber(text: z.ZodString): z.ZodType<string> {
  const isExact = (input: unknown): boolean =>
    typeof input === "number" && Math.abs(input) <= Number.MAX_SAFE_INTEGER;
  return z.preprocess((input) => (isExact(input) ? String(input) : input), text);
}

/** How a keyword is compared: `Skill Adherence` is `skill_adherence`. */
export function foldKeyword(text: string): string {
  return text
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, "_");
}

/** One of `values`, typed in any letter case. */
export function keyword<const T extends readonly [string, ...string[]]>(values: T): z.ZodType<T[number]> {
  const byFolded = new Map(values.map((value) => [foldKeyword(value), value]));
  return z.preprocess(
    (input) => (typeof input === "string" ? (byFolded.get(foldKeyword(input)) ?? input) : input),
    z.enum(values),
  );
}

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  array: "a list",
  object: "an object with named fields",
  record: "an object with named fields",
  boolean: "true or false",
  number: "a number",
  int: "a whole number",
  nonoptional: "a value",
};

function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  const given = shorten(JSON.stringify(issue.input) ?? "", 60);
  switch (issue.code) {
    case "invalid_type": {
      const expected = TYPE_NAMES[issue.expected] ?? issue.expected;
      return issue.input === undefined
        ? `is missing; give ${expected}`
        : `is ${given}; it must be ${expected}`;
    }
    case "invalid_value":
      return `${issue.input === undefined ? "is missing" : `is ${given}`}; allowed: ${issue.values.join(", ")}`;
    case "too_small":
      return issue.origin !== "number" && issue.minimum === 1 ? "must not be empty" : undefined;
    case "unrecognized_keys":
      return issue.inst instanceof z.ZodObject
        ? `is not a known key; known: ${Object.keys(issue.inst.shape).join(", ")}`
        : "is not a known key";
    default:
      return undefined;
  }
}

export type Validity<T> = { value: T; problems: [] } | { value: undefined; problems: Problem[] };

/** Checks a value against a schema, and names each problem by its field. `label` names the whole. */
export function checkSchema<T>(schema: z.ZodType<T>, input: unknown, label: string): Validity<T> {
  // Most schemas are used once, and generating code for them would take longer than the check.
  const outcome = schema.safeParse(input, { error: describeIssue, jitless: true });
  if (outcome.success) return { value: outcome.data, problems: [] };
  const problems = outcome.error.issues.flatMap((issue) => {
    const paths =
      issue.code === "unrecognized_keys" ? issue.keys.map((key) => [...issue.path, key]) : [issue.path];
    return paths.map((path) => ({ path: fieldPath(path) || label, message: issue.message }));
  });
  return { value: undefined, problems };
}

export function requireSchema<T>(schema: z.ZodType<T>, input: unknown, label: string, hint: string): T {
  const { value, problems } = checkSchema(schema, input, label);
  if (value === undefined) throw invalidInput(problems, hint);
  return value;
}

/** Every text in a value that holds a credential. Git keeps a record for good, so none may get in. */
export function credentialProblems(value: unknown, path: (string | number)[] = []): Problem[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => credentialProblems(item, [...path, index]));
  if (isObject(value))
    return Object.entries(value).flatMap(([key, item]) => credentialProblems(item, [...path, key]));
  const credential = typeof value === "string" ? findCredential(value) : undefined;
  if (!credential) return [];
  const message = `holds what looks like a credential (${credential}); say where it is instead of quoting it`;
  return [{ path: fieldPath(path), message }];
}

/** These stand for a person's own words in the commands that the tool prints. A hint that is run unread decides nothing. */
export function placeholderProblems(path: string, text = ""): Problem[] {
  return /^[\s<[{$"']*(?:NAME|WHY|WHEN)[\s>\]}"']*$/.test(text)
    ? [
        {
          path,
          message: `is "${text.trim()}", which only stands for a person's own words; put those in its place`,
        },
      ]
    : [];
}

/** Problems with short texts that end up in a record, such as a goal or a name. */
export function labelProblems(labels: Record<string, string | undefined>): Problem[] {
  return Object.entries(labels).flatMap(([path, text]) => {
    if (text === undefined) return [];
    if (text.trim() === "") return [{ path, message: "must not be blank" }];
    if (text.length > LIMITS.labelLength)
      return [{ path, message: `is longer than the limit of ${LIMITS.labelLength} characters` }];
    return credentialProblems(text, [path]);
  });
}
