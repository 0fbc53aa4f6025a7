import { expect, test } from "vitest";
import { KINDS } from "../../../src/kinds/registry.js";
import { deal } from "../../support/deal-review.js";
import { review } from "../../support/product-review.js";

test.each([
  ["deal-report", deal("PASS", "accept", "only unknown tests")],
  [
    "product-report",
    review(({ execution_boundary }) => execution_boundary.may_do.push("Change permissions")),
  ],
])("a stored %s keeps its verdict under a rule that new input must meet", (kind, result) => {
  expect(KINDS[kind].document.check(result, "result").problems).not.toEqual([]);
  expect(KINDS[kind].judge({ result })).toMatchObject({ passes: true });
});
