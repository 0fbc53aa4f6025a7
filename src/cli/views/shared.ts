import type { AuditResult } from "../../audit/ledger/result.js";
import type { BeforeNext, NextBy } from "../../gate/next/actions.js";
import { type JudgedFinding, needsShowing } from "../../gate/rules/judged-finding.js";
import type { OverrideSummary } from "../../gate/rules/record-verdict.js";
import { shortRefName } from "../../git/refs.js";
import { publishCommand } from "../../ledger/write/leaving.js";
import { grantTerms } from "../../records/decisions/pages.js";
import type { Finding } from "../../records/findings.js";
import { findKind } from "../../records/registry.js";
import type { Status } from "../../review/status/status.js";
import type { Envelope } from "../../review/submit/envelope.js";
import type { HookChange } from "../../setup/hook-change.js";
import { LEFT_TO_CI } from "../../util/commands/hints.js";
import { MAX_REVIEWS } from "../../util/limits.js";
import { commandLine, count, nameWords, shorten, shortHash, someOf } from "../../util/text.js";
import { stateWords } from "../../views/browse/finding-words.js";
import type { RecordSummary } from "../../views/browse/summary.js";
import { columns } from "../output.js";

// Text that more than one command prints.

export function findingLines(findings: readonly Finding[]): string[] {
  return findings.flatMap((finding) => [
    `  ${finding.id} (${finding.severity}, ${finding.return_route}) at ${shorten(finding.location, 200)}`,
    `    ${shorten(finding.impact, 300)}`,
    `    Action: ${shorten(finding.action, 300)}`,
  ]);
}

/** Findings with their goals and states. */
export function judgedLines(findings: readonly JudgedFinding[]): string[] {
  return findings.flatMap((finding) => [
    `  ${finding.id} (${finding.severity}, ${finding.blocking ? "blocker" : finding.return_route}) at ${shorten(finding.location, 200)}, of ${finding.goal}: ${stateWords(finding)}`,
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

export function overrideLines(overrides: readonly OverrideSummary[]): string[] {
  return overrides.flatMap((override) => [
    `Override (${override.decision ?? override.form}${override.findings.length > 0 ? ` ${override.findings.join(", ")}` : ""}) by ${nameWords(override.owner, override.verified_owner)} at ${override.decided_at}: ${override.rationale}`,
    ...(override.grant?.expired ? ["  It has expired, and authorises nothing."] : []),
    ...(override.grant ? grantTerms(override.grant) : []).flatMap(([title, entries]) =>
      entries.map((entry) => `  ${title}: ${entry}`),
    ),
    ...override.reverse_if.map((condition) => `  Reverse if: ${condition}`),
    ...override.evidence.map((evidence) => `  Evidence: ${evidence}`),
    ...(override.grant ? [`  Its own record: ${shortHash(override.sha256)}`] : []),
  ]);
}

export function envelopeLines(envelope: Envelope): string[] {
  return [...receiptLines(envelope), ...nextLines(envelope)];
}

function whereaboutsLines({
  mode,
  report_path: path,
  report_sha256: sha256,
  verified_ref: ref,
}: Envelope): string[] {
  const show = `review-report show ${shortHash(sha256)}`;
  // A push publishes a change's records along with it.
  if (mode === "delivery")
    return [`The report is on the branch ${shortRefName(ref)}. Open it with \`${show}\`.`];
  return [
    `The report is on the branch ${shortRefName(ref)}, and not in this checkout.`,
    ...columns([
      ["  Open it", show],
      ["  Share it", `${publishCommand([{ sha256 }])}, and then review-report sync in the reader's clone`],
      [
        "  Save it",
        `${commandLine(["git", "show", `${shortRefName(ref)}:${path}`])} > report-${shortHash(sha256)}.md`,
      ],
    ]),
  ];
}

export function receiptLines(
  envelope: Envelope,
  more: readonly (readonly [string, string])[] = [],
): string[] {
  const { kind, review_ordinal: ordinal, routing, finding_ids: ids } = envelope;
  const what = ordinal === null ? `the ${kind.replaceAll("-", " ")}` : `review ${ordinal} of ${MAX_REVIEWS}`;
  const findings =
    routing && ids.length > 0 ? `, ${count(ids.length, "finding")}, routed to ${routing.primary}` : "";
  const isHeldBack = routing && !envelope.passes && envelope.verdict !== "blocked";
  return [
    `${envelope.reused ? "Already retained" : "Retained"} ${what}: ${envelope.verdict}${findings}${isHeldBack ? ", but an earlier blocker is open" : ""}`,
    ...columns([
      ...more.map(([name, value]) => [`  ${name}`, value]),
      ["  State", envelope.state],
      ...(envelope.verified_by ? [["  Signed", envelope.verified_by]] : []),
      ["  Report", envelope.report_path],
      ["  SHA-256", envelope.report_sha256],
      ["  Commit", envelope.report_commit],
      ["  Ref", envelope.verified_ref + (envelope.pushed_to ? `, pushed to ${envelope.pushed_to}` : "")],
    ]),
    ...(envelope.in_checkout ? [] : whereaboutsLines(envelope)),
  ];
}

/** A title above its lines, or nothing when there are none. */
export function titledLines(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [title, ...lines] : [];
}

export function jsonLines(value: unknown): string[] {
  return JSON.stringify(value, null, 2).split("\n");
}

export function statusLines(status: Status): string[] {
  const { review_count: reviews, report_path: path, changed_since_review: changed } = status;
  const used = `${reviews} of ${MAX_REVIEWS} reviews used, ${count(status.repair_count, "repair")}`;
  return [
    `${status.state}: ${status.goal === null ? count(reviews, "review") : used}${status.merged ? ", merged" : ""}`,
    ...(status.goal === null ? [] : [`Goal: ${status.goal}`]),
    ...(path ? [`Report: ${path} (${status.verdict}${status.overridden ? ", overridden" : ""})`] : []),
    ...(changed.length > 0 ? [`Changed since the last review: ${someOf(changed)}`] : []),
    ...(status.approved ? ["A person has approved the content as it is now."] : []),
    ...titledLines("Open findings:", judgedLines(status.findings.filter(({ state }) => state === "open"))),
    ...closedLines(status.findings.filter(needsShowing)),
    ...nextLines(status),
    ...status.alternatives.map((command) => `Or: ${command}`),
  ];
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
    .map(({ id, state }) => `${id} ${state}`);
  const remarks = [
    not_counted && "advice",
    overridden && "overridden",
    !isPlain && standing,
    isHeldBack && "an earlier blocker is open",
    someOf(closed, 2),
  ];
  return [verdict, ...remarks.filter(Boolean)].join(", ");
}

export function auditLines({ ok, records, problems }: AuditResult): string[] {
  const summary = `${ok ? "OK" : "FAILED"}: ${count(records, "record")} checked, ${count(problems.length, "problem")}`;
  return [...problems.map(({ code, path, message }) => `${path}: ${message} [${code}]`), summary];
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
