// What the library offers for contracts.

export {
  type CloseFindingsOptions,
  closeContractFindings,
  type Promotion,
  promoteContract,
} from "./decide.js";
export type { ContractOptions } from "./files.js";
export { type ContractFixOptions, type FixedContract, fixContract } from "./fix.js";
export {
  type ContractCheck,
  type ContractCost,
  type ContractPlan,
  type ContractPlanOptions,
  checkContract,
  checkContractFindings,
  contractCost,
  type FindingsCheck,
  type FindingsCheckOptions,
  type PlannedCritic,
  planContract,
} from "./inspect.js";
export type { ModeOptions } from "./prepare.js";
export type { CriticName } from "./rules/critics.js";
export type { FragmentDiff, FragmentHashes } from "./rules/fingerprint.js";
export type { CriticChoice, PlanMode, RegressionDirective } from "./rules/plan.js";
export type { Readiness } from "./rules/readiness.js";
export type { ContractFinding } from "./rules/schemas.js";
export type { Cost, TokenTotals } from "./rules/usage.js";
export type { Complexity, ContractValidation, ModelPlan, Sizing } from "./rules/validation.js";
export type { ContractStanding } from "./save.js";
export {
  type ContractVerifyOptions,
  type VerifiedContract,
  verifyContract,
} from "./verify.js";
