import { expect, test } from "vitest";
import { ReviewedIndex } from "../../../src/merge-gate/reviewed-index.js";
import { Landings } from "../../../src/merge-gate/series.js";
import { toStamp } from "../../../src/record/time.js";
import { DEFAULT_SETTINGS } from "../../../src/settings/settings.js";

const day = (number) => Date.UTC(2026, 0, 1 + number);
const edit = (from, to) => ({
  path: "a.js",
  old_mode: "100644",
  new_mode: "100644",
  old_id: from,
  new_id: to,
});

/** Commit N lands version N of one file, on day N. A goal is its base's place, its version and its day. */
function indexOf(commits, goals) {
  const line = Array.from({ length: commits }, (_, at) => ({ id: `c${at}`, parents: [], time: day(at) }));
  const diffs = line.map((_, at) => [edit(`v${at - 1}`, `v${at}`)]);
  const index = new ReviewedIndex(new Landings(line, diffs, DEFAULT_SETTINGS));
  for (const [name, [base, version, reviewed]] of Object.entries(goals)) {
    const manifest = [edit(`v${base}`, version)];
    const outline = { reviewedAt: toStamp(new Date(day(reviewed))), base: `c${base}`, manifest, commits: [] };
    index.add({ lineagePrefix: name, blob: name }, outline);
  }
  return index;
}

const names = (goals) => goals.map(({ prefix }) => prefix);

test("a goal is under way from its base until its content lands, or for 92 days", () => {
  const index = indexOf(200, {
    landed: [100, "v101", 101],
    landsLater: [140, "v160", 145],
    neverLands: [100, "other", 101],
    abandoned: [10, "older", 11],
    notBegun: [150, "v151", 151],
  });
  expect(names(index.underWay("a.js", 150, day(150)))).toEqual(["landsLater", "neverLands"]);
});

test("of the other goals on a file, the ten nearest in time are tried", () => {
  const goals = Array.from({ length: 30 }, (_, at) => [`g${at + 1}`, [at, `v${at + 1}`, at + 1]]);
  const nearest = indexOf(31, Object.fromEntries(goals)).nearest("a.js", day(25) + 1);
  expect(names(nearest).sort()).toEqual(Array.from({ length: 10 }, (_, at) => `g${at + 21}`));
});
