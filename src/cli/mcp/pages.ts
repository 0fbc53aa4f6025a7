// The one way in which a long answer is cut into pages.

import type { CallToolResult } from "@modelcontextprotocol/server";
import { groupBy } from "../../util/groups.js";
import { isObject } from "../../util/text.js";

/** Agents cut a longer result off, some in the middle. This leaves room under 30,000 for the protocol's own wrapping. */
const PAGE_BYTES = 29_000;
/** A value this short is on every page. */
const BRIEF_BYTES = 200;
/** A value this short is never split. Escaped, and sent both as text and as structure, it takes up to three times as much. */
const PART_BYTES = 3_000;
/** A line of a long text, or a stretch of one. JSON spells a character with six bytes at most. */
const STRETCH = /[^\n]{1,500}\n?|\n/gu;
/** What to do now comes before all else that is long. */
const LEADING = ["next", "hint"];

type Fields = Record<string, unknown>;

interface Part {
  path: (string | number)[];
  value: unknown;
  /** The bytes of all the parts before it. */
  offset: number;
}

const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** An object's fields, the short ones first, so that a long list cannot push a verdict off the first page. */
function inOrder(fields: Fields): { key: string; value: unknown; isBrief: boolean }[] {
  return Object.entries(fields)
    .map(([key, value]) => {
      const bytes = bytesOf(value);
      const isBrief = bytes <= BRIEF_BYTES;
      return { key, value, isBrief, rank: isBrief ? 0 : LEADING.includes(key) ? 1 : bytes };
    })
    .sort((left, right) => left.rank - right.rank);
}

function* split(value: unknown, path: Part["path"]): Generator<Omit<Part, "offset">> {
  if (bytesOf(value) <= PART_BYTES) yield { path, value };
  else if (Array.isArray(value))
    for (const [index, item] of value.entries()) yield* split(item, [...path, index]);
  else if (isObject(value))
    for (const field of inOrder(value)) yield* split(field.value, [...path, field.key]);
  else for (const [stretch] of String(value).matchAll(STRETCH)) yield { path, value: stretch };
}

/** Puts neighbouring parts together again. */
function joined(parts: readonly Part[], depth = 0): unknown {
  const step = parts[0]?.path[depth];
  if (step === undefined)
    return parts.length === 1 ? parts[0]?.value : parts.map(({ value }) => value).join("");
  const groups = [...groupBy(parts, ({ path }) => path[depth])];
  const entries = groups.map(([key, group]) => [key, joined(group, depth + 1)]);
  return typeof step === "number" ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

function toolResult(value: Fields, isError: boolean): CallToolResult {
  return { content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: value, isError };
}

export interface Pages {
  isOnePage: boolean;
  /** The page that starts at this offset. Null past the end. */
  at(offset: number): CallToolResult | null;
}

/** A tool's answer, as results that an agent shows whole. */
export function pagesOf(answer: object, isError: boolean): Pages {
  const fields: Fields = JSON.parse(JSON.stringify(answer));
  const whole = toolResult(fields, isError);
  if (bytesOf(whole) <= PAGE_BYTES) return { isOnePage: true, at: (offset) => (offset === 0 ? whole : null) };

  const always: Fields = {};
  const parts: Part[] = [];
  const ends = new Map<string, number>();
  let total = 0;
  for (const { key, value, isBrief } of inOrder(fields)) {
    if (isBrief) always[key] = value;
    else {
      if (typeof value === "string") always[key] = "";
      for (const part of split(value, [key])) {
        parts.push({ ...part, offset: total });
        total += bytesOf(part.value);
      }
      ends.set(key, parts.length);
    }
  }

  const page = (start: number, end: number): CallToolResult => {
    const next_offset = parts[end]?.offset ?? null;
    const left = [...ends].filter(([, last]) => last > end).map(([key]) => key);
    const more = `Not all of ${left.join(", ")} has been given yet. Call this tool again with the same arguments and offset ${next_offset}.`;
    const paging = {
      ...(next_offset !== null && { more }),
      ...(start > 0 && { starts_in: parts[start]?.path }),
    };
    return toolResult(
      { ...paging, ...always, next_offset, ...(joined(parts.slice(start, end)) as Fields) },
      isError,
    );
  };

  return {
    isOnePage: false,
    at(offset) {
      if (offset >= total) return null;
      const start = parts.findLastIndex((part) => part.offset <= offset);
      let [fits, most] = [start + 1, parts.findLastIndex((part) => part.offset <= offset + PAGE_BYTES) + 1];
      while (fits < most) {
        const middle = Math.ceil((fits + most) / 2);
        if (bytesOf(page(start, middle)) <= PAGE_BYTES) fits = middle;
        else most = middle - 1;
      }
      return page(start, fits);
    },
  };
}
