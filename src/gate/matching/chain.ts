/**
 * Whether a change is one that was reviewed, as far as object ids alone can tell. If one review saw A become B and
 * another saw B become C, they are a chain, so A to C matches and A to D does not.
 */

import type { FileChange } from "../../git/diff.js";
import { ABSENT_MODE, isRegularFile, type TreeFile } from "../../git/tree.js";
import { groupBy } from "../../util/groups.js";

/** One manifest entry for a file, and whatever the caller wants to know it by. */
export interface Reviewed<T> {
  change: FileChange;
  by: T;
  /** Stands in for the old text, should that be gone. */
  mark?: string;
}

export interface Match<T> {
  /** `carried` when the base, or another reviewed change, has since edited the file too. */
  how: "exact" | "carried";
  /** The entries that lead, in order, to the shipped content. */
  chain: Reviewed<T>[];
}

/** The outcome of a search for a match. `limit` says which limit on work ended one that found none. */
export interface Search<T> {
  match: Match<T> | null;
  limit: string | null;
}

export const stateBefore = (change: FileChange): string => change.old_mode + change.old_id;
export const stateAfter = (change: FileChange): string => change.new_mode + change.new_id;

/** The state of a file that a tree has, or lacks, in the form of a change's. */
export function stateIn(file: TreeFile | null, { new_id }: FileChange): string {
  return file ? file.mode + file.id : ABSENT_MODE + "0".repeat(new_id.length);
}

export function sameChange(left: FileChange, right: FileChange): boolean {
  return stateBefore(left) === stateBefore(right) && stateAfter(left) === stateAfter(right);
}

/** The change that undoes another. */
export function reversed({ path, old_mode, old_id, new_mode, new_id }: FileChange): FileChange {
  return { path, old_mode: new_mode, old_id: new_id, new_mode: old_mode, new_id: old_id };
}

export function byStartState<T>(entries: readonly Reviewed<T>[]): Map<string, Reviewed<T>[]> {
  return groupBy(entries, ({ change }) => stateBefore(change));
}

/** The shortest chain of entries from `start` to each state that it can reach: a to b, then b to c. */
export function chainsFrom<T>(
  start: string,
  byStart: Map<string, Reviewed<T>[]>,
): Map<string, Reviewed<T>[]> {
  const chains = new Map<string, Reviewed<T>[]>([[start, []]]);
  for (const [state, chain] of chains) {
    for (const entry of byStart.get(state) ?? []) {
      if (!chains.has(stateAfter(entry.change))) chains.set(stateAfter(entry.change), [...chain, entry]);
    }
  }
  chains.delete(start);
  return chains;
}

/** Among equal chains the earlier entry wins. */
export function exactMatch<T>(shipped: FileChange, entries: readonly Reviewed<T>[]): Match<T> | null {
  const chain = chainsFrom(stateBefore(shipped), byStartState(entries)).get(stateAfter(shipped));
  return chain ? { how: "exact", chain } : null;
}

/** Whether the entries lead to more than one content, so that they could be merged with each other. */
export function areSeveral(entries: readonly Reviewed<unknown>[]): boolean {
  return new Set(entries.map(({ change }) => stateAfter(change))).size > 1;
}

/** False when no merge of these entries can give the shipped change, so that no text need be read. */
export function mayBeMergeOf(shipped: FileChange, entries: readonly Reviewed<unknown>[]): boolean {
  const { old_mode, old_id, new_mode, new_id } = shipped;
  if (!isRegularFile(new_mode) || !(isRegularFile(old_mode) || old_mode === ABSENT_MODE)) return false;
  if (areSeveral(entries)) return true;
  const allStartThere = entries.every(({ change }) => stateBefore(change) === stateBefore(shipped));
  const allEndThere = old_id !== new_id && entries.every(({ change }) => change.new_id === old_id);
  return old_mode !== ABSENT_MODE && !allStartThere && !allEndThere;
}
