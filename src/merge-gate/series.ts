// After a rebase merge or a fast-forward, one reviewed change lands as a series of commits.

import { commitMark, MOST_COMMITS_LISTED } from "../facts/branch.js";
import type { RecordGroup } from "../facts/gate-records.js";
import type { FileChange } from "../git/diff.js";
import type { Landing } from "../git/history.js";
import type { RecordFile } from "../ledger/read/store.js";
import { parseRecordName } from "../record/name.js";
import { stateAfter, stateBefore } from "../snapshot/chain.js";
import { groupBy } from "../support/groups.js";

export const LONGEST_SERIES = 50;

/** Git takes less than this for one commit of a rebase. */
const REBASE_STEP_MS = 1000;

/** The first and the last commit of a series, by their places on the first-parent line. */
export type Span = [first: number, last: number];

/** The first-parent commits of a period, with what each changed. */
export class Landings {
  readonly marks: string[];
  private readonly byPath: Map<string, FileChange[]>;
  private readonly places = new Map<string, number>();
  /** By blob, the commit that adds a record. */
  private readonly arrivals = new Map<string, number>();

  constructor(
    readonly commits: readonly Landing[],
    readonly diffs: readonly FileChange[][],
    readonly isLedgerPath: (path: string) => boolean,
  ) {
    this.marks = commits.map(commitMark);
    this.byPath = groupBy(diffs.flat(), ({ path }) => path);
    for (const [place, { id, parents }] of commits.entries()) {
      for (const commit of [id, ...parents.slice(1)]) this.places.set(commit, place);
      for (const { path, new_id } of this.changesAt(place))
        if (parseRecordName(path) && !this.arrivals.has(new_id)) this.arrivals.set(new_id, place);
    }
  }

  get paths(): Set<string> {
    return new Set(this.byPath.keys());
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
    const series = this.byPath.get(change.path) ?? [];
    return series[series.indexOf(change) + 1]?.new_id === change.old_id;
  }

  /** The unbroken runs of a file's changes that one is part of. A run that comes back to a state covers nothing. */
  runsAround(change: FileChange): FileChange[] {
    const series = this.byPath.get(change.path) ?? [];
    const at = series.indexOf(change);
    const wider: FileChange[] = [];
    for (let first = at; first >= Math.max(at - LONGEST_SERIES, 0); first--) {
      const states = new Set([series[first]?.old_id]);
      for (const [offset, last] of series.slice(first, at + LONGEST_SERIES).entries()) {
        if (states.has(last.new_id)) break;
        states.add(last.new_id);
        const start = series[first] ?? change;
        if (first + offset >= at && offset > 0)
          wider.push({ ...last, old_id: start.old_id, old_mode: start.old_mode });
      }
    }
    return wider;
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
  spansOf(group: RecordGroup, place: number): Span[] {
    const lists = group.map(({ record }) => record?.annex?.commits ?? []);
    const listed = new Set(lists.flat());
    const isOwn = (at: number): boolean =>
      listed.has(this.marks[at] ?? "") || (at >= 0 && this.isBookkeeping(at));
    let [first, last] = [place, place];
    while (isOwn(first - 1) && place - first < MOST_COMMITS_LISTED) first--;
    while (isOwn(last + 1) && last - place < MOST_COMMITS_LISTED) last++;
    // Commits of one second and one subject have one mark, so more of them than were listed are not all the goal's.
    const times = (marks: readonly string[], mark: string): number =>
      marks.filter((other) => other === mark).length;
    const found = this.marks.slice(first, last + 1);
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
