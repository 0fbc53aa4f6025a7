/**
 * A file of a release has a gap for each of its steps since the baseline that fails. With none it is `covered`, or
 * `ignored` if some step passed only because it needed no review.
 *
 * Say `a.js` had three steps, and nobody reviewed the second. That step is a gap, and stays one whatever the third
 * was. A review of that change closes it, and so does a standalone review of the whole file as any later step left it.
 */

import type { FileChange } from "../../git/diff.js";
import { ABSENT_MODE } from "../../git/tree.js";
import type { Snapshot } from "../../records/snapshot.js";
import { someOf } from "../../util/text.js";
import { stateAfter, stateBefore } from "../matching/chain.js";
import { isPassing, worst } from "../rules/file-status.js";
import type { JudgedFinding } from "../rules/judged-finding.js";
import { isOpenBlocker } from "../rules/judged-finding.js";
import type { StepVerdict } from "./search.js";

export const COVERAGE_STATUSES = ["unchanged", "covered", "ignored", "gap"] as const;
export type CoverageStatus = (typeof COVERAGE_STATUSES)[number];

/** What one commit did to a file. */
export interface FileStep {
  place: number;
  change: FileChange;
  /** For a rename, the deletion of the old name. */
  oldName?: FileChange;
  /** No commit has this change: a merge left out what the baseline had. */
  isOmission?: boolean;
}

/** A blocker that was raised on a file, in the state that it has in the release. */
export interface FileBlocker extends JudgedFinding {
  mode: Snapshot["mode"];
}

export interface JudgedStep extends FileStep {
  answer: StepVerdict;
  passes: boolean;
  late: boolean;
  /** For a step that fails: the answer on the whole of the file's last content, if a standalone review has read that. */
  whole?: StepVerdict;
  /** For a step that fails: the blockers that were raised on its file. */
  blockers?: FileBlocker[];
}

export function isDeletion({ new_mode }: FileChange): boolean {
  return new_mode === ABSENT_MODE;
}

export function isAddition({ change, oldName }: FileStep): boolean {
  return change.old_mode === ABSENT_MODE && !oldName;
}

export function namesIn({ change, oldName }: FileStep): string[] {
  return oldName ? [oldName.path, change.path] : [change.path];
}

/** `files` is the verdict on the step's commit. A rename is as good as the worse of its two names. */
export function judgeStep(
  step: FileStep,
  files: ReadonlyMap<string, StepVerdict>,
  strict: boolean,
): JudgedStep {
  const { place, change, oldName, isOmission } = step;
  const halves = isOmission ? [] : namesIn(step).flatMap((path) => files.get(path) ?? []);
  const status = worst(halves.map((half) => half.status));
  const unreviewed: StepVerdict = { path: change.path, status: "unreviewed", reason: null, records: [] };
  const answer = halves.findLast((half) => half.status === status) ?? unreviewed;
  const passes = isPassing(answer.status, strict);
  return {
    place,
    change,
    oldName,
    isOmission,
    answer,
    passes,
    late: passes && halves.some(({ late }) => late),
  };
}

/** A content that a step left, and what standalone reviews make of it. Null when none has read it. */
export interface WholeFile {
  blob: string;
  verdict: StepVerdict | null;
}

/**
 * A failed step, in the light of the contents from its own on. A standalone review never lets off blocked content, nor a
 * file that still has an open blocker, which its reviewer was not shown.
 */
export function withWholeFiles(
  step: JudgedStep,
  contents: readonly WholeFile[],
  blockers: FileBlocker[],
  strict: boolean,
): JudgedStep {
  const hasOpenBlocker = blockers.some(isOpenBlocker);
  for (const { blob, verdict } of hasOpenBlocker ? [] : contents) {
    const isBlocked = step.answer.blockedBy !== undefined && blob === step.change.new_id;
    if (!verdict || !isPassing(verdict.status, strict) || isBlocked) continue;
    // Nobody approves a standalone review, so the step's own change still needs that.
    const { approved, reason } = step.answer;
    if (approved?.isEnough !== false)
      return { ...step, answer: { ...verdict, approved }, passes: true, late: true };
    const status = step.answer.lacksOnlyApprovals ? step.answer.status : "unapproved";
    const lacking = step.answer.lacksOnlyApprovals
      ? reason
      : "A review has read the whole file, and this change lacks its approvals.";
    return { ...step, answer: { ...verdict, status, reason: lacking, approved, lacksOnlyApprovals: true } };
  }
  const failed = { ...step, whole: contents.at(-1)?.verdict ?? undefined, blockers };
  // Against the step's own content a blocker stays open, whatever came after it.
  if (step.answer.status !== "blocked" || blockers.length === 0 || hasOpenBlocker) return failed;
  const reason = `It landed with a blocker that has been closed since: ${someOf(blockers.map(({ id }) => id))}.`;
  return { ...failed, answer: { ...step.answer, reason } };
}

export function isSeen({ passes, answer }: JudgedStep): boolean {
  return passes && answer.status !== "ignored";
}

/** The steps of a file that are gaps in the release. */
export function gapsAmong(steps: readonly JudgedStep[], isRecord: boolean): JudgedStep[] {
  const [first, last] = [steps[0], steps.at(-1)];
  if (!first || !last) return [];
  if (isDeletion(last.change)) {
    // What a deleted file once held does not ship. Its deletion matters if the baseline or a reviewer counted on the file.
    const wasRelied = !isAddition(first) || steps.some(isSeen);
    return wasRelied && !last.passes ? [last] : [];
  }
  // No review reads a record's file, so one has no gap if it ends at its baseline content, or at content that passed.
  const sound = [
    stateBefore(first.change),
    ...steps.filter(({ passes }) => passes).map(({ change }) => stateAfter(change)),
  ];
  return isRecord && sound.includes(stateAfter(last.change)) ? [] : steps.filter(({ passes }) => !passes);
}

/** `covered` says that every change was seen, so one change that needed no review makes the file `ignored`. */
export function coverageStatusOf(steps: readonly JudgedStep[], gaps: readonly JudgedStep[]): CoverageStatus {
  if (steps.length === 0) return "unchanged";
  if (gaps.length > 0) return "gap";
  return steps.some(isSeen) && steps.every((step) => isSeen(step) || step.answer.isUndone)
    ? "covered"
    : "ignored";
}
