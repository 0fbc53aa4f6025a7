import { expect, onTestFinished, test } from "vitest";
import { getContextPack, writeProductReview } from "../../../src/index.js";
import { findKind } from "../../../src/records/registry.js";
import { deal } from "../../support/deal-review.js";
import { review } from "../../support/product-review.js";
import { Repo } from "../../support/repo.js";

test.each([
  ["deal-report", deal("PASS", "accept", "only unknown tests")],
  [
    "product-report",
    review(({ execution_boundary }) => execution_boundary.may_do.push("Change permissions")),
  ],
])("a stored %s keeps its verdict under a rule that new input must meet", (kind, result) => {
  expect(findKind(kind).document.check(result, "result").problems).not.toEqual([]);
  expect(findKind(kind).conclude({ result })).toMatchObject({ passes: true });
});

test("the pack of a stored review warns of high-risk work that has no approver", async () => {
  const { dir: cwd } = Repo.withChange();
  // Written as a release did that lacked the rule.
  const rules = findKind("product-report").document;
  const { check } = rules;
  onTestFinished(() => void Object.assign(rules, { check }));
  rules.check = rules.checkStored;
  const result = review(({ execution_boundary }) => execution_boundary.may_do.push("Change permissions"));
  const { report_sha256: record } = await writeProductReview({ cwd, result });
  expect((await getContextPack({ cwd, record })).warnings).toEqual([
    expect.stringContaining("high-risk work"),
  ]);
});
