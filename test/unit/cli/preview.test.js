import { expect, test } from "vitest";
import { previewText } from "../../../src/cli/views/run.js";
import { PLAIN } from "../../../src/cli/views/style.js";

const CLEAN = {
  verdict: "clean",
  findings: [],
  rejected: [],
  undecided: [],
  answered_by: [],
  next: "review-report run",
};

test("a preview that raises nothing would still be blocked by an earlier blocker", () => {
  expect(previewText({ ...CLEAN, passes: false }, PLAIN)).toMatch(/^Preview: it would be blocked\./);
  expect(previewText({ ...CLEAN, passes: true }, PLAIN)).toMatch(/^Preview: it would pass\./);
});
