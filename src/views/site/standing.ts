// The judge's answer and the audit's, put into the words that the pages show and the lists filter by.

import { isEvidence } from "../../ledger/lineage.js";
import { words } from "../../util/text.js";
import type { GoalSummary } from "../browse/advice.js";
import type { RecordSummary } from "../browse/summary.js";
import type { RecordAudit } from "./evidence.js";
import type { Badge, Tone } from "./parts.js";

/** Where a delivery can stand, the most urgent first. */
export const DELIVERY_TONES = {
  blocked: "bad",
  damaged: "bad",
  forked: "bad",
  incomplete: "note",
  "review due": "note",
  overridden: "note",
  validated: "good",
  approved: "good",
  passed: "good",
  advice: "quiet",
  superseded: "quiet",
  withdrawn: "quiet",
} satisfies Record<string, Tone>;

export type DeliveryStanding = keyof typeof DELIVERY_TONES;

type Audited = RecordSummary & { audit: RecordAudit };

export interface LineageStanding {
  badges: Badge[];
  /** What puts its records in doubt. */
  flaws: DeliveryStanding[];
  passes: boolean;
  /** An open blocker or its newest verdict stops the work. */
  isStopped: boolean;
}

function standingBadge(text: DeliveryStanding): Badge {
  return { text, tone: DELIVERY_TONES[text] };
}

export function verdictText({ verdict }: RecordSummary): string {
  return words(verdict).toLowerCase();
}

export function isDamaged({ standing, audit }: Audited): boolean {
  const isFault = audit.problems.some(({ code }) => code !== "same_run_conflict");
  return isFault || standing === "damaged" || standing === "outranked";
}

/** As the judge has it, with no regard to the audit. */
function judgedBadge({ newest, blockers, successors, isAdvice }: GoalSummary): Badge {
  if (isAdvice) return standingBadge("advice");
  if (!newest) return standingBadge("withdrawn");
  const { kind, mode, passes, overridden } = newest.summary;
  if (successors.length > 0) return standingBadge("superseded");
  if (blockers.length > 0) return standingBadge("blocked");
  if (overridden && passes) return standingBadge("overridden");
  if (!passes && (kind === "review-report" || mode === "delivery")) return standingBadge("review due");
  if (kind === "review-report") return standingBadge("passed");
  return { text: verdictText(newest.summary), tone: passes ? "good" : "bad" };
}

export function lineageStanding(
  records: readonly Audited[],
  goalSummary: GoalSummary,
  hasUncounted: boolean,
): LineageStanding {
  const flaws = [
    records.some(isDamaged) && ("damaged" as const),
    records.some(({ standing }) => standing === "forked") && ("forked" as const),
    (hasUncounted || records.some(({ audit }) => audit.unfetched.length > 0)) && ("incomplete" as const),
  ].filter((flaw) => flaw !== false);
  const judged = judgedBadge(goalSummary);
  // A flaw takes any pass away, and leaves bad news standing.
  const stays = flaws.length === 0 || judged.tone === "bad" || judged.text === "superseded";
  return {
    badges: [...flaws.map(standingBadge), ...(stays ? [judged] : [])],
    flaws,
    isStopped: judged.tone === "bad",
    passes: flaws.length === 0 && (judged.tone === "good" || judged.text === "overridden"),
  };
}

/** A record's verdict, which has a colour only while it holds, and then what has become of it. */
export function recordBadges(record: Audited, goalSummary: GoalSummary, { flaws }: LineageStanding): Badge[] {
  const { kind, standing, passes, overridden } = record;
  const text = verdictText(record);
  const past = (...since: Badge[]): Badge[] =>
    text === "damaged" ? since : [{ text: `was ${text}`, tone: "quiet" }, ...since];
  if (isDamaged(record)) return past(standingBadge("damaged"));
  if (!isEvidence(record)) return past({ text: words(standing), tone: "quiet" });
  if (record.not_counted) return [{ text, tone: "quiet" }, standingBadge("advice")];
  if (standing === "forked") return past(standingBadge("forked"));
  if (kind === "override") return [{ text, tone: "note" }];
  const own: Badge = { text, tone: text === "findings" ? "note" : "good" };
  if (
    record.sha256 !== goalSummary.newest?.summary.sha256 ||
    record.path !== goalSummary.newest.summary.path
  ) {
    const followed: Badge = { text: "followed", tone: "quiet" };
    if (overridden) return past({ text: "overridden", tone: "quiet" }, followed);
    return passes && flaws.length === 0 ? [{ ...own, tone: "quiet" }, followed] : past(followed);
  }
  const now = judgedBadge(goalSummary);
  if (flaws.length > 0 && now.tone !== "bad") return past({ text: "in doubt", tone: "bad" });
  if (now.text === "passed") return [own];
  return now.text === text ? [now] : past(now);
}
