// A verdict is not reviewed twice, whatever its kind.

import { expect, test } from "vitest";
import * as rr from "../../../dist/library/index.js";
import { ContractRepo, criticFinding, FILE } from "../../support/contract.js";
import { deal } from "../../support/deal-review.js";
import { filledIn } from "../../support/delivery.js";
import { BASE, review, toVerify } from "../../support/product-review.js";
import { Repo } from "../../support/repo.js";

const REROLL = { code: "same_run_conflict", message: expect.stringContaining("is not reviewed twice") };
const runOverrideIn = (repo, { hint }) =>
  repo.run(.../`review-report (override [^`]*)`/.exec(filledIn(hint))[1].split(" "));

const KINDS = {
  deal: {
    failing: deal("FAIL", "reject", "a failed test"),
    passing: deal("PASS", "accept"),
    verdict: "FAIL",
    reworded: { offer_reviewed: "The same lease, in other words." },
    evidence: { based_on_state_version: 5 },
  },
  product: {
    failing: review(toVerify),
    passing: BASE,
    verdict: "verify",
    reworded: { product_direction: "Keep carts for a month." },
    evidence: { evidence_receipt_ids: ["five-shoppers"] },
  },
};

test.each(Object.entries(KINDS))(
  "a %s review of files needs changed files or new evidence",
  async (gate, kind) => {
    const repo = Repo.withChange();
    const write = (result, more) =>
      rr.writeReview({ cwd: repo.dir, gate, result, files: ["SPEC.md"], ...more });
    const first = await write(kind.failing);
    repo.put({ "copy.md": repo.read("SPEC.md") });
    for (const more of [
      {},
      { bounds: "other", locator: "other" },
      { files: ["copy.md"] },
      { files: [] },
      { sources: ["copy.md"] },
    ])
      await expect(write(kind.passing, more)).rejects.toMatchObject(REROLL);
    const refused = await repo.write(
      { ...kind.passing, ...kind.reworded },
      "--gate",
      gate,
      "--file",
      "SPEC.md",
    );
    expect([refused.code, repo.anchors().length, (await write(kind.failing)).reused]).toEqual([7, 1, true]);

    const second = await write(kind.passing, { sources: ["src/limit.js"] });
    expect(second.warnings).toEqual([expect.stringContaining(`says ${kind.verdict} of the same content`)]);
    const { page } = await rr.showRecord({ cwd: repo.dir, record: second.report_sha256 });
    expect(page).toContain(
      `**Earlier verdict:** ${kind.verdict} (report ${first.report_sha256.slice(0, 12)}`,
    );
    repo.put({ "SPEC.md": "Changed.\n" });
    expect((await write(kind.passing)).passes).toBe(true);
    await expect(write(kind.failing)).rejects.toMatchObject(REROLL);
    expect((await write({ ...kind.failing, ...kind.evidence })).reused).toBe(false);

    expect((await runOverrideIn(repo, refused.json.error)).code).toBe(0);
    expect((await rr.showRecord({ cwd: repo.dir, record: first.report_sha256 })).passes).toBe(true);
  },
);

test.each(Object.entries(KINDS))(
  "a %s review with no files goes by its own words, also when pending",
  async (gate, kind) => {
    const repo = Repo.withChange();
    const write = (result, more) => rr.writeReview({ cwd: repo.dir, gate, result, ...more });
    await expect(write(kind.passing, { retain: false })).rejects.toMatchObject({
      code: "report_retention_pending",
    });
    await write(kind.failing);
    await expect(write(kind.passing)).rejects.toMatchObject(REROLL);
    await expect(write(kind.passing, { files: ["SPEC.md"] })).rejects.toMatchObject(REROLL);
    await expect(rr.resumeReview({ cwd: repo.dir })).rejects.toMatchObject(REROLL);
    expect((await write({ ...kind.passing, ...kind.reworded })).passes).toBe(true);
  },
);

test("a pass that only a new request has earned says so", async () => {
  const { dir: cwd } = Repo.withChange();
  await rr.writeDealReview({ cwd, result: KINDS.deal.failing });
  const { warnings } = await rr.writeDealReview({ cwd, result: { ...KINDS.deal.passing, request_id: 3 } });
  expect(warnings).toEqual([expect.stringMatching(/says FAIL.*Only the request/)]);
});

test("a contract's blocker outlives asking its critic again, until a person decides", async () => {
  const c = new ContractRepo();
  c.answer("edge-cases", [criticFinding("edge-cases", { severity: "blocker" })]);
  await rr.verifyContract(c.options);
  c.answer("edge-cases", []);
  await expect(rr.verifyContract({ ...c.options, force: true })).rejects.toMatchObject(REROLL);
  c.edit("confidenceScore: 0.9", "confidenceScore: 0.95");
  await expect(rr.verifyContract({ ...c.options, force: true })).rejects.toMatchObject(REROLL);
  await rr.verifyContract({ ...c.options, fast: true });
  await expect(rr.verifyContract(c.options)).rejects.toMatchObject(REROLL);
  c.repo.put({ [FILE.replace(".md", ".findings.json")]: null });
  const refused = await c.run("verify");
  expect(refused.code).toBe(7);

  expect((await runOverrideIn(c.repo, refused.json.error)).code).toBe(0);
  const { promotable, envelope } = await rr.verifyContract(c.options);
  const { page } = await rr.showRecord({ cwd: c.repo.dir, record: envelope.report_sha256 });
  expect([promotable, page]).toEqual([true, expect.stringContaining("not ready, passed by a decision")]);
});

test("a blocker may go when the settings have changed, or when it is about the code", async () => {
  const c = new ContractRepo();
  for (const critic of ["edge-cases", "regression"])
    c.answer(critic, [criticFinding(critic, { severity: "blocker" })]);
  await rr.verifyContract(c.options);
  for (const critic of ["edge-cases", "regression"]) c.answer(critic, []);
  c.repo.put({
    ".manifest/repos.yml": "conventions:\n  criticModels: { edge-cases: other, regression: other }\n",
  });
  expect((await rr.verifyContract(c.options)).promotable).toBe(true);

  for (const findings of [[criticFinding("regression", { severity: "blocker" })], []]) {
    c.answer("regression", findings);
    expect((await rr.verifyContract({ ...c.options, force: true })).promotable).toBe(findings.length === 0);
  }
});
