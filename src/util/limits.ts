const MiB = 1024 * 1024;

/** Input past any of these is refused before it is processed. */
export const LIMITS = {
  inputBytes: 10 * MiB,
  recordBytes: 128 * MiB,
  findings: 10_000,
  nestingDepth: 64,
  documentValues: 500_000,
  blocksInText: 10_000,
  filesInScope: 200_000,
  labelLength: 1_000,
  rules: 200,
  approvals: 20,
} as const;

export const MAX_REVIEWS = 3;

/** More paths than this may not fit in a command line. */
export const MOST_FILES_NAMED = 500;

export function inMiB(bytes: number): string {
  return `${bytes / MiB} MiB`;
}
