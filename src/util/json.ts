import type { Problem } from "./errors.js";
import { LIMITS } from "./limits.js";
import { type Parsed, REPEATED_KEY, refuse, TOO_DEEP, TOO_MANY } from "./parsed.js";
import { fieldPath } from "./schema-check.js";
import { shorten } from "./text.js";

export const HAS_COMMENT = "has a comment, which JSON does not allow";

export function parseJson(text: string): Parsed {
  const problems = scanJson(text);
  if (problems.length > 0) return { problems };
  try {
    return { value: JSON.parse(text), problems };
  } catch {
    return refuse(whyNotJson(text));
  }
}

/** Finds what `JSON.parse` passes over in silence: repeated keys and runaway nesting. */
function scanJson(text: string): Problem[] {
  const problems: Problem[] = [];
  const open: { keys: Set<string> | null; at: string | number }[] = [];
  const tokens = /["{}[\],:]/g;
  let lastString: string | null = null;
  let values = 0;
  for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
    const inner = open.at(-1);
    if (token[0] === '"') {
      tokens.lastIndex = endOfString(text, token.index);
      lastString = text.slice(token.index + 1, tokens.lastIndex - 1);
      continue;
    }
    if (token[0] === "{" || token[0] === "[") {
      open.push({ keys: token[0] === "{" ? new Set() : null, at: 0 });
      if (open.length > LIMITS.nestingDepth) return [{ path: "", message: TOO_DEEP }];
    } else if (token[0] === ":" && inner?.keys && lastString !== null) {
      inner.at = lastString.replace(/\\u([0-9a-f]{4})/gi, (_match, hex: string) =>
        String.fromCharCode(Number.parseInt(hex, 16)),
      );
      if (inner.keys.has(inner.at))
        problems.push({ path: fieldPath(open.map(({ at }) => at)), message: REPEATED_KEY });
      inner.keys.add(inner.at);
    } else if (token[0] === ",") {
      if (++values >= LIMITS.documentValues) return [{ path: "", message: TOO_MANY }];
      if (inner && !inner.keys) inner.at = Number(inner.at) + 1;
    } else if (token[0] !== ":") {
      open.pop();
    }
    lastString = null;
  }
  return problems;
}

/** Just past the closing quote; past the end of the text when there is none. */
export function endOfString(text: string, start: number): number {
  let index = start + 1;
  while (index < text.length && text[index] !== '"') index += text[index] === "\\" ? 2 : 1;
  return index + 1;
}

type Expected = "value" | "key" | "colon" | "comma" | "end";

const WANTED: Record<Expected, string> = {
  value: "where a value belongs",
  key: "as a key; put every key in double quotes",
  colon: "where a colon belongs",
  comma: 'where a comma or a closing bracket belongs; a quote inside a text is written \\"',
  end: "after its last closing bracket",
};

function strayToken(token: string, expected: Expected): string {
  if (token.startsWith("'")) return "has single quotes; JSON needs double ones";
  if (/^[“”‘’]/.test(token)) return "has curly quotes; JSON needs straight double ones";
  if (token.startsWith("\u00a0")) return "has a no-break space; JSON needs plain ones";
  if (/^(?:\/[/*]|#)/.test(token)) return HAS_COMMENT;
  if (/^(?:True|False|None)$/.test(token)) return `has Python's ${token}; JSON has true, false and null`;
  return `has ${shorten(token, 40)} ${WANTED[expected]}`;
}

function faultInString(token: string): string | null {
  for (const [found] of token.matchAll(/\\u[0-9a-f]{4}|\\.|[^ -\uffff]/gis)) {
    if (!found.startsWith("\\")) return "has a line break or a tab inside a text; write it as \\n or \\t";
    if (!/^\\(?:["\\/bfnrt]|u....)$/.test(found))
      return `has ${found} in a text; a backslash is written \\\\`;
  }
  return null;
}

/** The first fault of a text that `JSON.parse` refuses, whose own messages name neither the cause nor, always, the place. */
function whyNotJson(text: string): string {
  const tokens = /["{}[\],:]|[^ \t\n"{}[\],:]+/g;
  const closers: string[] = [];
  let expected: Expected = "value";
  let before = { token: "", at: 0 };
  const fault = (at: number, cause: string): string =>
    `is not valid JSON: line ${text.slice(0, at).split("\n").length} ${cause}`;
  const afterValue = (): Expected => (closers.length > 0 ? "comma" : "end");

  for (let found = tokens.exec(text); found; found = tokens.exec(text)) {
    const at = found.index;
    if (found[0] === '"') tokens.lastIndex = endOfString(text, at);
    if (tokens.lastIndex > text.length && expected !== "comma") break;
    const token = text.slice(at, tokens.lastIndex);
    const closes = token === closers.at(-1);
    if (closes && before.token === ",") return fault(before.at, `has a trailing comma before ${token}`);
    if (closes && (expected === "comma" || /^[[{]$/.test(before.token))) {
      closers.pop();
      expected = afterValue();
    } else if (token === "," && expected === "comma") expected = closers.at(-1) === "}" ? "key" : "value";
    else if (token === ":" && expected === "colon") expected = "value";
    else if (token.startsWith('"') && (expected === "key" || expected === "value")) {
      const inside = faultInString(token);
      if (inside) return fault(at, inside);
      expected = expected === "key" ? "colon" : afterValue();
    } else if (expected === "value" && /^[[{]$/.test(token)) {
      closers.push(token === "{" ? "}" : "]");
      expected = token === "{" ? "key" : "value";
    } else if (
      expected === "value" &&
      /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)$/.test(token)
    )
      expected = afterValue();
    else if (expected === "value" && /^\w+\s*$/.test(text.slice(at))) break;
    else return fault(at, strayToken(token, expected));
    before = { token, at };
  }
  return "is cut off: the JSON ends before its last closing bracket";
}
