// `check --explain`: what one file requires, and what the gate made of each record that speaks of it.

import type { FileChange } from "../git/diff.js";
import type { ValidEntry } from "../ledger/lineage.js";
import { isEvidence, isValid } from "../ledger/lineage.js";
import { authorsIn, exclusionFrom, reviewedPaths, verifiedName } from "../ledger/trust.js";
import { USUAL_BLOCKING_SEVERITY } from "../records/findings.js";
import { labelOf } from "../records/record.js";
import type { Policy } from "../settings/policy.js";
import type { Circle } from "../settings/rules.js";
import { circleRules, circleWords } from "../settings/rules.js";
import { compareUtf8 } from "../util/paths.js";
import type { JudgedProposal } from "./judge-branch.js";
import { sameChange, stateAfter } from "./matching/chain.js";
import { versionIn } from "./rules/compare.js";
import type { FileStatus } from "./rules/file-status.js";
import { isPassing } from "./rules/file-status.js";
import type { FileVerdict } from "./rules/file-verdict.js";
import { decisionWord, STANDING_WORDS } from "./words.js";

export interface ExplainedRecord {
  path: string;
  /** Such as "review 2". */
  label: string;
  goal: string;
  /** Whom its signature stands for. Null when it is self-reported. */
  verified_by: string | null;
  /** The name that was typed, which is only a claim. */
  claimed_by: string | null;
  /** Whether it bears on the file's status. */
  counted: boolean;
  reason: string;
}

export interface Explained {
  path: string;
  /** Null when the change does not touch the file. */
  status: FileStatus | null;
  reason: string | null;
  /** Each key of the rules, what it comes to for this file, and the rule that says so. */
  requires: { key: string; value: string; rule: string | null }[];
  records: ExplainedRecord[];
}

export function requirementsOf({ rules, settings }: Policy, path: string): Explained["requires"] {
  const { reviewers, deciders, approvals, severity } = rules.of(path);
  const who = (key: string, circle: Circle): Explained["requires"][number] => ({
    key,
    value: settings.allowed_signers === null ? "anyone, self-reported" : circleWords(circle),
    rule: circle.lists.length > 0 ? circleRules(circle) : null,
  });
  const wanted = approvals.map((one) => ({ value: `${one.count}, by ${circleWords(one)}`, rule: one.rule }));
  return [
    who("reviewed_by", reviewers),
    who("decided_by", deciders),
    ...(wanted.length > 0 ? wanted : [{ value: "none", rule: null }]).map((one) => ({
      key: "approvals",
      ...one,
    })),
    {
      key: "blocking_severity",
      value: severity?.floor ?? settings.blocking_severity ?? USUAL_BLOCKING_SEVERITY,
      rule: severity?.rule ?? null,
    },
  ];
}

function partPlayed(
  entry: ValidEntry,
  file: FileVerdict | undefined,
  shipped: FileChange | undefined,
  { policy, answer }: JudgedProposal,
): [counted: boolean, reason: string] {
  const { record, standing, trust, sha256 } = entry;
  if (trust?.advice) return [false, `It does not count: ${trust.advice}.`];
  if (!isEvidence(entry)) return [false, `It is ${STANDING_WORDS[standing]}.`];
  if (!file || !shipped) return [false, "The change does not touch this file."];
  const isAmong = (entries: readonly ValidEntry[] = []): boolean =>
    entries.some((one) => one.sha256 === sha256);
  if (isAmong(file.approved?.records)) return [true, "It approves this content."];
  if (isAmong(file.decidedBy) && file.status === "blocked") return [true, "It blocks this content."];
  if (isAmong(file.decidedBy) && (isPassing(file.status, false) || file.lacksOnlyApprovals))
    return [true, "It covers this content."];
  if (record.kind === "override") {
    const isInForce = answer.decisions.some((decision) => decision.record === entry.path);
    return isInForce
      ? [true, `It is a decision: ${decisionWord(record.result.form, record.terms.decision)}.`]
      : [false, "It is about a record that has no bearing here."];
  }

  const seen = versionIn(record).byPath.get(shipped.path);
  if (!seen || stateAfter(seen) !== stateAfter(shipped))
    return [false, "It is of another version of the file."];
  if (isAmong(file.decidedBy)) return [false, file.reason ?? "It does not cover this change."];
  const { deciders, approvals } = policy.rules.of(shipped.path);
  const authors = authorsIn([entry, ...file.decidedBy].map((one) => one.record));
  const [person] = record.kind === "approval" ? (trust?.people ?? []) : [];
  const excluded = person && exclusionFrom(approvals[0] ?? deciders, person, authors);
  if (excluded) return [false, `For this file, ${excluded}.`];
  return [
    false,
    sameChange(seen, shipped)
      ? "Another review or decision settles the file."
      : "It starts from another version of the file.",
  ];
}

export function explainFile(judged: JudgedProposal, path: string): Explained {
  const file = judged.answer.files.find((one) => one.path === path);
  const shipped = judged.changes.find((one) => one.path === path);
  const records = [...judged.lineages, ...judged.advice]
    .flatMap(({ entries }) => entries.filter(isValid))
    .filter((entry) => reviewedPaths(entry.record).includes(path) || file?.decidedBy.includes(entry))
    .sort((one, other) => compareUtf8(one.record.reviewedAt, other.record.reviewedAt))
    .map((entry): ExplainedRecord => {
      const [counted, reason] = partPlayed(entry, file, shipped, judged);
      const { record } = entry;
      const who = { verified_by: verifiedName(entry), claimed_by: record.reviewer };
      return { path: entry.path, label: labelOf(record), goal: record.subject, ...who, counted, reason };
    });
  const requires = requirementsOf(judged.policy, path);
  return { path, status: file?.status ?? null, reason: file?.reason ?? null, requires, records };
}
