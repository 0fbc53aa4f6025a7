import { isObject, shorten } from "../../../util/text.js";
import {
  asFlag,
  asNumber,
  asPlatforms,
  type Complain,
  type Fields,
  fold,
  knownKey,
  readYamlAt,
  respell,
} from "./values.js";

const RISK_FLAGS = ["touchesAuth", "touchesBilling", "schemaMigration"] as const;

/** What the commands write. None of it is content, so none of it is in the cache key. */
export const STAMP_KEYS = [
  "status",
  "complexity",
  "lockedBy",
  "lockedAt",
  "verifiedAt",
  "promotedAt",
  "verifyFixIterations",
  "maxFixIterations",
] as const;

const KNOWN_KEYS = [
  ...["id", "title", "platforms", "changeType", "type", "perfBudgetPolicy", "confidenceScore"],
  ...["riskOverride", "cosmetic", ...RISK_FLAGS, ...STAMP_KEYS],
];

export const DELIMITER = /^---[ \t]*$/;

export type PerfPolicy = "required" | "warn" | "off";

export interface ContractHead {
  /** Everything written there. The keys below hold their readings. */
  fields: Fields;
  id: string | null;
  title: string | null;
  isPromoted: boolean;
  isEpic: boolean;
  isCosmetic: boolean;
  changeType: "feature" | "bug-fix";
  platforms: string[];
  perfBudgetPolicy: PerfPolicy | null;
  confidenceScore: number;
  /** Which of `riskOverride` and the risk flags are set. */
  risks: string[];
  verifyFixIterations: number;
  maxFixIterations: number | null;
}

export function asPolicy(value: unknown): PerfPolicy | undefined {
  return value === false ? "off" : knownKey(String(value), ["required", "warn", "off"]);
}

function asCount(value: unknown): number | undefined {
  const number = asNumber(value);
  return number !== undefined && Number.isInteger(number) && number >= 0 ? number : undefined;
}

function asText(value: unknown): string | undefined {
  return typeof value === "object" ? undefined : String(value).trim();
}

function asChangeType(value: unknown): ContractHead["changeType"] | undefined {
  const word = fold(String(value));
  if (["bugfix", "bug", "fix", "hotfix"].includes(word)) return "bug-fix";
  return word === "feature" || word === "feat" ? "feature" : undefined;
}

function asConfidence(value: unknown): number | undefined {
  const percent = typeof value === "string" && value.endsWith("%") ? asNumber(value.slice(0, -1)) : undefined;
  const score = percent === undefined ? asNumber(value) : percent / 100;
  return score !== undefined && score >= 0 && score <= 1 ? score : undefined;
}

/** Reads the lines between the two `---`. */
export function readContractHead(
  lines: readonly string[],
  complain: Complain,
  warnings: string[],
): ContractHead {
  const parsed = readYamlAt(lines.join("\n"), 2, "the frontmatter", complain);
  if (parsed !== undefined && !isObject(parsed)) complain(2, "the frontmatter must be `key: value` lines");
  const fields = respell(Object.entries(isObject(parsed) ? parsed : {}), KNOWN_KEYS, (message) =>
    complain(2, `${message} in the frontmatter`),
  );

  function read<T>(key: string, reading: (value: unknown) => T | undefined, expected: string): T | null {
    const typed = fields[key];
    if (typed === undefined || typed === null || typed === "") return null;
    const value = reading(typed);
    if (value === undefined) {
      const index = lines.findIndex((line) => fold(line).startsWith(`${fold(key)}:`));
      complain(
        Math.max(index, 0) + 2,
        `${key} is ${shorten(JSON.stringify(typed), 60)}; it must be ${expected}`,
      );
    }
    fields[key] = Array.isArray(value) ? value.toSorted() : value;
    return value ?? null;
  }
  const flag = (key: string): boolean => read(key, asFlag, "true or false") ?? false;
  const word = (key: string): string => fold(read(key, asText, "one word") ?? "");
  const policyOrWarn = (value: unknown): PerfPolicy => {
    if (!asPolicy(value))
      warnings.push("perfBudgetPolicy is not required, warn or off, so it counts as warn.");
    return asPolicy(value) ?? "warn";
  };
  const risk = word("riskOverride");
  if (!["", "high", "medium", "low", "none", "false"].includes(risk))
    warnings.push("riskOverride has no effect unless it is high.");

  for (const key of Object.keys(fields))
    if (
      /^touch(?:es|ed)?(?:auth|bill)|^(?:schema|db)?migrations?$/.test(fold(key)) &&
      !knownKey(key, RISK_FLAGS)
    )
      warnings.push(`${shorten(key, 60)} has no effect; the risk flags are ${RISK_FLAGS.join(", ")}.`);

  return {
    fields,
    id: read("id", asText, "text") || null,
    title: read("title", asText, "text; put it in quotes"),
    isPromoted: word("status") === "promoted",
    isEpic: word("type") === "epic",
    isCosmetic: flag("cosmetic"),
    changeType: read("changeType", asChangeType, "feature or bug-fix") ?? "feature",
    platforms: read("platforms", asPlatforms, "a list such as [web, ios]") ?? [],
    perfBudgetPolicy: read("perfBudgetPolicy", policyOrWarn, "required, warn or off"),
    confidenceScore: read("confidenceScore", asConfidence, "a number from 0 to 1") ?? 0,
    risks: [...(risk === "high" ? ["riskOverride"] : []), ...RISK_FLAGS.filter(flag)],
    verifyFixIterations: read("verifyFixIterations", asCount, "a whole number") ?? 0,
    maxFixIterations: read("maxFixIterations", asCount, "a whole number"),
  };
}
