import type { Hunk } from "../../git/line-hunks.js";
import type { LineRange } from "../../records/findings.js";

/** Where a line is after the edits. One that is deleted gives the line after the gap, or with `isEnd` the one before it. */
function lineAfter(hunks: readonly Hunk[], line: number, isEnd: boolean): number {
  const hunk = hunks.findLast(({ oldStart }) => oldStart < line);
  if (!hunk) return line;
  const { oldStart, oldCount, newStart, newCount } = hunk;
  const into = line - oldStart;
  if (into > oldCount) return newStart + newCount + into - oldCount;
  if (newCount === 0) return isEnd ? newStart : newStart + 1;
  return newStart + Math.min(into, newCount);
}

/** What the edits make of some lines. Null when they delete all of them. */
export function followLines(
  hunks: readonly Hunk[],
  { first, last }: LineRange,
): (LineRange & { isEdited: boolean }) | null {
  const now = { first: lineAfter(hunks, first, false), last: lineAfter(hunks, last, true) };
  const isEdited = hunks.some(({ oldStart, oldCount }) => oldStart < last && oldStart + oldCount >= first);
  return now.last < now.first ? null : { ...now, isEdited };
}
