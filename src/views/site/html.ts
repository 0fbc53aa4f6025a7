import MarkdownIt from "markdown-it";
import { printableLines, replaceEach } from "../../util/text.js";

/** Text that is HTML already. Only this file makes it, so anything else is escaped. */
class Markup {
  constructor(readonly source: string) {}
}

export type { Markup };

/** Null, undefined and false leave no trace, so that `condition && html` can be a part. */
export type Part = Markup | string | number | null | undefined | false | readonly Part[];

function render(part: Part): string {
  if (part instanceof Markup) return part.source;
  if (Array.isArray(part)) return part.map(render).join("");
  if (part === null || part === undefined || part === false) return "";
  const text = printableLines(String(part).replaceAll("\r\n", "\n"));
  return replaceEach(text, /[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

const withoutIndents = new WeakMap<TemplateStringsArray, string[]>();

/** A template whose values show as text, in an element or in a quoted attribute. */
export function html(strings: TemplateStringsArray, ...parts: Part[]): Markup {
  const pieces = withoutIndents.get(strings) ?? strings.map((piece) => piece.replace(/\n\s+/g, "\n"));
  withoutIndents.set(strings, pieces);
  return new Markup(pieces.map((piece, index) => piece + render(parts[index])).join(""));
}

// A stored page can be forged, so it gets no element that links, loads or runs anything.
const parser = new MarkdownIt({ html: false }).disable(["link", "image", "autolink", "reference"]);

/** One of the Markdown pages that `show` prints. */
export function fromMarkdown(page: string): Markup {
  return new Markup(printableLines(parser.render(page)));
}
