import type { ErrorCode } from "../util/errors.js";

export const EXIT = { done: 0, refused: 1, bug: 70 } as const;

/** Scripts depend on these. */
export const EXIT_BY_CODE: Record<ErrorCode, number> = {
  invalid_input: 2,
  empty_target: 2,
  not_a_repository: 2,
  record_not_found: 2,
  record_too_new: 2,
  incomplete_history: 2,
  wrong_state: 2,
  git_failed: 2,
  io_failed: 2,
  review_budget_exhausted: 3,
  stale_snapshot: 4,
  report_retention_pending: 5,
  remote_failed: 5,
  busy: 5,
  reviewer_failed: 5,
  retained_ref_approval_required: 6,
  same_run_conflict: 7,
  damaged_record: 7,
  goal_overlap: 7,
  // Installed hooks name this one.
  records_held_back: 8,
};
