import type { JudgedLineage } from "../../gate/judge-ledger.js";
import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import type { OverrideSummary } from "../../gate/rules/record-verdict.js";
import type { LedgerEntry, Standing } from "../../ledger/lineage.js";
import { verifiedName } from "../../ledger/trust.js";
import { parseRecordName } from "../../records/name.js";
import { headlineOf, type LedgerRecord } from "../../records/record.js";
import { kindName, layoutOf } from "../../records/registry.js";
import { stampToIso, UNDATED } from "../../records/time.js";
import { nameWords } from "../../util/text.js";

/** One row of `list`. What only a readable record can tell is null for a damaged one. */
export interface RecordSummary {
  path: string;
  sha256: string;
  /** A record that is too new to read gives the kind in its name, which may be none of these. */
  kind: LedgerRecord["kind"];
  gate: string;
  mode: "delivery" | "standalone" | null;
  /** The goal, the locator, or the id of the reviewed document. */
  subject: string | null;
  goal: string | null;
  review_lineage_id: string | null;
  review_ordinal: number | null;
  /** Null unless its kind names its files by number. */
  cycle_number: number | null;
  /** ISO 8601, in UTC. Empty for a record that does not say when it was written. */
  reviewed_at: string;
  /** The reviewer or the owner, as that was typed. */
  reviewer: string | null;
  /** Whom its signature stands for. Without it, the record is self-reported. */
  verified_by?: string;
  /** Why the gate does not count it, if it is only advice. */
  not_counted?: string;
  verdict: string;
  passes: boolean;
  overridden: boolean;
  overrides: OverrideSummary[];
  /** The blockers that are closed for it with no reviewed change to their own file. */
  closed_findings: JudgedFinding[];
  standing: Standing;
  /** The outcome in a few words, or why the record is damaged. */
  headline: string;
}

/** A decision's stored headline ends in the name that was typed. */
function withVerifiedOwner(headline: string, record: LedgerRecord, signer: string | null): string {
  if (record.kind !== "approval" && record.kind !== "override") return headline;
  const { owner } = record.result;
  return headline.endsWith(owner) ? headline.slice(0, -owner.length) + nameWords(owner, signer) : headline;
}

export function summarize(entry: LedgerEntry, judged: JudgedLineage): RecordSummary {
  const { damage, open_findings: _open, ...verdict } = judged.verdictOf(entry);
  const [{ record }, signer] = [entry, verifiedName(entry)];
  const named = record ?? parseRecordName(entry.path);
  const fromPath = layoutOf(entry.path).read(entry.path);
  const kind = (record?.kind ?? fromPath?.kind ?? "review-report") as RecordSummary["kind"];
  return {
    path: entry.path,
    sha256: entry.sha256,
    kind,
    gate: kindName(kind),
    mode: record?.authority.mode ?? null,
    subject: record?.subject ?? null,
    goal: record?.authority.mode === "delivery" ? record.subject : null,
    review_lineage_id: record?.lineage ?? null,
    review_ordinal: record?.ordinal ?? null,
    cycle_number: fromPath?.number ?? null,
    reviewed_at: named && named.reviewedAt !== UNDATED ? stampToIso(named.reviewedAt) : "",
    reviewer: record?.reviewer ?? null,
    ...(signer && { verified_by: signer }),
    ...(entry.trust?.advice && { not_counted: entry.trust.advice }),
    ...verdict,
    headline:
      damage ?? (record ? withVerifiedOwner(headlineOf(record, judged.blocksIn(entry)), record, signer) : ""),
  };
}

/** Numbered files form no chain and may be undated: they go by number, and before what was decided about them. */
export function byFileNumber(left: RecordSummary, right: RecordSummary): number {
  return (left.cycle_number ?? Number.MAX_SAFE_INTEGER) - (right.cycle_number ?? Number.MAX_SAFE_INTEGER);
}
