import type { Ledger } from "../../ledger/ledger.js";
import { findDefaultBase } from "../../ledger/snapshot/base-choice.js";
import type { DestinationOptions } from "../../ledger/write/destination.js";
import { agreedReviewers, requireAgreed } from "../../review/agents/agreed-reviewers.js";
import { type Submission, withSubmission } from "../../review/submit/submission.js";
import { askCritics, criticCommand, takeAnswerFiles } from "./ask-critics.js";
import type { ContractOptions } from "./files.js";
import { contractCommand } from "./files.js";
import { lockWarnings, whileLocked } from "./lock.js";
import { decisionsInFile, type ModeOptions, type Prepared, prepare } from "./prepare.js";
import { requireNoReroll } from "./reroll.js";
import { conclude } from "./rules/conclude.js";
import type { CriticName } from "./rules/critics.js";
import type { Decision } from "./rules/findings-file.js";
import { joinDecisions } from "./rules/merge.js";
import type { CriticStep, PlanMode, RegressionDirective } from "./rules/plan.js";
import { usageOfRun } from "./rules/usage.js";
import {
  type ContractStanding,
  findContractLineage,
  recordablePath,
  retainedDecisions,
  saveVerification,
  staleContract,
} from "./save.js";

export interface ContractVerifyOptions extends ContractOptions, ModeOptions, DestinationOptions {
  /** Answers that are in files already, as pairs of a critic's name and a path. */
  critics?: readonly (readonly [name: string, file: string])[];
  /** Start commands that only the branch's commits name, or whose script they edit. */
  trustBranch?: boolean;
  /** Told, in a line, of each slow step before it starts. */
  onProgress?(line: string): void;
}

export interface VerifiedContract extends ContractStanding {
  mode: PlanMode;
  cached: boolean;
  criticsRun: CriticName[];
  criticsReused: CriticName[];
  criticsSkipped: { critic: CriticName; reason: string }[];
  regression: RegressionDirective;
}

async function knownDecisions(ledger: Ledger, prepared: Prepared): Promise<Decision[]> {
  if (prepared.input.prior.verification) return decisionsInFile(prepared);
  const lineage = await findContractLineage(ledger, prepared.loaded.id);
  return joinDecisions(decisionsInFile(prepared), retainedDecisions(lineage));
}

export async function verifyIn(
  submission: Submission,
  options: ContractVerifyOptions,
): Promise<VerifiedContract> {
  const { repo } = submission.ledger;
  const agreed = await agreedReviewers(submission.ledger, (await findDefaultBase(repo, null)).defaultBase);
  const { ledger } = agreed;
  const prepared = await prepare(options);
  const { loaded, input, plan } = prepared;
  const that = (action: CriticStep["action"]): CriticStep[] =>
    plan.steps.filter((step) => step.action === action);
  // All that can be refused is refused before a critic starts.
  recordablePath(ledger, loaded);
  await submission.destination;
  const given = await takeAnswerFiles(ledger, prepared, options.critics ?? []);
  const locks = await lockWarnings(repo, loaded.contract);
  const warnings = [...prepared.warnings, ...locks, ...given.warnings];

  let { answers } = given;
  let latest = prepared;
  const toAsk = that("run").filter(({ critic }) => !answers.has(critic));
  if (toAsk.length > 0) {
    const commands = toAsk.map(
      ({ critic }) => [`critics.${critic}`, criticCommand(ledger, critic) ?? []] as const,
    );
    if (!options.trustBranch)
      await requireAgreed(agreed, commands, contractCommand("verify", loaded, { "trust-branch": true }));
    const decisions = await knownDecisions(ledger, prepared);
    const onStart = (words: string): void => options.onProgress?.([...locks, words].join(" "));
    const batch = { steps: toAsk, decisions, force: options.force ?? false, onStart };
    const asked = await whileLocked(repo, loaded, () => askCritics(ledger, prepared, batch));
    answers = new Map([...answers, ...asked.answers]);
    warnings.push(...asked.warnings);
    // Critics take minutes, in which someone may edit the contract or close a finding.
    latest = await prepare(options);
    const edited = `${loaded.label} changed while the critics were reading it, so their answers were not used.`;
    if (latest.plan.fingerprint.content !== plan.fingerprint.content) throw staleContract(loaded, edited);
  }

  const time = new Date().toISOString();
  const verification =
    (plan.mode === "cached" && input.prior.verification) ||
    conclude(input, plan, {
      id: loaded.id,
      answers,
      time,
      decisions: await knownDecisions(ledger, latest),
      head: await repo.objects.resolveCommit("HEAD"),
    });
  if (!plan.hasNewRules) await requireNoReroll(ledger, loaded, verification);
  const usage = [...latest.usage, ...usageOfRun(plan.steps, answers, time)];
  return {
    ...(await saveVerification(submission, latest, { verification, usage, warnings })),
    mode: plan.mode,
    cached: plan.mode === "cached",
    criticsRun: that("run").map(({ critic }) => critic),
    criticsReused: that("reuse").map(({ critic }) => critic),
    criticsSkipped: verification.criticsSkipped,
    regression: plan.regression,
  };
}

/** Runs the deterministic checks and the planned critics, and records the outcome. */
export function verifyContract(options: ContractVerifyOptions): Promise<VerifiedContract> {
  return withSubmission(options, (submission) => verifyIn(submission, options));
}
