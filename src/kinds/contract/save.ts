import * as z from "zod";
import { resolveVerdict } from "../../gate/rules/record-verdict.js";
import { type Ledger, repositoryPath } from "../../ledger/ledger.js";
import { ofKind, type ValidEntry } from "../../ledger/lineage.js";
import { type FoundLineage, findLineage } from "../../ledger/read/find.js";
import { captureBundle } from "../../ledger/snapshot/bundle.js";
import { captureRules, requireContent } from "../../ledger/snapshot/capture.js";
import { subjectLineage } from "../../records/identity.js";
import type { DocumentRecord } from "../../records/record.js";
import { EMPTY_REQUEST } from "../../records/snapshot.js";
import { type Envelope, envelopeOf } from "../../review/submit/envelope.js";
import { isResultOf, resultDraft } from "../../review/submit/result-draft.js";
import type { Submission } from "../../review/submit/submission.js";
import { submit } from "../../review/submit/submit.js";
import { mention } from "../../util/commands/spell.js";
import { invalidInput, type ReviewReportError, refusal } from "../../util/errors.js";
import { readIfPresent } from "../../util/files.js";
import { labelProblems } from "../../util/schema-check.js";
import { count, shortHash, sortedJson } from "../../util/text.js";
import { contractCommand, findingsPath, type LoadedContract, saveContract } from "./files.js";
import { saveFindings } from "./findings-store.js";
import { UNLOCKED } from "./lock.js";
import type { Prepared } from "./prepare.js";
import { readinessOf, retainedResult } from "./rules/conclude.js";
import { type Decision, decisionSchema, type Verification } from "./rules/findings-file.js";
import { hashOf } from "./rules/fingerprint.js";
import { contractPage } from "./rules/page.js";
import { openFindings, type Readiness } from "./rules/readiness.js";
import type { ContractFinding } from "./rules/schemas.js";
import { stampContract } from "./rules/stamp.js";
import type { Usage } from "./rules/usage.js";
import type { Complexity } from "./rules/validation.js";

const KIND = "contract-report";

/** Where a contract stands. */
export interface ContractStanding extends Readiness {
  contractId: string;
  verifyMode: "full" | "fast";
  /** Whether it is promotable only because of an override of its record. */
  overridden: boolean;
  complexity: Complexity;
  findings: ContractFinding[];
  findingsFile: string;
  /** The receipt for the retained record. A fast verify has none. */
  envelope: Envelope | null;
  warnings: string[];
  next: string;
}

/** The contract's path in the repository. Refuses a contract that no record could name. */
export function recordablePath({ repo }: Ledger, loaded: LoadedContract): string {
  const path = repositoryPath(repo, loaded.path);
  const problems = labelProblems({ id: loaded.id });
  if (path === null) problems.push({ path: loaded.label, message: "is outside the repository" });
  if (path !== null && problems.length === 0) return path;
  const hint = `Only a contract in this repository can be recorded. \`${contractCommand("check", loaded)}\` works anywhere.`;
  throw invalidInput(problems, hint);
}

export function findContractLineage(ledger: Ledger, id: string): Promise<FoundLineage> {
  return findLineage(ledger, subjectLineage(KIND, id), "standalone");
}

/** The decisions in the newest record, for when the findings file is lost. */
export function retainedDecisions({ records }: FoundLineage): Decision[] {
  const newest = ofKind(records, KIND).at(-1);
  return z.array(decisionSchema).safeParse(newest?.record.result.decisions).data ?? [];
}

export function staleContract(loaded: LoadedContract, message: string): ReviewReportError {
  return refusal("stale_snapshot", message, `Run \`${contractCommand("verify", loaded)}\`.`);
}

/** The record of this verify, if it is retained. Putting back an old findings file cannot hide a later blocker. */
export function recordOf(
  lineage: FoundLineage,
  loaded: LoadedContract,
  verification: Verification,
): ValidEntry<DocumentRecord> | undefined {
  const result = sortedJson(retainedResult(verification));
  const verifies = ofKind(lineage.records, KIND);
  const ofContent = verifies.filter(
    ({ record }) => record.result.contentSha256 === verification.contentSha256,
  );
  const own = ofContent.find(({ record }) => sortedJson(record.result) === result);
  const newest = ofContent.at(-1);
  if (!own || !newest || own === newest || resolveVerdict(newest, lineage).passes) return own;
  const hint = `Read them with ${mention("show", shortHash(newest.sha256))}, or verify anew with \`${contractCommand("verify", loaded, { force: true })}\`.`;
  throw refusal("stale_snapshot", `A later verify of this version of ${loaded.id} has open blockers.`, hint);
}

function stamp(loaded: LoadedContract, verification: Verification): void {
  const { promotable, readiness } = readinessOf(verification);
  const text = stampContract(loaded.text, {
    status: promotable ? "verified" : "draft",
    complexity: verification.verifiedWith.complexity,
    verifiedAt: promotable && readiness === "verified" ? verification.verifiedAt : null,
    ...UNLOCKED,
  });
  if (text !== loaded.text) saveContract(loaded, text);
}

async function retainVerification(
  submission: Submission,
  loaded: LoadedContract,
  verification: Verification,
): Promise<Envelope> {
  const { ledger } = submission;
  const lineage = await submission.find(subjectLineage(KIND, loaded.id), "standalone");
  recordOf(lineage, loaded, verification);
  const request = { ...EMPTY_REQUEST, files: [recordablePath(ledger, loaded)] };
  const capture = await captureBundle(ledger.repo, request, {
    ...captureRules(ledger.settings),
    sources: [],
  });
  requireContent(capture);

  const { readiness, openBlockers, openWarnings } = readinessOf(verification);
  const headline = `${readiness}, ${count(openBlockers, "blocker")}, ${count(openWarnings, "warning")}`;
  const result = retainedResult(verification);
  const content = { kind: KIND, subject: loaded.id, ...capture, result } as const;
  const submitted = await submit(submission, {
    ...resultDraft(ledger, lineage, {
      ...content,
      reviewer: null,
      headline,
      page: contractPage(verification),
      notes: { shown_hash: hashOf(verification.fragmentHashes) },
    }),
    // Stamps and layout change the file's bytes, not what was verified, so they must not make a new record.
    isRepeat: (record) => isResultOf(record, content),
  });
  return envelopeOf(submitted);
}

/**
 * Writes the findings files, stamps the contract, and retains a full verify. If it is cut short, the
 * next verify finds the saved findings, starts no critic, and does the rest.
 */
export async function saveVerification(
  submission: Submission,
  { loaded, findingsBytes }: Prepared,
  outcome: { verification: Verification; usage: readonly Usage[]; warnings: string[] },
): Promise<ContractStanding> {
  const { verification, usage, warnings } = outcome;
  const { verifyMode, findings } = verification;
  if (readIfPresent(loaded.path)?.toString() !== loaded.text)
    throw staleContract(loaded, `${loaded.label} has just changed.`);
  if (String(readIfPresent(findingsPath(loaded.path, "json"))) !== String(findingsBytes)) {
    const hint = `Run the same command again; \`${contractCommand("plan", loaded)}\` shows where things stand.`;
    throw refusal("busy", `Another command has just written the findings of ${loaded.id}.`, hint);
  }
  saveFindings(loaded, verification, usage);
  stamp(loaded, verification);
  const envelope = verifyMode === "full" ? await retainVerification(submission, loaded, verification) : null;
  const readiness = readinessOf(verification);
  const promotable = envelope?.passes ?? false;
  const canFix = submission.ledger.settings.reviewers.fixer && openFindings(findings, "blocker").length > 0;
  return {
    contractId: loaded.id,
    ...readiness,
    promotable,
    overridden: promotable && !readiness.promotable,
    verifyMode,
    complexity: verification.verifiedWith.complexity,
    findings,
    findingsFile: findingsPath(loaded.label, "md"),
    envelope,
    warnings: [...warnings, ...(envelope?.warnings ?? [])],
    next: contractCommand(promotable ? "promote" : canFix ? "fix" : "verify", loaded),
  };
}
