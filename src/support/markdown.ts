import { printable, replaceEach } from "./text.js";

// A plain code span stays one, since reviewers quote code; it cannot hold a tag, a cell border or a backslash.
const CODE_SPAN = /(?<!`)`(?:[^`|\\<]|<(?![A-Za-z/!?])){1,500}`(?!`)/.source;
const MARKUP =
  /[\\`*[\]|~{}$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|<(?![ =])|&(?=#?\w{1,40};)|(?<= )#(?=#{0,999}$|#{999})/u
    .source;
const INLINE = new RegExp(`(${CODE_SPAN})|${MARKUP}`, "gu");
const ENTITIES: Record<string, string> = { "<": "&lt;", "&": "&amp;" };

/** Users' text on one line of Markdown: in a heading, a link, a table cell or a sentence. */
export function inline(text: string): string {
  return replaceEach(printable(text).trim(), INLINE, (match, span) => span ?? ENTITIES[match] ?? `\\${match}`)
    .replace(/^[#>+=:-]/, "\\$&")
    .replace(/^(\d+)([.)])(?= |$)/, "$1\\$2");
}

/** Users' text of several lines, kept inside the paragraph or list item that it starts in. */
export function paragraph(text: string, indent = ""): string {
  return text
    .split(/\r?\n/)
    .filter((line) => line.trim() !== "")
    .map((line) => {
      const expanded = line.replaceAll("\t", "  ");
      return "\u00a0".repeat(expanded.length - expanded.trimStart().length) + inline(expanded);
    })
    .join(`  \n${indent}`);
}

/** A path, command or hash in a code span, or as escaped text where a span could not hold it. */
export function code(text: string): string {
  const line = printable(text);
  return line === "" || /[`|]|<[A-Za-z/!?]/.test(line) ? inline(text) : `\`${line}\``;
}

/** The items are Markdown already. */
export function bullets(items: readonly string[], whenEmpty = "None."): string {
  return items.length === 0 ? whenEmpty : items.map((item) => `- ${item}`).join("\n");
}

/** A paragraph for each warning. */
export function warningParagraphs(warnings: readonly string[]): string[] {
  return warnings.map((warning) => `**Warning:** ${inline(warning)}`);
}

/** The cells are Markdown already. */
export function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  return [header, header.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n");
}

/** Fills `{{name}}` in one pass, so that a value is never read as a template. Empty values leave no gap. */
export function fillTemplate(template: string, values: Record<string, string>): string {
  return template.replace(/\{\{(\w+)\}\}(\n\n)?/g, (_match, name: string, gap = "", at = 0) => {
    const value = values[name];
    if (value === undefined) throw new Error(`The template needs a value for ${name}.`);
    return value === "" && template[at - 1] === "\n" ? "" : value + gap;
  });
}

/** One of our pages with the escapes taken out again, for a terminal. */
export function unescaped(page: string): string {
  const escapes = /\\([!-/:-@[-`{-~])|`[^`\n]*`|&(lt|amp);/g;
  return replaceEach(page, escapes, (match, escaped, entity) =>
    entity ? (entity === "lt" ? "<" : "&") : (escaped ?? match),
  );
}

/** A table of users' texts. */
export function textTable(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const cells = rows.map((row) => row.map(inline));
  return table(header, cells);
}

/** Blocks with a blank line between them. Empty ones leave no gap. */
export function joinBlocks(blocks: readonly (string | false | null | undefined)[]): string {
  return blocks.filter(Boolean).join("\n\n");
}
