import { expect, test } from "vitest";
import { jsonSchema, lintDealReview } from "../../../src/index.js";
import { BASE, batna, deal, YAML } from "../../support/deal-review.js";

const lint = (result) => lintDealReview({ result });

test.each([
  ["nothing", ["PASS"]],
  ["a critical failure", ["FAIL"]],
  ["an unacceptable variance", ["FAIL"]],
  ["a failed test", ["FAIL"]],
  ["a failed test and a condition", ["CONDITIONAL", "FAIL"]],
  ["an unknown test", ["PASS", "INSUFFICIENT_INFORMATION"]],
  ["only unknown tests", ["INSUFFICIENT_INFORMATION"]],
  ["no judged test, and a condition", ["INSUFFICIENT_INFORMATION"]],
  ["a critical condition", ["CONDITIONAL"]],
  ["a desirable condition", ["PASS", "CONDITIONAL"]],
  ["a required unknown", ["INSUFFICIENT_INFORMATION"]],
  ["another unknown", ["PASS", "INSUFFICIENT_INFORMATION"]],
  ["a variance to override", ["CONDITIONAL"]],
  ["an acceptable variance", ["PASS"]],
])("%s allows exactly %j", async (evidence, allowed) => {
  for (const status of ["PASS", "CONDITIONAL", "FAIL", "INSUFFICIENT_INFORMATION"]) {
    const refusal = {
      path: "gate_result.status",
      message: expect.stringContaining(`must be ${allowed.join(" or ")}:`),
    };
    expect((await lint(deal(status, "counter", evidence))).problems).toEqual(
      allowed.includes(status) ? [] : [refusal],
    );
  }
});

test.each([
  ["FAIL", "accept", "a failed test", ["gate_result.recommendation"], 0],
  ["INSUFFICIENT_INFORMATION", "accept", "a required unknown", ["gate_result.recommendation"], 0],
  ["PASS", "accept", "a critical failure", ["gate_result.status", "gate_result.recommendation"], 0],
  ["INSUFFICIENT_INFORMATION", "get_information", "a required unknown", [], 0],
  ["INSUFFICIENT_INFORMATION", "reject", "a required unknown", [], 1],
  ["CONDITIONAL", "accept", "a critical condition", [], 0],
  ["pass", "Accept", "nothing", [], 0],
  ["PASS", "accept", "an unknown test", [], 1],
  ["PASS", "accept", "a conditional test", [], 1],
])("%s with %s on %s", async (status, recommendation, evidence, paths, warnings) => {
  const linted = await lint(deal(status, recommendation, evidence));
  expect([linted.problems.map(({ path }) => path), linted.warnings.length]).toEqual([paths, warnings]);
});

test.each([
  ["It rates 8/10 overall.", "8/10"],
  ["It gets 7.5 out of 10.", "7.5 out of 10"],
  ["The total score is 82.", "score is 82"],
  ["It is 70% likely to close.", "70% likely"],
  ["The probability of success is about 0.8.", "probability of success is about 0.8"],
  ["Confidence: 90%", "Confidence: 90%"],
  ["A 5% discount from 3/10/2027, with 24/7 support, and net 30.", undefined],
  ["Eight out of ten.", "Eight out of ten"],
  ["Signing on 3/10, when 4 out of 5 sites are covered.", undefined],
  ["The rate is 4% over 10 years.", undefined],
])("the rationale %j has the score %j", async (rationale, score) => {
  const review = deal("PASS", "accept");
  const { warnings } = await lint({ ...review, gate_result: { ...review.gate_result, rationale } });
  expect(warnings.map((warning) => /"(.*)"/.exec(warning)[1])).toEqual(score ? [score] : []);
});

test("a no-break space after a key is named", async () => {
  expect((await lint(YAML.replace("request_id: ", "request_id:\u00a0"))).problems).toMatchObject([
    { message: expect.stringContaining("no-break space after the key on line 3") },
  ]);
});

test("scores, a missing test and a test that cannot be skipped are refused by name", async () => {
  const { relationship: _, ...tests } = batna("NOT_APPLICABLE").tests;
  const { problems } = await lint({ total: 8, deal_review_result: { ...BASE, tests, score: 87 } });
  expect(problems.map(({ path }) => path)).toEqual([
    "total",
    "tests.batna.status",
    "tests.relationship",
    "score",
  ]);
  expect(jsonSchema("deal").required).toEqual(Object.keys(BASE));
});
