// What code can tell of the place that a reviewer cites.

import type { FilePatch } from "../../git/patch.js";
import type { PatchLine } from "../../git/patch-lines.js";
import { patchLines } from "../../git/patch-lines.js";
import type { TreeFile } from "../../git/tree.js";
import { isRegularFile, TreeReader } from "../../git/tree.js";
import type { PlaceFault } from "../../records/evidence.js";
import type { LineRange } from "../../records/findings.js";
import { citedLines, parseLocation, pathsMeantBy } from "../../records/findings.js";
import { remember } from "../../util/groups.js";
import { count } from "../../util/text.js";
import type { TargetView } from "../target/view.js";

export interface WrongPlace {
  fault: PlaceFault;
  /** It reads on from "The finding cites a.js:3, but". */
  why: string;
}

function lineCount(bytes: Buffer): number {
  let lines = 0;
  for (let at = 0; at < bytes.length; lines++) at = bytes.indexOf(10, at) + 1 || bytes.length;
  return lines;
}

/** Whether the patch adds one of these lines, or removes lines next to them. */
function touches(patch: readonly PatchLine[], { first, last }: LineRange): boolean {
  return patch.some(
    ({ sign, now }) => now >= first && (sign === "+" ? now <= last : sign === "-" && now <= last + 1),
  );
}

/** What is wrong with each location, if anything. With `patches`, it also tells the lines that the change leaves alone. */
export async function checkPlaces(
  { capture: { content, snapshot }, delivery }: TargetView,
  locations: readonly (string | null)[],
  patches: readonly FilePatch[] = [],
): Promise<(WrongPlace | null)[]> {
  const trees = new TreeReader(content.repo.objects);
  const locate = async (location: string | null): Promise<TreeFile | null> => {
    const [whole = "", first = ""] = pathsMeantBy(location ?? "");
    return (await trees.find(content.tree, whole)) ?? trees.find(content.tree, first);
  };
  const files = await Promise.all(locations.map(locate));
  const lengths = new Map<string, number>();
  const blobs = new Set(files.flatMap((file) => (file && isRegularFile(file.mode) ? [file.id] : [])));
  await content.repo.objects.readEach([...blobs], (object) => {
    if (object?.bytes) lengths.set(object.id, lineCount(object.bytes));
  });
  // A file that the change deletes is in the scope, though not in the tree.
  const scope = new Set(snapshot.normalized_target.inclusive_scope);
  const shown = new Map(patches.filter(({ gap }) => !gap).map((patch) => [patch.path, patch]));
  const parsed = new Map<FilePatch, PatchLine[]>();
  const linesOf = (patch: FilePatch): PatchLine[] => remember(parsed, patch, () => patchLines(patch.text));

  return locations.map((location, index): WrongPlace | null => {
    if (location === null) return null;
    const { file: path, line } = parseLocation(location);
    const file = files[index];
    if (!file) {
      const isProse = line === null && /^[\p{L} ]+ \p{L}+$/u.test(path);
      const isKnown = isProse || shown.has(path) || scope.has(path);
      return isKnown ? null : { fault: "no_such_file", why: "what was reviewed has no such file" };
    }
    const length = file.path === path ? lengths.get(file.id) : undefined;
    if (length === undefined) return null;
    if (line !== null && (line < 1 || line > Math.max(length, 1)))
      return { fault: "no_such_line", why: `that file has ${count(length, "line")} as it was reviewed` };
    if (!scope.has(path))
      return {
        fault: "file_not_changed",
        why: `that file is not part of this ${delivery ? "change" : "review"}`,
      };
    const [patch, lines] = [shown.get(path), citedLines(location)];
    return patch && lines && !touches(linesOf(patch), lines)
      ? { fault: "lines_not_changed", why: "the change leaves those lines as they were" }
      : null;
  });
}
