// The gate tells how a change got here, in every format.
import { expect, test } from "vitest";
import { BLOCKER, FILE, landed, PERSON, review, squash, statuses } from "../../support/delivery.js";
import { DECISION, Repo, result } from "../../support/repo.js";
import { staffed } from "../../support/staff.js";

const FORMATS = ["text", "github", "gitlab", "markdown", "csv"];

async function expectTold(repo, ...parts) {
  const told = await Promise.all(FORMATS.map((format) => repo.runText("check", "--format", format)));
  for (const [index, { stdout }] of told.entries())
    for (const part of parts) expect(stdout, FORMATS[index]).toMatch(part);
  return told.map(({ stdout }) => stdout).join("\n");
}

test("a blocker that was fixed, and a result that was handed in", async () => {
  const repo = Repo.withChange();
  await review(repo, null, [BLOCKER]);
  await review(repo, { [FILE]: "mended\n" });
  await expectTold(repo, BLOCKER.id, "fixed", "handed in");
  expect((await repo.run("check")).json).toMatchObject({
    ok: true,
    closed_blockers: [{ id: BLOCKER.id, state: "fixed" }],
    records: [{ origin: "handed_in" }],
  });
});

test("a blocker that came back as debt, and one that a person dismissed on an earlier version", async () => {
  const repo = Repo.withChange();
  await review(repo, null, [BLOCKER, { ...BLOCKER, id: "header-row" }]);
  await repo.run("findings", "dismiss", "header-row", ...PERSON);
  await review(repo, { [FILE]: "mended\n" }, [
    { ...BLOCKER, severity: "low", return_route: "debt_follow_up" },
  ]);
  await expectTold(repo, "header-row", "Tech lead", "Row zero is the header");
  expect((await repo.run("check")).json.closed_blockers).toMatchObject([
    { id: BLOCKER.id, severity: "critical", state: "fixed" },
    { id: "header-row", state: "false_positive" },
  ]);
});

test("a blocker on a file that was taken out of the change, under another goal", async () => {
  const repo = Repo.withChange();
  await review(repo, { "b.js": "b\n" }, [{ ...BLOCKER, location: "b.js:1" }]);
  await review(repo, { "b.js": null }, [], { goal: "h" });
  await expectTold(repo, BLOCKER.id, "removed");
});

test.each([
  ["the same content", null, "g", "overridden"],
  ["the same content under a new goal", null, "h", "overridden"],
  ["the same content and a blank line", { [FILE]: "export const tries = 6;\n\n" }, "g", "overridden"],
  ["a real fix", { [FILE]: "mended\n" }, "g", "reviewed"],
])("after a blocked report is withdrawn, a clean review of %s", async (_name, files, goal, status) => {
  const repo = Repo.withChange();
  const base = repo.head("main");
  const { report_path } = await review(repo, { "b.js": "b\n" }, [BLOCKER]);
  await repo.run("override", report_path, "--withdraw", ...DECISION);
  await review(repo, files, [], { goal });
  expect(await statuses(repo, { strict: true })).toEqual({
    ok: status === "reviewed",
    [FILE]: status,
    "b.js": "reviewed",
  });
  expect(await expectTold(repo, /\(blocked\\?\) was withdrawn by Tech lead/)).not.toMatch(/sixth/);
  squash(repo, "feature");
  expect(await landed(repo, base)).toEqual([status]);
});

test("--strict leads from a withdrawal to an approval, which passes it", async () => {
  const repo = Repo.withChange();
  await repo.run("override", (await review(repo, null, [BLOCKER])).report_path, "--withdraw", ...DECISION);
  await review(repo, null);
  expect((await repo.run("check", "--strict")).json.next).toMatch(/^review-report approve/);
  await repo.run("approve", "--owner", "Tech lead", "--rationale", "I have read it.");
  expect(await statuses(repo, { strict: true })).toEqual({ ok: true, [FILE]: "approved" });
});

test("only the tool's own run is told as one", async () => {
  const staff = staffed({ verifier: { exit: 1 } });
  const { repo } = staff;
  expect((await staff.run()).code).toBe(5);
  for (const reviewer of ["review-report run (claude)", "Review Report RUN", "ｒeview‐report run"]) {
    expect((await repo.write(result([], { reviewer }), "--goal", "g")).code).toBe(2);
    expect((await repo.write(result(), "--goal", "g", "--reviewer", reviewer)).code).toBe(2);
  }
  await repo.retain(result(), "--goal", "g");
  expect((await repo.run("check")).json.records).toMatchObject([{ origin: "run_lenses" }]);

  staff.plan({});
  repo.commit({ [FILE]: "more\n" });
  await staff.run();
  await expectTold(repo, "run by the tool");
});

test("work that is not committed is named beside the verdict", async () => {
  const repo = Repo.withChange();
  await review(repo, null);
  expect((await repo.run("check")).json.uncommitted).toEqual([]);
  repo.put({ [FILE]: "edited\n", "src/new.js": "new\n" });
  expect((await repo.run("check")).json).toMatchObject({ ok: true, uncommitted: [FILE, "src/new.js"] });
  expect((await repo.runText("check")).stdout).toMatch(
    /^OK: .*\nNot checked, since they are uncommitted: src\/limit.js, src\/new.js/m,
  );
});
