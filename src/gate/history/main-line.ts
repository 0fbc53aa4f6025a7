// The first-parent line of a branch: the commits that have landed on it, and what each did to each file.

import type { FileChange } from "../../git/diff.js";
import type { LandedCommit } from "../../git/history.js";
import { ABSENT_MODE } from "../../git/tree.js";
import type { RecordFile } from "../../ledger/read/store.js";
import { commitFingerprint } from "../../records/commit-fingerprint.js";
import { parseRecordName } from "../../records/name.js";
import { stampToTime, UNDATED } from "../../records/time.js";
import type { GateChange } from "../rules/relations.js";
import { netChanges } from "./landed-work.js";

/** The first and the last of some commits, by their places on the line. */
export type Span = [first: number, last: number];

export function placesIn(span: Span | undefined): number[] {
  return span ? Array.from({ length: span[1] - span[0] + 1 }, (_, offset) => span[0] + offset) : [];
}

/** One file's changes, and the place of each. */
export interface FileSteps {
  changes: FileChange[];
  places: number[];
  /** The places at which the file was added. */
  additions: number[];
}

interface LineEnds {
  /** The commit or the empty tree below the first commit. */
  start: string;
  /** The latest time of the commits below the first. */
  startTime?: number;
  /** The name of the line's end among a record's tips. */
  tip: string;
  /** The commits that were made on top of the last one. */
  beyond: ReadonlySet<string>;
  /** What each commit before the first changed, the oldest first. */
  before?(): Promise<FileChange[][]>;
}

interface RecordPlaces {
  arrival: number | undefined;
  start: number | undefined;
  time: number;
}

const NO_STEPS: FileSteps = { changes: [], places: [], additions: [] };

export class MainLine {
  private readonly fingerprints: string[] = [];
  private readonly nextWork: number[] = [];
  private readonly steps = new Map<string, FileSteps>();
  private readonly places = new Map<string, number>();
  /** By commit, the place of the merge of a branch that ended in it. */
  private readonly merges = new Map<string, number>();
  private readonly ofRecords = new WeakMap<RecordFile, RecordPlaces>();
  /** By blob, the commit that adds a record. */
  private readonly arrivals = new Map<string, number>();

  constructor(
    readonly commits: readonly LandedCommit[],
    private readonly diffs: readonly FileChange[][],
    private readonly ends: LineEnds,
    private readonly isLedgerPath: (path: string) => boolean,
  ) {
    for (const [place, { id, parents }] of commits.entries()) {
      this.places.set(id, place);
      for (const merged of parents.slice(1)) this.merges.set(merged, place);
      for (const change of this.changesAt(place)) this.note(change, place);
      if (this.workAt(place).length === 0) continue;
      while (this.nextWork.length < place) this.nextWork.push(place);
    }
  }

  private note(change: FileChange, place: number): void {
    const { path, old_mode, new_id } = change;
    const steps = this.steps.get(path);
    const isAdded = old_mode === ABSENT_MODE;
    if (steps) {
      steps.changes.push(change);
      steps.places.push(place);
      if (isAdded) steps.additions.push(place);
    } else this.steps.set(path, { changes: [change], places: [place], additions: isAdded ? [place] : [] });
    if (parseRecordName(path) && !this.arrivals.has(new_id)) this.arrivals.set(new_id, place);
  }

  /** When each commit landed. One can be given an earlier date, but cannot land before its parent. */
  landingTimes(): number[] {
    let latest = this.ends.startTime ?? 0;
    return this.commits.map(({ time }) => {
      latest = Math.max(latest, time);
      return latest;
    });
  }

  commitAt(place: number): LandedCommit {
    return this.commits[place] as LandedCommit;
  }

  changesAt(place: number): FileChange[] {
    return this.diffs[place] ?? [];
  }

  fingerprintAt(place: number): string {
    this.fingerprints[place] ??= commitFingerprint(this.commitAt(place));
    return this.fingerprints[place];
  }

  historyOf(path: string): FileSteps {
    return this.steps.get(path) ?? NO_STEPS;
  }

  placeOnLine(commit: string | null | undefined): number | undefined {
    return this.places.get(commit ?? "");
  }

  /** Where a commit landed: itself, or by the merge of a branch that ended in it. */
  placeOf(commit: string | null | undefined): number | undefined {
    return this.placeOnLine(commit) ?? this.merges.get(commit ?? "");
  }

  /** Where a record landed. It is -1 for one that came before the line begins. */
  arrivalOf(file: RecordFile): number | undefined {
    return this.placesOf(file).arrival;
  }

  /** The place of the commit that a record's work starts from. */
  startOf(file: RecordFile): number | undefined {
    return this.placesOf(file).start;
  }

  /** When a record was written, in milliseconds. */
  timeOf(file: RecordFile): number {
    return this.placesOf(file).time;
  }

  private placesOf(file: RecordFile): RecordPlaces {
    let places = this.ofRecords.get(file);
    if (places) return places;
    const { blob, tips, formerTips, indexed } = file;
    const hasLanded = tips.includes(this.ends.tip) || formerTips.includes(this.ends.tip);
    const base = indexed?.outline?.base ?? "";
    places = {
      arrival: this.arrivals.get(blob) ?? (hasLanded ? -1 : undefined),
      start: this.ends.beyond.has(base) ? this.commits.length : this.placeOnLine(base),
      time: stampToTime(parseRecordName(file.path)?.reviewedAt ?? UNDATED),
    };
    this.ofRecords.set(file, places);
    return places;
  }

  /** Whether a record, or the commit that it reviewed, has landed at this place or after it. */
  isOfLandedWork(file: RecordFile, place: number): boolean {
    const outline = file.indexed?.outline;
    const places = [this.arrivalOf(file), this.placeOf(outline?.head), this.placeOf(outline?.landed)];
    return places.some((landedAt) => landedAt !== undefined && landedAt >= place);
  }

  /** What a commit changed outside the ledger. */
  workAt(place: number): FileChange[] {
    return this.workAmong(this.changesAt(place));
  }

  workAmong(changes: readonly FileChange[]): FileChange[] {
    return changes.filter(({ path }) => !this.isLedgerPath(path));
  }

  /** The same for each commit before the line. Only a revert reaches so far back. */
  async workBefore(): Promise<FileChange[][]> {
    return ((await this.ends.before?.()) ?? []).map((changes) => this.workAmong(changes));
  }

  /** The place of the next commit that changes something outside the ledger. */
  nextWorkAfter(place: number): number | undefined {
    return this.nextWork[place];
  }

  /** The changes of the unbroken run of later commits that each touch one of these files, or only the ledger. */
  upcoming(place: number, paths: ReadonlySet<string>): FileChange[] {
    const later: FileChange[] = [];
    for (let next = this.nextWorkAfter(place); next !== undefined; next = this.nextWorkAfter(next)) {
      const own = this.changesAt(next).filter(({ path }) => paths.has(path));
      if (own.length === 0) break;
      later.push(...own);
    }
    return later;
  }

  /** Whether a later commit puts back what a change removes. */
  isPutBack(change: FileChange): boolean {
    const { changes } = this.historyOf(change.path);
    const at = changes.indexOf(change);
    return at >= 0 && changes[at + 1]?.new_id === change.old_id;
  }

  /** What some commits changed in all. */
  private netOf([first, last]: Span): FileChange[] {
    return first === last ? this.changesAt(first) : netChanges(this.diffs.slice(first, last + 1));
  }

  /** Some commits as one change, as `check` would have seen them before they landed. With `only`, just those that touch one file. */
  changeOver(span: Span, only?: FileChange): GateChange {
    const [first, last] = span;
    const fingerprints = new Set<string>();
    const places = only
      ? this.historyOf(only.path).places.filter((place) => place >= first && place <= last)
      : placesIn(span);
    for (const place of places) {
      const { id, parents } = this.commitAt(place);
      for (const fingerprint of [id, this.fingerprintAt(place), ...parents.slice(1)])
        fingerprints.add(fingerprint);
    }
    const arrivalOf = (file: RecordFile): number => this.arrivalOf(file) ?? Number.POSITIVE_INFINITY;
    return {
      from: this.commitAt(first).parent ?? this.ends.start,
      head: this.commitAt(last).id,
      changes: only ? [only] : this.netOf(span),
      fingerprints,
      brings: (file) => arrivalOf(file) >= first && arrivalOf(file) <= last,
      isInBase: (file) => arrivalOf(file) < first,
      isHeld: ({ tips, formerTips }) => tips.length + formerTips.length > 0,
      landed: { line: this, span },
    };
  }
}
