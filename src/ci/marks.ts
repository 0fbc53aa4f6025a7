// Each of our comments ends with a mark that says what it is, so that a later job posts none twice.
// Any writer can forge or delete a comment, so nothing that the gate rests on is kept there.

import type { Remark, Thread } from "./host.js";

export const SUMMARY_MARK = "<!-- review-report:summary -->";

export function findingMark(id: string): string {
  return `<!-- review-report:finding ${id} -->`;
}

export function blocksMark(id: string, report: string): string {
  return `<!-- review-report:blocks ${id} ${report} -->`;
}

export function replyMark({ id }: Remark): string {
  return `<!-- review-report:reply ${id} -->`;
}

/** Only the last line is ours for sure: a finding may quote a mark. */
export function hasMark({ isOurs, body }: Remark, mark: string): boolean {
  return isOurs && body.trimEnd().endsWith(mark);
}

/** The id of the finding that began a thread. */
export function findingOf(thread: Thread | undefined): string | undefined {
  const [first] = thread?.remarks ?? [];
  return first?.isOurs ? /<!-- review-report:finding (\S+) -->\s*$/.exec(first.body)?.[1] : undefined;
}
