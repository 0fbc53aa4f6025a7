// Splits a model's message into its code blocks, its JSON and its thinking.

import { createScanner } from "jsonc-parser";
import { findFences } from "../../util/fences.js";
import { LIMITS } from "../../util/limits.js";

/** A part of a text that is not prose. */
export interface Piece {
  /** `data` is JSON, or a code block that may hold JSON or YAML. `sample` is a code block in another language. */
  sort: "data" | "sample" | "thinking";
  isFenced: boolean;
  /** It starts in column zero, or is the first thing in the text. */
  isFlush: boolean;
  isClosed: boolean;
  start: number;
  end: number;
  body: string;
}

type Extent = Omit<Piece, "start" | "isFlush">;

const OPENING = new RegExp(
  [
    "^ {0,3}(?<fence>```|~~~)",
    "^<(?<thinking>think|thinking|thought|reasoning|scratchpad)>",
    // In the middle of a line, only a quoted key tells JSON from a brace in prose.
    "(?:\\[\\s{0,99})?\\{\\s{0,99}[\"'“]|^[ \\t]{0,99}(?:\\{|\\[\\s{0,99}(?:\\{|\\][ \\t]*$))",
  ].join("|"),
  "gim",
);

/** The code blocks of a text, by the offset of the line that opens each. */
function codeBlocksIn(text: string): Map<number, Extent> {
  const lines = text.split("\n");
  const offsets = [0];
  for (const line of lines) offsets.push((offsets.at(-1) ?? 0) + line.length + 1);
  const blocks = new Map<number, Extent>();
  for (const { tag, body, start, end, closed } of findFences(lines))
    blocks.set(offsets[start] ?? 0, {
      sort: /^(?:json[c5]?|ya?ml)?$/.test(tag) ? "data" : "sample",
      isFenced: true,
      isClosed: closed,
      end: closed ? (offsets[end + 1] ?? 0) - 1 : text.length,
      body: `\n${body}`,
    });
  return blocks;
}

function endOfString(text: string, start: number): number {
  const scanner = createScanner(text);
  scanner.setPosition(start);
  scanner.scan();
  return scanner.getPosition();
}

function thinking(text: string, from: number, tag: string): Extent {
  const closing = text.indexOf(`</${tag}>`, from);
  const end = closing < 0 ? text.length : closing + tag.length + 3;
  return { sort: "thinking", isFenced: false, isClosed: closing >= 0, end, body: "" };
}

/** Up to the matching bracket. One that never comes is not looked for past a code block or a new paragraph's brace. */
function bracketed(text: string, start: number): Extent {
  const signs = /["{}[\]]|\n(?=```|~~~)|(?<![,[:\s])\n(?=\n\{)|(?<=:)\n(?=\n\{)/g;
  signs.lastIndex = start;
  let [depth, end] = [0, text.length];
  for (let sign = signs.exec(text); sign; sign = signs.exec(text)) {
    if (sign[0] === '"') signs.lastIndex = endOfString(text, sign.index);
    else if (sign[0] !== "\n") depth += "{[".includes(sign[0]) ? 1 : -1;
    if (depth > 0 && sign[0] !== "\n") continue;
    end = signs.lastIndex;
    break;
  }
  // What goes on like JSON after the last bracket shows that a bracket came too early.
  const goesOn = /\s{0,99}(?:[}\]]|,\s{0,99}["{[\]}])/y;
  goesOn.lastIndex = end;
  if (depth === 0 && goesOn.test(text)) end = Math.max(text.indexOf("\n\n", end), 0) || text.length;
  return { sort: "data", isFenced: false, isClosed: depth === 0, end, body: text.slice(start, end) };
}

/** The code blocks, the JSON and the model's thinking in a text, in order. It stops one past the limit. */
export function findPieces(text: string): Piece[] {
  const pieces: Piece[] = [];
  const first = text.search(/\S/);
  const codeBlocks = codeBlocksIn(text);
  const opening = new RegExp(OPENING);
  for (
    let found = opening.exec(text);
    found && pieces.length <= LIMITS.blocksInText;
    found = opening.exec(text)
  ) {
    const groups = found.groups ?? {};
    const start = found.index + found[0].search(/\S/);
    let extent = codeBlocks.get(found.index);
    if (groups.thinking) extent = thinking(text, opening.lastIndex, groups.thinking);
    else if (!groups.fence) extent = bracketed(text, start);
    if (!extent) continue;
    pieces.push({ ...extent, start, isFlush: start === first || text[start - 1] === "\n" });
    opening.lastIndex = extent.end;
  }
  return pieces;
}
