// The same evidence and the same answer before a merge and after it, with real Git.
import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import * as rr from "../../../dist/library/index.js";
import { asPrinted, findingStates, landed, review, squash, statuses } from "../../support/delivery.js";
import { deliver, edited, land, released, textOf } from "../../support/history.js";
import { finding, result } from "../../support/repo.js";
import { builtOnce, handIn } from "../../support/stages.js";

const [A, B] = ["src/a.js", "src/b.js"];
const BAD = finding({ id: "bad", location: `${A}:2` });
const DAY = 86_400_000;

const isProved = async (repo, options) =>
  (await rr.getCoverage({ cwd: repo.dir, since: "v1", ...options })).ok;
const branch = (repo, name, from = "main") => repo.git("switch", "-q", "-c", name, from);
const dismiss = (repo) =>
  rr.decideFinding({ cwd: repo.dir, id: "bad", decision: "false_positive", owner: "Lead", reason: "Meant." });

/** The goal `first` is blocked at line 2, on a branch that is never merged. */
const withBlockedBranch = builtOnce(async () => {
  const repo = released();
  branch(repo, "first");
  await handIn(repo, edited(repo, A, { 2: "bad" }), [BAD], { goal: "first" });
  return repo;
});

describe("no age, count or distance changes a verdict", () => {
  test("a branch of 130 commits passes after a fast-forward", async () => {
    const repo = released();
    const data = (text) => `data ${text.length}\n${text}\n`;
    const commits = Array.from({ length: 130 }, (_, at) => [
      `commit refs/heads/long\ncommitter Test <test@example.invalid> now\n${data(`Step ${at}`)}`,
      at === 0 ? "from refs/heads/main\n" : "",
      `M 100644 inline ${A}\n${data(textOf("a") + textOf("step", at + 1))}`,
    ]);
    const input = commits.flat().join("");
    execFileSync("git", ["fast-import", "--quiet", "--date-format=now"], { cwd: repo.dir, input });
    repo.git("switch", "-q", "long");
    await handIn(repo);
    repo.git("switch", "-q", "main");
    repo.git("merge", "-q", "--ff-only", "long");
    repo.git("branch", "-D", "long");

    const plain = repo.clone();
    expect(await landed(plain, "v1")).toEqual(Array(130).fill("reviewed"));
    expect(await isProved(plain, { since: "HEAD~65" })).toBe(true);
  });

  test("a review on a ledger branch carries a squash a year later", async () => {
    const repo = released({ ref: "ledger" });
    branch(repo, "slow");
    repo.commit(edited(repo, A, { 20: "mine" }));
    await rr.writeReview({
      cwd: repo.dir,
      goal: "slow",
      result: result(),
      now: new Date(Date.now() - 365 * DAY),
    });
    repo.git("switch", "-q", "main");
    await deliver(repo, "other", edited(repo, A, { 1: "theirs" }));
    squash(repo, "slow");
    expect(await landed(repo.clone(), "v1")).toEqual(["reviewed", "carried"]);
  });

  test("a limit on rebuilding a lost text is named", async () => {
    const repo = released({}, { [A]: textOf("a", 200) });
    const many = (mark, from) =>
      Object.fromEntries(Array.from({ length: 14 }, (_, at) => [from + at * 5, mark + at]));
    branch(repo, "wide");
    await handIn(repo, edited(repo, A, many("mine", 1)));
    repo.put(edited(repo, A, { 1: "reworded", 199: "more" })).git("add", "-A");
    repo.git("reset", "-q", "--soft", "main");
    repo.git("commit", "-q", "-m", "Squashed");
    repo.git("switch", "-q", "main");
    repo.commit(edited(repo, A, many("theirs", 100)));
    repo.git("rebase", "-q", "main", "wide");
    const { files } = await rr.checkChange({ cwd: repo.clone().dir, base: "origin/main" });
    expect(files.find(({ path }) => path === A)).toMatchObject({
      status: "changed_since_review",
      reason: expect.stringContaining("stops at 12 separate edits"),
    });
  });
});

describe("one answer", () => {
  test("the docs' example of three commits", async () => {
    const tries = (count) => ({ "limit.conf": `tries = ${count}\n` });
    const repo = released({}, tries(3));
    branch(repo, "limit");
    repo.commit(tries(4), "Four");
    await handIn(repo, tries(5));
    expect(await statuses(repo)).toEqual({ ok: true, "limit.conf": "reviewed" });
    repo.git("switch", "-q", "main");
    repo.git("merge", "-q", "--ff-only", "limit");
    const commit = repo.commit(tries(9), "Nine");
    const asked = { cwd: repo.dir, since: "v1" };
    expect(await landed(repo, "v1")).toEqual(["reviewed", "reviewed", "unreviewed"]);
    expect((await rr.getCoverage({ ...asked, paths: ["limit.conf"] })).files).toMatchObject([
      { gaps: [{ commit }] },
    ]);
    expect((await rr.blameFile({ ...asked, path: "limit.conf" })).lines).toMatchObject([
      { commit, status: "unreviewed" },
    ]);
  });

  test("the upper part of a stack passes while the base holds the squash of the lower, and not after its revert", async () => {
    const repo = released();
    branch(repo, "lower");
    await handIn(repo, { ...edited(repo, A, { 1: "lower" }), ...edited(repo, B, { 1: "lower" }) }, [], {
      goal: "lower",
    });
    branch(repo, "upper", "lower");
    await handIn(repo, edited(repo, A, { 20: "upper" }), [], { goal: "upper", base: "lower" });
    squash(repo, "lower");
    await deliver(repo, "other", edited(repo, B, { 10: "theirs" }));
    expect(await statuses(repo, { head: "upper" })).toEqual({ ok: true, [A]: "reviewed", [B]: "reviewed" });
    await deliver(repo, "undo", { [A]: textOf("a") });
    expect((await statuses(repo, { head: "upper" })).ok).toBe(false);
  });

  test("a branch that changes validation_commands is closed out by the base's, before and after it lands", async () => {
    const repo = released({ validation_commands: ["true old"] });
    branch(repo, "move");
    repo.commit({
      ".review-report.json": JSON.stringify({
        navigation: "none",
        log: null,
        validation_commands: ["true new"],
      }),
    });
    for (const round of [1, 2, 3]) await review(repo, edited(repo, A, { 2: `bad ${round}` }), [BAD]);
    repo.commit(edited(repo, A, { 2: "mended" }), "Mend");
    const { next } = await repo.status();
    expect(next).toBe("review-report validate --goal g -- true old");
    await asPrinted(repo, next);
    expect([(await repo.status()).mergeable, await findingStates(repo)]).toEqual([
      true,
      { bad: "fixed_unreviewed" },
    ]);
    repo.git("switch", "-q", "main");
    repo.git("merge", "-q", "--ff-only", "move");
    expect(await isProved(repo.clone())).toBe(true);
  });

  test("a report counts however its JSON is spaced, and with no annex", async () => {
    const source = await withBlockedBranch();
    const [path] = source.reports();
    const spaced = source.read(path).replace(/(?<=annex\n).*/, (line) => line.replaceAll('":"', '": "'));
    for (const text of [spaced, source.read(path).replace(/\n```review-report-annex[\s\S]*/, "")]) {
      const repo = source.clone();
      repo.git("switch", "-q", "main");
      repo.commit({ [path]: text });
      branch(repo, "again");
      await handIn(repo, edited(repo, A, { 2: "bad" }), [], { goal: "again", base: "main" });
      expect(await statuses(repo, { base: "main" })).toEqual({ ok: false, [A]: "blocked" });
    }
  });
});

describe("green means provable", () => {
  test("an anchor alone covers nothing, and the next step puts its record on the branch", async () => {
    const author = released();
    const origin = author.publish();
    branch(author, "topic");
    await handIn(author, edited(author, A, { 1: "seen" }));
    author.git("push", "-q", "origin", "HEAD~1:refs/heads/topic");
    await author.run("sync");
    const ci = origin.clone("--branch", "topic");
    await ci.run("sync", "--no-push");

    const { ok, problems, next } = await rr.checkChange({ cwd: ci.dir });
    expect([ok, problems]).toMatchObject([false, [{ code: "record_lost" }]]);
    await asPrinted(ci, next);
    expect(await statuses(ci)).toEqual({ ok: true, [A]: "reviewed" });
    ci.git("branch", "main", "origin/main");
    squash(ci, "topic");
    expect(await isProved(ci.clone(), { since: "HEAD^" })).toBe(true);
  });

  test("a decision about the review of an unpublished branch lands without it, and passes the audit", async () => {
    const repo = await withBlockedBranch();
    branch(repo, "other");
    await dismiss(repo);
    await handIn(repo, edited(repo, B, { 1: "other" }), [], { goal: "other" });
    expect(await statuses(repo)).toEqual({ ok: true, [B]: "reviewed" });
    squash(repo, "other");
    const { ok, warnings } = await rr.auditLedger({ cwd: repo.clone("--single-branch").dir });
    expect([ok, warnings.join()]).toEqual([
      true,
      expect.stringContaining("the decision is about is not here"),
    ]);
  });
});

describe("the past stays put", () => {
  test("when an attribute that carried a change is removed", async () => {
    const repo = released({}, { ".gitattributes": "CHANGES merge=union\n", CHANGES: "head\n" });
    branch(repo, "mine");
    await handIn(repo, { CHANGES: "head\nmine\n" });
    repo.git("switch", "-q", "main");
    await deliver(repo, "theirs", { CHANGES: "head\ntheirs\n" });
    squash(repo, "mine");
    await deliver(repo, "tidy", { ".gitattributes": null });
    expect(await landed(repo.clone(), "v1")).toEqual(["reviewed", "carried", "reviewed"]);
  });

  test("when later settings keep records elsewhere", async () => {
    const settings = (more) => ({
      ".review-report.json": JSON.stringify({ navigation: "none", log: null, ...more }),
    });
    const repo = released({ ref: "ledger" });
    await deliver(repo, "one", edited(repo, A, { 1: "one" }));
    await deliver(repo, "move", settings({ dir: "first" }));
    await deliver(repo, "two", edited(repo, A, { 2: "two" }));
    await deliver(repo, "again", settings({ dir: "second" }));
    expect(await isProved(repo.clone())).toBe(true);
  });

  test("when an open pull request is blocked over the same change, after a revert", async () => {
    const repo = released({ ref: "ledger" });
    const files = { Dockerfile: "FROM node:20\n" };
    await deliver(repo, "one", files);
    repo.git("tag", "v2");
    await deliver(repo, "undo", { Dockerfile: null });
    branch(repo, "open");
    await handIn(repo, files, [finding({ location: "Dockerfile:1" })], { goal: "open" });
    expect([(await statuses(repo)).ok, await isProved(repo, { at: "v2" })]).toEqual([false, true]);
  });
});

describe("first bytes count", () => {
  const cleaned = (text) => text.replaceAll('"implementation"', '"debt_follow_up"');

  test.each([
    ["edited", cleaned, "was edited after it was written"],
    ["deleted", () => null, "was deleted, and still counts"],
  ])("a blocking report that was %s, in every command of a plain clone", async (_how, change, warning) => {
    const origin = await withBlockedBranch();
    const [path] = origin.reports();
    origin.commit({ [path]: change(origin.read(path)) });
    land(origin, "merge");
    const repo = origin.clone();
    const cwd = repo.dir;

    const answers = [
      await rr.listRecords({ cwd }),
      await rr.listFindings({ cwd }),
      await rr.getStats({ cwd }),
      await rr.getCoverage({ cwd, since: "v1", paths: [A] }),
      await rr.checkEachCommit({ cwd, base: "v1" }),
      await rr.blameFile({ cwd, since: "v1", path: A }),
      await rr.exportRecords({ cwd, format: "jsonl" }),
    ];
    expect(answers).toMatchObject([
      { records: [{ path, verdict: "blocked" }] },
      { findings: [{ id: "bad", blocking: true }] },
      { totals: { reviews: 1 } },
      { files: [{ gaps: [{ status: "blocked" }] }] },
      { commits: [{ status: "blocked" }] },
      { lines: [{}, { status: "blocked" }, {}] },
      {},
    ]);
    for (const { warnings } of answers) expect(warnings).toContainEqual(expect.stringContaining(warning));
    expect(await repo.status("--goal", "first")).toMatchObject({
      review_count: 1,
      open_findings: [{ id: "bad" }],
    });
  });
});

test("the audit tells the commit that edited a report from the one that then deleted it", async () => {
  const origin = await withBlockedBranch();
  const [path] = origin.reports();
  const edit = origin.commit({ [path]: `${origin.read(path)}More.\n` });
  origin.commit({ [path]: null });
  const { problems } = await rr.auditLedger({ cwd: origin.clone().dir });
  expect(problems[0].message).toContain(`was modified by commit ${edit.slice(0, 12)}, was then deleted`);
});

describe("no way round", () => {
  const rewrapped = (text) => text.replace("bad\n", "  b\n  ad\n");
  const COPIES = [
    ["a blank line", (text) => `${text}\n`],
    ["another edit", (text) => text.replace("a line 20", "more")],
    ["other line breaks", rewrapped],
  ];

  async function withCopy(change) {
    const repo = await withBlockedBranch();
    const text = change(repo.read(A));
    branch(repo, "copy");
    repo.commit({ [A]: text }, "Copy");
    return repo;
  }

  test.each(COPIES)(
    "a new goal that copies blocked lines with %s must answer their blocker",
    async (_what, change) => {
      const repo = await withCopy(change);
      expect(await rr.freezeTarget({ cwd: repo.dir, goal: "copy" })).toMatchObject({
        must_answer: ["bad"],
        open_findings: [{ goal: "first" }],
        other_findings: [],
      });
      await expect(handIn(repo, null, [], { goal: "copy" })).rejects.toMatchObject({ code: "invalid_input" });
    },
  );

  test("a new goal that raises an inherited blocker again ends it by a fix, for itself alone", async () => {
    const repo = await withCopy(rewrapped);
    await handIn(repo, null, [BAD], { goal: "copy" });
    expect(await statuses(repo)).toEqual({ ok: false, [A]: "blocked" });
    await handIn(repo, { [A]: textOf("a").replace("a line 2\n", "good\n") }, [], { goal: "copy" });
    expect(await statuses(repo)).toEqual({ ok: true, [A]: "reviewed" });
    repo.git("switch", "-q", "first");
    expect((await repo.status()).open_findings).toMatchObject([{ id: "bad" }]);
  });

  test("an approval of a copy overrides its blocker, and says so", async () => {
    const repo = await withCopy(rewrapped);
    expect((await rr.checkChange({ cwd: repo.dir })).files[0].reason).toMatch(/open blocker.*: bad/);
    const { warnings } = await rr.approveTarget({
      cwd: repo.dir,
      goal: "copy",
      owner: "Lead",
      rationale: "Fine.",
    });
    expect(warnings[0]).toContain("accepts the blocker bad");
    expect(await statuses(repo)).toEqual({ ok: true, [A]: "overridden" });
  });

  test.each(COPIES)("no standalone review lets off a copy with %s that has landed", async (_what, change) => {
    const repo = await withBlockedBranch();
    const text = change(repo.read(A));
    repo.git("switch", "-q", "main");
    repo.commit({ [A]: text }, "Copy");
    await rr.writeReview({ cwd: repo.dir, files: [A], result: result() });
    const { ok, next, next_by } = await rr.getCoverage({ cwd: repo.dir, since: "v1" });
    expect([ok, next_by, await landed(repo, "v1")]).toEqual([false, "person", ["blocked"]]);
    await asPrinted(repo, next);
    expect(await isProved(repo)).toBe(true);
  });

  test("a reviewer who was told of it may find it mended, and the gate says so", async () => {
    const repo = await withBlockedBranch();
    branch(repo, "copy");
    const resolved = [{ id: "bad", note: "Line 20 guards it." }];
    await handIn(repo, edited(repo, A, { 2: "bad", 20: "guard" }), [], { goal: "copy", resolved });
    await review(repo, edited(repo, A, { 25: "more" }), [], { goal: "copy" });
    expect(await statuses(repo)).toEqual({ ok: true, [A]: "reviewed" });
    squash(repo, "copy");
    expect([await isProved(repo), await isProved(repo.clone("--single-branch"))]).toEqual([true, true]);
  });

  test("a review from a clone that could not know of it passes nothing, until a person decides", async () => {
    const repo = await withBlockedBranch();
    const elsewhere = repo.clone("--single-branch", "--branch", "main");
    branch(elsewhere, "copy");
    await handIn(elsewhere, edited(elsewhere, A, { 2: "bad", 20: "more" }), [], { goal: "copy" });
    elsewhere.git("push", "-q", "origin", "copy");
    repo.git("switch", "-q", "copy");
    expect(await statuses(repo)).toEqual({ ok: false, [A]: "blocked" });
    await repo.run("fix", "start");
    const { next, next_by } = (await repo.run("fix", "done")).json;
    await asPrinted(repo, next);
    expect([next_by, (await statuses(repo)).ok]).toEqual(["person", true]);
  });
});

describe("a decision", () => {
  const withDismissal = builtOnce(async () => {
    const repo = await withBlockedBranch();
    await dismiss(repo);
    return repo;
  });

  test.each([
    ["an edit far from its line", { 28: "more" }],
    ["lines that are put in above it", { 1: "one\nmore" }],
    ["a new indentation of its line", { 2: "    bad" }],
  ])("holds after %s, also once a squash has lost the text", async (_what, edit) => {
    const repo = await withDismissal();
    await review(repo, edited(repo, A, edit), [BAD], { goal: "first" });
    expect(await statuses(repo)).toEqual({ ok: true, [A]: "overridden" });
    squash(repo, "first");
    expect(await landed(repo.clone(), "v1")).toEqual(["overridden"]);
  });

  test.each([
    ["its line changes", { 2: "worse" }, BAD],
    ["it is raised as more severe", { 28: "more" }, { ...BAD, severity: "critical" }],
  ])("lapses when %s, and the gate says that there was one", async (_what, edit, again) => {
    const repo = await withDismissal();
    await review(repo, edited(repo, A, edit), [again], { goal: "first" });
    expect((await repo.run("check")).json).toMatchObject({ ok: false, decisions: [{ lapsed: ["bad"] }] });
  });
});

test("a goal with a record that is newer than the tool is refused, and never passed on the rest", async () => {
  const repo = released({ ref: "ledger" });
  branch(repo, "topic");
  const { report_sha256 } = await handIn(repo, edited(repo, B, { 1: "seen" }));
  const said = { owner: "Lead", rationale: "Forged.", reverseIf: ["Never."] };
  const { report_path } = await rr.overrideRecord({
    cwd: repo.dir,
    record: report_sha256,
    withdraw: true,
    ...said,
  });
  repo.git("switch", "-q", "ledger");
  repo.put({ [report_path]: repo.read(report_path).replace('"format":2', '"format":2,"expires":"soon"') });
  repo.git("commit", "-q", "--all", "--amend", "--no-edit");
  const { json } = await repo.clone("--branch", "topic").run("check", "--base", "origin/main");
  expect(json.error).toMatchObject({
    code: "record_too_new",
    problems: [{ message: expect.stringContaining('"expires"') }],
  });
});

describe("no dead end", () => {
  test("a branch that is stacked on a blocked one is sent to that goal", async () => {
    const repo = await withBlockedBranch();
    branch(repo, "upper", "first");
    repo.commit(edited(repo, A, { 20: "upper" }));
    const { next } = await rr.checkChange({ cwd: repo.dir });
    expect(next).toMatch(/^review-report freeze --goal first/);
    await asPrinted(repo, next);
  });

  test("the fix of a late review's blocker is sent to that review's goal", async () => {
    const repo = released();
    const pushed = repo.commit(edited(repo, A, { 2: "bad" }));
    branch(repo, "late");
    await handIn(repo, null, [BAD], { goal: "late", base: repo.head("v1"), head: pushed });
    await repo.run("fix", "start", "--goal", "late");
    repo.commit(edited(repo, A, { 2: "good" }));
    expect((await rr.checkChange({ cwd: repo.dir })).next).toBe("review-report freeze --goal late");
  });
});
