import { foldKeyword } from "../../util/schema-check.js";
import { findTables } from "../../util/tables.js";
import { markdown, plain, skillsIn, tasksIn, withPlainSpaces } from "./words.js";

export interface EvidenceRow {
  tasks: string[];
  skills: string[];
  status: string;
  how: string;
  /** Undefined when the table has no column for it. */
  reason: string | undefined;
  /** The whole row as typed. A bar inside backticks cuts a cell short, but not this. */
  text: string;
  line: number;
}

const COLUMNS = {
  task: /^task/,
  skill: /^skill/,
  status: /^status/,
  reason: /reason|why|not_applicable|n\/a/,
  how: /^how|^where|^evidence/,
  notes: /^(?:notes?|files?|details?)$/,
};

type Cells = { cells: string[]; text: string; line: number };

const TITLE = "skill_application_evidence";

/** The tables under each `Skill Application Evidence` heading; with no such heading, all of them. */
function evidenceTables(text: string): { tables: Cells[][]; hasHeading: boolean } {
  const lines = withPlainSpaces(text).split("\n");
  const tokens = markdown.parse(lines.join("\n"), {});
  const isInSection: boolean[] = lines.map(() => false);
  let hasHeading = false;
  /** The tag of the heading whose section this is. */
  let section: string | null = null;
  for (const [index, { type, tag, map }] of tokens.entries()) {
    const [start = 0, end = 0] = map ?? [];
    const isComment = type === "html_block" && lines[start]?.trimStart().startsWith("<!--");
    if (type === "fence" || isComment) lines.fill("", start, end);
    if (type !== "heading_open" && type !== "paragraph_open") continue;
    const title = foldKeyword(plain(tokens[index + 1]?.content ?? ""));
    const isHeading = type === "heading_open";
    if (isHeading ? title.includes(TITLE) : title.replace(/:$/, "") === TITLE) {
      section = isHeading ? tag : "h6";
      hasHeading = true;
      isInSection.fill(true, start);
    } else if (isHeading && section && tag <= section) {
      section = null;
      isInSection.fill(false, start);
    }
  }
  const tables = findTables(lines)
    .filter(([header]) => !hasHeading || isInSection[header?.index ?? 0])
    .map((rows) => rows.map(({ cells, index }) => ({ cells, text: lines[index] ?? "", line: index + 1 })));
  return { tables, hasHeading };
}

type Columns = Record<"task" | "skill" | "status" | "how" | "reason", number>;

/** Where each column is, when this row is the header. */
function columnsOf({ cells }: Cells): Columns | null {
  const titles = cells.map((cell) => foldKeyword(plain(cell)));
  const at = (name: keyof typeof COLUMNS, except = -1): number =>
    titles.findIndex((title, index) => index !== except && COLUMNS[name].test(title));
  const [task, skill, status] = [at("task"), at("skill"), at("status")];
  const how = at("how") < 0 ? at("notes") : at("how");
  return Math.min(task, skill, status, how) < 0
    ? null
    : { task, skill, status, how, reason: at("reason", how) };
}

function rowOf({ cells, text, line }: Cells, { task, skill, status, how, reason }: Columns): EvidenceRow {
  const cell = (index: number): string => cells[index] ?? "";
  const tasks = tasksIn(cell(task));
  // A tick or a cross beside the word only decorates it.
  const word = plain(cell(status).replace(/[\p{Extended_Pictographic}\p{Variation_Selector}✓✗]/gu, ""));
  return {
    tasks: tasks.length > 0 ? tasks : [plain(cell(task))],
    skills: skillsIn(cell(skill)),
    status: /^n\/a$/i.test(word) ? "not_applicable" : word || plain(cell(status)),
    how: cell(how),
    reason: reason < 0 ? undefined : cell(reason),
    text,
    line,
  };
}

/** The rows of the evidence table, and why there are none when its heading is there. */
export function readEvidence(text: string): { rows: EvidenceRow[]; fault?: string } {
  const { tables, hasHeading } = evidenceTables(text);
  const readable = tables.flatMap((table) => {
    // The first row may be a title.
    const headers = table.slice(0, 2).map(columnsOf);
    const columns = headers.find((found) => found !== null);
    if (!columns) return [];
    const rows = table.slice(headers.indexOf(columns) + 1).map((row) => rowOf(row, columns));
    // An empty Task cell stands for the one above it, as a merged cell would.
    for (const [index, row] of rows.entries())
      if (row.tasks[0] === "") row.tasks = rows[index - 1]?.tasks ?? row.tasks;
    return [rows];
  });
  // A blank row, or one that says a task had no skill, claims nothing.
  if (!hasHeading || readable.length > 0)
    return { rows: readable.flat().filter(({ skills }) => skills.length > 0) };
  return {
    rows: [],
    fault: "has no table with the columns Task, Skill, Status and How/where under Skill Application Evidence",
  };
}
