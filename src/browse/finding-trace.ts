import { byUrgency } from "../kinds/five-lens/page.js";
import type { DecodedMember, Lineage } from "../ledger/lineage.js";
import type { Finding } from "../record/findings.js";
import type { ReportRecord } from "../record/record.js";

export type FindingStatus = "new" | "still_open" | "gone";

/** A finding in its latest wording, and what became of it. */
export interface TracedFinding extends Finding {
  /** One entry for each review, oldest first. Null where neither it nor the review before has the finding. */
  history: (FindingStatus | null)[];
  /** The last entry of `history` that is not null. */
  status: FindingStatus;
  /** The SHA-256 of the newest report that has it. */
  last_seen_in: string;
}

/** The review that a report follows. The two sides of a fork follow the same one, not each other. */
function reviewBefore(reports: Lineage["reports"], index: number): DecodedMember<ReportRecord> | undefined {
  const runId = reports[index]?.record.runId;
  return reports.findLast((other, at) => at < index && other.record.runId !== runId);
}

function idsOf(report: DecodedMember<ReportRecord> | undefined): Set<string> {
  return new Set(report?.record.authority.findings.map(({ id }) => id));
}

/** The ids of the findings in the review before this one. */
export function earlierIds({ reports }: Lineage, sha256: string): Set<string> {
  const index = reports.findIndex((report) => report.sha256 === sha256);
  return idsOf(reviewBefore(reports, index));
}

/** Follows each finding, by its id, through a lineage's reviews. Those that remain come first. */
export function traceFindings({ reports }: Lineage): TracedFinding[] {
  const steps = reports.map((report, at) => ({
    now: idsOf(report),
    before: idsOf(reviewBefore(reports, at)),
  }));
  const traced = new Map<string, TracedFinding>();
  for (const { record, sha256 } of reports) {
    for (const finding of record.authority.findings) {
      const history = steps.map(({ now, before }): FindingStatus | null => {
        if (now.has(finding.id)) return before.has(finding.id) ? "still_open" : "new";
        return before.has(finding.id) ? "gone" : null;
      });
      const status = history.findLast((step) => step !== null) ?? "new";
      traced.set(finding.id, { ...finding, history, status, last_seen_in: sha256 });
    }
  }
  const isGone = ({ status }: TracedFinding): number => Number(status === "gone");
  return byUrgency([...traced.values()]).sort((left, right) => isGone(left) - isGone(right));
}
