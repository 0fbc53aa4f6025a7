import { isMap, isScalar, isSeq, Lexer, parseDocument, type Scalar } from "yaml";
import { messageOf, type Problem } from "./errors.js";
import { LIMITS } from "./limits.js";
import { type Parsed, REPEATED_KEY, refuse, TOO_DEEP, TOO_MANY } from "./parsed.js";
import { fieldPath } from "./schema-check.js";

const QUOTE_IT = "; put a text that starts with * or ! in quotes";

/** YAML would end "order #42 is late" at "order". Nobody means that as a comment, so the text is kept whole. */
function keepNumberSign(node: Scalar, text: string): void {
  if (node.type !== "PLAIN" || typeof node.value !== "string" || !node.comment || !node.range) return;
  const rest = /[ \t]+#\d.*/y;
  rest.lastIndex = node.range[1];
  node.value += rest.exec(text)?.[0].trimEnd() ?? "";
}

/** A number under one of `textKeys` is read as it was typed, so that `007` is not 7. */
export function parseYaml(text: string, textKeys: readonly string[] = []): Parsed {
  // The parser recurses, so a wall of openers is refused before it starts.
  if (new RegExp(`(?:[[{] ?|- ){${LIMITS.nestingDepth * 16}}`).test(text)) return refuse(TOO_DEEP);
  // A parsed value takes a kilobyte, so they are counted first.
  let values = 0;
  for (const token of new Lexer().lex(text)) {
    if ([":", "-", ","].includes(token)) values++;
    if (values > LIMITS.documentValues) return refuse(TOO_MANY);
  }
  // The library's own check for repeated keys is quadratic, and names no field.
  const document = parseDocument(text, { uniqueKeys: false, logLevel: "error" });
  const [fault] = [...document.errors, ...document.warnings];
  if (fault?.code === "RESOURCE_EXHAUSTION") return refuse(TOO_DEEP);
  if (fault?.code === "MULTIPLE_DOCS") return refuse("holds more than one YAML document; give exactly one");
  const glued = fault ? text.search(/^[ -]*\w+:\u00a0/m) : -1;
  if (glued >= 0)
    return refuse(
      `has a no-break space after the key on line ${text.slice(0, glued).split("\n").length}; YAML needs a plain one`,
    );
  if (fault) {
    const hint = fault.code === "TAG_RESOLVE_FAILED" ? QUOTE_IT : "";
    return refuse(`is neither JSON nor valid YAML: ${fault.message.split(":\n")[0]}${hint}`);
  }

  const problems: Problem[] = [];
  const visit = (node: unknown, path: (string | number)[]): void => {
    if (path.length > LIMITS.nestingDepth) throw new RangeError(TOO_DEEP);
    if (isSeq(node)) for (const [index, item] of node.items.entries()) visit(item, [...path, index]);
    if (isScalar(node)) {
      const key = path.findLast((segment) => typeof segment === "string") ?? "";
      if (typeof node.value === "number" && textKeys.includes(key)) node.value = node.source;
      keepNumberSign(node, text);
    }
    if (!isMap(node)) return;
    const keys = new Set<string>();
    for (const pair of node.items) {
      const key = String(pair.key);
      if (keys.has(key)) problems.push({ path: fieldPath([...path, key]), message: REPEATED_KEY });
      keys.add(key);
      visit(pair.value, [...path, key]);
    }
  };
  try {
    visit(document.contents, []);
    // The round trip refuses an alias that contains itself.
    return { value: JSON.parse(JSON.stringify(document.toJS())), problems };
  } catch (error) {
    return refuse(
      error instanceof RangeError
        ? TOO_DEEP
        : `has YAML aliases that cannot be expanded: ${messageOf(error).split("\n")[0]}${QUOTE_IT}`,
    );
  }
}
