import type { FileChange } from "../git/diff.js";
import { readObjects } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import { ABSENT_MODE, FILE_MODE } from "../git/tree.js";
import { decisionsIn, type Lineage } from "../ledger/lineage.js";
import { decodeRecord } from "../record/decode.js";
import { parseRecordName } from "../record/name.js";
import type { LedgerRecord } from "../record/record.js";
import { layoutOf } from "../record/storage.js";
import { isNavigationPath, isRecordPath } from "../settings/layout.js";
import type { Settings } from "../settings/settings.js";
import { isContractFindingsPath } from "../snapshot/delivery.js";
import { fileName } from "../support/paths.js";
import type { Witness } from "./coverage.js";

function isPlainFile({ new_mode }: FileChange): boolean {
  return new_mode === FILE_MODE || new_mode === ABSENT_MODE;
}

/** Navigation, the log, cycle files and contract findings, which the tools write and nobody reviews. */
export function isBookkeeping(settings: Settings, change: FileChange): boolean {
  const { path } = change;
  const isShared = layoutOf(path).isShared && isRecordPath(settings, path);
  return (
    isPlainFile(change) && (isNavigationPath(settings, path) || isShared || isContractFindingsPath(path))
  );
}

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
    const [object] = mode === ABSENT_MODE ? [] : await readObjects(repo.objects, [id]);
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

/** Whether a file is the handoff of a record that covers the change, and really holds that lineage's records. */
export async function isCoveringHandoff(
  repo: Repository,
  change: FileChange,
  witnesses: readonly Witness[],
): Promise<boolean> {
  const lineages = witnesses
    .filter(({ member }) => member.record.annex?.request.handoff === change.path)
    .map(({ member }) => member.record.lineage);
  if (lineages.length === 0 || !isPlainFile(change) || !/\.(?:md|mdx|markdown)$/i.test(change.path))
    return false;
  const blob = change.new_mode === ABSENT_MODE ? change.old_id : change.new_id;
  const [object] = await readObjects(repo.objects, [blob]);
  return lineages.some((lineage) => object?.bytes?.includes(lineage));
}
