/**
 * Which goal is meant when none is named. A goal belongs to the branch that began it, and ends when it is merged.
 *
 * Say `upper` is cut from `lower`, which has a goal. Until `upper` has a commit of its own it is the same work under
 * another name, and has that goal. From then on it gets its own. Had `lower` been renamed, its goal would have come along.
 */

import type { BranchPast } from "../../gate/read/branch.js";
import { readBranchPast } from "../../gate/read/branch.js";
import { branchesNamed, plainName } from "../../gate/read/parent-branch.js";
import type { CheckoutRange, WorkBase } from "../../gate/read/work-base.js";
import { checkoutRange } from "../../gate/read/work-base.js";
import type { AuthoredCommit } from "../../git/history.js";
import { contains } from "../../git/refs.js";
import type { Repository } from "../../git/repository.js";
import type { Ledger } from "../../ledger/ledger.js";
import { branchName } from "../../ledger/ledger.js";
import type { DestinationOptions } from "../../ledger/write/destination.js";
import { isIntact, listPending, recordIn } from "../../ledger/write/pending.js";
import { commitFingerprint } from "../../records/commit-fingerprint.js";
import type { LedgerRecord } from "../../records/record.js";
import { snapshotOf } from "../../records/record.js";
import { storageOf } from "../../records/registry.js";
import type { Snapshot } from "../../records/snapshot.js";
import { headCommitOf } from "../../records/snapshot.js";
import { isLedgerPath } from "../../settings/layout.js";
import { mention } from "../../util/commands/spell.js";
import { invalidInput, refusal } from "../../util/errors.js";
import { groupBy } from "../../util/groups.js";
import { compareUtf8 } from "../../util/paths.js";
import type { AskedTarget, TargetOptions } from "./asked.js";
import { askedWith, askTarget, namesNoTarget } from "./asked.js";
import { newGoalName } from "./goal-name.js";
import { findGoal, isMerged } from "./judged.js";
import { reviewCommand } from "./next-command.js";
import type { OpenRun } from "./open-run.js";
import { openDeliveries } from "./open-run.js";

/** The goals on a branch, each list with the newest last. */
export interface Progress {
  /** Those that have a record, are unmerged, and that no other has taken over. */
  recorded: string[];
  /** Those with an open run, which may have been left behind by mistake. */
  opened: { goal: string; run: OpenRun }[];
  /** Those of the branches that this one is stacked on. */
  beneath: string[];
  work: WorkBase | undefined;
}

/** Whether a goal is still the work of another branch, and the checkout has gone on from there. */
async function isOfOtherBranch(
  ledger: Ledger,
  range: CheckoutRange,
  past: BranchPast,
  records: readonly LedgerRecord[],
): Promise<boolean> {
  const { repo, settings } = ledger;
  const { head, defaultBase, work } = range;
  const owner = records.at(-1)?.terms.branch;
  const branches = owner && ledger.branch && head ? await branchesNamed(ledger, owner) : [];
  if (branches.some(({ name }) => name === work.base?.name && name !== defaultBase?.name)) return true;
  const listed = new Set(records.flatMap(({ terms }) => terms.commits ?? []));
  const isFurther = (commit: AuthoredCommit): boolean =>
    !listed.has(commitFingerprint(commit)) &&
    commit.changes.some(({ path }) => !isLedgerPath(settings, path));
  if (!head || !past.commits.some(isFurther)) return false;
  for (const { commit } of branches) {
    const hasWork = commit && !(defaultBase?.commit && (await contains(repo, defaultBase.commit, commit)));
    if (hasWork && !(await contains(repo, commit, head))) return true;
  }
  return false;
}

export async function readProgress(
  ledger: Ledger,
  { base, worktree }: TargetOptions = {},
): Promise<Progress> {
  const { repo } = ledger;
  const range = await checkoutRange(ledger, base, { side: "goals", isUncommitted: worktree });
  const past = range && (await readBranchPast(ledger, range));
  const isHere = (snapshot: Snapshot): boolean => {
    const commit = snapshot.mode === "delivery" && headCommitOf(snapshot.normalized_target);
    return commit !== false && (!range || commit === range.head || Boolean(past?.everyCommit.has(commit)));
  };
  const runs = [...openDeliveries(repo)].filter(([, run]) => run.request.head || isHere(run.snapshot));
  const waiting = listPending(repo)
    .filter(isIntact)
    .filter(({ isOwn }) => isOwn)
    .map(recordIn)
    .filter(
      (record) =>
        storageOf(record.kind).followsTarget && (record.terms.request.head || isHere(snapshotOf(record))),
    );
  const records = [...(past?.goals.values() ?? []), waiting]
    .flat()
    .sort((left, right) => compareUtf8(left.reviewedAt, right.reviewedAt));

  const begun = new Set([
    ...runs.map(([goal]) => goal),
    ...waiting.map(({ subject }) => subject),
    range?.work.keeps,
  ]);
  const taken = new Set([
    ...records.flatMap(({ terms }) => terms.supersedes),
    ...runs.flatMap(([, run]) => run.supersedes),
  ]);
  const unmerged = new Map<string, LedgerRecord[]>();
  for (const [goal, own] of [...groupBy(records.toReversed(), ({ subject }) => subject)].reverse())
    if (
      !taken.has(goal) &&
      (begun.has(goal) || !(await isMerged(ledger, await findGoal(ledger, goal), range?.defaultBase)))
    )
      unmerged.set(goal, own.toReversed());

  const isOwn = (own: readonly LedgerRecord[]): boolean =>
    own.some(({ terms }) => terms.branch === branchName(ledger));
  const hasOwn = ledger.branch !== null && [...unmerged.values()].some(isOwn);
  const progress: Progress = { recorded: [], opened: [], beneath: [], work: range?.work };
  for (const [goal, own] of unmerged) {
    const isNamedOtherwise = !isOwn(own) && own.some(({ terms }) => terms.branch !== null);
    const isOthers =
      isNamedOtherwise && (hasOwn || (range && past && (await isOfOtherBranch(ledger, range, past, own))));
    progress[isOthers || (await isBeneath(repo, goal, records)) ? "beneath" : "recorded"].push(goal);
  }
  const keeps = range?.work.keeps;
  if (keeps && !taken.has(keeps)) Object.assign(progress, { recorded: [keeps], beneath: [] });

  // A run that the branch has left behind was given up, if another goal has gone on since.
  const isLive = (goal: string, { snapshot, request, supersedes }: OpenRun): boolean =>
    progress.recorded.length === 0 ||
    progress.recorded.includes(goal) ||
    supersedes.length > 0 ||
    request.head !== undefined ||
    (snapshot.mode === "delivery" && headCommitOf(snapshot.normalized_target) === range?.head);
  const isOfParent = ({ branch }: OpenRun): boolean =>
    Boolean(
      branch &&
        range?.work.base?.isBranch &&
        range.work.base !== range.defaultBase &&
        plainName(ledger, range.work.base.name) === branch,
    );
  progress.opened = runs
    .filter(
      ([goal, run]) =>
        !taken.has(goal) && !progress.beneath.includes(goal) && !isOfParent(run) && isLive(goal, run),
    )
    .map(([goal, run]) => ({ goal, run }))
    .sort(
      (one, other) =>
        Number(!one.run.request.head) - Number(!other.run.request.head) ||
        compareUtf8(one.run.openedAt ?? "", other.run.openedAt ?? ""),
    );
  return progress;
}

/** The goals that have a record, or else those with an open run. */
export async function goalsInProgress(ledger: Ledger, base?: string): Promise<string[]> {
  const { recorded, opened } = await readProgress(ledger, { base });
  return recorded.length > 0 ? recorded : opened.map(({ goal }) => goal);
}

/** Whether another goal on the branch is stacked on this one: its change starts after this one's newest review. */
async function isBeneath(repo: Repository, goal: string, records: readonly LedgerRecord[]): Promise<boolean> {
  const targets = records.flatMap(({ subject, authority: { normalized_target: target } }) =>
    target.kind === "delivery-git-diff" ? [{ subject, target }] : [],
  );
  const own = targets.findLast(({ subject }) => subject === goal)?.target;
  const starts = new Set(
    targets.filter(({ subject }) => subject !== goal).map(({ target }) => target.fixed_point_sha),
  );
  for (const start of starts)
    if (own && start !== own.fixed_point_sha && (await contains(repo, start, headCommitOf(own)))) return true;
  return false;
}

/** Why a command wants a goal: to begin a review, to answer one that is open, or to go on with the work. */
export type Purpose = "begin" | "answer" | "go_on";

/** An open run matters to whoever answers it, and to nobody else while a goal has a record. */
export function pickGoal({ recorded, opened }: Progress, purpose: Purpose): string | undefined {
  const run = opened.findLast(
    ({ run: { request } }) => !request.head || (purpose !== "begin" && recorded.length === 0),
  );
  if (run && (purpose === "answer" || recorded.length === 0)) return run.goal;
  if (recorded.length < 2) return recorded[0];
  const hint = `Name one, as in ${mention("status", { goal: recorded.at(-1) ?? "" })}.`;
  throw invalidInput(
    recorded.map((goal) => ({
      path: "--goal",
      message: `is needed: "${goal}" is one of ${recorded.length} changes under review on this branch`,
    })),
    hint,
  );
}

/** The one goal in progress on this branch, if there is any. */
export async function goalInProgress(
  ledger: Ledger,
  options: TargetOptions,
  purpose: Purpose = "go_on",
): Promise<string | undefined> {
  return pickGoal(await readProgress(ledger, options), purpose);
}

/** The target that is named, else the goal in progress. With `mayStart`, a branch that has none gets a new one. */
export async function askOrFind(
  ledger: Ledger,
  options: TargetOptions & DestinationOptions,
  purpose: Purpose = "go_on",
  mayStart = purpose === "begin",
): Promise<AskedTarget> {
  const asked = askTarget(ledger.repo, options);
  if (!namesNoTarget(options)) return asked;
  const progress = await readProgress(ledger, options);
  const goal =
    pickGoal(progress, purpose) ?? (mayStart ? newGoalName(branchName(ledger) ?? "change") : undefined);
  if (goal !== undefined) return { ...askedWith(asked, { goal }), isFound: true, work: progress.work };
  const message = "No review has begun on this branch.";
  const begin = mention(...reviewCommand(ledger));
  const hint = `Commit a change, and begin one with ${begin}. To ask about other work, name it with --goal.`;
  throw refusal("invalid_input", message, hint, [{ path: "target", message }]);
}
