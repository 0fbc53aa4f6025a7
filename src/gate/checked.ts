// The gate's answer as the commands give it out.

import type { Signature } from "../git/history.js";
import type { Lineage, ValidEntry } from "../ledger/lineage.js";
import { newestOnContent } from "../ledger/lineage.js";
import { verifiedName } from "../ledger/trust.js";
import type { ReviewOrigin } from "../records/evidence.js";
import { originOf } from "../records/evidence.js";
import type { Finding } from "../records/findings.js";
import type { LedgerRecord } from "../records/record.js";
import { labelOf, reportFindings } from "../records/record.js";
import type { FileStatus } from "./rules/file-status.js";
import type { FileVerdict } from "./rules/file-verdict.js";
import type { Judgement } from "./rules/judge.js";
import { goalsTakenOverIn } from "./rules/record-graph.js";
import type { OverrideSummary, Verdict } from "./rules/record-verdict.js";

export interface CheckedFile {
  path: string;
  status: FileStatus;
  /** The path of the record that decides the status. */
  record: string | null;
  /** Why it fails, or needs no review, where the status does not say it all. */
  reason: string | null;
  /** Where it fails by a rule: the part of `reason` that says which, what is missing, and who can supply it. */
  rule?: string;
  /** Where a rule wants approvals: the people who have approved this content. */
  approved_by?: string[];
}

/** A record of the change that does not count. */
export interface CheckedAdvice {
  path: string;
  sha256: string;
  /** Such as "review 2". */
  label: string;
  goal: string;
  /** The name that was typed, and whom its signature stands for, if the signers file knows. */
  claimed_by: string | null;
  verified_by: string | null;
  reason: string;
  findings: Pick<Finding, "id" | "severity" | "location" | "impact">[];
}

/** A record that a status rests on: who reviewed, and whether that was signed. */
export interface CheckedRecord {
  path: string;
  sha256: string;
  kind: LedgerRecord["kind"];
  goal: string;
  review_ordinal: number | null;
  verdict: string;
  reviewer: string | null;
  /** For a review: whether the tool ran the reviewers and the verifier, only the reviewers, or was handed a result. */
  origin: ReviewOrigin | null;
  /** The roles whose command the base does not name, or whose script the change edits. */
  unagreed_roles: string[];
  /** Its target was narrowed by `--scope`, or taken from a work tree. The goal remembers that. */
  partial: boolean;
  /** True only for a signature that was verified. Any other record is self-reported. */
  signed: boolean;
  signature: "good" | "unverified" | "none";
  /** Whom it stands for: a principal of the signers file, or a host's `@login`. */
  signer: string | null;
  overrides: OverrideSummary[];
  /** The goals that its goal has taken over, and whether each had a blocker open then. */
  supersedes: { goal: string; blocked: boolean }[];
  /** For an approval: why its owner, who is the `reviewer`, gave it. */
  rationale: string | null;
  /** For a closeout: its command, and how many lines no reviewer saw, if it says. */
  validation: { command: string; unreviewed_lines: number | null } | null;
}

export function checkedFile({ path, status, decidedBy, reason, rule, approved }: FileVerdict): CheckedFile {
  return {
    path,
    status,
    record: decidedBy.at(-1)?.path ?? null,
    reason,
    ...(rule && { rule }),
    ...(approved && { approved_by: approved.people }),
  };
}

export function checkedAdvice(entry: ValidEntry): CheckedAdvice {
  const { path, sha256, record, trust } = entry;
  return {
    path,
    sha256,
    label: labelOf(record),
    goal: record.subject,
    claimed_by: record.reviewer,
    verified_by: verifiedName(entry),
    reason: trust?.advice ?? "",
    findings: reportFindings(record).map(({ id, severity, location, impact }) => ({
      id,
      severity,
      location,
      impact,
    })),
  };
}

function signatureOf(entry: ValidEntry, ofCommit: Signature | undefined): Signature {
  const signer = verifiedName(entry);
  if (signer !== null) return { status: "good", signer };
  return ofCommit ?? { status: entry.signatures ? "unverified" : "none", signer: null };
}

export function checkedRecord(
  entry: ValidEntry,
  signature: Signature | undefined,
  lineages: readonly Lineage[],
  { verdicts }: Judgement,
): CheckedRecord {
  const { path, sha256, record } = entry;
  const { verdict, overrides } = verdicts.get(entry) as Verdict;
  const { status, signer } = signatureOf(entry, signature);
  const home = lineages.find(({ records }) => records.includes(entry)) as Lineage;
  const wasBlocked = (goal: string): boolean => {
    const last = lineages.map(newestOnContent).find((newest) => newest?.record.subject === goal);
    return last !== undefined && verdicts.get(last)?.passes === false;
  };
  return {
    path,
    sha256,
    kind: record.kind,
    goal: record.subject,
    review_ordinal: record.ordinal,
    verdict,
    reviewer: record.reviewer,
    origin: originOf(record),
    unagreed_roles: record.annex?.unagreed_roles ?? [],
    partial: record.terms.request.worktree || record.terms.request.scope.length > 0,
    signed: status === "good",
    signature: status,
    signer,
    overrides,
    supersedes: [...new Set(goalsTakenOverIn(home))].map((goal) => ({ goal, blocked: wasBlocked(goal) })),
    rationale: record.kind === "approval" ? record.result.rationale : null,
    validation:
      record.kind === "closeout"
        ? {
            command: record.result.validation.command,
            unreviewed_lines: record.annex.unreviewed_lines ?? null,
          }
        : null,
  };
}
