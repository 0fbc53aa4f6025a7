/**
 * On the default branch itself, the change is what has not been pushed or reviewed yet.
 *
 * Say main has the commits c1, which is pushed, c2, which a review passed, and c3. A new review reads c3. Had c2 been
 * blocked, its goal would go on from c1, and `check` would fail until the blocker ended, even after a push.
 */

import type { FileChange } from "../../git/diff.js";
import { diffTrees } from "../../git/diff.js";
import type { LandedCommit } from "../../git/history.js";
import { diffLandedCommits, firstParents } from "../../git/history.js";
import { contains, fullRefName, mergeBase, shortRefName, symbolicTarget } from "../../git/refs.js";
import type { Repository } from "../../git/repository.js";
import { TreeReader } from "../../git/tree.js";
import { uncommittedWork } from "../../git/uncommitted.js";
import type { Ledger } from "../../ledger/ledger.js";
import { branchName } from "../../ledger/ledger.js";
import { newestOnContent } from "../../ledger/lineage.js";
import { indexLedger, readLineages, trackingRef, upstreamOf } from "../../ledger/read/find.js";
import type { RecordFile } from "../../ledger/read/store.js";
import { prefixOf, type RecordFileSet } from "../../ledger/read/store.js";
import type { Base } from "../../ledger/snapshot/base.js";
import { existingBases } from "../../ledger/snapshot/base.js";
import { isAdvice } from "../../ledger/trust.js";
import { parseRecordName } from "../../records/name.js";
import type { RecordOutline } from "../../records/outline.js";
import { blobOf } from "../../records/outline.js";
import type { LedgerRecord } from "../../records/record.js";
import { isLedgerPath } from "../../settings/layout.js";
import { policyOf } from "../../settings/policy.js";
import { SETTINGS_FILE } from "../../settings/settings.js";
import { groupBy } from "../../util/groups.js";
import { compareUtf8 } from "../../util/paths.js";
import { sameChange, stateAfter, stateIn } from "../matching/chain.js";
import { versionIn } from "../rules/compare.js";
import { judge } from "../rules/judge.js";
import { NO_FACTS } from "./git-facts.js";
import { plainName } from "./parent-branch.js";
import type { WorkBase } from "./work-base.js";

const COMMITS_AT_ONCE = 64;

export async function isOnDefaultBranch(ledger: Ledger, { name, isBranch }: Base): Promise<boolean> {
  const target = name === "origin/HEAD" ? await symbolicTarget(ledger.repo, `refs/remotes/${name}`) : name;
  return isBranch && plainName(ledger, target ?? name) === branchName(ledger);
}

/** The default branch's copy on a remote, if it has one. */
async function pushedCopy(ledger: Ledger, defaultBase: Base): Promise<Base | undefined> {
  if (fullRefName(defaultBase.name) !== ledger.branch) return defaultBase;
  const upstream = upstreamOf(await ledger.repo.config(), ledger.branch);
  return (
    await existingBases(
      ledger.repo,
      upstream ? [shortRefName(trackingRef(upstream.remote, upstream.ref))] : [],
    )
  )[0];
}

function atCommit(commit: string): Base {
  return { name: commit, commit, isBranch: false };
}

/** The last commit before the settings came. One that brings nothing but the tool's set-up is itself taken as given. */
async function beforeAdoption({ repo }: Ledger, head: string): Promise<string | undefined> {
  const adding = ["rev-list", "--first-parent", "--reverse", head, "--", SETTINGS_FILE];
  const [id] = await repo.git.fields(adding, "\n");
  const parent = id && (await repo.objects.resolveCommit(`${id}^`));
  if (!id || !parent) return id;
  const isSetUp = ({ path }: FileChange): boolean =>
    /review-report|^\.(?:gitattributes|prettierignore)$/.test(path);
  return (await diffTrees(repo, parent, id)).every(isSetUp) ? id : parent;
}

/** One file of a passing review, and the commit that the review starts from. */
interface ReviewedFrom {
  base: string | null;
  change: FileChange;
}

/** Whether a commit only goes back to a text that passed before, as a revert does. Those reviews were not of it. */
async function isReturn(
  repo: Repository,
  commit: string,
  made: FileChange,
  reviews: readonly ReviewedFrom[],
): Promise<boolean> {
  for (const { base, change } of reviews) {
    if (sameChange(change, made) || !base || !(await contains(repo, commit, base))) return false;
    const between = ["log", "--first-parent", "-1", "--format=%H", `--find-object=${blobOf(change)}`];
    const path = `:(literal)${made.path}`;
    if ((await repo.git.fields([...between, `${base}..${commit}^`, "--", path], "\n")).length === 0)
      return false;
  }
  return true;
}

/** The newest commit after `after` that leaves only content which some record has passed, and one of its changes. */
async function lastReviewed(
  { repo, settings }: Ledger,
  outlines: readonly RecordOutline[],
  head: string,
  after: string | undefined,
): Promise<{ id: string; change: FileChange } | undefined> {
  const passing = outlines.filter(({ gravest }) => gravest !== "blocker");
  const passed = groupBy(
    passing.flatMap(({ base, changes }) => changes.map((change) => ({ base, change }))),
    ({ change }) => change.path + stateAfter(change),
  );
  const reviewsOf = (change: FileChange): ReviewedFrom[] =>
    passed.get(change.path + stateAfter(change)) ?? [];
  const commits = passed.size > 0 ? (await firstParents(repo, head, after ?? null)).reverse() : [];
  for (let start = 0; start < commits.length; start += COMMITS_AT_ONCE) {
    const batch = commits.slice(start, start + COMMITS_AT_ONCE);
    const reviewed = new Map<LandedCommit, FileChange[]>();
    await diffLandedCommits(repo, batch, (changes, commit) => {
      const work = changes.filter(({ path }) => !isLedgerPath(settings, path));
      if (work.length > 0 && work.every((change) => reviewsOf(change).length > 0)) reviewed.set(commit, work);
    });
    for (const commit of batch) {
      const [first] = reviewed.get(commit) ?? [];
      if (first && !(await isReturn(repo, commit.id, first, reviewsOf(first))))
        return { id: commit.id, change: first };
    }
  }
  return undefined;
}

/** A goal that began on this branch, as its newest record has it. */
interface OwnGoal {
  goal: string;
  from: string;
  record: LedgerRecord;
  passes: boolean;
}

/** The newest of them, and any other whose last word is a blocker. The oldest comes first. */
async function goalsBegunHere(ledger: Ledger, index: RecordFileSet): Promise<OwnGoal[]> {
  const stampOf = (files: readonly RecordFile[]): string =>
    files
      .map(({ path }) => parseRecordName(path)?.reviewedAt ?? "")
      .sort()
      .at(-1) ?? "";
  const takenOver = new Set(index.files().flatMap(({ indexed }) => indexed?.outline?.answers ?? []));
  const own = [...index.byLineage().values()]
    .filter(
      (files) =>
        !takenOver.has(prefixOf(files)) &&
        files.some(({ indexed }) => indexed?.outline?.branch === branchName(ledger)),
    )
    .sort((one, other) => compareUtf8(stampOf(one), stampOf(other)));
  const newest = stampOf(own.at(-1) ?? []);
  const worthReading = own.filter(
    (files) =>
      stampOf(files) === newest || files.some(({ indexed }) => indexed?.outline?.gravest === "blocker"),
  );
  return (await readLineages(ledger, worthReading)).flatMap((lineage): OwnGoal[] => {
    const last = newestOnContent(lineage);
    const from = last && versionIn(last.record).from;
    if (!last || !from || isAdvice(lineage)) return [];
    const { verdicts } = judge({
      lineages: [lineage],
      about: [lineage],
      policy: policyOf(ledger.settings),
      facts: NO_FACTS,
      verdictsOnly: true,
    });
    return [
      { goal: last.record.subject, from, record: last.record, passes: verdicts.get(last)?.passes ?? false },
    ];
  });
}

/** Whether a commit has any file as a record saw it. */
async function hasAnyOf({ repo }: Ledger, commit: string, record: LedgerRecord): Promise<boolean> {
  const trees = new TreeReader(repo.objects);
  for (const change of versionIn(record).byPath.values())
    if (stateIn(await trees.find(await trees.rootOf(commit), change.path), change) === stateAfter(change))
      return true;
  return false;
}

/** With no remote, review or settings to go by, it is the last commit, unless there is uncommitted work. */
async function lastCommitOnly({ repo }: Ledger, head: string): Promise<string> {
  const isDirty = repo.layout.root !== null && (await uncommittedWork(repo)).length > 0;
  return (!isDirty && (await repo.objects.resolveCommit(`${head}^`))) || head;
}

export async function workOnDefaultBranch(
  ledger: Ledger,
  defaultBase: Base,
  head: string,
): Promise<WorkBase> {
  const { repo, settings } = ledger;
  const pushed = await pushedCopy(ledger, defaultBase);
  const [index, given] = await Promise.all([
    indexLedger(ledger),
    pushed?.commit
      ? mergeBase(repo, pushed.commit, head).then((from) => from ?? undefined)
      : beforeAdoption(ledger, head),
  ]);
  const outlines = index.files().flatMap(({ indexed }) => indexed?.outline ?? []);
  const [reviewed, begun] = await Promise.all([
    lastReviewed(ledger, outlines, head, given),
    goalsBegunHere(ledger, index),
  ]);
  const goals: OwnGoal[] = [];
  for (const one of begun) if (await contains(repo, head, one.from)) goals.push(one);
  const known = reviewed?.id ?? given ?? goals.at(-1)?.from;
  const start = known ?? (await lastCommitOnly(ledger, head));

  // A push, or a review of later work, must not put a blocker out of sight.
  for (const { goal, from, record, passes } of goals) {
    if (passes || from === start || !(await contains(repo, start, from))) continue;
    if (!(await hasAnyOf(ledger, start, record))) continue;
    // The fix of a pushed blocker is judged as a push of its own, so that is what its review must read.
    const isPushed = pushed && given && (await hasAnyOf(ledger, given, record));
    const since = isPushed ? await diffTrees(repo, given, head) : [];
    const base = since.some(({ path }) => versionIn(record).byPath.has(path)) ? pushed : atCommit(from);
    return { base, goals: atCommit(from), gate: atCommit(from), keeps: goal };
  }

  const base = pushed && start === given ? pushed : atCommit(start);
  const isGuess = known === undefined && start !== head;
  // Until there is further work, the goal that has just passed is still the branch's.
  const last = goals.findLast(({ record }) => {
    const seen = reviewed && versionIn(record).byPath.get(reviewed.change.path);
    return reviewed && seen && stateAfter(seen) === stateAfter(reviewed.change);
  });
  const isIdle =
    last && (await diffTrees(repo, start, head)).every(({ path }) => isLedgerPath(settings, path));
  const ofGoals = last && isIdle ? atCommit(last.from) : base;
  return { base, goals: ofGoals, gate: pushed ?? ofGoals, isGuess };
}
