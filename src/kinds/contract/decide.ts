import { resolveVerdict } from "../../gate/rules/record-verdict.js";
import { withLedger } from "../../ledger/ledger.js";
import type { DestinationOptions } from "../../ledger/write/destination.js";
import { withSubmission } from "../../review/submit/submission.js";
import { type ReviewReportError, refusal, requireNoProblems } from "../../util/errors.js";
import { labelProblems } from "../../util/schema-check.js";
import { someOf } from "../../util/text.js";
import {
  type ContractOptions,
  contractCommand,
  findingsPath,
  loadOpenContract,
  saveContract,
} from "./files.js";
import { UNLOCKED } from "./lock.js";
import { type Prepared, prepare } from "./prepare.js";
import type { Decision, Verification } from "./rules/findings-file.js";
import { applyDecisions, joinDecisions } from "./rules/merge.js";
import { openFindings } from "./rules/readiness.js";
import type { ContractFinding } from "./rules/schemas.js";
import { stampContract } from "./rules/stamp.js";
import {
  type ContractStanding,
  findContractLineage,
  recordablePath,
  recordOf,
  saveVerification,
  staleContract,
} from "./save.js";

// What people do with a verified contract.

function notVerified({ loaded }: Prepared, why: string): ReviewReportError {
  const message = `${loaded.id} needs a full verify first: ${why}.`;
  return refusal("wrong_state", message, `Run \`${contractCommand("verify", loaded)}\`.`);
}

/** The last verify, provided that it is of this content. */
function currentVerification(prepared: Prepared): Verification {
  const { verification, reason } = prepared.input.prior;
  if (!verification) throw notVerified(prepared, reason ?? "");
  if (verification.contentSha256 === prepared.plan.fingerprint.content) return verification;
  throw staleContract(prepared.loaded, `${prepared.loaded.label} has changed since it was verified.`);
}

export interface CloseFindingsOptions extends ContractOptions, DestinationOptions {
  /** Their ids in the current findings. */
  findings: readonly string[];
  /** `acknowledged`: true, and accepted. `dismissed`: mistaken. */
  status: "acknowledged" | "dismissed";
  owner: string;
  rationale: string;
}

/** Closes findings in a person's name. They stay closed in later runs, under any number. */
export function closeContractFindings(options: CloseFindingsOptions): Promise<ContractStanding> {
  return withSubmission(options, async (submission) => {
    await submission.destination;
    const prepared = await prepare(options);
    const { loaded, usage, warnings } = prepared;
    recordablePath(submission.ledger, loaded);
    const before = currentVerification(prepared);
    const { status, owner = "", rationale = "" } = options;
    const problems = labelProblems({ "--owner": owner, "--rationale": rationale });
    const [ids, decidedAt] = [before.findings.map(({ id }) => id), new Date().toISOString()];
    const decided = options.findings.flatMap((id): Decision[] => {
      const finding = before.findings.find((known) => known.id.toUpperCase() === id.trim().toUpperCase());
      const known = someOf(ids, 20) || "none";
      if (!finding) problems.push({ path: id, message: `is not a finding of ${loaded.id}; it has ${known}` });
      else if (finding.status === status)
        warnings.push(`${finding.id} was ${status} already; that decision stands.`);
      if (!finding || finding.status === status) return [];
      const { critic, fragmentRef, message, severity } = finding;
      return [{ critic, fragmentRef, message, severity, status, owner, rationale, decidedAt }];
    });
    const hint = `The findings are in ${findingsPath(loaded.label, "md")}; \`${contractCommand("verify", loaded, { json: true })}\` lists them too.`;
    requireNoProblems(problems, hint);

    const decisions = joinDecisions(before.decisions, decided);
    const verification = { ...before, decisions, findings: applyDecisions(before.findings, decisions) };
    return saveVerification(submission, prepared, { verification, usage, warnings });
  });
}

export interface Promotion {
  contractId: string;
  /** False when blockers are open. */
  promoted: boolean;
  overridden: boolean;
  readiness: string;
  blockers: ContractFinding[];
  report_path: string;
  report_sha256: string;
  warnings: string[];
}

/** Marks a contract promoted. The ledger decides, not the findings file, which anyone can edit. */
export function promoteContract(options: ContractOptions): Promise<Promotion> {
  return withLedger(options, async (ledger) => {
    const lineage = await findContractLineage(ledger, (await loadOpenContract(options)).id);
    const prepared = await prepare(options);
    const { loaded, plan, warnings } = prepared;
    const verification = currentVerification(prepared);
    if (verification.verifyMode === "fast") throw notVerified(prepared, "a fast verify cannot be promoted");
    if (plan.mode !== "cached")
      throw staleContract(loaded, `The verify of ${loaded.id} is out of date: ${plan.reason}.`);
    const record = recordOf(lineage, loaded, verification);
    if (!record) throw notVerified(prepared, "the ledger here has no record of its last one");

    const { passes, overridden, verdict } = resolveVerdict(record, lineage);
    const stamp = { status: "promoted", promotedAt: new Date().toISOString(), ...UNLOCKED };
    if (passes) saveContract(loaded, stampContract(loaded.text, stamp));
    return {
      contractId: loaded.id,
      promoted: passes,
      overridden,
      readiness: verdict,
      blockers: openFindings(verification.findings, "blocker"),
      report_path: record.path,
      report_sha256: record.sha256,
      warnings,
    };
  });
}
