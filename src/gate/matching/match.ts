/**
 * Whether Git's own merge of reviewed changes gives exactly the change that ships, which is then `carried`.
 *
 * Say a review saw line 3 edited, and the base has since edited line 90. No record has the shipped blob, but merging
 * the reviewed edit into the new base gives it. If a conflict was resolved by hand, no merge does, and the file needs
 * a review.
 */

import { mergesByUnion } from "../../git/attributes.js";
import type { FileChange } from "../../git/diff.js";
import { holdsChange } from "../../git/holds-change.js";
import { type MergeSides, mergeAsCommits, mergeFile } from "../../git/merge-file.js";
import { readObjects } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import type { Content } from "../../git/scratch.js";
import { ABSENT_MODE, isRegularFile } from "../../git/tree.js";
import type { LineRange } from "../../records/findings.js";
import { sha256 } from "../../records/identity.js";
import type { Search } from "./chain.js";
import {
  areSeveral,
  byStartState,
  chainsFrom,
  exactMatch,
  type Match,
  mayBeMergeOf,
  type Reviewed,
  stateAfter,
  stateBefore,
} from "./chain.js";
import { bringsLines, editOf, hasEdit } from "./edit.js";
import { marksOf } from "./edit-mark.js";
import { type LineBalance, lineBalance, linesLeft, mayGive } from "./lines.js";
import { REBUILD_LIMIT, recoverBlob } from "./recover.js";

/** A chain of entries, with the file's text at both ends of it. */
interface Leg<T> {
  chain: Reviewed<T>[];
  first: FileChange;
  last: FileChange;
  from: Buffer;
  to: Buffer;
}

/** The file after some legs. */
interface Reached<T> {
  text: Buffer;
  mode: string;
  chain: Reviewed<T>[];
}

interface Shipped {
  /** The head, whose attributes say how the file merges. */
  content: Content;
  change: FileChange;
  start: Buffer;
  end: Buffer;
  /** The limit on work that the search has met, if any. */
  limit: string | null;
}

const NOTHING = Buffer.alloc(0);
const MERGES_PER_LEG = 8;
const MERGE_LIMIT = `The search for an order in which to merge this file's reviewed changes stopped at its limit of ${MERGES_PER_LEG} merges for each.`;

/** The one answer to whether a shipped change to a file is one that was reviewed. Content decides, not commits. */
export async function searchMatch<T>(
  content: Content,
  change: FileChange,
  entries: readonly Reviewed<T>[],
): Promise<Search<T>> {
  const exact = exactMatch(change, entries);
  if (exact || !mayBeMergeOf(change, entries)) return { match: exact, limit: null };
  const isNew = change.old_mode === ABSENT_MODE;
  const [before, after] = await readObjects(content.repo.objects, [change.old_id, change.new_id]);
  const [start, end] = [isNew ? NOTHING : before?.bytes, after?.bytes];
  if (!start || !end) return { match: null, limit: null };

  const shipped: Shipped = { content, change, start, end, limit: null };
  const chain = (await mergedChain(shipped, entries)) ?? (await markedChain(shipped, entries));
  return chain ? { match: { how: "carried", chain }, limit: null } : { match: null, limit: shipped.limit };
}

export async function matchChange<T>(
  content: Content,
  change: FileChange,
  entries: readonly Reviewed<T>[],
): Promise<Match<T> | null> {
  return (await searchMatch(content, change, entries)).match;
}

/** One chain that Git merges into the shipped change, or else several. */
async function mergedChain<T>(
  shipped: Shipped,
  entries: readonly Reviewed<T>[],
): Promise<Reviewed<T>[] | null> {
  const { change, start, end } = shipped;
  const isSeveral = areSeveral(entries);
  const legs = await legsOf(shipped, entries, isSeveral);
  const wanted = lineBalance(start, end);
  const origin = { text: start, mode: change.old_mode, chain: [] };
  for (const leg of legs.filter((one) => mayGive(wanted, [one]))) {
    for await (const reached of merges(shipped, origin, leg))
      if (isShipped(shipped, reached)) return reached.chain;
  }
  return isSeveral && mayGive(wanted, legs) ? composed(shipped, origin, legs) : null;
}

/** An entry whose old text is gone, and whose mark the shipped change has. */
async function markedChain<T>(
  { content: { repo }, change: shipped, start, end }: Shipped,
  entries: readonly Reviewed<T>[],
): Promise<Reviewed<T>[] | null> {
  const marked = entries.filter(
    ({ change, mark }) =>
      mark && change.old_mode === shipped.old_mode && change.new_mode === shipped.new_mode,
  );
  const [marks] = marked.length > 0 ? await marksOf(repo, [{ from: start, to: end }]) : [];
  for (const entry of marked.filter(({ mark }) => mark && marks?.includes(mark)))
    if (!(await repo.objects.describe([entry.change.old_id]))[0]) return [entry];
  return null;
}

function isShipped({ change, end }: Shipped, { text, mode }: Reached<unknown>): boolean {
  return mode === change.new_mode && text.equals(end);
}

/** Every chain whose two ends can be read. A chain from the shipped change's old blob has been tried as it is, so it helps only together with others. */
async function legsOf<T>(
  shipped: Shipped,
  entries: readonly Reviewed<T>[],
  asParts: boolean,
): Promise<Leg<T>[]> {
  const {
    content: { repo },
    start,
    end,
  } = shipped;
  const texts = new Map<string, Buffer | null>();
  const read = async (mode: string, id: string): Promise<Buffer | null> => {
    if (!isRegularFile(mode)) return mode === ABSENT_MODE ? NOTHING : null;
    if (!texts.has(id)) texts.set(id, (await readObjects(repo.objects, [id]))[0]?.bytes ?? null);
    return texts.get(id) ?? null;
  };
  const byStart = byStartState(entries);
  // A start that is gone may be the end of another chain, so those come last.
  const ends = new Set(entries.map(({ change }) => stateAfter(change)));
  const starts = [...byStart].sort(([left], [right]) => Number(ends.has(left)) - Number(ends.has(right)));
  const legs: Leg<T>[] = [];
  for (const [state, [entry]] of starts) {
    const first = entry?.change;
    if (!first || (!asParts && (state === stateBefore(shipped.change) || first.old_mode === ABSENT_MODE)))
      continue;
    const from = await read(first.old_mode, first.old_id);
    for (const chain of from ? chainsFrom(state, byStart).values() : []) {
      const { change: last } = chain.at(-1) as Reviewed<T>;
      if (!from || !isRegularFile(last.new_mode)) continue;
      let to = await read(last.new_mode, last.new_id);
      if (!to) {
        const rebuilt = await recoverBlob(repo, { id: last.new_id, origin: from }, { from: start, to: end });
        if (rebuilt.isCutShort) shipped.limit = REBUILD_LIMIT;
        to = rebuilt.text;
      }
      texts.set(last.new_id, to);
      if (to) legs.push({ chain, first, last, from, to });
    }
  }
  return legs;
}

/** Each clean merge that Git could make of two texts. A side that changed nothing needs none, which suits a binary file too. */
async function* cleanMerges(content: Content, path: string, sides: MergeSides): AsyncGenerator<Buffer> {
  const [ours, base, theirs] = sides;
  if (base.equals(theirs) || base.equals(ours)) return yield base.equals(theirs) ? ours : theirs;
  const { repo } = content;
  const { text, isClean } = await mergeFile(repo, sides);
  if (!text) return;
  if (isClean) yield text;
  const byHistogram = await mergeAsCommits(repo, sides);
  if (byHistogram && !(isClean && byHistogram.equals(text))) yield byHistogram;
  if (isClean || !(await mergesByUnion(content, path))) return;
  // A merge and a rebase put the two sides in opposite orders.
  for (const order of [sides, [theirs, base, ours] satisfies MergeSides])
    yield (await mergeFile(repo, order, ["--union"])).text ?? text;
}

async function* merges<T>(
  { content, change }: Shipped,
  onto: Reached<T>,
  leg: Leg<T>,
): AsyncGenerator<Reached<T>> {
  const { first, last } = leg;
  if ((first.old_mode === ABSENT_MODE) !== (onto.mode === ABSENT_MODE)) return;
  const mode = last.new_mode === first.old_mode ? onto.mode : last.new_mode;
  for await (const text of cleanMerges(content, change.path, [leg.to, leg.from, onto.text]))
    yield { text, mode, chain: [...onto.chain, ...leg.chain] };
}

/** Several reviewed changes, merged one after another. The merge that leaves the fewest lines to explain is tried first. */
async function composed<T>(
  shipped: Shipped,
  origin: Reached<T>,
  legs: readonly Leg<T>[],
): Promise<Reviewed<T>[] | null> {
  const balances = legs.map(({ from, to }) => lineBalance(from, to));
  const tries: { onto: Reached<T>; leg: Leg<T>; left: number }[] = [];
  const seen = new Set<string>();
  const goOnFrom = (onto: Reached<T>): void => {
    const state = onto.mode + sha256(onto.text);
    if (seen.has(state)) return;
    seen.add(state);
    const used = new Set(onto.chain);
    const wanted = lineBalance(onto.text, shipped.end);
    for (const [index, leg] of legs.entries()) {
      if (!leg.chain.some((entry) => used.has(entry)))
        tries.push({ onto, leg, left: linesLeft(wanted, balances[index] as LineBalance) });
    }
  };
  goOnFrom(origin);
  for (let budget = legs.length * MERGES_PER_LEG; budget > 0; budget--) {
    const best = tries.sort((one, other) => other.left - one.left).pop();
    if (!best) break;
    for await (const reached of merges(shipped, best.onto, best.leg)) {
      if (isShipped(shipped, reached)) return reached.chain;
      goOnFrom(reached);
    }
  }
  if (tries.length > 0) shipped.limit = MERGE_LIMIT;
  return null;
}

/** Whether a change brings along the lines of a reviewed one. Null when a text is gone, and cannot be rebuilt. */
export async function changeBringsLines(
  repo: Repository,
  reviewed: FileChange,
  cited: LineRange | null,
  other: FileChange,
): Promise<boolean | null> {
  if (!isRegularFile(reviewed.new_mode) || !isRegularFile(other.new_mode)) return false;
  const read = async (mode: string, id: string): Promise<Buffer | null> =>
    isRegularFile(mode) ? ((await readObjects(repo.objects, [id]))[0]?.bytes ?? null) : NOTHING;
  const [origin, kept, from, to] = await Promise.all(
    [reviewed, other].flatMap((change) => [
      read(change.old_mode, change.old_id),
      read(change.new_mode, change.new_id),
    ]),
  );
  if (!origin || !from || !to) return null;
  const reviewedText = kept ?? (await recoverBlob(repo, { id: reviewed.new_id, origin }, { from, to })).text;
  return reviewedText && bringsLines({ from: origin, to: reviewedText }, cited, { from, to });
}

/** The same as `holdsChange`, where only a yes matters. Most texts show that they do not hold it without a merge. */
export async function surelyHolds(repo: Repository, blob: string, change: FileChange): Promise<boolean> {
  const [text, from, to] = (await readObjects(repo.objects, [blob, change.old_id, change.new_id])).map(
    (object) => object?.bytes,
  );
  return Boolean(
    text && from && to && hasEdit(text, editOf({ from, to })) && (await holdsChange(repo, blob, change)),
  );
}
