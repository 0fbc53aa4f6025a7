// A record names the one before it, so the audit would miss a record that was never published. The ledger branch
// therefore gets an empty file, named by that record's hash, which says so and gives nothing else away.

import type { ObjectReader } from "../git/objects.js";
import { listFiles, TreeReader } from "../git/tree.js";
import { PIN_FOLDER } from "../settings/settings.js";
import { fileName } from "../util/paths.js";
import type { Tip } from "./read/store.js";

const MARKS = `${PIN_FOLDER}/held-back`;

export function heldBackMark(sha256: string): string {
  return `${MARKS}/${sha256}`;
}

/** The hashes that any of these tips has a mark for. */
export async function heldBackIn(objects: ObjectReader, tips: readonly Tip[]): Promise<Set<string>> {
  const trees = new TreeReader(objects);
  const commits = [...new Set(tips.map(({ commit }) => commit))];
  const folders = await Promise.all(
    commits.map(async (commit) => trees.find(await trees.rootOf(commit), MARKS)),
  );
  const marks = await listFiles(
    objects,
    folders.flatMap((folder) => folder ?? []),
  );
  return new Set(marks.flat().map(({ path }) => fileName(path)));
}
