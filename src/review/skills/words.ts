// Tasks, skills and placeholders as people type them, in a plan or in the notes.
import MarkdownIt from "markdown-it";

export const markdown = new MarkdownIt({ html: true });

/** Pasted text has no-break spaces, which Markdown does not take for spaces. */
export function withPlainSpaces(text: string): string {
  return text.replace(/\p{Zs}/gu, " ");
}

const TASK = /T-?\d+(?:\.\d+)*[a-z]?\b/.source;
const TASK_LIST = new RegExp(
  `^(?:task )?${TASK}(?:\\s*(?:[,;/&+–—-]|\\.\\.+|and|to|, and)?\\s*${TASK})*`,
  "i",
);
const TASK_OR_RANGE = new RegExp(`T(\\d+)\\s*(?:[–—-]|\\.\\.+|to)\\s*T(\\d+)\\b|${TASK}`, "gi");
const LONGEST_RANGE = 200;

/** Markdown as the words that it shows. */
export function plain(text: string): string {
  return text
    .replace(/<br\s*\/?>/gi, ", ")
    .replace(/\[([^[\]]*)\]\([^()]*\)/g, "$1")
    .replace(/[`*\\]|(?<![a-z0-9])_+|_+(?![a-z0-9])/gi, "")
    .replace(/\s+/g, " ")
    .trim();
}

export function saysNothing(cell: string): boolean {
  return /^(?:[-–—.…?]*|n\/?a|none|tbd|todo|not[ _-]applicable)\.?$/i.test(plain(cell));
}

/** The tasks that a cell or heading starts with: `T1`, `T1: title`, `T1, T2` or `T1-T3`. */
export function tasksIn(text: string): string[] {
  const typed = plain(text).replace(/^(?:task[ #]*(?=\d)|(?=\d+$))/i, "T");
  return [...(TASK_LIST.exec(typed)?.[0] ?? "").matchAll(TASK_OR_RANGE)].flatMap(([id, from, to]) => {
    const length = Number(to) - Number(from) + 1;
    return length > 0 && length <= LONGEST_RANGE
      ? Array.from({ length }, (_item, step) => `T${Number(from) + step}`)
      : [`T${id.toLowerCase().replace(/^t-?0*(?=\d)/, "")}`];
  });
}

export function skillsIn(text: string): string[] {
  const names = plain(text.replace(/`\s+`/g, ","))
    .replace(/\([^()]*\)/g, "")
    .split(/[,;]| (?:and|[+&/]) /i)
    .map((name) => name.trim().replace(/^[$/]/, "").toLowerCase());
  return [...new Set(names.filter((name) => !saysNothing(name)))];
}
