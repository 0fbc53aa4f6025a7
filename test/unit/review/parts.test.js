import fc from "fast-check";
import { expect, test } from "vitest";
import { patchLines, slicePatch } from "../../../src/git/patch-lines.ts";
import { splitIntoParts } from "../../../src/review/run/parts.ts";

const HEADER = "diff --git a/a b/a\n--- a/a\n+++ b/a\n";
const sizeOf = (text) => text.length + 1;
const content = (patch) => patchLines(patch).filter(({ sign }) => sign !== "header" && sign !== "hunk");

test("a patch's lines are numbered on both sides, also after a side that is empty", () => {
  const patch = `${HEADER}@@ -0,0 +1 @@\n+new\n@@ -4,2 +5,1 @@ f()\n--- gone\n same\n\\ No newline at end of file\n`;
  expect(content(patch).map(({ sign, old, now }) => [sign, old, now])).toEqual([
    ["+", 1, 1],
    ["-", 4, 5],
    [" ", 5, 5],
    ["\\", 6, 6],
  ]);
});

test("the slices of a patch each fit, and together have every line under its own numbers", () => {
  const line = fc.tuple(
    fc.constantFrom(" ", "+", "-"),
    fc.constantFrom("", "x", "@@ -1 +1 @@", "diff --git a/b b/b"),
  );
  const hunks = fc.array(fc.array(line, { minLength: 1, maxLength: 40 }), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(hunks, fc.integer({ min: 120, max: 600 }), (all, room) => {
      const texts = all.map(
        (lines, at) =>
          `@@ -${at * 100 + 1} +${at * 90 + 1} @@\n${lines.map((one) => `${one.join("")}\n`).join("")}`,
      );
      const patch = HEADER + texts.join("");
      const slices = slicePatch(patch, room, sizeOf);
      expect(slices.flatMap(content)).toEqual(content(patch));
      expect(slices.filter((slice) => slice.length > room || !slice.startsWith(HEADER))).toEqual([]);
    }),
  );
  expect(slicePatch(`${HEADER}@@ -1 +1 @@\n+${"x".repeat(200)}\n`, 200, sizeOf)).toBeNull();
});

test("a test goes into the part of the file that it is named after, and minor files begin no part", () => {
  const patches = (...paths) => paths.map((path) => ({ path, text: "" }));
  const source = patches(
    "api/pay.py",
    "api/user.py",
    "tests/api/test_pay.py",
    "web/pay.ts",
    "web/pay.test.ts",
    "zip.c",
  );
  const measure = { room: 2, ofPatch: () => 1, ofLine: sizeOf };
  const { parts, unfit } = splitIntoParts(source, patches("a.lock", "b.lock"), measure);
  expect([...parts, unfit].map((part) => part.map(({ path }) => path))).toEqual([
    ["api/pay.py", "tests/api/test_pay.py"],
    ["api/user.py"],
    ["web/pay.ts", "web/pay.test.ts"],
    ["zip.c", "a.lock"],
    ["b.lock"],
  ]);
});
