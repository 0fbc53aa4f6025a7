import type { Problem } from "./errors.js";
import { LIMITS } from "./limits.js";

/** A document, or why the text is not one. An empty path stands for the whole. */
export interface Parsed {
  value?: unknown;
  problems: Problem[];
}

export const TOO_DEEP = `is nested deeper than the limit of ${LIMITS.nestingDepth} levels`;
export const TOO_MANY = `has more than the limit of ${LIMITS.documentValues} values`;
export const REPEATED_KEY = "is given more than once";

export function refuse(message: string): Parsed {
  return { problems: [{ path: "", message }] };
}
