/**
 * Finds a model's answer in its message. A message may hold exactly one, alone or among prose, code and thinking.
 *
 * Say it is "Here is my review:", a JavaScript sample, and a JSON block with the key `findings`. That key makes the block
 * the answer, and the rest is kept as what was said before it. With a second such block the message is refused.
 */

import { parseText } from "../../util/document.js";
import { parseJson } from "../../util/json.js";
import { LIMITS } from "../../util/limits.js";
import type { Parsed } from "../../util/parsed.js";
import { refuse } from "../../util/parsed.js";
import { isObject } from "../../util/text.js";
import type { Piece } from "./message-pieces.js";
import { findPieces } from "./message-pieces.js";

/** What tells a model's answer from the code samples around it. */
export interface AnswerShape {
  /** It has at least one of these keys. */
  keys: readonly string[];
  /** Or it is an empty list. */
  mayBeList?: boolean;
  /** A number under one of these keys is text. */
  textKeys?: readonly string[];
  /** People write it too, so a line that starts with `#` is a comment, and no heading beside the answer. */
  mayHaveComments?: boolean;
}

export interface FoundAnswer extends Parsed {
  /** The text before it and after it, thinking and code included, where that says anything. */
  before?: string;
  after?: string;
  /** There is no JSON or YAML at all. */
  isProse?: boolean;
}

export async function findAnswer(text: string, shape: AnswerShape): Promise<FoundAnswer> {
  if (text.trim() === "") return refuse("is empty");
  const asJson = /^\s*[{[]/.test(text) ? parseJson(text) : null;
  if (asJson?.problems.length === 0) return asJson;

  // YAML can hold JSON and code blocks of its own, but never in column zero.
  const mayBeYaml = !asJson && !/^(?:```|~~~|\{|<\w+>)/m.test(text.trimStart());
  if (mayBeYaml && yamlKeysIn(text, shape).length > 0) {
    const headings = shape.mayHaveComments ? [] : (text.match(/^#.*/gm) ?? []);
    return { ...(await parseText(text, shape.textKeys)), before: wordsIn(headings.join("\n")) };
  }

  const pieces = findPieces(text);
  if (pieces.length > LIMITS.blocksInText)
    return refuse(`has more than the limit of ${LIMITS.blocksInText} code blocks and pieces of JSON`);
  const lineOf = ({ start }: Piece): number => text.slice(0, start).split("\n").length;
  // Blank lines stand in for the prose, so that line numbers in messages are the file's.
  const parse = (piece: Piece): Promise<Parsed> =>
    parseText("\n".repeat(lineOf(piece) - 1) + piece.body, shape.textKeys);
  const answers = answersAmong(pieces, text, shape);
  const [answer] = answers;

  const last = pieces.at(-1);
  if (last && !last.isClosed && (last.isFenced || last.sort === "thinking")) {
    // A fence that stands unescaped inside an answer ends its block early, and that is the fault to name.
    const earlier = answer?.isFenced && answer.isClosed ? await parse(answer) : undefined;
    if (earlier?.problems.length) return earlier;
    const what = last.isFenced ? "code block" : "thinking";
    return refuse(`is cut off: the ${what} on line ${lineOf(last)} is never closed`);
  }
  if (!answer) {
    const thoughts = pieces.filter(({ sort }) => sort === "thinking");
    const before = wordsIn(thoughts.map(({ start, end }) => text.slice(start, end)).join("\n"));
    return asJson ?? { ...(await parseProse(without(text, thoughts), shape)), before };
  }
  if (answers.length > 1)
    return refuse(
      `holds ${answers.length} answers, on lines ${answers.slice(0, 6).map(lineOf).join(", ")}; give exactly one`,
    );
  if (yamlKeysIn(without(text, pieces), shape).length > 1)
    return refuse(`holds an answer in YAML, and another on line ${lineOf(answer)}; give exactly one`);

  const parsed = await parse(answer);
  return { ...parsed, before: wordsIn(text.slice(0, answer.start)), after: wordsIn(text.slice(answer.end)) };
}

/** The text, unless it is only punctuation and tags such as `<answer>`. */
export function wordsIn(text: string): string | undefined {
  return /[\p{L}\p{N}]/u.test(text.replace(/<\/?\w{1,40}>/g, "")) ? text.trim() : undefined;
}

function yamlKeysIn(text: string, { keys }: AnswerShape): string[] {
  return keys.filter((key) => new RegExp(`^${keyPattern(key)}:`, "im").test(text));
}

function keyPattern(key: string): string {
  return key.replaceAll("_", "[_ -]");
}

/** The pieces that have an answer's keys. Failing that, any that stand by themselves, so that their faults can be named. */
function answersAmong(pieces: readonly Piece[], text: string, shape: AnswerShape): Piece[] {
  const standing = pieces.filter(({ sort, isFlush }) => sort !== "thinking" && isFlush);
  const key = new RegExp(`[{,\\s"'“](?:${shape.keys.map(keyPattern).join("|")})["'”]?\\s{0,9}:`, "i");
  const hasKeys = ({ sort, body, isClosed, isFlush, end }: Piece): boolean => {
    if (sort === "thinking") return false;
    if (!/^\s*[{[]/.test(body)) return sort === "data" && yamlKeysIn(body, shape).length > 0;
    const isCutOff = !isClosed && isFlush && end === text.length;
    return isCutOff || key.test(body) || (shape.mayBeList === true && /^\s*\[\s*\]\s*$/.test(body));
  };
  const withKeys = pieces.filter(hasKeys);
  if (withKeys.length > 0) return withKeys;
  return standing.filter(({ sort, body }) => sort === "data" && /^\s*(?:[{[]|[\w-]+:\s)/.test(body));
}

/** The text with these pieces as blank lines. */
function without(text: string, pieces: readonly Piece[]): string {
  let [kept, from] = ["", 0];
  for (const { start, end } of pieces) {
    kept += text.slice(from, start) + text.slice(start, end).replace(/[^\n]+/g, "");
    from = end;
  }
  return kept + text.slice(from);
}

/** A text with no JSON in it. A sentence with a colon is YAML too, so only a key that is one word counts. */
async function parseProse(text: string, shape: AnswerShape): Promise<FoundAnswer> {
  const parsed = await parseText(text, shape.textKeys);
  const isMarkdown = /^(?:#{1,6} \S|```|~~~|\*\*\S)/m.test(text);
  const hasFields = /^[a-z]\w*:(?:\s|$)/m.test(text) || yamlKeysIn(text, shape).length > 1;
  if (hasFields && (isObject(parsed.value) || !isMarkdown)) return parsed;
  if (Array.isArray(parsed.value) && shape.mayBeList && parsed.value.every(isObject)) return parsed;
  if (text.trim() === "") return refuse("holds thinking, and no answer after it");
  const cause = `is ${isMarkdown ? "Markdown" : "prose"}, with no JSON answer in it; it must be an object with named fields`;
  return { ...refuse(cause), isProse: true };
}
