// Which goals may speak of a landed commit. Only those are decoded and put before the judge.

import type { FileChange } from "../git/diff.js";
import { isEmptyFile } from "../judge/versions.js";
import type { RecordFile } from "../ledger/read/store.js";
import { blobOf, type RecordOutline } from "../record/outline.js";
import { stampToTime } from "../record/time.js";
import { appendTo } from "../support/groups.js";
import type { Landings, Span } from "./series.js";

/** What was last touched a quarter of a year before a commit is not what it carries. */
export const SPENT_AFTER_MS = 92 * 86_400_000;
/** Without a limit, each unreviewed commit would be compared with every review that its file has had. */
const MOST_SETTLED_TRIED = 10;

/** A lineage, as far as its records' outlines tell. */
export interface OutlinedGoal {
  prefix: string;
  /** When its newest record was made, and the place at which that came. */
  time: number;
  arrival: number;
  /** The earliest place that one of its reviews starts from; -1 for a commit that is not on the line. */
  base: number;
  /** Each record's commits, by their marks. */
  lists: (readonly string[])[];
}

/** One goal's work on one file. */
interface Work {
  goal: OutlinedGoal;
  /** What its newest record of the file saw, and the place at which that landed. */
  time: number;
  blob: string;
  landed: number;
}

/** A review of a blob, and the blob that the file had before. */
interface Sighting {
  goal: OutlinedGoal;
  before: string;
}

const NEVER = 2 ** 30 - 1;

/** Every new empty file has the same blob, which then says nothing. */
function contentKey(change: FileChange): string {
  return isEmptyFile(change) ? blobOf(change) + change.path : blobOf(change);
}

export class ReviewedIndex {
  private readonly byPath = new Map<string, Work[]>();
  private readonly byContent = new Map<string, Sighting[]>();
  private readonly byMark = new Map<string, OutlinedGoal[]>();
  private readonly byArrival = new Map<number, OutlinedGoal[]>();
  private readonly byWholeFile = new Map<string, string[]>();
  private goal: OutlinedGoal | undefined;

  constructor(private readonly line: Landings) {}

  /** A lineage's records must come together. One that cannot be read has no outline. */
  add(file: RecordFile, outline: RecordOutline | null): void {
    const prefix = file.lineagePrefix;
    if (this.goal?.prefix !== prefix) this.goal = { prefix, time: 0, arrival: NEVER, base: NEVER, lists: [] };
    const { goal, line } = this;
    const arrival = line.arrivalOf(file);
    if (arrival !== undefined) appendTo(this.byArrival, arrival, goal);
    if (!outline) return;

    const time = stampToTime(outline.reviewedAt);
    if (time >= goal.time) [goal.time, goal.arrival] = [time, arrival ?? NEVER];
    goal.base = Math.min(goal.base, line.placeOf(outline.base) ?? -1);
    if (outline.commits.length > 0) goal.lists = goal.lists.concat([outline.commits]);
    for (const mark of outline.commits) appendTo(this.byMark, mark, goal);
    for (const entry of outline.manifest) {
      if ("id" in entry) appendTo(this.byWholeFile, entry.id + entry.path, prefix);
      else this.addChange(goal, time, entry);
    }
  }

  private addChange(goal: OutlinedGoal, time: number, change: FileChange): void {
    appendTo(this.byContent, contentKey(change), { goal, before: change.old_id });
    const work = { goal, time, blob: blobOf(change), landed: -1 };
    const last = this.byPath.get(change.path)?.at(-1);
    if (last?.goal !== goal) appendTo(this.byPath, change.path, work);
    else if (time >= last.time) Object.assign(last, work);
  }

  /** The goals that list a commit, by its place. */
  listing(place: number): OutlinedGoal[] {
    return (this.byMark.size > 0 && this.byMark.get(this.line.markAt(place))) || [];
  }

  /** The goals whose records come with these commits, or list them. */
  cameWith([first, last]: Span): OutlinedGoal[] {
    const goals: OutlinedGoal[] = [];
    for (let at = first; at <= last; at++) goals.push(...(this.byArrival.get(at) ?? []), ...this.listing(at));
    return goals;
  }

  /** The reviews of the very blob that a change leaves. */
  sightingsOf(change: FileChange): Sighting[] {
    return this.byContent.get(contentKey(change)) ?? [];
  }

  /** The lineages with a standalone review of the content that a change leaves. */
  readersOf({ new_id, path }: FileChange): string[] {
    return (this.byWholeFile.size > 0 && this.byWholeFile.get(new_id + path)) || [];
  }

  private recentOn(path: string, time: number): Work[] {
    return this.byPath.get(path)?.filter(({ goal }) => goal.time >= time - SPENT_AFTER_MS) ?? [];
  }

  /** The recent goals on a file that had begun before the commit at `place`, and had not yet landed. */
  underWay(path: string, place: number, time: number): OutlinedGoal[] {
    const isUnderWay = (work: Work): boolean => {
      const { goal } = work;
      if (goal.base >= place || goal.arrival < place) return false;
      if (goal.base < 0 && goal.time > time + SPENT_AFTER_MS) return false;
      if (work.landed < 0) work.landed = this.line.landingOf(path, work.blob, goal.base) ?? NEVER;
      return work.landed >= place;
    };
    return this.recentOn(path, time)
      .filter(isUnderWay)
      .map(({ goal }) => goal);
  }

  /** The recent goals on a file that are nearest in time. One of them may have been reverted, and applied again. */
  nearest(path: string, time: number): OutlinedGoal[] {
    const distance = (work: Work): number => Math.abs(work.time - time);
    const recent = this.recentOn(path, time).sort((left, right) => distance(left) - distance(right));
    return recent.slice(0, MOST_SETTLED_TRIED).map(({ goal }) => goal);
  }
}
