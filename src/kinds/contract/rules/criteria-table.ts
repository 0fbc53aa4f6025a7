import type { TableRow } from "../../../util/tables.js";
import type { Line } from "./outline.js";
import { type Complain, fold, isPlaceholder } from "./values.js";

/** A criterion as it was written, before its references are read. */
export interface Written {
  id: string;
  brackets: string;
  text: string;
}

/** A criterion's id, in a list or a table alike. */
export const CRITERION_LABEL = /[*_`]{0,2}AC[- ]?(\d+(?:\.\d+)*[a-z]?)(?![a-z\d])[*_`]{0,2}/.source;
const AFTER_LABEL = /\s*(?:[([]([^)\]]*)[)\]])?[:.]?[*_`]{0,2}\s*(.*)/.source;
const ID_CELL = new RegExp(`^${CRITERION_LABEL}${AFTER_LABEL}$`, "is");
const BEHAVIOR_TITLE = /^(?:behaviou?r|covers|for$|b$|ref)/;
const TEXT_TITLE = /criteri|description|^text$|^scenario$/;
const ABOUT_TITLE = /^(?:priority|owner|status|severity|type|effort|estimate|tags?|done)$/;
const STEP_TITLE = /^(?:given|when|then)$/;

const isOfText = (title: string): boolean => TEXT_TITLE.test(title) || STEP_TITLE.test(title);

const bare = (cell: string): string => cell.replace(/[*_`]/g, "").trim();

/** The criteria of a table among `lines`. Null when it is some other table, such as one criterion's examples. */
export function readCriteriaTable(
  [header, ...body]: readonly TableRow[],
  lines: readonly Line[],
  complain: Complain,
): Written[] | null {
  const names = header?.cells.map(bare) ?? [];
  const titles = names.map(fold);
  const rows = body.filter(({ cells }) => cells.some(Boolean));
  const isId = (cell = ""): boolean => ID_CELL.test(cell);
  const idColumn = titles.findIndex((_, column) => rows.some(({ cells }) => isId(cells[column])));
  const behaviorColumn = titles.findIndex(
    (title, column) =>
      column !== idColumn &&
      BEHAVIOR_TITLE.test(title) &&
      rows.some(({ cells }) => /\bB-?\d/i.test(cells[column] ?? "")),
  );
  const textColumns = titles.flatMap((title, column) =>
    column !== idColumn && isOfText(title) ? column : [],
  );
  if (idColumn < 0 && (behaviorColumn < 0 || textColumns.length === 0)) return null;
  // Where no title is known to be that of the text, any column may hold it but one such as the priority.
  const holdsText = (column: number): boolean => {
    if (textColumns.length > 0) return textColumns.includes(column);
    return column !== idColumn && column !== behaviorColumn && !ABOUT_TITLE.test(titles[column] ?? "");
  };
  return rows.flatMap(({ index, cells, isCutShort }) => {
    const { number } = lines[index] as Line;
    if (isCutShort)
      complain(number, "this row has more cells than its header; write a bar inside a text as \\|");
    const idCell = cells[idColumn] ?? "";
    const [, id, brackets = "", rest = ""] = ID_CELL.exec(idCell) ?? [];
    if (!id) {
      complain(number, "this row of the criteria has no id; give it one such as AC1, in a column of its own");
      return [];
    }
    const said = cells.flatMap((cell, column) => {
      const title = titles[column] ?? "";
      if (column === idColumn) return rest || [];
      if (column === behaviorColumn || cell === "") return [];
      if (title === "" || TEXT_TITLE.test(title)) return cell;
      return STEP_TITLE.test(title) ? `${names[column]} ${cell}` : `(${names[column]}: ${cell})`;
    });
    const own = [rest, ...cells.filter((_, column) => holdsText(column))].filter(Boolean);
    // The titles and the other columns must not make up for a criterion that is empty or only a placeholder.
    const saysNothing = own.every((cell) => isPlaceholder(cell));
    const text = saysNothing ? (own[0] ?? "") : said.join(" ").replace(/<br\s*\/?>/gi, " ");
    return { id: `AC${id}`, brackets: bare(cells[behaviorColumn] ?? "") || brackets, text };
  });
}
