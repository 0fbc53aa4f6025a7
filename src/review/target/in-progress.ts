import { randomBytes } from "node:crypto";
import { checkoutRange, readBranchPast } from "../../gate/read/branch.js";
import { contains, shortRefName } from "../../git/refs.js";
import type { Repository } from "../../git/repository.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { DestinationOptions } from "../../ledger/write/destination.js";
import { isIntact, listPending, recordIn } from "../../ledger/write/pending.js";
import { type LedgerRecord, snapshotOf } from "../../records/record.js";
import { storageOf } from "../../records/registry.js";
import { headCommitOf, type Snapshot } from "../../records/snapshot.js";
import { mention } from "../../util/commands/spell.js";
import { invalidInput, invalidValue } from "../../util/errors.js";
import { LIMITS } from "../../util/limits.js";
import { compareUtf8 } from "../../util/paths.js";
import { shorten } from "../../util/text.js";
import { type AskedTarget, askedWith, askTarget, namesNoTarget, type TargetOptions } from "./asked.js";
import { findGoal, isMerged } from "./judged.js";
import { type OpenRun, openDeliveries } from "./open-run.js";

/** The unmerged goals that have work on this branch and that no other has taken over, the newest last. */
export async function goalsInProgress(ledger: Ledger, base?: string): Promise<string[]> {
  const { repo } = ledger;
  const range = await checkoutRange(ledger, base);
  const past = range && (await readBranchPast(ledger, range));
  const isHere = (snapshot: Snapshot): boolean => {
    const commit = snapshot.mode === "delivery" && headCommitOf(snapshot.normalized_target);
    return commit !== false && (!range || commit === range.head || Boolean(past?.everyCommit.has(commit)));
  };
  const runs = [...openDeliveries(repo)].filter(([, run]) => run.request.head || isHere(run.snapshot));
  const pending = listPending(repo)
    .filter(isIntact)
    .filter(({ isOwn }) => isOwn)
    .map(recordIn);
  const waiting = pending.filter(
    (record) =>
      storageOf(record.kind).followsTarget && (record.terms.request.head || isHere(snapshotOf(record))),
  );
  const records = [...(past?.goals.values() ?? []), waiting]
    .flat()
    .sort((left, right) => compareUtf8(left.reviewedAt, right.reviewedAt));

  const begun = new Set([...runs.map(([goal]) => goal), ...waiting.map(({ subject }) => subject)]);
  const taken = new Set([
    ...records.flatMap(({ terms }) => terms.supersedes),
    ...runs.flatMap(([, run]) => run.supersedes),
  ]);
  const recorded: string[] = [];
  for (const goal of new Set(records.map(({ subject }) => subject).reverse())) {
    if (taken.has(goal) || (await isBeneath(repo, goal, records))) continue;
    if (begun.has(goal) || !(await isMerged(ledger, await findGoal(ledger, goal), range?.defaultBase)))
      recorded.unshift(goal);
  }
  // A run that the branch has left behind was given up, if another goal has gone on since.
  const isLive = ({ snapshot, request }: OpenRun): boolean =>
    recorded.length === 0 ||
    request.head !== undefined ||
    (snapshot.mode === "delivery" && headCommitOf(snapshot.normalized_target) === range?.head);
  return [
    ...new Set([
      ...recorded,
      ...runs.filter(([goal, run]) => !taken.has(goal) && isLive(run)).map(([goal]) => goal),
    ]),
  ];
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

/** A name that no other delivery is likely to have, in any clone. */
export function newGoalName(stem: string, suffix = randomBytes(3).toString("hex")): string {
  return `${shorten(stem.replace(/-[0-9a-f]{6}$/, ""), LIMITS.labelLength - 10)}-${suffix}`;
}

/** The one goal in progress on this branch, if there is any. */
export async function goalInProgress(ledger: Ledger, { base }: TargetOptions): Promise<string | undefined> {
  const goals = await goalsInProgress(ledger, base);
  if (goals.length < 2) return goals[0];
  const hint = `Name one, as in ${mention("status", { goal: goals.at(-1) ?? "" })}.`;
  throw invalidInput(
    goals.map((goal) => ({
      path: "--goal",
      message: `is needed: "${goal}" is one of ${goals.length} goals in progress on this branch`,
    })),
    hint,
  );
}

/** The target that is named, else the goal in progress. With `mayStart`, a branch that has none gets a new one. */
export async function askOrFind(
  ledger: Ledger,
  options: TargetOptions & DestinationOptions,
  mayStart = false,
): Promise<AskedTarget> {
  const asked = askTarget(ledger.repo, options);
  if (!namesNoTarget(options)) return asked;
  const goal =
    (await goalInProgress(ledger, options)) ??
    (mayStart ? newGoalName(shortRefName(ledger.branch ?? "change")) : undefined);
  if (goal !== undefined) return askedWith(asked, { goal });
  const message = "is missing, and no goal is in progress on this branch; give --goal, --handoff or --file";
  throw invalidValue(
    "target",
    message,
    `No review has begun here. Once the branch has a change, begin one with ${mention("freeze")}.`,
  );
}
