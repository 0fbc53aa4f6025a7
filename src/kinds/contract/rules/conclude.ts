import { maskCredentials } from "../../../util/credentials.js";
import type { CriticAnswer } from "./answer.js";
import { type CriticName, PROTOCOL_VERSION } from "./critics.js";
import type { Decision, Verification } from "./findings-file.js";
import { applyDecisions, mergeFindings } from "./merge.js";
import type { CriticStep, Plan, PlanInput } from "./plan.js";
import { computeReadiness, openFindings, type Readiness } from "./readiness.js";
import { perfPolicy, sizeContract } from "./validation.js";

export interface Run {
  id: string;
  answers: ReadonlyMap<CriticName, CriticAnswer>;
  decisions: Decision[];
  /** ISO 8601 */
  time: string;
  /** The commit that is checked out. */
  head: string | null;
}

const RUNS_REMEMBERED = 10;

/** Merges what code found, what the critics said now, and what they said before that still stands. */
export function conclude(input: PlanInput, plan: Plan, run: Run): Verification {
  const { contract, conventions } = input;
  const { steps, validation, fingerprint } = plan;
  const before = input.prior.verification;
  const isFast = plan.mode === "fast";

  const critics: Verification["critics"] = {};
  const judged = steps.flatMap(({ critic, action, state, kept }) => {
    if (action === "skip") return [];
    const answer = run.answers.get(critic);
    if (action === "run" && !answer) throw new Error(`${critic} was planned, and has no answer.`);
    const findings = mergeFindings([...kept, ...(answer?.findings ?? [])]);
    // A critic that a fast verify passed over has seen nothing new.
    critics[critic] = isFast && action === "reuse" ? before?.critics[critic] : { ...state, findings };
    return findings;
  });
  const findings = applyDecisions(
    mergeFindings([...validation.deterministicFindings, ...judged]),
    run.decisions,
  );
  const that = (action: CriticStep["action"]): CriticStep[] => steps.filter((step) => step.action === action);
  const advised =
    judged.some(({ metadata }) => metadata?.advisorConsulted) ||
    [...run.answers.values()].some(({ advisor }) => advisor);
  const notes = run.answers.get("regression")?.regressionScan;

  return {
    contractId: run.id,
    title: contract.title && maskCredentials(contract.title),
    verifiedAt: run.time,
    verifyMode: isFast ? "fast" : "full",
    contentSha256: fingerprint.content,
    confidenceScore: contract.confidenceScore,
    perfBudgetPolicy: perfPolicy(contract, conventions),
    findings,
    decisions: run.decisions,
    fragmentHashes: fingerprint.fragments,
    apiSurfaceHash: fingerprint.apiSurface,
    copyHashes: isFast && before ? before.copyHashes : fingerprint.copy,
    verifiedWith: {
      tool: "review-report",
      pluginVersion: input.version,
      protocolVersion: PROTOCOL_VERSION,
      complexity: sizeContract(contract, judged).complexity,
      contractHash: contract.contractHash,
      models: validation.modelPlan.models,
    },
    regressionScan:
      plan.regression === "rescan"
        ? {
            apiSurfaceHash: fingerprint.apiSurface,
            scannedAt: run.time,
            repoHeads: notes?.repoHeads ?? { ".": run.head },
            notes,
          }
        : before?.regressionScan,
    criticsRun: that("run").map(({ critic }) => critic),
    criticsReused: that("reuse").map(({ critic }) => critic),
    criticsSkipped: that("skip").map(({ critic, reason }) => ({ critic, reason })),
    critics,
    advisorConsulted: advised || undefined,
    blockerHistory: [...(before?.blockerHistory ?? []), openFindings(findings, "blocker").length].slice(
      -RUNS_REMEMBERED,
    ),
  };
}

export function readinessOf({ findings, confidenceScore, verifyMode }: Verification): Readiness {
  const readiness = computeReadiness(findings, confidenceScore);
  if (verifyMode === "full") return readiness;
  return {
    ...readiness,
    promotable: false,
    reasons: [...readiness.reasons, "a fast verify is never promotable"],
  };
}

/** What the ledger keeps of a full verify: all that the verdict rests on, and none of the cache. */
export function retainedResult(verification: Verification): Record<string, unknown> {
  const {
    critics: _cache,
    copyHashes: _copy,
    fragmentHashes: _hashes,
    regressionScan: _scan,
    blockerHistory: _history,
    ...result
  } = verification;
  const { readiness, promotable } = readinessOf(verification);
  return { ...result, readiness, promotable };
}
