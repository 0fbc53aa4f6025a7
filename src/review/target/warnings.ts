import { isOpenBlocker } from "../../gate/rules/judged-finding.js";
import { uncommittedFiles } from "../../git/diff.js";
import { hiddenEdits, type UntakenEdit } from "../../git/uncommitted.js";
import { passReportWarnings } from "../../ledger/read/pass-reports.js";
import { nearerBaseWarnings } from "../../ledger/snapshot/nearer-base.js";
import { isLost } from "../../ledger/write/destination.js";
import { labelOf, snapshotOf } from "../../records/record.js";
import { filesAndSources } from "../../records/snapshot.js";
import { isLedgerPath } from "../../settings/layout.js";
import { MAX_REVIEWS } from "../../util/limits.js";
import { count, someOf } from "../../util/text.js";
import { lacksManifest } from "./freshness.js";
import { isMerged, judgeGoal } from "./judged.js";
import { commandFor, newGoalCommand } from "./next-command.js";
import { strayResultWarnings } from "./result-file.js";
import type { TargetView } from "./view.js";

const NO_SOURCE =
  "The reviewers have no written rules or spec to judge by, such as AGENTS.md or SPEC.md. That is optional; --source names one.";
const UNSIGNED =
  "The gate here counts only signed reviews, and nothing signs them. Name a key with --sign, or run `git config commit.gpgsign true`.";

/** What a reviewer should know about the target before trusting the snapshot. */
export async function targetWarnings(view: TargetView): Promise<string[]> {
  const { ledger, delivery } = view;
  const { settings, repo } = ledger;
  const isUnsigned =
    delivery &&
    settings.allowed_signers &&
    !view.isRuled &&
    !ledger.key &&
    !(await repo.isEnabled("commit.gpgsign"));
  const more = await Promise.all([uncommittedWarnings(view), baseWarnings(view), strayResultWarnings(view)]);
  return [...(isUnsigned ? [UNSIGNED] : []), ...more.flat()];
}

/** What is worth saying once, as a review begins: afterwards it changes nothing that the reader could do. */
export async function openingWarnings(view: TargetView): Promise<string[]> {
  const { capture, lineage, run, asked } = view;
  if (run) return [];
  const isFirst = lineage.reports.length === 0 && !asked.inherited;
  const isUngoverned = isFirst && capture.snapshot.source_paths_and_hashes.length === 0;
  const nameClashReason = view.delivery && !view.freshReport && (await nameTakenBy(view));
  const left = count(MAX_REVIEWS - lineage.count, "review");
  const reused = `The change "${view.subject}" ${nameClashReason}, and has only ${left} left. Other work should have a name of its own: \`${nameClashReason && newGoalCommand(view)}\`.`;
  return [
    ...(isFirst ? await foundBaseWarnings(view) : []),
    ...(isUngoverned ? [NO_SOURCE] : []),
    ...(nameClashReason ? [reused] : []),
  ];
}

/** Why the goal's name seems to belong to other work, if it does. */
async function nameTakenBy(view: TargetView): Promise<string | null> {
  const { ledger, lineage, capture, defaultBase } = view;
  if (await isMerged(ledger, lineage, defaultBase)) {
    // Only its own goal can close a blocker that has landed.
    const { findings } = await judgeGoal(view);
    return findings.some(isOpenBlocker) ? null : "is merged already";
  }
  const scope = new Set(capture.snapshot.normalized_target.inclusive_scope);
  const reviewed = lineage.reports.flatMap(
    ({ record }) => record.authority.normalized_target.inclusive_scope,
  );
  if (reviewed.length === 0 || reviewed.some((path) => scope.has(path))) return null;
  return (await view.past()).goals.has(view.subject) ? null : "has reviewed other files on another branch";
}

export const LAST_COMMIT_ONLY =
  "This branch has no remote and no review to start from, so only its last commit is taken. Name an earlier start with --base.";

/** Says what a first review starts from, when the tool chose that and it is not the default base. */
async function foundBaseWarnings({ delivery, defaultBase, asked, work }: TargetView): Promise<string[]> {
  if (!delivery || asked.given.base !== undefined || delivery.base.name === defaultBase?.name) return [];
  const { base, isGuess } = await work();
  if (base?.name !== delivery.base.name) return [];
  const parent = `This branch was cut from ${base.name}, so the review is of what it adds to that. Name another base with --base.`;
  return isGuess ? [LAST_COMMIT_ONLY] : base.isBranch ? [parent] : [];
}

export async function baseWarnings({ ledger, delivery, hasDefaultBase }: TargetView): Promise<string[]> {
  if (!delivery?.head || !hasDefaultBase) return [];
  const { base, snapshot, head } = delivery;
  return nearerBaseWarnings(ledger, base, snapshot.normalized_target.fixed_point_sha, head);
}

const WHY_UNTAKEN: Record<UntakenEdit["cause"], string> = {
  submodule: "they are inside a submodule. Commit them there",
  repository: "that is a repository of its own. Add it with `git submodule add`, or ignore it",
  secrets:
    "an untracked file of that name is taken to hold secrets. Ignore it, or if it is meant to ship, `git add` it",
  masked: "a device stands in the file's place, as in a sandbox. Run the command where the file can be read",
  "skip-worktree": "Git is told not to look. Undo that with `git update-index --no-skip-worktree FILE`",
  "assume-unchanged": "Git is told not to look. Undo that with `git update-index --no-assume-unchanged FILE`",
};

function untakenWarnings(edits: readonly UntakenEdit[]): string[] {
  return Object.entries(WHY_UNTAKEN).flatMap(([cause, why]) => {
    const paths = edits.filter((edit) => edit.cause === cause).map(({ path }) => path);
    return paths.length > 0 ? [`--worktree cannot take in edits at ${someOf(paths)}: ${why}.`] : [];
  });
}

export async function uncommittedWarnings({ ledger, delivery }: TargetView): Promise<string[]> {
  if (!delivery || delivery.request.head) return [];
  const { snapshot, request } = delivery;
  if (request.worktree) {
    const edits = [...delivery.untaken, ...(await hiddenEdits(ledger.repo))];
    return untakenWarnings(edits.filter(({ path }) => !isLedgerPath(ledger.settings, path)));
  }
  const dirty = await uncommittedFiles(ledger.repo, filesAndSources(snapshot));
  if (dirty.length === 0) return [];
  return [
    `Uncommitted edits are not part of the review: ${someOf(dirty)}. Commit them, or pass --worktree to a review without --fix.`,
  ];
}

/** What is not known of the reviews that the `$review-phase` workflow made itself. */
function workflowWarnings(
  { ledger, lineage, goal, freshReport }: TargetView,
  isJustReviewed: boolean,
): string[] {
  const warnings = goal === null ? [] : passReportWarnings(ledger.repo.layout.root, goal);
  const last = lineage.reports.at(-1);
  if (last && !freshReport && !isJustReviewed && lacksManifest(snapshotOf(last.record)))
    warnings.push(
      `review-report cannot tell whether the content has changed since ${labelOf(last.record)}: ${last.path} does not list its files, and the commits that it names are not here or do not give its files. Fetch them if they exist. Otherwise use another review only if the content has changed.`,
    );
  return warnings;
}

/** What is amiss in the lineage, though it stops nothing. */
export async function lineageWarnings(view: TargetView, exceptSha256?: string): Promise<string[]> {
  const { ledger, lineage, freshReport } = view;
  const mend = `Mend that with \`${commandFor(view, "resume")}\`.`;
  const altered = lineage.entries.filter(({ standing }) => standing === "outranked").map(({ path }) => path);
  const others = lineage.records.filter(
    ({ sha256, path }) => sha256 !== exceptSha256 && !altered.includes(path),
  );
  const lost = others.filter((entry) => isLost(ledger, entry)).map(({ path }) => path);
  const sources = freshReport ? (await view.driftSince(snapshotOf(freshReport.record))).sources : [];
  const drifted = `The documents to judge by have changed since this review: ${someOf(sources)}. Pass a new --bounds to review the files again.`;
  return [
    ...altered.map((path) => `${path} was edited after it was written, and the original counts. ${mend}`),
    ...lost.map((path) => `The branch has lost ${path}. It still counts. ${mend}`),
    ...(sources.length > 0 ? [drifted] : []),
    ...workflowWarnings(view, exceptSha256 !== undefined),
  ];
}
