import { whoTakes } from "../../gate/next/actions.js";
import { goalToGoOn, planAtGate } from "../../gate/next/plan-at-gate.js";
import { shortRefName } from "../../git/refs.js";
import { checkoutSettings } from "../../ledger/checkout-settings.js";
import type { Ledger } from "../../ledger/ledger.js";
import { NOT_FETCHED, unseenWarnings } from "../../ledger/read/visibility.js";
import { findDefaultBase } from "../../ledger/snapshot/base-choice.js";
import { spell } from "../../util/commands/spell.js";
import { ReviewReportError } from "../../util/errors.js";
import { statusOf } from "../status/status.js";
import { askTarget } from "../target/asked.js";
import { goalsInProgress, newGoalName } from "../target/in-progress.js";
import type { BranchGate } from "../target/judged.js";
import { judgeGoal } from "../target/judged.js";
import { commandAtGate, overrideCommand, reviewCommand } from "../target/next-command.js";
import { overlappingGoals } from "../target/overlapping-goals.js";
import { loadTarget } from "../target/view.js";
import type { Checked } from "./check.js";

type NextAtGate = Pick<Checked, "next" | "next_by">;

/** In a stack, a goal below the base may stand in the way of a new one. */
async function firstReview(ledger: Ledger, base: string | undefined): Promise<NextAtGate> {
  const review = { next: spell(...reviewCommand(ledger.settings), { base }), next_by: "agent" } as const;
  if (base === undefined) return review;
  const goal = newGoalName(shortRefName(ledger.branch ?? "change"));
  const view = await loadTarget(ledger, askTarget(ledger.repo, { goal, base }));
  if ((await overlappingGoals(view, await judgeGoal(view))).length === 0) return review;
  const { next, next_by } = await statusOf(view);
  return { next, next_by };
}

/** What `status` says of the goal that the failure concerns. With no goal on the branch, it is a first review. */
async function fromStatus(ledger: Ledger, gateResult: BranchGate): Promise<NextAtGate> {
  const { base } = gateResult;
  const own = { ...ledger, settings: await checkoutSettings(ledger.repo) };
  const defaultBase = (await findDefaultBase(own.repo, own.settings.base)).defaultBase;
  const named = base.commit === defaultBase?.commit ? undefined : base.name;
  const goal = goalToGoOn(gateResult, await goalsInProgress(own, named));
  if (goal === undefined) return firstReview(own, named);

  let view = await loadTarget(own, askTarget(own.repo, { goal }));
  if (view.delivery?.base.commit !== base.commit && (named !== undefined || view.delivery?.base.isBranch))
    view = await loadTarget(own, askTarget(own.repo, { goal, base: base.name }));
  const forked = view.lineage.entries.find(({ standing }) => standing === "forked");
  if (forked) return { next: overrideCommand(forked.sha256, "stands"), next_by: "person" };
  const { next, next_by } = await statusOf(view, view.capture.request.worktree ? undefined : gateResult);
  return { next, next_by };
}

export async function nextAtGate(
  ledger: Ledger,
  gateResult: BranchGate,
  { strict, isCheckedOut }: { strict: boolean; isCheckedOut: boolean },
): Promise<NextAtGate> {
  const mayLackRecords = unseenWarnings(ledger).includes(NOT_FETCHED);
  const action = planAtGate(gateResult, {
    strict,
    isCheckedOut,
    mayLackRecords,
    hasRemote: ledger.remotes.length > 0,
  });
  if (!action) return { next: null, next_by: null };
  const planned = { next: commandAtGate(action, gateResult.from), next_by: whoTakes(action) };
  if (action.do !== "go_on" || !isCheckedOut) return planned;
  // Whatever stops `status`, such as a damaged record, it says itself.
  return fromStatus(ledger, gateResult).catch((error: unknown) =>
    error instanceof ReviewReportError ? planned : Promise.reject(error),
  );
}
