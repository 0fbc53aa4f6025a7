/**
 * Splits a change into parts that each fit one request, so that every line is in some part.
 *
 * Files go in the order of their paths, which keeps a folder together, and a test goes with the file that it is named
 * after. Such a group is broken up only when it is too large alone, and a file is cut only when it is.
 */

import type { FilePatch } from "../../git/patch.js";
import { slicePatch } from "../../git/patch-lines.js";
import { groupBy } from "../../util/groups.js";
import { compareUtf8, fileName } from "../../util/paths.js";

const TEST_FILE =
  /(?:^|\/)(?:tests?|__tests__|specs?)\/|[._-](?:test|spec)\.[^/]+$|(?:^|\/)test_[^/]+$|Tests?\.\w+$/;

function stemOf(path: string): string {
  const [name = ""] = fileName(path).split(/(?<=.)\./);
  return name.replace(/^test_|[_-](?:test|spec)$|Tests?$/, "").toLowerCase();
}

function sharedFolders(left: string, right: string): number {
  const folders = new Set(left.split("/").slice(0, -1));
  return right.split("/").filter((name) => folders.has(name)).length;
}

function relatedFiles(patches: readonly FilePatch[]): FilePatch[][] {
  const code = patches.map(({ path }) => path).filter((path) => !TEST_FILE.test(path));
  const byStem = groupBy(code, stemOf);
  const subjectOf = ({ path }: FilePatch): string => {
    const named = TEST_FILE.test(path) ? (byStem.get(stemOf(path)) ?? []) : [];
    return named.toSorted((a, b) => sharedFolders(path, b) - sharedFolders(path, a))[0] ?? path;
  };
  return [...groupBy(patches, subjectOf)].sort(([a], [b]) => compareUtf8(a, b)).map(([, group]) => group);
}

export interface Measure {
  /** The most bytes of patch in one part. */
  room: number;
  ofPatch(patch: FilePatch): number;
  /** At least what one line adds to a patch's size. */
  ofLine(line: string): number;
}

export interface Split {
  /** There is always one. */
  parts: FilePatch[][];
  /** What no part has. */
  unfit: FilePatch[];
}

/** `minor` files are worth no part of their own. They get the room that the last one has left, the smallest first. */
export function splitIntoParts(
  source: readonly FilePatch[],
  minor: readonly FilePatch[],
  measure: Measure,
): Split {
  const { room, ofPatch, ofLine } = measure;
  const split: Split = { parts: [[]], unfit: [] };
  let left = room;
  const add = (patches: readonly FilePatch[], mayBeginPart: boolean): boolean => {
    const size = patches.reduce((sum, patch) => sum + ofPatch(patch), 0);
    if (size > (mayBeginPart ? room : left)) return false;
    if (size > left) {
      split.parts.push([]);
      left = room;
    }
    split.parts.at(-1)?.push(...patches);
    left -= size;
    return true;
  };
  for (const group of relatedFiles(source)) {
    for (const patch of add(group, true) ? [] : group) {
      if (add([patch], true)) continue;
      const slices = slicePatch(patch.text, room, ofLine)?.map((text) => ({ ...patch, text }));
      if (!slices?.every((slice) => add([slice], true))) split.unfit.push(patch);
    }
  }
  const sized = minor.map((patch) => ({ patch, size: ofPatch(patch) }));
  for (const { patch } of sized.sort((a, b) => a.size - b.size))
    if (!add([patch], false)) split.unfit.push(patch);
  return split;
}
