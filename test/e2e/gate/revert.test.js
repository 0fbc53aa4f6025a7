// An exact revert needs no review, before it lands and after, unless it brings back what nobody passed.
import { describe, expect, test } from "vitest";
import { asPrinted, BLOCKER, FILE, landed, PERSON, review, statuses } from "../../support/delivery.js";
import { Repo } from "../../support/repo.js";
import { hire } from "../../support/stand-ins.js";

const lines = (changes = {}) =>
  `${Array.from({ length: 20 }, (_, at) => changes[at + 1] ?? `line ${at + 1}`).join("\n")}\n`;

function project(settings) {
  const repo = Repo.init();
  repo.commit({
    [FILE]: lines(),
    "src/guard.js": "off\n",
    ...(settings && { ".review-report.json": JSON.stringify(settings) }),
  });
  return repo;
}

const LANDINGS = {
  squash: (repo, branch) => [repo.git("merge", "-q", "--squash", branch), repo.commit({}, `Land ${branch}`)],
  merge: (repo, branch) => repo.git("merge", "-q", "--no-ff", "-m", `Land ${branch}`, branch),
  rebase: (repo, branch) => repo.git("merge", "-q", "--ff-only", branch),
};

function land(repo, branch, how = "squash") {
  repo.git("switch", "-q", "main");
  const before = repo.head();
  LANDINGS[how](repo, branch);
  repo.git("branch", "-q", "-D", branch);
  return before;
}

/** Lands commits under one review. Gives the commit before them. */
async function deliver(repo, goal, commits, how) {
  repo.git("switch", "-q", "-c", goal, "main");
  for (const [at, files] of commits.entries()) repo.commit(files, `${goal} ${at}`);
  await review(repo, null, [], { goal });
  return land(repo, goal, how);
}

function revert(repo, ...what) {
  repo.git("switch", "-q", "-c", "undo", "main");
  repo.git("revert", "--no-edit", ...what);
}

const TWO_COMMITS = [{ [FILE]: lines({ 3: "query" }) }, { "src/guard.js": "on\n" }];

describe.each([
  ["on the branch", undefined],
  ["on a ledger branch", { ref: "ledger" }],
])("with records %s", (_where, settings) => {
  test.each([
    ["squash", "squash"],
    ["merge", "merge"],
    ["rebase", "rebase"],
    ["rebase", "squash"],
  ])("the revert of a %s passes, and is proved once it lands by %s", async (how, howBack) => {
    const repo = project(settings);
    const start = await deliver(repo, "f", TWO_COMMITS, how);
    revert(repo, ...(how === "merge" ? ["-m1", "HEAD"] : [`${start}..HEAD`]));
    const checked = (await repo.run("check")).json;
    expect([checked.problems, checked.warnings, checked.next]).toEqual([[], [], null]);
    expect(await statuses(repo)).toEqual({ ok: true, [FILE]: "reverted", "src/guard.js": "reverted" });
    expect((await repo.run("check", "--strict")).json).toMatchObject({ ok: false, next_by: "person" });

    const before = land(repo, "undo", howBack);
    const auditor = repo.clone();
    expect(new Set(await landed(auditor, before))).toEqual(new Set(["reverted"]));
    expect((await auditor.run("coverage", "--since", start)).json.ok).toBe(true);
    for (const reader of ["git", "isomorphic"])
      expect((await auditor.run("audit", "--reader", reader)).json.problems).toEqual([]);
  });
});

test("`run` starts no reviewer for it, unless it is told to", async () => {
  const [repo, staff] = [project(), hire()];
  await deliver(repo, "f", TWO_COMMITS);
  revert(repo, "HEAD");
  const { code, json } = await staff.in(repo, "run", "--with", "claude");
  expect([code, json.verdict, json.next, staff.calls()]).toEqual([0, "reverted", "review-report check", []]);
  const [, anyway] = /`review-report (.*)`/.exec(json.summary);
  expect((await staff.in(repo, ...anyway.split(" "))).json.verdict).toBe("clean");
  expect(await statuses(repo, { strict: true })).toMatchObject({ ok: true });
});

test("it is carried over later work in the same file, and reaches back before the first review", async () => {
  const repo = project();
  const old = repo.commit({ [FILE]: lines({ 3: "old" }) });
  await deliver(repo, "later", [{ [FILE]: lines({ 3: "old", 18: "later" }) }]);
  revert(repo, old);
  expect(await statuses(repo)).toEqual({ ok: true, [FILE]: "reverted" });
  expect(await landed(repo, land(repo, "undo"))).toEqual(["reverted"]);
});

describe("it needs a review", () => {
  const expectUnreviewed = async (repo) => {
    const { ok, ...files } = await statuses(repo);
    expect([ok, Object.values(files).includes("reverted")]).toEqual([false, false]);
    expect(await landed(repo, land(repo, "undo"))).not.toContain("reverted");
  };

  test.each([
    ["leaves a file out", { [FILE]: lines({ 3: "query" }) }],
    ["does more", { [FILE]: lines({ 9: "more" }) }],
    ["puts the same lines in another order", { [FILE]: lines({ 1: "line 2", 2: "line 1" }) }],
  ])("when it %s", async (_name, files) => {
    const repo = project({ ref: "ledger" });
    await deliver(repo, "f", TWO_COMMITS);
    revert(repo, "HEAD");
    repo.put(files).git("commit", "-qa", "--amend", "--no-edit");
    await expectUnreviewed(repo);
  });

  test.each([
    ["the last, in another file", TWO_COMMITS, "HEAD"],
    ["the first", TWO_COMMITS, "HEAD~"],
    [
      "one that took a back door out",
      [{ [FILE]: lines({ 3: "door" }) }, { [FILE]: lines({ 3: "ok" }) }],
      "HEAD",
    ],
  ])("when it undoes one commit of a reviewed series: %s", async (_name, commits, which) => {
    const repo = project({ ref: "ledger" });
    await deliver(repo, "f", commits, "rebase");
    revert(repo, which);
    await expectUnreviewed(repo);
  });

  test("when that commit has a review of its own as well", async () => {
    const repo = project({ ref: "ledger" });
    repo.git("switch", "-q", "-c", "f");
    repo.commit({ [FILE]: lines({ 3: "door" }) }, "Open");
    await review(repo, { [FILE]: lines({ 3: "ok" }) }, [], { goal: "last", base: "HEAD~" });
    await review(repo, null, [], { goal: "all" });
    land(repo, "f", "rebase");
    revert(repo, "HEAD");
    await expectUnreviewed(repo);
  });

  test("when it brings back blocked lines under later work, although their blocker was closed", async () => {
    const repo = project({ ref: "ledger" });
    repo.git("switch", "-q", "-c", "f");
    await review(repo, { [FILE]: lines({ 1: "bad" }) }, [BLOCKER], { goal: "f" });
    land(repo, "f");
    await deliver(repo, "fix", [{ [FILE]: lines({ 1: "good" }) }]);
    expect((await repo.run("findings", "close", BLOCKER.id, "--goal", "f", ...PERSON)).code).toBe(0);
    await deliver(repo, "later", [{ [FILE]: lines({ 1: "good", 15: "later" }) }]);
    revert(repo, "HEAD~");
    await expectUnreviewed(repo);
  });

  test("when it reverts the revert of what nobody reviewed", async () => {
    const repo = project();
    repo.commit({ [FILE]: lines({ 3: "pushed past the gate" }) });
    repo.git("revert", "--no-edit", "HEAD");
    revert(repo, "HEAD");
    await expectUnreviewed(repo);
  });

  test("when its own commits go by way of other content, which a rebase merge would land", async () => {
    const repo = project({ ref: "ledger" });
    await deliver(repo, "f", TWO_COMMITS.slice(0, 1));
    repo.git("switch", "-q", "-c", "undo");
    for (const text of [lines({ 3: "detour" }), lines()]) repo.commit({ [FILE]: text });
    expect(await statuses(repo)).toEqual({ ok: false, [FILE]: "unreviewed" });
  });

  test("for the gate's own settings", async () => {
    const repo = project({ ref: "ledger" });
    await deliver(repo, "f", [{ ".review-report.json": '{"ref":"ledger","blocking_severity":"low"}' }]);
    revert(repo, "HEAD");
    await expectUnreviewed(repo);
  });
});

test.each([
  ["a change", (repo) => review(repo, null, [BLOCKER], { base: "HEAD~", head: "HEAD" })],
  ["a whole file", (repo) => review(repo, null, [BLOCKER], { goal: undefined, files: [FILE] })],
])("the revert of a fix fails, since it brings back what a review of %s blocked", async (_name, block) => {
  const repo = project({ ref: "ledger" });
  repo.commit({ [FILE]: lines({ 1: "bad" }) });
  await block(repo);
  repo.commit({ [FILE]: lines({ 1: "good" }) });
  revert(repo, "HEAD");
  expect((await statuses(repo)).ok).toBe(false);
  expect(await landed(repo, land(repo, "undo"))).not.toContain("reverted");
});

test.each([
  ["alone", (repo) => repo.git("revert", "--no-edit", "HEAD")],
  ["beside other work", (repo) => repo.commit({ [repo.reports()[0]]: null, [FILE]: lines({ 3: "other" }) })],
])("a report that is taken out %s, while its change stays, is damage", async (_name, takeOut) => {
  const repo = project();
  await deliver(repo, "f", TWO_COMMITS, "rebase");
  repo.git("switch", "-q", "-c", "undo");
  takeOut(repo);
  expect((await repo.run("check")).json.problems.map(({ code }) => code)).toEqual(["record_deleted"]);
  land(repo, "undo");
  expect((await repo.run("audit")).json.problems.map(({ code }) => code)).toEqual(["record_deleted"]);
});

test("a branch that reverts a change and then reworks its file keeps the report, since its squash is no revert", async () => {
  const repo = project();
  await deliver(repo, "f", [{ [FILE]: lines({ 3: "query" }) }]);
  revert(repo, "HEAD");
  await review(repo, { [FILE]: lines({ 9: "rework" }) }, [], { goal: "rework" });
  const { problems, next } = (await repo.run("check")).json;
  expect(problems.map(({ code }) => code)).toEqual(["record_deleted"]);
  await asPrinted(repo, next);
  expect((await statuses(repo)).ok).toBe(true);
  land(repo, "undo");
  expect((await repo.run("audit")).json.problems).toEqual([]);
});

test("under later work, its squash may delete the report whatever its subject is", async () => {
  const repo = project();
  await deliver(repo, "f", [{ [FILE]: lines({ 3: "query" }) }]);
  await deliver(repo, "later", [{ [FILE]: lines({ 3: "query", 15: "later" }) }]);
  revert(repo, "HEAD~");
  expect((await statuses(repo)).ok).toBe(true);
  const before = land(repo, "undo");
  expect((await repo.run("check", "--each", "--base", before)).json.ok).toBe(true);
  expect((await repo.run("audit")).json.problems).toEqual([]);
});
