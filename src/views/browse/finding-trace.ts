import type { JudgedLineage } from "../../gate/judge-ledger.js";
import type { FindingState } from "../../gate/rules/finding-state.js";
import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import type { Lineage, ValidEntry } from "../../ledger/lineage.js";
import type { Finding } from "../../records/findings.js";
import { byUrgency } from "../../records/five-lens/page.js";
import type { ReportRecord } from "../../records/record.js";
import { reportFindings } from "../../records/record.js";
import { stampToIso } from "../../records/time.js";

/** A finding has one date and one reviewer in every view: those of the review that raised it first. */
export interface FirstRaised {
  first_raised_at: string;
  first_reviewer: string | null;
  first_record_sha256: string;
}

export function firstRaised({ record, sha256 }: ValidEntry): FirstRaised {
  return {
    first_raised_at: stampToIso(record.reviewedAt),
    first_reviewer: record.reviewer,
    first_record_sha256: sha256,
  };
}

export type FindingStatus = "new" | "still_open" | "gone";

/** A finding in its latest wording, and what became of it. */
export interface TracedFinding extends Finding {
  /** One entry for each review, oldest first. Null where neither it nor the review before has the finding. */
  history: (FindingStatus | null)[];
  /** The last entry of `history` that is not null. */
  status: FindingStatus;
  state: FindingState;
  blocking: boolean;
  /** The SHA-256 of the newest report that has it. */
  last_seen_in: string;
}

/** The review that a report follows. The two sides of a fork follow the same one, not each other. */
function reviewBefore(reports: Lineage["reports"], index: number): ValidEntry<ReportRecord> | undefined {
  const runId = reports[index]?.record.runId;
  return reports.findLast((other, at) => at < index && other.record.runId !== runId);
}

function idsOf(report: ValidEntry<ReportRecord> | undefined): Set<string> {
  return new Set(reportFindings(report?.record).map(({ id }) => id));
}

/** The ids of the findings in the review before this one. */
export function earlierIds({ reports }: Lineage, sha256: string): Set<string> {
  const index = reports.findIndex((report) => report.sha256 === sha256);
  return idsOf(reviewBefore(reports, index));
}

/** Follows each finding, by its id, through a lineage's reviews. Those that remain come first. */
export function traceFindings(judged: JudgedLineage): TracedFinding[] {
  const { reports } = judged.lineage;
  const steps = reports.map((report, at) => ({
    now: idsOf(report),
    before: idsOf(reviewBefore(reports, at)),
  }));
  const traced = new Map<string, TracedFinding>();
  for (const report of reports) {
    for (const finding of reportFindings(report.record)) {
      const { state, blocking } = judged.findingIn(report, finding.id) as JudgedFinding;
      const lastRaised = steps.findLastIndex(({ now }) => now.has(finding.id));
      const history = steps.map(({ now, before }, at): FindingStatus | null => {
        if (now.has(finding.id)) return before.has(finding.id) ? "still_open" : "new";
        // Leaving a finding out does not always close it.
        if (state === "open" && at > lastRaised) return "still_open";
        return before.has(finding.id) ? "gone" : null;
      });
      const status = history.findLast((step) => step !== null) ?? "new";
      traced.set(finding.id, { ...finding, history, status, state, blocking, last_seen_in: report.sha256 });
    }
  }
  const isGone = ({ status }: TracedFinding): number => Number(status === "gone");
  return byUrgency([...traced.values()], ({ blocking }) => blocking).sort(
    (left, right) => isGone(left) - isGone(right),
  );
}
