// The gate tells how a change got here, in every format.
import { expect, test } from "vitest";
import { asPrinted, BLOCKER, FILE, landed, review, squash, statuses } from "../../support/delivery.js";
import { DECISION, Repo, result } from "../../support/repo.js";
import { blockedOnce, handIn, passedOnce } from "../../support/stages.js";
import { staffed } from "../../support/stand-ins.js";

const FORMATS = ["text", "github", "gitlab", "markdown", "csv"];

async function expectTold(repo, ...parts) {
  const told = await Promise.all(FORMATS.map((format) => repo.runText("check", "--format", format)));
  for (const [index, { stdout }] of told.entries())
    for (const part of parts) expect(stdout, FORMATS[index]).toMatch(part);
  return told.map(({ stdout }) => stdout).join("\n");
}

test("a blocker that was fixed, and a result that was handed in", async () => {
  const repo = await blockedOnce();
  await handIn(repo, { [FILE]: "mended\n" });
  await expectTold(repo, BLOCKER.id, "fixed", "handed in");
  expect((await repo.run("check")).json).toMatchObject({
    ok: true,
    closed_blockers: [{ id: BLOCKER.id, state: "fixed" }],
    records: [{ origin: "handed_in" }],
  });
});

test("after a blocked report is withdrawn, a clean review of the same content and a blank line is overridden", async () => {
  const repo = Repo.withChange();
  const base = repo.head("main");
  const { report_path } = await handIn(repo, { "b.js": "b\n" }, [BLOCKER]);
  await repo.run("override", report_path, "--withdraw", ...DECISION);
  await handIn(repo, { [FILE]: "export const tries = 6;\n\n" });
  expect(await statuses(repo, { strict: true })).toEqual({
    ok: false,
    [FILE]: "overridden",
    "b.js": "reviewed",
  });
  expect(await expectTold(repo, /\(blocked\\?\) was withdrawn by Tech lead/)).not.toMatch(/sixth/);
  squash(repo, "feature");
  expect(await landed(repo, base)).toEqual(["overridden"]);
});

test("a withdrawal lets the same content be reviewed again, and an approval then passes --strict", async () => {
  const repo = await blockedOnce();
  await repo.run("override", repo.reports()[0], "--withdraw", ...DECISION);
  await review(repo, null);
  await repo.run("approve", "--owner", "Tech lead", "--rationale", "I have read it.");
  expect(await statuses(repo, { strict: true })).toEqual({ ok: true, [FILE]: "approved" });
});

test("a new goal needs no takeover once the blocked report is withdrawn, or its blocker's file is taken out", async () => {
  const withdrawn = await blockedOnce();
  await withdrawn.run("override", withdrawn.reports()[0], "--withdraw", ...DECISION);
  expect((await review(withdrawn, null, [], { goal: "h" })).review_ordinal).toBe(1);

  const narrowed = Repo.withChange();
  await handIn(narrowed, { "b.js": "b\n" }, [{ ...BLOCKER, location: "b.js:1" }]);
  expect((await review(narrowed, { "b.js": null }, [], { goal: "h" })).review_ordinal).toBe(1);
});

test("only the tool's own run is told as one", async () => {
  const staff = staffed({ spec: { afterwards: "\nLook again." }, verifier: { exit: 1 } });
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
  const repo = await passedOnce();
  expect((await repo.run("check")).json.uncommitted).toEqual([]);
  repo.put({ [FILE]: "edited\n", "src/new.js": "new\n" });
  expect((await repo.run("check")).json).toMatchObject({ ok: true, uncommitted: [FILE, "src/new.js"] });
  expect((await repo.runText("check")).stdout).toMatch(
    /^OK: .*\nNot checked, since they are uncommitted: src\/limit.js, src\/new.js/m,
  );
});

test("a blocked review that an approval follows cannot be left behind in the author's clone", async () => {
  const repo = await blockedOnce();
  repo.git("reset", "-q", "--hard", "HEAD~");
  await repo.run("approve", "--goal", "g", "--owner", "Team lead", "--rationale", "Known.");
  const ci = repo.publish().clone("-b", "feature");
  expect((await ci.run("check")).json).toMatchObject({ ok: false, problems: [{ code: "ordinal_gap" }] });
});

test("a blocked review that was taken over cannot be left behind in the author's clone", async () => {
  const repo = await blockedOnce();
  repo.git("reset", "-q", "--hard", "main");
  await handIn(repo, { [FILE]: "mended\n" }, [], { goal: "h", supersedes: ["g"] });
  const origin = repo.publish();
  await repo.run("sync");
  const ci = origin.clone("-b", "feature");
  const check = async () => {
    await ci.run("sync", "--no-push");
    return (await ci.run("check")).json;
  };
  expect(await check()).toMatchObject({ ok: false, problems: [{ code: "ordinal_gap" }] });
  await asPrinted(repo, (await repo.run("check")).json.next);
  ci.git("pull", "-q", repo.dir, "feature");
  expect(await check()).toMatchObject({ ok: true, closed_blockers: [{ id: BLOCKER.id }] });
});

test("content whose blocked report a person set aside is overridden", async () => {
  const repo = Repo.withChange();
  const rival = repo.clone("-b", "feature");
  await handIn(repo, null, [BLOCKER]);
  const clean = await handIn(rival, null, [], { base: "origin/main" });
  repo.git("pull", "-q", "--no-rebase", "-X", "ours", "--no-edit", rival.dir, "feature");
  expect((await statuses(repo)).ok).toBe(false);
  await repo.run("override", clean.report_sha256, "--stands", ...DECISION);
  expect(await statuses(repo)).toEqual({ ok: true, [FILE]: "overridden" });
});
