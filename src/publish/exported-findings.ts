import type { OverrideSummary } from "../judge/verdict.js";
import type { ContractSeverity } from "../kinds/contract/readiness.js";
import { contractFindingSchema } from "../kinds/contract/schemas.js";
import type { Route, Severity } from "../record/findings.js";
import type { PublishedRecord } from "./published.js";

/** A five-lens finding or a contract's, in the one shape that SARIF and CSV need. */
export interface ExportedFinding {
  id: string;
  /** A lens, or a contract's critic. */
  lens: string;
  severity: Severity | ContractSeverity;
  blocking: boolean;
  status: string;
  return_route: Route | null;
  location: string;
  /** The document that `location` is a part of, where it does not name a file itself. */
  file?: string;
  impact: string;
  evidence: string;
  action: string;
  /** Why it no longer stops the work. */
  acceptance: { by: string | null; reason: string } | null;
}

function acceptanceBy(override: OverrideSummary | undefined): ExportedFinding["acceptance"] {
  return override ? { by: override.owner, reason: `${override.owner}: ${override.rationale}` } : null;
}

function contractFindings({ authority, overrides, overridden }: PublishedRecord): ExportedFinding[] {
  const listed = authority && "result" in authority ? authority.result.findings : [];
  const override = overridden ? overrides.findLast(({ form }) => form === "accept") : undefined;
  return (Array.isArray(listed) ? listed : []).flatMap((item): ExportedFinding[] => {
    const finding = contractFindingSchema.safeParse(item).data;
    if (!finding || finding.status === "resolved") return [];
    const blocking = finding.severity === "blocker";
    const closed = finding.status === "open" ? null : { by: null, reason: `It was ${finding.status}.` };
    return [
      {
        id: finding.id,
        lens: finding.critic,
        severity: finding.severity,
        blocking,
        status: finding.status,
        return_route: null,
        location: finding.fragmentRef,
        file: authority?.normalized_target.inclusive_scope[0],
        impact: finding.message,
        evidence: finding.references?.join(", ") ?? "",
        action: finding.suggestion,
        acceptance: closed ?? acceptanceBy(blocking ? override : undefined),
      },
    ];
  });
}

/** The other kinds give a verdict on a whole document, and have no findings with an id and a place. */
export function findingsOf(record: PublishedRecord): ExportedFinding[] {
  if (record.kind === "contract-report") return contractFindings(record);
  return record.findings.map(({ accepted_by, ...finding }) => ({
    ...finding,
    acceptance: acceptanceBy(record.overrides.find(({ sha256 }) => sha256 === accepted_by)),
  }));
}
