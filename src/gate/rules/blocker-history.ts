/**
 * A pass that followed a blocker must not look like a pass at first sight, so the gate tells of each blocker that
 * closed, and of each decision of a person.
 *
 * Say review 1 blocks "limit", and a person dismisses it. `check` passes, and lists that finding as dismissed, with
 * the person's name and reason.
 */

import type { LedgerEntry, Lineage, ValidEntry } from "../../ledger/lineage.js";
import type { Override } from "../../records/decisions/schema.js";
import { type OverrideRecord, reportFindings } from "../../records/record.js";
import { stampToIso } from "../../records/time.js";
import type { Evaluation } from "./evaluation.js";
import type { JudgedFinding } from "./judged-finding.js";
import type { FindingOccurrence } from "./record-graph.js";
import { verifiedOwner } from "./record-verdict.js";

/** A person's decision about one record. */
export interface GateDecision
  extends Pick<Override, "form" | "owner" | "rationale" | "review_ordinal" | "verdict"> {
  goal: string;
  /** The findings that it is about. None are named of a report that no longer counts. */
  findings: string[];
  /** For `accept`: the state that it gives them. */
  decision: string | null;
  /** For `stands`: whether a report that it sets aside had a blocker. */
  sets_blocked_aside: boolean;
  /** Those of its findings that a later review raised again, on lines that had changed or at a higher severity. */
  lapsed: string[];
  decided_at: string;
  /** Whom its signature stands for. Without it, `owner` is self-reported. */
  verified_owner?: string;
  /** The path of its own record. */
  record: string;
}

export interface BlockerHistory {
  /** As they were last raised as blockers. */
  closed_blockers: JudgedFinding[];
  decisions: GateDecision[];
}

function closedBlockers(
  evaluation: Evaluation,
  lineages: readonly Lineage[],
  more: readonly FindingOccurrence[],
): JudgedFinding[] {
  const occurrences = lineages.flatMap(({ reports }) =>
    reports.flatMap((one) => evaluation.graph.blockersOf(one)),
  );
  const shown = [...occurrences, ...more].map((occurrence) => {
    // A later review may repeat it as debt, which closes the blocker and must not hide it.
    const current = evaluation.currentOccurrence(occurrence);
    return current.blocking ? current : occurrence;
  });
  const byGoalAndId = new Map(shown.map((one) => [`${one.review.record.subject}\0${one.finding.id}`, one]));
  return [...byGoalAndId.values()]
    .map((occurrence) => evaluation.describe(occurrence))
    .filter(({ state }) => state !== "open");
}

/** The reports with a blocker that an override has taken out of the evidence. Null stands for one that is purged. */
export function blockedReportsEndedBy(
  { graph }: Evaluation,
  { record: { result } }: ValidEntry<OverrideRecord>,
  { entries }: Lineage,
): (ValidEntry | null)[] {
  const named = entries.find(({ sha256 }) => sha256 === result.record_sha256);
  if (result.form === "withdraw" && !named?.record) return result.verdict === "blocked" ? [null] : [];
  const isEnded = (entry: LedgerEntry): boolean => {
    if (result.form === "withdraw") return entry === named && entry.standing === "withdrawn";
    const isRival = entry.record?.runId === named?.record?.runId;
    return result.form === "stands" && entry.standing === "set_aside" && isRival;
  };
  const ended = entries.filter(isEnded);
  return ended.filter(
    (entry): entry is ValidEntry =>
      reportFindings(entry.record).length > 0 && graph.blockersOf(entry as ValidEntry).length > 0,
  );
}

function lapsedIn(
  evaluation: Evaluation,
  { reports }: Lineage,
  { record_sha256, findings }: Override,
): string[] {
  const review = reports.find(({ sha256 }) => sha256 === record_sha256);
  return findings.filter((id) => {
    const occurrence = review && evaluation.graph.raisedBy(review).get(id);
    const current = occurrence && evaluation.currentOccurrence(occurrence);
    if (!current || current === occurrence) return false;
    return evaluation.resolver.of(current, evaluation.contentFor(current.review)).state === "open";
  });
}

function decisionsIn(evaluation: Evaluation, lineage: Lineage): GateDecision[] {
  return lineage.overrides.map((override) => {
    const { subject, result, terms, reviewedAt } = override.record;
    const { form, owner, rationale, review_ordinal, verdict } = result;
    const counts = lineage.records.some(({ sha256 }) => sha256 === result.record_sha256);
    return {
      form,
      goal: subject,
      review_ordinal,
      verdict,
      findings: counts ? result.findings : [],
      decision: form === "accept" ? (terms.decision ?? "accepted") : null,
      sets_blocked_aside:
        form === "stands" && blockedReportsEndedBy(evaluation, override, lineage).length > 0,
      lapsed: counts && form === "accept" ? lapsedIn(evaluation, lineage, result) : [],
      owner,
      ...verifiedOwner(override),
      rationale,
      decided_at: stampToIso(reviewedAt),
      record: override.path,
    };
  });
}

/** `more` has the blockers that other goals raised on this very content. */
export function blockerHistoryOf(
  evaluation: Evaluation,
  lineages: readonly Lineage[],
  more: readonly FindingOccurrence[],
): BlockerHistory {
  const theirs = more.map(({ review }) => evaluation.graph.lineageOf(review));
  return {
    closed_blockers: closedBlockers(evaluation, lineages, more),
    decisions: [...new Set([...lineages, ...theirs])].flatMap((lineage) => decisionsIn(evaluation, lineage)),
  };
}
