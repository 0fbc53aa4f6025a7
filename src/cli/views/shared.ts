import type { AuditResult } from "../../audit/ledger/result.js";
import type { BeforeNext, NextBy } from "../../gate/next/actions.js";
import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import type { OverrideSummary } from "../../gate/rules/record-verdict.js";
import { decisionWord, STANDING_WORDS, STATE_WORDS, verdictWord } from "../../gate/words.js";
import { grantTerms } from "../../records/decisions/pages.js";
import { type Finding, isBlocking } from "../../records/findings.js";
import { findKind } from "../../records/registry.js";
import type { HookChange } from "../../setup/hook-change.js";
import { LEFT_TO_CI } from "../../util/commands/hints.js";
import { count, nameWords, shorten, shortHash, someOf, withReason } from "../../util/text.js";
import { stateWords } from "../../views/browse/finding-words.js";
import type { RecordSummary } from "../../views/browse/summary.js";

// Text that more than one command prints.

export function findingLines(findings: readonly Finding[]): string[] {
  return findings.flatMap((finding) => [
    `  ${finding.id} (${finding.severity}${isBlocking(finding) ? ", blocker" : ""}) at ${shorten(finding.location, 200)}`,
    `    ${shorten(finding.impact, 300)}`,
    `    Action: ${shorten(finding.action, 300)}`,
  ]);
}

/** Findings with their goals and states. */
export function judgedLines(findings: readonly JudgedFinding[]): string[] {
  return findings.flatMap((finding) => [
    `  ${finding.id} (${finding.severity}, ${finding.blocking ? "blocker" : "does not block"}) at ${shorten(finding.location, 200)}, of ${finding.goal}: ${stateWords(finding)}`,
    `    ${shorten(finding.impact, 300)}`,
    ...(finding.state === "open" ? [`    Action: ${shorten(finding.action, 300)}`] : []),
  ]);
}

export function closedLines(findings: readonly JudgedFinding[]): string[] {
  return titledLines(
    "Blockers that were closed, though no reviewer saw a fix in their file:",
    judgedLines(findings),
  );
}

export function nextLines(step: { next: string | null; next_by: NextBy | null } & BeforeNext): string[] {
  if (step.next === null) return [];
  const line = `Next${step.next_by === "person" ? ", for a person" : ""}: ${step.next}`;
  if (step.pull_request_first) return [LEFT_TO_CI, line];
  return step.fix_first ? ["Fix the blockers first.", line] : [line];
}

function decidedWords({ form, decision, findings }: OverrideSummary): string {
  const verb = decisionWord(form, decision);
  return findings.length > 0 ? `${findings.join(", ")} ${verb}` : verb;
}

export function overrideLines(overrides: readonly OverrideSummary[]): string[] {
  return overrides.flatMap((override) => [
    withReason(
      `Decision: ${decidedWords(override)} by ${nameWords(override.owner, override.verified_owner)} at ${override.decided_at}`,
      override.rationale,
    ),
    ...(override.grant?.expired ? ["  It has expired, and authorises nothing."] : []),
    ...(override.grant ? grantTerms(override.grant) : []).flatMap(([title, entries]) =>
      entries.map((entry) => `  ${title}: ${entry}`),
    ),
    ...override.reverse_if.map((condition) => `  Reverse if: ${condition}`),
    ...override.evidence.map((evidence) => `  Evidence: ${evidence}`),
    ...(override.grant ? [`  Its own record: ${shortHash(override.sha256)}`] : []),
  ]);
}

/** A title above its lines, or nothing when there are none. */
export function titledLines(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [title, ...lines] : [];
}

export function jsonLines(value: unknown): string[] {
  return JSON.stringify(value, null, 2).split("\n");
}

/** The recorded verdict, and whatever was decided about it. */
export function verdictWords({
  kind,
  verdict,
  passes,
  overridden,
  standing,
  closed_findings,
  not_counted,
}: RecordSummary): string {
  const isPlain = standing === "stands" || standing === "damaged";
  const isHeldBack =
    findKind(kind)?.storage.followsTarget && standing === "stands" && !passes && verdict !== "blocked";
  const closed = closed_findings
    .filter(({ owner }) => owner === null)
    .map(({ id, state }) => `${id} ${STATE_WORDS[state]}`);
  const remarks = [
    not_counted && "does not count",
    overridden && "passed by a decision",
    !isPlain && STANDING_WORDS[standing],
    isHeldBack && "an earlier blocker is open",
    someOf(closed, 2),
  ];
  return [verdictWord(verdict), ...remarks.filter(Boolean)].join(", ");
}

export function auditLines({ ok, records, problems }: AuditResult): string[] {
  const summary = `${ok ? "OK" : "FAILED"}: ${count(records, "record")} checked, ${count(problems.length, "problem")}`;
  return [summary, ...problems.map(({ path, message }) => `${path}: ${message}`)];
}

export function indented(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

export function hookLines({ hook, path, outcome, blocks, instruction, lines }: HookChange): string[] {
  const name =
    hook === "stop"
      ? "Claude Code's Stop hook"
      : `The pre-push hook${blocks ? ", which refuses a failing push," : ""}`;
  const said = {
    installed: `is installed in ${path}.`,
    kept: `is in ${path} already.`,
    removed: `is removed from ${path}.`,
    absent: "is not installed.",
    manual: `is left to you. ${instruction}`,
  };
  return [`${name} ${said[outcome]}`, ...indented(lines)];
}
