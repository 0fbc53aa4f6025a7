import { bullets, paragraph } from "../util/markdown.js";
import { capitalised, words } from "../util/text.js";

/** Users' texts as a list. */
export function textList(items: readonly string[]): string {
  return bullets(items.map((item) => paragraph(item, "  ")));
}

/** `main_trade_off` is "Main trade off". */
export function titled(key: string): string {
  return capitalised(words(key));
}

/** A labelled line for each field that has a value. */
export function fieldList(fields: Record<string, string | readonly string[] | null | undefined>): string {
  return bullets(
    Object.entries(fields).flatMap(([key, value]) =>
      value === null || value === undefined
        ? []
        : [`**${titled(key)}:** ${paragraph([value].flat().join("; "), "  ") || "none"}`],
    ),
  );
}

/** A section, or nothing when it has no content. */
export function markdownSection(heading: string, content: string | false | null | undefined): string {
  return content ? `## ${heading}\n\n${content}` : "";
}

export function listSection(heading: string, items: readonly string[] = []): string {
  return markdownSection(heading, items.length > 0 && textList(items));
}
