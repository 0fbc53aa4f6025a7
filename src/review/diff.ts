import { changedLines, type FilePair, treesOf } from "../git/compare-files.js";
import { filePatches, withRenames } from "../git/patch.js";
import { committedPath, withLedger } from "../ledger/ledger.js";
import { requireContent } from "../ledger/snapshot/capture.js";
import type { NotShown } from "../records/evidence.js";
import { type LedgerRecord, labelOf } from "../records/record.js";
import { refusal, requireNoProblems } from "../util/errors.js";
import { inMiB, LIMITS } from "../util/limits.js";
import { isInFolder } from "../util/paths.js";
import { someOf } from "../util/text.js";
import type { TargetOptions } from "./target/asked.js";
import { changesIn, notShownWarnings, pairsSince } from "./target/changes.js";
import { askOrFind } from "./target/in-progress.js";
import { judgeGoal, lastReviewOf } from "./target/judged.js";
import { commandFor } from "./target/next-command.js";
import { staleRun } from "./target/refusals.js";
import { loadTarget, type TargetView } from "./target/view.js";
import { uncommittedWarnings } from "./target/warnings.js";

export interface DiffOptions extends TargetOptions {
  /** Only what the author has changed since the last review, less what came from the base. */
  sinceReview?: boolean;
  /** Show only these files or folders of the change. Unlike `scope`, it leaves what is under review as it is. */
  only?: readonly string[];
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
  /** Some file had no room within the input limit. */
  truncated: boolean;
  /** The files whose change the patch does not show. */
  not_shown: NotShown[];
  warnings: string[];
}

/** How many lines of the target differ from what a review saw. */
export async function linesSince(view: TargetView, review: LedgerRecord): Promise<number> {
  const { from, to } = await treesOf(view.capture.content.repo, (await pairsSince(view, review)).pairs);
  return changedLines(to, from);
}

function pairsNamed(view: TargetView, pairs: FilePair[], names: readonly string[]): FilePair[] {
  const chosen = names.map((name) => {
    const named = committedPath(view.ledger.repo, name);
    return named === null ? [] : pairs.filter(({ path }) => path === named || isInFolder(path, named));
  });
  const strays = names.filter((_name, index) => chosen[index]?.length === 0);
  requireNoProblems(
    strays.map((name) => ({ path: "--only", message: `"${name}" is not among the changed files` })),
    `Give a path as seen from the current folder. \`${commandFor(view, "diff")}\` shows the whole change.`,
  );
  const wanted = new Set(chosen.flat());
  return pairs.filter((pair) => wanted.has(pair));
}

/** What a reviewer must read: the target's change, new files included. It writes nothing. */
export function getDiff(options: DiffOptions = {}): Promise<Diff> {
  return withLedger(options, async (ledger) => {
    // The whole change can be shown before it has a goal.
    const view = await loadTarget(ledger, await askOrFind(ledger, options, "answer", !options.sinceReview));
    const { capture, run } = view;
    const isUnnamed = view.asked.isFound && !run && view.lineage.entries.length + view.pending.length === 0;
    requireContent(capture);
    if (run && !options.sinceReview && !(await view.isFresh(run.snapshot)))
      throw await staleRun(view, run.snapshot);
    const review = options.sinceReview ? lastReviewOf(await judgeGoal(view)) : null;
    if (review === undefined)
      throw refusal(
        "wrong_state",
        "This has no review yet.",
        `See its whole change with \`${commandFor(view, "diff")}\`.`,
      );
    const { pairs: all, whole } = review
      ? await pairsSince(view, review.record)
      : { pairs: await changesIn(capture.content, capture.snapshot), whole: [] };

    const pairs = options.only?.length ? pairsNamed(view, all, options.only) : all;
    const files = pairs.map(({ path }) => path);
    const trees = await treesOf(capture.content.repo, pairs);
    const [patches, lines] = await Promise.all([
      filePatches(trees, LIMITS.inputBytes).then((found) => withRenames(trees, found)),
      changedLines(trees.to, trees.from),
    ]);
    const not_shown = patches.flatMap(({ path, gap }) => (gap ? [{ path, reason: gap }] : []));
    const warnings = [
      whole.length > 0 &&
        `The reviewed text of ${someOf(whole)} is not in this clone, so the whole change is shown there.`,
      ...notShownWarnings(
        not_shown,
        "The",
        `The limit is ${inMiB(LIMITS.inputBytes)}; show one file at a time with --only, or read the files themselves.`,
      ),
      review && pairs.length === 0 && `The author has changed nothing since ${labelOf(review.record)}.`,
    ];
    return {
      goal: isUnnamed ? null : view.goal,
      snapshot_hash: (run && (await view.isFresh(run.snapshot)) ? run : capture).snapshot.snapshot_hash,
      since: review?.path ?? null,
      files,
      lines,
      patch: patches.map(({ text }) => text).join(""),
      truncated: not_shown.some(({ reason }) => reason === "size"),
      not_shown,
      warnings: [
        ...warnings.filter((warning) => typeof warning === "string"),
        ...(await uncommittedWarnings(view)),
      ],
    };
  });
}
