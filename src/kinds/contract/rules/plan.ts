/**
 * Which critics a verify runs. A critic's earlier answer is reused while all that it was shown, and its model and
 * brief, are unchanged. So a second verify of an unchanged contract starts no critic.
 */

import { briefFor } from "./briefs.js";
import { type Contract, fragmentsOf } from "./contract.js";
import type { Conventions } from "./conventions.js";
import { CRITIC_NAMES, CRITICS, type CriticName, PROTOCOL_VERSION } from "./critics.js";
import type { CriticState, Prior } from "./findings-file.js";
import { differs, diffFragments, type Fingerprint, fingerprintOf, hashOf } from "./fingerprint.js";
import { type Relevance, relevanceOf } from "./relevance.js";
import type { ContractFinding } from "./schemas.js";
import { type ContractValidation, perfPolicy, validateContract } from "./validation.js";

export type PlanMode = "force" | "fast" | "cached" | "incremental" | "full";
export type RegressionDirective = "rescan" | "reason-only" | "reuse";

export interface PlanInput {
  contract: Contract;
  conventions: Conventions;
  prior: Prior;
  /** This tool's version. */
  version: string;
  force?: boolean;
  fast?: boolean;
}

export interface CriticChoice {
  critic: CriticName;
  action: "run" | "reuse" | "skip";
  reason: string;
  model: string;
  /** The behaviors that it is to judge now. */
  behaviors: string[];
}

export interface CriticStep extends CriticChoice {
  /** Other fragments on which it has findings that an edit to those behaviors could have settled. */
  recheck: string[];
  /** Its earlier findings that still stand. */
  kept: ContractFinding[];
  /** What it will have seen once it has run. */
  state: Omit<CriticState, "findings">;
}

export interface Plan {
  mode: PlanMode;
  reason: string;
  /** The tool or its settings are not those of the last verify. */
  hasNewRules?: boolean;
  steps: CriticStep[];
  regression: RegressionDirective;
  validation: ContractValidation;
  fingerprint: Fingerprint;
}

const FAST_CRITICS: readonly CriticName[] = ["edge-cases", "security"];

type Choice = Pick<CriticStep, "action" | "reason"> &
  Partial<Pick<CriticStep, "behaviors" | "recheck" | "kept">>;

/** Why nothing that a critic said before can stand; null when some of it may. */
function outdated(before: CriticState, now: CriticStep["state"]): string | null {
  if (before.model !== now.model) return `its model changed from ${before.model}`;
  if (before.setup !== now.setup) return "its brief or its settings changed";
  return before.context === now.context ? null : "the frontmatter or a section changed";
}

function chooseLocalized(contract: Contract, before: CriticState, now: CriticStep["state"]): Choice {
  const { changed, added, removed } = diffFragments(before.saw, now.saw);
  const behaviors = [...changed, ...added];
  const touched = new Set([...behaviors, ...removed]);
  if (touched.size === 0)
    return { action: "reuse", reason: "nothing that it judges changed", kept: before.findings };

  const behaviorsOf = (ref: string): string[] =>
    /^B\d+$/.test(ref)
      ? [ref]
      : contract.criteria.flatMap((criterion) => (criterion.id === ref ? criterion.behaviors : []));
  const stands = ({ fragmentRef }: ContractFinding): boolean => {
    const ids = behaviorsOf(fragmentRef);
    return ids.length > 0 && ids.every((id) => id in now.saw.behaviors && !touched.has(id));
  };
  const kept = before.findings.filter(stands);
  const existing = new Set(fragmentsOf(contract));
  const recheck = [
    ...new Set(before.findings.filter((finding) => !stands(finding)).map(({ fragmentRef }) => fragmentRef)),
  ].filter((ref) => existing.has(ref) && !touched.has(ref));
  if (behaviors.length + recheck.length === 0)
    return { action: "reuse", reason: "behaviors were only removed", kept };
  return { action: "run", reason: `${[...touched].join(", ")} changed`, behaviors, recheck, kept };
}

/** Once security has spoken, as in a fast verify, no word list may wave its answer away. */
function isEngaged(before: CriticState | undefined, now: CriticStep["state"]): boolean {
  if (!before) return false;
  return (
    before.findings.some(({ severity }) => severity === "blocker") ||
    !differs(diffFragments(before.saw, now.saw))
  );
}

function choose(
  input: PlanInput,
  critic: CriticName,
  relevance: Relevance,
  now: CriticStep["state"],
): Choice {
  const before = input.prior.verification?.critics[critic];
  const isFast = input.fast && !input.force;
  if (isFast && FAST_CRITICS.includes(critic))
    return { action: "run", reason: "it is one of the two fast critics" };
  if (!relevance.applies && !(critic === "security" && isEngaged(before, now)))
    return { action: "skip", reason: relevance.reason };
  if (isFast) {
    if (!before) return { action: "skip", reason: "a fast verify leaves it out" };
    const existing = new Set(fragmentsOf(input.contract));
    const kept = before.findings.filter(({ fragmentRef }) => existing.has(fragmentRef));
    return { action: "reuse", reason: "a fast verify keeps its findings unchecked", kept };
  }
  if (input.force || !before)
    return {
      action: "run",
      reason: relevance.applies ? relevance.reason : "it has judged this contract before",
    };
  const reason = outdated(before, now);
  if (reason) return { action: "run", reason };
  if (CRITICS[critic].localized) return chooseLocalized(input.contract, before, now);
  return differs(diffFragments(before.saw, now.saw))
    ? { action: "run", reason: "a behavior or a criterion changed" }
    : { action: "reuse", reason: "nothing that it judges changed", kept: before.findings };
}

/** Behaviors whose texts changed since the last full verify, or were under review as a bug fix's copy already. */
function editedCopy({ prior }: PlanInput, { copy }: Fingerprint): Set<string> {
  const before = prior.verification?.copyHashes ?? {};
  const comms = prior.verification?.critics["comms-completeness"];
  return new Set([
    ...Object.keys(copy).filter((id) => id in before && before[id] !== copy[id]),
    ...(comms?.changeType === "bug-fix" ? Object.keys(comms.saw.behaviors) : []),
  ]);
}

function regressionDirective({ prior, force }: PlanInput, steps: readonly CriticStep[]): RegressionDirective {
  const step = steps.find(({ critic }) => critic === "regression");
  if (step?.action !== "run") return "reuse";
  const before = prior.verification?.critics.regression;
  const scanHolds =
    !force && before?.apiSurfaceHash === step.state.apiSurfaceHash && before.setup === step.state.setup;
  return scanHolds ? "reason-only" : "rescan";
}

function modeOf(
  input: PlanInput,
  fingerprint: Fingerprint,
  steps: readonly CriticStep[],
): Pick<Plan, "mode" | "reason" | "hasNewRules"> {
  const before = input.prior.verification;
  if (input.force) return { mode: "force", reason: "--force reuses nothing" };
  if (input.fast) return { mode: "fast", reason: "--fast runs edge-cases and security only" };
  if (!before) return { mode: "full", reason: input.prior.reason ?? "" };
  const hasOtherCritics = steps.some(
    ({ critic, action }) => action === "run" || (action === "skip" && before.critics[critic]),
  );
  if (before.verifyMode === "fast") return { mode: "incremental", reason: "the last verify was a fast one" };
  if (before.contentSha256 !== fingerprint.content)
    return { mode: "incremental", reason: "the contract changed" };
  const reason =
    (before.verifiedWith.pluginVersion !== input.version && "the tool's version changed") ||
    ((hasOtherCritics || before.perfBudgetPolicy !== perfPolicy(input.contract, input.conventions)) &&
      "the settings changed");
  return reason
    ? { mode: "incremental", reason, hasNewRules: true }
    : { mode: "cached", reason: "nothing changed since the last verify" };
}

/** The smallest set of critics that gives a correct verdict. */
export function planVerify(input: PlanInput): Plan {
  const { contract, conventions, version } = input;
  const validation = validateContract(contract, conventions);
  const fingerprint = fingerprintOf(contract);
  const relevance = relevanceOf(contract, conventions, editedCopy(input, fingerprint));
  const { global, behaviors: hashes } = fingerprint.fragments;

  const steps = CRITIC_NAMES.map((critic): CriticStep => {
    const scope = new Set(relevance[critic].only ?? Object.keys(hashes));
    const model = validation.modelPlan.models[critic];
    const ownSettings =
      critic === "regression"
        ? conventions.scan
        : critic === "perf-budget"
          ? [perfPolicy(contract, conventions), conventions.defaultPerfBudget, conventions.hotPaths]
          : null;
    const state = {
      model,
      setup: hashOf([version, PROTOCOL_VERSION, briefFor(critic), conventions.criticAdvisor, ownSettings]),
      changeType: contract.changeType,
      context: fingerprint.context,
      saw: { global, behaviors: Object.fromEntries(Object.entries(hashes).filter(([id]) => scope.has(id))) },
      apiSurfaceHash: fingerprint.apiSurface,
    };
    const choice = choose(input, critic, relevance[critic], state);
    return {
      critic,
      model,
      state,
      behaviors: choice.action === "run" ? [...scope] : [],
      recheck: [],
      kept: [],
      ...choice,
    };
  });
  return {
    ...modeOf(input, fingerprint, steps),
    steps,
    regression: regressionDirective(input, steps),
    validation,
    fingerprint,
  };
}
