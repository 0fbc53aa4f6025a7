import type { FileChange } from "../../git/diff.js";
import { ABSENT_MODE } from "../../git/tree.js";
import { decisionsIn } from "../../ledger/lineage.js";
import { isPlainFile } from "../../ledger/snapshot/own-files.js";
import { parseRecordName } from "../../records/name.js";
import { isRecordPath } from "../../settings/layout.js";
import type { Settings } from "../../settings/settings.js";
import { fileName } from "../../util/paths.js";
import type { GateQuestion } from "./input.js";

/** The changes that add a valid record, move one, restore one, or remove one that is withdrawn or was never valid. */
export function soundRecordChanges(
  settings: Settings,
  changes: readonly FileChange[],
  { stored: lineages, recordIn, relations }: GateQuestion,
): FileChange[] {
  const named = changes.filter((change) => parseRecordName(change.path) && isPlainFile(change));
  if (named.length === 0) return [];
  const known = lineages.flatMap((lineage) => lineage.entries);
  const entries = new Map(known.map((entry) => [entry.blob + fileName(entry.path), entry]));
  const withdrawals = lineages.flatMap((lineage) => decisionsIn(lineage, "withdraw"));
  const withdrawn = new Set(withdrawals.map(({ record_name }) => record_name));
  const added = new Set(named.map(({ new_id, path }) => new_id + fileName(path)));
  const removed = new Set(named.map(({ old_id, path }) => old_id + fileName(path)));

  return named.filter((change) => {
    const { path, old_id, old_mode, new_id, new_mode } = change;
    if (new_mode === ABSENT_MODE && relations.change.landed?.line.isPutBack(change)) return true;
    const name = fileName(path);
    const before = old_mode === ABSENT_MODE ? null : recordIn(path, old_id);
    const after = new_mode === ABSENT_MODE ? null : recordIn(path, new_id);
    const entry = entries.get(new_id + name);
    const isOriginal = entry !== undefined && entry.standing !== "outranked";
    const isRestored = isOriginal && (entry.anchors.length > 0 || entry.version !== undefined);
    if (before && !withdrawn.has(name) && !added.has(old_id + name) && !isRestored) return false;
    const isMoved = removed.has(new_id + name) || added.has(old_id + name);
    const belongs = isRecordPath(settings, path) || (after ?? before)?.allowedPaths[0] === path || isMoved;
    return belongs && (new_mode === ABSENT_MODE || (after !== null && entry?.standing !== "outranked"));
  });
}
