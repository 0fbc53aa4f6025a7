import type { FilePatch } from "../../git/patch.js";
import { LIMITS, MAX_REVIEWS } from "../../util/limits.js";
import { pairsSince, patchesOf } from "./changes.js";
import type { TargetView } from "./view.js";

/**
 * The secrets that a reviewer or a test may repeat, with nothing beside them to say what they are: those in the target's
 * `patches`, and those that its earlier reviews read. A fix takes a secret out, and its review may still quote it.
 */
export async function targetSecrets(view: TargetView, patches: readonly FilePatch[]): Promise<string[]> {
  const read = [patches];
  for (const { record } of view.lineage.reports.slice(-MAX_REVIEWS))
    read.push(await patchesOf(view, (await pairsSince(view, record)).pairs, LIMITS.inputBytes));
  return read.flat().flatMap(({ secrets }) => secrets);
}
