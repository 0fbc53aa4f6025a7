/**
 * What closes a file's gaps in a release with the fewest lines to read.
 *
 * Say three unreviewed commits changed 400 lines of a file that now has 60. One review of the whole file is less work
 * than three of the changes. If a blocker is open on the file as it is, no review helps, and a person must decide.
 */

import type { FileBlocker, JudgedStep } from "../history/gaps.js";
import type { StepVerdict } from "../history/search.js";
import type { JudgedFinding } from "../rules/judged-finding.js";
import { isOpenBlocker } from "../rules/judged-finding.js";
import type { DecisionVerb } from "./actions.js";

/** A file with steps that fail. */
export interface GapFacts {
  missed: readonly JudgedStep[];
  isRecord: boolean;
  /** Its blob in the release, and how many lines that has. Null when it is deleted, or too large to review. */
  content: { id: string; lines: number } | null;
  /** How many lines the missed changes have. */
  linesMissed: number;
}

export type GapAction =
  | { do: "audit" }
  | { do: "decide"; finding: JudgedFinding; verb: DecisionVerb }
  /** The same content gets a second standalone review only under new bounds, which are named after the last. */
  | { do: "review_file"; after: StepVerdict | undefined }
  | { do: "review_changes" };

/** No review of the same change gets past a blocker, or does better than the person who lifted one. */
function needsWholeFile({ answer, blockers = [], isOmission }: JudgedStep): boolean {
  const wasBlocked = answer.blockedBy !== undefined || (answer.status === "blocked" && blockers.length > 0);
  return wasBlocked || answer.status === "overridden" || isOmission === true;
}

/** The standalone review of the file as it is, and the file's blockers. Every failing step carries the same. */
function ofFile({ missed }: GapFacts): {
  wholeFileVerdict: StepVerdict | undefined;
  blockers: FileBlocker[];
} {
  const { whole, blockers = [] } = missed[0] as JudgedStep;
  return { wholeFileVerdict: whole, blockers };
}

/** An open blocker that no further review can close, so that a person must decide it. */
function blockerForPerson(facts: GapFacts): JudgedFinding | undefined {
  const { content, missed } = facts;
  const { wholeFileVerdict, blockers } = ofFile(facts);

  // Content that is blocked gets no second review.
  const leftThisContent = missed.filter(({ change }) => !content || change.new_id === content.id);
  const onThisContent =
    leftThisContent.flatMap(({ answer }) => answer.blockedBy ?? [])[0] ?? wholeFileVerdict?.blockedBy?.[0];
  if (onThisContent) return onThisContent;
  if (!missed.some(needsWholeFile)) return undefined;

  // A review of the whole file is told only of earlier standalone reviews' blockers, and closes one only if the file has changed.
  const isReviewLeft = wholeFileVerdict === undefined;
  const mayBeClosedByReview = ({ mode, file_unchanged }: FileBlocker): boolean =>
    isReviewLeft && mode === "standalone" && !file_unchanged;
  return blockers.filter(isOpenBlocker).find((blocker) => !mayBeClosedByReview(blocker));
}

export function planForGaps(facts: GapFacts): GapAction {
  const { missed, content } = facts;
  if (facts.isRecord) return { do: "audit" };
  const finding = blockerForPerson(facts);
  if (finding) return { do: "decide", finding, verb: finding.file_unchanged ? "dismiss" : "close" };
  if (!content) return { do: "review_changes" };

  const { wholeFileVerdict, blockers } = ofFile(facts);
  const isShorter = content.lines < facts.linesMissed && !blockers.some(isOpenBlocker);
  return isShorter || missed.some(needsWholeFile)
    ? { do: "review_file", after: wholeFileVerdict }
    : { do: "review_changes" };
}
