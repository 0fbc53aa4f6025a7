import { expect, test } from "vitest";
import { decideFinding, getStats, writeReview } from "../../../dist/library/index.js";
import { FILE } from "../../support/delivery.js";
import { finding, Repo, result } from "../../support/repo.js";
import { hire } from "../../support/stand-ins.js";

const DAY = 86_400_000;
const daysAgo = (days) => new Date(Date.now() - days * DAY);
const debt = (id) => finding({ id, lens: "simplify", impact: id, return_route: "debt_follow_up" });

test("a finding counts once, for whoever raised it first, in the state that it has now", async () => {
  const repo = Repo.withChange();
  const review = (reviewer, days, findings, target = { goal: "g" }) =>
    writeReview({ cwd: repo.dir, ...target, now: daysAgo(days), result: result(findings, { reviewer }) });
  await review("Model A", 100, [finding({ id: "bug" }), debt("old"), debt("wrong"), debt("known")]);
  repo.commit({ [FILE]: "fixed\n" });
  await review("model b", 10, [debt("old"), debt("new")]);
  await review("model a", 2, [], { files: ["SPEC.md"] });
  for (const [id, decision] of [
    ["wrong", "false_positive"],
    ["known", "accepted"],
  ])
    await decideFinding({ cwd: repo.dir, id, decision, owner: "Lead", reason: "So be it." });

  const { code, json } = await repo.run("stats");
  expect([code, json.totals.raised, json.totals.cost_usd]).toEqual([0, 5, null]);
  expect(json.reviewers).toMatchObject([
    { reviewer: "Model A", reviews: 2, raised: 4, fixed: 1, accepted: 1, false_positive: 1, open: 1 },
    { reviewer: "model b", reviews: 1, raised: 1, open: 1, rejected: { count: 0, of: 0, rate: null } },
  ]);
  expect(json.reviewers[0].false_rate).toEqual({ count: 1, of: 4, rate: 0.25 });
  expect(json.lenses.map(({ raised }) => raised)).toEqual([0, 0, 0, 4, 1]);
  expect(json.deliveries).toMatchObject({ count: 1, by_reviews: { 1: 0, 2: 1, 3: 0 } });
  expect(json.debt).toMatchObject({
    count: 2,
    median_days: 55,
    oldest_days: 100,
    over_90_days: { count: 1 },
  });
  expect((await repo.runText("stats")).stdout).toMatch(/^Model A +2 +1 of 2 \(50%\) +4 +1 of 4 \(25%\)/m);

  const [since, until] = [daysAgo(20), daysAgo(5)].map((date) => date.toISOString().slice(0, 10));
  expect(await getStats({ cwd: repo.dir, since, until })).toMatchObject({
    totals: { reviews: 1, raised: 1 },
    deliveries: { count: 0, reviews_each: null },
  });
  await expect(getStats({ cwd: repo.dir, since: "v1.0" })).rejects.toMatchObject({ code: "invalid_input" });
});

test("it counts what the verifier rejected, and tokens and cost where an agent gave them", async () => {
  const repo = Repo.withChange({ settings: { reviewers: { lenses: "claude", verifier: "codex" } } });
  const findings = [finding(), finding({ impact: "Mere noise." })];
  await hire({ spec: { answer: { findings } } }).in(repo, "run", "--goal", "g");

  const { totals, lenses } = await getStats({ cwd: repo.dir });
  expect(totals).toMatchObject({
    rejected: { count: 1, of: 2 },
    answers: 6,
    answers_with_cost: 5,
    input_tokens: 600,
    output_tokens: 60,
    cost_usd: 1.25,
  });
  expect(lenses.at(-1)).toMatchObject({
    lens: "spec",
    raised: 1,
    rejected: { count: 1, of: 2 },
    cost_usd: 0.25,
  });
  expect((await repo.runText("stats")).stdout).toContain("$1.25 (5 of 6 answers)");
});
