/**
 * A contract can be promoted when it has no open blocker. It is `verified` if it also has no open warning and enough
 * confidence. So one open warning makes it `review_needed`, and one open blocker `not_ready`.
 */

import { count } from "../../../util/text.js";

export const CONTRACT_SEVERITIES = ["blocker", "warning", "info"] as const;
export const STATUSES = ["open", "resolved", "dismissed", "acknowledged"] as const;
const VERIFIED_CONFIDENCE = 0.8;

export type ContractSeverity = (typeof CONTRACT_SEVERITIES)[number];

interface Counted {
  severity: ContractSeverity;
  status: (typeof STATUSES)[number];
}

export interface Readiness {
  readiness: "not_ready" | "review_needed" | "verified";
  promotable: boolean;
  reasons: string[];
  openBlockers: number;
  openWarnings: number;
}

export function openFindings<T extends Counted>(findings: readonly T[], severity: ContractSeverity): T[] {
  return findings.filter((finding) => finding.status === "open" && finding.severity === severity);
}

/** The gate. No critic has a say in it, other than through its findings. */
export function computeReadiness(findings: readonly Counted[], confidence: number): Readiness {
  const openBlockers = openFindings(findings, "blocker").length;
  const openWarnings = openFindings(findings, "warning").length;
  const reasons = [
    openBlockers > 0 && count(openBlockers, "open blocker"),
    openWarnings > 0 && count(openWarnings, "open warning"),
    confidence < VERIFIED_CONFIDENCE && `confidenceScore is ${confidence}, below ${VERIFIED_CONFIDENCE}`,
  ].filter((reason) => reason !== false);
  const readiness = openBlockers > 0 ? "not_ready" : reasons.length > 0 ? "review_needed" : "verified";
  return { readiness, promotable: openBlockers === 0, reasons, openBlockers, openWarnings };
}
