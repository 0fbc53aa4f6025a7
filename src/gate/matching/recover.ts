// After a squash or a rebase a reviewed file's blob may be gone. Its text is then guessed from what
// shipped, and its id, which the record holds, proves a guess right.

import type { Hunk } from "../../git/line-hunks.js";
import { lineHunks } from "../../git/line-hunks.js";
import { mergeAsCommits, mergeFile } from "../../git/merge-file.js";
import { objectId } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import type { Sides } from "./edit.js";
import { lineBalance, textLines } from "./lines.js";

const MOST_EDITS = 12;
const MOST_BYTES_HASHED = 64 * 1024 * 1024;

export const REBUILD_LIMIT = `A reviewed text of this file is not in this clone. Rebuilding one stops at ${MOST_EDITS} separate edits, or fewer in a large file, and this change has more.`;

/** A text that is gone, and the file before the reviewed change. */
export interface LostText {
  id: string;
  origin: Buffer;
}

export interface Rebuilt {
  text: Buffer | null;
  /** There were too many edits to try each choice of them. */
  isCutShort: boolean;
}

/** Some lines of the origin, and what takes their place. */
interface Replacement {
  start: number;
  end: number;
  text: string;
}

/** The shipped text, less the lines that the base gained. That undoes a union merge. */
function withoutBaseLines(origin: Buffer, { from, to }: Sides): Buffer {
  const gained = lineBalance(origin, from);
  const isOwn = (line: string): boolean => {
    const left = gained.get(line) ?? 0;
    gained.set(line, left - 1);
    return left <= 0;
  };
  return Buffer.from(textLines(to).filter(isOwn).join(""), "latin1");
}

/** A hunk as one edit for each line, which parts two authors' edits of neighbouring lines. */
function lineByLine({ oldStart, oldCount, newStart, newCount }: Hunk): Hunk[] {
  return Array.from({ length: Math.max(oldCount, newCount) }, (_, line) => ({
    oldStart: oldStart + Math.min(line, oldCount),
    oldCount: Number(line < oldCount),
    newStart: newStart + line,
    newCount: Number(line < newCount),
  }));
}

function replacementsOf(hunks: readonly Hunk[], after: readonly string[]): Replacement[] {
  return hunks.map(({ oldStart, oldCount, newStart, newCount }) => ({
    start: oldStart,
    end: oldStart + oldCount,
    text: after.slice(newStart, newStart + newCount).join(""),
  }));
}

/** The origin with each choice of the edits, all of them first. */
function* withSomeOf(origin: Buffer, edits: readonly Replacement[]): Generator<Buffer> {
  const lines = textLines(origin);
  const bytes = (text: string): Buffer => Buffer.from(text, "latin1");
  const between = (start: number, end?: number): Buffer => bytes(lines.slice(start, end).join(""));
  const parts = edits.map(({ start, end, text }, at) => ({
    lead: between(edits[at - 1]?.end ?? 0, start),
    old: between(start, end),
    edited: bytes(text),
  }));
  const tail = between(edits.at(-1)?.end ?? 0);
  yield Buffer.concat([...parts.flatMap(({ lead, edited }) => [lead, edited]), tail]);
  for (let choice = isFew(edits, origin) ? 2 ** edits.length - 2 : 0; choice > 0; choice--) {
    const chosen = parts.flatMap(({ lead, old, edited }, bit) => [lead, choice & (1 << bit) ? edited : old]);
    yield Buffer.concat([...chosen, tail]);
  }
}

function isFew({ length }: readonly Replacement[], origin: Buffer): boolean {
  return length <= MOST_EDITS && 2 ** length * origin.length <= MOST_BYTES_HASHED;
}

/** Git's merge takes the base's edits out again. It may line the texts up otherwise than a diff does. */
async function* unmerged(
  repo: Repository,
  origin: Buffer,
  { from, to }: Sides,
): AsyncGenerator<Buffer | null> {
  if (origin.equals(from)) return;
  yield (await mergeFile(repo, [to, from, origin])).text;
  yield await mergeAsCommits(repo, [to, from, origin]);
}

/** Rebuilds texts from one shipped change, with one Git process for all that are far from it. */
export async function rebuildTexts(
  repo: Repository,
  lost: readonly LostText[],
  shipped: Sides,
): Promise<Rebuilt[]> {
  const pairs = lost.flatMap(({ origin }) => [
    [origin, shipped.from] as const,
    [origin, shipped.to] as const,
  ]);
  const hunks = await lineHunks(repo, pairs);
  const [before, after] = [textLines(shipped.from), textLines(shipped.to)];
  const rebuilt: Rebuilt[] = [];

  for (const [at, { id, origin }] of lost.entries()) {
    const [baseHunks = [], shippedHunks = []] = hunks.slice(2 * at, 2 * at + 2);
    const keyOf = ({ start, end, text }: Replacement): string => `${start} ${end} ${text}`;
    const baseEditKeys = new Set(replacementsOf(baseHunks, before).map(keyOf));
    const all = replacementsOf(shippedHunks, after);
    const editsWithinLimit = [replacementsOf(shippedHunks.flatMap(lineByLine), after), all].find((edits) =>
      isFew(edits, origin),
    );
    const guesses = async function* (): AsyncGenerator<Buffer | null> {
      yield* withSomeOf(
        origin,
        all.filter((edit) => !baseEditKeys.has(keyOf(edit))),
      );
      yield withoutBaseLines(origin, shipped);
      if (editsWithinLimit) yield* withSomeOf(origin, editsWithinLimit);
      if (editsWithinLimit) yield* unmerged(repo, origin, shipped);
    };
    let text: Buffer | null = null;
    for await (const guess of guesses()) {
      if (!guess || objectId(repo.layout.format, "blob", guess) !== id) continue;
      text = guess;
      break;
    }
    rebuilt.push({ text, isCutShort: !text && !editsWithinLimit });
  }
  return rebuilt;
}

/** The same for one text. */
export async function recoverBlob(repo: Repository, lost: LostText, shipped: Sides): Promise<Rebuilt> {
  return (await rebuildTexts(repo, [lost], shipped))[0] as Rebuilt;
}
