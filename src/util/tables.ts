// Markdown tables as people type them.

import MarkdownIt from "markdown-it";

export interface TableRow {
  cells: string[];
  /** Its place among the lines that were given. */
  index: number;
  /** It has more cells than the header, and Markdown drops those. */
  isCutShort: boolean;
}

const parser = new MarkdownIt("zero").enable("table").disable(["inline", "text_join"]);

const startsRow = (line = ""): boolean => line.trimStart().startsWith("|");
const isDivider = (line = ""): boolean => /^[\s|:-]+$/.test(line) && line.includes("-") && line.includes("|");
const letters = (text: string): string => text.replace(/[\s|\\]/g, "");

/**
 * The lines to parse, each with its index. Editors leave blank lines and comments between rows, which would end the table
 * and hide the rows below, so those are left out. A table in a list item loses its indent.
 */
function withoutGaps(lines: readonly string[]): { text: string; index: number }[] {
  const filled = [...lines.entries()].filter(([, line]) => !/^(?:<!--[^>]*-->)?$/.test(line.trim()));
  return filled.flatMap(([index, line], at) => {
    const [nextIndex, next] = filled[at + 1] ?? [];
    const startsTable = isDivider(filled[at + 2]?.[1]);
    const isSameTable = !startsTable && (nextIndex === index + 1 || startsRow(next));
    const own = { text: line.includes("|") ? line.trim() : "", index };
    return isSameTable ? [own] : [own, { text: "", index }];
  });
}

/** Each table as its rows, the header first. Blank the lines of code blocks before, or tables in them are found too. */
export function findTables(lines: readonly string[]): TableRow[][] {
  const kept = withoutGaps(lines);
  const tables: TableRow[][] = [];
  let row: TableRow | undefined;
  for (const { type, map, content } of parser.parse(kept.map(({ text }) => text).join("\n"), {})) {
    if (type === "table_open") tables.push([]);
    if (type === "tr_open") row = { cells: [], index: kept[map?.[0] ?? 0]?.index ?? 0, isCutShort: false };
    if (type === "inline") row?.cells.push(content);
    if (type === "tr_close" && row) {
      row.isCutShort = letters(row.cells.join("")) !== letters(lines[row.index] ?? "");
      tables.at(-1)?.push(row);
      row = undefined;
    }
  }
  return tables;
}
