/**
 * A file that is named like a record needs no review when the change adds a valid record, moves one, restores one, or
 * removes one that is withdrawn, was never valid, or is of a change that it reverts.
 *
 * So a branch may add its report, or move `reports/` to `audit/`. If it edits a report, or hides code in a file of
 * such a name, that file fails.
 */

import type { FileChange } from "../../git/diff.js";
import { ABSENT_MODE } from "../../git/tree.js";
import { decisionsIn } from "../../ledger/lineage.js";
import { isPlainFile } from "../../ledger/snapshot/own-files.js";
import { parseRecordName } from "../../records/name.js";
import { isRecordPath } from "../../settings/layout.js";
import type { Settings } from "../../settings/settings.js";
import { fileName } from "../../util/paths.js";
import type { GateQuestion } from "./input.js";

/** The changes of record files that need no review. */
export function soundRecordChanges(
  settings: Settings,
  changes: readonly FileChange[],
  gate: GateQuestion,
): FileChange[] {
  const named = changes.filter((change) => parseRecordName(change.path) && isPlainFile(change));
  if (named.length === 0) return [];
  const { stored, recordIn, relations } = gate;
  const entries = new Map(
    stored.flatMap((lineage) => lineage.entries).map((entry) => [entry.blob + fileName(entry.path), entry]),
  );
  const withdrawn = new Set(
    stored.flatMap((lineage) => decisionsIn(lineage, "withdraw")).map(({ record_name }) => record_name),
  );
  const added = new Set(named.map(({ new_id, path }) => new_id + fileName(path)));
  const removed = new Set(named.map(({ old_id, path }) => old_id + fileName(path)));

  return named.filter((change) => {
    const { path, old_id, old_mode, new_id, new_mode } = change;
    const isDeletion = new_mode === ABSENT_MODE;
    if (isDeletion && relations.change.landed?.line.isPutBack(change)) return true;

    const name = fileName(path);
    const before = old_mode === ABSENT_MODE ? null : recordIn(path, old_id);
    const after = isDeletion ? null : recordIn(path, new_id);
    const entry = entries.get(new_id + name);
    const isAltered = entry?.standing === "outranked";
    const isRestored =
      entry !== undefined && !isAltered && (entry.anchors.length > 0 || entry.version !== undefined);
    const isMovedAway = added.has(old_id + name);
    const old = entries.get(old_id + name);
    const isReverted =
      isDeletion && old?.isTakenBack && relations.change.proposed?.locationOf(old) !== "deleted";
    const losesRecord = before !== null && !withdrawn.has(name) && !isMovedAway && !isRestored && !isReverted;
    if (losesRecord) return false;

    const isMovedHere = removed.has(new_id + name);
    const isWhereItWasWritten = (after ?? before)?.allowedPaths[0] === path;
    const isInItsPlace = isRecordPath(settings, path) || isWhereItWasWritten || isMovedAway || isMovedHere;
    return isInItsPlace && (isDeletion || (after !== null && !isAltered));
  });
}
