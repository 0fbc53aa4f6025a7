// The gate tells how a change got here, in every format, on plain data.
import { expect, test } from "vitest";
import { check, FORMATS, landed, shown, statuses } from "../../support/plain/answers.js";
import { A, BAD, Scenario, textOf, withBlockedBranch } from "../../support/plain/scenario.js";

const BLOCKER = { ...BAD, id: "sixth-try", severity: "critical" };
const BLOCKED = { [A]: { 2: "bad" } };
const MENDED = { [A]: "mended\n" };

async function expectTold(repo, ...parts) {
  const told = await Promise.all(FORMATS.map((format) => shown(repo, format)));
  for (const [index, text] of told.entries())
    for (const part of parts) expect(text, FORMATS[index]).toMatch(part);
  return told.join("\n");
}

test("a blocker that came back as debt, and one that a person dismissed on an earlier version", async () => {
  const repo = new Scenario().branch("feature");
  const report = repo.review(BLOCKED, [BLOCKER, { ...BLOCKER, id: "header-row" }]);
  repo.dismiss(report, "header-row", "Row zero is the header.");
  repo.review(MENDED, [{ ...BLOCKER, severity: "low", return_route: "debt_follow_up" }]);
  await expectTold(repo, "header-row", "Tech lead", "Row zero is the header");
  expect((await check(repo)).closed_blockers).toMatchObject([
    { id: BLOCKER.id, severity: "critical", state: "fixed" },
    { id: "header-row", state: "false_positive" },
  ]);
});

test("a blocker on a file that was taken out of the change, under another goal", async () => {
  const repo = new Scenario().branch("feature");
  repo.review({ ...MENDED, "b.js": "b\n" }, [{ ...BLOCKER, location: "b.js:1" }]);
  repo.review({ "b.js": null }, [], { goal: "h" });
  await expectTold(repo, BLOCKER.id, "removed");
});

test.each([
  ["the same content", null, "g", "overridden"],
  ["the same content under a new goal", null, "h", "overridden"],
  [
    "the same content and a blank line",
    { [A]: `${textOf("a").replace("a line 2\n", "bad\n")}\n` },
    "g",
    "overridden",
  ],
  ["a real fix", MENDED, "g", "reviewed"],
])("after a blocked report is withdrawn, a clean review of %s", async (_name, files, goal, status) => {
  const repo = new Scenario().branch("feature");
  repo.withdraw(repo.review({ ...BLOCKED, "b.js": "b\n" }, [BLOCKER]));
  repo.review(files, [], { goal });
  expect(await statuses(repo, { strict: true })).toEqual({
    ok: status === "reviewed",
    [A]: status,
    "b.js": "reviewed",
  });
  expect(await expectTold(repo, /\(blocked\\?\) was withdrawn by Tech lead/)).not.toMatch(/sixth/);
  repo.land("feature");
  expect(await landed(repo, "v1")).toEqual([status]);
});

test("--strict leads from a withdrawal to an approval, which passes it", async () => {
  const repo = new Scenario().branch("feature");
  repo.withdraw(repo.review(BLOCKED, [BLOCKER]));
  repo.review();
  expect((await check(repo, { strict: true })).next).toMatch(/^review-report approve/);
  repo.approve();
  expect(await statuses(repo, { strict: true })).toEqual({ ok: true, [A]: "approved" });
});

test.each([
  ["its line changes", { 2: "worse" }, BAD],
  ["it is raised as more severe", { 28: "more" }, { ...BAD, severity: "critical" }],
])("a decision lapses when %s, and the gate says that there was one", async (_what, edit, again) => {
  const { repo, report } = withBlockedBranch();
  repo.dismiss(report, "bad");
  repo.review({ [A]: edit }, [again], { goal: "first", unchanged: 2 in edit ? [] : [report] });
  expect(await check(repo)).toMatchObject({ ok: false, decisions: [{ lapsed: ["bad"] }] });
  await expectTold(repo, "A decision by Tech lead (self-reported) on bad has lapsed");
});
