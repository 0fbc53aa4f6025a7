import { describe, expect, test } from "vitest";
import { freezeTarget, getDiff } from "../../../dist/library/index.js";
import {
  asPrinted,
  BLOCKER,
  DEBT,
  FILE,
  landed,
  PERSON,
  review,
  squash,
  statuses,
} from "../../support/delivery.js";
import { DECISION, Repo, result } from "../../support/repo.js";
import {
  blockedOnce,
  blockedThrice,
  builtOnce,
  handIn,
  passedOnce,
  passedThrice,
} from "../../support/stages.js";

const PULL_REQUESTS = { settings: { navigation: "none", log: null } };
const changedLines = (patch) => patch.split("\n").filter((line) => /^[+-][^+-]/.test(line));

describe("with no target named", () => {
  test("freeze makes a goal from the branch, write does not, and every command then finds it", async () => {
    const repo = Repo.withChange();
    expect([(await repo.write(result())).code, (await repo.run("status")).code]).toEqual([2, 2]);
    const { goal } = (await repo.run("freeze")).json;
    expect(goal).toMatch(/^feature-[0-9a-f]{6}$/);
    expect((await repo.run("freeze")).json.goal).toBe(goal);
    await repo.retain(result());
    const clone = repo.clone();
    clone.git("remote", "set-head", "origin", "main");
    for (const [place, command] of [
      [repo, "status"],
      [repo, "resume"],
      [clone, "resume"],
    ])
      expect((await place.run(command)).json).toMatchObject({ goal, review_count: 1, mergeable: true });
  });

  test("several goals are listed", async () => {
    const repo = Repo.withChange();
    await handIn(repo, { "other.js": "x" }, [], { goal: "one", scope: ["src"] });
    await handIn(repo, null, [], { goal: "two", scope: ["other.js"] });
    const { code, stderr } = await repo.runText("status");
    expect([code, stderr]).toEqual([2, expect.stringMatching(/"one".*"two"|"two".*"one"/s)]);
  });
});

describe("a name", () => {
  async function twoDeliveries(file) {
    const first = Repo.withChange(PULL_REQUESTS);
    const second = first.clone();
    second.git("remote", "set-head", "origin", "main");
    second.git("switch", "-q", "-c", "second", "origin/main");
    await handIn(first, null, [DEBT], { goal: "fix-lint" });
    await handIn(second, { [file]: "second\n" }, [DEBT], { goal: "fix-lint" });
    squash(first, "feature");
    second.git("fetch", "-q");
    return { first, second };
  }

  const bothLanded = builtOnce(async () => {
    const { first, second } = await twoDeliveries("other.js");
    first.git("fetch", "-q", second.dir, "second:second");
    squash(first, "second");
    return first;
  });

  test("that two deliveries chose stops the second, with a way on", async () => {
    const { second } = await twoDeliveries("other.js");
    const { json } = await second.run("check");
    expect(json).toMatchObject({ ok: false, next_by: "agent" });
    await asPrinted(second, json.next);
    await second.retain(result());
    expect(await statuses(second)).toEqual({ ok: true, "other.js": "reviewed" });
  });

  test("leaves both covered if both land, and the audit warns", async () => {
    const first = await bothLanded();
    const auditor = first.clone();
    expect(await landed(auditor, "HEAD~2")).toEqual(["reviewed", "reviewed"]);
    expect((await auditor.run("audit")).json).toMatchObject({
      ok: true,
      warnings: expect.arrayContaining([expect.stringContaining("has the same name")]),
    });
  });

  test("that both landed under still lets a person decide the finding of one", async () => {
    const first = await bothLanded();
    const { hint } = (await first.run("findings", "close", DEBT.id, "--goal", "fix-lint", ...PERSON)).json
      .error;
    await asPrinted(first, /`([^`]+)`/.exec(hint)[1]);
    expect((await first.run("findings")).json.findings).toHaveLength(1);
  });

  test("that another branch of this clone uses for other files gets a warning", async () => {
    const repo = await passedOnce();
    repo.git("switch", "-q", "-c", "second", "main");
    repo.commit({ "other.js": "x" });
    expect((await repo.run("freeze", "--goal", "g")).json.warnings).toEqual([
      expect.stringContaining("on another branch"),
    ]);
  });

  test("on one file is a fork, which a person can end before the base is merged in", async () => {
    const { second } = await twoDeliveries(FILE);
    const { next, next_by } = (await second.run("check")).json;
    expect(next_by).toBe("person");
    await asPrinted(second, next);
    expect((await second.run("check")).json).toMatchObject({ problems: [], next_by: "agent" });
  });

  test("of a merged goal warns while reviews remain, and then asks for a new one", async () => {
    const repo = await passedOnce();
    squash(repo, "feature");
    repo.git("switch", "-q", "-c", "again");
    repo.commit({ [FILE]: "other work\n" });
    expect((await repo.run("freeze", "--goal", "g")).json.warnings).toEqual([
      expect.stringContaining("is merged already"),
    ]);
    await review(repo);
    await review(repo, { [FILE]: "more\n" });
    squash(repo, "again");
    repo.git("switch", "-q", "-c", "third");
    repo.commit({ [FILE]: "new work\n" });
    const { next } = (await repo.run("resume", "--goal", "g")).json;
    expect(next).toMatch(/^review-report freeze --goal g-[0-9a-f]{6}$/);
    expect((await repo.run("freeze", "--goal", "g")).json.error).toMatchObject({
      code: "review_budget_exhausted",
      hint: expect.stringContaining(next),
    });
    await asPrinted(repo, next);
    await repo.retain(result());
    expect((await statuses(repo)).ok).toBe(true);
  });

  test("of a branch holds nothing back once its goal is merged", async () => {
    const repo = await passedThrice();
    squash(repo, "feature");
    repo.git("switch", "-q", "-c", "feature");
    expect((await review(repo, { [FILE]: "new\n" }, [], { goal: "new" })).passes).toBe(true);
  });
});

describe("a takeover", () => {
  test("is needed by any review that comes to share a file with a blocked goal, even after a reset, and the gate shows it", async () => {
    const repo = await blockedThrice();
    repo.git("reset", "-q", "--hard", "main");
    await review(repo, { [FILE]: "fourth\n", "other.js": "x" }, [], { goal: "new", scope: ["other.js"] });
    const { error } = (await repo.run("freeze", "--goal", "new", "--scope", ":/")).json;
    expect(error).toMatchObject({ code: "goal_overlap", hint: expect.not.stringContaining("--supersedes") });
    const target = { goal: "new", scope: [":/"], supersedes: ["g"] };
    expect((await freezeTarget({ cwd: repo.dir, ...target })).open_findings).toMatchObject([
      { id: "sixth-try", goal: "g" },
    ]);
    await review(repo, null, [], target);
    expect((await repo.runText("check")).stdout).toContain("It takes over from g, which was blocked.");
  });

  test("as a follow-up gives further work its review, with a diff since the last one", async () => {
    const repo = Repo.withChange({ files: { "CHANGES.md": "one\n", "far.js": "1\n" } });
    await handIn(repo, { "CHANGES.md": "one\nmine\n" }, [DEBT]);
    for (const nit of ["first nit\n", "second nit\n"]) await review(repo, { [FILE]: nit });
    repo.git("switch", "-q", "main");
    repo.commit({ "CHANGES.md": "one\ntheirs\n", "far.js": "2\n" });
    repo.git("switch", "-q", "feature");
    expect(() => repo.git("merge", "main")).toThrow();
    repo.commit({ "CHANGES.md": "one\ntheirs\nmine\n" });

    const { next, alternatives } = await repo.status();
    expect([next, ...alternatives]).toEqual(["review-report freeze --goal g --follow-up"]);
    const frozen = JSON.parse(await asPrinted(repo, `${next} --json`));
    expect(frozen).toMatchObject({
      review_ordinal: 1,
      supersedes: ["g"],
      open_findings: [{ id: "two-counters" }],
    });
    expect((await asPrinted(repo, frozen.diff_since_command)).match(/^\+\+\+ .*/gm)).toEqual([
      "+++ b/CHANGES.md",
    ]);
    await repo.retain(result());
    expect(await statuses(repo, { strict: true })).toEqual({
      ok: true,
      "CHANGES.md": "reviewed",
      [FILE]: "reviewed",
    });
  });

  test("is no follow-up while a blocker is open", async () => {
    const repo = await blockedOnce();
    const [report_path] = repo.reports();
    repo.commit({ "other.js": "x" });
    expect((await repo.run("freeze", "--follow-up")).json.error).toMatchObject({
      code: "wrong_state",
      problems: [{ path: "sixth-try" }],
    });
    await repo.run("override", report_path, ...DECISION);
    expect((await repo.run("freeze", "--follow-up")).json.decided_findings).toMatchObject([
      { state: "accepted" },
    ]);
  });
});

test("a result that names no snapshot is refused while another worktree has the goal's run", async () => {
  const repo = Repo.withChange();
  const other = repo.worktree("-b", "other", "main");
  other.commit({ "seen.js": "x" });
  await other.run("freeze", "--goal", "g");
  expect((await repo.write(result(), "--goal", "g")).code).toBe(4);
  expect((await other.write(result(), "--goal", "g")).code).toBe(0);
});

describe("diff", () => {
  test("is the frozen change with its new files, and writes nothing", async () => {
    const repo = Repo.withChange().put({ "new.js": "brand new\n" });
    const { diff_command } = (await repo.run("freeze", "--worktree")).json;
    const before = repo.fingerprint();
    expect(changedLines(await asPrinted(repo, diff_command))).toEqual([
      "+brand new",
      "-export const tries = 0;",
      "+export const tries = 6;",
    ]);
    expect([(await repo.run("diff", "--since-review")).code, repo.fingerprint()]).toEqual([2, before]);
    expect((await repo.put({ "new.js": "edited\n" }).run("diff")).code).toBe(4);
  });

  test("since a review leaves out what came from the base", async () => {
    const text = (first, middle, last) => `${first}\n2\n3\n4\n${middle}\n6\n7\n8\n${last}\n`;
    const repo = Repo.withChange({ files: { x: text(1, 5, 9) } });
    await handIn(repo, { x: text("reviewed", 5, 9) }, [BLOCKER]);
    repo.git("switch", "-q", "main");
    repo.commit({ x: text(1, 5, "theirs") });
    repo.git("switch", "-q", "feature");
    repo.git("rebase", "-q", "main");
    repo.commit({ x: text("reviewed", "since", "theirs") });
    const { files, lines, patch } = await getDiff({ cwd: repo.dir, sinceReview: true });
    expect([files, lines, changedLines(patch)]).toEqual([["x"], 2, ["-5", "+since"]]);
  });
});

test("a whole delivery, in a clone that has not synced and has no source, warns of each once at most", async () => {
  const author = Repo.init();
  author.commit({ [FILE]: "0\n" });
  const repo = author.clone();
  repo.git("switch", "-q", "-c", "feature");
  const warnings = [];
  const note = ({ json }) => warnings.push(...json.warnings);
  for (const [round, findings] of [[BLOCKER], [BLOCKER], []].entries()) {
    repo.commit({ [FILE]: `round ${round}\n` });
    for (const command of ["freeze", "status", "diff"]) note(await repo.run(command));
    note(await repo.write(result(findings)));
    for (const command of ["resume", "check"]) note(await repo.run(command));
  }
  expect(warnings).toEqual([expect.stringContaining("no written rules or spec")]);
});
