import { type EncodedRecord, type Pending, setAside } from "../ledger/write/pending.js";
import { snapshotOf } from "../record/record.js";
import type { TargetView } from "./view.js";

export type Waiting = Pending & { encoded: EncodedRecord };

export interface SortedPending {
  /** Still true of the target, and not yet in the ledger. */
  fresh: Waiting[];
  /** This worktree's, and no longer true of the target, or beaten to their run. */
  stale: Waiting[];
  /** Edited since they were saved. */
  edited: Pending[];
}

/** Sorts the pending records that the ledger does not hold. One that is anchored already is rolled forward instead. */
export async function sortPending(view: TargetView): Promise<SortedPending> {
  const { members } = view.lineage;
  const sorted: SortedPending = { fresh: [], stale: [], edited: [] };
  for (const pending of view.pending) {
    const { encoded } = pending;
    if (members.some(({ sha256 }) => sha256 === pending.sha256)) continue;
    if (!encoded) {
      sorted.edited.push(pending);
      continue;
    }
    const isBeaten = members.some(({ record }) => record?.runId === encoded.record.runId);
    if (!isBeaten && (encoded.record.kind === "override" || (await view.isFresh(snapshotOf(encoded.record)))))
      sorted.fresh.push({ ...pending, encoded });
    else if (pending.isOwn) sorted.stale.push({ ...pending, encoded });
  }
  return sorted;
}

/** Sets aside what can never be retained, and says where it went. */
export function setAsideUnusable({ ledger }: TargetView, { stale, edited }: SortedPending): string[] {
  return [
    ...stale.map(
      (pending) =>
        `A pending record went stale or lost its run to another. It is kept at ${setAside(ledger.repo, pending)}.`,
    ),
    ...edited.map(
      (pending) =>
        `A pending record was edited after it was saved, so it cannot be retained. It is kept at ${setAside(ledger.repo, pending)}.`,
    ),
  ];
}
