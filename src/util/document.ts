import { requireNoProblems } from "./errors.js";
import { decodeText } from "./input.js";
import { HAS_COMMENT, parseJson } from "./json.js";
import { LIMITS } from "./limits.js";
import { type Parsed, refuse } from "./parsed.js";
import { findPieces, type Piece } from "./pieces.js";
import { isObject } from "./text.js";

/** JSON or YAML as text or bytes, or a value that is parsed already. */
export type DocumentInput = string | Uint8Array | object;

/** What tells a model's answer from the code samples around it. */
export interface AnswerKeys {
  /** It has at least one of these keys. */
  keys: readonly string[];
  /** Or it is an empty list. */
  mayBeList?: boolean;
  /** A number under one of these keys is text. */
  textKeys?: readonly string[];
  /** People write it too, so a line that starts with `#` is a comment, and no heading beside the answer. */
  mayHaveComments?: boolean;
}

export interface FoundDocument extends Parsed {
  /** The text before it and after it, thinking and code included, where that says anything. */
  before?: string;
  after?: string;
  /** There is no JSON or YAML at all. */
  isProse?: boolean;
}

export function documentText(input: DocumentInput, label: string, hint: string): string {
  const isText = typeof input === "string" || input instanceof Uint8Array;
  return decodeText(isText ? input : JSON.stringify(input), label, hint);
}

/** A JSON or YAML file. The document may stand alone, or in one code fence among prose. */
export async function parseDocument(input: DocumentInput, label: string, hint: string): Promise<unknown> {
  return requireParsed(await findDocument(documentText(input, label, hint)), label, hint);
}

export function requireParsed({ value, problems }: Parsed, label: string, hint: string): unknown {
  const named = problems.map(({ path, message }) => ({ path: path || label, message }));
  requireNoProblems(named, hint);
  return value;
}

/** The one reader of JSON and YAML input. With `marks` it is a model's answer, which may stand anywhere among prose. */
export async function findDocument(text: string, marks?: AnswerKeys): Promise<FoundDocument> {
  if (text.trim() === "") return refuse("is empty");
  const whole = /^\s*[{[]/.test(text) ? parseJson(text) : null;
  if (whole && (!marks || whole.problems.length === 0)) return whole;
  if (!marks && /^\s*\/[/*]/.test(text)) return refuse(`is not valid JSON: it ${HAS_COMMENT}`);

  // YAML can hold JSON and code blocks of its own, but never in column zero.
  const mayBeYaml = !/^(?:```|~~~|\{|<\w+>)/m.test(text.trimStart());
  if (!whole && mayBeYaml && (!marks || yamlKeysIn(text, marks).length > 0)) {
    const headings = marks?.mayHaveComments ? [] : (text.match(/^#.*/gm) ?? []);
    return { ...(await parseBare(text, marks)), before: wordsIn(headings.join("\n")) };
  }

  const pieces = findPieces(text);
  if (pieces.length > LIMITS.blocksInText)
    return refuse(`has more than the limit of ${LIMITS.blocksInText} code blocks and pieces of JSON`);
  const lineOf = ({ start }: Piece): number => text.slice(0, start).split("\n").length;
  const last = pieces.at(-1);
  if (last && !last.isClosed && (last.isFenced || last.sort === "thinking")) {
    const what = last.isFenced ? "code block" : "thinking";
    return refuse(`is cut off: the ${what} on line ${lineOf(last)} is never closed`);
  }
  const answers = answersAmong(pieces, text, marks);
  const [answer] = answers;
  if (!answer) {
    const thoughts = pieces.filter(({ sort }) => sort === "thinking");
    const before = wordsIn(thoughts.map(({ start, end }) => text.slice(start, end)).join("\n"));
    return whole ?? { ...(await parseProse(without(text, thoughts), marks)), before };
  }
  if (answers.length > 1) {
    const lines = answers.slice(0, 6).map(lineOf).join(", ");
    return refuse(
      `holds ${answers.length} ${marks ? "answers" : "documents"}, on lines ${lines}; give exactly one`,
    );
  }
  if (marks && yamlKeysIn(without(text, pieces), marks).length > 1)
    return refuse(`holds an answer in YAML, and another on line ${lineOf(answer)}; give exactly one`);
  if (!marks && !answer.isFenced) return refuse(`has text before the JSON on line ${lineOf(answer)}`);

  // Blank lines stand in for the prose, so that line numbers in messages are the file's.
  const parsed = await parseBare("\n".repeat(lineOf(answer) - 1) + answer.body, marks);
  return { ...parsed, before: wordsIn(text.slice(0, answer.start)), after: wordsIn(text.slice(answer.end)) };
}

/** The text, unless it is only marks and tags such as `<answer>`. */
export function wordsIn(text: string): string | undefined {
  return /[\p{L}\p{N}]/u.test(text.replace(/<\/?\w{1,40}>/g, "")) ? text.trim() : undefined;
}

function yamlKeysIn(text: string, { keys }: AnswerKeys): string[] {
  return keys.filter((key) => new RegExp(`^${keyPattern(key)}:`, "im").test(text));
}

function keyPattern(key: string): string {
  return key.replaceAll("_", "[_ -]");
}

/** The pieces that have the marks. Failing that, any that stand by themselves, so that their faults can be named. */
function answersAmong(pieces: readonly Piece[], text: string, marks: AnswerKeys | undefined): Piece[] {
  const standing = pieces.filter(({ sort, isFlush }) => sort !== "thinking" && isFlush);
  if (!marks) return standing;
  const key = new RegExp(`[{,\\s"'“](?:${marks.keys.map(keyPattern).join("|")})["'”]?\\s{0,9}:`, "i");
  const isMarked = ({ sort, body, isClosed, isFlush, end }: Piece): boolean => {
    if (sort === "thinking") return false;
    if (!/^\s*[{[]/.test(body)) return sort === "data" && yamlKeysIn(body, marks).length > 0;
    const isCutOff = !isClosed && isFlush && end === text.length;
    return isCutOff || key.test(body) || (marks.mayBeList === true && /^\s*\[\s*\]\s*$/.test(body));
  };
  const marked = pieces.filter(isMarked);
  if (marked.length > 0) return marked;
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
async function parseProse(text: string, marks: AnswerKeys | undefined): Promise<FoundDocument> {
  const parsed = await parseBare(text, marks);
  if (!marks) return parsed;
  const isMarkdown = /^(?:#{1,6} \S|```|~~~|\*\*\S)/m.test(text);
  const hasFields = /^[a-z]\w*:(?:\s|$)/m.test(text) || yamlKeysIn(text, marks).length > 1;
  if (hasFields && (isObject(parsed.value) || !isMarkdown)) return parsed;
  if (Array.isArray(parsed.value) && marks.mayBeList && parsed.value.every(isObject)) return parsed;
  if (text.trim() === "") return refuse("holds thinking, and no answer after it");
  const cause = `is ${isMarkdown ? "Markdown" : "prose"}, with no JSON answer in it; it must be an object with named fields`;
  return { ...refuse(cause), isProse: true };
}

async function parseBare(text: string, marks: AnswerKeys | undefined): Promise<Parsed> {
  if (text.trim() === "") return refuse("is empty");
  return /^\s*(?:[{[]|\/[/*])/.test(text)
    ? parseJson(text)
    : (await import("./yaml.js")).parseYaml(text, marks?.textKeys);
}
