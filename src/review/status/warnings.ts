import { type GateAnswer, gatePasses } from "../../gate/rules/gate-answer.js";
import { unseenWarnings } from "../../ledger/read/visibility.js";
import { publishCommand } from "../../ledger/write/leaving.js";
import { count, someOf } from "../../util/text.js";
import { describeDrift } from "../target/freshness.js";
import type { BranchGate } from "../target/judged.js";
import { newGoalCommand } from "../target/next-command.js";
import type { SortedPending } from "../target/pending-records.js";
import { strayResultWarnings } from "../target/result-file.js";
import type { TargetView } from "../target/view.js";
import { baseWarnings, lineageWarnings, uncommittedWarnings } from "../target/warnings.js";

/** Said when the gate passes here, and would not where only a plain push has arrived. */
export function unpushedWarnings(answer: GateAnswer): string[] {
  if (answer.unpushed.length === 0) return [];
  const paths = someOf(
    answer.unpushed.map(({ path }) => path),
    3,
  );
  return [
    `The gate's answer rests on reports that a plain push leaves out: ${paths}. Publish them with \`${publishCommand(answer.unpushed)}\`.`,
  ];
}

export async function statusWarnings(
  view: TargetView,
  pending: SortedPending,
  facts: { merged: boolean; freshRun: boolean; isBlocked: boolean; gateResult: BranchGate | null },
): Promise<string[]> {
  const { ledger, lineage, capture, run, asked, freshReport } = view;
  const { gateResult } = facts;
  const isStopped = gateResult !== null && !gatePasses(gateResult.answer);
  const found = await Promise.all([lineageWarnings(view), baseWarnings(view), strayResultWarnings(view)]);
  // Only a goal that has nothing here may have been begun elsewhere.
  const isBegun = lineage.entries.length > 0 || run !== null;
  const warnings = [
    ...found.flat(),
    ...unseenWarnings(ledger, isBegun),
    ...(gateResult ? unpushedWarnings(gateResult.answer) : []),
  ];
  const reasons = isStopped
    ? gateResult.files
        .filter(({ status }) => status !== "blocked" && status !== "ignored")
        .flatMap(({ reason }) => reason ?? [])
    : [];
  if (freshReport) warnings.push(...new Set(reasons));
  const warn = (warning: string): number => warnings.push(warning);
  // The usual reason why a fix seems to have changed nothing.
  if (freshReport && facts.isBlocked) warnings.push(...(await uncommittedWarnings(view)));
  const home = (view.defaultBase ?? view.delivery?.base)?.name;
  if (facts.merged && isStopped && !freshReport && !facts.isBlocked)
    warn(
      `This change is merged into ${home}. Other work should have a name of its own: \`${newGoalCommand(view)}\`.`,
    );
  else if (facts.merged && !facts.isBlocked) warn(`This change is merged into ${home}.`);
  else if (capture.snapshot.manifest.length === 0)
    warn("There is nothing to review here: no file differs from the base.");
  const drift = run && !facts.freshRun && describeDrift(await view.driftSince(run.snapshot));
  if (drift) warn(`The review under way is out of date. Changed since it began: ${drift}.`);
  for (const { file } of pending.stale)
    warn(
      `The uncommitted report ${file} is out of date, or another took its place, and it will be set aside.`,
    );
  for (const { file } of pending.edited)
    warn(`The uncommitted report ${file} was edited after it was saved, and cannot be committed.`);
  for (const line of asked.handoff?.ignoredLines ?? [])
    warn(`The handoff file's note on line ${line} is cut off or malformed, and is ignored.`);
  const claimed = asked.handoff?.claimedCounts.find((claim) => claim !== lineage.count);
  if (claimed !== undefined)
    warn(
      `The handoff file claims ${count(claimed, "review")}, but the ledger holds ${lineage.count}. The ledger counts.`,
    );
  return warnings;
}
