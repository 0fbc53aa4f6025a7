import { describe, expect, test } from "vitest";
import { gatePasses } from "../../../src/gate/rules/gate-answer.js";
import { approval, blocker, closeout, debt, decision, judged, review } from "../../support/judge-table.js";

const X = blocker("x", "a");
const ON_ALL = blocker("x", "nowhere");
const BLOCKED = review({ a: 1, b: 1 }, [X]);
const THREE = [review({ a: 8, b: 1 }), review({ a: 9, b: 1 }), BLOCKED];
const TAKEOVER = { goal: "next", supersedes: ["g"] };

// The records, the head, and then the state of the finding `x` with the status of each file.
// biome-ignore format: one row to a line
const CASES = {
  "a blocker": [
    ["is open, and its review covers nothing", [BLOCKED], { a: 1, b: 1 }, "open: blocked blocked"],
    ["stays open while its fix is unreviewed", [BLOCKED], { a: 2, b: 1 }, "open: changed_since_review blocked"],
    ["is fixed when its file changed and a review leaves it out", [BLOCKED, review({ a: 2, b: 1 })], { a: 2, b: 1 }, "fixed: reviewed reviewed"],
    ["is open again when the bad content is back", [BLOCKED, review({ a: 2, b: 1 })], { a: 1, b: 1 }, "open: blocked reviewed"],
    ["is dropped when only another file changed", [BLOCKED, review({ a: 1, b: 2 })], { a: 1, b: 2 }, "dropped: reviewed reviewed"],
    ["is dropped when only a file was added", [BLOCKED, review({ a: 1, b: 1, new: 1 })], { a: 1, b: 1, new: 1 }, "dropped: reviewed reviewed reviewed"],
    ["is dropped when only a source changed", [BLOCKED, review({ a: 1, b: 1 }, [], { spec: 1 })], { a: 1, b: 1 }, "dropped: reviewed reviewed", { spec: 1 }],
    ["is open again when that source is back", [BLOCKED, review({ a: 1, b: 1 }, [], { spec: 1 })], { a: 1, b: 1 }, "open: blocked reviewed"],
    ["is fixed when a review resolves it after a change elsewhere", [BLOCKED, review({ a: 1, b: 2 }, [], { resolved: ["x"] })], { a: 1, b: 2 }, "fixed: reviewed reviewed"],
    ["stays open when a review repeats it", [BLOCKED, review({ a: 2, b: 1 }, [X])], { a: 2, b: 1 }, "open: blocked blocked"],
    ["stays open when a review leaves its file out of scope", [BLOCKED, review({ b: 2 }, [], { scope: ["b"] })], { a: 1, b: 2 }, "open: blocked reviewed"],
    ["is removed with its change", [BLOCKED, review({ b: 1 })], { b: 1 }, "removed: reviewed"],
    ["is removed when an earlier version without it is back", [review({ a: 2, b: 1 }), review({ a: 1, b: 1 }, [ON_ALL])], { a: 2, b: 1 }, "removed: reviewed reviewed"],
    ["that cites no reviewed file bars them all", [review({ a: 1, b: 1 }, [ON_ALL]), review({ a: 1, b: 1 }, [], { goal: "other" })], { a: 1, b: 1 }, "open: blocked blocked"],
    ["that cites no reviewed file is fixed by a change to any", [review({ a: 1, b: 1 }, [ON_ALL]), review({ a: 1, b: 2 })], { a: 1, b: 2 }, "fixed: reviewed reviewed"],
  ],
  "with nothing changed, a blocker stays open": [
    ["after a clean review", [BLOCKED, review({ a: 1, b: 1 })], { a: 1, b: 1 }, "open: blocked reviewed"],
    ["after a review that resolves it", [BLOCKED, review({ a: 1, b: 1 }, [], { resolved: ["x"] })], { a: 1, b: 1 }, "open: blocked reviewed"],
    ["after a takeover", [BLOCKED, review({ a: 1, b: 1 }, [], TAKEOVER)], { a: 1, b: 1 }, "open: blocked reviewed"],
    ["after a closeout", [...THREE, closeout({ a: 1, b: 1 }, {})], { a: 1, b: 1 }, "open: blocked reviewed"],
    ["after a wider scope", [review({ a: 1 }, [X], { scope: ["a"] }), review({ a: 1, b: 1 })], { a: 1, b: 1 }, "open: blocked reviewed"],
    ["in a file that needs no review", [BLOCKED], { a: 1, b: 1 }, "open: blocked ignored", { unreviewed_ok: ["*"] }],
  ],
  "another goal": [
    ["cannot close a blocker", [BLOCKED, review({ a: 1, b: 2 }, [], { goal: "other" })], { a: 1, b: 2 }, "open: blocked reviewed"],
    ["covers a file that was split out of a blocked review", [BLOCKED, review({ b: 1 }, [], { goal: "other" })], { b: 1 }, "removed: reviewed"],
    ["that takes over closes it by the same rules", [BLOCKED, review({ a: 2, b: 1 }, [], TAKEOVER)], { a: 2, b: 1 }, "fixed: reviewed reviewed"],
    ["that takes over inherits a decision", [BLOCKED, decision("x", "accepted"), review({ a: 1, b: 2 }, [X], TAKEOVER)], { a: 1, b: 2 }, "accepted: overridden overridden"],
  ],
  "a closeout": [
    ["closes a blocker whose file changed", [...THREE, closeout({ a: 2, b: 1 })], { a: 2, b: 1 }, "fixed_unreviewed: validated reviewed"],
    ["leaves it open when only another file changed", [...THREE, closeout({ a: 1, b: 2 })], { a: 1, b: 2 }, "open: blocked validated"],
    ["closes it when it names the file with the fix", [...THREE, closeout({ a: 1, b: 2 }, { fixed: [{ id: "x", path: "b" }] })], { a: 1, b: 2 }, "fixed_unreviewed: validated validated"],
    ["from before fixes were named keeps its meaning", [...THREE, closeout({ a: 1, b: 2 }, {})], { a: 1, b: 2 }, "fixed_unreviewed: validated validated"],
    ["gives way to a later review of the fix", [...THREE, closeout({ a: 2, b: 1 }), review({ a: 2, b: 1 }, [], TAKEOVER)], { a: 2, b: 1 }, "fixed: reviewed reviewed"],
    ["counts only after review 3", [BLOCKED, closeout({ a: 2, b: 1 })], { a: 2, b: 1 }, "open: changed_since_review blocked"],
    ["counts only with an allowed command", [...THREE, closeout({ a: 2, b: 1 })], { a: 2, b: 1 }, "open: changed_since_review reviewed", { validation_commands: ["npm test"] }],
  ],
  "a person": [
    ["dismisses a blocker", [BLOCKED, decision("x", "false_positive")], { a: 1, b: 1 }, "false_positive: overridden overridden"],
    ["must decide every blocker", [review({ a: 1, b: 1 }, [X, blocker("y", "b")]), decision("x", "closed")], { a: 1, b: 1 }, "closed: blocked blocked"],
    ["decides for a later review too", [BLOCKED, decision("x", "accepted"), review({ a: 1, b: 2 }, [X])], { a: 1, b: 2 }, "accepted: overridden overridden"],
    ["decides its earlier wording too", [review({ a: 1, b: 1 }, [ON_ALL]), review({ a: 2, b: 1 }, [ON_ALL]), decision("x", "accepted")], { a: 2, b: 1 }, "accepted: overridden overridden"],
    ["does not decide for the earlier content", [BLOCKED, review({ a: 2, b: 1 }, [X]), decision("x", "accepted")], { a: 1, b: 1 }, "open: blocked overridden"],
    ["does not decide for a changed file", [BLOCKED, decision("x", "accepted"), review({ a: 2, b: 1 }, [X])], { a: 2, b: 1 }, "open: blocked overridden"],
    ["does not decide for a higher severity", [BLOCKED, decision("x", "accepted"), review({ a: 1, b: 2 }, [{ ...X, severity: "critical" }])], { a: 1, b: 2 }, "open: blocked blocked"],
    ["does not decide for another lens", [BLOCKED, decision("x", "accepted"), review({ a: 1, b: 2 }, [{ ...X, lens: "standards" }])], { a: 1, b: 2 }, "open: blocked blocked"],
    ["overrides a blocker by an approval", [BLOCKED, approval({ a: 1, b: 1 })], { a: 1, b: 1 }, "accepted: overridden overridden"],
    ["approves a fix", [BLOCKED, approval({ a: 2, b: 1 })], { a: 2, b: 1 }, "fixed_unreviewed: approved approved"],
    ["lifts no blocker that comes after the approval", [approval({ a: 1, b: 1 }), BLOCKED], { a: 1, b: 1 }, "open: blocked approved"],
  ],
  debt: [
    ["does not block", [review({ a: 1 }, [debt("x", "a")])], { a: 1 }, "open: reviewed"],
    ["stays open when a review leaves it out", [review({ a: 1 }, [debt("x", "a")]), review({ a: 2 })], { a: 2 }, "open: reviewed"],
    ["is fixed when a review resolves it", [review({ a: 1 }, [debt("x", "a")]), review({ a: 2 }, [], { resolved: ["x"] })], { a: 2 }, "fixed: reviewed"],
    ["blocks at blocking_severity", [review({ a: 1 }, [debt("x", "a")])], { a: 1 }, "open: blocked", { blocking_severity: "high" }],
    ["does not block below it", [review({ a: 1 }, [debt("x", "a")])], { a: 1 }, "open: reviewed", { blocking_severity: "critical" }],
  ],
  "a review vouches for its change as a whole": [
    ["so it covers nothing when a part is missing", [review({ a: 1, b: 1 })], { a: 1 }, "none: changed_since_review"],
    ["or a new file is", [review({ a: 1, new: 1 })], { a: 1 }, "none: changed_since_review"],
    ["unless that part is ignored", [review({ a: 1, b: 1 })], { a: 1 }, "none: reviewed", { unreviewed_ok: ["b"] }],
    ["and for nothing else", [review({ a: 1 })], { a: 1, b: 1 }, "none: reviewed unreviewed"],
  ],
  "the exempt setting": [
    ["passes its author's files in its paths", [], { a: 1, b: 1 }, "none: exempt unreviewed", { exempt: [{ author: "DEV@example.invalid", paths: ["a"] }] }],
    ["passes nobody else's", [], { a: 1 }, "none: unreviewed", { exempt: [{ author: "bot@example.invalid", paths: ["a"] }] }],
  ],
};

describe.each(Object.entries(CASES))("%s", (_subject, rows) => {
  test.each(rows)("%s", (...[_name, records, head, expected, settings]) => {
    const { findings, gate } = judged(records, head, settings);
    const state = findings.find(({ id }) => id === "x")?.state ?? "none";
    expect(`${state}: ${gate.files.map(({ status }) => status).join(" ")}`).toBe(expected);
  });
});

test.each([
  ["reviewed", [review({ a: 1 })], true, true],
  ["approved", [approval({ a: 1 })], true, true],
  ["validated", [review({ a: 7 }), review({ a: 8 }), review({ a: 9 }), closeout({ a: 1 })], true, false],
  ["overridden", [review({ a: 1 }, [X]), approval({ a: 1 })], true, false],
  ["blocked", [review({ a: 1 }, [X])], false, false],
  ["unreviewed", [], false, false],
])("%s content: the gate and --strict", (status, records, passes, passesStrict) => {
  const { gate } = judged(records, { a: 1 });
  expect([gate.files[0].status, gatePasses(gate), gatePasses(gate, true)]).toEqual([
    status,
    passes,
    passesStrict,
  ]);
});

test("a review's verdict names the blocker that it dropped, and the one that it could not close", () => {
  const verdictAfter = (files) => [...judged([BLOCKED, review(files)], files).verdicts.values()].at(-1);
  expect(verdictAfter({ a: 1, b: 2 })).toMatchObject({
    passes: true,
    closed_findings: [{ id: "x", state: "dropped" }],
  });
  expect(verdictAfter({ a: 2, b: 1 })).toMatchObject({ passes: true, closed_findings: [] });
  expect(verdictAfter({ a: 1, b: 1 })).toMatchObject({ passes: false, open_findings: [{ id: "x" }] });
});
