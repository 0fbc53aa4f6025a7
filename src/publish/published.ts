import { earlierIds, type FindingStatus } from "../browse/finding-trace.js";
import type { RecordSummary } from "../browse/summary.js";
import type { Entry } from "../browse/timeline.js";
import type { OverrideSummary } from "../judge/verdict.js";
import type { ExportedFinding } from "../kinds/kind.js";
import { kindOf } from "../kinds/registry.js";
import type { Lineage } from "../ledger/lineage.js";
import { type Finding, isBlocking } from "../record/findings.js";
import { reportFindings } from "../record/record.js";
import type { Annex, ReportAuthority, ResultAuthority } from "../record/schema.js";

export interface PublishedFinding extends Finding {
  blocking: boolean;
  /** Whether the review before had it too. */
  status: Exclude<FindingStatus, "gone">;
  /** The SHA-256 of the override that accepts it. */
  accepted_by: string | null;
}

/** A record as the site and the exports give it out. */
export interface PublishedRecord extends RecordSummary {
  findings: PublishedFinding[];
  /** Both null when the record is damaged, or is no longer evidence. */
  authority: ReportAuthority | ResultAuthority | null;
  annex: Annex | null;
}

export function publishRecord({ member, summary }: Entry, lineage: Lineage): PublishedRecord {
  // A record is withdrawn because it is forged or leaks, so its content must not spread any further.
  const counts = summary.standing === "stands" || summary.standing === "forked";
  const record = counts ? member.record : null;
  const earlier = earlierIds(lineage, member.sha256);
  const accepting = summary.overrides.filter(({ form }) => form === "accept");
  const acceptances = new Map(
    accepting.flatMap(({ findings, sha256 }) => findings.map((id) => [id, sha256])),
  );
  const findings = reportFindings(record);
  return {
    ...summary,
    findings: findings.map((finding) => ({
      ...finding,
      blocking: isBlocking(finding),
      status: earlier.has(finding.id) ? "still_open" : "new",
      accepted_by: acceptances.get(finding.id) ?? null,
    })),
    authority: record?.authority ?? null,
    annex: record?.annex ?? null,
  };
}

/** A record's findings, each with the override that accepts it. Some kinds judge a whole document, and have none. */
export function findingsOf(record: PublishedRecord): ExportedFinding[] {
  const { authority, overrides, overridden } = record;
  const acceptanceBy = (override?: OverrideSummary): ExportedFinding["acceptance"] =>
    override ? { by: override.owner, reason: `${override.owner}: ${override.rationale}` } : null;
  const ofWhole = overridden ? acceptanceBy(overrides.findLast(({ form }) => form === "accept")) : null;
  const inResult = authority && "result" in authority ? kindOf(record).findings(authority) : [];
  const inAuthority = record.findings.map(({ accepted_by: by, ...finding }) => ({
    ...finding,
    acceptance: acceptanceBy(overrides.find(({ sha256 }) => sha256 === by)),
  }));
  for (const finding of inResult) if (finding.blocking) finding.acceptance ??= ofWhole;
  return [...inAuthority, ...inResult];
}
