/**
 * The statuses of a changed file, from the best to the worst. A file passes down to `overridden`, and under `--strict`
 * only down to `exempt`. So a file that only a closeout covers is `validated`, which passes `check` and fails `check
 * --strict`.
 */

const FILE_STATUSES = [
  "ignored",
  "reviewed",
  "carried",
  "approved",
  "exempt",
  "reverted",
  "unseen",
  "validated",
  "overridden",
  "unapproved",
  "changed_since_review",
  "unreviewed",
  "untrusted",
  "blocked",
] as const;

export type FileStatus = (typeof FILE_STATUSES)[number];

export function worst(statuses: readonly FileStatus[]): FileStatus {
  return FILE_STATUSES.findLast((status) => statuses.includes(status)) ?? "ignored";
}

/** `strict` also fails content that no reviewer passed and no person approved or exempted. */
export function isPassing(status: FileStatus, strict: boolean): boolean {
  return FILE_STATUSES.indexOf(status) <= FILE_STATUSES.indexOf(strict ? "exempt" : "overridden");
}
