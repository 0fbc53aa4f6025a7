// The gate's answer as the commands give it out.

import type { Signature } from "../git/history.js";
import type { Lineage, ValidEntry } from "../ledger/lineage.js";
import { newestOnContent } from "../ledger/lineage.js";
import type { ReviewOrigin } from "../records/evidence.js";
import { originOf } from "../records/evidence.js";
import type { LedgerRecord } from "../records/record.js";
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
  /** True only for a signature that Git verified. */
  signed: boolean;
  signature: "good" | "unverified" | "none";
  signer: string | null;
  overrides: OverrideSummary[];
  /** The goals that its goal has taken over, and whether each had a blocker open then. */
  supersedes: { goal: string; blocked: boolean }[];
  /** For an approval: why its owner, who is the `reviewer`, gave it. */
  rationale: string | null;
  /** For a closeout: its command, and how many lines no reviewer saw, if it says. */
  validation: { command: string; unreviewed_lines: number | null } | null;
}

export function checkedFile({ path, status, decidedBy, reason }: FileVerdict): CheckedFile {
  return { path, status, record: decidedBy.at(-1)?.path ?? null, reason };
}

export function checkedRecord(
  entry: ValidEntry,
  signature: Signature | undefined,
  lineages: readonly Lineage[],
  { verdicts }: Judgement,
): CheckedRecord {
  const { path, sha256, record } = entry;
  const { verdict, overrides } = verdicts.get(entry) as Verdict;
  const { status = "none", signer = null } = signature ?? {};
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
