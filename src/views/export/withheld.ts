// A record is withdrawn because it is forged or leaks, so nothing that it says may spread any further.

import { annexWithoutCopies } from "../../gate/findings/withdrawn-copies.js";
import type { Lineage, ValidEntry } from "../../ledger/lineage.js";
import type { Finding } from "../../records/findings.js";
import type { LedgerRecord, OverrideRecord } from "../../records/record.js";
import { EMPTY_REQUEST } from "../../records/snapshot.js";
import { words } from "../../util/text.js";
import type { RecordSummary } from "../browse/summary.js";
import type { PublishedRecord } from "./published.js";

export const WITHHELD = "(withheld)";

/** A standalone review goes by its files' names, which are as secret as it is once no such review counts. */
function isNameWithheld(subject: string | null, { reports }: Lineage): boolean {
  return reports.length === 0 && subject !== null && subject.startsWith("artifact:");
}

export function publicSummary(summary: RecordSummary, lineage: Lineage): RecordSummary {
  const { standing, sha256, overrides, subject } = summary;
  const named = isNameWithheld(subject, lineage) ? { ...summary, subject: WITHHELD } : summary;
  if (standing !== "withdrawn" && standing !== "set_aside") return named;
  // A file that other tools edit can carry an override of its own.
  const decisions = overrides
    .filter((override) => override.sha256 !== sha256)
    .map((override) => ({ ...override, findings: [] }));
  return { ...named, reviewer: null, headline: words(standing), overrides: decisions };
}

/** A reviewer chooses a finding's id, so it can leak as well as any other word. */
function withoutFindingIds(record: OverrideRecord, { records }: Lineage): OverrideRecord {
  if (records.some(({ sha256 }) => sha256 === record.result.record_sha256)) return record;
  const result = { ...record.result, findings: [] };
  return { ...record, result, authority: { ...record.authority, result } };
}

/** An override copies its record's target, so it loses that once no record of that target counts. */
export function publicContent(
  record: LedgerRecord | null,
  lineage: Lineage,
  repeatable: readonly Finding[],
): Pick<PublishedRecord, "authority" | "annex"> {
  if (record?.kind !== "override")
    return {
      authority: record?.authority ?? null,
      annex: record?.annex ? annexWithoutCopies(record.annex, repeatable) : null,
    };
  const { authority, annex, subject } = withoutFindingIds(record, lineage);
  const isShown = ({ record: other }: ValidEntry): boolean =>
    other.kind !== "override" && other.authority.snapshot_hash === record.authority.snapshot_hash;
  if (lineage.records.some(isShown)) return { authority, annex };
  const target = { ...authority.normalized_target, locator: WITHHELD, inclusive_scope: [] };
  return {
    authority: {
      ...authority,
      accepted_bounds_identity: WITHHELD,
      source_paths_and_hashes: [],
      normalized_target:
        "ordered_file_identities" in target ? { ...target, ordered_file_identities: [] } : target,
    },
    annex: {
      ...annex,
      subject: isNameWithheld(subject, lineage) ? WITHHELD : subject,
      manifest: [],
      request: EMPTY_REQUEST,
    },
  };
}
