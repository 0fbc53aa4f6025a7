import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import type { AuthoredCommit } from "../../git/history.js";
import { contains, mergeBase } from "../../git/refs.js";
import { branchName } from "../../ledger/ledger.js";
import type { Lineage } from "../../ledger/lineage.js";
import { commitFingerprint } from "../../records/commit-fingerprint.js";
import type { Annex } from "../../records/schema.js";
import { inheritedReviews } from "./inherited.js";
import { isCheckedOut } from "./take.js";
import type { TargetView } from "./view.js";

/** A delivery's commits since its base, newest first. */
export async function ownCommits({ delivery, past }: TargetView): Promise<readonly AuthoredCommit[]> {
  const { commits } = await past();
  const start = commits.findIndex(({ id }) => id === delivery?.snapshot.normalized_target.fixed_point_sha);
  return commits.slice(0, start < 0 ? undefined : start);
}

/** What a delivery's new record keeps of its place in history, and of the other goals' reviews that it answers. */
export async function annexNotes(
  view: TargetView,
  family: readonly Lineage[],
  lifted: readonly JudgedFinding[] = [],
): Promise<Pick<Annex, "follows" | "inherits" | "commits" | "branch" | "landed">> {
  const {
    ledger: { repo },
    delivery,
    defaultBase,
  } = view;
  if (!delivery?.head) return {};
  const {
    head,
    base,
    snapshot: {
      normalized_target: { fixed_point_sha: from },
    },
  } = delivery;
  const defaultMergeBase =
    defaultBase?.commit &&
    defaultBase.commit !== base.commit &&
    (await mergeBase(repo, defaultBase.commit, head));
  // With no remote, the default branch holds each commit as soon as it is made, and that is no landing.
  const isOwnLine =
    !view.isOfNamedCommit &&
    view.asked.given.base === undefined &&
    defaultBase !== undefined &&
    isCheckedOut(view.ledger, defaultBase) &&
    base.commit === (await view.work()).base?.commit;
  const isLate =
    !isOwnLine && defaultMergeBase && base.commit !== null && !(await contains(repo, from, defaultMergeBase));

  const known = family
    .flatMap(({ reports }) => reports)
    .map(({ record, sha256 }) => [sha256, record.subject] as const);
  const reviews = new Map([
    ...known,
    ...lifted.map(({ record_sha256, goal }) => [record_sha256, goal] as const),
  ]);
  const follows = [...reviews]
    .map(([record, goal]) => ({ goal, record }))
    .filter(({ goal }) => goal !== view.goal);
  return {
    follows: family.length + follows.length > 0 ? follows : undefined,
    inherits: inheritedReviews(view.lineage, []),
    commits: (await ownCommits(view)).map(commitFingerprint),
    branch: (!delivery.request.head && branchName(view.ledger)) || undefined,
    landed: isLate ? defaultMergeBase : undefined,
  };
}
