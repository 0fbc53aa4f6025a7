// Where a lineage stands now, and what that makes of each of its records. All of it is read off the judge's answer.

import { findingsIn, type JudgedLineage } from "../../gate/judge-ledger.js";
import { isOpenBlocker, type JudgedFinding } from "../../gate/rules/judged-finding.js";
import { goalOf } from "../../gate/rules/record-graph.js";
import { acceptanceNow } from "../../gate/rules/record-verdict.js";
import { verdictWord } from "../../gate/words.js";
import { isEvidence, type Standing } from "../../ledger/lineage.js";
import { isAdvice } from "../../ledger/trust.js";
import { isBlocking } from "../../records/findings.js";
import { REPORT_MEANINGS } from "../../records/five-lens/kind.js";
import type { Explanation } from "../../records/kind.js";
import { reportFindings } from "../../records/record.js";
import { kindOf } from "../../records/registry.js";
import { blockingIn } from "../../records/terms.js";
import { mention } from "../../util/commands/spell.js";
import { someOf } from "../../util/text.js";
import type { TimelineItem } from "./timeline.js";
import { recordLabel } from "./timeline.js";

export interface GoalSummary {
  /** The newest record that counts and is no override. It speaks for the lineage. */
  newest: TimelineItem | undefined;
  /** Its open blockers, with those of the goals that it took over. */
  blockers: JudgedFinding[];
  /** The goals that have taken it over, and its blockers with it. */
  successors: { goal: string; lineagePrefix: string }[];
  /** The policy counts none of its records. */
  isAdvice: boolean;
}

export function speaksOfContent({ summary }: TimelineItem): boolean {
  return isEvidence(summary) && summary.kind !== "override";
}

export function summarizeGoal(judged: JudgedLineage, timeline: readonly TimelineItem[]): GoalSummary {
  const { earlier, later } = judged.family();
  const reports = [judged.lineage, ...earlier].flatMap((lineage) => lineage.reports);
  return {
    isAdvice: isAdvice(judged.lineage),
    newest: timeline.findLast(speaksOfContent),
    blockers: findingsIn(judged, reports).filter(isOpenBlocker),
    successors: later.map((lineage) => ({
      goal: goalOf(lineage) ?? "",
      lineagePrefix: lineage.entries[0]?.lineagePrefix ?? "",
    })),
  };
}

const DAMAGED_ADVICE = `Do not rely on it. ${mention("audit")} says how to mend it.`;

const BY_STANDING: Record<Exclude<Standing, "stands">, Explanation> = {
  damaged: { meaning: "This file cannot be read as a record, so it is no evidence.", advice: DAMAGED_ADVICE },
  outranked: {
    meaning: "This is an edited copy, so it is no evidence.",
    advice: DAMAGED_ADVICE,
  },
  withdrawn: {
    meaning: "A person withdrew this, so it is no longer evidence.",
    advice: "Do not rely on it.",
  },
  set_aside: {
    meaning:
      "There were two reports for the same review, and a person decided for the other. This one is no longer evidence.",
    advice: "Do not rely on it.",
  },
  forked: {
    meaning: "There is a different report for the same review, so neither passes.",
    advice: `A person decides which one stands, with ${mention("override", { stands: true })}.`,
  },
};

/** What has made a record's own advice out of date, if anything has. */
function adviceNow(
  { entry, summary }: TimelineItem,
  { newest, blockers, successors }: GoalSummary,
): string | null {
  if (!newest) return null;
  const ids = someOf(blockers.map(({ id }) => id));
  const fixTheRest = `Fix what still blocks (${ids}), or have a person decide. ${mention("status")} gives the next step.`;
  if (summary.kind === "override") return blockers.length > 0 && successors.length === 0 ? fixTheRest : null;
  if (newest.entry !== entry)
    return `Go by what followed. The newest is ${recordLabel(newest.summary)}, whose verdict is "${verdictWord(newest.summary.verdict)}"${newest.summary.overridden ? ", passed by a decision" : ""}.`;
  const isBlocked = summary.kind === "review-report" && summary.verdict === "blocked";
  if (successors.length > 0 && (!summary.passes || blockers.length > 0))
    return `Go by the change that took over from this one: ${someOf(successors.map(({ goal }) => goal))}.`;
  if (blockers.length > 0) {
    const raised = reportFindings(entry.record).filter(blockingIn(entry.record?.terms));
    const isAsWritten =
      blockers.length === raised.length && raised.every(({ id }) => blockers.some((open) => open.id === id));
    return isAsWritten ? null : fixTheRest;
  }
  const grant = acceptanceNow(summary.overrides)?.grant;
  if (grant)
    return `A person has decided against this verdict. Work may go on within that scope, until ${grant.expires_at}.`;
  if (summary.overridden) return "A person has decided against this verdict, so the work may go on.";
  return isBlocked ? "None of its blockers is open any more. The work as it is now needs a review." : null;
}

/** What a record's verdict means, and what to do about it today. */
export function explainRecord(item: TimelineItem, goalSummary: GoalSummary): Explanation {
  const { entry, summary } = item;
  if (summary.standing !== "stands" || !entry.record)
    return BY_STANDING[summary.standing === "stands" ? "damaged" : summary.standing];
  const { meaning, advice } = kindOf(entry.record).explain(entry.record);
  if (summary.not_counted)
    return {
      meaning: `The gate does not count this: ${summary.not_counted}.`,
      advice: `Go by ${mention("check")}.`,
    };
  // Today's settings can make a blocker of a finding that was none when it was raised.
  const isBlocked = summary.kind === "review-report" && summary.verdict === "blocked";
  return {
    meaning: isBlocked && !reportFindings(entry.record).some(isBlocking) ? REPORT_MEANINGS.blocked : meaning,
    advice: adviceNow(item, goalSummary) ?? advice,
  };
}
