// Which reviewed changes of a file have a line in common with the change that is being judged.

import type { FileChange } from "../../git/diff.js";
import { ABSENT_MODE, isRegularFile } from "../../git/tree.js";
import { groupBy } from "../../util/groups.js";
import type { Edit, Sides } from "../matching/edit.js";
import { editOf, ShippedLines } from "../matching/edit.js";
import type { LostText } from "../matching/recover.js";
import type { ManifestEntry } from "./evidence.js";

/** Where the texts of blobs come from. */
export interface Texts {
  /** Null for a blob that is not here, or is too large to read. */
  read(ids: readonly string[]): Promise<(Buffer | null)[]>;
  rebuild(lost: readonly LostText[], shipped: Sides): Promise<(Buffer | null)[]>;
  marksOf(shipped: Sides): Promise<string[]>;
}

interface Comparing {
  /** The entries in which to look for the earlier links of a chain. */
  among: readonly ManifestEntry[];
  /** Whether to rebuild an entry's text from the shipped change, if it is gone. */
  isWorthRebuilding(entry: ManifestEntry): boolean;
  mayBeRewrapped: boolean;
}

const NO_TEXT = Buffer.alloc(0);
/** The edit of a deletion, a link or a submodule, which nothing rules out. */
const NO_LINES: Edit = { introduced: [], dropped: [] };

function hasLines({ old_mode, new_mode }: FileChange): boolean {
  return isRegularFile(new_mode) && (isRegularFile(old_mode) || old_mode === ABSENT_MODE);
}

export class Edits {
  private readonly known = new Map<string, Edit>();
  /** The entries whose first text is gone, and whose edit is therefore that of a chain which ends in them. */
  private readonly chained = new Set<string>();
  private readonly turns = new Map<string, Promise<unknown>>();

  constructor(private readonly texts: Texts) {}

  /** Changes to one file take turns, so that a text which one of them rebuilds is known to the next. */
  sharing(shipped: FileChange, entries: readonly ManifestEntry[], how: Comparing): Promise<ManifestEntry[]> {
    if (entries.length === 0) return Promise.resolve([]);
    const found = (this.turns.get(shipped.path) ?? Promise.resolve()).then(() =>
      this.compare(shipped, entries, how),
    );
    this.turns.set(shipped.path, found);
    return found;
  }

  private async compare(
    shipped: FileChange,
    entries: readonly ManifestEntry[],
    how: Comparing,
  ): Promise<ManifestEntry[]> {
    const [from, to] = hasLines(shipped) ? await this.texts.read([shipped.old_id, shipped.new_id]) : [];
    const start = shipped.old_mode === ABSENT_MODE ? NO_TEXT : from;
    if (!start || !to) return entries.filter(({ change }) => !hasLines(change));

    const sides = { from: start, to };
    await this.learn(entries, sides, how);
    const lines = new ShippedLines(sides);
    const marksIn = ({ file }: ManifestEntry): string[] => file.indexed?.outline?.marks ?? [];
    const marks = entries.some((entry) => marksIn(entry).length > 0) ? await this.texts.marksOf(sides) : [];
    const found = entries.filter((entry) => {
      if (marksIn(entry).some((mark) => marks.includes(mark))) return true;
      const edit = hasLines(entry.change) ? this.known.get(entry.blobs) : NO_LINES;
      return edit && (how.mayBeRewrapped ? lines.mayHoldRewrapped(edit) : lines.mayHold(edit));
    });
    return [...new Set([...found, ...found.flatMap((entry) => this.linksNeededBy(entry, lines, how.among))])];
  }

  /**
   * The earlier links that a chain needs although they share no line with the shipped change. Say review 1 added a line
   * `x = 2`, and review 2 made that `x = 3`. Only `x = 3` ships, but review 2 cannot be merged without review 1. So this
   * walks back from `last`, to a link that drops only lines which the shipped change starts from.
   */
  private linksNeededBy(
    last: ManifestEntry,
    lines: ShippedLines,
    among: readonly ManifestEntry[],
  ): ManifestEntry[] {
    const canStart = (entry: ManifestEntry): boolean =>
      !this.chained.has(entry.blobs) &&
      (this.known.get(entry.blobs)?.dropped ?? []).every((line) => lines.before.has(line));
    if (canStart(last)) return [];
    const byResult = groupBy(among, ({ change }) => change.new_id);
    // By each link reached, the one after it. Its keys are also the queue of the search.
    const following = new Map<ManifestEntry, ManifestEntry | null>([[last, null]]);
    const needed: ManifestEntry[] = [];
    for (const link of following.keys()) {
      if (link !== last && canStart(link))
        for (let next: ManifestEntry | null | undefined = link; next; next = following.get(next))
          needed.push(next);
      else
        for (const earlier of byResult.get(link.change.old_id) ?? [])
          if (!following.has(earlier)) following.set(earlier, link);
    }
    return needed;
  }

  /** The text that an entry starts from, or else the nearest that is here on a chain which leads to it. */
  private async originOf(entry: ManifestEntry, among: readonly ManifestEntry[]): Promise<Buffer | null> {
    const links = new Set([entry]);
    for (const link of links) {
      const [text] =
        link.change.old_mode === ABSENT_MODE ? [NO_TEXT] : await this.texts.read([link.change.old_id]);
      if (text) return text;
      this.chained.add(entry.blobs);
      for (const earlier of among.filter(({ change }) => change.new_id === link.change.old_id))
        links.add(earlier);
    }
    return null;
  }

  private async learn(entries: readonly ManifestEntry[], shipped: Sides, how: Comparing): Promise<void> {
    const unknown = entries.filter((entry) => hasLines(entry.change) && !this.known.has(entry.blobs));
    const [origins, ends] = await Promise.all([
      Promise.all(unknown.map((entry) => this.originOf(entry, how.among))),
      this.texts.read(unknown.map(({ change }) => change.new_id)),
    ]);
    const lost: (LostText & { entry: ManifestEntry })[] = [];
    for (const [at, entry] of unknown.entries()) {
      const [from, to] = [origins[at], ends[at]];
      if (from && to) this.known.set(entry.blobs, editOf({ from, to }));
      else if (from && how.isWorthRebuilding(entry))
        lost.push({ id: entry.change.new_id, origin: from, entry });
    }
    const rebuilt = lost.length > 0 ? await this.texts.rebuild(lost, shipped) : [];
    for (const [at, { entry, origin: from }] of lost.entries()) {
      const to = rebuilt[at];
      if (to) this.known.set(entry.blobs, editOf({ from, to }));
    }
  }
}
