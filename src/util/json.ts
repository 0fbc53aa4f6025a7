// Strict JSON, with the faults that `JSON.parse` passes over or cannot explain.

import { printParseErrorCode, visit } from "jsonc-parser";
import type { Problem } from "./errors.js";
import { LIMITS } from "./limits.js";
import type { Parsed } from "./parsed.js";
import { REPEATED_KEY, refuse, TOO_DEEP, TOO_MANY } from "./parsed.js";
import { fieldPath } from "./schema-check.js";
import { shorten } from "./text.js";

const CUT_OFF = "is cut off: the JSON ends before its last closing bracket";
const BREAK_IN_TEXT = "has a line break or a tab inside a text; write it as \\n or \\t";
const NO_COMMA = 'where a comma or a closing bracket belongs; a quote inside a text is written \\"';

/** Ends the walk at the first fault. */
class NotJson extends Error {}

/** What JSON allows next. */
type Expecting = "value" | "key" | "colon" | "comma" | "end";

const WANTED: Record<Expecting, string> = {
  value: "where a value belongs",
  key: "as a key; put every key in double quotes",
  colon: "where a colon belongs",
  comma: NO_COMMA,
  end: "after its last closing bracket",
};

/** What is wrong with a token, in the words of someone who typed it. */
function causeOf(error: string, token: string, expecting: Expecting): string {
  if (token.startsWith("'")) return "has single quotes; JSON needs double ones";
  if (/^[“”‘’]/.test(token)) return "has curly quotes; JSON needs straight double ones";
  if (token.startsWith("\u00a0")) return "has a no-break space; JSON needs plain ones";
  if (/^(?:\/[/*]|#)/.test(token)) return "has a comment, which JSON does not allow";
  if (/^(?:True|False|None)$/.test(token)) return `has Python's ${token}; JSON has true, false and null`;
  if (error === "InvalidEscapeCharacter" || error === "InvalidUnicode") {
    const stray = token.replace(/\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/g, "").match(/\\./s);
    return `has ${stray} in a text; a backslash is written \\\\`;
  }
  const isBrokenText = error === "InvalidCharacter" || error === "UnexpectedEndOfString";
  if (isBrokenText && expecting !== "comma") return BREAK_IN_TEXT;
  return `has ${shorten(token, 40)} ${WANTED[expecting]}`;
}

/** Gives the keys that are repeated, and throws a `NotJson` at a limit or at anything that is not JSON. */
function repeatedKeysIn(text: string): Problem[] {
  const repeated: Problem[] = [];
  /** The keys so far of each object that is open, and null for each list. */
  const open: (Set<string> | null)[] = [];
  let expecting: Expecting = "value";
  let values = 0;
  let lastComma = { line: 0, end: -1 };

  const enter = (keys: Set<string> | null): void => {
    open.push(keys);
    if (open.length > LIMITS.nestingDepth) throw new NotJson(TOO_DEEP);
    expecting = keys ? "key" : "value";
  };
  const afterValue = (): void => {
    expecting = open.length > 0 ? "comma" : "end";
  };
  const leave = (): void => {
    open.pop();
    afterValue();
  };

  visit(
    text,
    {
      onObjectBegin: () => enter(new Set()),
      onArrayBegin: () => enter(null),
      onObjectEnd: leave,
      onArrayEnd: leave,
      onLiteralValue: afterValue,
      onObjectProperty(key, _offset, _length, _line, _column, pathHere) {
        const keys = open.at(-1);
        if (keys?.has(key)) repeated.push({ path: fieldPath([...pathHere(), key]), message: REPEATED_KEY });
        keys?.add(key);
        expecting = "colon";
      },
      onSeparator(separator, offset, _length, line) {
        expecting = separator === "," && open.at(-1) ? "key" : "value";
        if (separator !== ",") return;
        lastComma = { line, end: offset + 1 };
        values++;
        if (values >= LIMITS.documentValues) throw new NotJson(TOO_MANY);
      },
      onError(code, offset, length, line) {
        const token = text.slice(offset, offset + length);
        const isLast = text.slice(offset + length).trim() === "";
        const mayGoOn = open.length > 0 && expecting !== "comma" && /^(?:"|[\w.+-]+$)/.test(token);
        if (token === "" || (isLast && mayGoOn)) throw new NotJson(CUT_OFF);
        const followsComma = lastComma.end >= 0 && text.slice(lastComma.end, offset).trim() === "";
        if (followsComma && /^[}\]]$/.test(token))
          throw new NotJson(
            `is not valid JSON: line ${lastComma.line + 1} has a trailing comma before ${token}`,
          );
        throw new NotJson(
          `is not valid JSON: line ${line + 1} ${causeOf(printParseErrorCode(code), token, expecting)}`,
        );
      },
    },
    { disallowComments: true },
  );
  return repeated;
}

export function parseJson(text: string): Parsed {
  try {
    const problems = repeatedKeysIn(text);
    return problems.length > 0 ? { problems } : { value: JSON.parse(text), problems };
  } catch (error) {
    if (error instanceof NotJson || error instanceof SyntaxError) return refuse(error.message);
    throw error;
  }
}
