import { isMap, isNode, parseDocument, stringify } from "yaml";
import { DELIMITER, type STAMP_KEYS } from "./frontmatter.js";
import { knownKey } from "./values.js";

export type Stamp = Partial<Record<(typeof STAMP_KEYS)[number], string | number | null>>;

/** Sets one key by replacing its value's characters, so that comments and layout survive. */
function setKey(yaml: string, key: string, value: string | number | null): string {
  // A no-break space is read as a space, which takes up as many characters.
  const map = parseDocument(yaml.replaceAll("\u00a0", " ")).contents;
  if (!isMap(map)) throw new Error("Only a contract that has been read can be stamped.");
  const written = stringify(value, { lineWidth: 0, blockQuote: false }).trim();
  const node = map.items.find((pair) => knownKey(String(pair.key), [key]))?.value;
  if (isNode(node) && node.range) {
    if (node.toJSON() === value) return yaml;
    const [start, end] = node.range;
    const [before, old, after] = [yaml.slice(0, start), yaml.slice(start, end), yaml.slice(end)];
    const gap = old.endsWith("\n") ? "\n" : after.startsWith("#") ? " " : "";
    return `${before}${before.endsWith(":") ? " " : ""}${written}${gap}${after}`;
  }
  // A cleared key that was never there stays away.
  if (value === null) return yaml;
  const start = map.range[0];
  if (map.flow)
    return `${yaml.slice(0, start + 1)}${key}: ${JSON.stringify(value)}, ${yaml.slice(start + 1)}`;
  const indent = /^( *)[^\s#]/m.exec(yaml)?.[1] ?? "";
  return `${yaml}${indent}${key}: ${written}\n`;
}

/** A readable contract's text with these frontmatter values. Line ends and a byte-order mark are kept. */
export function stampContract(text: string, stamp: Stamp): string {
  const lines = text.split(/(?<=\n|\r(?!\n))/);
  const close = lines.findIndex((line, index) => index > 0 && DELIMITER.test(line.trimEnd()));
  const [opening = "", ...inside] = lines.slice(0, close);
  const before = inside.join("").replace(/\r\n?/g, "\n");
  const after = Object.entries(stamp).reduce((yaml, [key, value]) => setKey(yaml, key, value), before);
  if (after === before) return text;
  const lineEnd = /\r\n?/.exec(opening)?.[0] ?? "\n";
  return opening + after.replaceAll("\n", lineEnd) + lines.slice(close).join("");
}
