// Open findings, numbered, with all that their reviewer said.

import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import { isOpenBlocker } from "../../gate/rules/judged-finding.js";
import type { Severity } from "../../records/findings.js";
import { citedLines, lensTitles } from "../../records/findings.js";
import { byUrgency } from "../../records/five-lens/page.js";
import type { CodeExcerpt, RunFindings } from "../../review/run/outcome.js";
import { count, shorten } from "../../util/text.js";
import { titledLines } from "./shared.js";
import type { Colour, Style } from "./style.js";
import { PLAIN } from "./style.js";

export const MOST_IN_FULL = 50;

const SEVERITY_COLOURS: Record<Severity, Colour[]> = {
  critical: ["red", "bold"],
  high: ["red"],
  medium: ["yellow"],
  low: [],
};

const linesOf = (text: string): string[] => text.replaceAll("\t", "  ").split(/\r?\n/);

function codeLines({ first, lines }: CodeExcerpt, location: string, { paint, wrap }: Style): string[] {
  const cited = citedLines(location);
  const width = String(first + lines.length).length;
  return lines.flatMap((line, index) => {
    const number = first + index;
    const isCited = cited !== null && number >= cited.first && number <= cited.last;
    const text = line.replaceAll("\t", "  ");
    return wrap(
      `   ${isCited ? ">" : " "} ${String(number).padStart(width)} | `,
      isCited ? paint(text) : paint(text, "dim"),
    );
  });
}

function inFull(
  finding: JudgedFinding,
  index: number,
  excerpt: CodeExcerpt | undefined,
  style: Style,
): string[] {
  const { paint, wrap } = style;
  const { id, severity, location, impact, evidence, action, suggestion } = finding;
  const prose = (text: string, ...colours: Colour[]): string[] =>
    linesOf(shorten(text, 2000)).flatMap((line, at) =>
      wrap(at === 0 ? "   " : "     ", paint(line, ...colours)),
    );
  const weight = isOpenBlocker(finding) ? paint("blocks", "red", "bold") : "does not block";
  const about = `(${paint(severity, ...SEVERITY_COLOURS[severity])}, ${weight}; ${paint(`${lensTitles(finding)}, ${id}`, "dim")})`;
  const suggested = suggestion === undefined ? [] : linesOf(shorten(suggestion, 2000));
  return [
    "",
    ...wrap(`${index + 1}. `, `${paint(shorten(location, 200), "bold")}  ${about}`),
    ...prose(impact, "bold"),
    ...(excerpt && style.isTerminal ? codeLines(excerpt, location, style) : []),
    ...prose(`Evidence: ${evidence}`),
    ...prose(`Action: ${action}`),
    ...titledLines(
      "   In place of those lines:",
      suggested.flatMap((line) => wrap("   + ", paint(line, "green"))),
    ),
  ];
}

/** The most urgent first. */
export function openAmong(findings: readonly JudgedFinding[]): JudgedFinding[] {
  return byUrgency(
    findings.filter(({ state }) => state === "open"),
    isOpenBlocker,
  );
}

/** The heading of a list of them. */
export function tallyOf(open: readonly JudgedFinding[]): string {
  return `${count(open.length, "open finding")}, ${open.filter(isOpenBlocker).length || "none"} blocking:`;
}

/** The lines are safe for a terminal as they are. `code` is by finding id. */
export function linesInFull(
  findings: readonly JudgedFinding[],
  code: RunFindings["code"] = {},
  style = PLAIN,
): string[] {
  const rest = findings.length - MOST_IN_FULL;
  const excerpts = new Map(Object.entries(code));
  return [
    ...findings
      .slice(0, MOST_IN_FULL)
      .flatMap((finding, index) => inFull(finding, index, excerpts.get(finding.id), style)),
    ...(rest > 0 ? ["", `And ${rest} more, which \`review-report findings\` lists.`] : []),
  ];
}
