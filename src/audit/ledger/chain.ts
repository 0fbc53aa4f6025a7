/**
 * Each record names the one before it, so that none can be taken out unnoticed. If review 2 is here and review 1 is
 * not, that is an `ordinal_gap`. If review 1 is here with other bytes than review 2 names, it is a `broken_chain`.
 */

import { anchorSlot } from "../../ledger/anchors.js";
import { decisionsIn, isValid, type Lineage, onlyShareName, type ValidEntry } from "../../ledger/lineage.js";
import type { GoalSides } from "../../ledger/trust.js";
import { shortHash } from "../../util/text.js";
import { type Audit, noteUnseen } from "./context.js";
import type { AuditCode } from "./result.js";

const HELD_BACK =
  "the record before it was held back by its author, since what that reviews was never pushed";

/** A record that is referred to and is not here. Where anchors or history are missing, it may just be unseen. */
function reportAbsent(audit: Audit, code: AuditCode, path: string, message: string): void {
  if (audit.isPartial) audit.unfetched.push({ code, path, message });
  else audit.report(code, path, message);
}

/**
 * Checks that the records which count form one unbroken line, and that each anchor sits in its record's slot. Anyone can
 * write advice, in any order, and nothing rests on it.
 */
export function checkChains(audit: Audit, { counted, advice }: GoalSides): void {
  // A damaged record has been reported, and may be the very one that seems to be missing.
  const hasDamage = counted.entries.some(({ standing }) => standing === "damaged");
  const lineage = withPredecessorsIn(counted, advice);
  const accounted = accountedIn(lineage);
  for (const entry of counted.records) {
    checkRivals(audit, entry, counted);
    if (hasDamage) continue;
    checkLinkBack(audit, entry, lineage, accounted);
    checkCloseout(audit, entry, lineage, accounted);
  }
  checkAnchorSlots(audit, counted);
  checkAnchorSlots(audit, advice);
}

/** A record may follow one that no longer counts, as when the rules have changed between the two. */
function withPredecessorsIn(counted: Lineage, advice: Lineage): Lineage {
  if (advice.entries.length === 0) return counted;
  const named = new Set(counted.records.map(({ record }) => record.previous));
  return {
    ...counted,
    entries: [...counted.entries, ...advice.entries.filter(({ sha256 }) => named.has(sha256))],
    reports: [...counted.reports, ...advice.reports.filter(({ sha256 }) => named.has(sha256))],
  };
}

/** The hashes and review numbers that a lineage accounts for. A withdrawal stands in for a record that was purged. */
interface Accounted {
  hashes: Set<string>;
  ordinals: Set<number | null>;
}

function accountedIn(lineage: Lineage): Accounted {
  const withdrawn = decisionsIn(lineage, "withdraw");
  return {
    hashes: new Set([
      ...lineage.entries.map(({ sha256 }) => sha256),
      ...withdrawn.map((one) => one.record_sha256),
    ]),
    ordinals: new Set([
      ...lineage.reports.map(({ record }) => record.ordinal),
      ...withdrawn.map((one) => one.review_ordinal),
    ]),
  };
}

function checkRivals(audit: Audit, entry: ValidEntry, { records }: Lineage): void {
  const { path, record, standing } = entry;
  if (standing === "forked") {
    const rival = records.find((other) => other !== entry && other.record.runId === record.runId);
    const message = `is one of two different reports for the same review (SHA-256 ${shortHash(entry.sha256)} against ${shortHash(rival?.sha256 ?? "")})`;
    audit.report("same_run_conflict", path, message);
  }
  const hasNameClash = records.length > 1 && records.some((other) => onlyShareName(entry, other));
  if (hasNameClash && standing === "stands")
    noteUnseen(audit, "another change, to other files, has the same name", path);
}

function checkLinkBack(
  audit: Audit,
  entry: ValidEntry,
  lineage: Lineage,
  { hashes, ordinals }: Accounted,
): void {
  const { path, record } = entry;
  const missing = record.previous !== null && !hashes.has(record.previous) ? record.previous : null;
  const preceding = (record.ordinal ?? 1) - 1;
  // A branch may hold a decision about the review of another, which need never be merged or published.
  const hasOnlyDecisions = lineage.overrides.length === lineage.entries.length;

  if (missing && audit.heldBack.has(missing)) noteUnseen(audit, HELD_BACK, path);
  else if (missing && hasOnlyDecisions)
    noteUnseen(audit, "the review that the decision is about is not here", path);
  else if (preceding > 0 && !ordinals.has(preceding))
    reportAbsent(
      audit,
      "ordinal_gap",
      path,
      `is review ${record.ordinal}, but review ${preceding} is missing`,
    );
  else if (record.ordinal !== null && record.annex) checkPredecessor(audit, entry, lineage, hashes);
  else if (missing)
    reportAbsent(audit, "broken_chain", path, `follows the record ${shortHash(missing)}, which is missing`);
}

function checkCloseout(
  audit: Audit,
  { path, record }: ValidEntry,
  lineage: Lineage,
  { hashes, ordinals }: Accounted,
): void {
  if (record.kind !== "closeout") return;
  if (!ordinals.has(3)) {
    reportAbsent(audit, "ordinal_gap", path, "is the test run after a third review, but review 3 is missing");
    return;
  }
  if (namesReport(lineage, record.result.report_sha256, 3)) return;
  // It may name the side of a fork that was decided against, which only an anchor keeps.
  const wasForked = decisionsIn(lineage, "stands").some(({ review_ordinal }) => review_ordinal === 3);
  const message = "does not name review 3 of its change";
  if (wasForked && !hashes.has(record.result.report_sha256))
    reportAbsent(audit, "broken_chain", path, message);
  else audit.report("broken_chain", path, message);
}

function checkAnchorSlots(audit: Audit, { entries }: Lineage): void {
  for (const { path, record, anchors, standing } of entries.filter(isValid)) {
    if (standing === "withdrawn") continue;
    const slot = anchorSlot(record);
    for (const anchor of anchors) {
      // The other side of a fork is kept beside its slot.
      if (anchor.slot !== slot && !anchor.slot.startsWith(`${slot}-`))
        audit.report(
          "anchor_moved",
          path,
          `is held by ${anchor.ref}, which is the backup ref of another review`,
        );
    }
  }
}

function namesReport({ entries, overrides }: Lineage, sha256: string | null, ordinal: number): boolean {
  if (entries.some((entry) => entry.sha256 === sha256 && entry.record?.ordinal === ordinal)) return true;
  return overrides.some(
    ({ record: { result } }) => result.record_sha256 === sha256 && result.review_ordinal === ordinal,
  );
}

function checkPredecessor(audit: Audit, entry: ValidEntry, lineage: Lineage, known: Set<string>): void {
  const { path, record } = entry;
  const preceding = (record.ordinal ?? 1) - 1;
  if (preceding === 0 ? record.previous === null : namesReport(lineage, record.previous, preceding)) return;
  const here = lineage.reports.find((report) => report.record.ordinal === preceding);
  const named =
    record.previous === null
      ? "no report"
      : `${known.has(record.previous) ? "the record" : "an unknown report,"} ${shortHash(record.previous)}`;
  const message = `follows ${named}, which is not ${here ? `review ${preceding} as it is here, ${here.path}` : preceding === 0 ? "possible for review 1" : `review ${preceding}`}`;
  audit.report("broken_chain", path, message);
}
