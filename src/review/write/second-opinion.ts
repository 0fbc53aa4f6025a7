/**
 * A verdict cannot be rolled again, but it can be made harsher: a second reviewer may add a blocker to content that passed.
 *
 * Say one model passes a change, and another then finds a blocker in it. That is the goal's next review, and the gate
 * fails. A third that finds nothing is refused.
 */

import { evidenceOf } from "../../records/evidence.js";
import type { ReviewResult } from "../../records/five-lens/result.js";
import { identifyFindings } from "../../records/five-lens/result.js";
import { snapshotOf } from "../../records/record.js";
import { contentHash } from "../../records/snapshot.js";
import { blockingIn } from "../../records/terms.js";
import { parsePreset, presetText } from "../../settings/reviewers.js";
import { withOldFaultsAsDebt } from "../candidates/candidates.js";
import { severityNotes } from "../target/annex-notes.js";
import type { JudgedGoal } from "../target/judged.js";
import { judgeGoal } from "../target/judged.js";
import type { TargetView } from "../target/view.js";

/** Whether a result has a blocker that the passing report of this very content did not know. */
export async function addsBlocker(
  view: TargetView,
  { findings, dispositions }: ReviewResult,
): Promise<boolean> {
  const { freshReport, goal } = view;
  if (!freshReport || goal === null) return false;
  const given = withOldFaultsAsDebt(identifyFindings(findings), dispositions ?? []);
  const { blocking_severity: blockingSeverity = null, blocking = [] } = await severityNotes(view, given);
  const raised = given.filter(blockingIn({ blockingSeverity, blocking }));
  if (raised.length === 0) return false;
  const judged = await judgeGoal(view);
  const known = new Set(
    judged.findings.filter(({ blocking, owner }) => blocking && owner !== null).map(({ id }) => id),
  );
  return judged.verdictOf(freshReport).passes && raised.some(({ id }) => !known.has(id));
}

/** Whether `run` was asked for another reviewer than those that have passed this content, or for new answers. */
export function asksForSecondOpinion(
  { freshReport }: TargetView,
  { lineage, family, verdictOf }: JudgedGoal,
  asked: { with?: string; fresh?: boolean; whole?: boolean },
): boolean {
  // A clean report would make a pass that a person gave look like a reviewer's.
  if (!freshReport || verdictOf(freshReport).overridden) return false;
  const content = contentHash(snapshotOf(freshReport.record));
  const agents = [lineage, ...family]
    .flatMap(({ reports }) => reports)
    .filter(({ record }) => contentHash(snapshotOf(record)) === content)
    .flatMap(({ record }) => [
      evidenceOf(record).run_with,
      ...(evidenceOf(record).answered_by ?? []).map(({ agent }) => agent),
    ]);
  const preset = parsePreset(asked.with ?? "");
  return Boolean(asked.fresh || asked.whole || (preset && !agents.includes(presetText(preset))));
}
