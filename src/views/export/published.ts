import { repeatableFindings } from "../../gate/findings/withdrawn-copies.js";
import { findingsIn, type JudgedLineage } from "../../gate/judge-ledger.js";
import type { RecordLoader } from "../../gate/read/record-loader.js";
import type { FindingState } from "../../gate/rules/finding-state.js";
import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import { acceptanceNow, type OverrideSummary } from "../../gate/rules/record-verdict.js";
import { isEvidence, type ValidEntry } from "../../ledger/lineage.js";
import { type Finding, type FindingPlace, plainFinding } from "../../records/findings.js";
import type { ExportedFinding } from "../../records/kind.js";
import { reportFindings } from "../../records/record.js";
import { kindOf } from "../../records/registry.js";
import type { Annex, ReportAuthority, ResultAuthority } from "../../records/schema.js";
import { nameWords, withReason } from "../../util/text.js";
import { earlierIds, type FindingStatus, type FirstRaised, firstRaised } from "../browse/finding-trace.js";
import type { RecordSummary } from "../browse/summary.js";
import type { TimelineItem } from "../browse/timeline.js";
import { publicContent, publicSummary } from "./withheld.js";

export interface PublishedFinding extends Finding, FirstRaised {
  blocking: boolean;
  /** Whether the review before had it too. */
  status: Exclude<FindingStatus, "gone">;
  /** What has become of it since. */
  state: FindingState;
  /** The person who decided it, and why; or the note of the reviewer who resolved it. */
  owner: string | null;
  /** Whom the signature of that decision stands for. Without it, `owner` is self-reported. */
  verified_owner?: string | undefined;
  reason: string | null;
  /** The SHA-256 of the override that accepts it. */
  accepted_by: string | null;
  /** Where it is in HEAD. Only an export of the open findings has this. */
  place?: FindingPlace | null;
}

/** A record as the site and the exports give it out. */
export interface PublishedRecord extends RecordSummary {
  findings: PublishedFinding[];
  /** Both null when the record is damaged, or is no longer evidence. */
  authority: ReportAuthority | ResultAuthority | null;
  annex: Annex | null;
}

type Decided = Pick<PublishedFinding, "owner" | "verified_owner" | "reason" | "accepted_by">;

/** A judged lineage, and the findings that its records may repeat. */
export interface Publishable extends JudgedLineage {
  repeatable: readonly Finding[];
}

export async function publishable(judged: JudgedLineage, loader: RecordLoader): Promise<Publishable> {
  return { ...judged, repeatable: await repeatableFindings(loader, judged.lineage) };
}

/** `withOpen` adds the findings of earlier reviews that are still open, though this one does not repeat them. */
export function publishRecord(
  { entry, summary }: TimelineItem,
  judged: Publishable,
  withOpen = false,
): PublishedRecord {
  const { lineage } = judged;
  const record = isEvidence(summary) ? entry.record : null;
  const earlier = earlierIds(lineage, entry.sha256);
  // A decision about a later review is not one about this report.
  const decisionOn = ({ id, owner, verified_owner, reason, closed_by }: JudgedFinding): Decided => {
    const by = lineage.overrides.find(({ path }) => path === closed_by);
    const isLater = (by?.record.result.review_ordinal ?? 0) > (record?.ordinal ?? Number.POSITIVE_INFINITY);
    if (!isLater) return { owner, verified_owner, reason, accepted_by: by?.sha256 ?? null };
    const direct = summary.overrides.findLast(({ findings }) => findings.includes(id));
    return {
      owner: direct?.owner ?? null,
      verified_owner: direct?.verified_owner,
      reason: direct?.rationale ?? null,
      accepted_by: direct?.sha256 ?? null,
    };
  };
  const publish = (finding: Finding, now: JudgedFinding, isNew: boolean): PublishedFinding => ({
    ...finding,
    blocking: judged.blocksIn(entry)(finding),
    status: isNew ? "new" : "still_open",
    state: now.state,
    ...decisionOn(now),
    ...firstRaised(judged.firstToRaise(entry as ValidEntry, finding.id)),
  });
  const own = reportFindings(record);
  const ids = new Set(own.map(({ id }) => id));
  const left =
    withOpen && record?.kind === "review-report"
      ? findingsIn(judged).filter(({ id, state }) => state === "open" && !ids.has(id))
      : [];
  return {
    ...publicSummary(summary, lineage),
    findings: [
      ...own.map((finding) =>
        publish(finding, judged.findingIn(entry, finding.id) as JudgedFinding, !earlier.has(finding.id)),
      ),
      ...left.map((finding) => publish(plainFinding(finding), finding, false)),
    ],
    ...publicContent(record, lineage, judged.repeatable),
  };
}

function accepted(
  owner: string,
  verified: string | undefined,
  why: string | null,
): ExportedFinding["acceptance"] {
  return {
    by: verified ?? owner,
    isVerified: verified !== undefined,
    reason: withReason(nameWords(owner, verified), why),
  };
}

/** A record's findings, each with the override that accepts it. Some kinds judge a whole document, and have none. */
export function findingsOf(record: PublishedRecord): ExportedFinding[] {
  const { authority, overrides, overridden } = record;
  const acceptanceBy = (override?: OverrideSummary): ExportedFinding["acceptance"] =>
    override ? accepted(override.owner, override.verified_owner, override.rationale) : null;
  const ofWhole = overridden ? acceptanceBy(acceptanceNow(overrides)) : null;
  const inResult = authority && "result" in authority ? (kindOf(record).findings?.of(authority) ?? []) : [];
  const inAuthority = record.findings.map(
    ({ accepted_by: _override, owner, verified_owner, reason, ...finding }) => {
      const unreviewed =
        finding.state === "fixed_unreviewed"
          ? { by: null, reason: "Fixed, and no reviewer has seen the fix." }
          : null;
      return {
        ...finding,
        acceptance: owner === null ? unreviewed : accepted(owner, verified_owner, reason),
      };
    },
  );
  for (const finding of inResult) if (finding.blocking) finding.acceptance ??= ofWhole;
  return [...inAuthority, ...inResult];
}
