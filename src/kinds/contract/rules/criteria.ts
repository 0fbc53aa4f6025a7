import { findTables } from "../../../util/tables.js";
import { CRITERION_LABEL, readCriteriaTable, type Written } from "./criteria-table.js";
import type { Line } from "./outline.js";
import { type Complain, unwrap } from "./values.js";

export interface Criterion {
  id: string;
  behaviors: string[];
  /** Whether the behaviors are named in brackets, rather than picked out of the text. */
  isExplicit: boolean;
  text: string;
}

const MARKER = /(?:([-*+]|\d+[.)]|#{3,6})\s+)?(?:\[[ x]\]\s+)?/.source;
const REFERENCES = /(?:\s*[([]([^)\]]*)[)\]][*_`]{0,2})?/.source;
const START = new RegExp(
  `^(\\s*)${MARKER}${CRITERION_LABEL}${REFERENCES}(?:\\s*([:.—–-])[*_]{0,2})?(.*)$`,
  "is",
);

function startOf(line: Line): Written | undefined {
  const [, indent, marker, number, brackets = "", separator, text = ""] = START.exec(line.text) ?? [];
  if (!number || line.inFence) return undefined;
  // A wrapped line can begin with another criterion's id, so it takes two signs to start a new one.
  const signs = [indent === "", marker, separator === ":" || (separator && brackets)];
  return signs.filter(Boolean).length >= 2 ? { id: `AC${number}`, brackets, text } : undefined;
}

/** The criteria of an "Acceptance criteria" section, and its other lines. */
export function readCriteria(
  lines: readonly Line[],
  complain: Complain,
): { criteria: Criterion[]; rest: Line[] } {
  const written: Written[] = [];
  const rest: Line[] = [];
  let open: Written | undefined;
  const tables = findTables(lines.map(({ text, inFence }) => (inFence ? "." : text)));
  const tableAt = new Map(tables.map((table) => [table[0]?.index, table]));
  let afterTable = 0;
  for (const [index, line] of lines.entries()) {
    if (index < afterTable) continue;
    const table = tableAt.get(index);
    const rows = table && readCriteriaTable(table, lines, complain);
    if (rows) {
      written.push(...rows);
      open = undefined;
      afterTable = Math.max(index + 1, table.at(-1)?.index ?? 0) + 1;
      continue;
    }
    const start = startOf(line);
    if (start) written.push(start);
    if (start || line.heading) open = start;
    else if (open) open.text += `\n${line.text}`;
    if (!open) rest.push(line);
  }
  const criteria = written.map(({ id, brackets, text }): Criterion => {
    const named = brackets
      .toUpperCase()
      .replaceAll(/\bB-/g, "B")
      .match(/\bB\d+\b/g);
    const aside = brackets.replace(/\bB-?\d+\b/gi, "");
    return {
      id,
      behaviors: [...new Set(named ?? text.match(/\bB\d+\b/g) ?? [])],
      isExplicit: named !== null,
      text: unwrap(/\w/.test(aside) && text.trim() ? `(${brackets}) ${text}` : text),
    };
  });
  return { criteria, rest };
}
