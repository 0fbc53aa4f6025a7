import type { CheckedFile, Gated, MergeGate } from "../facts/merge-gate.js";
import { prefixOf, type RecordGroup, type RecordShelf } from "../facts/record-shelf.js";
import type { FileChange } from "../git/diff.js";
import { authoredCommits, type Landing } from "../git/history.js";
import { emptyTree } from "../git/objects.js";
import { ABSENT_MODE } from "../git/tree.js";
import type { Bearing, GateQuestion } from "../judge/case.js";
import type { Coverage } from "../judge/coverage.js";
import { isPassing } from "../judge/file-status.js";
import { gatePasses } from "../judge/judge.js";
import type { Ledger } from "../ledger/ledger.js";
import type { DecodedMember, Lineage } from "../ledger/lineage.js";
import { readableSettingsAt } from "../ledger/read/agreed-settings.js";
import { isPlainFile } from "../ledger/read/own-files.js";
import { lineagePrefixOf } from "../ledger/read/store.js";
import { parseRecordName } from "../record/name.js";
import { stampToTime } from "../record/time.js";
import { isNavigationPath, isRecordPath } from "../settings/layout.js";
import { SETTINGS_FILE } from "../settings/settings.js";
import { isLate } from "./late.js";
import { type OutlinedGoal, type ReviewedIndex, SPENT_AFTER_MS } from "./reviewed-index.js";
import { type Landings, LONGEST_SERIES, type Span } from "./series.js";

/** A record that is in no commit comes with those of the week after it. */
const OWN_FOR_MS = 7 * 86_400_000;

function mends(own: Coverage, other: Coverage): boolean {
  return !isPassing(own.status, false) && isPassing(other.status, false);
}

/** Takes the better answer for each file. A file that `other` lacks was changed back within the series. */
function withBetter(judged: Gated, other: Gated, isBetter = mends): Gated {
  const theirs = new Map(
    other.answer.files.map((file, index) => [file.path, { file, checked: other.files[index] }]),
  );
  const pairs = judged.answer.files.map((file, index) => {
    const { path } = file;
    const better = theirs.get(path) ?? {
      file: { path, status: "ignored", witnesses: [], reason: null, isUndone: true } satisfies Coverage,
      checked: { path, status: "ignored", record: null, reason: null } satisfies CheckedFile,
    };
    return isBetter(file, better.file) ? better : { file, checked: judged.files[index] };
  });
  const used = new Set(pairs.flatMap(({ file }) => file.witnesses.map(({ sha256 }) => sha256)));
  const records = [...other.records, ...judged.records].filter(({ sha256 }) => used.delete(sha256));
  const goals = new Set(records.map(({ goal }) => goal));
  const known = new Set(other.findings.map(({ goal }) => goal));
  const findings = [
    ...other.findings,
    ...judged.findings.filter(({ goal }) => goals.has(goal) && !known.has(goal)),
  ];
  const story = <T extends { goal: string }>(theirs: readonly T[], own: readonly T[]): T[] => [
    ...theirs,
    ...own.filter(({ goal }) => !theirs.some((one) => one.goal === goal)),
  ];
  const answer = {
    ...judged.answer,
    files: pairs.map(({ file }) => file),
    closed_blockers: story(other.answer.closed_blockers, judged.answer.closed_blockers),
    decisions: story(other.answer.decisions, judged.answer.decisions),
  };
  return { files: pairs.flatMap(({ checked }) => checked ?? []), records, findings, answer };
}

export interface JudgedCommit extends Gated {
  /** The files that pass by a review which was recorded after the commit had landed. */
  late: ReadonlySet<string>;
}

function allIgnored(changes: readonly FileChange[]): JudgedCommit {
  const files = changes.map(
    ({ path }): Coverage => ({ path, status: "ignored", witnesses: [], reason: null }),
  );
  return {
    files: files.map(({ path, status, reason }) => ({ path, status, record: null, reason })),
    records: [],
    findings: [],
    answer: {
      files,
      bars: [],
      obstacles: [],
      namesakes: [],
      unpushed: [],
      closed_blockers: [],
      decisions: [],
    },
    late: new Set(),
  };
}

/** Puts each landed commit before the judge: alone, and where that fails, as a part of its series. */
export class CommitJudge {
  constructor(
    private readonly ledger: Ledger,
    private readonly landings: Landings,
    private readonly reviewed: ReviewedIndex,
    private readonly shelf: RecordShelf,
  ) {}

  /** A file rests on a late record only where none that came in time will do. */
  async judge(gate: MergeGate, place: number, strict: boolean): Promise<JudgedCommit> {
    const changes = this.landings.changesAt(place);
    if (changes.every((change) => this.isRoutine(gate, change))) return allIgnored(changes);
    const lateIn = ({ status, witnesses }: Coverage): DecodedMember[] =>
      isPassing(status, false) ? witnesses.filter((member) => isLate(this.landings, place, member)) : [];
    const isInTime = (own: Coverage, other: Coverage): boolean =>
      lateIn(own).length > 0 && lateIn(other).length === 0 && isPassing(other.status, strict);
    const tooLate = new Set<string>();
    let judged = await this.judgeInSeries(gate, place, tooLate);
    for (let last = judged; ; ) {
      const found = last.answer.files
        .flatMap(lateIn)
        .filter(({ lineagePrefix }) => !tooLate.has(lineagePrefix));
      if (found.length === 0) break;
      for (const { lineagePrefix } of found) tooLate.add(lineagePrefix);
      last = await this.judgeInSeries(gate, place, tooLate);
      judged = withBetter(judged, last, isInTime);
    }
    const late = judged.answer.files.filter((file) => lateIn(file).length > 0);
    return Object.assign(judged, { late: new Set(late.map(({ path }) => path)) });
  }

  private async judgeInSeries(gate: MergeGate, place: number, leftOut: ReadonlySet<string>): Promise<Gated> {
    const { landings, reviewed } = this;
    const ask = (span: Span, changes: FileChange[], others: OutlinedGoal[] = []): Promise<Gated> =>
      this.ask(gate, span, changes, others, leftOut);
    const timeAt = (at: number): number => (landings.commits[at] as Landing).time;
    const underWay = ([first, last]: Span, changes: readonly FileChange[]): OutlinedGoal[] =>
      changes.flatMap(({ path }) => reviewed.underWay(path, first, timeAt(last)));
    const alone: Span = [place, place];
    const changes = landings.changesAt(place);
    let judged = await ask(alone, changes);
    if (gatePasses(judged.answer)) return judged;

    const tried = new Set([...this.sameAs(changes), ...reviewed.cameWith(alone)]);
    const others = underWay(alone, changes);
    if (others.some((goal) => !tried.has(goal))) judged = await ask(alone, changes, others);

    for (const span of this.spansAround(place)) {
      if (gatePasses(judged.answer)) return judged;
      const net = landings.netOf(span);
      const whole = await ask(span, net, underWay(span, net));
      // A series that leaves nothing reviewed behind is no delivery.
      if (gatePasses(whole.answer) && whole.records.length > 0) judged = withBetter(judged, whole);
    }
    const isFailing = (index: number): boolean => !isPassing(judged.files[index]?.status ?? "ignored", false);
    const startsOf = (last: FileChange): string[] => reviewed.sightingsOf(last).map(({ before }) => before);
    for (const [index, change] of changes.entries())
      for (const wider of isFailing(index) ? landings.runsAround(change, startsOf) : [])
        if (isFailing(index)) judged = withBetter(judged, await ask(alone, changes.with(index, wider)));

    // No further review gets a file past an open blocker.
    const unseen = changes.filter((_change, index) => isFailing(index) && !judged.answer.files[index]?.bars);
    for (const goal of others) tried.add(goal);
    const settled = unseen.flatMap(({ path }) => reviewed.nearest(path, timeAt(place)));
    if (settled.every((goal) => tried.has(goal))) return judged;
    const isTold = (own: Coverage, other: Coverage): boolean =>
      mends(own, other) || (!isPassing(own.status, false) && other.status === "blocked");
    return withBetter(judged, await ask(alone, changes, [...settled, ...others]), isTold);
  }

  /** The series that hold a commit, the shortest first. */
  private spansAround(place: number): Span[] {
    const spans = new Map<string, Span>();
    for (let at = place; at >= Math.max(place - LONGEST_SERIES, 0) && spans.size === 0; at--) {
      for (const { lists } of this.reviewed.listing(at))
        for (const span of this.landings.spansOf(lists, at))
          if (span[1] >= place && span[1] > span[0]) spans.set(`${span}`, span);
    }
    const rebased = this.landings.rebasedWith(place);
    if (rebased[1] > rebased[0]) spans.set(`${rebased}`, rebased);
    return [...spans.values()].sort((left, right) => left[1] - left[0] - (right[1] - right[0]));
  }

  private sameAs(changes: readonly FileChange[]): OutlinedGoal[] {
    return changes.flatMap((change) => this.reviewed.sightingsOf(change).map(({ goal }) => goal));
  }

  /** Goes by the goals that reviewed these very blobs, those that came with them or whose records change, and any `others`. */
  private async ask(
    gate: MergeGate,
    span: Span,
    changes: FileChange[],
    others: readonly OutlinedGoal[],
    leftOut: ReadonlySet<string>,
  ): Promise<Gated> {
    const {
      landings,
      ledger: { repo },
    } = this;
    const [first, last] = span;
    const [start, end] = [landings.commits[first], landings.commits[last]] as [Landing, Landing];
    const own = new Set(this.reviewed.cameWith(span).map(({ prefix }) => prefix));
    const found = [...others, ...this.sameAs(changes)].map(({ prefix }) => prefix);
    const touched = changes.flatMap(({ path }) => lineagePrefixOf(path) || []);
    const groups = await this.shelf.take(
      [...found, ...own, ...touched].filter((prefix) => !leftOut.has(prefix)),
    );

    const ageOf = ({ record }: DecodedMember): number => end.time - stampToTime(record.reviewedAt);
    const isLoose = (member: DecodedMember): boolean =>
      landings.arrivalOf(member) === undefined && ageOf(member) >= 0 && ageOf(member) <= OWN_FOR_MS;
    const bearing = ({ records }: Lineage): Bearing =>
      own.has(prefixOf(records)) || records.some(isLoose)
        ? "own"
        : records.some((member) => ageOf(member) <= SPENT_AFTER_MS)
          ? "near"
          : "spent";
    // Many branches start from one version of a file. A ledger branch does not tell which of them a record is of.
    const mayBeOwn = (member: DecodedMember): boolean =>
      own.has(member.lineagePrefix) ||
      (gate.settings.ref !== null && landings.arrivalOf(member) === undefined);
    const ownFiles = await this.ownFilesAmong(gate, changes, groups, end);

    const from = start.parent ?? emptyTree(repo.layout.format);
    const upcoming = (paths: ReadonlySet<string>): FileChange[] => landings.upcoming(last, paths);
    return gate.judge(
      changes.every(({ path }) => ownFiles.has(path)) ? [] : groups,
      { from, head: end.id, changes, bearing, upcoming },
      {
        ownFiles,
        commits: gate.settings.exempt.length > 0 ? await this.commitsOf(span) : [],
        isEarlierVersion: (entry, by, shipped) =>
          entry.old_id === shipped.old_id && ageOf(by) >= 0 && mayBeOwn(by),
      },
    );
  }

  /** Half of a history may be commits that only add a record and list it. Those leave the judge nothing to decide. */
  private isRoutine({ settings }: MergeGate, change: FileChange): boolean {
    const { path, old_mode, new_id } = change;
    if (!isPlainFile(change)) return false;
    if (isNavigationPath(settings, path)) return true;
    return old_mode === ABSENT_MODE && isRecordPath(settings, path) && this.shelf.isKnownValid(path, new_id);
  }

  private async ownFilesAmong(
    gate: MergeGate,
    changes: readonly FileChange[],
    groups: readonly RecordGroup[],
    end: Landing,
  ): Promise<Set<string>> {
    const { repo } = this.ledger;
    const hasSettings = changes.some(({ path }) => path === SETTINGS_FILE);
    const proposed = hasSettings ? await readableSettingsAt(repo, end.id) : gate.settings;
    const own = await gate.ownFiles(repo, changes, groups, proposed);
    for (const change of changes)
      if (change.new_mode === ABSENT_MODE && parseRecordName(change.path) && this.landings.isPutBack(change))
        own.add(change.path);
    return own;
  }

  /** Whoever makes a merge did not write what it brings. */
  private async commitsOf([first, last]: Span): Promise<GateQuestion["commits"]> {
    const made = Array.from({ length: last - first + 1 }, async (_, offset) => {
      const place = first + offset;
      const { id, parents, author } = this.landings.commits[place] as Landing;
      return parents.length > 1
        ? authoredCommits(this.ledger.repo, [id, `^${parents[0]}`])
        : [{ author, changes: this.landings.changesAt(place) }];
    });
    return (await Promise.all(made)).flat();
  }
}
