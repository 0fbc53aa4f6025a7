// `run --fix`: how far it goes, and why it stops.
import { describe, expect, test } from "vitest";
import { keyOf } from "../../support/keys.js";
import {
  blocked,
  buggy,
  fixesOn,
  hireCrew,
  LOOP,
  limit,
  ON_LEDGER,
  TESTS,
  THREE_FIXES,
} from "../../support/loop.js";
import { ALL, ruled } from "../../support/policy.js";
import { problemPaths, Repo, scratch, setHook } from "../../support/repo.js";

const REVIEW = ["all_lenses", "verifier"];
const dismissal = (line) => line.replace("NAME", "Lead").replace("WHY", "Intended");

test("one round: the fix is one tested commit that names its finding, and a repeat pays nothing", async () => {
  const repo = buggy({ settings: ON_LEDGER });
  const before = repo.head();
  const crew = hireCrew({ 1: limit("five"), impact: "It closes #12 for @lead [skip ci]." });
  const { code, json } = await crew.loop(repo);
  expect([code, json]).toMatchObject([
    0,
    {
      ok: true,
      outcome: "passed",
      reviews: [{ verdict: "blocked", finding_ids: ["one"] }, { verdict: "clean" }],
      fixes: [{ commit: repo.head(), finding_ids: ["one"], files: ["src/limit.js"], tests: ["sh test.sh"] }],
      findings: [{ id: "one", state: "fixed" }],
      cost_usd: 1.25,
    },
  ]);
  expect([repo.head("HEAD~"), repo.read("src/limit.js"), repo.git("status", "--porcelain")]).toEqual([
    before,
    "five\n",
    "",
  ]);
  expect(repo.git("log", "-1", "--format=%B")).toBe(
    "fix: mend 1 blocker of review 1\n\nAn agent wrote this fix. The reviewers had found:\n\n- one at src/limit.js:1\n  It closes # 12 for @ lead (skip ci).\n\nReview-Finding: one\n",
  );
  expect(repo.record(json.reviews[1].report_path, "review-ledger").text).toContain("sh test.sh");
  const calls = crew.calls();
  expect(calls.map(({ role }) => role)).toEqual([...REVIEW, "repair", ...REVIEW]);
  expect(calls.filter(({ cwd }) => [calls[2].cwd, repo.dir].includes(cwd))).toHaveLength(1);

  const again = await repo.cli(LOOP, { env: crew.env });
  expect([again.code, crew.calls(), (await repo.run("check")).code]).toEqual([0, [], 0]);
  expect(again.stdout).toMatch(
    /^Done\..*Found:.*closes #12.*Changed:.*src\/limit\.js.*Left: no open.*Cost:.*1\.25 USD/s,
  );

  repo.commit({ "src/more.js": "BUG_more\n" });
  crew.plan({ 1: "echo fine > src/more.js" });
  const further = (await crew.loop(repo)).json;
  expect([further.outcome, further.goal === json.goal, further.cost_usd]).toEqual(["passed", false, 1.25]);
});

describe("fix 3", () => {
  test("is validated in place of a fourth review", async () => {
    const [repo, crew] = [buggy(), hireCrew(THREE_FIXES)];
    const { code, json } = await crew.loop(repo);
    expect([code, json.outcome, json.fixes.map(({ commit }) => commit)]).toEqual([
      0,
      "validated",
      fixesOn(repo),
    ]);
    expect(crew.roles()).toEqual([1, 2, 3].flatMap(() => [...REVIEW, "repair"]));
    expect((await repo.run("check")).json.files).toContainEqual(
      expect.objectContaining({ status: "validated" }),
    );
    expect((await repo.run("audit")).code).toBe(0);
  });

  async function afterThree(plan) {
    const repo = buggy({ settings: ON_LEDGER, change: { "src/other.js": "other\n" } });
    await repo.exhaust();
    const crew = hireCrew({ 3: plan });
    const [{ id }] = (await repo.status()).open_findings;
    if (plan.fixed_elsewhere)
      crew.plan({ 3: { ...plan, fixed_elsewhere: [{ id, path: plan.fixed_elsewhere }] } });
    return { repo, crew, ...(await crew.loop(repo)) };
  }

  test("in another file closes a blocker only if the fixer says that it does", async () => {
    const sh = "echo mended > src/other.js";
    expect((await afterThree({ sh, fixed_elsewhere: "src/other.js" })).json.outcome).toBe("validated");
    const { repo, crew, json } = await afterThree({ sh });
    expect(json).toMatchObject({
      ok: false,
      outcome: "needs_person",
      next_by: "person",
      next: expect.stringContaining("findings dismiss"),
    });
    expect([(await crew.loop(repo)).json.outcome, crew.roles()]).toEqual(["needs_person", ["repair"]]);
  });

  test("may add to the tests, but must pass them as they were", async () => {
    const files = { "test.sh": "sh test/limit.sh\n", "test/limit.sh": "! grep -q BROKEN src/limit.js\n" };
    const repo = buggy({ settings: ON_LEDGER, files });
    await repo.exhaust();
    const gutting = `${limit("BROKEN")}; echo true > test/limit.sh`;
    const crew = hireCrew({
      3: [gutting, `${limit("five")}; echo 'grep -q five src/limit.js' > test/limit.sh`],
    });
    const { json } = await crew.loop(repo);
    expect([json.outcome, repo.read("src/limit.js")]).toEqual(["validated", "five\n"]);
    expect(crew.calls()[1].request.last_attempt.problem).toContain("without its edits to test/limit.sh");
  });

  test("ends the loop, even when it adds a file that needs a review of its own", async () => {
    const { repo, crew, code, json } = await afterThree(`${limit("five")}; echo new > src/new.js`);
    expect([code, json.outcome, crew.roles()]).toEqual([1, "needs_review", ["repair"]]);
    expect(json.reason).toContain("src/new.js");
    expect([(await crew.follow(repo, json.next)).json.outcome, (await repo.run("check")).code]).toEqual([
      "passed",
      0,
    ]);
  });

  test("that the user has made is not validated while its tests fail", async () => {
    const [repo, crew] = [buggy({ settings: ON_LEDGER }), hireCrew()];
    await repo.exhaust();
    repo.commit({ "src/limit.js": "BROKEN\n" });
    expect((await crew.loop(repo)).json).toMatchObject({ ok: false, outcome: "tests_failed" });
    repo.commit({ "src/limit.js": "five\n" });
    expect([(await crew.loop(repo)).json.outcome, crew.calls()]).toEqual(["validated", []]);
  });
});

describe("a fix that breaks the tests", () => {
  test("goes back to the fixer with their output, and lands as one commit once they pass", async () => {
    const repo = await blocked();
    const crew = hireCrew({ 1: [`${limit("five")}; echo BROKEN > src/new.js`, "echo fine > src/new.js"] });
    const { json } = await crew.loop(repo);
    expect(json).toMatchObject({ ok: true, fixes: [{ attempts: 2, files: ["src/limit.js", "src/new.js"] }] });
    expect(crew.calls()[1].request.last_attempt.problem).toContain("src/new.js:BROKEN");
    expect([fixesOn(repo).length, repo.git("log", "--format=%H", "-SBROKEN", "--", "src")]).toEqual([1, ""]);
  });

  test("never lands, has three attempts, and is asked for again only with --fresh", async () => {
    const repo = await blocked();
    const before = repo.head();
    const crew = hireCrew({ 1: [1, 2, 3, 4].map((n) => limit(`BROKEN ${n}`)) });
    for (const calls of [3, 0]) {
      const { code, json } = await crew.loop(repo);
      expect([code, json.outcome, json.fixes, crew.calls().length]).toEqual([1, "tests_failed", [], calls]);
      expect([json.test_output, json.reason]).toEqual([
        expect.stringContaining("BROKEN 3"),
        expect.not.stringContaining("without the fix"),
      ]);
      expect(repo.git("show", /git show (\w+)/.exec(json.reason)[1])).toContain("+BROKEN 3");
    }
    expect([repo.head(), repo.git("status", "--porcelain")]).toEqual([before, ""]);
    crew.plan({ 1: limit("five") });
    expect((await crew.follow(repo, (await crew.loop(repo)).json.alternatives.at(-1))).json.ok).toBe(true);
  });

  test("is held to each --test, and is never said to have passed one that it failed", async () => {
    const [repo, crew] = [await blocked(), hireCrew({ 1: limit("five") })];
    expect((await crew.loop(repo, "--test", "false", "--test", "true")).json.outcome).toBe("tests_failed");
    expect(await crew.in(repo, "run", "--fix", "--with", "nobody")).toMatchObject({
      code: 2,
      json: { state: "review_failed" },
    });
    expect((await crew.loop(repo)).json.fixes).toMatchObject([{ tests: ["sh test.sh"] }]);
  });

  test("says so when they fail without it too, and lands it once what they need is installed", async () => {
    const files = { "test.sh": "test -f node_modules/dep\n", ".gitignore": "node_modules\n" };
    const [repo, crew] = [await blocked(["limit"], { files }), hireCrew({ 1: limit("five") })];
    const { json } = await crew.loop(repo);
    expect([json.reason, crew.roles()]).toEqual([
      expect.stringMatching(/without the fix too.*repeated itself/),
      ["repair", "repair"],
    ]);
    repo.put({ "node_modules/dep": "" });
    expect([(await crew.loop(repo)).json.ok, crew.roles()]).toEqual([true, REVIEW]);
  });
});

describe("a disputed blocker", () => {
  const disputing = {
    sh: "echo fine > src/other.js",
    disputed: [{ id: "Limit", reason: "SPEC.md allows it." }],
  };

  test("stops the loop with the reason, and the other edits land once a person agrees", async () => {
    const [repo, crew] = [await blocked(["limit", "other"]), hireCrew({ 1: disputing })];
    const { code, stdout } = await repo.cli(LOOP, { env: crew.env });
    const { json } = await crew.loop(repo);
    expect([code, json.outcome, json.next_by, fixesOn(repo), crew.roles()]).toEqual([
      1,
      "disputed",
      "person",
      [],
      ["repair"],
    ]);
    expect(stdout).toContain(`limit: SPEC.md allows it.\n    If you agree: ${json.next}`);
    expect(json.findings.map(({ state }) => state)).toEqual(["open", "open"]);
    await crew.follow(repo, dismissal(json.next));
    await crew.loop(repo);
    expect([repo.read("src/other.js"), crew.roles()[0]]).toEqual(["fine\n", "all_lenses"]);
    expect(repo.git("show", "-s", "--format=%(trailers)", fixesOn(repo)[0])).toBe("Review-Finding: other\n");
  });

  test("goes back to the fixer as upheld when a person does not", async () => {
    const [repo, crew] = [await blocked(), hireCrew({ 1: { disputed: disputing.disputed } })];
    const { json } = await crew.loop(repo);
    crew.plan({ 1: limit("five") });
    expect((await crew.follow(repo, json.alternatives[0])).json.ok).toBe(true);
    expect(crew.calls()[1].request.upheld).toEqual(["limit"]);
  });

  test("that cannot be read is a failure, and never a fix", async () => {
    const repo = await blocked();
    for (const said of [
      { disputed: [{ id: "other", reason: "No." }] },
      { say: '{"disputed": [{"id": "limit"' },
    ]) {
      const crew = hireCrew({ 1: { sh: limit("five"), ...said } });
      const { code, json } = await crew.loop(repo);
      expect(crew.roles()).toEqual(["repair"]);
      expect([code, json.outcome, json.error.code, fixesOn(repo)]).toEqual([
        5,
        "failed",
        "reviewer_failed",
        [],
      ]);
    }
  });
});

test("a fix that changes nothing, undoes the change, or goes back to what was blocked, is left to a person", async () => {
  const idle = hireCrew({ 1: { say: "I see nothing wrong." } });
  const { json } = await idle.loop(await blocked());
  expect(json).toMatchObject({
    outcome: "unchanged",
    next_by: "person",
    reason: expect.stringContaining("I see nothing wrong."),
  });
  expect(idle.roles()).toEqual(["repair"]);

  const repo = await blocked();
  expect((await hireCrew({ 1: limit("export const tries = 0;") }).loop(repo.copy())).json).toMatchObject({
    outcome: "repeated",
    fixes: [],
  });
  const circling = await hireCrew({ 1: limit("BUG_two"), 2: limit("BUG_limit") }).loop(repo);
  expect([circling.json.outcome, circling.json.reviews.length, fixesOn(repo).length]).toEqual([
    "repeated",
    2,
    1,
  ]);
});

test("a step that makes no difference is not taken again", async () => {
  const repo = await blocked();
  const undo = "git -c core.hooksPath=/dev/null reset -q --hard HEAD~";
  setHook(repo, "reference-transaction", `[ "$1" != committed ] || ! grep -q heads/feature || ${undo}`);
  expect((await hireCrew({ 1: limit("five") }).loop(repo)).json).toMatchObject({
    outcome: "repeated",
    fixes: [],
  });
});

test("a record that a reset took off the branch is put back, and not paid for again", async () => {
  const repo = await blocked(["limit"], { settings: {} });
  repo.git("reset", "-q", "--hard", "HEAD~");
  const crew = hireCrew({ 1: limit("five") });
  expect([(await crew.loop(repo)).json.ok, crew.roles(), repo.reports().length]).toEqual([
    true,
    ["repair", ...REVIEW],
    2,
  ]);
});

describe("--max-cost", () => {
  test("counts across starts, starts no call past it, and loses no answer", async () => {
    const [repo, crew] = [buggy({ settings: ON_LEDGER }), hireCrew({ 1: limit("five") })];
    for (const [most, roles, spent] of [
      ["0.25", ["all_lenses"], 0.25],
      ["0.25", [], 0.25],
      ["$0.50", ["verifier"], 0.5],
    ]) {
      const { code, json } = await crew.loop(repo, "--max-cost", most);
      expect([code, json.outcome, json.cost_usd, crew.roles()]).toEqual([1, "max_cost", spent, roles]);
    }
    const { json } = await crew.follow(repo, (await crew.loop(repo, "--max-cost", "0.5")).json.next);
    expect([json.cost_usd, crew.roles()]).toEqual([1, ["repair", "all_lenses"]]);
  });

  test("is never taken as kept where nothing says what a call costs", async () => {
    const crew = hireCrew({ cost: null });
    const refused = await crew.in(buggy(), "run", "--fix", "--with", "codex", "--max-cost", "1");
    expect([problemPaths(refused), crew.calls()]).toEqual([["--max-cost"], []]);
    const { json } = await crew.loop(buggy(), "--max-cost", "1");
    expect([json.outcome, json.next, crew.roles()]).toEqual([
      "max_cost",
      "review-report run --with claude --quick --fix",
      ["all_lenses"],
    ]);
    const commands = buggy({
      settings: { reviewers: { lenses: crew.argv, verifier: crew.argv, repair: crew.argv } },
    });
    const blind = await crew.in(commands, "run", "--fix", "--quick", "--max-cost", "1");
    expect([blind.json.outcome, crew.roles()]).toEqual(["max_cost", REVIEW]);
  });
});

test("under rules, it mends what it can and leaves the signature or the approval to a person", async () => {
  const rules = [ALL, { paths: ["src/"], approvals: 1 }];
  const repo = ruled(rules, { ...TESTS, ...ON_LEDGER }, { "test.sh": "true\n" });
  repo.commit({ "src/limit.js": "BUG_one\n" });
  const crew = hireCrew({ 1: limit("five") });
  for (const [flags, next] of [
    [[], "run"],
    [["--sign", keyOf("ci")], "approve"],
  ]) {
    const { code, json } = await crew.loop(repo.copy(), ...flags);
    expect([code, json.outcome, json.fixes.length, json.next]).toEqual([
      1,
      "needs_person",
      1,
      expect.stringMatching(`^review-report ${next} .*--sign KEY`),
    ]);
  }
});

test("a goal that reviews uncommitted work gets no fix until that is committed", async () => {
  const [repo, crew] = [buggy({ settings: ON_LEDGER }), hireCrew({ 1: limit("five") })];
  await crew.in(repo.put({ "src/more.js": "more\n" }), "run", "--with", "claude", "--quick", "--worktree");
  const { json } = await crew.loop(repo);
  expect([json.outcome, json.reason, crew.roles()]).toEqual([
    "needs_person",
    expect.stringContaining("uncommitted"),
    REVIEW,
  ]);
  repo.commit();
  expect((await crew.follow(repo, json.next)).json.outcome).toBe("passed");
});

test("reviewers.repair outranks --with, gets the blockers as JSON, and need print nothing", async () => {
  const script = new Repo(scratch())
    .put({ fix: `grep -q '"blockers":.{"id":"limit"' && ${limit("five")}` })
    .path("fix");
  const repo = await blocked(["limit"], {
    settings: { ...ON_LEDGER, reviewers: { repair: ["sh", script] } },
  });
  const crew = hireCrew();
  const { json } = await crew.loop(repo);
  expect([json.outcome, json.fixes[0].summary, crew.roles()]).toEqual(["passed", null, REVIEW]);
});

test("what would stop it halfway is refused before any call", async () => {
  const crew = hireCrew({ 1: limit("five") });
  const repo = buggy();
  for (const flags of [
    ["--worktree"],
    ["--file", "SPEC.md"],
    ["--preview"],
    ["--dry-run"],
    ["--max-cost", "0"],
    ["--test", "a && b"],
    ["--test", ""],
    ["--test", "CI=1 true"],
  ])
    expect(problemPaths(await crew.loop(repo, ...flags))).toEqual([flags[0]]);
  expect(problemPaths(await crew.loop(repo, "--test", "./absent.sh", "--test", "absent"))).toEqual([
    "tests",
    "tests",
  ]);
  expect(problemPaths(await crew.in(repo, "run", "--max-cost", "1"))).toEqual(["--max-cost"]);
  for (const [reviewers, lacking] of [
    [{ lenses: "claude" }, "verifier"],
    [{ lenses: crew.argv, verifier: crew.argv }, "repair"],
  ])
    expect(problemPaths(await crew.in(buggy({ settings: { reviewers } }), "run", "--fix"))).toEqual([
      `reviewers.${lacking}`,
    ]);
  const own = repo.copy();
  own.commit({ ".review-report.json": JSON.stringify({ reviewers: { repair: crew.argv } }) });
  expect((await crew.loop(own)).json.error.hint).toContain("--trust-branch");
  repo.git("switch", "-q", "--detach");
  expect((await crew.loop(repo)).json.error.code).toBe("wrong_state");

  const untested = Repo.withChange();
  untested.commit({ "src/limit.js": "BUG_one\n" });
  const { hint } = (await crew.loop(untested)).json.error;
  expect(crew.calls()).toEqual([]);
  const { json } = await crew.follow(
    untested,
    /`(.*?)`/.exec(hint)[1].replace("COMMAND", "'grep -q five src/limit.js'"),
  );
  expect(json.fixes).toMatchObject([{ tests: ["grep -q five src/limit.js"] }]);
});
