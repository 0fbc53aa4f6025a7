import { bullets, paragraph } from "../support/markdown.js";

/** Users' texts as a list. */
export function textList(items: readonly string[]): string {
  return bullets(items.map((item) => paragraph(item, "  ")));
}

/** A key or a keyword as words: `main_trade_off` is "Main trade off". */
export function titled(key: string): string {
  return key.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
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
