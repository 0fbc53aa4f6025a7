import { endOfString } from "./json.js";
import { LIMITS } from "./limits.js";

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
    "^(?<indent>[ \\t]*)(?<fence>`{3,}|~{3,})(?<tag>[^`\\n]*)$",
    "^<(?<thinking>think|thinking|thought|reasoning|scratchpad)>",
    // In the middle of a line, only a quoted key tells JSON from a brace in prose.
    "(?:\\[\\s{0,99})?\\{\\s{0,99}[\"'“]|^[ \\t]{0,99}(?:\\{|\\[\\s{0,99}(?:\\{|\\][ \\t]*$))",
  ].join("|"),
  "gim",
);

function fenced(text: string, from: number, { indent = "", fence = "", tag = "" }): Extent {
  const closing = new RegExp(`^[ \\t]{0,${indent.length}}${fence[0]}{${fence.length},}[ \\t]*$`, "gm");
  closing.lastIndex = from;
  const closed = closing.exec(text);
  const lines = text.slice(from, closed?.index).split("\n");
  return {
    sort: /^(?:json[c5]?|ya?ml)?$/i.test(tag.trim()) ? "data" : "sample",
    isFenced: true,
    isClosed: closed !== null,
    end: closed ? closing.lastIndex : text.length,
    // A code block in a list item has that item's indent.
    body: lines.map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line)).join("\n"),
  };
}

function thinking(text: string, from: number, tag: string): Extent {
  const closing = text.indexOf(`</${tag}>`, from);
  const end = closing < 0 ? text.length : closing + tag.length + 3;
  return { sort: "thinking", isFenced: false, isClosed: closing >= 0, end, body: "" };
}

/** Up to the matching bracket. One that never comes is not looked for past a code block or a new paragraph's brace. */
function bracketed(text: string, start: number): Extent {
  const marks = /["{}[\]]|\n(?=```|~~~)|(?<![,[:\s])\n(?=\n\{)|(?<=:)\n(?=\n\{)/g;
  marks.lastIndex = start;
  let [depth, end] = [0, text.length];
  for (let mark = marks.exec(text); mark; mark = marks.exec(text)) {
    if (mark[0] === '"') marks.lastIndex = Math.min(endOfString(text, mark.index), text.length);
    else if (mark[0] !== "\n") depth += "{[".includes(mark[0]) ? 1 : -1;
    if (depth > 0 && mark[0] !== "\n") continue;
    end = marks.lastIndex;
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
  const opening = new RegExp(OPENING);
  for (
    let found = opening.exec(text);
    found && pieces.length <= LIMITS.blocksInText;
    found = opening.exec(text)
  ) {
    const groups = found.groups ?? {};
    const start = found.index + found[0].search(/\S/);
    const extent = groups.fence
      ? fenced(text, opening.lastIndex, groups)
      : groups.thinking
        ? thinking(text, opening.lastIndex, groups.thinking)
        : bracketed(text, start);
    pieces.push({ ...extent, start, isFlush: start === first || text[start - 1] === "\n" });
    opening.lastIndex = extent.end;
  }
  return pieces;
}
