import { expect, onTestFinished, test, vi } from "vitest";
import * as rr from "../../../dist/library/index.js";
import { example } from "../../support/examples.js";
import { review, toVerify } from "../../support/product-review.js";
import { Repo } from "../../support/repo.js";

const OVERRIDE = JSON.parse(example("kinds/product.md", "json"));

async function stoppedReview() {
  const repo = Repo.withChange();
  const result = review((document) => {
    toVerify(document);
    document.execution_boundary.must_not_do = ["Write product code"];
    document.stop_conditions = ["Any build starts"];
  });
  const { report_sha256: record } = await rr.writeProductReview({ cwd: repo.dir, result });
  const options = { cwd: repo.dir, record };
  const override = (changes, more) => {
    repo.put({ "override.json": JSON.stringify({ ...OVERRIDE, ...changes }) });
    return rr.overrideRecord({ ...options, from: "override.json", ...more });
  };
  return { repo, options, override };
}

test("its scope replaces the review's, and once it has expired it authorises nothing", async () => {
  const { repo, options, override } = await stoppedReview();
  const authorized_scope = { may_do: ["Restore every cart"], must_not_do: ["Nothing else"] };
  await override({ authorized_scope, expires_at: "2199-01-01T00:00:00Z" });
  expect((await override()).reused).toBe(false);
  expect((await override({ expires_at: "2099-01-31 19:00:00+0200" })).reused).toBe(true);
  const pack = await rr.getContextPack(options);
  expect(pack).toMatchObject({
    execution_boundary: { ...OVERRIDE.authorized_scope, must_ask: [] },
    stop_conditions: [...OVERRIDE.tripwires, expect.stringContaining(OVERRIDE.expires_at)],
    overrides: [{}, { owner: "Product owner", reverse_if: OVERRIDE.tripwires }],
    warnings: [],
  });
  expect(pack.page).toContain("for background only:** Keep a shopper's cart");
  expect(pack.page).not.toMatch(/Write product code|Any build starts|one shopper in ten|every cart/);
  expect((await repo.runText("show", options.record)).stdout).toContain(`Expires: ${OVERRIDE.expires_at}`);

  vi.useFakeTimers({ toFake: ["Date"], now: new Date(OVERRIDE.expires_at) });
  onTestFinished(() => vi.useRealTimers());
  await expect(rr.getContextPack(options)).rejects.toThrow("its override expired");
  expect(await rr.showRecord(options)).toMatchObject({ passes: false, overridden: false });
  expect((await rr.auditLedger({ cwd: repo.dir })).problems).toEqual([]);
});

test("a later review can cite it by its id, once its file is gone", async () => {
  const { repo, override } = await stoppedReview();
  await override();
  repo.put({ "override.json": null });
  const citing = (human_decision_record_id, stage) =>
    review((document) =>
      Object.assign(document, { stage, human_owned_decision: "risk", human_decision_record_id }),
    );
  const warningsOf = async (result) =>
    (await rr.writeProductReview({ cwd: repo.dir, result })).warnings.join();
  expect(await warningsOf(citing(OVERRIDE.override_id, "launch"))).not.toContain("names no record");
  expect(await warningsOf(citing("another-id", "scale"))).toContain("names no record");
});

test("a host's user must give a reason and a condition, unless they withdraw", async () => {
  const { options } = await stoppedReview();
  const onBehalfOf = { login: "lead", role: "write", authors: ["author"] };
  const { problems } = await rr
    .overrideRecord({ ...options, onBehalfOf, rationale: "" })
    .catch((error) => error);
  expect(problems.map(({ path }) => path)).toEqual(["--rationale", "--reverse-if"]);
});

test("one that does not fit its review is refused by field", async () => {
  const { repo, override } = await stoppedReview();
  const scope = (action) => ({ authorized_scope: { ...OVERRIDE.authorized_scope, may_do: [action] } });
  for (const [path, changes, more] of [
    ["review_id", { review_id: "other" }],
    ["overridden_verdict", { overridden_verdict: "stop_reframe" }],
    ["acknowledged_weakest_flow", { acknowledged_weakest_flow: "business" }],
    ["authorized_scope.may_do[0]", scope("WRITE product code ")],
    ["authorized_scope.may_do[0]", scope("Restore a shopper's cart")],
    ["expires_at", { expires_at: "2020-01-01T00:00:00+02:00" }],
    ["expires_at", { expires_at: "2099-01-31" }],
    ["tripwires", { tripwires: [] }],
    ["--from", {}, { withdraw: true }],
  ])
    await expect(override(changes, more)).rejects.toMatchObject({ problems: [{ path }] });
  expect(repo.anchors()).toHaveLength(1);
});

test("an override with no scope does not both allow and forbid the work", async () => {
  const { options } = await stoppedReview();
  await rr.overrideRecord({
    ...options,
    owner: "Founder",
    rationale: "Ship it.",
    reverseIf: ["Refunds double"],
  });
  expect(await rr.getContextPack(options)).toMatchObject({
    execution_boundary: {
      must_not_do: [expect.stringContaining("until Founder has allowed it")],
      must_ask: ["Does the decision of Founder allow this? Write product code", expect.any(String)],
    },
    stop_conditions: ["Refunds double"],
    warnings: [expect.stringContaining("names no scope")],
  });
});
