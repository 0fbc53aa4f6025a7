import type { Problem } from "../../../util/errors.js";
import { REPEATED_KEY } from "../../../util/parsed.js";
import { isObject } from "../../../util/text.js";
import { parseYaml } from "../../../util/yaml.js";

// The obvious readings of what people type into a contract's YAML.

export type Fields = Record<string, unknown>;

/** Takes a problem, and the line of the file that it is on. */
export type Complain = (line: number, message: string) => void;

/** Reads YAML that starts on `line`. Undefined when it is broken. */
export function readYamlAt(text: string, line: number, what: string, complain: Complain): unknown {
  const { value, problems } = parseYaml(text);
  for (const problem of problems) {
    const [, cause = problem.message, at = "1"] =
      /valid YAML: (.*) at line (\d+), column \d+$/s.exec(problem.message) ?? [];
    complain(
      line + (problem.path ? lastLineOfKey(text, problem) : Number(at)) - 1,
      problem.path ? `${problem.path} ${cause} in ${what}` : `${what} is not valid YAML: ${cause}`,
    );
  }
  return problems.length > 0 ? undefined : value;
}

function lastLineOfKey(text: string, { path }: Problem): number {
  const key = `${path.split(".").at(-1)}:`;
  return (
    Math.max(
      0,
      text.split("\n").findLastIndex((line) => line.trimStart().startsWith(key)),
    ) + 1
  );
}

export function fold(text: string): string {
  return text.toLowerCase().replace(/[\s_-]+/g, "");
}

/** The known key that `typed` spells, whatever its case and separators. */
export function knownKey<K extends string>(typed: string, known: readonly K[]): K | undefined {
  const folded = fold(typed);
  return known.find((key) => fold(key) === folded);
}

/** A map with its known keys spelled our way. */
export function respell(
  entries: [string, unknown][],
  known: readonly string[],
  complain: (message: string) => void,
): Fields {
  const fields = new Map<string, unknown>();
  for (const [typed, value] of entries) {
    const key = knownKey(typed, known) ?? typed;
    if (fields.has(key)) complain(`${key} ${REPEATED_KEY}`);
    fields.set(key, value);
  }
  return Object.fromEntries(fields);
}

/** `[web, ios]`, `web` or `Web, iOS`. Undefined when it is none of those. */
export function asPlatforms(value: unknown): string[] | undefined {
  const items: unknown[] = Array.isArray(value) ? value : [value ?? ""];
  if (!items.every((item) => typeof item === "string")) return undefined;
  const names = items.flatMap((item) => item.toLowerCase().split(/[,;&+]|\sand\s/));
  return [...new Set(names.map((name) => name.trim()).filter(Boolean))];
}

export function asNumber(value: unknown): number | undefined {
  if (typeof value === "number") return value;
  return typeof value === "string" && /^-?(?:\d+|\d*\.\d+)$/.test(value.trim()) ? Number(value) : undefined;
}

/** Any text but a plain no is a yes, as in `schemaMigration: adds a column`. Undefined when it could be either. */
export function asFlag(value: unknown): boolean | undefined {
  if (typeof value !== "string") return Array.isArray(value) ? value.length > 0 : Boolean(value);
  if (/^(?:|n|no|none|false|off|0|n\/a)$/i.test(value.trim())) return false;
  return /^\s*(?:no|not|none|false)\b/i.test(value) ? undefined : true;
}

export function isPlaceholder(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(isPlaceholder);
  if (isObject(value)) return Object.values(value).some(isPlaceholder);
  return (
    typeof value === "string" &&
    /^“\s*”$|^[[(<"'“‘*]*(?:(?:tb[dc]|todo|fixme)(?:[\])>"'”’*.?!]*$|\s*[:(—-])|\?{2,}$)/i.test(value.trim())
  );
}

/** Text in which wrapping and spacing no longer show. */
export function unwrap(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}
