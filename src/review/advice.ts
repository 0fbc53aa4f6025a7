/**
 * The findings of a record that does not count go to the reviewer who does, as candidates.
 *
 * Say the author's own agent finds a bug, and the author pushes all the same. That report blocks nothing, but the next
 * signed review is told of the bug, and judges it.
 */

import { isRuled } from "../ledger/team-policy.js";
import { reviewedPaths } from "../ledger/trust.js";
import type { Candidate } from "../records/evidence.js";
import { evidenceOf } from "../records/evidence.js";
import { alwaysBlocks } from "../records/findings.js";
import { byUrgency } from "../records/five-lens/page.js";
import { reportFindings } from "../records/record.js";
import { pathsConcerned } from "../settings/policy.js";
import { masked } from "../util/credentials.js";
import { shorten } from "../util/text.js";
import { identifyCandidates } from "./candidates/candidates.js";
import { gateOn } from "./target/judged.js";
import type { TargetView } from "./target/view.js";

/** Anyone can write advice, and each candidate costs the verifier's attention. */
const MOST_CANDIDATES = 50;

/** What the newest advice of each goal says of the target's files, the worst first. */
export async function adviceCandidates(view: TargetView): Promise<Candidate[]> {
  const { delivery, lineage, ledger } = view;
  if (!delivery || lineage.isAdvice || !(await isRuled(ledger))) return [];
  const { advice, answer } = await gateOn(view, delivery, { blockersOnly: true });
  const scope = new Set(delivery.snapshot.normalized_target.inclusive_scope);
  const ofThisWork = new Set(answer.advice.map(({ sha256 }) => sha256));
  const findings = advice
    .flatMap(({ reports }) => reports.slice(-1))
    .filter(({ sha256 }) => ofThisWork.has(sha256))
    .flatMap(({ record }) =>
      reportFindings(record).filter((one) =>
        pathsConcerned(one, reviewedPaths(record)).some((path) => scope.has(path)),
      ),
    );
  const raised = byUrgency(findings, alwaysBlocks)
    .slice(0, MOST_CANDIDATES)
    .map(({ id, severity, location, impact, evidence }) => ({
      source: "advice",
      rule: shorten(id, 100),
      severity,
      location: shorten(location, 200),
      title: shorten(impact, 500),
      body: shorten(evidence, 2_000),
    }));
  // A reviewer who has judged one need not do so again.
  const judged = new Set(
    lineage.reports.flatMap(({ record }) => evidenceOf(record).candidates?.map(({ id }) => id) ?? []),
  );
  return identifyCandidates(masked(raised), null).filter(({ id }) => !judged.has(id));
}
