import type { FileChange } from "../git/diff.js";
import { mergeFile } from "../git/merge-file.js";
import { objectId, readObjects } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import { isRegularFile } from "../git/tree.js";
import { groupBy } from "../support/groups.js";

/** One manifest entry for a file, and whatever the caller wants to know it by. */
export interface Reviewed<T> {
  change: FileChange;
  by: T;
}

export interface Match<T> {
  /** `carried` when the base has since edited the file too. */
  how: "exact" | "carried";
  /** The entries that lead, in order, to the shipped content. */
  chain: Reviewed<T>[];
}

const before = (change: FileChange): string => change.old_mode + change.old_id;
const after = (change: FileChange): string => change.new_mode + change.new_id;

export function sameChange(left: FileChange, right: FileChange): boolean {
  return before(left) === before(right) && after(left) === after(right);
}

/** The shortest chain of entries from `start` to each state that it can reach: a to b, then b to c. */
function chainsFrom<T>(start: string, byStart: Map<string, Reviewed<T>[]>): Map<string, Reviewed<T>[]> {
  const chains = new Map<string, Reviewed<T>[]>([[start, []]]);
  for (const [state, chain] of chains) {
    for (const entry of byStart.get(state) ?? []) {
      if (!chains.has(after(entry.change))) chains.set(after(entry.change), [...chain, entry]);
    }
  }
  chains.delete(start);
  return chains;
}

/**
 * The one judge of whether a shipped change to a file is one that was reviewed. Content decides, not
 * commits. Among equal matches the earlier entry wins.
 */
export async function matchChange<T>(
  repo: Repository,
  shipped: FileChange,
  entries: readonly Reviewed<T>[],
): Promise<Match<T> | null> {
  const byStart = groupBy(entries, ({ change }) => before(change));
  const exact = chainsFrom(before(shipped), byStart).get(after(shipped));
  if (exact) return { how: "exact", chain: exact };
  if (!isRegularFile(shipped.old_mode) || !isRegularFile(shipped.new_mode)) return null;

  for (const start of byStart.keys()) {
    if (start === before(shipped)) continue;
    const chain = await carriedChain(repo, shipped, [...chainsFrom(start, byStart).values()]);
    if (chain) return { how: "carried", chain };
  }
  return null;
}

/** Of chains that share a start, one whose clean merge onto the new base is exactly the shipped file. */
async function carriedChain<T>(
  repo: Repository,
  shipped: FileChange,
  chains: readonly Reviewed<T>[][],
): Promise<Reviewed<T>[] | undefined> {
  const origin = chains[0]?.[0]?.change;
  if (!origin || !isRegularFile(origin.old_mode)) return undefined;
  const blobs = await readObjects(repo.objects, [origin.old_id, shipped.old_id, shipped.new_id]);
  const [oldBase, newBase, result] = blobs.map((blob) => blob?.bytes);
  if (!oldBase || !newBase || !result) return undefined;

  let backedOut: Promise<Buffer | null> | undefined;
  for (const chain of chains) {
    const end = chain.at(-1)?.change;
    const mergedMode = end?.new_mode === origin.old_mode ? shipped.old_mode : end?.new_mode;
    if (!end || mergedMode !== shipped.new_mode) continue;
    let reviewed = (await readObjects(repo.objects, [end.new_id]))[0]?.bytes;
    if (!reviewed) {
      // The reviewed blob is gone, as after a squash: merge the base's edit back out, and let the id vouch for it.
      backedOut ??= merge(repo, result, newBase, oldBase);
      reviewed = await backedOut;
      if (!reviewed || objectId(repo.layout.format, "blob", reviewed) !== end.new_id) continue;
    }
    if (!isPartOf(lineBalance(newBase, result), lineBalance(oldBase, reviewed))) continue;
    if ((await merge(repo, reviewed, oldBase, newBase))?.equals(result)) return chain;
  }
  return undefined;
}

/** A side that changed nothing needs no merge, which also lets a binary file survive a change of mode. */
async function merge(repo: Repository, ours: Buffer, base: Buffer, theirs: Buffer): Promise<Buffer | null> {
  if (base.equals(theirs)) return ours;
  return base.equals(ours) ? theirs : mergeFile(repo, ours, base, theirs);
}

/** How many more times each line occurs after a change than before it. */
function lineBalance(from: Buffer, to: Buffer): Map<string, number> {
  const balance = new Map<string, number>();
  for (const line of to.toString("latin1").split("\n")) balance.set(line, (balance.get(line) ?? 0) + 1);
  for (const line of from.toString("latin1").split("\n")) balance.set(line, (balance.get(line) ?? 0) - 1);
  return balance;
}

/** A quick test that spares most merges: a carried change adds or drops only lines that the reviewed one did. */
function isPartOf(shipped: ReadonlyMap<string, number>, reviewed: ReadonlyMap<string, number>): boolean {
  return [...shipped].every(([line, gained]) => gained === 0 || (reviewed.get(line) ?? 0) !== 0);
}
