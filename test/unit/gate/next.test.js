import { expect, test } from "vitest";
import { whoTakes } from "../../../src/gate/next/actions.js";
import { planDelivery } from "../../../src/gate/next/plan-delivery.js";

const gate = (status, more) => ({
  files: [{ status }],
  blockedBy: [],
  brought: [],
  obstacles: [],
  nameClashes: [],
  ...more,
});
const obstacle = (code) => ({ gate: gate("reviewed", { obstacles: [{ code }] }) });
const blocker = (file_unchanged, goal = "g") => ({
  id: "x",
  goal,
  blocking: true,
  state: "open",
  file_unchanged,
});
const fixProgress = (more) => ({ fixProgress: { started: [], active: false, failing: [], ...more } });
const holder = (more) => ({ overlapping: [{ goal: "other", blockers: [], isNewer: false, ...more }] });

const START = {
  gate: gate("unreviewed"),
  findings: [],
  goal: "g",
  count: 0,
  successor: null,
  mayReview: true,
  leftToCi: {},
  overlapping: [],
  ...fixProgress(),
};
const PASSED = { gate: gate("reviewed"), count: 1, isReviewed: true };
const BLOCKED = { count: 1, isReviewed: true, findings: [blocker(true)], lastBlocked: true };

// biome-ignore format: one row to a line
test.each([
  ["nothing is reviewed", {}, "agent: review"],
  ["a run is open", { freshRun: true }, "agent: write"],
  ["that run leaves out a failing file", { freshRun: true, isNarrow: true }, "agent: review"],
  ["a report is pending", { isPending: true }, "agent: resume"],
  ["the gate passes", PASSED, "agent: merge"],
  ["it would pass once committed", { ...PASSED, isUncommitted: true }, "agent: commit"],
  ["a review blocks", BLOCKED, "agent: fix"],
  ["a narrow review blocks", { ...BLOCKED, isNarrow: true }, "agent: fix"],
  ["its fix may lie outside the scope", { ...BLOCKED, isNarrow: true, ...fixProgress({ started: [1] }) }, "agent: review"],
  ["a fix is under way", { ...BLOCKED, ...fixProgress({ started: [1], active: true }) }, "agent: fix"],
  ["the fix changed nothing", { ...BLOCKED, ...fixProgress({ started: [1] }) }, "person: decide"],
  ["a review is asked for with nothing changed", { ...BLOCKED, isAskedAgain: true }, "person: decide"],
  ["review 3 blocks", { ...BLOCKED, count: 3 }, "agent: fix decide"],
  ["more work follows a pass of a goal that nobody named", { count: 1, isFollowedUp: true }, "agent: follow_up"],
  ["the fix changed something", { ...BLOCKED, isReviewed: false }, "agent: review"],
  ["fix 3 changed the blocker's file", { count: 3, isChanged: true, lastBlocked: true, findings: [blocker(false)] }, "agent: validate approve"],
  ["no closeout would close the blocker", { count: 3, findings: [blocker(false)] }, "person: decide approve"],
  ["another file changed after review 3", { count: 3, isChanged: true, lastBlocked: true, findings: [blocker(true)] }, "agent: validate decide"],
  ["an earlier reviewed version is back after review 3", { count: 3, isReviewed: true, findings: [blocker(false)] }, "person: decide"],
  ["a focused validation failed", { count: 3, isChanged: true, lastBlocked: true, ...fixProgress({ failing: [["false"]] }) }, "agent: validate"],
  ["content changed after a passing review 3", { count: 3, isChanged: true }, "agent: follow_up"],
  ["a review had no room for a file", { ...PASSED, gate: { ...gate(), files: [{ status: "unreviewed", needs: "review" }] } }, "agent: follow_up"],
  ["no review can show a file", { ...PASSED, gate: { ...gate(), files: [{ status: "unreviewed", needs: "person" }] } }, "person: approve"],
  ["a merged goal has no review left", { count: 3, merged: true }, "agent: new_goal"],
  ["another delivery took the name", { ...PASSED, gate: gate("unreviewed", { nameClashes: ["g"] }) }, "agent: follow_up"],
  ["another goal's blocker bars a file", { ...PASSED, gate: gate("blocked", { blockedBy: [blocker(true, "other")] }) }, "agent: fix"],
  ["another goal has taken this one over", { count: 1, successor: "next" }, "agent: hand_over"],
  ["an exhausted goal shares a file", holder(), "agent: review"],
  ["an older blocked goal shares a file", holder({ blockers: [blocker(true, "other")] }), "person: decide"],
  ["a newer blocked goal shares a file", holder({ blockers: [blocker(true, "other")], isNewer: true }), "agent: hand_over"],
  ["the review is not signed", { count: 1, isReviewed: true, isUnsigned: true }, "person: sign"],
  ["only another key may review", { mayReview: false }, "person: ask_signer"],
  ["the author's own advice blocks", { ...BLOCKED, mayReview: false, isAdvice: true }, "agent: fix"],
  ["that advice has been fixed", { ...BLOCKED, isReviewed: false, mayReview: false, isAdvice: true }, "agent: review"],
  ["it has no review left", { ...BLOCKED, count: 3, mayReview: false, isAdvice: true }, "person: ask_signer"],
  ["it is clean", { count: 1, isReviewed: true, mayReview: false, isAdvice: true }, "person: ask_signer"],
  ["only CI may review", { mayReview: false, leftToCi: { reviews: true } }, "person: ask_ci"],
  ["only CI may review, and the author's own advice blocks", { ...BLOCKED, mayReview: false, isAdvice: true, leftToCi: { reviews: true } }, "agent: fix"],
  ["decisions are made in CI", { count: 3, findings: [blocker(false)], leftToCi: { decisions: true } }, "person: ask_ci"],
  ["a person has a key to decide with", { count: 3, findings: [blocker(false)], leftToCi: { reviews: true } }, "person: decide approve"],
  ["only approvals are missing", { gate: gate("unapproved", { files: [{ status: "unapproved", lacksOnlyApprovals: true }] }) }, "person: approve"],
  ["the branch has lost a record", obstacle("record_lost"), "agent: repair"],
  ["the goal has a fork", obstacle("same_run_conflict"), "person: repair"],
  ["a review is missing, and may be on the remote", { ...obstacle("ordinal_gap"), mayLackRecords: true }, "agent: fetch"],
  ["a review is missing everywhere", obstacle("ordinal_gap"), "person: repair"],
])("the next step when %s", (_when, facts, expected) => {
  const steps = planDelivery({ ...START, ...facts });
  expect(`${whoTakes(steps[0])}: ${steps.map((step) => step.do).join(" ")}`).toBe(expected);
});
