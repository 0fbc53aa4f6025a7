import type { FileChange } from "./diff.js";
import { mergeFile } from "./merge-file.js";
import { readObjects } from "./objects.js";
import type { Repository } from "./repository.js";
import { isRegularFile } from "./tree.js";

/** Whether a text has a change in it already. Null when Git cannot tell: the two conflict, or a blob is gone. */
export async function holdsChange(
  repo: Repository,
  blob: string,
  change: FileChange,
): Promise<boolean | null> {
  if (!isRegularFile(change.old_mode) || !isRegularFile(change.new_mode)) return null;
  const [text, before, after] = (await readObjects(repo.objects, [blob, change.old_id, change.new_id])).map(
    (object) => object?.bytes,
  );
  if (!text || !before || !after) return null;
  return repo.askOnce("holds", [blob, change.old_id, change.new_id], async () => {
    const merged = await mergeFile(repo, [text, before, after]);
    return merged.isClean ? merged.text?.equals(text) === true : null;
  });
}
