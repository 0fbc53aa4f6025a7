import { judgeProposal } from "../../gate/judge-branch.js";
import { type BeforeNext, type GateAction, unlessForCi } from "../../gate/next/actions.js";
import { goalToGoOn, planAtGate } from "../../gate/next/plan-at-gate.js";
import type { WorkBase } from "../../gate/read/work-base.js";
import { findWorkBase } from "../../gate/read/work-base.js";
import { isPassing } from "../../gate/rules/file-status.js";
import { gatePasses } from "../../gate/rules/gate-answer.js";
import { checkoutSettings } from "../../ledger/checkout-settings.js";
import type { Ledger } from "../../ledger/ledger.js";
import { branchName } from "../../ledger/ledger.js";
import { leftToCi } from "../../ledger/left-to-ci.js";
import { NOT_FETCHED, unseenWarnings } from "../../ledger/read/visibility.js";
import { fixedPoint } from "../../ledger/snapshot/base.js";
import { findDefaultBase } from "../../ledger/snapshot/base-choice.js";
import { mayReview } from "../../ledger/team-policy.js";
import { namesPeople } from "../../settings/rules.js";
import { deciderFlags, KEY } from "../../util/commands/hints.js";
import { spell } from "../../util/commands/spell.js";
import { ReviewReportError } from "../../util/errors.js";
import { statusOf } from "../status/status.js";
import type { TargetOptions } from "../target/asked.js";
import { askTarget } from "../target/asked.js";
import { newGoalName } from "../target/goal-name.js";
import { readProgress } from "../target/in-progress.js";
import type { BranchGate } from "../target/judged.js";
import { judgeGoal } from "../target/judged.js";
import { commandAtGate, nextIn, overrideCommand, reviewCommand, stepOf } from "../target/next-command.js";
import { overlappingGoals } from "../target/overlapping-goals.js";
import type { TargetView } from "../target/view.js";
import { loadTarget } from "../target/view.js";
import type { Checked } from "./check.js";

type NextAtGate = Pick<Checked, "next" | "next_by" | keyof BeforeNext>;

function failingPaths({ answer }: BranchGate, strict = false): string[] {
  return answer.files.filter(({ status }) => !isPassing(status, strict)).map(({ path }) => path);
}

function stepAtGate(action: GateAction, { from, policy }: BranchGate): NextAtGate {
  return stepOf(action, commandAtGate(action, from, namesPeople(policy.settings)));
}

/** In a stack, a goal below the base may stand in the way of a new one. */
async function firstReview(
  ledger: Ledger,
  gateResult: BranchGate,
  base: string | undefined,
): Promise<NextAtGate> {
  const failing = failingPaths(gateResult);
  const sign = (await mayReview(ledger, failing)) ? undefined : KEY;
  if (sign && (await leftToCi(ledger, failing)).reviews) return stepAtGate({ do: "ask_ci" }, gateResult);
  const review = {
    next: spell(...reviewCommand(ledger), { base, sign }),
    next_by: sign ? "person" : "agent",
  } as const;
  if (base === undefined) return review;
  const goal = newGoalName(branchName(ledger) ?? "change");
  const view = await loadTarget(ledger, askTarget(ledger.repo, { goal, base }));
  if ((await overlappingGoals(view, await judgeGoal(view))).length === 0) return review;
  return nextIn(await statusOf(view));
}

/** The gate's base, if a branch in a stack passes against the one beneath it, and so the fault lies further down. */
async function widerThanParent(
  ledger: Ledger,
  gateResult: BranchGate,
  { base: parent }: WorkBase,
): Promise<string | undefined> {
  const { repo, branch } = ledger;
  const head = await repo.objects.resolveCommit("HEAD");
  if (!parent?.isBranch || parent.commit === gateResult.base.commit || !head) return undefined;
  const { answer } = await judgeProposal(ledger, {
    base: parent,
    from: await fixedPoint(repo, parent, head),
    head,
    branch,
  });
  return gatePasses(answer) ? gateResult.base.name : undefined;
}

/** What `status` says of the goal that the failure concerns. With no goal on the branch, it is a first review. */
async function fromStatus(ledger: Ledger, gateResult: BranchGate): Promise<NextAtGate> {
  const { base } = gateResult;
  const own = { ...ledger, settings: await checkoutSettings(ledger.repo) };
  const defaultBase = (await findDefaultBase(own.repo, own.settings.base)).defaultBase;
  const work = await findWorkBase(own, defaultBase);
  const named = base.commit === work.gate?.commit ? undefined : base.name;
  const { recorded, opened, beneath } = await readProgress(own, { base: base.name });
  const inProgress = recorded.length > 0 ? recorded : opened.map((one) => one.goal);
  const keeps = named === undefined ? work.keeps : undefined;
  const goal = keeps ?? goalToGoOn(gateResult, inProgress, beneath) ?? work.keeps;
  if (goal === undefined)
    return firstReview(own, gateResult, named ?? (await widerThanParent(own, gateResult, work)));

  const load = (flags: TargetOptions): Promise<TargetView> =>
    loadTarget(own, { ...askTarget(own.repo, { goal, ...flags }), isFound: true });
  let view = await load({});
  const hasOtherBase =
    keeps === undefined &&
    view.delivery?.base.commit !== base.commit &&
    (named !== undefined || view.delivery?.base.isBranch);
  if (
    hasOtherBase &&
    (named !== undefined ||
      (await widerThanParent(own, gateResult, work)) ||
      view.delivery?.base.name !== work.base?.name)
  )
    view = await load({ base: base.name });
  const forked = view.lineage.entries.find(({ standing }) => standing === "forked");
  if (forked && !view.lineage.isAdvice)
    return { next: overrideCommand(forked.sha256, "stands", deciderFlags(view.isRuled)), next_by: "person" };
  const isSameChange =
    !view.capture.request.worktree &&
    (view.delivery?.base.commit === base.commit || !view.delivery?.base.isBranch);
  return nextIn(await statusOf(view, isSameChange ? gateResult : undefined));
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
  const forCi = await leftToCi(ledger, failingPaths(gateResult, strict));
  const planned = stepAtGate(unlessForCi(action, forCi), gateResult);
  if (action.do !== "go_on" || !isCheckedOut) return planned;
  // Whatever stops `status`, such as a damaged record, it says itself.
  return fromStatus(ledger, gateResult).catch((error: unknown) =>
    error instanceof ReviewReportError ? planned : Promise.reject(error),
  );
}
