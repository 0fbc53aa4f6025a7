import * as z from "zod";
import type { Problem } from "../util/errors.js";
import { LIMITS } from "../util/limits.js";
import { checkSchema, orNumber, type Validity } from "../util/schema-check.js";
import { isObject } from "../util/text.js";

/** The fields of a document that are valid by themselves. An optional one that was left out is null. */
export type SoundFields<T> = { [K in keyof T]?: Exclude<T[K], undefined> };

/** Checks a document's shape, and its rules on whatever is well shaped, so that one run names every problem. */
export function checkDocument<T extends Record<string, unknown>>(
  schema: z.ZodType<T> & { shape: Record<string, z.ZodType> },
  input: unknown,
  label: string,
  rules: (fields: SoundFields<T>) => Problem[],
): Validity<T> {
  const checked = checkSchema(schema, input, label);
  if (!isObject(input)) return checked;
  const sound = Object.entries(schema.shape).flatMap(([key, field]) => {
    if (checked.value) return [[key, checked.value[key] ?? null]];
    const parsed = field.safeParse(input[key]);
    return parsed.success ? [[key, parsed.data ?? null]] : [];
  });
  const problems = [...checked.problems, ...rules(Object.fromEntries(sound))];
  return problems.length === 0 ? checked : { value: undefined, problems };
}

/** A field that is given exactly when a condition holds. `value` is undefined when it has a problem already. */
export function givenExactlyWhen(path: string, value: unknown, holds: boolean, condition: string): Problem[] {
  if (value === undefined || (value !== null) === holds) return [];
  const message = holds
    ? `is missing; it is required when ${condition}`
    : `must be left out; it is given only when ${condition}`;
  return [{ path, message }];
}

/** The id that a lineage comes from. Outer spaces are dropped, so that they cannot start a second lineage. */
export function documentId(): z.ZodType<string> {
  const tooLong = `is longer than the limit of ${LIMITS.labelLength} characters`;
  return orNumber(z.string().trim().regex(/\S/, "must not be blank").max(LIMITS.labelLength, tooLong));
}
