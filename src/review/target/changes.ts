// What a reviewer must read of a target.

import { type FilePair, treesOf } from "../../git/compare-files.js";
import type { FileChange } from "../../git/diff.js";
import { type FilePatch, filePatches } from "../../git/patch.js";
import type { Content } from "../../git/scratch.js";
import { ABSENT_MODE, FILE_MODE, SUBMODULE_MODE, TreeReader } from "../../git/tree.js";
import { isNotesFile } from "../../ledger/snapshot/sources.js";
import type { NotShown } from "../../records/evidence.js";
import { type LedgerRecord, snapshotOf } from "../../records/record.js";
import type { Snapshot } from "../../records/snapshot.js";
import { LIMITS } from "../../util/limits.js";
import { shellWord, shortHash, someOf } from "../../util/text.js";
import { type SinceReview, sinceReview } from "./since.js";
import type { TargetView } from "./view.js";

/** A standalone review's files are all new. */
export async function changesIn(
  { repo, tree }: Content,
  { mode, manifest }: Snapshot,
): Promise<FileChange[]> {
  if (mode === "delivery") return manifest;
  const trees = new TreeReader(repo.objects);
  const found = await Promise.all(manifest.map(({ path }) => trees.find(tree, path)));
  return manifest.map(({ path, id }, index) => ({
    path,
    old_mode: ABSENT_MODE,
    old_id: "0".repeat(id.length),
    new_mode: found[index]?.mode === SUBMODULE_MODE ? SUBMODULE_MODE : FILE_MODE,
    new_id: id,
  }));
}

export async function pairsSince(view: TargetView, review: LedgerRecord): Promise<SinceReview> {
  const { content, snapshot } = view.capture;
  const frozen = snapshotOf(review);
  const [before, now] = await Promise.all([changesIn(content, frozen), changesIn(content, snapshot)]);
  // A file that a narrower scope leaves out has not been changed back.
  const inScope = new Set(now.map(({ path }) => path));
  const outside = new Set(
    view.delivery?.changes.map(({ path }) => path).filter((path) => !inScope.has(path)),
  );
  const { files } = await view.driftSince(frozen);
  return sinceReview(
    content,
    before,
    now,
    files.filter((path) => !outside.has(path)),
  );
}

/** These files' changes as masked text. At most `maxBytes` are held. */
export async function patchesOf(
  { capture }: TargetView,
  pairs: readonly FilePair[],
  maxBytes: number,
): Promise<FilePatch[]> {
  return pairs.length === 0 ? [] : filePatches(await treesOf(capture.content.repo, pairs), maxBytes);
}

/** The same for the whole target. */
export async function targetPatches(view: TargetView): Promise<FilePatch[]> {
  const { content, snapshot } = view.capture;
  return patchesOf(view, await changesIn(content, snapshot), LIMITS.inputBytes);
}

/** The governing sources that a delivery edits, adds or deletes. Its notes are claims, not rules. */
export function changedSources({ delivery }: TargetView): FileChange[] {
  const sources = new Set(delivery?.governing);
  return delivery?.changes.filter(({ path }) => sources.has(path) && !isNotesFile(path)) ?? [];
}

export function changedSourceWarnings(view: TargetView): string[] {
  const changed = changedSources(view);
  if (changed.length === 0) return [];
  const old = changed.find(({ old_mode }) => old_mode !== ABSENT_MODE);
  const base = shortHash(view.delivery?.snapshot.normalized_target.fixed_point_sha ?? "");
  const see = old ? ` The base's text is in \`git show ${shellWord(`${base}:${old.path}`)}\`.` : "";
  const paths = someOf(changed.map(({ path }) => path));
  return [`This change alters the rules that it is reviewed by: ${paths}.${see}`];
}

const WHY_NOT_SHOWN: Record<NotShown["reason"], string> = {
  size: "there was no room",
  binary: "the content is binary",
  lfs: "Git LFS holds the content, so the patch has only its pointer",
  submodule:
    "this clone lacks that submodule or one of its two commits, so the patch has only their ids. `git submodule update --init` fetches it",
};

/** One warning for each reason. `forSize` says where to find what had no room. */
export function notShownWarnings(files: readonly NotShown[], whose: string, forSize: string): string[] {
  return Object.entries(WHY_NOT_SHOWN).flatMap(([reason, why]) => {
    const paths = files.filter((file) => file.reason === reason).map(({ path }) => path);
    const more = reason === "size" && forSize ? ` ${forSize}` : "";
    return paths.length > 0
      ? [`${whose} patch does not show the change to ${someOf(paths)}: ${why}.${more}`]
      : [];
  });
}
