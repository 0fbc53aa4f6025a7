/**
 * Finds the landed commits that a change could be the reverse of, without a merge for each.
 *
 * Say a commit replaced the line `a` with `b`. Whatever else has happened to that file since, its revert takes one `b`
 * out and puts one `a` in. So each text gets a number, the sum of its lines' hashes, and a revert changes that by just
 * as much as the commit did, the other way.
 */

import type { FileChange } from "../../git/diff.js";
import { ABSENT_MODE } from "../../git/tree.js";
import { addTo } from "../../util/groups.js";
import type { Texts } from "../evidence/shared-lines.js";
import { stateAfter, stateBefore } from "../matching/chain.js";
import type { Span } from "./main-line.js";

const TEXTS_AT_ONCE = 200;

/** FNV-1a for each line, and their sum in 32 bits. */
function sumOfLines(bytes: Buffer): number {
  const START = 0x811c9dc5;
  let [sum, hash] = [0, START];
  for (const [at, byte] of bytes.entries()) {
    hash = Math.imul(hash ^ byte, 0x01000193);
    if (byte === 10 || at === bytes.length - 1) [sum, hash] = [(sum + hash) | 0, START];
  }
  return sum;
}

/** What some commits changed in all. */
export function netChanges(commits: readonly (readonly FileChange[])[]): FileChange[] {
  const net = new Map<string, FileChange>();
  for (const change of commits.flat()) {
    const { old_mode, old_id } = net.get(change.path) ?? change;
    net.set(change.path, { ...change, old_mode, old_id });
  }
  return [...net.values()].filter((change) => stateBefore(change) !== stateAfter(change));
}

export class LandedWork {
  private readonly placesByPath = new Map<string, number[]>();
  private readonly sums = new Map<string, number>();

  /** `commits` has what each commit changed outside the ledger, the oldest first. */
  constructor(
    readonly commits: readonly (readonly FileChange[])[],
    private readonly texts: Pick<Texts, "read">,
  ) {
    for (const [place, changes] of commits.entries())
      for (const { path } of changes) addTo(this.placesByPath, path, place);
  }

  /** The newest commit before `place` that changed a file, or with none named, any. */
  lastBefore(place: number, path?: string): number | undefined {
    if (path !== undefined) return this.placesByPath.get(path)?.findLast((at) => at < place);
    let at = place - 1;
    while (at >= 0 && this.commits[at]?.length === 0) at--;
    return at < 0 ? undefined : at;
  }

  /** The spans before `end` that change just these files, and by just the opposite lines. The newest come first. */
  async spansUndoneBy(changes: readonly FileChange[], end: number): Promise<Span[]> {
    const runs = this.runsWithin(new Set(changes.map(({ path }) => path)), end);
    if (runs.length === 0) return [];
    await this.learn([...changes, ...runs.flat().flatMap((place) => this.commits[place] ?? [])]);
    const wanted = this.gainOf(changes);
    const spans: Span[] = [];
    for (const run of runs) {
      // By the gain up to just before them, the places at which a span may start.
      const starts = new Map<number, number[]>();
      let gain = 0;
      for (const last of run) {
        addTo(starts, gain, last);
        gain = (gain + this.gainOf(this.commits[last] ?? [])) | 0;
        for (const first of starts.get((gain + wanted) | 0) ?? []) spans.push([first, last]);
      }
    }
    return spans.reverse();
  }

  /** The unbroken runs of commits that change none but these files, and between them all of them. */
  private runsWithin(paths: ReadonlySet<string>, end: number): number[][] {
    const isWithin = (place: number): boolean =>
      place < end && (this.commits[place]?.every(({ path }) => paths.has(path)) ?? false);
    const [rarest = []] = [...paths]
      .map((path) => this.placesByPath.get(path) ?? [])
      .sort((one, other) => one.length - other.length);
    const runs: number[][] = [];
    let next = 0;
    for (const place of rarest) {
      if (place < next || !isWithin(place)) continue;
      for (next = place; isWithin(next - 1); ) next--;
      const run: number[] = [];
      for (; isWithin(next); next++) if (this.commits[next]?.length) run.push(next);
      const changed = new Set(run.flatMap((at) => this.commits[at] ?? []).map(({ path }) => path));
      if (changed.size === paths.size) runs.push(run);
    }
    return runs;
  }

  private gainOf(changes: readonly FileChange[]): number {
    const sumOf = (id: string): number => this.sums.get(id) ?? 0;
    return changes.reduce((gain, { old_id, new_id }) => (gain + sumOf(new_id) - sumOf(old_id)) | 0, 0);
  }

  private async learn(changes: readonly FileChange[]): Promise<void> {
    const sides = changes.flatMap(({ old_mode, old_id, new_mode, new_id }) => [
      ...(old_mode === ABSENT_MODE ? [] : [old_id]),
      ...(new_mode === ABSENT_MODE ? [] : [new_id]),
    ]);
    const unknown = [...new Set(sides)].filter((id) => !this.sums.has(id));
    for (let start = 0; start < unknown.length; start += TEXTS_AT_ONCE) {
      const ids = unknown.slice(start, start + TEXTS_AT_ONCE);
      const texts = await this.texts.read(ids);
      for (const [at, id] of ids.entries()) this.sums.set(id, sumOfLines(texts[at] ?? Buffer.from(id)));
    }
  }
}
