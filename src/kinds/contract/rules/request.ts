import { briefFor } from "./briefs.js";
import { fragmentsOf } from "./contract.js";
import { CRITICS, PROTOCOL_VERSION } from "./critics.js";
import type { Decision } from "./findings-file.js";
import { intentOf } from "./fingerprint.js";
import type { CriticStep, Plan, PlanInput } from "./plan.js";

/** All that a critic is given: its brief, the whole of what the contract says, and no provenance. */
export function criticRequest(
  input: PlanInput,
  plan: Plan,
  step: CriticStep,
  decisions: readonly Decision[],
): Record<string, unknown> {
  const { contract, conventions } = input;
  const { critic, model, behaviors, recheck } = step;
  const scan =
    plan.regression === "reason-only" ? input.prior.verification?.regressionScan?.notes : undefined;
  return {
    protocolVersion: PROTOCOL_VERSION,
    critic,
    model,
    brief: briefFor(critic),
    changeType: contract.changeType,
    behaviors,
    recheck,
    fragments: fragmentsOf(contract),
    advisorAllowed: conventions.criticAdvisor && CRITICS[critic].tier === "light",
    contentSha256: plan.fingerprint.content,
    contract: {
      frontmatter: intentOf(contract),
      sections: contract.sections.filter(({ text }) => text),
      behaviors: contract.behaviors.map(({ fields, prose, ...head }) => ({
        ...fields,
        ...head,
        ...(prose && { prose }),
      })),
      criteria: contract.criteria.map(({ id, behaviors, text }) => ({ id, behaviors, text })),
    },
    deterministicFindings: plan.validation.deterministicFindings.map(
      ({ id, severity, fragmentRef, message }) => ({ id, severity, fragmentRef, message }),
    ),
    settled: decisions
      .filter((decision) => decision.critic === critic)
      .map(({ fragmentRef, message, status, rationale }) => ({ fragmentRef, message, status, rationale })),
    ...(critic === "regression" && {
      regression: { directive: plan.regression, ...conventions.scan, earlierScan: scan ?? null },
    }),
    ...(critic === "perf-budget" && {
      defaultPerfBudget: conventions.defaultPerfBudget,
      hotPaths: conventions.hotPaths,
    }),
  };
}
