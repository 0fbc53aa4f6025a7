// How the subjects of the tool's own commits start. Each is a Conventional Commit.

export const WRITER_PREFIX = "chore(review-report): ";

/** For a commit that only copies records. Whoever signs it has not written them, so it vouches for none. */
export const COPY_PREFIX = "chore(review-ledger): ";

/** Histories also hold the commits of releases that wrote no type. */
export function isWritersSubject(subject: string): boolean {
  return subject.startsWith(WRITER_PREFIX) || subject.startsWith("review-report: ");
}

export function isCopySubject(subject: string): boolean {
  return subject.startsWith(COPY_PREFIX);
}
