/**
 * A change that exactly undoes a landed one needs no review, and its files are `reverted`. It must undo all of that
 * change and nothing else, and must not bring back content that was blocked, or that no reviewer was shown.
 *
 * Say a pull request was squashed into main, and `git revert` of that commit merges cleanly. That passes. Had it landed
 * as two commits under one review, a revert of both would pass, and one of the second alone would not: it would leave
 * the first, which nobody has seen without the second.
 */

import type { FileChange } from "../../git/diff.js";
import { lineagePrefixOf } from "../../ledger/read/store.js";
import { isGateFile } from "../../settings/patterns.js";
import type { Policy } from "../../settings/policy.js";
import { checkedFile } from "../checked.js";
import type { Gate, GateResult } from "../gate.js";
import { reversed, stateAfter } from "../matching/chain.js";
import type { FileStatus } from "../rules/file-status.js";
import { isPassing } from "../rules/file-status.js";
import type { GateChange } from "../rules/relations.js";
import { LandedWork, netChanges } from "./landed-work.js";
import type { Span } from "./main-line.js";
import { type MainLine, placesIn } from "./main-line.js";
import type { CommitVerdict, StepVerdict } from "./search.js";

/** The gate's answers on the commits of a line. */
interface Verdicts {
  verdictOn(place: number): Promise<CommitVerdict>;
}

/**
 * The verdict on a file of an exact revert. The gate's own settings, workflow and pin are always reviewed, and so is a
 * file whose rule asks for someone's word: anyone can revert a fix.
 */
export function asReverted<T extends { path: string; status: FileStatus }>(
  file: T,
  { settings, rules }: Policy,
): T {
  const { reviewers, approvals } = rules.of(file.path);
  const isGuarded = isGateFile(settings, file.path) || reviewers.lists.length + approvals.length > 0;
  const isLetOff = !isPassing(file.status, false) && !isGuarded;
  return isLetOff
    ? { ...file, status: "reverted", reason: null, blockedBy: undefined, needs: undefined }
    : file;
}

export class Reverts {
  /** The line's work with that of the commits before it, and how many those are. */
  private whole: Promise<{ work: LandedWork; offset: number }> | undefined;

  constructor(
    private readonly gate: Gate,
    private readonly line: MainLine,
    private readonly verdicts: Verdicts,
  ) {}

  private landed(): Promise<{ work: LandedWork; offset: number }> {
    this.whole ??= this.line.workBefore().then((earlier) => {
      const own = this.line.commits.map((_commit, place) => this.line.workAt(place));
      return { work: new LandedWork([...earlier, ...own], this.gate.texts), offset: earlier.length };
    });
    return this.whole;
  }

  /** The spans around a commit that may be one revert: itself, and its neighbours if each undoes a commit, as `git revert A..B` writes them. */
  async spansAround(place: number): Promise<Span[]> {
    const { line } = this;
    const undoesOne = async (at: number): Promise<boolean> => this.mayUndo(line.workAt(at), at);
    if (!(await undoesOne(place))) return [];
    const reach = async (step: number): Promise<number[]> => {
      const found = [place];
      for (let at = place + step; line.commits[at]; at += step) {
        if (line.workAt(at).length === 0) continue;
        if (!(await undoesOne(at))) break;
        found.push(at);
      }
      return found;
    };
    const [firsts, lasts] = [await reach(-1), await reach(1)];
    return firsts.flatMap((first) => lasts.map((last): Span => [first, last]));
  }

  /** Whether some changes have the opposite lines of commits before `end`. */
  async mayUndo(changes: readonly FileChange[], end: number): Promise<boolean> {
    const { work, offset } = await this.landed();
    return (await work.spansUndoneBy(changes, offset + end)).length > 0;
  }

  /** Whether a change, which comes after the commits before `end` and has no blocker on it, is an exact revert. */
  async isExact(change: GateChange, end: number, policy: Policy): Promise<boolean> {
    const { work, offset } = await this.landed();
    const changes = this.line.workAmong(change.changes);
    for (const [first, last] of await work.spansUndoneBy(changes, offset + end)) {
      if (!(await this.reverses(change, changes, netChanges(work.commits.slice(first, last + 1))))) continue;
      // An older span with the same lines is no way round what is wrong with this one.
      if (!(await this.isWholeChange(work, offset, [first, last]))) return false;
      const { answer } = await this.gate.judgeWholeFiles(change, policy);
      return answer.files.every(({ status }) => status !== "blocked");
    }
    return false;
  }

  private async reverses(
    change: GateChange,
    changes: readonly FileChange[],
    undone: readonly FileChange[],
  ): Promise<boolean> {
    const wanted = new Map(undone.map((one) => [one.path, reversed(one)]));
    for (const shipped of changes) {
      const edit = wanted.get(shipped.path);
      if (!edit || !(await this.gate.carries(change, shipped, edit))) return false;
    }
    return true;
  }

  /** Whether a span began at content that stood by itself, and no review saw it as a part of something larger. */
  private async isWholeChange(work: LandedWork, offset: number, [first, last]: Span): Promise<boolean> {
    const undone = work.commits.slice(first, last + 1).flat();
    const paths = new Set(undone.map(({ path }) => path));
    const states = new Set(undone.map((one) => one.path + stateAfter(one)));
    const isInside = (place: number): boolean =>
      (place + offset >= first && place + offset <= last) || this.line.workAt(place).length === 0;
    // No record reaches the commits before the line.
    const stepsAt = async (place: number | undefined): Promise<StepVerdict[]> =>
      place === undefined || place < offset ? [] : (await this.verdicts.verdictOn(place - offset)).files;

    for (let place = first; place <= last; place++)
      for (const step of await stepsAt(place)) {
        const isPartOfMore =
          !placesIn(step.interval).every(isInside) ||
          this.reviewedFor(step).some(({ path }) => !paths.has(path));
        if (paths.has(step.path) && isPartOfMore) return false;
      }

    // To undo a revert is to land the first change again, so that must have passed.
    const [original] = await work.spansUndoneBy(netChanges([undone]), first);
    for (const place of placesIn(original)) {
      const isUnjudged = place < offset && work.commits[place]?.length !== 0;
      if (isUnjudged || (await stepsAt(place)).some(({ status }) => !isPassing(status, false))) return false;
    }

    const leansOnSpan = (step: StepVerdict): boolean =>
      placesIn(step.interval).some(
        (place) => place + offset >= first && this.line.workAt(place).length > 0,
      ) || this.reviewedFor(step).some((one) => states.has(one.path + stateAfter(one)));
    for (const path of paths) {
      const step = (await stepsAt(work.lastBefore(first, path))).find((one) => one.path === path);
      // A person may have ended a blocker only because the span mended it.
      if (step && (["blocked", "overridden"].includes(step.status) || leansOnSpan(step))) return false;
    }
    return !(await stepsAt(work.lastBefore(first))).some(leansOnSpan);
  }

  /** All that the records which pass a step have reviewed. */
  private reviewedFor({ status, records }: StepVerdict): FileChange[] {
    return (isPassing(status, false) ? records : []).flatMap(({ path, sha256 }) => {
      const files = this.gate.evidence.filesOf(lineagePrefixOf(path));
      return files.find(({ indexed }) => indexed?.sha256 === sha256)?.indexed?.outline?.changes ?? [];
    });
  }
}

/** The same rule before a merge. `commits` has what each of the branch's changed, and `line` ends where the branch starts. */
export async function withRevert(
  judged: GateResult,
  {
    change,
    commits,
    policy,
  }: { change: GateChange; commits: readonly (readonly FileChange[])[]; policy: Policy },
  { line, reverts }: { line: MainLine; reverts: Reverts },
): Promise<GateResult> {
  const { answer } = judged;
  const end = line.commits.length;
  if (answer.blockedBy.length + answer.brought.length > 0) return judged;
  // A rebase merge lands each commit, and history must then see the same revert.
  const own = commits.map((changes) => line.workAmong(changes)).filter((changes) => changes.length > 0);
  for (const changes of own.length > 1 ? own : []) if (!(await reverts.mayUndo(changes, end))) return judged;
  if (!(await reverts.isExact(change, end, policy))) return judged;

  const work = new Set(line.workAmong(change.changes).map(({ path }) => path));
  const files = answer.files
    .map((file) => (work.has(file.path) ? asReverted(file, policy) : file))
    .map((file) => (file.status === "reverted" ? { ...file, decidedBy: [] } : file));
  const deciding = new Set(files.flatMap(({ decidedBy }) => decidedBy.map(({ sha256 }) => sha256)));
  const records = judged.records.filter(({ sha256 }) => deciding.has(sha256));
  return { ...judged, answer: { ...answer, files }, files: files.map(checkedFile), records };
}
