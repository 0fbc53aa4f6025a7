import { expect, test } from "vitest";
import { getCycleStatus, writeCycle } from "../../../dist/library/index.js";
import { filledIn } from "../../support/delivery.js";
import { cli, Repo } from "../../support/repo.js";

const LOG = "kitty-specs/m/status.events.jsonl";
const cycle = (fields = "") =>
  `---\ncycle_number: 1\nreviewed_at: '2026-09-01T10:00:00Z'\n${fields}---\n\nWords.\n`;
const cyclePath = (id, number = 1) => `kitty-specs/m/tasks/${id}-part/review-cycle-${number}.md`;
const move = (time, to_lane, verdict, reference) => ({
  at: `2026-09-01T${time}+00:00`,
  to_lane,
  review_result: verdict ? { verdict, reference } : null,
});
const APPROVAL = move("11:00:00.2", "approved", "approved");
const REJECTION = move("10:00:00.5", "planned", "changes_requested");

// For each package: its cycle's own fields, its events, its verdict, and which event that is from.
const CASES = {
  WP01: ["", [REJECTION], "rejected", 0],
  WP02: ["", [APPROVAL, REJECTION, move("12:00:00", "done")], "approved", 0],
  WP03: ["verdict: rejected\n", [APPROVAL], "approved", 0],
  WP04: ["verdict: rejected\n", [move("09:59:59", "approved", "approved")], "rejected", null],
  WP05: ["", [move("08:00:00", "approved", "approved")], "unknown", null],
  WP06: ["", [APPROVAL, move("11:00:00.7", "in_progress")], "unknown", 1],
  WP07: ["", [move("11:00:00", "approved", "fine")], "unknown", 0],
  WP08: ["", [move("11:00:00", "done")], "unknown", null],
  WP09: ["", [APPROVAL, '{"wp_id": "WP09", "to_la'], "unknown", 1],
  WP10: ["", [APPROVAL, { ...REJECTION, at: "soon" }], "unknown", 1],
  WP11: [
    "",
    [move("11:00:00", "approved", "approved", "review-cycle://m/WP11-part/review-cycle-0.md")],
    "unknown",
    null,
  ],
  WP12: [null, [APPROVAL], "approved", 0],
};

test("a package's verdict is the log's newest, unless its cycle is newer, and the source is named", async () => {
  const [files, lines, expected] = [{}, ['{"event_type": "MissionCreated"}', ""], []];
  for (const [wp_id, [fields, events, verdict, from]] of Object.entries(CASES)) {
    if (fields !== null) files[cyclePath(wp_id)] = cycle(fields);
    expected.push({
      wp_id,
      verdict,
      source: from === null ? cyclePath(wp_id) : `${LOG}:${lines.length + from + 1}`,
    });
    lines.push(
      ...events.map((event) => (typeof event === "string" ? event : JSON.stringify({ wp_id, ...event }))),
    );
  }
  const repo = Repo.withChange({ files: { ...files, [LOG]: `\ufeff${lines.join("\r\n")}` } });
  expect(await getCycleStatus({ cwd: repo.dir })).toMatchObject({
    packages: expected,
    warnings: [expect.stringMatching(/no JSON object, and are not counted: 15\.$/)],
  });

  const { stdout } = await repo.runText("cycle", "status", "--wp", "wp02");
  expect(stdout.trim().split("\n").slice(1)).toEqual([
    expect.stringMatching(/WP02-part .* approved, from .*jsonl:4$/),
  ]);
  for (const wpSlug of ["WP03-part", "WP12-part"])
    expect((await getCycleStatus({ cwd: repo.dir, wpSlug })).packages).toHaveLength(1);
  await expect(getCycleStatus({ cwd: repo.dir, wp: "WP13" })).rejects.toMatchObject({
    code: "record_not_found",
  });
});

test("a cycle's override does not outlive a later rejection", async () => {
  const excused = cycle("review_artifact_override_actor: Lead\nreview_artifact_override_reason: Known\n");
  const event = JSON.stringify({ wp_id: "WP01", ...move("12:00:00", "planned", "changes_requested") });
  const repo = Repo.withChange({ files: { [cyclePath("WP01")]: excused, [LOG]: event } });
  expect((await getCycleStatus({ cwd: repo.dir })).packages).toMatchObject([
    { verdict: "rejected", overridden: false },
  ]);
});

test("piped words are recorded, and a rejection's words never approve", async () => {
  const repo = Repo.withChange();
  const flags = ["--json", "--mission", "m", "--wp", "WP01", "--wp-slug", "WP01-part", "--feedback", "-"];
  const write = (input, ...more) => cli(repo.dir, ["cycle", "write", ...flags, ...more], { input });
  await write("Off by one.\r\n");
  expect(repo.read(cyclePath("WP01"))).toMatch(/\nOff by one\.\n$/);
  const { code, json } = await write("off  by one.", "--again", "--verdict", "approved", "--reviewer", "r");
  expect([code, repo.has(cyclePath("WP01", 2)), (await write("")).code]).toEqual([2, false, 2]);
  await repo.run(.../`review-report (.*)`/.exec(filledIn(json.error.hint))[1].split(" "));
  expect((await getCycleStatus({ cwd: repo.dir })).packages).toMatchObject([{ cycles: 1, overridden: true }]);
});

test.each([
  ["m", "WP01-prt", true],
  ["m", "WP01-prat", true],
  ["m", "wp01-part", true],
  ["m", "WP02-taskk", true],
  ["mm", "WP01-part", true],
  ["m", "WP03-part", false],
  ["m", "WP02-task", false],
  ["m", "WP01-partly", false],
])("a first cycle of %s/%s is warned of a near name: %s", async (mission, wpSlug, isNear) => {
  const repo = Repo.init().put({ [cyclePath("WP01")]: cycle(), "kitty-specs/m/tasks/WP02-task.md": "" });
  const words = { feedback: "New words.", feedbackFile: "words", commit: false };
  const { warnings } = await writeCycle({ cwd: repo.dir, mission, wp: wpSlug.slice(0, 4), wpSlug, ...words });
  expect(warnings).toEqual(isNear ? [expect.stringContaining("one letter from m/WP0")] : []);
});
