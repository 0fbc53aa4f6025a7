/**
 * A rebase merge or a fast-forward lands one change as several commits, which are a series.
 *
 * Say a branch had the commits c1 and c2, and its review lists both. On the line, c1 and c2 stand side by side, perhaps
 * with the review's own commit between them, so they are a series. So are commits that one rebase wrote at one moment.
 */

import type { LandedCommit } from "../../git/history.js";
import type { RecordOutline } from "../../records/outline.js";
import { addTo, groupBy } from "../../util/groups.js";
import type { Evidence } from "../evidence/evidence.js";
import { stateAfter, stateBefore } from "../matching/chain.js";
import type { MainLine, Span } from "./main-line.js";

/** Git takes less than this for one commit of a rebase. */
const REBASE_STEP_MS = 1000;

export class Series {
  private byPlace: Map<number, Span[]> | undefined;
  private readonly rebases = new Map<number, Span>();

  constructor(
    private readonly line: MainLine,
    private readonly evidence: Evidence,
  ) {}

  /** The series that hold a commit, the shortest first. */
  around(place: number): Span[] {
    this.byPlace ??= this.findListed();
    const spans = [...(this.byPlace.get(place) ?? []), this.rebasedWith(place)];
    return spans
      .filter(([first, last]) => last > first)
      .sort((one, other) => lengthOf(one) - lengthOf(other));
  }

  private rebasedWith(place: number): Span {
    const { commits } = this.line;
    const isRewritten = ({ parents, written, time }: LandedCommit): boolean =>
      parents.length < 2 && written < time;
    const joinsNext = (at: number): boolean => {
      const [one, next] = [commits[at], commits[at + 1]];
      if (!one || !next) return false;
      return isRewritten(one) && isRewritten(next) && Math.abs(one.time - next.time) <= REBASE_STEP_MS;
    };
    const known = this.rebases.get(place);
    if (known) return known;
    const span: Span = [place, place];
    while (joinsNext(span[0] - 1)) span[0]--;
    while (joinsNext(span[1])) span[1]++;
    for (let at = span[0]; at <= span[1]; at++) this.rebases.set(at, span);
    return span;
  }

  private findListed(): Map<number, Span[]> {
    const { line, evidence } = this;
    const listedAt = new Map<string, number[]>();
    for (const place of line.commits.keys()) {
      const goals = new Set(
        evidence.recordsNamingCommit(line.fingerprintAt(place)).map(({ lineagePrefix }) => lineagePrefix),
      );
      for (const goal of goals) addTo(listedAt, goal, place);
    }

    const spans = new Map<string, Span>();
    for (const [goal, files] of evidence.goals) {
      const outlines = files.flatMap(({ indexed }) => indexed?.outline ?? []);
      const places = listedAt.get(goal) ?? [];
      const ofEachRecord = outlines.map(({ commits }) => {
        const fingerprints = new Set(commits);
        return places.filter((place) => fingerprints.has(line.fingerprintAt(place)));
      });
      const runs = [places, ...ofEachRecord]
        .flatMap((listed) => this.runsAmong(listed))
        .filter((run) => this.isAllListed(run, outlines));
      for (const span of [...runs, ...outlines.flatMap((outline) => this.reviewedCommits(outline))])
        for (const one of this.withUndoings(span)) spans.set(`${one}`, one);
    }

    const byPlace = new Map<number, Span[]>();
    for (const span of spans.values())
      for (let place = span[0]; place <= span[1]; place++) addTo(byPlace, place, span);
    return byPlace;
  }

  /** After a fast-forward, the very commits that a record reviewed are on the line. */
  private reviewedCommits({ base, head }: RecordOutline): Span[] {
    const [before, last] = [this.line.placeOnLine(base), this.line.placeOnLine(head)];
    return before !== undefined && last !== undefined && last > before ? [[before + 1, last]] : [];
  }

  /** The runs of these places that only the ledger's own commits interrupt. */
  private runsAmong(places: readonly number[]): Span[] {
    const runs: Span[] = [];
    for (const place of places) {
      const run = runs.at(-1);
      if (run && (this.line.nextWorkAfter(run[1]) ?? place) >= place) run[1] = place;
      else runs.push([place, place]);
    }
    return runs;
  }

  /** Commits of one second and one subject have one fingerprint, so more of them than were listed are not all the goal's. */
  private isAllListed([first, last]: Span, outlines: readonly RecordOutline[]): boolean {
    const counted = (fingerprints: readonly string[]): Map<string, string[]> =>
      groupBy(fingerprints, (fingerprint) => fingerprint);
    const lists = outlines.map(({ commits }) => counted(commits ?? []));
    const found = counted(
      Array.from({ length: last - first + 1 }, (_, at) => this.line.fingerprintAt(first + at)),
    );
    return [...found].every(([fingerprint, { length }]) => {
      const mostListed = Math.max(...lists.map((list) => list.get(fingerprint)?.length ?? 0));
      return mostListed === 0 || mostListed >= length;
    });
  }

  /** A series may go on with commits that only go back to a version from within it. Each such end gives a further span. */
  private withUndoings(span: Span): Span[] {
    const { line } = this;
    const [first, last] = span;
    const states = new Set<string>();
    for (let place = first; place <= last; place++)
      for (const change of line.changesAt(place))
        states.add(change.path + stateBefore(change)).add(change.path + stateAfter(change));

    const spans = [span];
    for (let end = line.nextWorkAfter(last); end !== undefined; end = line.nextWorkAfter(end)) {
      if (!line.workAt(end).every((change) => states.has(change.path + stateAfter(change)))) break;
      spans.push([first, end]);
    }
    return spans;
  }
}

function lengthOf([first, last]: Span): number {
  return last - first;
}
