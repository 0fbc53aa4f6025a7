import { findingsThatCount, warningsWithoutCopies } from "../../gate/findings/withdrawn-copies.js";
import { type BeforeNext, beforeNextIn, type NextBy } from "../../gate/next/actions.js";
import { resolveVerdict, type Verdict } from "../../gate/rules/record-verdict.js";
import type { Trust } from "../../ledger/trust.js";
import { reviewedPaths, verifiedName } from "../../ledger/trust.js";
import type { Routing } from "../../records/findings.js";
import { type LedgerRecord, labelOf, receiptFields, reportFindings } from "../../records/record.js";
import { mention, spell } from "../../util/commands/spell.js";
import { shortHash } from "../../util/text.js";
import type { State } from "../status/state.js";
import type { SubmitResult } from "./submit.js";

/** The receipt for a retained record. The commit, the ref and the record's own hash are not in the record. */
export interface Envelope extends BeforeNext {
  state: State;
  kind: LedgerRecord["kind"];
  mode: "delivery" | "standalone";
  verdict: string;
  /** Whether the work may go on, overrides included. */
  passes: boolean;
  report_path: string;
  report_sha256: string;
  report_commit: string;
  /** A full ref name. */
  verified_ref: string;
  /** Whether `report_path` is a file of this checkout. If not, `show` opens it. */
  in_checkout: boolean;
  changed_paths: string[];
  pushed_to: string | null;
  review_lineage_id: string;
  review_run_id: string;
  review_ordinal: number | null;
  snapshot_hash: string;
  /** Null for any record but a five-lens report. */
  routing: Routing | null;
  finding_ids: string[];
  /** The record was retained already, and this is its envelope again. */
  reused: boolean;
  /** Whom its signature stands for, if the signers file knows. */
  verified_by?: string;
  /** Why the gate will not count it, if it will not. */
  not_counted?: string;
  warnings: string[];
  /** The command to run next. */
  next: string;
  /** Who runs it: a person when only a decision leads on. */
  next_by: NextBy;
}

function adviceWarning(record: LedgerRecord, { advice: why, isOnlyAboutAdvice }: Trust): string {
  if (isOnlyAboutAdvice)
    return "The gate does not count the report that this is about, so it changes nothing there.";
  const does = record.kind === "approval" || record.kind === "override" ? "decide" : "review";
  return `The gate will not count this ${labelOf(record)}: ${why}. Someone who may ${does} must sign theirs with --sign KEY; ${mention("check", { explain: reviewedPaths(record)[0] })} says who.`;
}

/** By default the review is complete, and the next step is to read it. */
export function envelopeOf(
  submitted: SubmitResult,
  step: Partial<Pick<Envelope, "state" | "warnings" | "next" | "next_by" | keyof BeforeNext>> & {
    judged?: Verdict;
  } = {},
): Envelope {
  const { entry, lineage, retention, reused } = submitted;
  const { state = "review_complete", next, next_by = "agent", warnings = [] } = step;
  const { record } = entry;
  const { verdict, passes, open_findings, closed_findings } = step.judged ?? resolveVerdict(entry, lineage);
  // The verdict has the blockers of any goal that this one took over.
  const repeatable = [
    ...findingsThatCount(lineage),
    ...reportFindings(record),
    ...open_findings,
    ...closed_findings,
  ];
  const stored = warningsWithoutCopies(record.annex?.warnings ?? [], repeatable);
  const [signer, advice] = [verifiedName(entry), entry.trust?.advice];
  return {
    state,
    kind: record.kind,
    mode: record.authority.mode,
    verdict,
    passes,
    report_path: retention.path,
    report_sha256: entry.sha256,
    report_commit: retention.commit,
    verified_ref: retention.ref,
    in_checkout: submitted.inCheckout,
    changed_paths: retention.changedPaths,
    pushed_to: retention.pushedTo,
    ...receiptFields(record),
    reused,
    ...(signer && { verified_by: signer }),
    ...(advice && { not_counted: advice }),
    warnings: [
      ...new Set([
        ...(entry.trust?.advice ? [adviceWarning(record, entry.trust)] : []),
        ...stored,
        ...warnings,
        ...(retention.warnings ?? []),
      ]),
    ],
    next: next ?? spell("show", shortHash(entry.sha256)),
    next_by,
    ...beforeNextIn(step),
  };
}
