// A review costs what the change costs, and no answer is paid for twice.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, test, vi } from "vitest";
import { asPrinted, FILE, statuses } from "../../support/delivery.js";
import { CLI, cli, DECISION, finding, problemPaths, Repo, result } from "../../support/repo.js";
import { BUSY_LENSES, failures, hire, staffed, WITH_SKILL } from "../../support/stand-ins.js";

const READERS = [...BUSY_LENSES, "advisory"].sort();
const AGENT = { lenses: "claude", verifier: "claude", advisory: undefined };
const BLOCKS = { spec: { answer: { findings: [finding({ id: "six" })] } } };
const lines = (name, count) =>
  Array.from({ length: count }, (_, at) => `const ${name}${at} = ${at};\n`).join("");
const printedIn = (hint) => /`review-report (.+?)`/.exec(hint)[1].split(" ");

test("roles with nothing to judge are not called, and the report says so", async () => {
  const { repo, run, calls } = staffed({}, AGENT, { ".claude/skills/review-report/SKILL.md": "Ours.\n" });
  const { json } = await run();
  expect([calls(), json.not_called]).toEqual([READERS, ["skill_adherence", "verifier"]]);
  expect(repo.record(json.report_path).page).toMatch(
    /Skill adherence needs no call.*The verifier needs no call/,
  );
  expect((await repo.run("check")).json).toMatchObject({ ok: true, records: [{ origin: "run" }] });
});

test.each([
  ["a skill", WITH_SKILL, {}, {}],
  ["a skill that the change deletes", WITH_SKILL, { [Object.keys(WITH_SKILL)[0]]: null }, {}],
  ["a rule that names one", { "AGENTS.md": "Use the logging skill.\n" }, {}, {}],
  ["a command of its own", {}, {}, null],
])("skill adherence is called for %s", async (_what, files, change, reviewers) => {
  const own = hire();
  const staff = staffed({}, reviewers ?? { skill_adherence: own.argv }, files);
  staff.repo.commit({ "a.js": "1\n", ...change });
  expect((await staff.run()).json.not_called).toEqual(["verifier"]);
  expect((reviewers ? staff : own).calls()).toContain("skill_adherence");
});

test("a small later change takes one call, which reads what is new and has the rest at hand", async () => {
  const { repo, run, calls, request } = staffed({}, AGENT);
  repo.commit({ "a.js": lines("a", 2000), "logo.png": Buffer.from([1, 0, 2]) });
  const first = (await run()).json;
  calls();
  repo.commit({ "a.js": lines("a", 2000).replace("a7 = 7", "a7 = 8") });
  const { json } = await run();
  const { patch, seen, whole_patch_file, bytes } = request("all_lenses");
  expect([calls(), bytes < 20_000, patch.includes("a7 = 8"), patch.includes("a1999")]).toEqual([
    ["all_lenses"],
    true,
    true,
    false,
  ]);
  expect(seen[whole_patch_file]).toContain("2000 + const a1999");
  const { annex, page } = repo.record(json.report_path);
  expect([annex.read_since, page]).toEqual([
    first.report_sha256,
    expect.stringContaining("One call covered all five questions."),
  ]);
  expect(await statuses(repo)).toEqual({
    ok: true,
    [FILE]: "reviewed",
    "a.js": "reviewed",
    "logo.png": "unseen",
  });

  repo.commit({ "b.js": lines("b", 101) });
  await run();
  expect([calls(), request("spec").patch.match(/^### .*/gm)]).toEqual([
    READERS,
    ["### b.js", "### logo.png"],
  ]);
});

test("the verifier is called for an open finding, though nothing new is raised", async () => {
  const { repo, run, calls, plan } = staffed(BLOCKS, AGENT);
  await run();
  calls();
  plan({});
  repo.commit({ [FILE]: "export const tries = 5;\n" });
  expect((await run()).json.findings).toMatchObject([{ id: "six", state: "fixed" }]);
  expect(calls()).toEqual(["all_lenses", "verifier"]);
});

test.each([
  ["a result that was handed in", ({ repo }) => repo.retain(result(), "--goal", "g"), {}, []],
  ["a change of the rules", ({ run }) => run(), { "SPEC.md": "Four.\n" }, []],
  ["new bounds", ({ run }) => run(), {}, ["--bounds", "security"]],
  ["--whole", ({ run }) => run(), {}, ["--whole"]],
])("the whole change is read again after %s", async (_what, first, files, flags) => {
  const staff = staffed({}, AGENT);
  await first(staff);
  staff.calls();
  staff.repo.commit({ "a.js": "1\n", ...files });
  const { json } = await staff.run(...flags);
  expect([json.read_since, staff.calls()]).toEqual([undefined, READERS]);
  expect(staff.request("spec").patch).toContain("tries = 6");
});

test("and after a review by commands, or one that built on a report which is withdrawn", async () => {
  const { repo, run, request, ...staff } = staffed({}, { advisory: undefined });
  const byAgent = async (name) => {
    repo.commit({ [name]: "1\n" });
    return (await staff.in(repo, "run", "--with", "claude", "--goal", "g")).json;
  };
  await run();
  expect((await byAgent("a.js")).read_since).toBeUndefined();
  repo.commit({ "b.js": "1\n" });
  await run();
  expect(request("spec")).toMatchObject({
    patch: expect.stringContaining("tries = 6"),
    patch_since_previous: expect.stringContaining("b.js"),
  });

  const other = staffed({}, AGENT);
  const first = (await other.run()).json;
  other.repo.commit({ "a.js": "1\n" });
  await other.run();
  const withdrawal = ["--withdraw", ...DECISION];
  expect((await other.repo.run("override", first.report_sha256, ...withdrawal)).json.error).toBeUndefined();
  other.repo.commit({ "b.js": "1\n" });
  expect((await other.run()).json).toMatchObject({ verdict: "clean", calls: 5 });
});

test("and when a branch beneath has come into the change", async () => {
  const { repo, run, request } = staffed({}, AGENT);
  await repo.retain(result(), "--goal", "lower");
  repo.git("switch", "-q", "-c", "upper");
  repo.commit({ "a.js": "1\n" });
  await run("--base", "feature");
  repo.commit({ "a.js": "2\n" });
  expect((await run("--base", "main")).json.read_since).toBeUndefined();
  expect(request("spec").patch).toContain("tries = 6");
});

test("--quick is one call on any change, beside a linter, and needs one reviewer for all lenses", async () => {
  const staff = staffed(
    { all_lenses: { answer: { findings: [finding({ lens: "simplify" })] } } },
    { lenses: "claude" },
  );
  const { json } = await staff.run("--quick");
  expect([staff.calls(), json.findings[0].lens]).toEqual([
    ["advisory", "all_lenses", "verifier"],
    "simplify",
  ]);
  const mixed = staffed({}, { spec: "codex" });
  const refused = await mixed.run("--quick");
  expect(problemPaths(refused)).toEqual(["--quick"]);
  expect((await mixed.in(mixed.repo, ...printedIn(refused.json.error.hint))).code).toBe(0);
});

test.each([
  ["an agent", AGENT],
  ["a command", { advisory: undefined }],
])(
  "a large change goes to %s in parts, every line to every lens, and is one review",
  async (_who, reviewers) => {
    const staff = staffed(BLOCKS, { ...reviewers, max_request_bytes: 90_000 });
    const files = { "a.js": lines("a", 900), "b.js": lines("b", 900), "huge.js": lines("h", 3000) };
    staff.repo.commit(files);
    const { json } = await staff.run();
    for (const role of BUSY_LENSES) {
      const requests = staff.requests(role);
      const shown = requests.flatMap(({ patch }) => patch.match(/(?<=\+.*)const \w+ = \d+;\n/g) ?? []);
      expect(shown.sort()).toEqual(
        [...Object.values(files).join("").match(/.*\n/g), "const tries = 6;\n"].sort(),
      );
      expect(requests.every(({ bytes, part }) => bytes < 65_000 && part.of === requests.length)).toBe(true);
    }
    expect(staff.requests("verifier")).toMatchObject([
      { candidates: [{ id: "six" }], patch: expect.stringContaining("tries = 6") },
    ]);
    expect(json).toMatchObject({ review_ordinal: 1, not_shown: [], findings: [{ id: "six" }] });
    expect(staff.repo.record(json.report_path).page).toMatch(/read in \d+ parts/);
  },
);

test("--jobs limits the calls at once, and a rate limit makes the run back off and go on", async () => {
  const plan = (alone) => Object.fromEntries(BUSY_LENSES.map((role) => [role, { alone }]));
  const busy = staffed(plan("The line is busy; see limit.js:429"), { advisory: undefined });
  expect(problemPaths(await busy.run("--jobs", "0"))).toEqual(["--jobs"]);
  expect([(await busy.run("--jobs", "1")).code, busy.calls().length]).toEqual([0, 4]);

  const limited = staffed(
    { spec: { first: { exit: 1, stderr: "API error 429", once: true } } },
    { advisory: undefined },
  );
  const { json, stderr } = await limited.run();
  expect([json.verdict, stderr]).toEqual(["clean", expect.stringContaining("spec: met a rate limit")]);

  const talker = staffed({ spec: { answer: { could_not_review: "It gives 429, too many requests." } } });
  expect(Object.keys(failures(await talker.run()))).toEqual(["spec"]);
  expect(talker.calls().filter((role) => role === "spec")).toHaveLength(1);
});

test("--dry-run gives each call's true size, and starts and writes nothing", async () => {
  const { repo, run, calls, request } = staffed({}, AGENT);
  const before = repo.fingerprint();
  const { json } = await run("--dry-run");
  expect([calls(), repo.fingerprint()]).toEqual([[], before]);
  await run();
  expect(json.calls.map(({ role, bytes }) => [role, bytes]).sort()).toEqual(
    READERS.map((role) => [role, request(role).bytes]),
  );
  expect((await run("--dry-run")).json).toMatchObject({ calls: [], bytes: 0 });
});

test("past the stated size a run asks first, or needs --yes where nobody can answer", async () => {
  const { repo, run, calls, env, ...staff } = staffed({}, { ...AGENT, confirm_above_bytes: 1000 });
  const refused = await run();
  expect([refused.code, calls(), (await repo.status("--goal", "g")).state]).toEqual([2, [], "review_due"]);
  const ask = (input) => cli(repo.dir, ["run", "--preview"], { env, input, terminal: {} });
  expect([(await ask("\n")).code, (await ask("")).code, calls()]).toEqual([2, 2, []]);
  expect(await ask("y\n")).toMatchObject({ code: 0, stderr: expect.stringContaining("takes 5 calls") });
  repo.commit({ "a.js": "1\n" });
  expect((await staff.in(repo, ...printedIn(refused.json.error.hint))).json.verdict).toBe("clean");
});

test("a preview of uncommitted work records nothing, and the run after its commit pays nothing", async () => {
  const staff = hire(BLOCKS);
  const repo = Repo.withChange().put({ "a.js": lines("a", 9000) });
  const refs = repo.git("for-each-ref");
  const { json } = await staff.in(
    repo,
    "run",
    "--with",
    "claude",
    "--worktree",
    "--preview",
    "--about",
    "Why.",
  );
  expect(json).toMatchObject({ verdict: "blocked", findings: [{ id: "six", state: "open" }], calls: 11 });
  expect([
    repo.git("for-each-ref"),
    repo.git("status", "--porcelain"),
    (await repo.run("status")).json.goal,
  ]).toEqual([refs, "?? a.js", undefined]);
  staff.calls();
  repo.commit({}, "Add the constants, ".repeat(300));
  const recorded = (await staff.in(repo, "run", "--with", "claude")).json;
  expect([recorded.verdict, recorded.calls, staff.calls()]).toEqual(["blocked", 0, []]);
  expect(repo.record(recorded.report_path).text).not.toContain("Why.");
  expect((await staff.in(repo, "run", "--with", "claude", "--preview")).json).toMatchObject({
    verdict: "blocked",
    calls: 0,
  });
});

test("what a preview raised is still weighed when the review is asked for in another way", async () => {
  const { repo, run, plan, env } = staffed(BLOCKS, AGENT);
  const { next } = (await run("--preview")).json;
  plan({});
  expect((await run("--preview", "--quick", "--about", "It is fine.")).json.verdict).toBe("blocked");
  expect((await cli(repo.dir, next.split(" ").slice(1), { env })).stdout).toContain("Blocked: review 1 of 3");
  const undecided = await staffed(BLOCKS, { verifier: undefined }).run("--preview");
  expect(undecided.json).toMatchObject({ passes: false, undecided: [{ id: "six" }] });
});

test("a second run of the same review waits for the first, and pays nothing", async () => {
  const { repo, run, calls, request, signal } = staffed({ spec: { after: "go" } }, { advisory: undefined });
  const first = run();
  await vi.waitFor(() => request("spec"), 120_000);
  const second = spawn(process.execPath, [CLI, "run"], { cwd: repo.dir });
  expect(String((await once(second.stderr, "data"))[0])).toContain(
    "Waiting for another `run` of this review",
  );
  signal("go");
  expect(String((await once(second.stdout, "data"))[0])).toContain(
    "review 1 of 3 found nothing. It was saved before",
  );
  expect([(await first).code, calls()]).toEqual([0, BUSY_LENSES.toSorted()]);
});

async function runWhile(work) {
  const staff = staffed({ spec: { ...BLOCKS.spec, after: "done" } }, AGENT);
  const running = staff.run();
  await vi.waitFor(() => staff.request("spec"), 120_000);
  work(staff.repo);
  staff.signal("done");
  return { ...staff, outcome: await running };
}

test("a commit during a run loses no answer: the report is of what was read, and what is new is not covered", async () => {
  const { repo, outcome, run, plan, request } = await runWhile((during) =>
    during.commit({ "b.js": "new\n" }),
  );
  expect(outcome.json).toMatchObject({
    verdict: "blocked",
    warnings: [expect.stringContaining("changed while the reviewers worked")],
  });
  expect(await statuses(repo)).toEqual({ ok: false, [FILE]: "blocked", "b.js": "unreviewed" });
  await asPrinted(repo, outcome.json.next);
  plan({});
  await run();
  expect(request("all_lenses")).toMatchObject({
    open_findings: [{ id: "six" }],
    patch: expect.not.stringContaining("tries"),
  });
  expect((await repo.run("audit")).code).toBe(0);
});

test("after a switch of branch the report goes to the branch that was read, and the other is left alone", async () => {
  const { repo, outcome } = await runWhile((during) => during.git("switch", "-q", "main"));
  expect(outcome.json).toMatchObject({
    verified_ref: "refs/heads/feature",
    findings: [{ id: "six", state: "open" }],
  });
  expect([repo.git("status", "--porcelain"), repo.has("reports")]).toEqual(["", false]);
  expect(outcome.json.next).toBe("git switch feature && review-report status --goal g");
  repo.git("switch", "-q", "feature");
  expect((await statuses(repo))[FILE]).toBe("blocked");
});

test("a report that cannot be committed yet still shows its findings, and is finished with no further call", async () => {
  const { repo, outcome, run, calls } = await runWhile((during) =>
    during.git("-c", "sequence.editor=echo break >>", "rebase", "-q", "-i", "main"),
  );
  expect(failures(outcome)[`${FILE}:1`]).toContain("A sixth try gets through.");
  repo.git("rebase", "--continue");
  calls();
  expect([(await run()).json.verdict, calls()]).toEqual(["blocked", []]);
});

test("a branch that is renamed during a run gets its report, and one that is deleted is not brought back", async () => {
  const renamed = await runWhile((during) => during.git("branch", "-m", "better"));
  expect(renamed.outcome.json).toMatchObject({ verified_ref: "refs/heads/better", warnings: [] });
  expect(renamed.repo.git("branch", "--list", "feature")).toBe("");

  const { repo, outcome, calls, ...staff } = await runWhile((during) => {
    during.git("switch", "-q", "main");
    during.git("branch", "-D", "feature");
  });
  expect([outcome.code, problemPaths(outcome), repo.git("branch", "--list", "feature")]).toEqual([
    4,
    [`${FILE}:1`],
    "",
  ]);
  const [back, again] = /`git (.+) && review-report (.+)`/.exec(outcome.json.error.hint).slice(1);
  calls();
  repo.git(...back.split(" "));
  expect([(await staff.in(repo, ...again.split(" "))).json.verdict, calls()]).toEqual(["blocked", []]);
});

test("no call starts once a quota is used up", async () => {
  const { run, calls } = staffed({ standards: { exit: 1, stderr: "429 insufficient_quota" } });
  expect([(await run("--jobs", "1")).code, calls()]).toEqual([5, ["standards"]]);
});

test("content that has its report says which flags had no effect, and that an edit is not committed", async () => {
  const { repo, run } = staffed({}, AGENT);
  await run("--quick");
  repo.put({ [FILE]: "mended\n" });
  expect((await run("--about", "Limits")).json.warnings).toEqual([
    expect.stringContaining("--about had no effect"),
    expect.stringContaining("Only uncommitted work"),
  ]);
});
