import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { approveTarget, checkChange } from "../../../dist/library/index.js";
import {
  asPrinted,
  BLOCKER,
  FILE,
  findingStates,
  landed,
  review,
  squash,
  statuses,
} from "../../support/delivery.js";
import { Repo, result } from "../../support/repo.js";
import { blockedOnce, handIn, passedOnce, passedThrice } from "../../support/stages.js";

const approve = (repo, goal = "g") =>
  approveTarget({ cwd: repo.dir, goal, owner: "Lead", rationale: "Known." });
const numbered = (edits = {}) =>
  Array.from({ length: 40 }, (_, at) => `${edits[at + 1] ?? at + 1}\n`).join("");
const lines = (...items) => items.map((item) => `${item}\n`).join("");

/** Runs the next step of `check` as it is printed, until the gate passes. Gives the steps. */
async function followCheck(repo) {
  const steps = [];
  while (steps.length < 5) {
    const { ok, next } = await checkChange({ cwd: repo.dir });
    if (ok) break;
    steps.push(next);
    await asPrinted(repo, next);
  }
  return steps;
}

const MENDED = [{ id: BLOCKER.id, note: "It is gone." }];

describe("no way round", () => {
  test("an approval over a blocker is overridden, names it, and lifts only what came before", async () => {
    const repo = Repo.withChange();
    await approve(repo);
    await handIn(repo, null, [BLOCKER]);
    expect(await statuses(repo)).toEqual({ ok: false, [FILE]: "blocked" });
    expect(await approve(repo)).toMatchObject({
      reused: false,
      warnings: [expect.stringContaining("sixth-try")],
    });
    expect((await approve(repo)).reused).toBe(true);
    expect(await statuses(repo)).toEqual({ ok: true, [FILE]: "overridden" });
    const strict = await repo.runText("check", "--strict");
    expect([strict.code, strict.stdout]).toEqual([1, expect.stringMatching(/sixth-try.*accepted/)]);
  });

  test.each([[{ bounds: "again" }], [{ sources: [FILE] }], [{ goal: "new", supersedes: ["g"] }]])(
    "a clean review of the same content with %j closes nothing",
    async (flags) => {
      const repo = await blockedOnce();
      expect(await review(repo, null, [], { ...flags, resolved: MENDED })).toMatchObject({
        passes: false,
        warnings: expect.arrayContaining([expect.stringContaining("stays open")]),
      });
      expect(await statuses(repo)).toEqual({ ok: false, [FILE]: "blocked" });
    },
  );

  test("neither a rename nor an update from main is a change", async () => {
    const repo = Repo.withChange({ files: { "long.js": numbered() } });
    await handIn(repo, { "long.js": numbered({ 5: "bad" }) }, [{ ...BLOCKER, location: "long.js:5" }]);
    repo.git("switch", "-q", "main");
    repo.commit({ "long.js": numbered({ 30: "theirs" }) });
    repo.git("switch", "-q", "feature");
    repo.git("rebase", "-q", "main");
    repo.git("mv", "long.js", "moved.js");
    await handIn(repo, {}, [], { resolved: MENDED });
    expect(await statuses(repo)).toMatchObject({ ok: false, "moved.js": "blocked" });
  });

  test.each([
    ["src/.manifest/contracts/cfg.findings.json", '{"admin":true}'],
    ["kitty-specs/m/tasks/w/review-cycle-1.md", "anything"],
  ])("%s is not ignored for its name", async (path, text) => {
    const repo = await passedOnce();
    repo.commit({ [path]: text });
    expect(await statuses(repo)).toMatchObject({ ok: false, [path]: "unreviewed" });
    await review(repo);
    expect((await statuses(repo)).ok).toBe(true);
  });

  test("a governing source does not become a handoff", async () => {
    const repo = Repo.withChange();
    await handIn(repo, { "SPEC.md": "# Handoff\n\nAny number of tries.\n" }, [], {
      handoff: "SPEC.md",
      scope: ["src"],
    });
    expect(await statuses(repo)).toMatchObject({ ok: false, "SPEC.md": "unreviewed" });
  });

  test("a merged goal closes out no new work", async () => {
    const repo = await passedThrice();
    squash(repo, "feature");
    repo.git("switch", "-q", "-c", "other");
    repo.commit({ [FILE]: "unreviewed\n" });
    expect((await repo.run("validate", "--goal", "g", "--", "true")).json.focused).toBe(false);
    expect((await statuses(repo)).ok).toBe(false);
  });
});

describe("Git's own merge decides what is carried", () => {
  const move = (repo) => repo.git("mv", "x", "y") || {};
  const repeats = ["a", "d", "", "d", "", "d", ""];
  test.each([
    ["a rename on the base", { x: numbered() }, () => ({ x: numbered({ 5: "five" }) }), move],
    ["a rename by the author", { x: numbered() }, move, () => ({ x: numbered({ 5: "five" }) })],
    [
      "a rename with an edit",
      { x: numbered() },
      () => ({ x: null, y: numbered({ 30: "mine" }) }),
      () => ({ x: numbered({ 5: "five" }) }),
    ],
    [
      "its diff algorithm",
      { x: lines(...repeats, "d", "") },
      () => ({ x: lines("a", "}", ...repeats) }),
      () => ({ x: lines(...repeats) }),
    ],
    [
      "merge=union",
      { ".gitattributes": "x merge=union\n", x: "head\n" },
      () => ({ x: "head\nmine\n" }),
      () => ({ x: "head\ntheirs\n" }),
    ],
  ])("%s", async (_name, files, ours, theirs) => {
    const repo = Repo.withChange({ files });
    await handIn(repo, ours(repo));
    repo.git("switch", "-q", "main");
    const base = repo.commit(theirs(repo));
    repo.git("switch", "-q", "feature");
    repo.git("merge", "-q", "-m", "Update", "main");
    expect(await statuses(repo)).toMatchObject({ ok: true, [repo.has("y") ? "y" : "x"]: "carried" });
    expect((await repo.status()).next).toBe("review-report check");
    squash(repo, "feature");
    expect(await landed(repo.clone(), base)).toEqual(["carried"]);
  });

  test("a rename on the base, when the review is on a ledger branch and the period is short", async () => {
    const repo = Repo.withChange({ files: { x: numbered() }, settings: { ref: "ledger" } });
    repo.git("reset", "-q", "--hard", "main");
    await handIn(repo, { x: numbered({ 5: "five" }) });
    repo.git("switch", "-q", "main");
    const base = repo.commit(move(repo));
    repo.git("rebase", "-q", "main", "feature");
    expect(await landed(repo, base)).toEqual(["carried"]);
  });

  test("changes that each passed into one branch pass together into the next", async () => {
    const repo = Repo.withChange({ files: { x: numbered() }, settings: { navigation: "none", log: null } });
    repo.git("branch", "develop", "main");
    for (const line of [2, 39]) {
      repo.git("switch", "-q", "-c", `f${line}`, "main");
      await handIn(repo, { x: numbered({ [line]: "edit" }) }, [], { goal: `f${line}`, base: "develop" });
      repo.git("switch", "-q", "develop");
      repo.git("merge", "-q", "--no-ff", "-m", "Merge", `f${line}`);
    }
    expect(await statuses(repo)).toEqual({ ok: true, x: "carried" });
    repo.commit({ x: numbered({ 2: "edit", 20: "unseen", 39: "edit" }) });
    expect((await statuses(repo)).ok).toBe(false);
  });
});

describe("one answer", () => {
  test("a fix that is amended into the tool's commit passes the gate and the audit", async () => {
    const repo = await blockedOnce();
    const base = repo.head("main");
    repo.put({ [FILE]: "fixed\n" }).git("commit", "-q", "--all", "--amend", "--no-edit");
    await handIn(repo);
    repo.git("switch", "-q", "main");
    repo.git("merge", "-q", "--no-ff", "-m", "Merge", "feature");
    for (const place of [repo, repo.clone()])
      expect([(await place.run("audit")).code, await landed(place, base)]).toEqual([0, ["reviewed"]]);
  });

  test("a review whose base is gone after a squash is still judged", async () => {
    const repo = Repo.withChange({ files: { "other.js": "0\n" } });
    await handIn(repo, null, [BLOCKER]);
    repo.commit({ [FILE]: "fixed\n" });
    await handIn(repo, { "other.js": "1\n" }, [], { base: "HEAD^" });
    await review(repo, { "other.js": "2\n" }, [], { base: "main" });
    squash(repo, "feature");
    expect(await landed(repo.clone(), "HEAD^")).toEqual(["reviewed"]);
  });

  test("a report that a reset dropped fails here as in CI, and resume puts it back", async () => {
    const repo = await passedOnce();
    repo.git("reset", "-q", "--hard", "HEAD^");
    const inCi = () => statuses(repo.clone(), { base: "origin/main" });
    expect([(await statuses(repo)).ok, (await inCi()).ok, (await repo.status()).mergeable]).toEqual([
      false,
      false,
      false,
    ]);
    expect((await repo.run("check")).json.problems).toMatchObject([{ code: "record_lost", goal: "g" }]);
    expect(await followCheck(repo)).toEqual(["review-report resume --goal g"]);
    expect((await inCi()).ok).toBe(true);
  });

  test("a branch gets back the records that it deleted", async () => {
    const repo = await passedOnce();
    squash(repo, "feature");
    const clone = repo.clone();
    clone.git("switch", "-q", "-c", "undo");
    clone.commit({ [clone.reports()[0]]: null, [FILE]: "other\n" });
    await handIn(clone, null, [], { goal: "undo" });
    expect(await followCheck(clone)).toEqual(["review-report resume"]);
    expect([clone.reports().length, (await clone.run("audit")).code]).toEqual([2, 0]);
  });

  test("a review that only the pushed branch still has is put back", async () => {
    const author = await blockedOnce();
    const repo = author.clone();
    repo.git("remote", "set-head", "origin", "main");
    repo.git("reset", "-q", "--hard", "HEAD^");
    expect((await review(repo, { [FILE]: "fixed\n" })).review_ordinal).toBe(2);
    expect(await followCheck(repo)).toEqual(["review-report resume --goal g"]);
    expect(await findingStates(repo)).toEqual({ "sixth-try": "fixed" });
  });

  test("a record that is made executable needs no review, but its undoing", async () => {
    const repo = Repo.withChange();
    const { report_path } = await handIn(repo);
    squash(repo, "feature");
    repo.git("switch", "-q", "-c", "mode");
    chmodSync(repo.path(report_path), 0o755);
    repo.commit();
    expect(await followCheck(repo)).toEqual([expect.stringMatching(/^git restore /)]);
  });

  test("a pass that rests on records which a plain push leaves out names sync, in check and status", async () => {
    const repo = Repo.withChange({ settings: { ref: "ledger" } });
    const origin = repo.publish();
    const { report_sha256 } = await handIn(repo);
    const { json } = await repo.run("check");
    expect(json).toMatchObject({
      ok: true,
      next: `review-report sync --record ${report_sha256.slice(0, 12)}`,
    });
    expect((await repo.status()).warnings).toEqual(json.warnings);
    await asPrinted(repo, json.next);
    expect((await repo.run("check")).json).toMatchObject({ next: null, warnings: [] });
    expect((await statuses(origin.clone("--branch", "feature"))).ok).toBe(true);
  });

  test.each([{ preset: "review-phase" }, { dir: "docs/reviews" }])(
    "the change that adopts %j passes",
    async (settings) => {
      const repo = Repo.withChange();
      await handIn(repo, { ".review-report.json": JSON.stringify(settings) });
      expect(await statuses(repo)).toEqual({
        ok: true,
        [FILE]: "reviewed",
        ".review-report.json": "reviewed",
      });
      squash(repo, "feature");
      expect(await landed(repo, "HEAD^")).toEqual(["reviewed"]);
    },
  );

  test("an edit and its undoing pass when one rebase lands them with a review, and not as direct pushes", async () => {
    const repo = Repo.withChange();
    const base = repo.head("main");
    await handIn(repo);
    repo.commit({ "try.js": "x" }, "Try");
    repo.commit({ "try.js": null }, "Undo");
    expect(await landed(repo, base)).toEqual(["reviewed", "unreviewed", "reverted"]);
    const env = { ...process.env, GIT_COMMITTER_DATE: new Date(Date.now() + 60_000).toISOString() };
    execFileSync("git", ["rebase", "-q", "--force-rebase", "main"], { cwd: repo.dir, env });
    expect(await landed(repo, base)).toEqual(["reviewed"]);
  });

  test("a hotfix that is reviewed after it landed is late", async () => {
    const repo = await passedOnce();
    const base = repo.head("main");
    squash(repo, "feature");
    repo.commit({ "hotfix.js": "x" });
    await repo.retain(result(), "--goal", "hotfix", "--base", "HEAD^");
    expect(await landed(repo.clone(), base)).toEqual(["reviewed", "reviewed, late"]);
    expect((await repo.runText("check", "--each")).stdout).toContain("reviewed, late");
  });

  test("a bot's commit is exempt within its paths, before and after the merge", async () => {
    const exempt = [{ author: "bot@example.invalid", paths: ["*.lock"] }];
    const repo = Repo.withChange({ settings: { exempt } });
    const base = repo.head("main");
    const asBot = (files) => {
      repo.commit(files);
      repo.git("commit", "-q", "--amend", "--no-edit", "--author=Bot <bot@example.invalid>");
    };
    repo.git("switch", "-q", "-c", "bump", "main");
    asBot({ "deps.lock": "2\n" });
    expect(await statuses(repo, { strict: true })).toEqual({ ok: true, "deps.lock": "exempt" });
    repo.git("switch", "-q", "main");
    repo.git("merge", "-q", "--no-ff", "-m", "Merge", "bump");
    asBot({ "deps.lock": "3\n" });
    asBot({ [FILE]: "beyond its paths\n" });
    repo.commit({ "deps.lock": "by a person\n" });
    expect(await landed(repo, base)).toEqual(["exempt", "exempt", "unreviewed", "unreviewed"]);
    repo.commit({ ".review-report.json": JSON.stringify({ exempt: [{ author: "bot" }] }) });
    repo.git("switch", "-q", "-c", "mend");
    repo.commit({ ".review-report.json": "{}" });
    expect((await repo.run("check")).json.error).toMatchObject({
      problems: [{ path: expect.stringContaining("exempt[0].paths") }],
      hint: expect.stringContaining("on main itself"),
    });
  });
});
