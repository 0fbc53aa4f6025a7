import { runHolder } from "../../ledger/lineage.js";
import {
  type IntactPending,
  isIntact,
  type KeptRecord,
  type Pending,
  setAside,
} from "../../ledger/write/pending.js";
import { type LedgerRecord, snapshotOf } from "../../records/record.js";
import { storageOf } from "../../records/registry.js";
import type { TargetView } from "./view.js";

export interface SortedPending {
  /** Still true of the target, and not yet in the ledger. */
  fresh: IntactPending[];
  /** This worktree's, and no longer true of the target, or beaten to their run. */
  stale: IntactPending[];
  /** Edited since they were saved. */
  edited: Pending[];
}

/** Sorts the pending records that the ledger does not hold. One that is anchored already is rolled forward instead. */
export async function sortPending(view: TargetView): Promise<SortedPending> {
  const sorted: SortedPending = { fresh: [], stale: [], edited: [] };
  const isTrue = async (record: LedgerRecord): Promise<boolean> =>
    !runHolder(view.lineage, record) &&
    (!storageOf(record.kind).followsTarget || view.isFresh(snapshotOf(record)));
  for (const pending of view.pending) {
    if (view.lineage.entries.some(({ sha256 }) => sha256 === pending.sha256)) continue;
    if (!isIntact(pending)) sorted.edited.push(pending);
    else if (await isTrue(pending.encoded.record)) sorted.fresh.push(pending);
    else if (pending.isOwn) sorted.stale.push(pending);
  }
  return sorted;
}

/** The report that this content has already, retained or else pending. */
export function writtenReport({ freshReport }: TargetView, { fresh }: SortedPending): KeptRecord | undefined {
  return freshReport ?? fresh.find(({ encoded }) => encoded.record.kind === "review-report");
}

/** Sets aside what can never be retained, and says where it went. */
export function setAsideUnusable({ ledger }: TargetView, { stale, edited }: SortedPending): string[] {
  const tell = (why: string) => (pending: Pending) =>
    `An uncommitted report ${why}. It is kept at ${setAside(ledger.repo, pending)}.`;
  return [
    ...stale.map(tell("is out of date, or another took its place")),
    ...edited.map(tell("was edited after it was saved, so it cannot be committed")),
  ];
}
