import type { AuditResult } from "../audit/result.js";
import type { RecordSummary } from "../browse/summary.js";
import type { OverrideSummary } from "../judge/verdict.js";
import type { Status } from "../lifecycle/status.js";
import type { Finding } from "../record/findings.js";
import type { Envelope } from "../submit/envelope.js";
import { MAX_REVIEWS } from "../support/limits.js";
import { count, shorten, someOf } from "../support/text.js";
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
  const what = ordinal === null ? `the ${kind.replaceAll("-", " ")}` : `review ${ordinal} of ${MAX_REVIEWS}`;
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
    ...(path ? [`Report: ${path} (${status.verdict}${status.overridden ? ", overridden" : ""})`] : []),
    ...(changed.length > 0 ? [`Changed since the last review: ${someOf(changed)}`] : []),
    ...(status.approved ? ["A person has approved the content as it is now."] : []),
    ...titledLines("Open findings:", findingLines(status.open_findings)),
    `Next: ${status.next}`,
  ];
}

/** The recorded verdict, and whatever was decided about it. */
export function verdictWords({ verdict, overridden, standing }: RecordSummary): string {
  const isPlain = standing === "stands" || standing === "damaged";
  return `${verdict}${overridden ? ", overridden" : ""}${isPlain ? "" : `, ${standing}`}`;
}

export function auditLines({ ok, records, problems }: AuditResult): string[] {
  const summary = `${ok ? "OK" : "FAILED"}: ${count(records, "record")} checked, ${count(problems.length, "problem")}`;
  return [...problems.map(({ code, path, message }) => `${path}: ${message} [${code}]`), summary];
}

export function indented(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
