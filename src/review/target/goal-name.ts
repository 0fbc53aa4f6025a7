import { randomBytes } from "node:crypto";
import { LIMITS } from "../../util/limits.js";
import { shorten } from "../../util/text.js";

/** A name that no other delivery is likely to have, in any clone. */
export function newGoalName(stem: string, suffix = randomBytes(3).toString("hex")): string {
  return `${shorten(stem.replace(/-[0-9a-f]{6}$/, ""), LIMITS.labelLength - 10)}-${suffix}`;
}
