import { CRITICS, criticNamed, findingId } from "./critics.js";
import type { Decision, ImportedDecision } from "./findings-file.js";
import { CONTRACT_SEVERITIES } from "./readiness.js";
import type { ContractFinding } from "./schemas.js";
import { unwrap } from "./values.js";

type Identified = Pick<Decision, "critic" | "fragmentRef" | "message" | "severity">;

/** What makes a finding the same one in the next run. Its number does not. */
function findingKey({ critic, fragmentRef, message }: Identified): string {
  return JSON.stringify([critic, fragmentRef, unwrap(message)]);
}

function isGraver(left: Identified, right: Identified): boolean {
  return CONTRACT_SEVERITIES.indexOf(left.severity) < CONTRACT_SEVERITIES.indexOf(right.severity);
}

/** One finding per key, in order, each with an id of its own. A twin can raise a severity, never lower it. */
export function mergeFindings(findings: readonly ContractFinding[]): ContractFinding[] {
  const byKey = new Map<string, ContractFinding>();
  for (const finding of findings) {
    const first = byKey.get(findingKey(finding));
    if (!first) byKey.set(findingKey(finding), { ...finding });
    else if (isGraver(finding, first)) first.severity = finding.severity;
  }
  const merged = [...byKey.values()];
  const taken = new Set(merged.map(({ id }) => id.toUpperCase()));
  const given = new Set<string>();
  for (const finding of merged) {
    if (given.has(finding.id.toUpperCase())) {
      const { prefix } = CRITICS[criticNamed(finding.critic) ?? "minimality"];
      let number = 1;
      while (taken.has(findingId(prefix, number))) number++;
      finding.id = findingId(prefix, number);
      taken.add(finding.id);
    }
    given.add(finding.id.toUpperCase());
  }
  return merged;
}

/** Finds the decision that closes a finding. Accepting a warning does not accept it as a blocker. */
export function decisionFinder(
  decisions: readonly Decision[],
): (finding: ContractFinding) => Decision | undefined {
  const byKey = new Map(decisions.map((decision) => [findingKey(decision), decision]));
  return (finding) => {
    const decision = byKey.get(findingKey(finding));
    return decision && !isGraver(finding, decision) ? decision : undefined;
  };
}

/** Only a decision closes a finding, so one that was resolved and has come back is open. */
export function applyDecisions(
  findings: readonly ContractFinding[],
  decisions: readonly Decision[],
): ContractFinding[] {
  const decisionOn = decisionFinder(decisions);
  return findings.map((finding) => ({ ...finding, status: decisionOn(finding)?.status ?? "open" }));
}

/** The later decision on a finding replaces the earlier. */
export function joinDecisions(...lists: (readonly Decision[])[]): Decision[] {
  return [...new Map(lists.flat().map((decision) => [findingKey(decision), decision])).values()];
}

/** The plugin words its deterministic findings differently, so those are recognised by all but their message. */
export function adoptDecisions(
  imported: readonly ImportedDecision[],
  deterministic: readonly ContractFinding[],
): Decision[] {
  return imported.flatMap(({ id, ...decision }) => {
    const ours = deterministic.find(
      (finding) =>
        finding.id === id &&
        (["critic", "fragmentRef", "severity"] as const).every((key) => finding[key] === decision[key]),
    );
    return ours ? [decision, { ...decision, message: ours.message }] : [decision];
  });
}
