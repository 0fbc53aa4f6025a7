import type { Candidate, SettledCandidate } from "../../records/evidence.js";
import type { Finding } from "../../records/findings.js";
import { isBlocking } from "../../records/findings.js";
import type { Disposition } from "../../records/five-lens/result.js";
import { identityHash } from "../../records/identity.js";
import type { Problem } from "../../util/errors.js";
import { groupBy } from "../../util/groups.js";
import { shorten, someOf } from "../../util/text.js";

export type RaisedCandidate = Omit<Candidate, "id" | "lens" | "proposed">;

/** What a lens, an advisory command or a file of candidates had to say. */
export interface Raised {
  candidates: Candidate[];
  notes?: string;
  /** What a tool says that it could not analyse. */
  warnings: string[];
}

/** The same candidate gets the same id from any file or run, so a disposition can be written ahead. */
export function identifyCandidates(raised: readonly RaisedCandidate[], lens: Candidate["lens"]): Candidate[] {
  const twins = new Map<string, number>();
  return raised.map((candidate) => {
    const { source, rule = "", location, title, body } = candidate;
    const stem = `c-${identityHash("candidate", [lens ?? "", source, rule, location ?? "", title, body]).slice(0, 10)}`;
    const twin = (twins.get(stem) ?? 0) + 1;
    twins.set(stem, twin);
    return { id: twin === 1 ? stem : `${stem}-${twin}`, lens, ...candidate };
  });
}

export function candidateOf(proposed: Finding, isAdvisory: boolean): Candidate {
  const { id, lens, severity, location, impact, evidence } = proposed;
  const from = isAdvisory ? { lens: null, source: "advisory" } : { lens, source: lens };
  return { id, ...from, severity, location, title: impact, body: evidence, proposed };
}

export function uniqueCandidates(candidates: readonly Candidate[]): Candidate[] {
  return [...new Map(candidates.map((candidate) => [candidate.id, candidate])).values()];
}

export function describeCandidate({ source, severity, location, title }: Candidate): string {
  return `${source}, ${severity}${location ? `, ${shorten(location, 200)}` : ""}: ${shorten(title, 200)}`;
}

/**
 * Pairs each candidate with its disposition. A result that holds a lens's proposed finding under
 * the same id has accepted it, and one that its tool suppresses is rejected by default. `known` are the ids of candidates that a report has settled already.
 */
export function disposeOfCandidates(
  candidates: readonly Candidate[],
  dispositions: readonly Disposition[],
  findings: readonly Finding[],
  known: ReadonlySet<string> = new Set(),
): { settled: SettledCandidate[]; problems: Problem[] } {
  const byId = new Map(candidates.map((candidate) => [candidate.id, candidate]));
  const findingIds = new Set(findings.map(({ id }) => id));
  const isTaken = (id: string): boolean => byId.get(id)?.proposed !== undefined && findingIds.has(id);
  const given = new Map<string, SettledCandidate["disposition"]>();
  const problems: Problem[] = [];

  for (const [index, { candidate, outcome, finding, reason, preexisting }] of dispositions.entries()) {
    const refuse = (field: string, message: string): number =>
      problems.push({ path: `dispositions[${index}].${field}`, message });
    if (known.has(candidate)) continue;
    if (!byId.has(candidate)) refuse("candidate", `is "${candidate}", which is no candidate of this review`);
    if (given.has(candidate)) refuse("candidate", `is "${candidate}", which has a disposition already`);
    if (outcome === "accepted" && finding && !findingIds.has(finding))
      refuse("finding", `is "${finding}", but the findings are: ${someOf([...findingIds]) || "none"}`);
    if (outcome === "rejected" && isTaken(candidate))
      refuse("outcome", `is rejected, but "${candidate}" is among the findings`);
    given.set(candidate, {
      outcome,
      finding: finding || undefined,
      reason: reason?.trim() || undefined,
      preexisting: (outcome === "accepted" && preexisting) || undefined,
    });
  }

  const settled = candidates.flatMap((candidate): SettledCandidate[] => {
    const { id, suppressed } = candidate;
    const disposition =
      given.get(id) ??
      (isTaken(id) ? { outcome: "accepted", finding: id } : null) ??
      (suppressed ? { outcome: "rejected", reason: `The tool's log suppresses it: ${suppressed}` } : null);
    if (disposition) return [{ ...candidate, disposition }];
    if (!known.has(id))
      problems.push({
        path: "dispositions",
        message: `has none for the candidate ${id} (${describeCandidate(candidate)})`,
      });
    return [];
  });
  return { settled, problems };
}

/** A fault that was there before is debt, unless some candidate that was accepted as it is of this change. */
export function withOldFaultsAsDebt(
  findings: readonly Finding[],
  dispositions: readonly Disposition[],
): Finding[] {
  const accepted = groupBy(dispositions, ({ finding }) => finding);
  return findings.map((finding) =>
    isBlocking(finding) && accepted.get(finding.id)?.every(({ preexisting }) => preexisting)
      ? { ...finding, return_route: "debt_follow_up" }
      : finding,
  );
}
