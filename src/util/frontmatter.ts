import { createRequire } from "node:module";
import type GrayMatter from "gray-matter";
import { messageOf } from "./errors.js";
import { isObject } from "./text.js";

// Records are decoded synchronously, and most ledgers have no YAML, so the parser is required on first use.
let loaded: typeof GrayMatter | undefined;
function grayMatter(): typeof GrayMatter {
  loaded ??= createRequire(import.meta.url)("#gray-matter") as typeof GrayMatter;
  return loaded;
}

/** Exactly one of `fields` and `fault` is set. */
export interface Frontmatter {
  fields: Record<string, unknown> | null;
  /** Why there are no fields. */
  fault: string | null;
  body: string;
}

/** Splits text with LF line ends into its YAML frontmatter and its body. It never throws. */
export function readFrontmatter(text: string): Frontmatter {
  const none = (fault: string): Frontmatter => ({ fields: null, fault, body: text });
  const lines = text.trimStart().split("\n");
  const isRule = (line = ""): boolean => line.trimEnd() === "---";
  if (!isRule(lines[0])) return none("it has no frontmatter");
  const end = lines.findIndex((line, index) => index > 0 && isRule(line));
  if (end < 0) return none("its frontmatter is never closed");
  const block = lines.slice(1, end);
  // The parser would stop at such a line, and pass over what follows it in silence.
  if (block.some((line) => line.startsWith("---"))) return none("its frontmatter holds a stray rule");
  try {
    // The opening line is ours, so the text cannot name another language: `---js` would run as code.
    // Passing options also keeps the result out of the parser's shared cache.
    const { data } = grayMatter()(["---", ...block, "---"].join("\n"), { language: "yaml" });
    if (!isObject(data)) return none("its frontmatter has no named fields");
    return { fields: data, fault: null, body: lines.slice(end + 1).join("\n") };
  } catch (error) {
    if (!loaded) throw error;
    return none(`its frontmatter is not valid YAML: ${messageOf(error).split(/:?\n/)[0]}`);
  }
}

/** The fields with their keys sorted, an empty line, and the body. */
export function writeFrontmatter(fields: object, body: string): string {
  const style = { language: "yaml", sortKeys: true, lineWidth: -1, noArrayIndent: true, noRefs: true };
  // The body stays away from the library, which would parse frontmatter at its start.
  const quoted = grayMatter().stringify({ content: "" }, fields, style);
  return `${quoted.trimEnd()}\n\n${body}\n`;
}
