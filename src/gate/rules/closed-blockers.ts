/**
 * What happened to a change on its way to the gate: each blocker that closed, and each decision of a person.
 * A pass that followed a blocker must not look like a pass at first sight.
 */

import type { DecodedMember, Lineage } from "../../ledger/lineage.js";
import type { Override } from "../../records/decisions/schema.js";
import { type OverrideRecord, reportFindings } from "../../records/record.js";
import { stampToIso } from "../../records/time.js";
import type { Raising } from "./record-graph.js";
import type { Hearing, JudgedFinding } from "./evaluation.js";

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
  /** The path of its own record. */
  record: string;
}

export interface Story {
  /** As they were last raised as blockers. */
  closed_blockers: JudgedFinding[];
  decisions: GateDecision[];
}

function closedBlockers(
  hearing: Hearing,
  lineages: readonly Lineage[],
  more: readonly Raising[],
): JudgedFinding[] {
  const raisings = lineages.flatMap(({ reports }) =>
    reports.flatMap((one) => hearing.docket.blockersOf(one)),
  );
  const speakers = [...raisings, ...more].map((raising) => {
    // A later review may repeat it as debt, which closes the blocker and must not hide it.
    const speaker = hearing.speakerFor(raising);
    return speaker.blocking ? speaker : raising;
  });
  const told = new Map(speakers.map((one) => [`${one.review.record.subject}\0${one.finding.id}`, one]));
  return [...told.values()]
    .map((raising) => hearing.describe(raising, hearing.presentFor(raising.review)))
    .filter(({ state }) => state !== "open");
}

/** The reports with a blocker that an override has taken out of the evidence. Null stands for one that is purged. */
export function blockedReportsEndedBy(
  { docket }: Hearing,
  { record: { result } }: DecodedMember<OverrideRecord>,
  { members }: Lineage,
): (DecodedMember | null)[] {
  const named = members.find(({ sha256 }) => sha256 === result.record_sha256);
  if (result.form === "withdraw" && !named?.record) return result.verdict === "blocked" ? [null] : [];
  const ended = members.filter((member) =>
    result.form === "withdraw"
      ? member === named && member.standing === "withdrawn"
      : result.form === "stands" &&
        member.standing === "set_aside" &&
        member.record?.runId === named?.record?.runId,
  );
  return ended.filter(
    (member): member is DecodedMember =>
      reportFindings(member.record).length > 0 && docket.blockersOf(member as DecodedMember).length > 0,
  );
}

function lapsedIn(hearing: Hearing, { reports }: Lineage, { record_sha256, findings }: Override): string[] {
  const review = reports.find(({ sha256 }) => sha256 === record_sha256);
  return findings.filter((id) => {
    const raising = review && hearing.docket.raisedBy(review).get(id);
    const speaker = raising && hearing.speakerFor(raising);
    if (!speaker || speaker === raising) return false;
    return hearing.fates.of(speaker, hearing.presentFor(speaker.review)).state === "open";
  });
}

function decisionsIn(hearing: Hearing, lineage: Lineage): GateDecision[] {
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
      sets_blocked_aside: form === "stands" && blockedReportsEndedBy(hearing, override, lineage).length > 0,
      lapsed: counts && form === "accept" ? lapsedIn(hearing, lineage, result) : [],
      owner,
      rationale,
      decided_at: stampToIso(reviewedAt),
      record: override.path,
    };
  });
}

/** `more` has the blockers that other goals raised on this very content. */
export function storyOf(hearing: Hearing, lineages: readonly Lineage[], more: readonly Raising[]): Story {
  const theirs = more.map(({ review }) => hearing.docket.lineageOf(review));
  return {
    closed_blockers: closedBlockers(hearing, lineages, more),
    decisions: [...new Set([...lineages, ...theirs])].flatMap((lineage) => decisionsIn(hearing, lineage)),
  };
}
