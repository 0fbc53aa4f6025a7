import type { Sides } from "../../gate/matching/edit.js";
import { marksOf } from "../../gate/matching/edit-mark.js";
import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import { diffTrees } from "../../git/diff.js";
import type { AuthoredCommit } from "../../git/history.js";
import { readObjects } from "../../git/objects.js";
import { contains, mergeBase } from "../../git/refs.js";
import { isRegularFile } from "../../git/tree.js";
import { branchName } from "../../ledger/ledger.js";
import type { Lineage } from "../../ledger/lineage.js";
import type { DeliveryCapture } from "../../ledger/snapshot/delivery.js";
import { commitFingerprint } from "../../records/commit-fingerprint.js";
import type { Finding } from "../../records/findings.js";
import { blockingAt } from "../../records/findings.js";
import type { Annex } from "../../records/schema.js";
import { blockingUnder, severityToRecord } from "../../settings/policy.js";
import { authorsOfTarget } from "./authors.js";
import { inheritedReviews } from "./inherited.js";
import { policyFor } from "./judged.js";
import { isCheckedOut } from "./take.js";
import type { TargetView } from "./view.js";

/** The marks of the files that the work beneath a delivery has changed too, since `landed`. */
async function stackedEdits(
  { content: { repo }, snapshot }: DeliveryCapture,
  landed: string,
): Promise<Annex["edits"]> {
  const beneath = await diffTrees(repo, landed, snapshot.normalized_target.fixed_point_sha);
  const unlanded = new Set(beneath.map(({ path }) => path));
  const changes: (Sides & { path: string })[] = [];
  for (const { path, old_id, old_mode, new_id, new_mode } of snapshot.manifest) {
    if (!unlanded.has(path) || !isRegularFile(old_mode) || !isRegularFile(new_mode)) continue;
    const [from, to] = (await readObjects(repo.objects, [old_id, new_id])).map((object) => object?.bytes);
    if (from && to) changes.push({ path, from, to });
  }
  const marks = await marksOf(repo, changes);
  const edits = changes.flatMap(({ path }, at) =>
    (marks[at] ?? []).slice(0, 1).map((mark) => ({ path, mark })),
  );
  return edits.length > 0 ? edits : undefined;
}

/** What a delivery's new record keeps of its place in history, and of the other goals' reviews that it answers. */
export async function annexNotes(
  view: TargetView,
  family: readonly Lineage[],
  lifted: readonly JudgedFinding[] = [],
): Promise<Pick<Annex, "follows" | "inherits" | "commits" | "edits" | "branch" | "landed" | "authors">> {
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
    edits: defaultMergeBase && !isLate ? await stackedEdits(delivery, defaultMergeBase) : undefined,
    branch: (!delivery.request.head && branchName(view.ledger)) || undefined,
    landed: isLate ? defaultMergeBase : undefined,
    authors: await authorsOfTarget(view),
  };
}

/** What a new report keeps of the severities that block, so that its page says what the gate does. */
export async function severityNotes(
  view: TargetView,
  findings: readonly Finding[],
): Promise<Pick<Annex, "blocking_severity" | "blocking">> {
  const [policy, reviewed] = [await policyFor(view), view.capture.snapshot.normalized_target.inclusive_scope];
  const blocking_severity = severityToRecord(policy, view.ledger.settings, reviewed);
  const [byAll, byRule] = [blockingAt(blocking_severity), blockingUnder(policy, reviewed)];
  const blocking = findings.filter((finding) => byRule(finding) && !byAll(finding)).map(({ id }) => id);
  return { blocking_severity, blocking: blocking.length > 0 ? blocking : undefined };
}

/** A delivery's commits since its base, newest first. */
export async function ownCommits({ delivery, past }: TargetView): Promise<readonly AuthoredCommit[]> {
  const { commits } = await past();
  const start = commits.findIndex(({ id }) => id === delivery?.snapshot.normalized_target.fixed_point_sha);
  return commits.slice(0, start < 0 ? undefined : start);
}
