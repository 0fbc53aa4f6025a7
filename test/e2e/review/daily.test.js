// Ordinary work, with no goal, base or agent to name.
import { describe, expect, test } from "vitest";
import { asPrinted, BLOCKER, FILE, PERSON, review, squash, statuses } from "../../support/delivery.js";
import { cli, finding, Repo, result, signWithNewKey } from "../../support/repo.js";
import { hire } from "../../support/stand-ins.js";

const lines = (changes = {}) =>
  `${Array.from({ length: 30 }, (_, at) => changes[at + 1] ?? `line ${at + 1}`).join("\n")}\n`;
const RAISES = { spec: { answer: { findings: [finding({ location: `${FILE}:3`, lens: undefined })] } } };
const PLACES = [
  ["on the branch", {}],
  ["on a ledger branch", { ref: "ledger" }],
];

function project(settings = {}) {
  const repo = Repo.init();
  repo.commit({ [FILE]: lines(), "SPEC.md": "Five.\n", ".review-report.json": JSON.stringify(settings) });
  return repo;
}

let serial = 0;
const edit = (repo, files) => repo.commit(files, `Work ${++serial}`);

/** Commits the files, and reviews them as whoever names nothing does. Gives what `freeze` said. */
async function work(repo, files, findings = [], ...flags) {
  if (files) edit(repo, files);
  const { json: frozen } = await repo.run("freeze", ...flags);
  expect(frozen.error).toBeUndefined();
  await repo.retain(result(findings, { summary: `Of ${frozen.snapshot_hash}.` }));
  return frozen;
}

test.each([
  ["squashed", (repo, branch) => squash(repo, branch)],
  [
    "merged",
    (repo, branch) => [repo.git("switch", "-q", "main"), repo.git("merge", "-q", "--no-edit", branch)],
  ],
])("a day of work takes init, run and check, and is proved once it is %s", async (_how, merge) => {
  const [repo, staff] = [Repo.init(), hire()];
  repo.commit({ [FILE]: lines(), "SPEC.md": "Five.\n" });
  const origin = repo.publish();
  const does = async (...args) => {
    const { code, json } = await staff.in(repo, ...args);
    expect([code, json.error]).toEqual([0, undefined]);
    return json;
  };
  const passes = async () =>
    expect(await does("check")).toMatchObject({ ok: true, next: null, warnings: [] });
  const onMain = (files) => {
    repo.git("switch", "-q", "main");
    edit(repo, files);
    repo.git("push", "-q", "origin", "main");
  };
  await does("init", "--with", "claude");
  onMain();
  const start = repo.head();

  repo.git("switch", "-q", "-c", "first");
  repo.put({ [FILE]: lines({ 3: "bug" }) });
  staff.plan(RAISES);
  const blocked = await does("run", "--worktree");
  expect(blocked).toMatchObject({ verdict: "blocked", fix_first: true });
  staff.plan({});
  edit(repo, { [FILE]: lines({ 3: "fixed" }) });
  expect(await does("run")).toMatchObject({ goal: blocked.goal, review_ordinal: 2, passes: true });
  await passes();

  repo.put({ [FILE]: lines({ 3: "fixed", 4: "amended" }) }).git("commit", "-qa", "--amend", "--no-edit");
  expect(await does("run")).toMatchObject({ review_ordinal: 1, calls: 1, read_since: expect.any(String) });
  onMain({ [FILE]: lines({ 28: "theirs" }) });
  const theirs = repo.head();
  repo.git("rebase", "-q", "main", "first");
  expect(await does("run")).toMatchObject({ reused: true, calls: 0 });
  await passes();

  const first = { 3: "fixed", 4: "amended", 28: "theirs" };
  repo.git("switch", "-q", "-c", "second");
  edit(repo, { "src/second.js": "second\n" });
  expect(await does("run")).toMatchObject({ goal: expect.stringMatching(/^second-/), review_ordinal: 1 });
  expect(staff.request("spec").files).toEqual(["src/second.js"]);
  await passes();

  repo.git("switch", "-q", "first");
  edit(repo, { [FILE]: lines({ ...first, 10: "nit" }) });
  expect(await does("run")).toMatchObject({ goal: expect.stringMatching(/^first-/), calls: 1 });
  await passes();
  expect(repo.git("log", "--format=%s", "main..first", "main..second")).not.toContain("review");

  const lower = repo.head();
  repo.git("rebase", "-q", "first", "second");
  repo.git("push", "-q", "origin", "first", "second");
  merge(repo, "first");
  repo.git("push", "-q", "origin", "main");
  repo.git("rebase", "-q", "--onto", "main", lower, "second");
  expect(await does("run")).toMatchObject({ reused: true });
  await passes();
  merge(repo, "second");
  repo.git("push", "-q", "origin", "main", ":first", ":second");

  const auditor = origin.clone();
  expect((await auditor.run("coverage", "--since", theirs)).json.ok).toBe(true);
  expect((await auditor.run("coverage", "--since", start)).json.totals.gap).toBe(1);
  expect((await auditor.run("audit")).json.problems).toEqual([]);
});

describe.each(PLACES)("with records %s", (_where, settings) => {
  async function onFeature(findings) {
    const repo = project(settings);
    repo.git("switch", "-q", "-c", "lower");
    return { repo, lower: await work(repo, { [FILE]: lines({ 1: "lower" }) }, findings) };
  }

  test("work after a pass is a follow-up, however often, and a named goal still stops at three", async () => {
    const { repo, lower } = await onFeature();
    let last = lower;
    for (const round of [2, 3, 4, 5]) {
      edit(repo, { [FILE]: lines({ 1: `round ${round}` }) });
      expect((await repo.status()).next).toContain("--follow-up");
      const frozen = await work(repo);
      expect([frozen.review_ordinal, frozen.supersedes]).toEqual([1, [last.goal]]);
      last = frozen;
    }
    expect((await statuses(repo)).ok).toBe(true);
    for (const round of [6, 7]) await review(repo, { [FILE]: `${round}\n` }, [], { goal: last.goal });
    edit(repo, { [FILE]: "8\n" });
    expect((await repo.run("freeze", "--goal", last.goal)).code).toBe(3);
  });

  test("an old result does not land on new work by way of a follow-up", async () => {
    const { repo } = await onFeature();
    edit(repo, { [FILE]: "new\n" });
    const { code, json } = await repo.write(result());
    expect([code, /`(.*?)`/.exec(json.error.hint)[1]]).toEqual([4, "review-report freeze"]);
  });

  test("nothing resets a goal that is blocked", async () => {
    const { repo, lower } = await onFeature([BLOCKER]);
    for (const round of [2, 3])
      expect(await work(repo, { [FILE]: lines({ 1: `bad ${round}` }) }, [BLOCKER])).toMatchObject({
        goal: lower.goal,
        review_ordinal: round,
      });
    edit(repo, { [FILE]: lines({ 1: "bad 4" }) });
    for (const move of [[], ["branch", "-m", "renamed"], ["switch", "-q", "-c", "copy"]]) {
      if (move.length > 0) repo.git(...move);
      expect((await repo.run("freeze")).code).toBe(3);
    }
    await work(repo, { [FILE]: lines({ 1: "bad 5" }) });
    expect((await statuses(repo)).ok).toBe(false);
  });

  test("each branch of a stack keeps its own goal and base, in another clone too", async () => {
    const { repo, lower } = await onFeature([BLOCKER]);
    repo.git("switch", "-q", "-c", "upper");
    expect((await repo.status()).goal).toBe(lower.goal);
    const upper = await work(repo, { [FILE]: lines({ 1: "lower", 20: "upper" }) });
    expect([upper.target.actual_base_ref, upper.review_ordinal]).toEqual(["lower", 1]);
    expect(upper.warnings.join()).toContain("cut from lower");
    expect((await repo.run("check")).json).toMatchObject({
      ok: false,
      next: expect.stringContaining(lower.goal),
    });

    repo.git("switch", "-q", "lower");
    const fixed = await work(repo, { [FILE]: lines({ 1: "fixed" }) });
    expect([fixed.goal, fixed.target.actual_base_ref, fixed.review_ordinal]).toEqual([lower.goal, "main", 2]);
    const clone = repo.clone("-b", "lower");
    clone.git("remote", "set-head", "origin", "main");
    clone.git("switch", "-q", "--detach");
    clone.git("branch", "-D", "lower");
    edit(clone, { "third.js": "third\n" });
    clone.git("switch", "-q", "-c", "third");
    expect((await clone.run("freeze")).json).toMatchObject({ files: ["third.js"], review_ordinal: 1 });
  });

  test("a branch that is cut from an unreviewed one is reviewed alone, and `check` then asks for the rest", async () => {
    const repo = project(settings);
    repo.git("switch", "-q", "-c", "lower");
    edit(repo, { "lower.js": "lower\n" });
    repo.git("switch", "-q", "-c", "upper");
    edit(repo, { "upper.js": "upper\n" });
    expect((await repo.run("check")).json.next).toBe("review-report freeze");
    expect((await work(repo)).files).toEqual(["upper.js"]);
    const { ok, next } = (await repo.run("check")).json;
    await asPrinted(repo, next);
    await repo.retain(result());
    expect([ok, (await statuses(repo)).ok]).toEqual([false, true]);
  });

  test("each hotfix of a release branch has its own goal, and that branch as its base", async () => {
    const repo = project(settings);
    repo.git("switch", "-q", "-c", "release/1.0");
    edit(repo, { VERSION: "1.0\n" });
    const goals = new Set();
    for (const name of ["one", "two"]) {
      repo.git("switch", "-q", "-c", name);
      const { goal, files } = await work(repo, { [FILE]: lines({ 1: name }) });
      expect([files, (await repo.run("check")).json.base, (await statuses(repo)).ok]).toEqual([
        [FILE],
        "release/1.0",
        true,
      ]);
      goals.add(goal);
      repo.git("switch", "-q", "release/1.0");
      repo.git("merge", "-q", "--squash", name);
      edit(repo);
      repo.git("branch", "-D", name);
    }
    expect(goals.size).toBe(2);
  });

  test("a second reviewer adds a blocker to what passed, also after three reviews, and no third takes it away", async () => {
    const { repo, lower } = await onFeature();
    const second = await repo.retain(result([BLOCKER]));
    expect([second.review_ordinal, (await statuses(repo))[FILE]]).toEqual([2, "blocked"]);
    for (const kinder of [result(), result([finding({ return_route: "debt_follow_up" })])])
      expect((await repo.write(kinder)).code).toBe(7);

    expect((await work(repo, { [FILE]: lines({ 1: "fixed" }) })).review_ordinal).toBe(3);
    const another = result([finding({ id: "another" })]);
    expect((await repo.write(another, "--goal", lower.goal)).code).toBe(3);
    expect([(await repo.retain(another)).review_ordinal, (await statuses(repo))[FILE]]).toEqual([
      1,
      "blocked",
    ]);
  });

  describe.each([
    ["a remote", (repo) => repo.publish()],
    ["no remote", () => {}],
  ])("on the default branch, with %s", (_name, setUp) => {
    test("the change is what has not been pushed or reviewed", async () => {
      const repo = project(settings);
      setUp(repo);
      edit(repo, { "a.js": "a\n" });
      edit(repo, { "b.js": "b\n" });
      expect((await statuses(repo)).ok).toBe(false);
      const first = await work(repo);
      expect([first.files, await statuses(repo)]).toEqual([
        ["a.js", "b.js"],
        { ok: true, "a.js": "reviewed", "b.js": "reviewed" },
      ]);
      expect(await repo.status()).toMatchObject({ goal: first.goal, mergeable: true });
      repo.put({ "c.js": "c\n" });
      expect((await work(repo, null, [], "--worktree")).files).toEqual(["c.js"]);
      edit(repo);
      edit(repo, { "a.js": "more\n" });
      expect((await work(repo)).files).toEqual(["a.js"]);
      const { commits } = (await repo.run("check", "--each", "--base", first.target.fixed_point_sha)).json;
      expect(commits.filter(({ ok, late }) => !ok || late)).toEqual([]);
    });

    test("going back to a text that once passed is new work", async () => {
      const repo = project(settings);
      setUp(repo);
      await work(repo, { "a.js": "first\n" });
      await work(repo, { "a.js": "second\n" });
      edit(repo, { "b.js": "b\n" });
      edit(repo, { "a.js": "first\n" });
      expect((await work(repo)).files).toEqual(["a.js", "b.js"]);
    });

    test("a blocker stays in sight through a push and later work, until it is fixed", async () => {
      const repo = project(settings);
      const origin = setUp(repo);
      const { goal } = await work(repo, { [FILE]: lines({ 1: "bad" }) }, [BLOCKER]);
      if (origin) repo.git("push", "-q");
      expect(await repo.status()).toMatchObject({ goal, mergeable: false, fix_first: true });
      await review(repo, { "b.js": "b\n" }, [], { goal: "other", base: "HEAD~" });
      expect((await statuses(repo))[FILE]).toBe("blocked");
      expect(await repo.status()).toMatchObject({
        goal,
        mergeable: false,
        open_findings: [{ id: BLOCKER.id }],
      });
      expect((await repo.run("check")).json.next).toBe(`review-report freeze --goal ${goal}`);
      expect(await work(repo, { [FILE]: lines({ 1: "good" }) })).toMatchObject({ goal, review_ordinal: 2 });
      expect((await statuses(repo)).ok).toBe(true);
    });
  });

  test.each([
    ["passed", []],
    ["was blocked", [BLOCKER]],
  ])("`--worktree` ends once the work that %s is committed", async (_how, findings) => {
    const repo = project(settings);
    repo.git("switch", "-q", "-c", "feature");
    repo.put({ [FILE]: lines({ 1: "new" }), "b.js": "b\n" });
    await work(repo, null, findings, "--worktree");
    repo.git("commit", "-qam", "A part");
    expect((await repo.status()).changed_since_review).toEqual([]);
    edit(repo, { [FILE]: lines({ 1: "newer" }) });
    repo.put({ "private.txt": "mine\n" });
    expect((await work(repo)).files).toEqual(["b.js", FILE]);
  });

  describe("a stack that shares a file, with a nit on the lower branch", () => {
    async function stack(text = lines) {
      const repo = project(settings);
      edit(repo, { [FILE]: text() });
      const origin = repo.publish();
      await repo.run("hooks", "install");
      repo.git("switch", "-q", "-c", "lower");
      await work(repo, { [FILE]: text({ 3: "lower" }) });
      repo.git("switch", "-q", "-c", "upper");
      await work(repo, { [FILE]: text({ 3: "lower", 20: "upper" }) });
      return { repo, origin };
    }

    /** Squashes both, with `upper` as the upper branch's text, and asks a plain clone. */
    async function isProved({ repo, origin }, nit, upper) {
      repo.git("switch", "-q", "lower");
      await work(repo, { [FILE]: nit });
      squash(repo, "lower");
      repo.git("merge", "-q", "--squash", "-Xours", "upper");
      edit(repo, { [FILE]: upper });
      repo.git("push", "-q", "origin", "main");
      origin.git("update-ref", "-d", "refs/heads/lower");
      origin.git("update-ref", "-d", "refs/heads/upper");
      const { json } = await origin.clone("--no-local").run("coverage", "--since", "HEAD~2");
      expect(json.warnings.join()).not.toContain("plain clone");
      return json.ok;
    }

    const NIT = { 3: "lower, reworded", 18: "nearby" };
    const REPEATING = (changes = {}) =>
      lines({ 9: "{", 10: "x", 11: "}", 19: "{", 20: "x", 21: "}", ...changes });
    test.each([
      ["is proved once both branches are gone", lines, { 20: "upper" }, true],
      ["is proved where the lines around the edit occur twice", REPEATING, { 20: "upper" }, true],
      ["is not if more than the edit lands", lines, { 20: "upper", 25: "more" }, false],
      ["is not if the edit lands between the same lines elsewhere", REPEATING, { 10: "upper" }, false],
    ])("%s", async (_what, text, landed, ok) => {
      const team = await stack(text);
      team.repo.git("push", "-q", "origin", "lower", "upper");
      const nit = text === lines ? NIT : { 3: NIT[3] };
      expect(await isProved(team, text(nit), text({ ...nit, ...landed }))).toBe(ok);
    });

    test("is proved when only the merged work is ever pushed", async () => {
      const nit = { 3: "lower", 10: "nit" };
      expect(await isProved(await stack(), lines(nit), lines({ ...nit, 20: "upper" }))).toBe(true);
    });
  });

  test("a stray freeze blocks nothing, and can be dropped", async () => {
    const { repo, lower } = await onFeature([BLOCKER]);
    edit(repo, { "b.js": "b\n" });
    await repo.run("freeze", "--goal", "stray", "--scope", "b.js");
    await repo.run("freeze", "--goal", "old", "--base", "main", "--head", "HEAD", "--scope", "b.js");
    expect((await repo.status()).goal).toBe(lower.goal);
    expect((await work(repo, { [FILE]: lines({ 1: "fixed" }) })).goal).toBe(lower.goal);
    expect((await repo.run("freeze", "--drop", "--goal", "old")).json.dropped).toEqual(["old"]);
    expect((await repo.run("freeze", "--drop")).json.dropped).toEqual(["stray"]);
    expect([repo.gitFiles(/runs\/.*json$/), (await repo.run("freeze", "--drop")).json.dropped]).toEqual([
      [],
      [],
    ]);
  });

  test("`next` asks for the fix, and for a person once a review is asked for with nothing changed", async () => {
    const { repo, lower } = await onFeature([BLOCKER]);
    const again = { next: `review-report freeze --goal ${lower.goal}`, next_by: "agent" };
    for (const command of ["status", "check"])
      expect((await repo.run(command)).json).toMatchObject({ ...again, fix_first: true });
    expect((await repo.run("freeze")).json).toMatchObject({
      next: expect.stringContaining("findings dismiss"),
      next_by: "person",
    });
    await repo.run("fix", "start");
    edit(repo, { [FILE]: lines({ 1: "fixed" }) });
    const { next, fix_first } = await repo.status();
    expect([next, fix_first]).toEqual([again.next, undefined]);
  });
});

test("on the default branch with nothing to go by, the last commit is taken, and that is said", async () => {
  const repo = Repo.init();
  for (const name of ["a.js", "b.js", "c.js"]) edit(repo, { [name]: "x\n" });
  const { files, warnings } = await work(repo);
  expect([files, warnings.join()]).toEqual([["c.js"], expect.stringContaining("only its last commit")]);
});

test("on a detached head, a goal lasts through a rewrite that leaves no reflog", async () => {
  const repo = project({ ref: "ledger" });
  repo.git("switch", "-q", "--detach");
  const { goal } = await work(repo, { [FILE]: lines({ 1: "bad" }) }, [BLOCKER]);
  repo.put({ [FILE]: lines({ 1: "good" }) }).git("commit", "-qa", "--amend", "--no-edit");
  repo.git("reflog", "expire", "--expire=now", "--all");
  expect(await work(repo)).toMatchObject({ goal, review_ordinal: 2 });
  expect((await statuses(repo)).ok).toBe(true);
});

describe("run", () => {
  async function passed(settings = { ref: "ledger" }) {
    const [repo, staff] = [project(settings), hire()];
    repo.git("switch", "-q", "-c", "feature");
    edit(repo, { [FILE]: lines({ 3: "mine", 20: "also mine" }) });
    await staff.in(repo, "run", "--with", "codex");
    staff.calls();
    return { repo, staff, run: async (...flags) => (await staff.in(repo, "run", ...flags)).json };
  }

  test("remembers the agent in this clone, and in no other", async () => {
    const { repo, staff, run } = await passed({});
    const clone = repo.clone("-b", "feature");
    clone.git("remote", "set-head", "origin", "main");
    for (const one of [repo, clone]) edit(one, { "b.js": "b\n" });
    expect((await run()).answered_by.map(({ agent }) => agent)).toEqual(["codex"]);
    expect((await staff.in(clone, "run")).code).toBe(2);
  });

  test("with another agent is a second opinion, once for each", async () => {
    const { repo, staff, run } = await passed();
    expect(await run("--with", "claude")).toMatchObject({ reused: false, passes: true });
    expect(staff.request("spec").patch).toMatch(/\+ ?also mine/);
    staff.calls();
    for (const agent of ["claude", "codex"]) expect((await run("--with", agent)).reused).toBe(true);
    expect(staff.calls()).toEqual([]);
    staff.plan(RAISES);
    const { finding_ids } = await run("--with", "gemini");
    staff.plan({});
    expect([(await run("--fresh")).verdict, (await statuses(repo))[FILE]]).toEqual(["blocked", "blocked"]);
    await repo.run("findings", "dismiss", finding_ids[0], ...PERSON);
    expect((await run("--fresh")).reused).toBe(true);
  });

  test("reads only the resolution after a conflict", async () => {
    const { repo, staff, run } = await passed();
    repo.git("switch", "-q", "main");
    edit(repo, { [FILE]: lines({ 3: "theirs", 12: "elsewhere" }) });
    repo.git("switch", "-q", "feature");
    expect(() => repo.git("merge", "main")).toThrow();
    edit(repo, { [FILE]: lines({ 3: "both", 12: "elsewhere", 20: "also mine" }) });
    expect((await run()).calls).toBe(1);
    const changed = staff.request("all_lenses").patch.match(/(?<=^ *\d+ \+ ?)\w.*/gm);
    expect([changed, (await statuses(repo)).ok]).toEqual([["both"], true]);
  });

  test("offers uncommitted work when that is all, and sends it only on a yes", async () => {
    const { repo, staff, run } = await passed();
    repo.put({ [FILE]: "edited\n" });
    expect(await run()).toMatchObject({ reused: true, next: "review-report run --worktree" });
    repo.git("switch", "-q", "--discard-changes", "-c", "new", "main");
    repo.put({ "new.js": "new\n" });
    expect((await run()).error.hint).toContain("new.js. Review it with `review-report run --worktree`");
    const answer = (input) => cli(repo.dir, ["run"], { env: staff.env, input, terminal: {} });
    expect([(await answer("n\n")).code, staff.calls()]).toEqual([2, []]);
    expect([(await answer("y\n")).code, staff.request("spec").files]).toEqual([0, ["new.js"]]);
  });

  test("takes no reviewer from the branch beneath", async () => {
    const [repo, staff] = [project(), hire()];
    repo.git("switch", "-q", "-c", "lower");
    edit(repo, { ".review-report.json": JSON.stringify({ reviewers: { lenses: staff.argv } }) });
    repo.git("switch", "-q", "-c", "upper");
    edit(repo, { "b.js": "b\n" });
    expect([(await staff.in(repo, "run")).json.error.hint, staff.calls()]).toEqual([
      expect.stringContaining("--trust-branch"),
      [],
    ]);
  });

  test.each([
    ["HEAD is detached", (repo) => repo.git("switch", "-q", "--detach")],
    ["the ref is not approved", () => ["--ref", "elsewhere"]],
    ["a merge is under way", (repo) => repo.put({ ".git/MERGE_HEAD": `${repo.head("main")}\n` })],
    [
      "an attribute would convert it",
      (repo) => edit(repo, { ".gitattributes": "reports/** filter=crypt\n" }),
    ],
    ["a file is in the way", (repo) => edit(repo, { reports: "A file.\n" })],
    ["Git has no identity", (repo) => repo.git("config", "user.name", "")],
    [
      "the key is gone",
      (repo) => [signWithNewKey(repo), repo.git("config", "user.signingkey", "/no/key")].length,
    ],
    ["the remote is gone", (repo) => [repo.git("remote", "add", "origin", "/no/remote"), "--push"].slice(1)],
  ])("pays no reviewer when the report could not be kept: %s", async (_name, spoil) => {
    const [repo, staff] = [Repo.withChange(), hire()];
    const flags = spoil(repo);
    const { code, json } = await staff.in(
      repo,
      "run",
      "--with",
      "claude",
      ...(Array.isArray(flags) ? flags : []),
    );
    expect([code > 1, json.error.hint.length > 0, staff.calls()]).toEqual([true, true, []]);
  });
});

test("in the middle of a rebase, `run` says so, and offers no half-merged files", async () => {
  const [repo, staff] = [project({ ref: "ledger" }), hire()];
  repo.git("switch", "-q", "-c", "feature");
  edit(repo, { [FILE]: lines({ 1: "ours" }) });
  repo.git("switch", "-q", "main");
  edit(repo, { [FILE]: lines({ 1: "theirs" }) });
  expect(() => repo.git("rebase", "-q", "main", "feature")).toThrow();
  const { json } = await staff.in(repo, "run", "--with", "claude");
  expect(json.error.message).toBe("Git is in the middle of a rebase.");
});

test.each(PLACES)(
  "a review of uncommitted work stays with its branch, and not its siblings, %s",
  async (_where, settings) => {
    const repo = project(settings);
    repo.git("switch", "-qc", "first");
    repo.put({ [FILE]: lines({ 3: "first" }) });
    const { goal } = await work(repo, null, [], "--worktree");
    edit(repo, {});
    repo.git("switch", "-qc", "second", "main");
    expect(await work(repo, { [FILE]: lines({ 20: "second" }) })).toMatchObject({
      goal: expect.stringMatching(/^second-/),
      supersedes: [],
    });
    repo.git("switch", "-q", "first");
    expect(await repo.status()).toMatchObject({ goal, mergeable: true });
  },
);
