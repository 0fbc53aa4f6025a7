import { expect, test } from "vitest";
import { findingsFrom, mergeSameFaults, storedFindings } from "../../../src/records/five-lens/same-fault.ts";
import { finding } from "../../support/repo.js";

const debt = finding({ id: "a", lens: "standards", return_route: "debt_follow_up" });

test("a fault is stored once for each lens, and read back as one", () => {
  const fault = { ...debt, also_in: ["simplify", "spec"], suggestion: "x" };
  const stored = storedFindings([fault]);
  expect(stored.map(({ id }) => id)).toEqual(["a", "a.simplify", "a.spec"]);
  expect(findingsFrom(stored, { a: "x" })).toEqual([fault]);
});

test("a blocker cannot hide under the id of a copy", () => {
  const stored = [debt, { ...debt, id: "a.spec", lens: "spec", return_route: "implementation" }];
  expect(findingsFrom(stored)).toEqual(stored);
});

test("the id that an earlier review used is the one that is kept, and two such are never merged", () => {
  const findings = [debt, { ...debt, id: "b", lens: "spec" }];
  const idsWith = (...fixed) => mergeSameFaults(findings, new Set(fixed)).merged.map(({ id }) => id);
  expect([idsWith(), idsWith("b"), idsWith("a", "b")]).toEqual([["a"], ["b"], ["a", "b"]]);
});
