/**
 * The review of a stacked branch starts from a text that only the branch beneath it has. Once that branch is changed
 * and squashed, no clone has the text, so no merge can show that the reviewed edit is the one that shipped. Its record
 * therefore keeps a mark: a hash of each edit, with enough lines around it that it fits in one place only.
 *
 * Say a review saw line 30 edited, between lines that occur nowhere else together. A change with the same edit between
 * the same lines, and no other, has the same mark, whatever has become of line 5.
 */

import type { Hunk } from "../../git/line-hunks.js";
import { lineHunks } from "../../git/line-hunks.js";
import type { Repository } from "../../git/repository.js";
import { sha256 } from "../../records/identity.js";
import type { Sides } from "./edit.js";
import { textLines } from "./lines.js";

/** The fewest come first, so that as little as possible depends on the lines nearby. */
const CONTEXTS = [1, 2, 3, 5, 10, 20];

/** Null when some edit would fit in another place too. */
function hashWith({ from, to }: Sides, hunks: readonly Hunk[], context: number): string | null {
  const [before, after] = [textLines(from), textLines(to)];
  const text = `\n${before.join("")}`;
  const edits: string[][] = [];
  for (const { oldStart, oldCount, newStart, newCount } of hunks) {
    const end = oldStart + oldCount;
    const edit = [
      before.slice(Math.max(oldStart - context, 0), oldStart),
      before.slice(oldStart, end),
      before.slice(end, end + context),
      after.slice(newStart, newStart + newCount),
    ].map((lines) => lines.join(""));
    const place = `\n${edit.slice(0, 3).join("")}`;
    if (text.indexOf(place) !== text.lastIndexOf(place)) return null;
    edits.push(edit);
  }
  return sha256(JSON.stringify(edits));
}

/** Each change's marks, from one Git process. A record keeps the first. */
export async function marksOf(repo: Repository, changes: readonly Sides[]): Promise<string[][]> {
  const hunks = await lineHunks(
    repo,
    changes.map(({ from, to }) => [from, to]),
  );
  return changes.map((change, at) =>
    CONTEXTS.flatMap((context) => hashWith(change, hunks[at] ?? [], context) ?? []),
  );
}
