import type { JudgedLineage } from "../../gate/judge-ledger.js";
import { isInHistoryOnly, type LedgerEntry, type Lineage } from "../../ledger/lineage.js";
import { sha256 } from "../../records/identity.js";
import type { Explanation } from "../../records/kind.js";
import { layoutOf } from "../../records/registry.js";
import { mention } from "../../util/commands/spell.js";
import { explainRecord, summarizeGoal } from "../browse/advice.js";
import type { TimelineItem } from "../browse/timeline.js";
import { type LineageView, timelineOf, viewOf } from "../browse/timeline.js";
import {
  type Publishable,
  type PublishedFinding,
  type PublishedRecord,
  publishRecord,
} from "../export/published.js";
import type { ChangeApprovals } from "./approvals.js";
import { type DecisionState, decisionState, ENDINGS } from "./decision-state.js";
import type { RecordAudit, SiteEvidence, Uncounted } from "./evidence.js";
import { type Badge, type FindingNow, recordId } from "./parts.js";
import {
  type GoalNow,
  isDamaged,
  isLapsedApproval,
  isPartOfNewest,
  type LineageStanding,
  lineageStanding,
  recordBadges,
} from "./standing.js";
import { labelWords } from "./words.js";

export type SiteFinding = PublishedFinding & FindingNow;

/** A record with all that its pages need. */
export interface SiteRecord extends PublishedRecord, Explanation {
  /** The name of its page. */
  id: string;
  /** Those of its altered copies, which earlier sites have linked to. */
  formerIds: string[];
  label: string;
  badges: Badge[];
  findings: SiteFinding[];
  decision: DecisionState | undefined;
  audit: RecordAudit;
  entry: LedgerEntry;
}

export interface SiteLineage extends LineageStanding, Omit<GoalNow, "newest"> {
  /** The name of its page. */
  id: string;
  title: string;
  isDelivery: boolean;
  /** Oldest first. */
  records: SiteRecord[];
  newest: SiteRecord | undefined;
  view: LineageView;
  judged: JudgedLineage;
  uncounted: Uncounted | undefined;
  /** The name of the page of the same change's records that do not count, or of those that do. */
  otherSide: string | undefined;
}

const IN_DOUBT = "Do not rely on it until the audit's problem is mended.";
const INCOMPLETE_CHAIN =
  "Do not rely on it yet: another report or decision of the same work is missing here, and may have a blocker.";

/** A damaged record, or a file that other tools write, can have the bytes of another, so its path tells it apart. */
function pageId(hash: string, path: string, isUnique: boolean): string {
  return recordId(isUnique ? hash : sha256(hash + path));
}

const LAPSED_APPROVAL: Explanation = {
  meaning: "This approval is of an earlier version of the change, so it no longer counts.",
  advice: "Have the change approved as it is now.",
};

/** What has changed since a record was written, where `show` does not know of it. */
function explanationNow(record: Omit<SiteRecord, keyof Explanation>, goal: GoalNow): Partial<Explanation> {
  const { decision, entry, authority, not_counted } = record;
  if (!authority || not_counted) return {};
  if (record.standing === "forked")
    return {
      advice: `A person chooses which one stands. On its branch, ${mention("check")} gives the command.`,
    };
  if (decision) return decision.ending && !decision.holds ? ENDINGS[decision.ending] : {};
  if (isLapsedApproval(record, goal)) return LAPSED_APPROVAL;
  const { approvals, blockers, successors, newest } = goal;
  if (!approvals || blockers.length + successors.length > 0 || !newest?.summary.passes) return {};
  if (entry !== newest.entry && !isPartOfNewest(record, goal)) return {};
  if (approvals.lacksReview)
    return { advice: "Have it reviewed. Its rule wants a review as well as approvals." };
  if (!approvals.isShort) return { advice: "Nothing. It has every approval that its rules want." };
  return {
    advice: approvals.isMerged
      ? `It was merged without every approval that its rules wanted. ${mention("coverage")} says how to make up for that.`
      : `Get the approvals that it still needs. On its branch, ${mention("check")} gives the command.`,
  };
}

/** The name of a lineage's page. */
export function lineageId({ entries, isBesideCounted }: Lineage): string {
  return (entries[0]?.lineagePrefix ?? "") + (isBesideCounted ? "-advice" : "");
}

function otherSideOf(lineage: Lineage, { filesOf }: SiteEvidence): string | undefined {
  const prefix = lineage.entries[0]?.lineagePrefix ?? "";
  if (lineage.isBesideCounted) return prefix;
  const own = new Set(lineage.entries.map(({ blob }) => blob));
  return filesOf(prefix).some((file) => !own.has(file.blob) && !isInHistoryOnly(file))
    ? `${prefix}-advice`
    : undefined;
}

export function siteLineage(
  judged: Publishable,
  evidence: SiteEvidence,
  approvals: ChangeApprovals | undefined,
): SiteLineage {
  const timeline = timelineOf(judged);
  const goalSummary = { ...summarizeGoal(judged, timeline), approvals };
  const audited = timeline.map((item) => {
    const { entry } = item;
    const record = publishRecord(item, judged);
    // A later review may have repeated a blocker as one that can wait, or the other way round.
    const findings = record.findings.map((finding) => ({
      ...finding,
      blocking: judged.findingIn(entry, finding.id)?.blocking ?? finding.blocking,
      not_counted: record.not_counted,
    }));
    return { ...record, findings, audit: evidence.auditOf(entry), decision: decisionState(entry, judged) };
  });
  const id = lineageId(judged.lineage);
  const uncounted = evidence.uncounted.get(id);
  const standing = lineageStanding(audited, goalSummary, uncounted !== undefined);
  const doubt = standing.flaws.includes("damaged")
    ? IN_DOUBT
    : standing.flaws.includes("incomplete") && INCOMPLETE_CHAIN;
  const records = audited.map((record, at): SiteRecord => {
    const item = timeline[at] as TimelineItem;
    const { entry } = item;
    const { isShared } = layoutOf(entry.path);
    const isDoubted =
      record.authority && (isDamaged(record) || (record.passes && record.kind !== "override"));
    const shown = {
      ...record,
      id: pageId(entry.sha256, entry.path, entry.record !== null && !isShared),
      formerIds: record.audit.replaces.map((one) =>
        pageId(one.sha256, one.copy.path, !one.fault && !isShared),
      ),
      label: labelWords(record),
      badges: recordBadges(record, goalSummary, standing),
      entry,
    };
    const { meaning, advice } = {
      ...explainRecord(item, goalSummary),
      ...explanationNow(shown, goalSummary),
    };
    return { ...shown, meaning, advice: (isDoubted && doubt) || advice };
  });
  const newest = records.find(({ entry }) => entry === goalSummary.newest?.entry);
  return {
    ...standing,
    ...goalSummary,
    id,
    title: (newest ?? records.find(({ subject }) => subject !== null))?.subject ?? "Unreadable file",
    isDelivery:
      judged.lineage.count > 0 ||
      records.some(({ kind, mode }) => kind !== "override" && mode === "delivery"),
    records,
    newest,
    view: viewOf(judged, timeline),
    judged,
    uncounted,
    otherSide: otherSideOf(judged.lineage, evidence),
  };
}
