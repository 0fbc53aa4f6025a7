import { exemptionMatcher } from "../../gate/rules/exemptions.js";
import type { FilePair } from "../../git/compare-files.js";
import type { FileChange } from "../../git/diff.js";
import type { FilePatch } from "../../git/patch.js";
import { ABSENT_MODE, SUBMODULE_MODE, TreeReader } from "../../git/tree.js";
import { followLinks } from "../../ledger/snapshot/sources.js";
import type { LedgerRecord } from "../../records/record.js";
import { readableSettingsAt } from "../../settings/policy.js";
import { type Masker, masked, maskerOf } from "../../util/credentials.js";
import { LIMITS } from "../../util/limits.js";
import { changedSources, changesIn, pairsSince, patchesOf } from "../target/changes.js";
import { targetSecrets } from "../target/secrets.js";
import type { TargetView } from "../target/view.js";
import { machineMade } from "../write/left-out.js";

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
  /** Lock files, generated files, and those that the base's `unreviewed_ok` lists. */
  minor: FilePatch[];
  /** What the author has changed since the last review; null before the first. */
  since: string | null;
  changedSources: ChangedSource[];
  submodules: Set<string>;
  /** Masks the change's own secrets too, wherever they are repeated. */
  mask: Masker;
}

async function baseTexts(view: TargetView): Promise<ChangedSource[]> {
  const start = view.delivery?.start;
  if (!start) return [];
  const trees = new TreeReader(start.repo.objects);
  const read = async ({ path, old_mode }: FileChange): Promise<ChangedSource> => {
    if (old_mode === ABSENT_MODE) return { path, base_text: null };
    const file = (await followLinks(start, path, trees)).at(-1) ?? path;
    return { path, base_text: (await trees.readFile(start.tree, file))?.toString() ?? "" };
  };
  return Promise.all(changedSources(view).map(read));
}

/** `previous` is the last review, if there is one. */
export async function gatherMaterial(
  view: TargetView,
  previous: LedgerRecord | undefined,
): Promise<Material> {
  const { ledger, capture, delivery } = view;
  const changes = await changesIn(capture.content, capture.snapshot);
  const isExempt = exemptionMatcher(await readableSettingsAt(ledger.repo, delivery?.base.commit ?? null));
  const made = await machineMade(view, capture.snapshot.normalized_target.inclusive_scope);
  const isMinor = ({ path }: FileChange): boolean => isExempt(path) || made.has(path);
  const read = (pairs: readonly FilePair[]): Promise<FilePatch[]> =>
    patchesOf(view, pairs, LIMITS.recordBytes);
  const source = await read(changes.filter((change) => !isMinor(change)));
  const minor = await read(changes.filter(isMinor));
  const since = previous && (await read((await pairsSince(view, previous)).pairs));
  const mask = maskerOf(await targetSecrets(view, [...source, ...minor]));
  return {
    source,
    minor,
    since: since ? mask(since.map(({ text }) => text).join("")) : null,
    changedSources: masked(await baseTexts(view), mask),
    submodules: new Set(
      changes.filter(({ new_mode }) => new_mode === SUBMODULE_MODE).map(({ path }) => path),
    ),
    mask,
  };
}
