// The judge's answer and the audit's, put into the words that the pages show and the lists filter by.

import { isEvidence } from "../../ledger/lineage.js";
import { kindOf } from "../../records/registry.js";
import type { GoalSummary } from "../browse/advice.js";
import type { RecordSummary } from "../browse/summary.js";
import type { ChangeApprovals } from "./approvals.js";
import type { DecisionState } from "./decision-state.js";
import type { RecordAudit } from "./evidence.js";
import type { Badge, Tone } from "./parts.js";
import { verdictKey } from "./words.js";

/** Where a delivery can stand, the most urgent first. */
export const DELIVERY_TONES = {
  blocked: "bad",
  damaged: "bad",
  forked: "bad",
  incomplete: "note",
  "review due": "note",
  "needs approval": "note",
  "merged without approval": "note",
  overridden: "note",
  validated: "good",
  approved: "good",
  passed: "good",
  advice: "quiet",
  superseded: "quiet",
  withdrawn: "quiet",
} satisfies Record<string, Tone>;

export type DeliveryStanding = keyof typeof DELIVERY_TONES;

const SHORT_OF_APPROVALS = ["needs approval", "merged without approval"];

type Audited = RecordSummary & { audit: RecordAudit; decision: DecisionState | undefined };

/** What the judge and the gate say of a lineage. */
export interface GoalNow extends GoalSummary {
  approvals: ChangeApprovals | undefined;
}

export interface LineageStanding {
  badges: Badge[];
  /** What puts its records in doubt. */
  flaws: DeliveryStanding[];
  passes: boolean;
  /** An open blocker or its newest verdict stops the work. */
  isStopped: boolean;
}

function standingBadge(key: DeliveryStanding): Badge {
  return { key, tone: DELIVERY_TONES[key] };
}

/** A verdict in the colour that it has while it holds. */
function verdictBadge(summary: RecordSummary): Badge {
  const { verdict, passes } = summary;
  const isCaution = verdict === "findings" || kindOf(summary).verdicts?.[verdict]?.isCaution;
  return { key: verdictKey(verdict), tone: passes ? (isCaution ? "note" : "good") : "bad" };
}

export function isDamaged({ standing, audit }: Audited): boolean {
  const isFault = audit.problems.some(({ code }) => code !== "same_run_conflict");
  return isFault || standing === "damaged" || standing === "outranked";
}

/** As the judge has it, with no regard to the audit. */
function judgedBadge({ newest, blockers, successors, isAdvice, approvals }: GoalNow): Badge {
  if (isAdvice) return standingBadge("advice");
  if (!newest) return standingBadge("withdrawn");
  const { kind, mode, passes, overridden } = newest.summary;
  if (successors.length > 0) return standingBadge("superseded");
  if (blockers.length > 0) return standingBadge("blocked");
  if (approvals?.lacksReview || (!passes && (kind === "review-report" || mode === "delivery")))
    return standingBadge("review due");
  if (approvals?.isShort)
    return standingBadge(approvals.isMerged ? "merged without approval" : "needs approval");
  if (overridden && passes) return standingBadge("overridden");
  if (kind === "review-report") return standingBadge("passed");
  return verdictBadge(newest.summary);
}

/** Where a rule wants several records of one version, a later one does not take the place of the others. */
export function isPartOfNewest(
  { path, kind, overridden }: RecordSummary,
  { approvals }: Pick<GoalNow, "approvals">,
): boolean {
  return kind === "approval"
    ? Boolean(approvals?.counted.has(path))
    : !overridden && Boolean(approvals?.reviews.has(path));
}

export function isLapsedApproval(
  { path }: RecordSummary,
  { approvals }: Pick<GoalNow, "approvals">,
): boolean {
  return Boolean(approvals?.outdated.has(path));
}

export function lineageStanding(
  records: readonly Audited[],
  goal: GoalNow,
  hasUncounted: boolean,
): LineageStanding {
  const flaws = [
    records.some(isDamaged) && ("damaged" as const),
    records.some(({ standing }) => standing === "forked") && ("forked" as const),
    (hasUncounted || records.some(({ audit }) => audit.unfetched.length > 0)) && ("incomplete" as const),
  ].filter((flaw) => flaw !== false);
  const judged = judgedBadge(goal);
  // A flaw takes any pass away, and leaves bad news standing.
  const stays = flaws.length === 0 || judged.tone === "bad" || judged.key === "superseded";
  return {
    badges: [...flaws.map(standingBadge), ...(stays ? [judged] : [])],
    flaws,
    isStopped: judged.tone === "bad",
    passes: flaws.length === 0 && (judged.tone === "good" || judged.key === "overridden"),
  };
}

/** A decision has a colour only while it holds. */
function decisionBadges({ key, holds, ending }: DecisionState): Badge[] {
  const own: Badge = holds ? { key, tone: "note" } : { key: `was ${key}`, tone: "quiet" };
  if (!ending) return [own];
  const isOpenAgain = ending === "expired" || ending === "lapsed";
  return [
    own,
    {
      key: holds ? `partly ${ending === "moot" ? "fixed" : ending}` : ending,
      tone: isOpenAgain ? "bad" : "quiet",
    },
  ];
}

/** A record's verdict, which has a colour only while it holds, and then what has become of it. */
export function recordBadges(record: Audited, goal: GoalNow, { flaws }: LineageStanding): Badge[] {
  const { kind, standing, passes, overridden, decision, path } = record;
  const key = decision?.key ?? verdictKey(record.verdict);
  const past = (...since: Badge[]): Badge[] =>
    key === "damaged" ? since : [{ key: `was ${key}`, tone: "quiet" }, ...since];
  if (isDamaged(record)) return past(standingBadge("damaged"));
  if (!isEvidence(record)) return past({ key: verdictKey(standing), tone: "quiet" });
  if (record.not_counted) return [{ key, tone: "quiet" }, standingBadge("advice")];
  if (standing === "forked") return past(standingBadge("forked"));
  if (decision) return decisionBadges(decision);

  const own = verdictBadge(record);
  const [{ newest }, now] = [goal, judgedBadge(goal)];
  const isNewest = record.sha256 === newest?.summary.sha256 && path === newest.summary.path;
  if (isLapsedApproval(record, goal)) return past({ key: "lapsed", tone: "quiet" });
  if (!isNewest && !isPartOfNewest(record, goal)) {
    const followed: Badge = { key: "followed", tone: "quiet" };
    if (overridden) return past({ key: "overridden", tone: "quiet" }, followed);
    return passes && flaws.length === 0 ? [{ ...own, tone: "quiet" }, followed] : past(followed);
  }
  if (flaws.length > 0 && now.tone !== "bad") return past({ key: "in doubt", tone: "bad" });
  if (SHORT_OF_APPROVALS.includes(now.key) && !overridden) return kind === "approval" ? [own] : [own, now];
  if (now.key === "passed" || (!isNewest && now.tone === "good")) return [own];
  return now.key === key ? [now] : past(now);
}
