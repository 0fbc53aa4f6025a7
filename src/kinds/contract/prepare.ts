import { type ContractOptions, type LoadedContract, loadOpenContract } from "./files.js";
import { loadFindings } from "./findings-store.js";
import { type Decision, noPrior } from "./rules/findings-file.js";
import { adoptDecisions } from "./rules/merge.js";
import { type Plan, type PlanInput, planVerify } from "./rules/plan.js";
import type { Usage } from "./rules/usage.js";

export interface ModeOptions {
  /** Run edge-cases and security only. The outcome cannot be promoted. */
  fast?: boolean;
  /** Reuse nothing. It outranks `fast`. */
  force?: boolean;
}

/** A contract, its earlier findings, and what a verify would do with them. */
export interface Prepared {
  loaded: LoadedContract;
  input: PlanInput;
  plan: Plan;
  usage: Usage[];
  /** The findings file as it was read. */
  findingsBytes: Buffer | null;
  warnings: string[];
}

export async function prepare(options: ContractOptions & ModeOptions): Promise<Prepared> {
  const loaded = await loadOpenContract(options);
  const { prior: stored, usage, warnings, bytes } = await loadFindings(loaded);
  const owner = stored.verification?.contractId ?? loaded.id;
  const prior = owner === loaded.id ? stored : noPrior(`the findings file is that of ${owner}`);
  const { contract, conventions } = loaded;
  const { fast, force } = options;
  const input = { contract, conventions, prior, version: PACKAGE_VERSION, fast, force };
  const plan = planVerify(input);
  return { loaded, input, plan, usage, findingsBytes: bytes, warnings: [...loaded.warnings, ...warnings] };
}

export function decisionsInFile({ input: { prior }, plan }: Prepared): Decision[] {
  const { verification, imported } = prior;
  return verification?.decisions ?? adoptDecisions(imported, plan.validation.deterministicFindings);
}
