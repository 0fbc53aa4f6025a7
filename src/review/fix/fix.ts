import { isOpenBlocker } from "../../gate/rules/judged-finding.js";
import { withRecoveredLedger } from "../../ledger/write/recovery.js";
import type { Validation } from "../../records/findings.js";
import { refusal } from "../../util/errors.js";
import { type Status, statusOf } from "../status/status.js";
import type { TargetOptions } from "../target/asked.js";
import type { FixProgress } from "../target/handoff/format.js";
import { requireNoted } from "../target/handoff/note.js";
import { askOrFind } from "../target/in-progress.js";
import { loadTarget, type TargetView } from "../target/view.js";

/** Notes the progress of a fix in the handoff, which is its only store, and gives the status that follows. */
export async function applyFixProgress(
  view: TargetView,
  fixProgress: FixProgress,
  validation?: Validation,
): Promise<Status> {
  const status = await statusOf({ ...view, fixProgress });
  const { state, next, review_count: count } = status;
  await requireNoted(view, { state, next, count, snapshot: view.capture.snapshot, fixProgress, validation });
  return status;
}

function markFix(options: TargetOptions, active: boolean): Promise<Status> {
  return withRecoveredLedger(options, async (ledger) => {
    const view = await loadTarget(ledger, await askOrFind(ledger, options));
    const { fixProgress, lineage } = view;
    const { state, next, findings, ...status } = await statusOf(view);
    const isBlocked = findings.some(isOpenBlocker);
    const merged = status.merged && !isBlocked;
    let obstacle: string | undefined;
    if (view.goal === null)
      obstacle = "A review of whole files has no fixes; they belong to the review of a change.";
    else if (lineage.count === 0) obstacle = "This change has no review yet, so there is nothing to fix.";
    else if (
      active &&
      (merged || (state === "clean_handoff" && !isBlocked) || state === "report_retention_pending")
    ) {
      const why =
        state === "clean_handoff" ? "the last one has passed its tests" : "a report is not committed yet";
      obstacle = `No fix can start, since ${merged ? "this change is merged" : why}.`;
    }
    if (obstacle) throw refusal("wrong_state", obstacle, `Go on with \`${next}\`.`);
    const started = active ? [...new Set([...fixProgress.started, lineage.count])] : fixProgress.started;
    return applyFixProgress(view, { ...fixProgress, active, started });
  });
}

/** Marks that a repair has begun, so that a successor knows. The mark is optional. */
export function startFix(options: TargetOptions = {}): Promise<Status> {
  return markFix(options, true);
}

/** Marks that the repair is over. */
export function finishFix(options: TargetOptions = {}): Promise<Status> {
  return markFix(options, false);
}
