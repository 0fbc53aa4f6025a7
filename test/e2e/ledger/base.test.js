import { describe, expect, test } from "vitest";
import { Repo, result } from "../../support/repo.js";

const GOAL = ["--goal", "g"];
const SETTINGS = ".review-report.json";
const nearer = ({ json }) => json.warnings.filter((warning) => warning.includes("is nearer"));

describe("every command picks the same base", () => {
  test.each([
    ["develop alone", (repo) => repo.commit({ [SETTINGS]: '{"base":"develop"}' })],
    [
      "the default branch alone",
      (repo) => {
        repo.git("switch", "-q", "main");
        repo.commit({ [SETTINGS]: '{"base":"develop"}' });
        repo.git("switch", "-q", "develop");
      },
    ],
  ])("when the setting is on %s", async (_where, configure) => {
    const repo = Repo.withChange();
    repo.git("branch", "-m", "develop");
    configure(repo);
    repo.git("switch", "-q", "-c", "mine");
    repo.commit({ "mine.js": "x" });
    expect((await repo.run("freeze", ...GOAL)).json).toMatchObject({
      files: ["mine.js"],
      target: { actual_base_ref: "develop" },
    });
    await repo.retain(result(), ...GOAL);
    expect((await repo.run("check")).json).toMatchObject({ ok: true, base: "develop" });
  });
});

test.each([
  ["feature", "review-report check --base feature", "review-report check --base feature"],
  // That gate would fail the commits beneath, so `status` does not offer a merge.
  ["HEAD^", "review-report check", "review-report freeze --goal g --base main"],
])("after a review against %s, the gate to run is `%s`", async (base, next, fromStatus) => {
  const repo = Repo.withChange();
  repo.git("switch", "-q", "-c", "mine");
  repo.commit({ "mine.js": "x" });
  expect((await repo.retain(result(), ...GOAL, "--base", base)).next).toBe(next);
  expect((await repo.status(...GOAL)).next).toBe(fromStatus);
});

describe("a nearer base is taken, and the gate to run names it:", () => {
  const stack = (repo, name) => {
    repo.git("switch", "-q", "-c", name);
    repo.commit({ "theirs.js": "x" });
  };
  test.each([
    [
      "the branch's upstream",
      "origin/release",
      (repo) => {
        stack(repo, "release");
        repo.git("push", "-q", "origin", "release");
        repo.git("switch", "-q", "-c", "mine", "--track", "origin/release");
      },
    ],
    [
      "the project that a lagging fork came from",
      "upstream/main",
      (repo) => {
        stack(repo, "mine");
        repo.git("remote", "add", "upstream", repo.dir);
        repo.git("update-ref", "refs/remotes/upstream/main", "HEAD");
      },
    ],
    [
      "a local main that is ahead",
      "main",
      (repo) => {
        repo.commit({ "theirs.js": "x" });
        repo.git("switch", "-q", "-c", "mine");
      },
    ],
  ])("%s", async (_name, base, arrange) => {
    const source = Repo.withChange();
    source.git("switch", "-q", "main");
    const repo = source.clone();
    arrange(repo);
    repo.commit({ "mine.js": "x" });
    const warning = expect.stringMatching(`1 commit of this change.*pass --base ${base},`);
    expect(nearer(await repo.run("check"))).toEqual(base === "origin/release" ? [] : [warning]);
    const frozen = await repo.run("freeze", ...GOAL);
    expect([frozen.json.files, nearer(frozen)]).toEqual([["mine.js"], []]);
    const { next } = await repo.retain(result(), ...GOAL);
    expect(next).toBe(`review-report check --base ${base}`);
    expect((await repo.run(...next.split(" ").slice(1))).code).toBe(0);
  });

  test("but never the branch's own pushed copy, and not when --base has chosen", async () => {
    const repo = Repo.withChange();
    repo.publish();
    repo.commit({ "more.js": "x" });
    expect(nearer(await repo.run("freeze", ...GOAL))).toEqual([]);
    repo.git("branch", "-f", "main", "HEAD^");
    expect(nearer(await repo.run("freeze", ...GOAL, "--base", "origin/main"))).toEqual([]);
    expect(nearer(await repo.run("check", "--base", "origin/main"))).toEqual([]);
  });
});

test.each([
  ["a setting", (repo) => repo.commit({ [SETTINGS]: '{"base":"feature"}' })],
  [
    "a setting that names a commit of its own",
    (repo) => repo.commit({ [SETTINGS]: JSON.stringify({ base: repo.head() }) }),
  ],
  ["a tag of the same name", (repo) => repo.git("tag", "origin/main")],
  ["a branch of the same name", (repo) => repo.git("branch", "origin/main")],
])("a change cannot move its base with %s", async (_how, move) => {
  const repo = Repo.withChange();
  repo.publish();
  move(repo);
  for (const flags of [["--base", "origin/main"], []])
    expect((await repo.run("check", ...flags)).json).toMatchObject({
      ok: false,
      merge_base: repo.head("main"),
    });
});

test.each([[[]], [["--object-format=sha256"]]])(
  "a first commit is reviewed before it exists, with %j",
  async (flags) => {
    const repo = Repo.init(...flags).put({ "SPEC.md": "A spec.\n", "a.js": "1\n" });
    repo.git("add", "a.js");
    expect((await repo.run("freeze", ...GOAL)).json.error).toMatchObject({
      code: "empty_target",
      hint: expect.stringContaining("--worktree"),
    });
    expect((await repo.run("freeze", ...GOAL, "--worktree")).json.files).toEqual(["SPEC.md", "a.js"]);
    expect((await repo.retain(result(), ...GOAL)).next).toBe("review-report check --each");
    expect(repo.git("status", "--porcelain")).toBe("A  a.js\n?? SPEC.md");
    repo.commit();
    expect(await repo.status(...GOAL)).toMatchObject({ state: "review_routed", changed_since_review: [] });
    expect((await repo.run("check", "--each")).json.commits.map(({ status }) => status)).toEqual([
      "ignored",
      "reviewed",
    ]);

    repo.commit({ "a.js": "2\n" });
    await repo.run("freeze", ...GOAL, "--no-worktree");
    await repo.retain(result(), ...GOAL);
    const audit = await repo.runText("audit");
    expect([audit.code, audit.stdout + audit.stderr]).toEqual([
      0,
      expect.not.stringContaining("commits are not here"),
    ]);
  },
);
