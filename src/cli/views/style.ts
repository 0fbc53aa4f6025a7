// How text is set: plainly for a pipe, and in colour and wrapped for a terminal.

import { stripVTControlCharacters, styleText } from "node:util";
import { printable } from "../../util/text.js";
import type { OutputStream } from "../terminal.js";

export type Colour = "red" | "yellow" | "green" | "bold" | "dim";

export interface Style {
  isTerminal: boolean;
  /** Users' text, made safe for a terminal, in these colours. */
  paint(text: string, ...colours: Colour[]): string;
  /** Text that `paint` gave, as lines. The first is led by `lead`, and the others by as many spaces. */
  wrap(lead: string, text: string): string[];
}

export const PLAIN: Style = { isTerminal: false, paint: printable, wrap: (lead, text) => [lead + text] };

/** Lines of prose, each wrapped under its own indent. */
export function proseIn({ paint, wrap }: Style, lines: readonly string[]): string[] {
  return lines.flatMap((line) => wrap(/^ */.exec(line)?.[0] ?? "", paint(line.trimStart())));
}

/** A colour's code may come before the space that a break has left. */
function unindented(line: string): string {
  return stripVTControlCharacters(line).startsWith(" ") ? line.replace(/ +/, "") : line;
}

export async function styleFor(stream: OutputStream): Promise<Style> {
  if (!stream.isTTY) return PLAIN;
  const { wrapAnsi } = await import("./screen-libraries.js");
  // It heeds NO_COLOR, FORCE_COLOR and TERM.
  const hasColours = stream.hasColors?.() ?? false;
  return {
    isTerminal: true,
    paint: (text, ...colours) =>
      hasColours && colours.length > 0
        ? styleText(colours, printable(text), { validateStream: false })
        : printable(text),
    wrap: (lead, text) =>
      wrapAnsi(text, Math.max((stream.columns || 80) - lead.length, 20), { hard: true, trim: false })
        .split("\n")
        .map((line, index) => (index === 0 ? lead + line : " ".repeat(lead.length) + unindented(line))),
  };
}
