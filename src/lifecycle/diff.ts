import { changedLines, treesOf } from "../git/compare-files.js";
import type { FileChange } from "../git/diff.js";
import { patchText } from "../git/patch.js";
import { ABSENT_MODE, FILE_MODE } from "../git/tree.js";
import { withLedger } from "../ledger/ledger.js";
import { type LedgerRecord, labelOf, snapshotOf } from "../record/record.js";
import type { Snapshot } from "../record/snapshot.js";
import { requireContent } from "../snapshot/capture.js";
import { type SinceReview, sinceReview } from "../snapshot/since.js";
import { refusal } from "../support/errors.js";
import { inMiB, LIMITS } from "../support/limits.js";
import { someOf } from "../support/text.js";
import type { TargetOptions } from "../target/asked.js";
import { askOrFind, goalInProgress, namesNoTarget } from "../target/in-progress.js";
import { judgeGoal, lastReviewOf } from "../target/judged.js";
import { commandFor, staleRun } from "../target/refusals.js";
import { loadTarget, type TargetView } from "../target/view.js";
import { uncommittedWarnings } from "../target/warnings.js";

export interface DiffOptions extends TargetOptions {
  /** Only what the author has changed since the last review, less what came from the base. */
  sinceReview?: boolean;
}

export interface Diff {
  goal: string | null;
  snapshot_hash: string;
  /** With `sinceReview`, the path of the report that it is compared with. */
  since: string | null;
  files: string[];
  /** How many lines are added or removed. */
  lines: number;
  /** A unified diff. A standalone review's files are all new. */
  patch: string;
  /** The patch is cut off at the input limit. */
  truncated: boolean;
  warnings: string[];
}

function changesIn({ mode, manifest }: Snapshot): FileChange[] {
  if (mode === "delivery") return manifest;
  return manifest.map(({ path, id }) => ({
    path,
    old_mode: ABSENT_MODE,
    old_id: "0".repeat(id.length),
    new_mode: FILE_MODE,
    new_id: id,
  }));
}

async function pairsSince(view: TargetView, review: LedgerRecord): Promise<SinceReview> {
  const { content, snapshot } = view.capture;
  const frozen = snapshotOf(review);
  return sinceReview(content, changesIn(frozen), changesIn(snapshot), (await view.driftSince(frozen)).files);
}

/** How many lines of the target differ from what a review saw. */
export async function linesSince(view: TargetView, review: LedgerRecord): Promise<number> {
  const { from, to } = await treesOf(view.capture.content.repo, (await pairsSince(view, review)).pairs);
  return changedLines(to, from);
}

/** What a reviewer must read: the target's change, new files included. It writes nothing. */
export function getDiff(options: DiffOptions = {}): Promise<Diff> {
  return withLedger(options, async (ledger) => {
    // The whole change can be shown before it has a goal.
    const isUnnamed =
      namesNoTarget(options) && !options.sinceReview && (await goalInProgress(ledger, options)) === undefined;
    const view = await loadTarget(ledger, await askOrFind(ledger, options, isUnnamed));
    const { capture, run } = view;
    requireContent(capture);
    if (run && !options.sinceReview && !(await view.isFresh(run.snapshot)))
      throw await staleRun(view, run.snapshot);
    const review = options.sinceReview ? lastReviewOf(await judgeGoal(view)) : null;
    if (review === undefined)
      throw refusal(
        "wrong_state",
        "This target has no review yet.",
        `See its whole change with \`${commandFor(view, "diff")}\`.`,
      );
    const { pairs, whole } = review
      ? await pairsSince(view, review.record)
      : { pairs: changesIn(capture.snapshot), whole: [] };

    const files = pairs.map(({ path }) => path);
    const { from, to } = await treesOf(capture.content.repo, pairs);
    const [{ text, truncated }, lines] = await Promise.all([
      patchText(to, from, files, LIMITS.inputBytes),
      changedLines(to, from),
    ]);
    const warnings = [
      whole.length > 0 &&
        `The reviewed text of ${someOf(whole)} is not in this clone, so the whole change is shown there.`,
      truncated && `The patch is cut off at ${inMiB(LIMITS.inputBytes)}. See the rest with --scope.`,
      review && pairs.length === 0 && `The author has changed nothing since ${labelOf(review.record)}.`,
    ];
    return {
      goal: isUnnamed ? null : view.goal,
      snapshot_hash: (run && (await view.isFresh(run.snapshot)) ? run : capture).snapshot.snapshot_hash,
      since: review?.path ?? null,
      files,
      lines,
      patch: text,
      truncated,
      warnings: [
        ...warnings.filter((warning) => typeof warning === "string"),
        ...(await uncommittedWarnings(view)),
      ],
    };
  });
}
