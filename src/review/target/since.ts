import { recoverBlob } from "../../gate/matching/recover.js";
import type { FilePair } from "../../git/compare-files.js";
import type { FileChange } from "../../git/diff.js";
import { mergeFile } from "../../git/merge-file.js";
import { readObjects } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import type { Content } from "../../git/scratch.js";
import { ABSENT_MODE, isRegularFile, TreeReader } from "../../git/tree.js";

/** What an author has changed between a review and now. */
export interface SinceReview {
  pairs: FilePair[];
  /** The files whose reviewed text is not in this clone, so that their whole change is given. */
  whole: string[];
}

/** The reviewed text as it would be on today's base. Where the two conflict it has Git's markers, so that the author's resolution shows. */
async function onNewBase(
  repo: Repository,
  reviewed: FileChange,
  now: FileChange,
): Promise<Partial<FilePair> | null> {
  const ids = [reviewed.new_id, reviewed.old_id, now.old_id, now.new_id];
  const [kept, origin, start, end] = (await readObjects(repo.objects, ids)).map((object) => object?.bytes);
  const asReviewed = { old_mode: reviewed.new_mode, old_id: reviewed.new_id };
  if (!isRegularFile(reviewed.new_mode) && (kept || reviewed.new_mode !== "120000")) return asReviewed;
  const text =
    kept ??
    (origin &&
      start &&
      end &&
      (await recoverBlob(repo, { id: reviewed.new_id, origin }, { from: start, to: end })).text);
  if (!text) return null;
  if (!start || reviewed.old_id === now.old_id) return { ...asReviewed, oldText: text };
  const labels = ["-L", "reviewed", "-L", "old base", "-L", "base"];
  const merged = await mergeFile(repo, [text, origin ?? Buffer.alloc(0), start], labels);
  return { ...asReviewed, oldText: merged.text ?? text };
}

/** `changed` is the files whose change is not the reviewed one. */
export async function sinceReview(
  { repo, tree }: Content,
  reviewed: readonly FileChange[],
  now: readonly FileChange[],
  changed: readonly string[],
): Promise<SinceReview> {
  const [before, after] = [reviewed, now].map(
    (changes) => new Map(changes.map((change) => [change.path, change])),
  );
  const trees = new TreeReader(repo.objects);
  const since: SinceReview = { pairs: [], whole: [] };
  for (const path of changed) {
    const own = before?.get(path);
    let current = after?.get(path);
    if (own && !current) {
      const { mode = ABSENT_MODE, id = "0".repeat(own.new_id.length) } = (await trees.find(tree, path)) ?? {};
      current = { path, old_mode: mode, old_id: id, new_mode: mode, new_id: id };
    }
    if (!current) continue;
    const old = own ? await onNewBase(repo, own, current) : {};
    if (!old) since.whole.push(path);
    since.pairs.push({ ...current, ...old });
  }
  return since;
}
