import { isObject } from "../../../util/text.js";
import { type Line, textOf } from "./outline.js";
import { asPlatforms, type Complain, type Fields, knownKey, readYamlAt, respell } from "./values.js";

export const BUDGET_FIELDS = ["ttiMs", "p95LatencyMs", "errorRatePct"] as const;
export const COMMS_STATES = ["empty", "loading", "success", "error"] as const;

const NESTED_KEYS: Record<string, readonly string[]> = {
  platforms: [],
  instrumentation: ["eventName", "properties", "expectedRatePerDay"],
  perfBudget: BUDGET_FIELDS,
  commsStates: COMMS_STATES,
};
const FIELD_KEYS = Object.keys(NESTED_KEYS);
const ANY_NESTED_KEY = Object.values(NESTED_KEYS).flat();

export interface Behavior {
  id: string;
  title: string;
  platforms: string[];
  fields: Fields;
  /** Whatever is under the heading and is not a field. */
  prose: string;
}

/** A field as it is written: its key's line, and the lines nested under it. */
interface Block {
  key: string;
  inline: string;
  indent: number;
  first: Line;
  nested: Line[];
}

const KEY_LINE = /^\s*([-*+]\s+)?[*`]{0,2}([A-Za-z][\w -]{0,40}?)[*`]{0,2} ?:(?:\*\*)?(?:\s+(.*))?$/s;

/** Whether a line is a bullet that starts one of a behavior's fields. */
export function isBehaviorField({ text, inFence }: Line): boolean {
  const [, bullet, key = ""] = KEY_LINE.exec(text) ?? [];
  return !inFence && bullet !== undefined && knownKey(key, FIELD_KEYS) !== undefined;
}

function expandTabs(text: string): string {
  return text.replace(/^[ \t]+/, (indent) => indent.replaceAll("\t", "    "));
}

function indentOf({ text }: Line): number {
  return expandTabs(text).search(/\S/);
}

function belongsTo(block: Block, line: Line, key: string | undefined): boolean {
  const indent = indentOf(line);
  if (indent <= block.indent) return false;
  const isBesideKey = indent <= block.indent + 2;
  if (key && isBesideKey && knownKey(key, FIELD_KEYS)) return false;
  // A misplaced nested key stays with its field, where it is an error rather than lost.
  if (key && knownKey(key, ANY_NESTED_KEY)) return true;
  const [child] = block.nested;
  if (child) return indent >= indentOf(child) || /^\s*[\]}]/.test(line.text);
  if (/^(?:$|[#|>&]|[[{][^\]}]*$)/.test(block.inline)) return true;
  // After a finished value, only the wrapped rest of a free text can follow.
  return !knownKey(block.key, FIELD_KEYS) && !(key && isBesideKey);
}

/** Tells the fields from the prose around and between them. */
function splitBlocks(lines: readonly Line[]): { blocks: Block[]; prose: Line[] } {
  const blocks: Block[] = [];
  const prose: Line[] = [];
  let open: Block | undefined;
  let interrupted = false;
  for (const line of lines.filter(({ text }) => text.trim() !== "")) {
    const [, bullet, key, inline = ""] = (!line.inFence && KEY_LINE.exec(line.text)) || [];
    const isNestedKey = key !== undefined && knownKey(key, ANY_NESTED_KEY) !== undefined;
    if (open && !line.inFence && (!interrupted || isNestedKey) && belongsTo(open, line, key)) {
      open.nested.push(line);
      interrupted = false;
    } else if (key && (knownKey(key, FIELD_KEYS) || (bullet && !key.includes(" ")))) {
      open = { key, inline, indent: indentOf(line), first: line, nested: [] };
      blocks.push(open);
      interrupted = false;
    } else {
      prose.push(line);
      interrupted = true;
    }
  }
  return { blocks, prose };
}

function yamlOf({ key, inline, first, nested }: Block): string {
  const rows = [`${key}: ${inline}`];
  for (const { number, text } of nested)
    rows[number - first.number] = expandTabs(text).replace(/^( *)[*+] /, "$1- ");
  return Array.from(rows, (row) => row ?? "").join("\n");
}

/** Nested keys, written as a map or as bullets. */
function nestedFields(value: unknown, key: string, complain: (message: string) => void): unknown {
  const maps: unknown[] = Array.isArray(value) ? value : [value];
  if (maps.length === 0 || !maps.every(isObject)) return value;
  const entries = maps.flatMap((map) => Object.entries(map));
  const isListOfEvents =
    key === "instrumentation" && new Set(entries.map(([name]) => name)).size < entries.length;
  return isListOfEvents ? value : respell(entries, NESTED_KEYS[key] ?? [], complain);
}

export function readBehavior(
  id: string,
  title: string,
  lines: readonly Line[],
  complain: Complain,
): Behavior {
  const { blocks, prose } = splitBlocks(lines);
  const fields = new Map<string, unknown>();
  for (const block of blocks) {
    const key = knownKey(block.key, FIELD_KEYS);
    const { number } = block.first;
    // Only our own fields have to be YAML. Any other bullet may be a sentence that has a colon in it.
    const parsed = readYamlAt(yamlOf(block), number, `${id}'s ${block.key}`, key ? complain : () => {});
    const value = isObject(parsed) ? Object.values(parsed)[0] : undefined;
    if (key) {
      if (fields.has(key))
        complain(
          number,
          `${id} has ${key} more than once; if another behavior starts here, head it like "### B2. Title"`,
        );
      if (key === "platforms" && !asPlatforms(value))
        complain(number, `${id}'s platforms must be a list such as [web, ios]`);
      fields.set(
        key,
        nestedFields(value, key, (message) => complain(number, `${id}'s ${key}.${message}`)),
      );
    } else if (value === undefined || fields.has(block.key) || /\s#/.test(yamlOf(block))) {
      // YAML would read the end of "see ticket #12" as a comment, and an edit to it would go unseen.
      prose.push(block.first, ...block.nested);
    } else fields.set(block.key, value);
  }
  const platforms = asPlatforms(fields.get("platforms")) ?? [];
  fields.delete("platforms");
  return {
    id,
    title,
    platforms,
    fields: Object.fromEntries(fields),
    prose: textOf(prose.sort((left, right) => left.number - right.number)),
  };
}

export function isServerPlatform(platform: string): boolean {
  return platform === "server" || platform === "backend";
}

export function isServerOnly({ platforms }: Behavior): boolean {
  return platforms.length > 0 && platforms.every(isServerPlatform);
}

/** One of a behavior's nested maps; empty when it is absent or is not a map. */
export function mapOf({ fields }: Behavior, key: "instrumentation" | "perfBudget" | "commsStates"): Fields {
  const value = fields[key];
  return isObject(value) ? value : {};
}

export function eventNames({ fields }: Behavior): string[] {
  return [fields.instrumentation]
    .flat()
    .flatMap((event) => (isObject(event) && event.eventName ? [String(event.eventName)] : []));
}
