// The secrets that a reviewer or a test may repeat, with nothing beside them to say what they are.

import { type FilePair, treesOf } from "../git/compare-files.js";
import { filePatches } from "../git/patch.js";
import { LIMITS, MAX_REVIEWS } from "../support/limits.js";
import { changesIn, pairsSince } from "./changes.js";
import type { TargetView } from "./view.js";

async function secretsAmong({ capture }: TargetView, pairs: readonly FilePair[]): Promise<string[]> {
  if (pairs.length === 0) return [];
  const patches = await filePatches(await treesOf(capture.content.repo, pairs), LIMITS.inputBytes);
  return patches.flatMap(({ secrets }) => secrets);
}

/** Those that its earlier reviews read. A fix takes a secret out of the change, and its review may still quote it. */
export async function earlierSecrets(view: TargetView): Promise<string[]> {
  const found: string[][] = [];
  for (const { record } of view.lineage.reports.slice(-MAX_REVIEWS))
    found.push(await secretsAmong(view, (await pairsSince(view, record)).pairs));
  return found.flat();
}

/** Those, and the ones in the change as it is now. */
export async function targetSecrets(view: TargetView): Promise<string[]> {
  const { content, snapshot } = view.capture;
  return [...(await secretsAmong(view, await changesIn(content, snapshot))), ...(await earlierSecrets(view))];
}
