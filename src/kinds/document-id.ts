import * as z from "zod";
import { LIMITS } from "../support/limits.js";

/** The id that a lineage comes from. Outer spaces are dropped, so that they cannot start a second lineage. */
export function documentId(): z.ZodString {
  return z
    .string()
    .trim()
    .regex(/\S/, "must not be blank")
    .max(LIMITS.labelLength, `is longer than the limit of ${LIMITS.labelLength} characters`);
}
