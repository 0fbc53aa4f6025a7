/**
 * What a change does to the lines of a file, whatever the rest of the file holds. White space is no change here.
 *
 * If a review saw `tries = 5` become `tries = 6`, its edit introduces the one line and drops the other. A later change
 * that does neither cannot be carrying it, so the two need not be merged to find that out.
 */

import type { LineRange } from "../../records/findings.js";

/** The two sides of a change to a file. An absent side is empty. */
export interface Sides {
  from: Buffer;
  to: Buffer;
}

/** The lines that only one side of a change has. */
export interface Edit {
  introduced: string[];
  dropped: string[];
}

const bared = new WeakMap<Buffer, readonly string[]>();

/** Each line without its white space, so that a blank one is empty. */
export function bareLines(text: Buffer): readonly string[] {
  const lines =
    bared.get(text) ??
    text
      .toString()
      .replace(/[^\S\n]+|\p{Cf}/gu, "")
      .split("\n");
  bared.set(text, lines);
  return lines;
}

export function editOf({ from, to }: Sides): Edit {
  const [before, after] = [new Set(bareLines(from)), new Set(bareLines(to))];
  const onlyIn = (own: Set<string>, other: Set<string>): string[] =>
    [...own].filter((line) => line !== "" && !other.has(line));
  // A copy, since each line would otherwise keep its whole text in memory.
  return structuredClone({ introduced: onlyIn(after, before), dropped: onlyIn(before, after) });
}

/** Whether a text has all that an edit introduces, and nothing that it drops. */
export function hasEdit(text: Buffer, { introduced, dropped }: Edit): boolean {
  const lines = new Set(bareLines(text));
  const isThere = (line: string): boolean => lines.has(line);
  return introduced.length + dropped.length > 0 && introduced.every(isThere) && !dropped.some(isThere);
}

/** The change that is being judged, in the form that edits are compared with. */
export class ShippedLines {
  readonly before: ReadonlySet<string>;
  /** By line, how many more times it occurs afterwards. */
  private readonly balance = new Map<string, number>();
  private readonly gainedText: string;

  constructor({ from, to }: Sides) {
    const [before, after] = [bareLines(from), bareLines(to)];
    this.before = new Set(before);
    for (const line of after) this.balance.set(line, (this.balance.get(line) ?? 0) + 1);
    for (const line of before) this.balance.set(line, (this.balance.get(line) ?? 0) - 1);
    this.gainedText = after.filter((line) => this.gains(line)).join("");
    for (const [line, gained] of this.balance) if (gained === 0 || line === "") this.balance.delete(line);
  }

  private gains(line: string): boolean {
    return (this.balance.get(line) ?? 0) > 0;
  }

  private loses(line: string): boolean {
    return (this.balance.get(line) ?? 0) < 0;
  }

  /** Whether it may hold some of an edit. Nothing is ruled out where either only moves lines, or changes white space. */
  mayHold({ introduced, dropped }: Edit): boolean {
    if (introduced.length + dropped.length === 0 || this.balance.size === 0) return true;
    return introduced.some((line) => this.gains(line)) || dropped.some((line) => this.loses(line));
  }

  /** The same, even if its lines are broken in other places. */
  mayHoldRewrapped(edit: Edit): boolean {
    return this.mayHold(edit) || edit.introduced.some((line) => this.gainedText.includes(line));
  }

  holdsAll({ introduced, dropped }: Edit): boolean {
    if (introduced.length + dropped.length === 0) return false;
    return introduced.every((line) => this.gains(line)) && dropped.every((line) => this.loses(line));
  }
}

/** Whether a text has a passage as whole lines, wherever those are broken. */
function hasPassage(text: Buffer, passage: string): boolean {
  const lines = bareLines(text);
  const breaks = new Set([0]);
  let length = 0;
  for (const line of lines) {
    length += line.length;
    breaks.add(length);
  }
  const joined = lines.join("");
  return [...breaks].some((start) => breaks.has(start + passage.length) && joined.startsWith(passage, start));
}

/** The cited lines if they are new to the file, else those with a line on either side, if that is new. */
function citedPassage({ from, to }: Sides, { first, last }: LineRange): string | undefined {
  const lines = bareLines(to);
  const cited = lines.slice(first - 1, last).join("");
  const [above = "", below = ""] = [
    lines.slice(0, first - 1).findLast(Boolean),
    lines.slice(last).find(Boolean),
  ];
  return [cited, above + cited + below].find((passage) => cited !== "" && !hasPassage(from, passage));
}

/** Whether a change brings along what a finding is about: the lines that it cites, or all that the reviewed change did. */
export function bringsLines(reviewed: Sides, cited: LineRange | null, other: Sides): boolean {
  const passage = cited && citedPassage(reviewed, cited);
  if (passage && hasPassage(other.to, passage) && !hasPassage(other.from, passage)) return true;
  const [start, end, reviewedText] = [other.from, other.to, reviewed.to].map((text) =>
    bareLines(text).join(""),
  );
  if (end === reviewedText && start !== reviewedText) return true;
  return new ShippedLines(other).holdsAll(editOf(reviewed));
}
