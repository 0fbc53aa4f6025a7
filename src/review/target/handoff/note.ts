import { reportRunId } from "../../../records/encode.js";
import type { Validation } from "../../../records/findings.js";
import { scopeHash } from "../../../records/identity.js";
import type { LedgerRecord } from "../../../records/record.js";
import type { Snapshot } from "../../../records/snapshot.js";
import { messageOf } from "../../../util/errors.js";
import { MAX_REVIEWS } from "../../../util/limits.js";
import type { State } from "../../status/state.js";
import type { TargetView } from "../view.js";
import { appendToHandoffs, ownHandoffFile } from "./files.js";
import { type FixProgress, renderEntry, type StateRecord } from "./format.js";

type NotedState = State | "retained_ref_approval_required";

/** A change of state, as the handoff records it. */
export interface Change {
  state: NotedState;
  snapshot: Snapshot;
  /** The reviews completed, after this change. */
  count: number;
  next: string;
  fixProgress?: FixProgress;
  /** The record that is pending or was retained. */
  kept?: { record: LedgerRecord; path: string; sha256: string; commit?: string; ref?: string };
  blocker?: string;
  validation?: Validation;
}

/** The states that the `$review-phase` workflow knows, with the phase and status that it gives each. */
const WORKFLOW_STEPS: Partial<Record<NotedState, [phase: string, status: string]>> = {
  review_due: ["router", "checkpoint"],
  review_running: ["prepare-review", "complete"],
  report_retention_pending: ["run-review", "complete"],
  retained_ref_approval_required: ["retain-report", "checkpoint"],
  review_routed: ["return-route", "complete"],
  review_complete: ["return-route", "complete"],
};

function ordinalOf({ goal }: TargetView, { state, count, kept }: Change): number | null {
  if (goal === null) return null;
  const isAhead = state === "review_due" || state === "review_running";
  return kept?.record.ordinal ?? Math.min(Math.max(isAhead ? count + 1 : count, 1), MAX_REVIEWS);
}

function workflowFields(
  view: TargetView,
  change: Change,
  runId: string,
  attempt: number,
): Record<string, unknown> | null {
  const { snapshot, kept, blocker } = change;
  const step = WORKFLOW_STEPS[change.state];
  if (!step) return null;
  const [phase, status] =
    blocker && change.state === "report_retention_pending" ? ["retain-report", "retryable"] : step;
  const report = kept?.record.kind === "review-report" ? kept.record.authority : null;
  const validation = change.validation ?? report?.validation.at(-1);
  const { locator, inclusive_scope } = snapshot.normalized_target;
  return {
    Phase: phase,
    Status: status,
    Scope: {
      mode: snapshot.mode,
      review_lineage_id: view.lineage.id,
      target_locator: locator,
      inclusive_scope_hash: scopeHash(inclusive_scope),
    },
    Artifacts: {
      accepted_bounds_identity: snapshot.accepted_bounds_identity,
      accepted_bounds_hash: snapshot.accepted_bounds_hash,
      normalized_target_locator: locator,
      frozen_target_evidence_locator:
        snapshot.mode === "delivery"
          ? `git:${snapshot.normalized_target.fixed_point_sha}..${snapshot.normalized_target.head_identity}`
          : locator,
      frozen_source_evidence_locator:
        snapshot.source_paths_and_hashes.map(({ path }) => path).join(",") || null,
      snapshot_hash: snapshot.snapshot_hash,
      source_set_hash: snapshot.source_set_hash,
      local_report_path: kept?.path ?? null,
      local_report_sha256: kept?.sha256 ?? null,
      report_commit: kept?.commit ?? null,
      retained_ref: kept?.ref ?? null,
      stable_finding_ids: report?.findings.map(({ id }) => id) ?? [],
      primary_route: report?.routing.primary ?? null,
      secondary_architecture_follow_up: report?.routing.secondary_architecture_follow_up ?? null,
    },
    Validation: { outcome: validation?.outcome ?? null, evidence_locator: validation?.command ?? null },
    "Review state": change.state,
    "Next suggested route": change.next,
    Blockers: blocker ?? "none",
    "Resume identity": {
      review_run_id: runId,
      review_ordinal: ordinalOf(view, change),
      recovered_review_count: change.count,
      attempt,
    },
  };
}

/** Appends a change of state to the caller's handoff and to our own. A repeat appends nothing. */
export async function requireNoted(view: TargetView, change: Change): Promise<void> {
  const { ledger, lineage, goal } = view;
  const runId = reportRunId(lineage.id, ordinalOf(view, change), change.snapshot.snapshot_hash);
  const state: StateRecord = {
    at: new Date().toISOString(),
    state: change.state,
    goal,
    review_lineage_id: lineage.id,
    review_count: change.count,
    snapshot_hash: change.snapshot.snapshot_hash,
    report_sha256: change.kept?.sha256 ?? null,
    request: view.capture.request,
    fix: change.fixProgress ?? { started: view.fixProgress.started, active: false, failing: [] },
  };
  const gist = ({
    state: name,
    review_count,
    snapshot_hash,
    report_sha256,
    fix,
  }: Partial<StateRecord> = {}): string =>
    JSON.stringify([name, review_count, snapshot_hash, report_sha256, fix]);
  const files = [ownHandoffFile(ledger.repo, lineage.id, runId), view.handoffFile ?? []].flat();
  await appendToHandoffs(ledger.repo, lineage.id, files, (handoff) => {
    if (gist(handoff.states.at(-1)) === gist(state) && !change.blocker) return null;
    const attempts = handoff.workflow.map((record) => (record.runId === runId ? record.attempt : 0));
    return renderEntry(workflowFields(view, change, runId, Math.max(0, ...attempts) + 1), state);
  });
}

/** All but the progress of a fix can be recovered from Git, so a handoff that cannot be written gives a warning, and stops nothing. */
export function noteChange(view: TargetView, change: Change): Promise<string[]> {
  return requireNoted(view, change).then(
    () => [],
    (error: unknown) => [`The handoff file was not updated: ${messageOf(error)}`],
  );
}
