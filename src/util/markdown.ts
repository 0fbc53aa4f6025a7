import { findFences, textBlocks } from "./fences.js";
import { printable, printableLines, replaceEach } from "./text.js";

export const CODE_SPAN = /(?<!`)(?<ticks>`{1,10})(?!`).{1,2000}?(?<!`)\k<ticks>(?!`)/.source;
// A renderer that links a bare address takes a backtick in it for a part of the address, so none there opens a span.
const SPAN_OR_ADDRESS = new RegExp(`${CODE_SPAN}|(?://|www\\.)[^ ]+`, "gi");
const MARKUP =
  /[\\`*[\]~$]|\{(?!\})|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|<(?!=? )|&(?=#?\w{1,40};)|(?<= )#(?=#{0,999}$|#{999})/gu;
const ENTITIES: Record<string, string> = { "<": "&lt;", "&": "&amp;" };
/** The other way to write one, with spaces at the end of the line, does not survive a white-space fixer. */
export const LINE_BREAK = " \\\n";
const WORD_JOINER = "\u2060";

// Hosts draw some blocks, such as `mermaid` or `suggestion`, so only a language that is known to be code keeps its name.
const LANGUAGES = new Set(
  `bash c c++ console cpp cs csharp css dart diff dockerfile elixir go graphql haskell html ini java javascript js json
  jsonc jsx kotlin lua make markdown md perl php powershell py python r rb ruby rust scala sh shell sql swift toml ts tsx
  typescript xml yaml yml zsh`.split(/\s+/),
);

function escapeProse(text: string): string {
  return replaceEach(text, MARKUP, (mark) => ENTITIES[mark] ?? `\\${mark}`);
}

/** Readers of a record look for its own fences anywhere in its bytes, so no text may spell one. */
function withoutOurFences(text: string): string {
  return text.replaceAll("```review-report-", `\`\`\`${WORD_JOINER}review-report-`);
}

/** Users' text on one line of Markdown: in a heading, a link, a table cell or a sentence. Its code spans stay as typed. */
export function inline(text: string): string {
  const line = printable(text).trim();
  let [escaped, from] = ["", 0];
  for (const { 0: span, index, groups } of line.matchAll(SPAN_OR_ADDRESS)) {
    if (!groups?.ticks) continue;
    escaped += escapeProse(line.slice(from, index)) + span;
    from = index + span.length;
  }
  return withoutOurFences(escaped + escapeProse(line.slice(from)))
    .replace(/^[#>+=:|-]/, "\\$&")
    .replace(/^(\d+)([.)])(?= |$)/, "$1\\$2");
}

function longestTicks(text: string): number {
  let longest = 0;
  for (const [run] of text.matchAll(/`+/g)) longest = Math.max(longest, run.length);
  return longest;
}

/** Text as typed, in a fence that is longer than any in it. */
export function codeBlock(text: string, language = "text", indent = ""): string {
  const fence = "`".repeat(Math.max(longestTicks(text) + 1, 3));
  const lines = withoutOurFences(printableLines(text)).split("\n");
  return [fence + (LANGUAGES.has(language) ? language : "text"), ...lines, fence]
    .map((line) => line && indent + line)
    .join("\n");
}

function proseLines(lines: readonly string[], indent: string): string {
  return lines
    .filter((line) => line.trim() !== "")
    .map((line) => {
      const expanded = line.replaceAll("\t", "  ");
      return "\u00a0".repeat(expanded.length - expanded.trimStart().length) + inline(expanded);
    })
    .join(LINE_BREAK + indent);
}

/**
 * Users' text of several lines, kept inside the list item that it starts in. Its fenced code stays as typed.
 * Nothing may follow it on its last line.
 */
export function paragraph(text: string, indent = ""): string {
  let written = "";
  for (const block of textBlocks(text)) {
    const prose = "lines" in block ? proseLines(block.lines, indent) : "";
    written += prose && written ? `\n${indent}${prose}` : prose;
    // Never in column zero, where a line of dashes would be taken for a second frontmatter.
    if ("code" in block) written += `\n${codeBlock(block.code, block.tag, indent || "  ")}`;
  }
  return written;
}

/** A path, command or hash in a code span. */
export function code(text: string): string {
  const line = printable(text);
  const ticks = "`".repeat(longestTicks(line) + 1);
  if (line.trim() === "" || ticks.length > 10) return inline(text);
  const gap = ticks.length > 1 ? " " : "";
  return withoutOurFences(ticks + gap + line + gap + ticks);
}

/** A path as a part of a link's address. */
export function linkPath(path: string): string {
  return path.replace(/[^\w./~-]/gu, (character) =>
    Buffer.from(character).toString("hex").toUpperCase().replace(/../g, "%$&"),
  );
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
  // Renderers disagree about a border that follows an even number of backslashes.
  const inCell = (cell: string): string =>
    cell.replace(/(?<!\\)(\\*)\|/g, (_match, run: string) => `${run}${run.length % 2 ? "" : "\\"}|`);
  return [header, header.map(() => "---"), ...rows]
    .map((row) => `| ${row.map(inCell).join(" | ")} |`)
    .join("\n");
}

/** Fills `{{name}}` in one pass, so that a value is never read as a template. Empty values leave no gap. */
export function fillTemplate(template: string, values: Record<string, string>): string {
  return template.replace(/\{\{(\w+)\}\}(\n\n)?/g, (_match, name: string, gap = "", at = 0) => {
    const value = values[name];
    if (value === undefined) throw new Error(`The template needs a value for ${name}.`);
    return value === "" && template[at - 1] === "\n" ? "" : value + gap;
  });
}

/** Rewrites what `pattern` matches in one of our own pages, but not in its code. */
export function outsideCode(page: string, pattern: RegExp, rewrite: (match: string) => string): string {
  const lines = page.split("\n");
  const isCode = new Set<number>();
  for (const { start, end } of findFences(lines, { maxIndent: Infinity }))
    for (let line = start; line <= end; line++) isCode.add(line);
  const tokens = new RegExp(`(${pattern.source})|\\\\.|${CODE_SPAN}`, "g");
  const inProse = (line: string): string =>
    replaceEach(line, tokens, (match, wanted) => (wanted ? rewrite(wanted) : match));
  return lines.map((line, index) => (isCode.has(index) ? line : inProse(line))).join("\n");
}

/** One of our pages with the escapes taken out again, for a terminal. */
export function unescaped(page: string): string {
  const marks: Record<string, string> = { "&lt;": "<", "&amp;": "&", " \\": "" };
  return outsideCode(page, /\\[!-/:-@[-`{-~]|&(?:lt|amp);| \\$/, (mark) => marks[mark] ?? mark.slice(1));
}

/** One of our pages as a comment at a host, where `@name` would call a person and `#12` or `!12` would mark another page. */
export function withoutMentions(page: string): string {
  return outsideCode(page, /\\?(?:@(?=\w)|[#!](?=\d))|[Gg][Hh]-(?=\d)/, (mark) => mark + WORD_JOINER);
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
