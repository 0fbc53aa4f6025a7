import { anchorSlot } from "../../ledger/anchors.js";
import { decisionsIn, isValid, type Lineage, onlyShareName, type ValidEntry } from "../../ledger/lineage.js";
import { shortHash } from "../../util/text.js";
import { type Audit, noteUnseen } from "./context.js";
import type { AuditCode } from "./result.js";

/** A record that is referred to and is not here. Where anchors or history are missing, it may just be unseen. */
function reportAbsent(audit: Audit, code: AuditCode, path: string, message: string): void {
  if (audit.isPartial) audit.unfetched.push({ code, path, message });
  else audit.report(code, path, message);
}

/** Checks that one lineage's records form one unbroken line, and that each anchor sits in its record's slot. */
export function checkChain(audit: Audit, lineage: Lineage): void {
  const { entries, records, reports } = lineage;
  const withdrawn = decisionsIn(lineage, "withdraw");
  const known = new Set([
    ...entries.map(({ sha256 }) => sha256),
    ...withdrawn.map((one) => one.record_sha256),
  ]);
  const used = new Set([
    ...reports.map(({ record }) => record.ordinal),
    ...withdrawn.map((one) => one.review_ordinal),
  ]);
  // A damaged record has been reported, and may be the very one that seems to be missing.
  const hasDamage = entries.some(({ standing }) => standing === "damaged");
  const isDecisionsAlone = lineage.overrides.length === entries.length;

  for (const entry of records) {
    const { path, record } = entry;
    if (entry.standing === "forked") {
      const rival = records.find((other) => other !== entry && other.record.runId === record.runId);
      const message = `is one side of a fork: a different report claims the same run (SHA-256 ${shortHash(entry.sha256)} against ${shortHash(rival?.sha256 ?? "")})`;
      audit.report("same_run_conflict", path, message);
    }
    const namesake = records.length > 1 && records.find((other) => onlyShareName(entry, other));
    if (namesake && entry.standing === "stands")
      noteUnseen(audit, "another delivery, of other files, chose the same goal name", path);
    if (hasDamage) continue;
    // A branch may hold a decision about the review of another, which need never be merged or published.
    if (isDecisionsAlone && record.previous !== null && !known.has(record.previous)) {
      noteUnseen(audit, "the review that the decision is about is not here", path);
      continue;
    }
    const preceding = (record.ordinal ?? 1) - 1;
    if (preceding > 0 && !used.has(preceding)) {
      const message = `is review ${record.ordinal}, but review ${preceding} is missing`;
      reportAbsent(audit, "ordinal_gap", path, message);
    } else if (record.ordinal !== null && record.annex) checkPredecessor(audit, entry, lineage, known);
    else if (record.previous !== null && !known.has(record.previous)) {
      const message = `follows the record ${shortHash(record.previous)}, which is missing`;
      reportAbsent(audit, "broken_chain", path, message);
    }

    if (record.kind === "closeout" && used.has(3) && !namesReport(lineage, record.result.report_sha256, 3)) {
      // It may name the side of a fork that was decided against, which only an anchor keeps.
      const wasForked = decisionsIn(lineage, "stands").some(({ review_ordinal }) => review_ordinal === 3);
      const message = "does not name review 3 of its goal";
      if (wasForked && !known.has(record.result.report_sha256))
        reportAbsent(audit, "broken_chain", path, message);
      else audit.report("broken_chain", path, message);
    } else if (record.kind === "closeout" && !used.has(3))
      reportAbsent(audit, "ordinal_gap", path, "is a closeout, but review 3 is missing");
  }

  for (const { path, record, anchors, standing } of entries.filter(isValid)) {
    const slot = anchorSlot(record);
    for (const anchor of standing === "withdrawn" ? [] : anchors) {
      // The other side of a fork is kept beside its slot.
      if (anchor.slot !== slot && !anchor.slot.startsWith(`${slot}-`))
        audit.report("anchor_moved", path, `is held by ${anchor.ref}, which is the anchor of another run`);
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
