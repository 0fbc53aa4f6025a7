// After a rebase merge or a fast-forward, one reviewed change lands as a series of commits.

import { commitMark, MOST_COMMITS_LISTED } from "../facts/branch.js";
import type { FileChange } from "../git/diff.js";
import type { Landing } from "../git/history.js";
import type { RecordFile } from "../ledger/read/store.js";
import { parseRecordName } from "../record/name.js";
import { blobOf } from "../record/outline.js";
import { isLedgerPath } from "../settings/layout.js";
import type { Settings } from "../settings/settings.js";
import { stateAfter, stateBefore } from "../snapshot/chain.js";
import { groupBy } from "../support/groups.js";

export const LONGEST_SERIES = 50;

/** Git takes less than this for one commit of a rebase. */
const REBASE_STEP_MS = 1000;

/** The first and the last commit of a series, by their places on the first-parent line. */
export type Span = [first: number, last: number];

/** One file's changes, and the place of each. */
interface FileSeries {
  changes: FileChange[];
  places: number[];
}

/** The first-parent commits of a period, with what each changed. */
export class Landings {
  private readonly marks: string[] = [];
  private readonly series = new Map<boolean, Map<string, FileSeries>>();
  private readonly places = new Map<string, number>();
  /** By blob, the commit that adds a record. */
  private readonly arrivals = new Map<string, number>();

  constructor(
    readonly commits: readonly Landing[],
    readonly diffs: readonly FileChange[][],
    private readonly settings: Settings,
  ) {
    for (const [place, { id, parents }] of commits.entries()) {
      this.places.set(id, place);
      for (const merged of parents.slice(1)) this.places.set(merged, place);
      for (const { path, new_id } of this.changesAt(place))
        if (parseRecordName(path) && !this.arrivals.has(new_id)) this.arrivals.set(new_id, place);
    }
  }

  private isLedgerPath(path: string): boolean {
    return isLedgerPath(this.settings, path);
  }

  /** Empty where there is no commit. */
  markAt(place: number): string {
    const commit = this.commits[place];
    if (commit) this.marks[place] ??= commitMark(commit);
    return this.marks[place] ?? "";
  }

  changesAt(place: number): FileChange[] {
    return this.diffs[place] ?? [];
  }

  /** Where a commit landed: itself, or by the merge of a branch that ended in it. */
  placeOf(commit: string | undefined): number | undefined {
    return this.places.get(commit ?? "");
  }

  arrivalOf({ blob }: RecordFile): number | undefined {
    return this.arrivals.get(blob);
  }

  /** The first place after `base` at which a file got this blob, or lost it by a deletion. */
  landingOf(path: string, blob: string, base: number): number | undefined {
    const { changes, places } = this.seriesOf(path);
    return places.find((place, index) => place > base && blobOf(changes[index] as FileChange) === blob);
  }

  /** The ledger's own files are most of a history, and are hardly ever asked for. */
  private seriesOf(path: string): FileSeries {
    const isOfLedger = this.isLedgerPath(path);
    let byPath = this.series.get(isOfLedger);
    if (!byPath) {
      byPath = new Map();
      this.series.set(isOfLedger, byPath);
      for (const [place, changes] of this.diffs.entries()) {
        for (const change of changes) {
          if (this.isLedgerPath(change.path) !== isOfLedger) continue;
          const series = byPath.get(change.path) ?? { changes: [], places: [] };
          byPath.set(change.path, series);
          series.changes.push(change);
          series.places.push(place);
        }
      }
    }
    return byPath.get(path) ?? { changes: [], places: [] };
  }

  private isBookkeeping(place: number): boolean {
    return place < this.commits.length && this.changesAt(place).every(({ path }) => this.isLedgerPath(path));
  }

  /** The changes of the unbroken run of later commits that each touch one of these files, or only the ledger. */
  upcoming(place: number, paths: ReadonlySet<string>): FileChange[] {
    const later: FileChange[] = [];
    for (let next = place + 1; next <= place + LONGEST_SERIES; next++) {
      const own = this.changesAt(next).filter(({ path }) => paths.has(path));
      if (own.length === 0 && !this.isBookkeeping(next)) break;
      later.push(...own);
    }
    return later;
  }

  /** Whether a later commit puts back what a change removes. */
  isPutBack(change: FileChange): boolean {
    const series = this.seriesOf(change.path).changes;
    return series[series.indexOf(change) + 1]?.new_id === change.old_id;
  }

  /**
   * The unbroken runs of a file's changes that one is part of, and that a review may have seen as one change: the
   * nearest start first. `startsOf` gives the blobs from which reviews led to a change's own.
   */
  runsAround(change: FileChange, startsOf: (last: FileChange) => string[]): FileChange[] {
    const all = this.seriesOf(change.path).changes;
    const from = Math.max(all.indexOf(change) - LONGEST_SERIES, 0);
    const at = all.indexOf(change, from) - from;
    const series = all.slice(from, from + at + LONGEST_SERIES);
    const runs: Span[] = [];
    const starting = groupBy(series.keys(), (index) => series[index]?.old_id);
    for (let last = at; last < series.length; last++) {
      const known = [...new Set(startsOf(series[last] as FileChange))].map((blob) => starting.get(blob));
      // A review that starts from a version which never landed may be carried by any run.
      for (const first of known.includes(undefined) ? series.keys() : known.flatMap((firsts) => firsts ?? []))
        if (first <= at && first < last) runs.push([first, last]);
    }
    return runs
      .sort((left, right) => right[0] - left[0])
      .flatMap(([first, last]) => {
        const { old_id, old_mode } = series[first] as FileChange;
        const states = new Set([old_id, ...series.slice(first, last + 1).map(({ new_id }) => new_id)]);
        // A run that comes back to a state covers nothing.
        return states.size === last - first + 2
          ? [{ ...(series[last] as FileChange), old_id, old_mode }]
          : [];
      });
  }

  /** The commits that one rebase landed together with this one: each was rewritten, and all at one moment. */
  rebasedWith(place: number): Span {
    const joins = (at: number, neighbour: number): boolean => {
      const [one, other] = [this.commits[at], this.commits[neighbour]];
      const isRewritten = (commit: Landing): boolean =>
        commit.parents.length < 2 && commit.written < commit.time;
      if (!one || !other || Math.abs(at - place) > LONGEST_SERIES) return false;
      return isRewritten(one) && isRewritten(other) && Math.abs(one.time - other.time) <= REBASE_STEP_MS;
    };
    let [first, last] = [place, place];
    while (joins(first - 1, first)) first--;
    while (joins(last + 1, last)) last++;
    return [first, last];
  }

  /** What a series changed in all. */
  netOf([first, last]: Span): FileChange[] {
    const net = new Map<string, FileChange>();
    for (const change of this.diffs.slice(first, last + 1).flat()) {
      const { old_mode, old_id } = net.get(change.path) ?? change;
      net.set(change.path, { ...change, old_mode, old_id });
    }
    return [...net.values()].filter((change) => stateBefore(change) !== stateAfter(change));
  }

  /**
   * The series that a goal's records list, around one of its commits. It may then go on with commits that
   * only go back to a version from within it, so each such end gives a further span.
   */
  spansOf(lists: readonly (readonly string[])[], place: number): Span[] {
    const listed = new Set(lists.flat());
    const isOwn = (at: number): boolean => listed.has(this.markAt(at)) || (at >= 0 && this.isBookkeeping(at));
    let [first, last] = [place, place];
    while (isOwn(first - 1) && place - first < MOST_COMMITS_LISTED) first--;
    while (isOwn(last + 1) && last - place < MOST_COMMITS_LISTED) last++;
    // Commits of one second and one subject have one mark, so more of them than were listed are not all the goal's.
    const times = (marks: readonly string[], mark: string): number =>
      marks.filter((other) => other === mark).length;
    const found = Array.from({ length: last - first + 1 }, (_, offset) => this.markAt(first + offset));
    if ([...listed].some((mark) => lists.every((list) => times(list, mark) < times(found, mark)))) return [];

    const within = this.diffs.slice(first, last + 1).flat();
    const states = new Set(
      within.flatMap((change) => [change.path + stateBefore(change), change.path + stateAfter(change)]),
    );
    const goesBack = (change: FileChange): boolean =>
      this.isLedgerPath(change.path) || states.has(change.path + stateAfter(change));
    const spans: Span[] = [[first, last]];
    for (
      let end = last + 1;
      end < this.commits.length && end <= last + LONGEST_SERIES && this.changesAt(end).every(goesBack);
      end++
    )
      spans.push([first, end]);
    return spans;
  }
}
