/**
 * What closes a file's gaps in a release with the fewest lines to read.
 *
 * Say three unreviewed commits changed 400 lines of a file that now has 60. One review of the whole file is less work
 * than three of the changes. If a blocker is open on the file as it is, no review helps, and a person must decide.
 */

import type { JudgedStep } from "../history/gaps.js";
import type { StepVerdict } from "../history/search.js";
import type { JudgedFinding } from "../rules/evaluation.js";
import { isOpenBlocker } from "../rules/evaluation.js";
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

/** The blocker that no further review can close, if there is one. */
function blockerOf({ content, missed }: GapFacts): JudgedFinding | undefined {
  const { whole, blockers = [] } = missed[0] as JudgedStep;
  const stuck = missed.filter(({ change }) => !content || change.new_id === content.id);
  const [blocker] = [...stuck.map(({ answer }) => answer), whole].flatMap((one) => one?.blockedBy ?? []);
  if (blocker || !missed.some(needsWholeFile)) return blocker;
  // The next standalone review of a changed file is shown its own blockers, and can close them.
  return blockers
    .filter(isOpenBlocker)
    .find(({ mode, file_unchanged }) => mode === "delivery" || file_unchanged || whole);
}

export function planForGaps(facts: GapFacts): GapAction {
  const { missed, content } = facts;
  if (facts.isRecord) return { do: "audit" };
  const finding = blockerOf(facts);
  if (finding) return { do: "decide", finding, verb: finding.file_unchanged ? "dismiss" : "close" };
  if (!content) return { do: "review_changes" };

  const { whole, blockers = [] } = missed[0] as JudgedStep;
  const isShorter = content.lines < facts.linesMissed && !blockers.some(isOpenBlocker);
  return isShorter || missed.some(needsWholeFile)
    ? { do: "review_file", after: whole }
    : { do: "review_changes" };
}
