import { readObjects } from "../../git/objects.js";
import { type FilePatch, filePatches } from "../../git/patch.js";
import { ABSENT_MODE, SUBMODULE_MODE } from "../../git/tree.js";
import { exemptionMatcher } from "../../judge/exemptions.js";
import { readableSettingsAt } from "../../ledger/read/agreed-settings.js";
import { LIMITS } from "../../support/limits.js";
import { changedSources, changesIn, pairsSince } from "../../target/changes.js";
import { judgeGoal, lastReviewOf } from "../../target/judged.js";
import type { TargetView } from "../../target/view.js";

/** A governing source that the change itself alters. */
export interface ChangedSource {
  path: string;
  /** Null when the change adds it. */
  base_text: string | null;
}

/** All that reviewers could be shown of a target, before it is cut to anyone's limit. */
export interface Material {
  /** The changes that need a review. */
  source: FilePatch[];
  /** Those that the base's `unreviewed_ok` lists. */
  minor: FilePatch[];
  /** What the author has changed since the last review; null before the first. */
  since: string | null;
  changedSources: ChangedSource[];
  submodules: Set<string>;
}

async function baseTexts(view: TargetView): Promise<ChangedSource[]> {
  const changed = await changedSources(view);
  const ids = changed.map(({ old_id }) => old_id);
  const blobs = await readObjects(view.capture.content.repo.objects, ids);
  return changed.map(({ path, old_mode }, index) => ({
    path,
    base_text: old_mode === ABSENT_MODE ? null : (blobs[index]?.bytes?.toString() ?? ""),
  }));
}

export async function gatherMaterial(view: TargetView, supersedes: readonly string[]): Promise<Material> {
  const { ledger, capture, delivery } = view;
  const { repo } = capture.content;
  const changes = await changesIn(capture.content, capture.snapshot);
  const isMinor = exemptionMatcher(await readableSettingsAt(ledger.repo, delivery?.base.commit ?? null));
  const patchesOf = (minor: boolean): Promise<FilePatch[]> =>
    filePatches(
      repo,
      changes.filter(({ path }) => isMinor(path) === minor),
      LIMITS.recordBytes,
    );
  const previous = lastReviewOf(await judgeGoal(view, { supersedes }));
  const since =
    previous &&
    (await filePatches(repo, (await pairsSince(view, previous.record)).pairs, LIMITS.recordBytes));
  return {
    source: await patchesOf(false),
    minor: await patchesOf(true),
    since: since ? since.map(({ text }) => text).join("") : null,
    changedSources: await baseTexts(view),
    submodules: new Set(
      changes.filter(({ new_mode }) => new_mode === SUBMODULE_MODE).map(({ path }) => path),
    ),
  };
}
