import type { AuditResult } from "../audit/result.js";
import type { OverrideSummary } from "../judge/verdict.js";
import type { Status } from "../lifecycle/status.js";
import type { Finding } from "../record/findings.js";
import type { Envelope } from "../submit/envelope.js";
import { MAX_REVIEWS } from "../support/limits.js";
import { count, shorten, someOf } from "../support/text.js";
import type { Reply } from "./command.js";
import { columns } from "./output.js";

// Text that more than one command prints.

export function findingLines(findings: readonly Finding[]): string[] {
  return findings.flatMap((finding) => [
    `  ${finding.id} (${finding.severity}, ${finding.return_route}) at ${shorten(finding.location, 200)}`,
    `    ${shorten(finding.impact, 300)}`,
    `    Action: ${shorten(finding.action, 300)}`,
  ]);
}

export function overrideLines(overrides: readonly OverrideSummary[]): string[] {
  return overrides.flatMap((override) => [
    `Override (${override.form}${override.findings.length > 0 ? ` ${override.findings.join(", ")}` : ""}) by ${override.owner} at ${override.decided_at}: ${override.rationale}`,
    ...override.reverse_if.map((condition) => `  Reverse if: ${condition}`),
    ...override.evidence.map((evidence) => `  Evidence: ${evidence}`),
  ]);
}

export function envelopeLines(envelope: Envelope): string[] {
  const { kind, review_ordinal: ordinal, routing, finding_ids: ids } = envelope;
  const what = ordinal === null ? `the ${kind.replace("-", " ")}` : `review ${ordinal} of ${MAX_REVIEWS}`;
  const findings =
    routing && ids.length > 0 ? `, ${count(ids.length, "finding")}, routed to ${routing.primary}` : "";
  return [
    `${envelope.reused ? "Already retained" : "Retained"} ${what}: ${envelope.verdict}${findings}`,
    ...columns([
      ["  State", envelope.state],
      ["  Report", envelope.report_path],
      ["  SHA-256", envelope.report_sha256],
      ["  Commit", envelope.report_commit],
      ["  Ref", envelope.verified_ref + (envelope.pushed_to ? `, pushed to ${envelope.pushed_to}` : "")],
    ]),
    `Next: ${envelope.next}`,
  ];
}

export function envelopeReply(envelope: Envelope): Reply {
  return { json: envelope, lines: () => envelopeLines(envelope) };
}

export function statusLines(status: Status): string[] {
  const counts =
    status.goal === null
      ? count(status.review_count, "review")
      : `${status.review_count} of ${MAX_REVIEWS} reviews used, ${count(status.repair_count, "repair")}`;
  return [
    `${status.state}: ${counts}${status.merged ? ", merged" : ""}`,
    ...(status.report_path
      ? [`Report: ${status.report_path} (${status.verdict}${status.overridden ? ", overridden" : ""})`]
      : []),
    ...(status.changed_since_review.length > 0
      ? [`Changed since the last review: ${someOf(status.changed_since_review)}`]
      : []),
    ...(status.approved ? ["A person has approved the content as it is now."] : []),
    ...(status.open_findings.length > 0 ? ["Open findings:", ...findingLines(status.open_findings)] : []),
    `Next: ${status.next}`,
  ];
}

export function auditReply(result: AuditResult): Reply {
  const summary = `${result.ok ? "OK" : "FAILED"}: ${count(result.records, "record")} checked, ${count(result.problems.length, "problem")}`;
  return {
    json: result,
    ok: result.ok,
    lines: () => [
      ...result.problems.map(({ code, path, message }) => `${path}: ${message} [${code}]`),
      summary,
    ],
  };
}
