import { type Anchor, anchorSlot } from "../../ledger/anchors.js";
import { isValid } from "../../ledger/lineage.js";
import { entriesOfBoth } from "../../ledger/read/find.js";
import { type RecordFile, readGroups, type StoredRecord } from "../../ledger/read/store.js";
import { withTrust } from "../../ledger/trust.js";
import { inBackground } from "../../util/errors.js";
import { checkChains } from "./chain.js";
import {
  type Comparison,
  compare,
  manifestComparison,
  noteOnlyAnchored,
  writerComparisons,
} from "./commits.js";
import type { Audit, AuditedRecord } from "./context.js";
import { checkVersions, type Version } from "./versions.js";

/** What the checks of refs, signatures and checkpoints need to know of the records. */
export interface LedgerSurvey {
  records: number;
  kept: AuditedRecord[];
  /** For each anchor that holds a record, the slot that the record belongs in. */
  held: Map<Anchor, string>;
  /** By slot, the path of each record that history has and no anchor holds. */
  unanchored: Map<string, string>;
  /** The slots of withdrawn records, and their hashes. */
  excused: Set<string>;
  withdrawn: Set<string>;
}

/** The diffs that wait to be made hold parts of their records, so they are made after this many lineages. */
const LINEAGES_AT_ONCE = 1_000;

function checkLineage(audit: Audit, survey: LedgerSurvey, versions: readonly Version[]): Comparison[] {
  const { history } = audit;
  for (const { anchors, record } of versions) {
    for (const anchor of anchors) {
      const slot = record ? anchorSlot(record) : anchor.slot;
      // Reusing the string that is in memory already saves a copy for each record.
      survey.held.set(anchor, slot === anchor.slot ? anchor.slot : slot);
    }
  }
  const { sides, withdrawn } = checkVersions(audit, withTrust(versions, audit.policy));
  for (const hash of withdrawn) survey.withdrawn.add(hash);
  checkChains(audit, sides);
  const entries = entriesOfBoth(sides);
  survey.records += entries.length;

  return entries.filter(isValid).flatMap((entry) => {
    const { sha256 } = entry;
    const copy = versions.find((version) => version.sha256 === sha256 && version.path === entry.path)?.copy;
    if (entry.standing === "withdrawn" || !copy) {
      survey.excused.add(anchorSlot(entry.record));
      return [];
    }
    if (history.isForeign(copy)) return [];
    if (copy.anchors.length === 0 && !entry.trust?.advice)
      survey.unanchored.set(anchorSlot(entry.record), copy.path);
    const allowedPaths = entry.record.allowedPaths.map((path) => (path === copy.path ? copy.path : path));
    const keys = entry.signedBy?.map(({ key }) => key) ?? [];
    const record: AuditedRecord = { copy, sha256, allowedPaths, keys };
    survey.kept.push(record);
    if (entry.standing === "stands" && !history.trails.has(copy)) noteOnlyAnchored(audit, record);
    return [...writerComparisons(audit, record), ...manifestComparison(audit, entry)];
  });
}

/** Reads every version of every record, and checks it against its lineage and the commits that it names. */
export async function checkRecords(
  audit: Audit,
  groups: readonly (readonly RecordFile[])[],
  onProgress?: (done: number, total: number) => void,
): Promise<LedgerSurvey> {
  const survey: LedgerSurvey = {
    records: 0,
    kept: [],
    held: new Map(),
    unanchored: new Map(),
    excused: new Set(),
    withdrawn: new Set(),
  };
  const copies = groups.flat();
  await audit.reader.prepare(copies.map(({ blob }) => blob));
  let done = 0;
  let comparing = Promise.resolve();
  for (let start = 0; start < groups.length; start += LINEAGES_AT_ONCE) {
    const comparisons: Comparison[] = [];
    const visit = (group: StoredRecord[]): void => {
      const versions = group.map((stored) => Object.assign(stored, { copy: copies[done++] as RecordFile }));
      comparisons.push(...checkLineage(audit, survey, versions));
      onProgress?.(done, copies.length);
    };
    await readGroups(audit.reader.objects, groups.slice(start, start + LINEAGES_AT_ONCE), visit, {
      checksObjectIds: true,
    });
    // Git makes these diffs while the next records are read.
    await comparing;
    comparing = inBackground(compare(audit, comparisons));
  }
  await comparing;
  for (const check of audit.later) await check();
  return survey;
}
