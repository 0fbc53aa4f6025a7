// One answer before a merge and after it, on plain data.
import { describe, expect, test } from "vitest";
import { coverage, eachCommit, landed, PLAIN, shown, statuses } from "../../support/plain/answers.js";
import { A, B, BAD, Scenario, textOf, withBlockedBranch } from "../../support/plain/scenario.js";
import { finding } from "../../support/repo.js";

const isProved = async (repo, options) => (await coverage(repo, options)).ok;

describe("no age, count or distance changes a verdict", () => {
  test.each([
    ["fast-forward", "reviewed"],
    ["rebase", "carried"],
  ])("a branch of 130 commits passes after a %s", async (way, status) => {
    const repo = new Scenario().branch("long");
    for (let step = 1; step <= 130; step++) repo.commit({ [A]: { 30: `step ${step}` } });
    repo.review();
    if (way === "rebase") repo.deliver("other", { [A]: { 1: "theirs" } });
    const base = repo.at("main");
    repo.land("long", way);
    expect(await landed(repo, base, PLAIN)).toEqual(Array(130).fill(status));
    expect(await isProved(repo, { ...PLAIN, since: repo.lineTo("main").at(-66) })).toBe(true);
  });

  test("a change that is applied again after its revert gets one answer, however many goals lie between", async () => {
    const repo = new Scenario();
    repo.deliver("first", { [A]: { 1: "first" } });
    repo.deliver("undo", { [A]: textOf("a") });
    const base = repo.deliver("between", { [A]: { 20: "between" } });
    repo.branch("again").commit({ [A]: { 1: "first" } });
    expect(await statuses(repo)).toEqual({ ok: true, [A]: "reverted" });
    repo.land("again", "merge");
    expect(await landed(repo, base)).toEqual(["reverted"]);
  });
});

describe("one answer", () => {
  test("a change that check blocks is a gap once it is merged, though its review came from a clone that could not know", async () => {
    const { repo } = withBlockedBranch();
    const base = repo.deliver("other", { [A]: { 20: "theirs" } });
    repo.branch("again").review({ [A]: { 2: "bad" } }, [], { goal: "again" });
    expect(await statuses(repo)).toEqual({ ok: false, [A]: "blocked" });
    repo.land("again", "merge");
    expect([await landed(repo, base), await isProved(repo)]).toEqual([["blocked"], false]);
  });

  test("two pull requests of one goal that each pass also pass together", async () => {
    const repo = new Scenario();
    repo.branch("lower").review({ [A]: { 15: "lower" } });
    repo.branch("upper", "lower").review({ [A]: { 30: "upper" } });
    repo.switch("lower").review({ [A]: { 1: "nit" } });
    repo.merge("upper");
    expect(await statuses(repo)).toEqual({ ok: true, [A]: "carried" });
  });

  test("a branch may change a file back, though a stacked goal has reviewed one of its edits", async () => {
    const repo = new Scenario().branch("topic");
    const lower = repo.commit({ [A]: { 1: "lower" }, [B]: { 1: "stays" } });
    repo.review({ [A]: { 20: "upper" } }, [], { goal: "upper", base: lower });
    repo.review({ [A]: textOf("a") }, [], { goal: "all" });
    expect((await statuses(repo)).ok).toBe(true);
    repo.land("topic", "fast-forward");
    expect(await landed(repo, "v1", PLAIN)).toEqual(["reviewed", "reviewed"]);
  });

  test("a review of a whole branch proves each commit, though another goal has reviewed one of them", async () => {
    const repo = new Scenario().branch("whole");
    const first = repo.commit({ [A]: { 1: "first" } });
    repo.review({ [A]: { 20: "second" } }, [], { goal: "part", base: first });
    repo.review(null, [], { goal: "whole" });
    expect(await statuses(repo)).toEqual({ ok: true, [A]: "reviewed" });
    repo.land("whole", "fast-forward");
    expect(await landed(repo, "v1", PLAIN)).toEqual(["reviewed", "reviewed"]);
  });

  test("half of a reviewed change covers nothing, and the message names the missing part", async () => {
    const repo = new Scenario().branch("feature");
    repo.review({ [A]: { 1: "open" }, "guard.js": "guard\n" });
    repo.commit({ "guard.js": null });
    expect(await shown(repo, "text")).toMatch(/^Changed since its review: .* is missing: guard\.js\.$/m);
    repo.land("feature");
    expect(await landed(repo, "v1")).toEqual(["changed_since_review"]);
  });

  test("--each passes a commit that removes a withdrawn record, and fails one that removes any other", async () => {
    const repo = new Scenario().branch("feature");
    repo.commit({ [A]: { 1: "seen" } });
    const reports = ["leaks", "sound"].map((goal) => repo.review(null, [], { goal }));
    repo.withdraw(reports[0]);
    const base = repo.at();
    for (const { path } of reports) repo.commit({ [path]: null });
    expect(await eachCommit(repo, base, { at: "feature" })).toEqual(["ignored", "unreviewed"]);
  });
});

describe("green means provable", () => {
  test("an anchor alone covers nothing once the change has landed", async () => {
    const repo = new Scenario().branch("topic");
    repo.review({ [A]: { 1: "seen" } });
    repo.dropCommit();
    repo.land("topic");
    expect([await isProved(repo), await isProved(repo, PLAIN)]).toEqual([false, false]);
  });

  test("a merged review covers its very change again only while the base's tip has not moved on", async () => {
    const repo = new Scenario();
    repo.deliver("first", { [A]: { 1: "first" } });
    repo.deliver("undo", { [A]: textOf("a") });
    repo.branch("again").commit({ [A]: { 1: "first" } });
    expect(await statuses(repo)).toEqual({ ok: true, [A]: "reviewed" });
    repo.deliver("between", { [A]: { 20: "between" } });
    expect(await statuses(repo, { head: "again" })).toEqual({ ok: true, [A]: "reverted" });
  });
});

describe("the past stays put", () => {
  test.each([
    ["the same bytes in another file", "other/Dockerfile"],
    ["the same change, after a revert", "Dockerfile"],
  ])("when an open pull request is blocked over %s", async (_what, path) => {
    const repo = new Scenario({ ref: "ledger" });
    const release = repo.deliver("one", { Dockerfile: "FROM node:20\n" });
    if (path === "Dockerfile") repo.deliver("undo", { Dockerfile: null });
    const blocker = finding({ id: "old", location: `${path}:1` });
    repo.branch("open").review({ [path]: "FROM node:20\n" }, [blocker], { goal: "open" });
    expect([(await statuses(repo)).ok, await isProved(repo, { at: release })]).toEqual([false, true]);
  });

  test("when a pull request that began earlier is blocked over the same lines afterwards", async () => {
    const repo = new Scenario({ ref: "ledger" });
    repo.branch("open").commit({ [A]: { 2: "bad" } });
    repo.deliver("one", { [A]: { 2: "bad" } });
    repo.switch("open").review(null, [BAD], { goal: "open" });
    expect(await isProved(repo)).toBe(true);
  });

  test("when a reviewed change undoes a direct push", async () => {
    const repo = new Scenario();
    repo.branch("early").review({ [A]: { 20: "seen" } }, [], { goal: "early" });
    repo.switch("main").commit({ [A]: { 1: "pushed" } });
    repo.land("early");
    repo.deliver("undo", { [A]: { 1: "a line 1" } });
    expect(await landed(repo, "v1")).toEqual(["unreviewed", "carried", "reviewed"]);
  });
});

describe("nothing unseen is covered", () => {
  const GAP = "gap unreviewed";

  test("by a review of another branch, which is not even an earlier version", async () => {
    const repo = new Scenario();
    repo.branch("abandoned").review({ [A]: { 1: "seen" } }, [], { goal: "abandoned" });
    repo.switch("main").commit({ [A]: { 1: "unseen" } });
    expect(await coverage(repo)).toEqual({ ok: false, [A]: GAP });
  });

  test("in what a merge itself adds", async () => {
    const repo = new Scenario();
    repo.branch("topic").review({ [A]: { 1: "seen" } }, [], { goal: "topic" });
    repo.land("topic", "merge", { [A]: { 9: "slipped in" }, [B]: { 9: "and here" } });
    expect(await coverage(repo)).toEqual({ ok: false, [A]: "gap changed_since_review", [B]: GAP });
  });
});
