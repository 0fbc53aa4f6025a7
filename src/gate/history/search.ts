/**
 * History is judged as a merge is. What one commit did to one file is a step, and a step passes when it lies in an
 * interval of commits that, taken as one change, the gate passes for that file.
 *
 * Say a branch took a file from v0 to v1 and then to v2, was reviewed once at v2, and landed by fast-forward. No record
 * has either step, but one leads from v0 to v2, so both steps pass by the interval that holds the two.
 */

import type { FileChange } from "../../git/diff.js";
import type { Policy } from "../../settings/policy.js";
import { trustsTheSame } from "../../settings/policy.js";
import { remember } from "../../util/groups.js";
import type { CheckedRecord } from "../checked.js";
import type { Gate, GateResult } from "../gate.js";
import { stateAfter } from "../matching/chain.js";
import type { GateDecision } from "../rules/blocker-history.js";
import { isPassing } from "../rules/file-status.js";
import type { FileVerdict } from "../rules/file-verdict.js";
import { gatePasses } from "../rules/gate-answer.js";
import type { JudgedFinding } from "../rules/judged-finding.js";
import type { MainLine, Span } from "./main-line.js";
import { asReverted, Reverts } from "./reverts.js";
import { Series } from "./series.js";

/** The gate's answer on one step, without the records' full texts, so that a whole history of them can be kept. */
export interface StepVerdict extends Omit<FileVerdict, "decidedBy" | "approved"> {
  /** Where a rule wants approvals: who gave one, and whether that is enough. */
  approved?: { people: string[]; isEnough: boolean };
  /** The records that decide it, the last one foremost. */
  records: CheckedRecord[];
  /** It is ignored because a later commit of the same series changes it back. */
  isUndone?: boolean;
  /** The commits that it passes together with, when it does not pass alone. */
  interval?: Span;
}

export interface CommitVerdict {
  files: StepVerdict[];
  findings: JudgedFinding[];
  decisions: GateDecision[];
}

/** The answer on an interval. */
interface IntervalVerdict extends Omit<CommitVerdict, "files"> {
  span: Span;
  files: Map<string, StepVerdict>;
  /** It passes as a whole, and some record decides that. */
  passesByRecord: boolean;
}

/** An interval that may pass a step. */
interface JudgedInterval {
  by: IntervalVerdict;
  /** The places of the file's steps that must not be another goal's work. A series may start from another goal's, as a stack does. */
  placesToCheck: number[];
}

/** Two steps of one file, by their indexes among its changes. */
type StepRange = [first: number, last: number];

export function stepVerdicts({ answer, records }: GateResult): StepVerdict[] {
  const bySha256 = new Map(records.map((record) => [record.sha256, record]));
  return answer.files.map(({ decidedBy, approved, ...file }) => ({
    ...file,
    ...(approved && { approved: { people: approved.people, isEnough: approved.missing.length === 0 } }),
    records: decidedBy.flatMap(({ sha256 }) => bySha256.get(sha256) ?? []),
  }));
}

/** The record that speaks for a step. Where approvals come on top of a review, it is the review. */
export function foremostRecord({ records, approved }: StepVerdict): CheckedRecord | undefined {
  return (approved && records.findLast(({ kind }) => kind !== "approval")) || records.at(-1);
}

/** Lower is better. A file rests on a late record only where none that came in time will do. */
function rankOf({ status, late }: StepVerdict, strict: boolean): number {
  if (isPassing(status, strict)) return late ? 1 : 0;
  return isPassing(status, false) ? 2 : 3;
}

/** The newer answer speaks for each goal that it knows. */
function byGoal<T extends { goal: string }>(newer: readonly T[], older: readonly T[]): T[] {
  const known = new Set(newer.map(({ goal }) => goal));
  return [...newer, ...older.filter(({ goal }) => !known.has(goal))];
}

export class HistorySearch {
  readonly reverts: Reverts;
  private readonly series: Series;
  private readonly judged = new Map<string, Promise<IntervalVerdict>>();
  private readonly reviewedRanges = new Map<
    string,
    { matched: StepRange[]; endsWithUnknownStart: number[] }
  >();
  private readonly failingRanges = new Map<FileChange, Promise<StepRange>>();

  constructor(
    private readonly gate: Gate,
    private readonly line: MainLine,
    /** The policy just before a commit. */
    private readonly policyBefore: (place: number) => Policy,
    private readonly strict: boolean,
  ) {
    this.series = new Series(line, gate.evidence);
    this.reverts = new Reverts(gate, line, this);
  }

  /** Frees the answers that were kept for the commits near by. */
  release(): void {
    this.judged.clear();
  }

  async verdictOn(place: number): Promise<CommitVerdict> {
    const verdict = await this.byRecords(place);
    if (verdict.files.every(({ status }) => isPassing(status, false))) return verdict;
    for (const span of await this.reverts.spansAround(place)) {
      const [policy, { files }] = [this.policyBefore(span[0]), await this.judgeOver(span, place)];
      if ([...files.values()].some(({ blockedBy }) => blockedBy)) continue;
      if (!(await this.reverts.isExact(this.line.changeOver(span), span[0], policy))) continue;
      const work = new Set(this.line.workAt(place).map(({ path }) => path));
      const reverted = verdict.files.map((file) => (work.has(file.path) ? asReverted(file, policy) : file));
      return {
        ...verdict,
        files: reverted.map((file) => (file.status === "reverted" ? { ...file, records: [] } : file)),
      };
    }
    return verdict;
  }

  private async byRecords(place: number): Promise<CommitVerdict> {
    const alone = await this.judgeOver([place, place], place);
    const files: StepVerdict[] = [];
    const wider = new Set<IntervalVerdict>();
    for (const step of this.line.changesAt(place)) {
      const { file, by } = await this.bestFor(step, place, alone);
      files.push(file);
      if (by !== alone) wider.add(by);
    }
    if (wider.size === 0) return { files, findings: alone.findings, decisions: alone.decisions };

    const goals = new Set(files.flatMap(({ records }) => records.map(({ goal }) => goal)));
    let findings = alone.findings.filter(({ goal }) => goals.has(goal));
    let { decisions } = alone;
    for (const by of wider) {
      findings = byGoal(by.findings, findings);
      decisions = byGoal(by.decisions, decisions);
    }
    return { files, findings, decisions };
  }

  /** The best verdict that a step gets, alone or in any interval, and the interval that gives it. */
  private async bestFor(
    step: FileChange,
    place: number,
    alone: IntervalVerdict,
  ): Promise<{ file: StepVerdict; by: IntervalVerdict }> {
    const rank = (file: StepVerdict): number => rankOf(file, this.strict);
    let best = { file: alone.files.get(step.path) as StepVerdict, by: alone };
    if (rank(best.file) === 0) return best;

    for await (const { by, placesToCheck } of this.intervalsAround(place, step)) {
      // An interval that lacks the file has changed it and changed it back.
      const file = by.files.get(step.path) ?? (by.passesByRecord ? undone(step) : null);
      if (!file || rank(file) >= rank(best.file)) continue;
      if (await this.isOneDelivery(by, file, placesToCheck))
        best = { file: { ...file, interval: by.span }, by };
      if (rank(best.file) === 0) break;
    }
    return best;
  }

  /** The series that hold the commit, and then the ranges of this file's own steps. */
  private async *intervalsAround(place: number, step: FileChange): AsyncGenerator<JudgedInterval> {
    const { changes, places } = this.line.historyOf(step.path);
    // `place` counts all the commits of the main line, and `at` only those that change this file.
    const at = places.indexOf(place);
    for (const span of this.series.around(place)) {
      const placesToCheck = places.filter((other) => other > place && other <= span[1]);
      yield { by: await this.judgeOver(span, place), placesToCheck };
    }
    if (this.gate.evidence.entriesAtPath(step.path).length === 0) return;

    for await (const [first, last] of this.rangesAround(step, at)) {
      const steps = changes.slice(first, last + 1);
      const { old_id, old_mode } = steps[0] as FileChange;
      // A revert is a change too, so a range that comes back to a state covers nothing.
      const states = new Set([old_mode + old_id, ...steps.map(stateAfter)]);
      const revisitsAState = states.size <= steps.length;
      if (first === last || revisitsAState) continue;
      const net = { ...(steps.at(-1) as FileChange), old_id, old_mode };
      const by = await this.judgeOver([places[first] as number, places[last] as number], place, net);
      // That the settings ignore a file is no reason to take some steps as one.
      if (by.files.get(step.path)?.status !== "ignored")
        yield { by, placesToCheck: places.slice(first, last + 1) };
    }
  }

  /**
   * Whether no step of an interval is another goal's work. Say a direct push is reverted with a review, and a third commit
   * is reviewed too. The three together may equal the third, but that must not cover the push.
   */
  private async isOneDelivery(
    by: IntervalVerdict,
    { path, records }: StepVerdict,
    placesToCheck: readonly number[],
  ): Promise<boolean> {
    const own = records.length > 0 ? records : [...by.files.values()].flatMap((file) => file.records);
    const goals = new Set(
      own.flatMap(({ goal, supersedes }) => [goal, ...supersedes.map((earlier) => earlier.goal)]),
    );
    // A commit that these reviews list is theirs, whoever else has reviewed it.
    const isListed = (place: number): boolean =>
      this.gate.evidence
        .recordsNamingCommit(this.line.fingerprintAt(place))
        .some(({ indexed }) => own.some(({ sha256 }) => sha256 === indexed?.sha256));
    for (const place of placesToCheck.filter((other) => !isListed(other))) {
      const step = await this.asDelivered(place, path);
      const isBlockedOrPassedInTime =
        step.status === "blocked" || (isPassing(step.status, false) && !step.late);
      if (
        isBlockedOrPassedInTime &&
        step.records.length > 0 &&
        !step.records.some(({ goal }) => goals.has(goal))
      )
        return false;
    }
    return true;
  }

  /** A step as it passes alone or in a series, or else as it fails alone. */
  private async asDelivered(place: number, path: string): Promise<StepVerdict> {
    const alone = (await this.judgeOver([place, place], place)).files.get(path) as StepVerdict;
    for (const span of isPassing(alone.status, false) ? [] : this.series.around(place)) {
      const file = (await this.judgeOver(span, place)).files.get(path);
      if (file && isPassing(file.status, false)) return file;
    }
    return alone;
  }

  /** The ranges that a record may have seen as one change. */
  private async *rangesAround(step: FileChange, at: number): AsyncGenerator<StepRange> {
    const { matched, endsWithUnknownStart } = this.rangesOfReviews(step.path);
    yield* matched.filter(([first, last]) => first <= at && at <= last);
    // Where the base had moved on, no record has the range's start, and perhaps none has its end.
    const [first, last] = await this.failingRangeAround(step, at);
    // The step that reaches the reviewed content may pass alone, and so lie just after the failing ones. Shortest first.
    for (const end of endsWithUnknownStart.filter((one) => one >= at && one <= last + 1))
      for (let start = at; start >= first; start--) yield [start, end];
    yield [first, last];
  }

  /** The ranges that lead from a record's old blob to its new one, and the ends of those whose old blob never landed. */
  private rangesOfReviews(path: string): { matched: StepRange[]; endsWithUnknownStart: number[] } {
    let ranges = this.reviewedRanges.get(path);
    if (ranges) return ranges;
    ranges = { matched: [], endsWithUnknownStart: [] };
    const starts = new Map<string, number>();
    for (const [last, step] of this.line.historyOf(path).changes.entries()) {
      starts.set(step.old_id, last);
      const firsts = new Set(
        this.gate.evidence.entriesWithNewBlob(step).map(({ change }) => starts.get(change.old_id)),
      );
      for (const first of firsts) {
        if (first === undefined) ranges.endsWithUnknownStart.push(last);
        else if (first < last) ranges.matched.push([first, last]);
      }
    }
    this.reviewedRanges.set(path, ranges);
    return ranges;
  }

  /** A step, and its neighbours on either side that pass neither alone nor in a series. */
  private failingRangeAround(step: FileChange, at: number): Promise<StepRange> {
    const { changes, places } = this.line.historyOf(step.path);
    const fails = async (index: number): Promise<boolean> => {
      const place = places[index];
      return place !== undefined && !isPassing((await this.asDelivered(place, step.path)).status, false);
    };
    const find = async (): Promise<StepRange> => {
      const range: StepRange = [at, at];
      while (await fails(range[0] - 1)) range[0]--;
      while (await fails(range[1] + 1)) range[1]++;
      // Every step of the range would find the same one, so they share this search.
      if (await fails(at))
        for (const other of changes.slice(range[0], range[1] + 1)) this.failingRanges.set(other, found);
      return range;
    };
    const found: Promise<StepRange> = this.failingRanges.get(step) ?? find();
    return found;
  }

  /** An interval is judged under the policy at its start, as it was before it landed. With `only`, for that one file. */
  private judgeOver(span: Span, place: number, only?: FileChange): Promise<IntervalVerdict> {
    const [atStart, atStep] = [this.policyBefore(span[0]), this.policyBefore(place)];
    // A record must not pass a step by claiming to have begun before a rule came, or before its key was removed.
    const policyPlace = trustsTheSame(atStart, atStep) ? span[0] : place;
    const key = `${span} ${policyPlace} ${only?.path ?? ""}`;
    const judge = async (): Promise<IntervalVerdict> => {
      const asking = { strict: this.strict, needsNoReasons: span[0] < span[1] };
      const change = this.line.changeOver(span, only);
      const gateResult = await this.gate.judge(change, policyPlace === place ? atStep : atStart, asking);
      return {
        span,
        files: new Map(stepVerdicts(gateResult).map((file) => [file.path, file])),
        findings: gateResult.findings,
        decisions: gateResult.answer.decisions,
        passesByRecord: gatePasses(gateResult.answer) && gateResult.records.length > 0,
      };
    };
    return remember(this.judged, key, judge);
  }
}

function undone({ path }: FileChange): StepVerdict {
  return { path, status: "ignored", reason: null, records: [], isUndone: true };
}
