import type { JudgedLineage } from "../../gate/judge-ledger.js";
import type { LedgerEntry } from "../../ledger/lineage.js";
import { sha256 } from "../../records/identity.js";
import type { Explanation } from "../../records/kind.js";
import { layoutOf } from "../../records/registry.js";
import { capitalised } from "../../util/text.js";
import { explainRecord, type GoalSummary, summarizeGoal } from "../browse/advice.js";
import type { TimelineItem } from "../browse/timeline.js";
import { type LineageView, recordLabel, timelineOf, viewOf } from "../browse/timeline.js";
import { type Publishable, type PublishedRecord, publishRecord } from "../export/published.js";
import type { RecordAudit, SiteEvidence, Uncounted } from "./evidence.js";
import { type Badge, recordId } from "./parts.js";
import { isDamaged, type LineageStanding, lineageStanding, recordBadges } from "./standing.js";

/** A record with all that its pages need. */
export interface SiteRecord extends PublishedRecord, Explanation {
  /** The name of its page. */
  id: string;
  /** Those of its altered copies, which earlier sites have linked to. */
  formerIds: string[];
  label: string;
  badges: Badge[];
  audit: RecordAudit;
  entry: LedgerEntry;
}

export interface SiteLineage extends LineageStanding, Omit<GoalSummary, "newest"> {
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
}

const IN_DOUBT = "Do not rely on it until the audit's problem is mended.";
const INCOMPLETE_CHAIN =
  "Do not rely on it yet: another record of the same work is not counted here, and may have a blocker.";

/** A damaged record, or a file that other tools write, can have the bytes of another, so its path tells it apart. */
function pageId(hash: string, path: string, isUnique: boolean): string {
  return recordId(isUnique ? hash : sha256(hash + path));
}

export function siteLineage(judged: Publishable, evidence: SiteEvidence): SiteLineage {
  const timeline = timelineOf(judged);
  const goalSummary = summarizeGoal(judged, timeline);
  const audited = timeline.map((item) => ({
    ...publishRecord(item, judged),
    audit: evidence.auditOf(item.entry),
  }));
  const id = (timeline[0]?.entry.lineagePrefix ?? "") + (judged.lineage.isBesideCounted ? "-advice" : "");
  const uncounted = evidence.uncounted.get(id);
  const standing = lineageStanding(audited, goalSummary, uncounted !== undefined);
  const doubt = standing.flaws.includes("damaged")
    ? IN_DOUBT
    : standing.flaws.includes("incomplete") && INCOMPLETE_CHAIN;
  const records = audited.map((record, at): SiteRecord => {
    const item = timeline[at] as TimelineItem;
    const { entry } = item;
    const { isShared } = layoutOf(entry.path);
    const { meaning, advice } = explainRecord(item, goalSummary);
    const isDoubted =
      record.authority && (isDamaged(record) || (record.passes && record.kind !== "override"));
    return {
      ...record,
      meaning,
      advice: (isDoubted && doubt) || advice,
      id: pageId(entry.sha256, entry.path, entry.record !== null && !isShared),
      formerIds: record.audit.replaces.map((one) =>
        pageId(one.sha256, one.copy.path, !one.fault && !isShared),
      ),
      label: capitalised(recordLabel(record)),
      badges: recordBadges(record, goalSummary, standing),
      entry,
    };
  });
  const newest = records.find(({ entry }) => entry === goalSummary.newest?.entry);
  return {
    ...standing,
    ...goalSummary,
    id,
    title: (newest ?? records.find(({ subject }) => subject !== null))?.subject ?? "Unreadable record",
    isDelivery:
      judged.lineage.count > 0 ||
      records.some(({ kind, mode }) => kind !== "override" && mode === "delivery"),
    records,
    newest,
    view: viewOf(judged, timeline),
    judged,
    uncounted,
  };
}
