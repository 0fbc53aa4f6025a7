/**
 * Puts the secrets back into a file that was edited with them masked. Only a line that was left as it is gets its own back.
 *
 * Say two lines both show as `key = [masked]`, and hide different keys. They are told apart by the line before each. If
 * that fails they keep the mask, and the edit is refused for it.
 */

import { groupBy } from "../../util/groups.js";

export interface MaskedText {
  text: string;
  /** The same lines, with masks. */
  shown: string;
}

const linesOf = (text: string): { at: number; line: string; before: string }[] =>
  text.split(/\r?\n/).map((line, at, all) => ({ at, line, before: all[at - 1] ?? "" }));

export function unmasked(edited: string, { text, shown }: MaskedText): string {
  const [real, result] = [text.split("\n"), edited.split("\n")];
  const hidden = linesOf(shown).filter(({ at, line }) => line !== real[at]?.replace(/\r$/, ""));
  const places = groupBy(linesOf(edited), ({ line }) => line);
  for (const [line, were] of groupBy(hidden, (one) => one.line)) {
    const [now, originals] = [places.get(line) ?? [], were.map(({ at }) => real[at] ?? "")];
    const isOneSecret = new Set(originals).size === 1;
    const isInPlace = now.length === were.length && now.every(({ before }, n) => before === were[n]?.before);
    for (const [n, { at }] of isOneSecret || isInPlace ? now.entries() : [])
      result[at] = originals[isOneSecret ? 0 : n] ?? line;
  }
  return result.join("\n");
}
