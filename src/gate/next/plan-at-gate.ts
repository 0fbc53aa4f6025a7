/**
 * What `check` says to do next. It names what it can tell without knowing the checkout's goal, and leaves the rest to
 * plan-delivery.ts.
 *
 * Say the gate passes on a decision that only this clone has. The action is to publish that record, since CI would
 * fail without it.
 */

import type { GateResult, GateVerdict } from "../gate.js";
import { isPassing } from "../rules/file-status.js";
import { gatePasses, lacksOnlyApprovals } from "../rules/gate-answer.js";
import { isOfGoal, isOpenBlocker } from "../rules/judged-finding.js";
import type { GateAction } from "./actions.js";
import { actionPast } from "./actions.js";

/** `--strict` wants more than an unseen file, a closeout or an override, and only a person gives that without a further review. */
function actionForStrict({ files, records, findings }: GateVerdict): GateAction {
  const weak = records.find(({ path }) =>
    files.some(({ record, status }) => record === path && !isPassing(status, true)),
  );
  const finding = findings.find(
    ({ closed_by, state }) => closed_by === weak?.path && state === "accepted" && weak.kind === "approval",
  );
  const goal = weak?.goal;
  return finding
    ? { do: "decide", finding, goal }
    : { do: "approve", goal, isPartial: weak?.partial ?? false };
}

/** The action after `check`. Null when nothing is left to do but merge. */
export function planAtGate(
  gateResult: GateResult,
  local: { strict: boolean; isCheckedOut: boolean; hasRemote: boolean; mayLackRecords: boolean },
): GateAction | null {
  const { answer, records } = gateResult;
  if (gatePasses(answer, local.strict))
    return local.hasRemote && answer.unpushed.length > 0 ? { do: "publish", records: answer.unpushed } : null;
  const [obstacle] = answer.obstacles;
  // The missing review may still be in the branch's pushed copy, which only `status` looks at.
  const mayBeSkipped = local.isCheckedOut && obstacle?.code === "ordinal_gap";
  if (obstacle && !mayBeSkipped) return actionPast(obstacle, local.mayLackRecords);
  if (lacksOnlyApprovals(answer)) {
    const review = records.findLast(({ kind }) => kind !== "approval");
    const isStacked = records.some(({ goal }) => goal !== review?.goal);
    return { do: "approve", goal: review?.goal, isPartial: review?.partial ?? false, isStacked };
  }
  return gatePasses(answer) ? actionForStrict(gateResult) : { do: "go_on", goal: records.at(-1)?.goal };
}

/** Of the goals in progress, the newest that a failure concerns, or else the newest. A blocker of a goal `beneath`
 * comes first, since only its own goal can end it. With none, it is that of a late review's blocker. */
export function goalToGoOn(
  { files, records, findings, answer }: GateResult,
  inProgress: readonly string[],
  beneath: readonly string[] = [],
): string | undefined {
  const failing = new Set(
    files.filter(({ status }) => !isPassing(status, false)).map(({ record }) => record),
  );
  const concerned = [...answer.obstacles, ...records.filter(({ path }) => failing.has(path))].map(
    ({ goal }) => goal,
  );
  const hasChangedSinceReview = (goal: string): boolean =>
    files.some(
      ({ status, record }) =>
        status === "changed_since_review" && records.some((one) => one.path === record && one.goal === goal),
    );
  return (
    beneath.find((goal) => findings.some((finding) => isOpenBlocker(finding) && isOfGoal(finding, goal))) ??
    inProgress.findLast((goal) => concerned.includes(goal)) ??
    inProgress.at(-1) ??
    findings.find((finding) => isOpenBlocker(finding) && hasChangedSinceReview(finding.goal))?.goal
  );
}
