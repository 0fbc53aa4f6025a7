// Which content a blocker stands on, and what ends it, on plain data.
import { describe, expect, test } from "vitest";
import { broughtBlockers, check, findingStates, statuses } from "../../support/plain/answers.js";
import { A, BAD, Scenario, textOf, withBlockedBranch } from "../../support/plain/scenario.js";
import { finding } from "../../support/repo.js";

describe.each([
  ["a blank line", (text) => `${text}\n`],
  ["another edit", (text) => text.replace("a line 20", "more")],
  ["other line breaks", (text) => text.replace("bad\n", "  b\n  ad\n")],
])("a copy of blocked lines with %s", (_what, change) => {
  function copied() {
    const { repo, report } = withBlockedBranch();
    const text = change(repo.read(A));
    repo.branch("copy").commit({ [A]: text });
    return { repo, report };
  }

  test("inherits their blocker under a new goal", async () => {
    const { repo, report } = copied();
    expect(await broughtBlockers(repo)).toEqual([{ goal: "first", id: "bad" }]);
    const heir = { goal: "copy", inherits: [report] };
    repo.review(null, [BAD], heir);
    expect(await statuses(repo)).toEqual({ ok: false, [A]: "blocked" });
    repo.review({ [A]: textOf("a").replace("a line 2\n", "good\n") }, [], heir);
    expect(await statuses(repo)).toEqual({ ok: true, [A]: "reviewed" });
    expect(await findingStates(repo, { head: "first" })).toEqual({ bad: "open" });
  });

  test("is overridden by an approval, which accepts the blocker", async () => {
    const { repo, report } = copied();
    expect((await check(repo)).files[0].reason).toMatch(/open blocker.*: bad/);
    const { path } = repo.approve({ goal: "copy", over: [report] });
    expect(await statuses(repo)).toEqual({ ok: true, [A]: "overridden" });
    expect((await check(repo)).findings).toMatchObject([{ id: "bad", state: "accepted", closed_by: path }]);
  });
});

test("white space does not free a blocked file that needs no review", async () => {
  const { repo } = withBlockedBranch({ unreviewed_ok: [A] });
  repo.commit({ [A]: `${repo.read(A)}\n` });
  expect(await statuses(repo)).toEqual({ ok: false, [A]: "blocked" });
  repo.commit({ [A]: { 2: "good" } });
  expect((await statuses(repo)).ok).toBe(true);
});

test("going back to a version whose reviewer missed the line does not end its blocker", async () => {
  const repo = new Scenario().branch("topic");
  repo.review({ [A]: { 2: "bad" } });
  repo.review({ [A]: { 20: "more" } }, [BAD]);
  repo.commit({ [A]: { 20: "a line 20" } });
  expect([await statuses(repo), await findingStates(repo)]).toEqual([
    { ok: false, [A]: "blocked" },
    { bad: "open" },
  ]);
});

test("a blocker does not spread to another path with the same bytes", async () => {
  const repo = new Scenario();
  const blocker = finding({ id: "untagged", location: "one/Dockerfile:1" });
  repo.branch("one").review({ "one/Dockerfile": "FROM node\n" }, [blocker], { goal: "one" });
  repo.branch("two").commit({ "two/Dockerfile": "FROM node\n" });
  expect(await broughtBlockers(repo)).toEqual([]);
  repo.review(null, [], { goal: "two" });
  expect(await statuses(repo)).toEqual({ ok: true, "two/Dockerfile": "reviewed" });
});

test("work that is rejected, fixed and passed is no longer blocked", async () => {
  const repo = new Scenario().branch("feature");
  repo.review({ [A]: { 2: "bad" }, "untouched.js": "x" }, [BAD, { ...BAD, id: "two", impact: "Another." }]);
  repo.commit({ [A]: "fixed\n" });
  expect(await statuses(repo)).toEqual({ ok: false, [A]: "changed_since_review", "untouched.js": "blocked" });
  repo.review();
  expect(await statuses(repo)).toEqual({ ok: true, [A]: "reviewed", "untouched.js": "reviewed" });
});

test("a change shows its own findings, and none of another branch that edits the same file", async () => {
  const { repo } = withBlockedBranch();
  repo.branch("mine").commit({ [A]: `mine\n${textOf("a")}` });
  const seen = async () => {
    const { files, findings } = await check(repo);
    return [files.find(({ path }) => path === A).status, ...findings.map(({ id }) => id)];
  };
  expect(await seen()).toEqual(["unreviewed"]);
  repo.review(null, [finding({ id: "mine", location: `${A}:1` })], { goal: "mine" });
  repo.commit({ [A]: `mine\n${textOf("a", 31)}` });
  expect(await seen()).toEqual(["changed_since_review", "mine"]);
});
