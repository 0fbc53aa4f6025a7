import { type FilePair, treesOf } from "../../git/compare-files.js";
import { readObjects } from "../../git/objects.js";
import { type FilePatch, filePatches } from "../../git/patch.js";
import { ABSENT_MODE, SUBMODULE_MODE } from "../../git/tree.js";
import { exemptionMatcher } from "../../judge/exemptions.js";
import { readableSettingsAt } from "../../ledger/read/agreed-settings.js";
import type { LedgerRecord } from "../../record/record.js";
import { LIMITS } from "../../support/limits.js";
import { changedSources, changesIn, pairsSince } from "../../target/changes.js";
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

/** `previous` is the last review, if there is one. */
export async function gatherMaterial(
  view: TargetView,
  previous: LedgerRecord | undefined,
): Promise<Material> {
  const { ledger, capture, delivery } = view;
  const { repo } = capture.content;
  const changes = await changesIn(capture.content, capture.snapshot);
  const isMinor = exemptionMatcher(await readableSettingsAt(ledger.repo, delivery?.base.commit ?? null));
  const minor = new Set(changes.filter(({ path }) => isMinor(path)));
  const patchesOf = async (pairs: readonly FilePair[]): Promise<FilePatch[]> =>
    pairs.length === 0 ? [] : filePatches(await treesOf(repo, pairs), LIMITS.recordBytes);
  const since = previous && (await patchesOf((await pairsSince(view, previous)).pairs));
  return {
    source: await patchesOf(changes.filter((change) => !minor.has(change))),
    minor: await patchesOf([...minor]),
    since: since ? since.map(({ text }) => text).join("") : null,
    changedSources: await baseTexts(view),
    submodules: new Set(
      changes.filter(({ new_mode }) => new_mode === SUBMODULE_MODE).map(({ path }) => path),
    ),
  };
}
