import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { decideFinding, freezeTarget, listFindings } from "../../../dist/library/index.js";
import {
  asPrinted,
  BLOCKER,
  DEBT,
  FILE,
  findingStates,
  PERSON,
  review,
  squash,
  statuses,
} from "../../support/delivery.js";
import { finding, PROJECT, Repo, result, scratch } from "../../support/repo.js";
import { blockedOnce, blockedThrice, blockThrice, handIn, reviewedOnce } from "../../support/stages.js";

const ids = (findings) => findings.map(({ id }) => id);
const withDebt = reviewedOnce([DEBT]);

describe("debt", () => {
  test("that a review leaves out stays open, also after the merge, until a review resolves it", async () => {
    const repo = Repo.withChange();
    await handIn(repo, null, [BLOCKER, DEBT]);
    await handIn(repo, { [FILE]: "fixed\n" });
    const open = { "sixth-try": "fixed", "two-counters": "open" };
    expect(await findingStates(repo)).toEqual(open);
    expect(ids((await repo.status()).open_findings)).toEqual(["two-counters"]);
    expect((await repo.runText("export", "--format", "csv", "--latest")).stdout).toContain("two-counters");
    squash(repo, "feature");
    expect(await findingStates(repo.clone())).toEqual(open);

    repo.git("switch", "-q", "-c", "tidy");
    repo.commit({ [FILE]: "one counter\n" });
    expect(ids((await freezeTarget({ cwd: repo.dir, goal: "tidy" })).other_findings)).toEqual([
      "two-counters",
    ]);
    await handIn(repo, null, [], { goal: "tidy", resolved: [{ id: "Two-Counters", note: "One is left." }] });
    expect((await listFindings({ cwd: repo.dir, state: "fixed", severity: "low" })).findings).toMatchObject([
      { id: "two-counters", goal: "g", reason: "One is left." },
    ]);
    repo.git("switch", "-q", "main");
    expect(await findingStates(repo)).toEqual(open);
  });

  test("that is merged follows a rename, and is removed with its file", async () => {
    const repo = await withDebt();
    squash(repo, "feature");
    repo.git("mv", FILE, "src/moved.js");
    repo.commit();
    expect(await findingStates(repo)).toEqual({ "two-counters": "open" });
    repo.commit({ "src/moved.js": null });
    expect(await findingStates(repo)).toEqual({ "two-counters": "removed" });
  });

  test("that is as severe as blocking_severity blocks", async () => {
    const severe = [{ ...DEBT, severity: "high" }];
    expect((await handIn(Repo.withChange(), null, severe)).passes).toBe(true);
    const repo = Repo.withChange({ settings: { blocking_severity: "High" } });
    expect(await handIn(repo, null, severe)).toMatchObject({
      verdict: "blocked",
      passes: false,
      warnings: [],
    });
    expect(await statuses(repo)).toEqual({ ok: false, [FILE]: "blocked" });
  });

  test("blocks in every command once the base has that setting", async () => {
    const repo = await withDebt();
    repo.git("switch", "-q", "main");
    repo.commit({ ".review-report.json": '{"blocking_severity":"low"}' });
    repo.git("switch", "-q", "feature");
    for (const command of ["findings", "status", "check"])
      expect((await repo.run(command)).json.findings).toMatchObject([{ state: "open", blocking: true }]);
    expect((await repo.run("list")).json.records).toMatchObject([{ verdict: "blocked" }]);
  });
});

describe("after review 3", () => {
  test("an unrelated file and a validation leave the blocker open, and nothing is run or written", async () => {
    const repo = await blockedThrice();
    repo.commit({ "unrelated.txt": "x" });
    const before = repo.fingerprint();
    const { code, json } = await repo.run("validate", "--", "touch", "ran");
    expect([code, json.error.problems[0].path, repo.fingerprint()]).toEqual([2, "sixth-try", before]);
    expect(await statuses(repo)).toEqual({ ok: false, [FILE]: "blocked", "unrelated.txt": "unreviewed" });
    expect((await repo.runText("check")).stdout).toMatch(/Open blockers:\n\n1\. .*sixth-try/);

    expect((await repo.run("validate", "--fixed", `sixth-try=${FILE}`, "--", "true")).code).toBe(2);
    await asPrinted(
      repo,
      /`(review-report validate[^`]+)`/.exec(json.error.hint)[1].replace("COMMAND", "true"),
    );
    expect(await findingStates(repo)).toEqual({ "sixth-try": "fixed_unreviewed" });
  });

  test("a fix in another file leads to a validation that names it, also after a failure", async () => {
    const repo = await blockedThrice();
    await repo.run("fix", "start");
    repo.commit({ "src/caller.js": "fixed\n" });
    const fixed = "sixth-try=src/caller.js";
    expect((await repo.run("fix", "done")).json).toMatchObject({
      next: `review-report validate --goal g --fixed ${fixed} -- COMMAND`,
      alternatives: [expect.stringContaining("findings dismiss")],
    });
    const ready = join(scratch(), "ready");
    const { next } = (await repo.run("validate", "--fixed", fixed, "--", "test", "-e", ready)).json;
    writeFileSync(ready, "");
    expect(await asPrinted(repo, next)).toContain("The gate passes: 3 of 3");
  });

  test("a rename is not offered as the fix", async () => {
    const repo = Repo.withChange({ files: { "other.js": "other\n" } });
    await blockThrice(repo);
    await repo.run("fix", "start");
    repo.git("mv", "other.js", "moved.js");
    repo.commit();
    expect((await repo.run("fix", "done")).json).toMatchObject({ next_by: "person", alternatives: [] });
  });

  test("a fix that is closed out is fixed_unreviewed everywhere, and the gate shows the command and the lines", async () => {
    const repo = await blockedThrice();
    repo.commit({ [FILE]: "fixed\n" });
    expect((await repo.run("validate", "--", "true")).json.state).toBe("clean_handoff");
    const exported = async (format) => (await repo.runText("export", "--format", format, "--latest")).stdout;
    expect(await exported("csv")).toMatch(/,sixth-try,.*,fixed_unreviewed,self-reported,,,[^,]+,[^,]*\r\n$/);
    expect(await exported("sarif")).toContain("fixed_unreviewed");
    for (const format of ["text", "markdown", "github"]) {
      const { code, stdout } = await repo.runText("check", "--format", format);
      expect([code, stdout.replaceAll("\\", "")]).toEqual([0, expect.stringMatching(/fixed, not reviewed/)]);
      expect(stdout).toContain("Tested with: true. No reviewer saw 2 changed lines.");
    }
  });
});

describe("a person's decision", () => {
  test("is the next step when a fix changes nothing, and leads on as printed", async () => {
    const repo = await blockedOnce();
    expect(await repo.status()).toMatchObject({
      next: "review-report freeze --goal g",
      fix_first: true,
      next_by: "agent",
    });
    await repo.run("fix", "start");
    const { next, next_by } = (await repo.run("fix", "done")).json;
    expect([next_by, (await repo.run("check")).json.next]).toEqual(["person", next]);
    expect(await asPrinted(repo, next)).toContain("Next: review-report check");
    expect(await statuses(repo)).toEqual({ ok: true, [FILE]: "overridden" });
    expect(await findingStates(repo)).toEqual({ "sixth-try": "false_positive" });
  });

  test("leads on when another goal's earlier review bars this content", async () => {
    const repo = Repo.withChange();
    await handIn(repo, { [FILE]: "first\n" }, [BLOCKER]);
    await review(repo, { [FILE]: "second\n" }, [BLOCKER]);
    repo.git("switch", "-q", "-c", "other", "main");
    await handIn(repo, { [FILE]: "first\n", "other.js": "x" }, [], { goal: "other" });
    await repo.run("fix", "start");
    await asPrinted(repo, (await repo.run("fix", "done")).json.next);
    expect((await statuses(repo)).ok).toBe(true);
  });

  test.each([
    ["dismiss", "false_positive"],
    ["accept", "accepted"],
    ["close", "closed"],
  ])("by `findings %s` is an accept override, whose kind is in the annex", async (verb, state) => {
    const repo = await withDebt();
    const { json } = await repo.run("findings", verb, "two-counters", "--goal", "g", ...PERSON);
    expect(json.finding).toMatchObject({ state, owner: "Tech lead", reason: "Row zero is the header." });
    const text = repo.git("show", `HEAD:${json.report_path}`);
    expect([text.includes('"form":"accept"'), text.includes(`"decision":"${state}"`)]).toEqual([true, true]);
    expect((await repo.run("findings")).json.findings).toEqual([]);
    expect((await repo.run("findings", verb, "two-counters", ...PERSON)).json.reused).toBe(true);
    expect((await repo.run("audit")).code).toBe(0);
  });

  test("is told to the next round's reviewers, and holds if they raise the finding again", async () => {
    const folder = scratch();
    const command = [process.execPath, join(PROJECT, "test/support/reviewer.cjs"), folder];
    const repo = Repo.withChange({ settings: { reviewers: { lenses: command, verifier: command } } });
    const other = finding({ id: "missing", location: "src/other.js:1" });
    await handIn(repo, { "src/other.js": "1\n" }, [BLOCKER, other]);
    await decideFinding({
      cwd: repo.dir,
      id: "sixth-try",
      decision: "false_positive",
      owner: "Lead",
      reason: "By design.",
    });
    repo.commit({ "src/other.js": "2\n" });
    const plan = {
      spec: { answer: { findings: [{ ...BLOCKER, lens: undefined }] } },
      verifier: { answer: { resolved: [{ id: "missing", note: "It is there." }] } },
    };
    writeFileSync(join(folder, "plan.json"), JSON.stringify(plan));
    expect((await repo.run("run")).json).toMatchObject({ review_ordinal: 2, passes: true });
    for (const role of ["spec", "verifier"]) {
      expect(JSON.parse(new Repo(folder).read(`${role}.request`))).toMatchObject({
        open_findings: [{ id: "missing" }],
        decided_findings: [{ id: "sixth-try", reason: "By design." }],
      });
    }
    expect((await listFindings({ cwd: repo.dir, state: "fixed" })).findings).toMatchObject([
      { id: "missing", reason: "It is there." },
    ]);
    expect((await statuses(repo)).ok).toBe(true);
  });
});

test("findings filters, and names what a wrong filter could be", async () => {
  const repo = Repo.withChange();
  const other = finding({ id: "naming", lens: "standards", location: "docs/a.md:1" });
  await handIn(repo, { "docs/a.md": "x" }, [DEBT, BLOCKER, other], { reviewer: "Model A" });
  for (const [flags, expected] of [
    [[], ["sixth-try", "naming", "two-counters"]],
    [
      ["--file", "src"],
      ["sixth-try", "two-counters"],
    ],
    [["--severity", "LOW"], ["two-counters"]],
    [["--lens", "standards", "--goal", "g", "--reviewer", "model a"], ["naming"]],
    [["--state", "fixed"], []],
  ])
    expect(ids((await repo.run("findings", ...flags)).json.findings)).toEqual(expected);
  expect((await repo.run("findings", "--goal", "h")).json.warnings).toEqual([expect.stringContaining('"h"')]);
  const { code, stderr } = await repo.runText("findings", "--state", "done");
  expect([code, stderr]).toEqual([2, expect.stringContaining("false_positive")]);
});

test("an unknown or ambiguous id lists the candidates, and nothing is written", async () => {
  const repo = await withDebt();
  repo.git("switch", "-q", "-c", "second", "main");
  await handIn(repo, { "other.js": "x" }, [{ ...DEBT, location: "other.js:1" }], { goal: "h" });
  repo.commit({ "other.js": "y" });
  const before = repo.fingerprint();
  const resolving = (id) => repo.write(result([], { resolved: [{ id, note: "Gone." }] }), "--goal", "h");
  for (const [refused, told] of [
    [await repo.run("findings", "dismiss", "nothing", ...PERSON), /two-counters/],
    [await repo.run("findings", "accept", "two-counters", ...PERSON), /of g,.*of h,|of h,.*of g,/],
    [await repo.run("findings", "close", "two-counters", "--goal", "h"), /--owner.*--reason/],
    [await resolving("nothing"), /resolved\[0\]\.id.*two-counters/],
  ])
    expect([refused.code, JSON.stringify(refused.json.error)]).toEqual([2, expect.stringMatching(told)]);
  expect(repo.fingerprint()).toEqual(before);
});
