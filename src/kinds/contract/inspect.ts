import type { RepositoryOptions } from "../../ledger/ledger.js";
import { loadResult, type ResultInput, resultLabel } from "../../review/input/read.js";
import { seeHelp } from "../../util/commands/hints.js";
import { mention } from "../../util/commands/spell.js";
import { invalidValue, type Problem } from "../../util/errors.js";
import { readCriticOutput } from "./critic-output.js";
import {
  type ContractOptions,
  findingsPath,
  listContracts,
  loadContract,
  locateContract,
  workingFolder,
} from "./files.js";
import { loadFindings } from "./findings-store.js";
import { decisionsInFile, type ModeOptions, prepare } from "./prepare.js";
import { fragmentsOf } from "./rules/contract.js";
import { CRITICS, type CriticName, criticNamed, NOT_A_CRITIC } from "./rules/critics.js";
import {
  differs,
  diffFragments,
  type FragmentDiff,
  type FragmentHashes,
  fingerprintOf,
} from "./rules/fingerprint.js";
import type { CriticChoice, PlanMode, RegressionDirective } from "./rules/plan.js";
import { criticRequest } from "./rules/request.js";
import { type Cost, sumUsage } from "./rules/usage.js";
import { type ContractValidation, type ModelPlan, validateContract } from "./rules/validation.js";

// The commands that write nothing, and need no repository.

export interface ContractCheck extends ContractValidation {
  contractId: string;
  warnings: string[];
}

/** The deterministic layer: findings, size, models and readiness. */
export async function checkContract(options: ContractOptions): Promise<ContractCheck> {
  const { id, contract, conventions, warnings } = await loadContract(options);
  return { contractId: id, ...validateContract(contract, conventions), warnings };
}

export function requireCritic(typed: string, flag: string): CriticName {
  const name = criticNamed(typed);
  if (name) return name;
  throw invalidValue(flag, `"${typed}" ${NOT_A_CRITIC}`, seeHelp("contract"));
}

export interface ContractPlanOptions extends ContractOptions, ModeOptions {
  /** Also give what each critic that is to run would be sent. */
  requests?: boolean;
}

export type PlannedCritic = CriticChoice & { request?: object };

export interface ContractPlan {
  contractId: string;
  mode: PlanMode;
  cached: boolean;
  reason: string;
  critics: PlannedCritic[];
  regression: RegressionDirective;
  firstVerify: boolean;
  diff: FragmentDiff;
  localizedBehaviors: string[];
  rerunCrossCutting: boolean;
  currentHash: string;
  currFragmentHashes: FragmentHashes;
  currApiSurfaceHash: string;
  pluginVersion: string;
  modelPlan: ModelPlan;
  warnings: string[];
}

/** What a verify would do now, and why. */
export async function planContract(options: ContractPlanOptions): Promise<ContractPlan> {
  const prepared = await prepare(options);
  const { loaded, input, plan } = prepared;
  const before = input.prior.verification;
  const diff = diffFragments(before?.fragmentHashes, plan.fingerprint.fragments);
  const running = plan.steps.filter(({ action }) => action === "run");
  const localized = running.flatMap(({ critic, behaviors }) => (CRITICS[critic].localized ? behaviors : []));
  const isCrossCutting = running.some(({ critic }) =>
    ["edge-cases", "security", "scalability"].includes(critic),
  );
  return {
    contractId: loaded.id,
    mode: plan.mode,
    cached: plan.mode === "cached",
    reason: plan.reason,
    critics: plan.steps.map((step) => {
      const { critic, action, reason, model, behaviors } = step;
      const request =
        options.requests && action === "run" && criticRequest(input, plan, step, decisionsInFile(prepared));
      return { critic, action, reason, model, behaviors, ...(request && { request }) };
    }),
    regression: plan.regression,
    firstVerify: !before,
    diff,
    localizedBehaviors: [...new Set([...diff.changed, ...diff.added, ...localized])],
    rerunCrossCutting: differs(diff) || isCrossCutting,
    currentHash: loaded.contract.contractHash,
    currFragmentHashes: plan.fingerprint.fragments,
    currApiSurfaceHash: plan.fingerprint.apiSurface,
    pluginVersion: input.version,
    modelPlan: plan.validation.modelPlan,
    warnings: prepared.warnings,
  };
}

export interface FindingsCheckOptions extends ResultInput {
  /** The contract that the findings are about, for checking their fragments. */
  contract?: string;
  /** The critic whose answer this is. */
  critic?: string;
}

export interface FindingsCheck {
  valid: boolean;
  count: number;
  /** The problems, each as one line. */
  errors: string[];
  problems: Problem[];
  warnings: string[];
}

/** Checks a critic's answer. A file that cannot be opened is an error; one that is not JSON is invalid. */
export async function checkContractFindings(options: FindingsCheckOptions): Promise<FindingsCheck> {
  const hint = `${mention("schema", "critic-answer")} prints what a critic must answer.`;
  const critic = options.critic === undefined ? undefined : requireCritic(options.critic, "--critic");
  const { cwd, contract: named } = options;
  const contract = named !== undefined && (await loadContract({ cwd, contract: named })).contract;
  const about = contract && {
    fragments: fragmentsOf(contract),
    contentSha256: fingerprintOf(contract).content,
  };
  const saved = await loadResult(options, hint);
  const { answer, problems, warnings } = await readCriticOutput(saved, resultLabel(options), {
    critic,
    ...about,
  });
  const errors = problems.map(({ path, message }) => `${path} ${message}`);
  return { valid: problems.length === 0, count: answer.findings.length, errors, problems, warnings };
}

export interface ContractCost extends Cost {
  contracts: (Cost & { contract: string })[];
  warnings: string[];
}

/** The recorded token use of one contract, or of all. */
export async function contractCost(
  options: RepositoryOptions & { contract?: string } = {},
): Promise<ContractCost> {
  const { contract, cwd } = options;
  const files =
    contract === undefined ? listContracts(workingFolder(options)) : [locateContract({ cwd, contract })];
  const stored = await Promise.all(files.map(async (file) => ({ file, ...(await loadFindings(file)) })));
  const unread = stored.flatMap(({ file, lacksUsage }) =>
    lacksUsage ? [findingsPath(file.label, "json")] : [],
  );
  return {
    ...sumUsage(stored.flatMap(({ usage }) => usage)),
    contracts: stored.map(({ file, usage }) => ({ contract: file.handle, ...sumUsage(usage) })),
    warnings: unread.map((file) => `Token counts in ${file} cannot be read, and are left out.`),
  };
}
