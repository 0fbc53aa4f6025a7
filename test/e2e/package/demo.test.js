import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { PROJECT, scratch } from "../../support/repo.js";

test("the demo takes a scratch repository through a review, and through the loop", () => {
  const output = execFileSync(process.execPath, ["scripts/demo.mjs"], {
    cwd: PROJECT,
    env: { ...process.env, TMPDIR: scratch() },
    encoding: "utf8",
  });
  expect(output).toContain("Passed: review 2 of 3 found nothing.");
  expect(output).toMatch(/The fix fails `node test.mjs`.*Done\. The gate passes.*\+.*15 \* 60 \* 1000/s);
});
