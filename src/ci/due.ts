/**
 * Whether a pull request is due a review, and under which goal. The gate says whether one is lacking, so a rebase or a
 * rerun costs nothing.
 */

import type { CheckedFile } from "../gate/checked.js";
import { isPassing } from "../gate/rules/file-status.js";
import type { JudgedFinding } from "../gate/rules/judged-finding.js";
import type { Ledger } from "../ledger/ledger.js";
import { teamPolicy } from "../ledger/team-policy.js";
import { steersAnAgent } from "../review/agents/presets/all.js";
import { checkChange } from "../review/check/check.js";
import { hasPassed, judgeGoal } from "../review/target/judged.js";
import { overlappingGoals } from "../review/target/overlapping-goals.js";
import type { TargetView } from "../review/target/view.js";
import { isGateFile } from "../settings/patterns.js";
import { invalidValue } from "../util/errors.js";
import { MAX_REVIEWS } from "../util/limits.js";
import { type Clone, onRemote } from "./clone.js";
import { SET_UP } from "./environment.js";
import type { Host, PullRequest } from "./host.js";
import { CI_KEY } from "./names.js";
import { goalName, numberIn, type Standing, viewOf } from "./standing.js";

export type Due =
  | { is: "none" }
  | { is: "review"; goal: string; supersedes: string[]; baseCommit: string }
  | { is: "exhausted" }
  /** It has the commits of another goal that is blocked. */
  | { is: "overlap"; goal: string; blockers: JudgedFinding[] }
  /** Its base has unreviewed changes to these files, which would steer the review. */
  | { is: "steered"; paths: string[] };

function lacksReview({ status }: CheckedFile): boolean {
  return !isPassing(status, false) && status !== "unapproved";
}

/**
 * A review stays good when its pull request moves to another base. So an author must not have it made against a branch of
 * their own, in which they have rewritten the rules.
 */
async function steeringChanges(
  host: Host,
  clone: Clone,
  { ledger, delivery }: TargetView,
): Promise<string[]> {
  const usual = onRemote(host.defaultBranch);
  if (!delivery || delivery.base.name === usual) return [];
  const { settings } = await teamPolicy(ledger);
  const steers = (path: string): boolean =>
    isGateFile(settings, path) ||
    delivery.governing.includes(path) ||
    path.split("/").some((name) => name === ".gitattributes" || steersAnAgent(name));
  const heads = new Set([
    delivery.base.commit as string,
    delivery.snapshot.normalized_target.fixed_point_sha,
  ]);
  const failing = new Set<string>();
  for (const head of heads)
    for (const { path, status } of (await checkChange({ ...clone.options, base: usual, head })).files)
      if (steers(path) && !isPassing(status, false)) failing.add(path);
  return [...failing];
}

/** Whoever closes a blocked pull request and opens it anew goes on with its count. Nobody else may use that up. */
async function isReopened(host: Host, pull: PullRequest, goal: string): Promise<boolean> {
  const number = numberIn(goal);
  const earlier = number !== undefined && (await host.pullRequest(number));
  return earlier && !earlier.isOpen && earlier.opener === pull.opener;
}

async function dueIn(
  host: Host,
  clone: Clone,
  ledger: Ledger,
  pull: PullRequest,
  goals: readonly string[],
  goal: string,
): Promise<Due> {
  let view = await viewOf(ledger, pull, goal);
  if (!view.mayReview)
    throw invalidValue(CI_KEY, "is not a key whose reviews count for all of these files", SET_UP);
  if (view.freshReport) return { is: "none" };
  const supersedes: string[] = [];
  if (view.lineage.reports.length > 0 && hasPassed(await judgeGoal(view))) {
    supersedes.push(view.subject);
    view = await viewOf(ledger, pull, goalName(pull.number, goals.length));
  }
  if (view.lineage.count >= MAX_REVIEWS) return { is: "exhausted" };

  const overlapping = await overlappingGoals(view, await judgeGoal(view, { supersedes }));
  const blocked = overlapping.find(({ blockers }) => blockers.length > 0);
  if (blocked) {
    const isOwn = numberIn(goal) === pull.number && (await isReopened(host, pull, blocked.goal));
    return isOwn ? dueIn(host, clone, ledger, pull, goals, blocked.goal) : { is: "overlap", ...blocked };
  }
  const paths = await steeringChanges(host, clone, view);
  if (paths.length > 0) return { is: "steered", paths };
  supersedes.push(...overlapping.map((other) => other.goal));
  return { is: "review", goal: view.subject, supersedes, baseCommit: view.delivery?.base.commit as string };
}

export async function reviewDue(
  host: Host,
  clone: Clone,
  pull: PullRequest,
  standing: Standing,
): Promise<Due> {
  const { checked, goals, entries } = standing;
  // What a pull request beneath it lacks is for that one's review.
  const { files } =
    pull.base === pull.target
      ? checked
      : await checkChange({ ...clone.options, base: onRemote(pull.base), head: pull.head });
  // An approval passes the gate by itself, but one that is quicker than the first review must not spare that.
  const isOnlyApproved =
    files.some(({ status }) => status === "approved") &&
    !entries.some(({ record }) => record?.kind === "review-report");
  if (!files.some(lacksReview) && !isOnlyApproved) return { is: "none" };
  const goal = goals.at(-1) ?? goalName(pull.number, 0);
  const due = await clone.read((ledger) => dueIn(host, clone, ledger, pull, goals, goal));
  return due.is === "review" || files.some(lacksReview) ? due : { is: "none" };
}
