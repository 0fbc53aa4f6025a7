/**
 * A new goal must not be a way round another goal's blockers or its limit.
 *
 * Say `login` has used its three reviews on `a.js`. A review of `a.js` on the same branch as `login-2` is refused,
 * unless it takes `login` over with `--supersedes`, which the record then shows.
 */

import type { OverlappingGoal } from "../../gate/next/plan-delivery.js";
import type { BranchPast } from "../../gate/read/branch.js";
import { plainName } from "../../gate/read/parent-branch.js";
import { isOpenBlocker } from "../../gate/rules/judged-finding.js";
import { goalOf } from "../../gate/rules/record-graph.js";
import { contains } from "../../git/refs.js";
import { branchName } from "../../ledger/ledger.js";
import { newestOnContent } from "../../ledger/lineage.js";
import type { DeliveryCapture } from "../../ledger/snapshot/delivery.js";
import type { LedgerRecord } from "../../records/record.js";
import type { DeliveryTarget } from "../../records/snapshot.js";
import { headCommitOf } from "../../records/snapshot.js";
import { mention } from "../../util/commands/spell.js";
import { refusal } from "../../util/errors.js";
import { MAX_REVIEWS } from "../../util/limits.js";
import { sortedUnique } from "../../util/paths.js";
import { someOf } from "../../util/text.js";
import { findGoal, isMerged, type JudgedGoal, judgeGoal } from "./judged.js";
import { commandFor } from "./next-command.js";
import { isNameTaken } from "./side.js";
import type { TargetView } from "./view.js";

/** The goals that the records on this branch have taken over. */
function takenOverOn({ goals }: BranchPast, own: string | null): Set<string> {
  const records = [...goals].flatMap(([goal, found]) => (goal === own ? [] : found));
  return new Set(records.flatMap(({ terms }) => terms.supersedes));
}

/** The goal of the branch beneath lies outside this change, and no review of this one can end its blockers. */
async function isOfBaseBranch(
  { ledger, delivery }: TargetView,
  records: readonly LedgerRecord[],
): Promise<boolean> {
  const { terms, authority } = records.at(-1) as LedgerRecord;
  const { base } = delivery as DeliveryCapture;
  const isOfThisBranch = terms.branch !== null && terms.branch === branchName(ledger);
  if (!base.isBranch || !base.commit || isOfThisBranch) return false;
  const reviewed = headCommitOf(authority.normalized_target as DeliveryTarget);
  // That branch may have been rewritten since, or renamed.
  return terms.branch === plainName(ledger, base.name) || contains(ledger.repo, base.commit, reviewed);
}

/** The blocked or exhausted unmerged goals on this branch that share a file with the target, and that it has not taken over. */
export async function overlappingGoals(view: TargetView, { family }: JudgedGoal): Promise<OverlappingGoal[]> {
  const { ledger, delivery, goal: own, defaultBase } = view;
  if (!delivery) return [];
  const past = await view.past();
  const settled = new Set([own, ...family.map(goalOf), ...takenOverOn(past, own)]);
  const scope = new Set(delivery.snapshot.normalized_target.inclusive_scope);
  const shared = (records: readonly LedgerRecord[]): string[] =>
    sortedUnique(
      records
        .flatMap(({ authority }) => authority.normalized_target.inclusive_scope)
        .filter((path) => scope.has(path)),
    );
  const overlapping: OverlappingGoal[] = [];
  for (const [goal, seen] of past.goals) {
    const mayShare = shared(seen).length > 0 || seen.some(({ terms }) => terms.supersedes.length > 0);
    if (settled.has(goal) || !mayShare || (await isOfBaseBranch(view, seen))) continue;
    const lineage = await findGoal(ledger, goal, view.lineage.isAdvice);
    if (await isNameTaken(ledger, lineage, delivery)) continue;
    const judged = await judgeGoal(view, { lineage });
    const files = shared(
      [lineage, ...judged.family].flatMap(({ reports }) => reports.map(({ record }) => record)),
    );
    const [blockers, isExhausted] = [judged.findings.filter(isOpenBlocker), lineage.count >= MAX_REVIEWS];
    if (
      files.length === 0 ||
      (blockers.length === 0 && !isExhausted) ||
      (await isMerged(ledger, lineage, defaultBase))
    )
      continue;
    const [theirs = "", ours = ""] = [lineage, view.lineage].map(
      (one) => newestOnContent(one)?.record.reviewedAt,
    );
    overlapping.push({
      goal,
      files,
      blockers,
      isExhausted,
      isNewer: ours === "" || theirs + goal > ours + own,
    });
  }
  return overlapping;
}

export async function requireNoOverlap(view: TargetView, judged: JudgedGoal): Promise<void> {
  const overlapping = await overlappingGoals(view, judged);
  if (overlapping.length === 0) return;
  const problems = overlapping.map(({ goal, files, blockers }) => {
    const why = blockers.length > 0 ? "has an open blocker" : `has had its ${MAX_REVIEWS} reviews`;
    return { path: "--goal", message: `the change "${goal}" ${why}, and covers ${someOf(files)}` };
  });
  const blocked = overlapping.find(({ blockers }) => blockers.length > 0);
  const takeover = commandFor(view, "freeze", { supersedes: overlapping.map(({ goal }) => goal) });
  throw refusal(
    "goal_overlap",
    "These files are under review on this branch already, and a new name does not start the count of three again.",
    blocked
      ? `Go on with that change, as ${mention("status", { goal: blocked.goal })} says.`
      : `Nothing of it blocks, so take over from it with \`${takeover}\`.`,
    problems,
  );
}
