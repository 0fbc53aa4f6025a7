import { isPassing } from "../judge/file-status.js";
import { gatePasses } from "../judge/judge.js";
import { stepPast, takerOf } from "../judge/next.js";
import type { Ledger } from "../ledger/ledger.js";
import { usualBase } from "../ledger/read/base-choice.js";
import { NOT_FETCHED, unseenWarnings } from "../ledger/read/visibility.js";
import { publishCommand } from "../ledger/write/leaving.js";
import { FETCH_COMMAND, mendCommand, reviewWord } from "../lifecycle/next-command.js";
import { statusOf } from "../lifecycle/status.js";
import { unpushedWarnings } from "../lifecycle/status-warnings.js";
import { loadSettings } from "../settings/settings.js";
import { ReviewReportError } from "../support/errors.js";
import { shellFlag, shellFlags } from "../support/text.js";
import { askTarget } from "../target/asked.js";
import { goalsInProgress } from "../target/in-progress.js";
import type { BranchGate } from "../target/judged.js";
import { decideCommand, overrideCommand } from "../target/refusals.js";
import { loadTarget } from "../target/view.js";
import type { Checked } from "./check.js";

type NextAtGate = Pick<Checked, "next" | "next_by">;

const byAgent = (next: string): NextAtGate => ({ next, next_by: "agent" });

/** `--strict` wants more than an unseen file, a closeout or an override, and only a person gives that without a further review. */
function afterStrict({ files, records, findings }: BranchGate): NextAtGate {
  const weak = records.find(({ path }) =>
    files.some(({ record, status }) => record === path && !isPassing(status, true)),
  );
  const lifted = findings.find(
    ({ closed_by, state }) => closed_by === weak?.path && state === "accepted" && weak.kind === "approval",
  );
  const target = shellFlags({
    goal: weak?.goal,
    ...(weak?.partial && { scope: ":/", "no-worktree": true }),
  }).join(" ");
  const approve = `review-report approve ${target} --owner NAME --rationale WHY`;
  return { next: lifted ? decideCommand(lifted, weak?.goal, "accept") : approve, next_by: "person" };
}

/** What `status` says of the goal that the failure concerns. With no goal on the branch, it is a first review. */
async function fromStatus(ledger: Ledger, gated: BranchGate): Promise<NextAtGate> {
  const { base, files, records, answer } = gated;
  const own = { ...ledger, settings: await loadSettings(ledger.repo, async () => null) };
  const usual = (await usualBase(own.repo, own.settings.base)).usual;
  const named = base.commit === usual?.commit ? undefined : base.name;
  const goals = await goalsInProgress(own, named);
  const failing = new Set(
    files.filter(({ status }) => !isPassing(status, false)).map(({ record }) => record),
  );
  const concerned = [...answer.obstacles, ...records.filter(({ path }) => failing.has(path))].map(
    ({ goal }) => goal,
  );
  const goal = goals.findLast((one) => concerned.includes(one)) ?? goals.at(-1);
  if (goal === undefined)
    return byAgent(["review-report", reviewWord(own.settings), ...shellFlags({ base: named })].join(" "));
  let view = await loadTarget(own, askTarget(own.repo, { goal }));
  if (view.delivery?.base.commit !== base.commit && (named !== undefined || view.delivery?.base.isBranch))
    view = await loadTarget(own, askTarget(own.repo, { goal, base: base.name }));
  const forked = view.lineage.members.find(({ standing }) => standing === "forked");
  if (forked) return { next: overrideCommand(forked.sha256, "--stands"), next_by: "person" };
  const { next, next_by } = await statusOf(view, view.capture.request.worktree ? undefined : gated);
  return { next, next_by };
}

export async function nextAtGate(
  ledger: Ledger,
  gated: BranchGate,
  { ok, isCheckedOut }: { ok: boolean; isCheckedOut: boolean },
): Promise<NextAtGate> {
  const { answer, records } = gated;
  if (ok)
    return unpushedWarnings(ledger, answer).length > 0
      ? // Naming a record sends it whatever the remote has, which is for a person to say.
        { next: publishCommand(answer.unpushed), next_by: "person" }
      : { next: null, next_by: null };
  const [obstacle] = answer.obstacles;
  // The missing review may still be in the branch's pushed copy, which only `status` looks at.
  const mayBeSkipped = isCheckedOut && obstacle?.code === "ordinal_gap";
  if (obstacle && !mayBeSkipped) {
    const step = stepPast(obstacle, unseenWarnings(ledger).includes(NOT_FETCHED));
    return {
      next: step.do === "fetch" ? FETCH_COMMAND : mendCommand(obstacle, gated.from),
      next_by: takerOf(step),
    };
  }
  if (gatePasses(answer)) return afterStrict(gated);
  const goal = records.at(-1)?.goal;
  const inItsCheckout = byAgent(
    goal === undefined ? "review-report freeze" : `review-report status ${shellFlag("--goal", goal)}`,
  );
  if (!isCheckedOut) return inItsCheckout;
  // Whatever stops `status`, such as a damaged record, it says itself.
  return fromStatus(ledger, gated).catch((error: unknown) =>
    error instanceof ReviewReportError ? inItsCheckout : Promise.reject(error),
  );
}
