import MarkdownIt from "markdown-it";
import { type Complain, knownKey } from "./values.js";

export const CRITERIA_SECTION = "Acceptance criteria";
export const USUAL_SECTIONS = [
  "Goal",
  "Success metrics",
  "Behaviors",
  CRITERIA_SECTION,
  "Diagrams",
  "Out of scope",
  "Open questions",
];

/** A line of the body, without its HTML comments. */
export interface Line {
  number: number;
  text: string;
  inFence: boolean;
  heading: { level: number; title: string } | null;
}

const markdown = new MarkdownIt("commonmark", { html: false }).disable(["lheading", "inline"]);

function classify(texts: readonly string[], firstLine: number, complain: Complain): Line[] {
  const lines = texts.map(
    (text, index): Line => ({ number: firstLine + index, text, inFence: false, heading: null }),
  );
  const tokens = markdown.parse(`${texts.join("\n")}\n`, {});
  for (const [index, { type, map, markup }] of tokens.entries()) {
    const [start = 0, end = 0] = map ?? [];
    const line = lines[start];
    if (type === "fence") {
      for (const inside of lines.slice(start, end)) inside.inFence = true;
      if (end === lines.length && (end === start + 1 || !texts.at(-1)?.trim().endsWith(markup)))
        complain(firstLine + start, "this code block is never closed, so it hides the rest of the contract");
    } else if (type === "heading_open" && line && /^ {0,3}#/.test(line.text)) {
      const title = (tokens[index + 1]?.content ?? "").replace(/[*`]|__/g, "").trim();
      // Any other line with one # is the document's title, or a YAML comment.
      const isSection = line.text.startsWith("#") && knownKey(title, USUAL_SECTIONS);
      if (markup.length > 1 || isSection) line.heading = { level: Math.max(markup.length, 2), title };
    }
  }
  return lines;
}

/** Blanks HTML comments, but for those in code or quotes. Every line keeps its number. */
function withoutComments(lines: readonly Line[], complain: Complain): string[] {
  let openedOn: number | null = null;
  const texts = lines.map(({ text, number, inFence }) => {
    if (inFence && openedOn === null) return text;
    let kept = "";
    let quote = "";
    for (const piece of text.split(/(<!--|-->|["`])/)) {
      if (openedOn !== null) openedOn = piece === "-->" ? null : openedOn;
      else if (piece === "<!--" && !quote) openedOn = number;
      else {
        if (piece === '"' || piece === "`") quote = quote === piece ? "" : quote || piece;
        kept += piece;
      }
    }
    return kept.trimEnd();
  });
  if (openedOn !== null)
    complain(openedOn, "this comment is never closed, so it hides the rest of the contract");
  return texts;
}

/** The body's lines, with its headings and code blocks as a Markdown reader sees them. */
export function readLines(texts: readonly string[], firstLine: number, complain: Complain): Line[] {
  const plain = withoutComments(
    classify(texts, firstLine, () => {}),
    complain,
  );
  return classify(plain, firstLine, complain);
}

export function textOf(lines: readonly Line[]): string {
  return lines
    .map(({ text }) => text)
    .join("\n")
    .trim();
}
