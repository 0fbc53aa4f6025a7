import { expect, test } from "vitest";
import { exemptionMatcher } from "../../../src/settings/patterns.js";
import { DEFAULT_SETTINGS } from "../../../src/settings/settings.js";

test.each([
  [["*.ts", "!src/a.ts"], ["src/b.ts"], ["src/a.ts"]],
  [["docs/", "!docs/api/"], ["docs/a.md"], ["docs/api/a.md"]],
  [["!a.md", "*.md"], ["a.md"], []],
  [
    ["*.[ch]", "![x]*.c"],
    ["a.c", "b.h"],
    ["x1.c", "a.cc"],
  ],
  [["app/[id]/*.md"], ["app/[id]/a.md"], ["app/id/a.md"]],
  [
    [" ./docs/**.md ", "#notes"],
    ["docs/a.md", "docs/b/a.md", "#notes"],
    ["x/docs/a.md", "docs/A.MD"],
  ],
  [
    ["app/[id]/", "[...slug].tsx", "u-[user-id]/"],
    ["app/[id]/a.ts", "[...slug].tsx"],
    ["app/d/a.ts", "s.tsx", "u-s/a.ts"],
  ],
  [["[Dd]ocs/", "v[0-9]/"], ["Docs/a", "docs/a", "v1/a"], ["va/a"]],
  [["**"], ["..."], [".review-report.json"]],
])("unreviewed_ok %j exempts %j, and not %j", (unreviewed_ok, exempt, others) => {
  expect([...exempt, ...others].filter(exemptionMatcher({ ...DEFAULT_SETTINGS, unreviewed_ok }))).toEqual(
    exempt,
  );
});
