import { messageOf, type Problem, requireNoProblems } from "./errors.js";
import { findFences } from "./fences.js";
import { decodeText } from "./input.js";
import { LIMITS } from "./limits.js";
import { type Parsed, REPEATED_KEY, refuse, TOO_DEEP, TOO_MANY } from "./parsed.js";
import { fieldPath } from "./schema-check.js";

/** JSON or YAML as text or bytes, or a value that is parsed already. */
export type DocumentInput = string | Uint8Array | object;

const HAS_COMMENT = "is not valid JSON: it has a comment, which JSON does not allow";

export function documentText(input: DocumentInput, label: string, hint: string): string {
  const isText = typeof input === "string" || input instanceof Uint8Array;
  return decodeText(isText ? input : JSON.stringify(input), label, hint);
}

/** The one reader of JSON and YAML input. The document may stand alone, or in one code fence among prose. */
export async function parseDocument(input: DocumentInput, label: string, hint: string): Promise<unknown> {
  const { value, problems } = await parseText(documentText(input, label, hint));
  const named = problems.map(({ path, message }) => ({ path: path || label, message }));
  requireNoProblems(named, hint);
  return value;
}

async function parseText(text: string): Promise<Parsed> {
  // A code block copied out of a list item keeps that item's indent.
  const indent = /^\n*( +)(?:```|~~~)/.exec(text)?.[1] ?? "";
  const lines = text.split("\n").map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line));
  const fences = findFences(lines);
  const [fence] = fences;
  if (!fence) return parseBare(text);
  if (fences.length > 1) return refuse(`holds ${fences.length} code blocks; give exactly one`);
  if (!fence.closed) return refuse(`is cut off: the code block on line ${fence.start + 1} is never closed`);
  const prose = [...lines.slice(0, fence.start), ...lines.slice(fence.end + 1)];
  if (prose.some((line) => /^\{\s*(?:"|$)/.test(line)))
    return refuse("holds JSON both inside and outside a code block; give exactly one");
  // Blank lines stand in for the prose, so that line numbers in messages are the file's.
  return parseBare("\n".repeat(fence.start + 1) + fence.body);
}

async function parseBare(text: string): Promise<Parsed> {
  if (text.trim() === "") return refuse("is empty");
  if (/^\s*\/[/*]/.test(text)) return refuse(HAS_COMMENT);
  return /^\s*[{[]/.test(text) ? parseJson(text) : (await import("./yaml.js")).parseYaml(text);
}

function parseJson(text: string): Parsed {
  const problems = scanJson(text);
  if (problems.length > 0) return { problems };
  try {
    return { value: JSON.parse(text), problems };
  } catch (error) {
    if (/^[ \t]*\/[/*]|[,{[] ?\/\/ /m.test(text)) return refuse(HAS_COMMENT);
    const reason = messageOf(error).replace(/ at position (\d+).*/, (_match, position: string) => {
      return ` on line ${text.slice(0, Number(position)).split("\n").length}`;
    });
    return refuse(`is not valid JSON, or is cut off: ${reason}`);
  }
}

/** Finds what `JSON.parse` passes over in silence: repeated keys and runaway nesting. */
function scanJson(text: string): Problem[] {
  const problems: Problem[] = [];
  const open: { keys: Set<string> | null; at: string | number }[] = [];
  const tokens = /["{}[\],:]/g;
  let lastString = "";
  let values = 0;
  for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
    const inner = open.at(-1);
    if (token[0] === '"') {
      tokens.lastIndex = endOfString(text, token.index);
      lastString = text.slice(token.index + 1, tokens.lastIndex - 1);
    } else if (token[0] === "{" || token[0] === "[") {
      open.push({ keys: token[0] === "{" ? new Set() : null, at: 0 });
      if (open.length > LIMITS.nestingDepth) return [{ path: "", message: TOO_DEEP }];
    } else if (token[0] === ":" && inner?.keys) {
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
  }
  return problems;
}

function endOfString(text: string, start: number): number {
  let index = start + 1;
  while (index < text.length && text[index] !== '"') index += text[index] === "\\" ? 2 : 1;
  return index + 1;
}
