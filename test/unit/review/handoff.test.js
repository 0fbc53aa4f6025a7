import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { EMPTY_REQUEST } from "../../../src/records/snapshot.js";
import { appendEntry, parseHandoff, renderEntry } from "../../../src/review/target/handoff/format.js";
import { anyText } from "../../support/text.js";

const LINEAGE = "1".repeat(64);

const stateFor = (goal, count) => ({
  at: "2026-01-01T00:00:00.000Z",
  state: "review_routed",
  goal,
  review_lineage_id: LINEAGE,
  review_count: count,
  snapshot_hash: LINEAGE,
  report_sha256: null,
  request: EMPTY_REQUEST,
  fix: { started: [], active: false, failing: [[goal]] },
});

const entryFor = (goal, count) =>
  renderEntry(
    {
      Scope: { review_lineage_id: LINEAGE, target_locator: goal },
      "Resume identity": { recovered_review_count: count, attempt: count },
    },
    stateFor(goal, count),
  );

const anyDocument = fc
  .array(
    fc.oneof(
      anyText,
      fc.constantFrom(
        "\n",
        "\r\n",
        "\n## Review Phase Runtime Handoffs\n",
        "\n# Notes\n",
        "\n```review-handoff-v1\n",
        "\n```review-report-state\n{",
      ),
    ),
    { maxLength: 8 },
  )
  .map((parts) => parts.join(""));

test("whatever a file holds, an appended record is read back, and every character that was there stays", () => {
  const property = fc.property(anyDocument, anyText, (text, goal) => {
    const appended = appendEntry(text, entryFor(goal, 1));
    expect(parseHandoff(appended)).toMatchObject({ states: [stateFor(goal, 1)], claimedCounts: [1, 1] });
    let shared = 0;
    while (shared < text.length && text[shared] === appended[shared]) shared++;
    expect(appended.endsWith(text.slice(shared))).toBe(true);
  });
  fc.assert(property, { seed: 6, numRuns: 2000 });
});

test("any text is the same text to a YAML reader", () => {
  const property = fc.property(anyText, (goal) => {
    const lines = entryFor(goal, 1);
    expect(parse(lines.slice(2, lines.indexOf("```")).join("\n")).Scope.target_locator).toBe(goal);
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});

test("a handoff that is torn anywhere gives only whole records, and takes the next one", () => {
  const first = appendEntry("# Delivery\n", entryFor("g", 1));
  const whole = appendEntry(first, entryFor("g", 2));
  for (let length = first.length; length < whole.length - 1; length++) {
    const torn = whole.slice(0, length);
    expect(parseHandoff(torn).states).toEqual([stateFor("g", 1)]);
    expect(parseHandoff(appendEntry(torn, entryFor("g", 3))).states).toEqual([
      stateFor("g", 1),
      stateFor("g", 3),
    ]);
  }
});

test.each([
  "delivery_goal_identity: goal:a b",
  "\ufeff- **delivery_goal_identity**: `goal:a b`\r\n",
  'delivery_goal_identity: old\n\n  Delivery_Goal_Identity:   "goal:a b"  \n',
  "* **delivery_goal_identity:** goal:a b",
  "> `delivery_goal_identity`: 'goal:a b'",
])("%j names its goal", (text) => {
  expect(parseHandoff(text).namedGoal).toBe("goal:a b");
});

test("a code block in a user's list hides no record that follows it", () => {
  const notes = "# Notes\n\n- ```sh\n  npm test\n  ```\n";
  const text = appendEntry(notes, entryFor("g", 1));
  expect(text).not.toContain("torn record");
  expect(parseHandoff(text)).toMatchObject({
    states: [{ goal: "g" }],
    workflow: [{ count: 1 }],
    ignoredLines: [],
  });
});
