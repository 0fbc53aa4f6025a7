// A file of JSON or YAML, which holds that and nothing else.

import { invalidValue, requireNoProblems } from "./errors.js";
import { findFences } from "./fences.js";
import { decodeText } from "./input.js";
import { parseJson } from "./json.js";
import type { Parsed } from "./parsed.js";
import { refuse } from "./parsed.js";

/** JSON or YAML as text or bytes, or a value that is parsed already. */
export type DocumentInput = string | Uint8Array | object;

export function documentText(input: DocumentInput, label: string, hint: string): string {
  const isText = typeof input === "string" || input instanceof Uint8Array;
  return decodeText(isText ? input : JSON.stringify(input), label, hint);
}

/** A number under one of `textKeys` is read as text. */
export async function parseText(text: string, textKeys?: readonly string[]): Promise<Parsed> {
  if (text.trim() === "") return refuse("is empty");
  if (/^\s*(?:[{[]|\/[/*])/.test(text)) return parseJson(text);
  return (await import("./yaml.js")).parseYaml(text, textKeys);
}

export async function parseDocument(input: DocumentInput, label: string, hint: string): Promise<unknown> {
  const text = documentText(input, label, hint);
  const parsed = await parseText(text);
  const isSound = parsed.problems.length === 0 && typeof parsed.value === "object";
  const fence = isSound ? undefined : findFences(text.split("\n"))[0];
  if (fence)
    throw invalidValue(
      label,
      `has a code fence on line ${fence.start + 1}; keep only the JSON or YAML inside it`,
      hint,
    );
  return requireParsed(parsed, label, hint);
}

export function requireParsed({ value, problems }: Parsed, label: string, hint: string): unknown {
  const named = problems.map(({ path, message }) => ({ path: path || label, message }));
  requireNoProblems(named, hint);
  return value;
}
