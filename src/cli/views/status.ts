// Where a review stands, as `status`, `resume`, `fix` and `validate` say it.

import { isOpenBlocker, needsShowing } from "../../gate/rules/judged-finding.js";
import type { Status } from "../../review/status/status.js";
import { spell } from "../../util/commands/spell.js";
import { MAX_REVIEWS } from "../../util/limits.js";
import { count, someOf } from "../../util/text.js";
import { closedLines, judgedLines, nextLines, titledLines } from "./shared.js";

function standingOf({ state, mergeable, merged, passes, findings, review_count: reviews }: Status): string {
  const isBlocked = findings.some(isOpenBlocker);
  if (state === "report_retention_pending") return "A report is saved, but not committed";
  if (mergeable) return merged ? "Merged" : "The gate passes";
  if (state === "review_running") return "A review is under way";
  if (state === "repair_active" || state === "debug_active") return "A fix is under way";
  if (state === "review_due") return reviews === 0 ? "Not reviewed yet" : "Needs another review";
  if (state === "focused_validation")
    return isBlocked ? "The last fix needs its tests" : "Needs a further review";
  if (isBlocked) return "Blocked";
  if (state === "clean_handoff") return "The last fix has passed its tests";
  return passes ? "The review has passed" : "Blocked";
}

export function statusLines(status: Status): string[] {
  const { goal, review_count: reviews, report_path: path, changed_since_review: changed } = status;
  const used =
    goal === null ? count(reviews, "review") : `${reviews} of ${MAX_REVIEWS} reviews used for ${goal}`;
  return [
    `${standingOf(status)}: ${used}${status.merged && !status.mergeable ? ", which is merged" : ""}.`,
    ...nextLines(status),
    ...status.alternatives.map((command) => `Or: ${command}`),
    ...(changed.length > 0 ? [`Changed since the last review: ${someOf(changed)}`] : []),
    ...(status.approved ? ["A person has approved the content as it is now."] : []),
    ...(status.overridden ? ["Its report passes by a person's decision."] : []),
    ...titledLines("Open findings:", judgedLines(status.findings.filter(({ state }) => state === "open"))),
    ...closedLines(status.findings.filter(needsShowing)),
    ...(path ? [`Open its report: ${spell("show", path)}`] : []),
  ];
}
