import type { FileChange } from "../git/diff.js";
import { readObjects } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import { ABSENT_MODE } from "../git/tree.js";
import { decisionsIn, type Lineage } from "../ledger/lineage.js";
import { isPlainFile } from "../ledger/read/own-files.js";
import { decodeRecord } from "../record/decode.js";
import { parseRecordName } from "../record/name.js";
import type { LedgerRecord } from "../record/record.js";
import { isRecordPath } from "../settings/layout.js";
import type { Settings } from "../settings/settings.js";
import { fileName } from "../support/paths.js";

/** The changes that add a valid record, move one, restore one, or remove one that is withdrawn or was never valid. */
export async function soundRecordChanges(
  repo: Repository,
  settings: Settings,
  changes: readonly FileChange[],
  lineages: readonly Lineage[],
): Promise<Set<FileChange>> {
  const named = changes.filter((change) => parseRecordName(change.path) && isPlainFile(change));
  if (named.length === 0) return new Set();
  const known = lineages.flatMap((lineage) => lineage.members);
  const members = new Map(known.map((member) => [member.blob + fileName(member.path), member]));
  const withdrawals = lineages.flatMap((lineage) => decisionsIn(lineage, "withdraw"));
  const withdrawn = new Set(withdrawals.map(({ record_name }) => record_name));
  const added = new Set(named.map(({ new_id, path }) => new_id + fileName(path)));
  const removed = new Set(named.map(({ old_id, path }) => old_id + fileName(path)));

  const recordAt = async (path: string, mode: string, id: string): Promise<LedgerRecord | null> => {
    if (mode === ABSENT_MODE) return null;
    const decoded = members.get(id + fileName(path))?.record;
    if (decoded) return decoded;
    const [object] = await readObjects(repo.objects, [id]);
    return object?.bytes ? decodeRecord(path, object.bytes).record : null;
  };

  const sound = new Set<FileChange>();
  for (const change of named) {
    const { path, old_id, old_mode, new_id, new_mode } = change;
    const name = fileName(path);
    const [before, after] = [await recordAt(path, old_mode, old_id), await recordAt(path, new_mode, new_id)];
    const member = members.get(new_id + name);
    const isRestored = member !== undefined && member.anchors.length > 0;
    if (before && !withdrawn.has(name) && !added.has(old_id + name) && !isRestored) continue;
    const isMoved = removed.has(new_id + name) || added.has(old_id + name);
    const belongs = isRecordPath(settings, path) || (after ?? before)?.envelope[0] === path || isMoved;
    if (belongs && (new_mode === ABSENT_MODE || (after && member?.standing !== "outranked")))
      sound.add(change);
  }
  return sound;
}
