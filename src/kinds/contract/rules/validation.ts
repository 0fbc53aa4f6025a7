import { mention } from "../../../util/commands/spell.js";
import { deterministicFindings } from "./checks.js";
import type { Contract } from "./contract.js";
import type { Conventions } from "./conventions.js";
import { CRITICS, type CriticName, PROTOCOL_VERSION, perCritic } from "./critics.js";
import type { PerfPolicy } from "./frontmatter.js";
import { computeReadiness, type Readiness } from "./readiness.js";
import type { ContractFinding } from "./schemas.js";

export type Complexity = "small" | "medium" | "large";

export interface Sizing {
  complexity: Complexity;
  reasons: string[];
}

export interface ModelPlan {
  complexity: Complexity;
  heavyModel: string;
  models: Record<CriticName, string>;
  note: string;
}

/** The deterministic layer's answer. */
export interface ContractValidation {
  protocolVersion: number;
  contractHash: string;
  changeType: "feature" | "bug-fix";
  deterministicFindings: ContractFinding[];
  sizing: Sizing;
  modelPlan: ModelPlan;
  readiness: Readiness;
  note: string;
}

/** `judged` are the critics' findings, whatever their status. */
export function sizeContract(
  { behaviors, platforms, risks }: Contract,
  judged: readonly ContractFinding[] = [],
): Sizing {
  const rows: [Complexity, (string | false)[]][] = [
    [
      "large",
      [
        behaviors.length >= 9 && `${behaviors.length} behaviors`,
        platforms.length >= 3 && `${platforms.length} platforms`,
        ...risks.map((risk) => (risk === "riskOverride" ? "riskOverride is high" : `${risk} is set`)),
      ],
    ],
    [
      "medium",
      [
        behaviors.length >= 4 && `${behaviors.length} behaviors`,
        platforms.length >= 2 && `${platforms.length} platforms`,
        judged.some(({ critic, severity }) => critic === "security" && severity === "blocker") &&
          "a security blocker",
      ],
    ],
  ];
  for (const [complexity, rules] of rows) {
    const reasons = rules.filter((reason) => reason !== false);
    if (reasons.length > 0) return { complexity, reasons };
  }
  return { complexity: "small", reasons: ["at most 3 behaviors and 1 platform, and no risk flag"] };
}

function planModels(complexity: Complexity, { criticModels }: Conventions): ModelPlan {
  const byTier = { light: "haiku", default: "sonnet", heavy: complexity === "large" ? "opus" : "sonnet" };
  return {
    complexity,
    heavyModel: byTier.heavy,
    models: perCritic((name) => criticModels[name] ?? byTier[CRITICS[name].tier]),
    note: "The size picks the models. conventions.criticModels in .manifest/repos.yml overrides any of them.",
  };
}

export function perfPolicy(contract: Contract, conventions: Conventions): PerfPolicy {
  return contract.perfBudgetPolicy ?? conventions.perfBudget;
}

export function validateContract(contract: Contract, conventions: Conventions): ContractValidation {
  const findings = deterministicFindings(contract, perfPolicy(contract, conventions));
  const sizing = sizeContract(contract);
  return {
    protocolVersion: PROTOCOL_VERSION,
    contractHash: contract.contractHash,
    changeType: contract.changeType,
    deterministicFindings: findings,
    sizing,
    modelPlan: planModels(sizing.complexity, conventions),
    readiness: computeReadiness(findings, contract.confidenceScore),
    note: `This is the deterministic layer alone. ${mention("contract verify")} adds the critics.`,
  };
}
