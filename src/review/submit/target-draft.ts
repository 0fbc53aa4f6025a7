import { type LedgerRecord, labelOf, snapshotOf } from "../../records/record.js";
import { storageOf } from "../../records/registry.js";
import { noteChange } from "../target/handoff/note.js";
import { commandFor } from "../target/next-command.js";
import { closeRun } from "../target/open-run.js";
import { rerolled, staleRun } from "../target/refusals.js";
import { reloadTarget, type TargetView } from "../target/view.js";
import type { RecordDraft } from "./submit.js";

type TargetRoute = Pick<RecordDraft, "lineage" | "retry" | "recheck" | "onPending">;

/** What a draft adds when its record speaks of a target: `resume` finishes it, unless the target has changed by then. */
export function followingTarget(view: TargetView): TargetRoute {
  return {
    lineage: view.lineage,
    retry: ["resume", view.asked.flags],
    async recheck(record, setAside) {
      const head = await view.ledger.repo.objects.resolveCommit("HEAD");
      if (head === view.capture.head || !storageOf(record.kind).followsTarget) return;
      const [now, frozen] = [await reloadTarget(view), snapshotOf(record)];
      if (!(await now.isFresh(frozen))) throw await staleRun(now, frozen, setAside());
    },
  };
}

/** Like `followingTarget`, but it notes a pending record in the handoff, and closes the run on a conflict. */
export function notedInHandoff(
  view: TargetView,
  of: Pick<LedgerRecord, "kind" | "ordinal">,
): TargetRoute & Pick<RecordDraft, "conflict"> {
  return {
    ...followingTarget(view),
    onPending: (kept, failure) =>
      noteChange(view, {
        state: failure?.code === "retained_ref_approval_required" ? failure.code : "report_retention_pending",
        snapshot: snapshotOf(kept.record),
        count: view.lineage.count,
        next: commandFor(view, "resume"),
        kept,
        blocker: failure?.message,
      }),
    conflict(keptAt) {
      closeRun(view.ledger.repo, view.runKey);
      return rerolled(view, `Another command has committed this ${labelOf(of)} first`, keptAt);
    },
  };
}
