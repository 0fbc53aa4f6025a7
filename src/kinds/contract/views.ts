import { columns, problemLines } from "../../cli/output.js";
import { spell } from "../../util/commands/spell.js";
import { count, shorten, someOf } from "../../util/text.js";
import type { Promotion } from "./decide.js";
import type { FixedContract } from "./fix.js";
import type { ContractCheck, ContractCost, ContractPlan, FindingsCheck } from "./inspect.js";
import { openFindings, type Readiness } from "./rules/readiness.js";
import type { ContractFinding } from "./rules/schemas.js";
import type { ContractStanding } from "./save.js";
import type { VerifiedContract } from "./verify.js";

function briefLines(findings: readonly ContractFinding[]): string[] {
  return findings.flatMap(({ id, fragmentRef, message, suggestion, severity }) => [
    `  ${shorten(message, 400)} (${fragmentRef}, ${id})`,
    ...(severity === "blocker" ? [`    ${shorten(suggestion, 400)}`] : []),
  ]);
}

function openLines(findings: readonly ContractFinding[]): string[] {
  const [blockers, warnings] = [openFindings(findings, "blocker"), openFindings(findings, "warning")];
  const advisory = `Warnings: ${warnings.length}${warnings.length > 0 ? " (advisory: they never block)" : ""}`;
  return [`Blockers: ${blockers.length}`, ...briefLines(blockers), advisory, ...briefLines(warnings)];
}

function readinessLine({ readiness, reasons }: Readiness): string {
  return `Readiness: ${readiness}${reasons.length > 0 ? ` (${reasons.join("; ")})` : ""}`;
}

export function checkLines(checked: ContractCheck): string[] {
  const { contractId, deterministicFindings: findings, readiness, sizing } = checked;
  return [
    `${contractId} ${readiness.promotable ? "passes" : "fails"} the deterministic checks.`,
    readinessLine(readiness),
    `Size: ${sizing.complexity} (${sizing.reasons.join("; ")})`,
    ...openLines(findings),
  ];
}

export function planLines({ contractId, mode, reason, critics, regression }: ContractPlan): string[] {
  const rows = critics.map(({ critic, action, model, behaviors, reason: why }) => [
    critic,
    action,
    action === "skip" ? "" : model,
    someOf(behaviors),
    why,
  ]);
  const steps = columns([["CRITIC", "ACTION", "MODEL", "BEHAVIORS", "WHY"], ...rows]);
  return [`${contractId}: ${mode}, since ${reason}.`, ...steps, `Regression: ${regression}`];
}

export function findingsCheckLines({ valid, count: findings, problems }: FindingsCheck): string[] {
  if (valid) return [`Valid: ${count(findings, "finding")}.`];
  return [`Invalid: ${count(problems.length, "problem")}.`, ...problemLines(problems)];
}

function promotableLine({ promotable, overridden, openBlockers }: ContractStanding): string {
  if (promotable)
    return `Promotable: yes (${overridden ? `a decision accepts ${count(openBlockers, "blocker")}` : "0 blockers"})`;
  return `Not promotable: ${openBlockers > 0 ? `${count(openBlockers, "blocker")} to fix` : "this was a fast verify"}`;
}

export function standingLines(standing: ContractStanding, details: readonly string[] = []): string[] {
  const { findings, envelope, promotable, openBlockers, next } = standing;
  const byHand = !promotable && openBlockers > 0 && next.startsWith(spell("contract verify"));
  return [
    promotableLine(standing),
    readinessLine(standing),
    ...openLines(findings),
    `Info: ${openFindings(findings, "info").length}`,
    ...details,
    `Findings: ${standing.findingsFile}`,
    ...(envelope ? [`Record: ${envelope.report_path} on ${envelope.verified_ref}`] : []),
    `Next: ${byHand ? "edit the contract, then " : ""}${next}`,
  ];
}

export function verifyLines(verified: VerifiedContract): string[] {
  const { mode, criticsRun, criticsReused, criticsSkipped } = verified;
  const list = (names: readonly string[]): string => names.join(", ") || "none";
  const critics = {
    cached: "Nothing changed, so the earlier findings are reused and no critic ran.",
    fast: "Fast verify: only edge-cases and security ran. Run a full verify before promoting.",
    other: `Critics: ran ${list(criticsRun)}; reused ${list(criticsReused)}; skipped ${list(criticsSkipped.map(({ critic }) => critic))}`,
  };
  return standingLines(verified, [critics[mode === "cached" || mode === "fast" ? mode : "other"]]);
}

export function fixLines(fixed: FixedContract): string[] {
  const used = `Fix passes: ${fixed.passes} now, ${fixed.verifyFixIterations} of ${fixed.maxFixIterations} in all`;
  const handOver =
    "The cap is reached, so these blockers need a person: edit the contract, or close one with `contract acknowledge` or `contract dismiss`.";
  return standingLines(fixed, fixed.escalated ? [used, handOver] : [used]);
}

export function promotionLines(promotion: Promotion): string[] {
  const { contractId, promoted, overridden, blockers, report_path } = promotion;
  if (promoted)
    return [`Promoted ${contractId}${overridden ? ", on a decision" : ""}.`, `Record: ${report_path}`];
  return [`Not promoted: ${count(blockers.length, "blocker")} to fix`, ...briefLines(blockers)];
}

export function costLines(cost: ContractCost): string[] {
  if (cost.runs === 0) return ["No token use is recorded."];
  const used = cost.contracts.filter(({ runs }) => runs > 0).map((entry) => [entry.contract, entry] as const);
  const tables = {
    CONTRACT: used,
    CRITIC: Object.entries(cost.byCritic),
    MODEL: Object.entries(cost.byModel),
  };
  const rows = Object.entries(tables).flatMap(([title, totals]) => [
    [],
    [title, "INPUT", "OUTPUT"],
    ...totals.map(([name, { inputTokens, outputTokens }]) => [name, `${inputTokens}`, `${outputTokens}`]),
  ]);
  const total = `${cost.inputTokens} input and ${cost.outputTokens} output tokens`;
  return [`${total} in ${count(cost.runs, "run")}`, ...columns(rows)];
}
