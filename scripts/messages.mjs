// Every message and hint in the source, as one listing to read through: `npm run messages`.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseAst } from "vitest/node";

const SOURCE = fileURLToPath(new URL("../src", import.meta.url));

/** A text as it is typed, with `{}` for each value that is put into it. */
function textOf(node) {
  if (node.type === "TemplateLiteral") return node.quasis.map(({ value }) => value.cooked).join("{}");
  return node.type === "Literal" && typeof node.value === "string" ? node.value : "";
}

function* textsIn(node) {
  const text = node.callee?.name === "count" ? `{} ${textOf(node.arguments[1])}` : textOf(node);
  // A single word is a key or a name, unless it is counted.
  if (/[A-Za-z]{2}/.test(text) && text.includes(" ")) yield { start: node.start, text };
  for (const child of Object.values(node).flat()) if (child?.type) yield* textsIn(child);
}

export function messages() {
  const files = readdirSync(SOURCE, { recursive: true }).filter((file) => file.endsWith(".ts"));
  return files.sort().flatMap((file) => {
    const source = readFileSync(join(SOURCE, file), "utf8");
    return [...textsIn(parseAst(source, { lang: "ts" }))].map(({ start, text }) => ({
      file,
      line: source.slice(0, start).split("\n").length,
      text,
    }));
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  for (const { file, line, text } of messages())
    console.log(`${file}:${line}: ${text.replaceAll("\n", " ")}`);
