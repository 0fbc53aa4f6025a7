/**
 * A file that is named like a record needs no review when the change adds a valid record, moves one, restores one, or
 * removes one that is withdrawn, was never valid, or is of a change that it reverts.
 *
 * So a branch may add its report, or move `reports/` to `audit/`. If it edits a report, or hides code in a file of
 * such a name, that file fails.
 */

import type { FileChange } from "../../git/diff.js";
import { ABSENT_MODE } from "../../git/tree.js";
import type { Lineage } from "../../ledger/lineage.js";
import { decisionsIn } from "../../ledger/lineage.js";
import { isPlainFile } from "../../ledger/snapshot/own-files.js";
import { parseRecordName } from "../../records/name.js";
import { signedPath } from "../../records/signature.js";
import { isRecordPath } from "../../settings/layout.js";
import { namesPeople } from "../../settings/rules.js";
import type { Settings } from "../../settings/settings.js";
import { fileName } from "../../util/paths.js";
import type { GateQuestion } from "./input.js";

function withdrawnIn(lineages: readonly Lineage[]): string[] {
  return lineages
    .flatMap((lineage) => decisionsIn(lineage, "withdraw"))
    .map(({ record_name }) => record_name);
}

function soundRecordChanges(
  settings: Settings,
  changes: readonly FileChange[],
  gate: GateQuestion,
  counted: readonly Lineage[],
): FileChange[] {
  const named = changes.filter((change) => parseRecordName(change.path) && isPlainFile(change));
  if (named.length === 0) return [];
  const { recordIn, relations } = gate;
  const stored = [...counted, ...gate.advice];
  const entries = new Map(
    stored.flatMap((lineage) => lineage.entries).map((entry) => [entry.blob + fileName(entry.path), entry]),
  );
  // Advice can withdraw only advice.
  const counting = new Set(counted.flatMap((lineage) => lineage.entries.map(({ path }) => fileName(path))));
  const withdrawn = new Set([
    ...withdrawnIn(counted),
    ...withdrawnIn(gate.advice).filter((name) => !counting.has(name)),
  ]);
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
    // Anyone can write advice with any text, and put it where agents or a site would read it.
    const mayBeAnywhere =
      isDeletion || !namesPeople(settings) || (entry !== undefined && !entry.trust?.advice);
    const isInItsPlace =
      isRecordPath(settings, path) || (mayBeAnywhere && (isWhereItWasWritten || isMovedAway || isMovedHere));
    return isInItsPlace && (isDeletion || (after !== null && !isAltered));
  });
}

/** A signature may be added. One by which a record counts may go only where that record goes. */
function isSoundSignature(
  settings: Settings,
  change: FileChange,
  { signatureBlobs }: GateQuestion,
  counted: readonly Lineage[],
  ofRecords: readonly FileChange[],
): boolean {
  const signed = signedPath(change.path);
  if (signed === null || !isPlainFile(change)) return false;
  const goesWithRecord = ofRecords.some(({ path }) => path === signed);
  const wasRelied = counted.some(({ entries }) =>
    entries.some(({ trust }) => trust?.signatures.some(({ blob }) => blob === change.old_id)),
  );
  if (!goesWithRecord && (wasRelied || !isRecordPath(settings, signed))) return false;
  return change.new_mode === ABSENT_MODE || signatureBlobs.has(change.new_id);
}

/** The changes of records and their signatures that need no review. */
export function soundLedgerChanges(
  settings: Settings,
  changes: readonly FileChange[],
  gate: GateQuestion,
  counted: readonly Lineage[],
): FileChange[] {
  const ofRecords = soundRecordChanges(settings, changes, gate, counted);
  return [
    ...ofRecords,
    ...changes.filter((change) => isSoundSignature(settings, change, gate, counted, ofRecords)),
  ];
}
