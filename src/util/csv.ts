import { printableLines } from "./text.js";

// What a spreadsheet takes as the start of a formula, in ASCII and full width, also behind blanks.
const FORMULA_START = /^(?:\s*[=+\-@＝＋－＠]|[\t\n])/;
// Where the list separator is a semicolon or a tab, a new cell can start in the middle of ours.
const FORMULA_INSIDE = /([;\t\n][ "]*)(?=[=+@＝＋＠]|[-－]\S)/g;

function csvCell(text: string): string {
  const plain = printableLines(text.replace(/\r\n?/g, "\n")).replace(FORMULA_INSIDE, "$1'");
  const inert = FORMULA_START.test(plain) ? `'${plain}` : plain;
  return /[",;\t\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** RFC 4180 text. A cell that a spreadsheet would run as a formula gets a leading apostrophe. */
export function csvDocument(header: readonly string[], rows: readonly (readonly string[])[]): string {
  return [header, ...rows].map((row) => `${row.map(csvCell).join(",")}\r\n`).join("");
}
