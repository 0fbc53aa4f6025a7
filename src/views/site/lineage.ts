import { explainRecord, type Outlook, outlookOf } from "../browse/advice.js";
import type { Entry } from "../browse/timeline.js";
import { type LineageView, recordLabel, timelineOf, viewOf } from "../browse/timeline.js";
import type { JudgedLineage } from "../../gate/read/judge-ledger.js";
import type { Explanation } from "../../records/kind.js";
import type { Member } from "../../ledger/lineage.js";
import { type Publishable, type PublishedRecord, publishRecord } from "../export/published.js";
import { sha256 } from "../../records/identity.js";
import { capitalised } from "../../util/text.js";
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
  member: Member;
}

export interface SiteLineage extends LineageStanding, Omit<Outlook, "newest"> {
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

/** A damaged record or a cycle can have the bytes of another, so its path tells it apart. */
function pageId(hash: string, path: string, isUnique: boolean): string {
  return recordId(isUnique ? hash : sha256(hash + path));
}

export function siteLineage(judged: Publishable, evidence: SiteEvidence): SiteLineage {
  const timeline = timelineOf(judged);
  const outlook = outlookOf(judged, timeline);
  const audited = timeline.map((entry) => ({
    ...publishRecord(entry, judged),
    audit: evidence.auditOf(entry.member),
  }));
  const id = timeline[0]?.member.lineagePrefix ?? "";
  const uncounted = evidence.uncounted.get(id);
  const standing = lineageStanding(audited, outlook, uncounted !== undefined);
  const doubt = standing.flaws.includes("damaged")
    ? IN_DOUBT
    : standing.flaws.includes("incomplete") && INCOMPLETE_CHAIN;
  const records = audited.map((record, at): SiteRecord => {
    const entry = timeline[at] as Entry;
    const { member } = entry;
    const isCycle = record.cycle_number !== null;
    const { meaning, advice } = explainRecord(entry, outlook);
    const isDoubted =
      record.authority && (isDamaged(record) || (record.passes && record.kind !== "override"));
    return {
      ...record,
      meaning,
      advice: (isDoubted && doubt) || advice,
      id: pageId(member.sha256, member.path, member.record !== null && !isCycle),
      formerIds: record.audit.replaces.map((one) =>
        pageId(one.sha256, one.copy.path, !one.fault && !isCycle),
      ),
      label: capitalised(recordLabel(record)),
      badges: recordBadges(record, outlook, standing),
      member,
    };
  });
  const newest = records.find(({ member }) => member === outlook.newest?.member);
  return {
    ...standing,
    ...outlook,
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
