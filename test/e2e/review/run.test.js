import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { CLI, finding, LENSES, PROJECT, problemPaths, Repo, result, scratch } from "../../support/repo.js";
import { BUSY_LENSES, ended, failures, staffed, WITH_SKILL } from "../../support/stand-ins.js";

const tool = (name) => join(PROJECT, "node_modules/.bin", name);

const advice = (title) => ({
  title,
  body: "Why.",
  priority: "P1",
  category: "bug",
  code_location: { file_path: "src/limit.js", line: 1 },
});

test("real analysers find planted faults, and the report has them at their lines", async () => {
  const { repo, run } = staffed(
    { spec: { compiler: tool("tsc") } },
    { standards: [tool("biome"), "lint", "--reporter=sarif"] },
  );
  repo.commit({
    "src/limit.js": "export const tries = 0;\n",
    "src/größe 1.ts": [
      "export function size(amount: number): string {",
      "  debugger;",
      "  const text: string = amount;",
      '  return amount == 1 ? "one" : text;',
      "}\n",
    ].join("\n"),
  });
  const { code, json } = await run();
  expect([code, json.verdict, json.warnings]).toEqual([0, "blocked", []]);
  const { findings } = repo.record(json.report_path).authority;
  expect(findings.map(({ lens, location, evidence }) => [location, lens, evidence]).sort()).toEqual([
    ["src/größe 1.ts:2", "standards", "lint/suspicious/noDebugger"],
    ["src/größe 1.ts:3", "spec", "TS2322"],
    ["src/größe 1.ts:4", "standards", "lint/suspicious/noDoubleEquals"],
  ]);
  expect((await repo.run("verify", json.report_path)).code).toBe(0);
});

test("six reviewers run at once in one checkout of the snapshot, and only what the verifier accepts is retained", async () => {
  // None answers until all six have started, so a run that took turns would time out.
  const plan = Object.fromEntries([...LENSES, "advisory"].map((role) => [role, { meet: 6 }]));
  const token = `ghp_${"a".repeat(36)}`;
  plan.spec.answer = { findings: [finding({ id: "six", evidence: token })], notes: "Traced the limit." };
  plan.simplify.answer = { findings: [finding({ id: "six", lens: "simplify", impact: "Mere noise." })] };
  plan.advisory.answer = { findings: [advice("Off by one"), advice("More noise")] };
  const { repo, run, calls, request } = staffed(plan, { timeout_seconds: 120 }, WITH_SKILL);
  repo.put({ "src/limit.js": "uncommitted\n" });

  const { code, json, stderr } = await run();
  expect([code, json.review_ordinal]).toEqual([0, 1]);
  expect(stderr).toMatch(/^bugs: answered after [\d.]+ s, 2 points raised$/m);
  const roles = [...LENSES, "advisory", "verifier"];
  expect(calls()).toEqual(roles.toSorted());
  const { cwd } = request("spec");
  for (const role of roles)
    expect(request(role)).toMatchObject({
      snapshot_hash: json.snapshot_hash,
      ...(role !== "advisory" && { cwd }),
    });
  expect(existsSync(cwd)).toBe(false);
  expect(request("spec")).toMatchObject({
    brief: expect.stringContaining("# Spec lens"),
    files: ["src/limit.js"],
    sources: [{ path: "SPEC.md" }],
    patch: expect.stringContaining("+export const tries = 6;"),
    answer_schema: { required: ["snapshot_hash", "findings"] },
  });

  const { authority, annex, page, text } = repo.record(json.report_path);
  expect(authority.findings.map(({ impact }) => impact)).toEqual(["Off by one", "A sixth try gets through."]);
  expect(annex.candidates.map(({ source, disposition }) => `${source} ${disposition.outcome}`)).toEqual([
    "simplify rejected",
    "spec accepted",
    "autoreview accepted",
    "autoreview rejected",
  ]);
  expect(annex.lens_notes).toEqual({ spec: "Traced the limit." });
  expect(page).toContain("Rejected: It is noise.");
  expect(text).not.toContain(token);

  expect((await run()).json).toMatchObject({ reused: true, report_sha256: json.report_sha256 });
  expect(calls()).toEqual([]);
});

test("each failing reviewer is named, no review is used, and only the rest run again", async () => {
  const { repo, run, calls, plan } = staffed(
    {
      standards: { exit: 3, stderr: "out of quota" },
      skill_adherence: { print: "" },
      architecture: { print: "Looks good to me." },
      simplify: { answer: { snapshot_hash: "0".repeat(64) } },
      advisory: { signal: "SIGKILL" },
    },
    {},
    WITH_SKILL,
  );
  const failed = await run();
  expect([failed.code, failed.json.state]).toEqual([5, "review_running"]);
  expect(failures(failed)).toEqual({
    standards: "exited with 3 (stderr: out of quota)",
    skill_adherence: "printed nothing",
    architecture: "printed no JSON object, but: Looks good to me.",
    simplify: expect.stringContaining("is about other content"),
    advisory: "was ended by SIGKILL",
  });
  expect(await repo.status("--goal", "g")).toMatchObject({ state: "review_running", review_count: 0 });
  calls();

  const claude = { print: '{"type":"result","subtype":"success","result":"ANSWER"}' };
  plan({
    standards: claude,
    advisory: { answer: { findings: [advice("A bug")] } },
    verifier: { answer: { dispositions: [] } },
  });
  expect(failures(await run())).toEqual({
    verifier: expect.stringContaining("has none for the candidate c-"),
  });
  expect(calls()).toEqual([
    "advisory",
    "architecture",
    "simplify",
    "skill_adherence",
    "standards",
    "verifier",
    "verifier",
  ]);
  expect(repo.anchors()).toEqual([]);

  plan({});
  expect((await run()).json).toMatchObject({ review_ordinal: 1, verdict: "blocked" });
  expect(calls()).toEqual(["verifier"]);
});

test("a failed run hides nothing that a finished lens raised, and the next step is to run again", async () => {
  const trace = `Error: boom\n${"    at Module._compile (node:internal/modules)\n".repeat(12)}\nNode.js v20\n`;
  const { repo, run, calls, plan } = staffed({
    spec: { answer: { findings: [finding({ id: "six" })] } },
    simplify: { exit: 1, stderr: trace },
  });
  expect((await repo.status("--goal", "g")).next).toBe("review-report run --goal g");
  expect(failures(await run())).toEqual({ simplify: "exited with 1 (stderr: Error: boom)" });
  expect((await repo.run("resume", "--goal", "g")).json.next).toBe("review-report run --goal g");
  const clean = await repo.write(result(), "--goal", "g");
  expect([clean.code, clean.json.error.problems]).toEqual([
    2,
    [{ path: "dispositions", message: expect.stringContaining("none for the candidate six") }],
  ]);

  calls();
  plan({});
  expect((await run("--fresh")).json.verdict).toBe("clean");
  expect(calls()).toContain("spec");
  repo.put({ ".git/late.json": JSON.stringify({ findings: [advice("Too late")] }) });
  expect((await run("--candidates", ".git/late.json")).json).toMatchObject({
    reused: true,
    warnings: [expect.stringContaining("does not hold 1 possible finding given now")],
  });
});

test("the checkout of a killed run is removed by the next, and a live one's is not", async () => {
  const { repo, plan, read, request } = staffed({ spec: { hang: true } }, { advisory: undefined });
  const options = { cwd: repo.dir, env: { ...process.env, TMPDIR: scratch() } };
  const first = spawn(process.execPath, [CLI, "run", "--goal", "g"], options);
  const child = await vi.waitFor(() => Number(read("child")) || expect.fail(), 60_000);
  const { cwd: checkout } = request("spec");
  const validate = () =>
    spawnSync(process.execPath, [CLI, "validate", "--goal", "g", "--isolated", "--", "true"], options).status;
  expect([validate(), existsSync(checkout)]).toEqual([0, true]);
  first.kill("SIGKILL");
  await once(first, "exit");
  process.kill(child);
  plan({});
  expect(spawnSync(process.execPath, [CLI, "run", "--goal", "g"], options).status).toBe(0);
  expect(readdirSync(options.env.TMPDIR)).toEqual([]);
});

test("a hang, a flood, a missing program and an empty analysis are failures, and no child outlives them", async () => {
  const quick = (text) => ["printf", "%s", text];
  const clean = quick('{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"t"}},"results":[]}]}');
  const { run, read } = staffed(
    { spec: { hang: true } },
    {
      standards: ["yes"],
      skill_adherence: ["./no-such-program"],
      architecture: quick('{"findings":[]}'),
      simplify: quick('{"version":"2.1.0","runs":[]}'),
      advisory: clean,
      timeout_seconds: 5,
      max_output_bytes: 1000,
    },
  );
  expect(failures(await run())).toEqual({
    standards: "wrote more than the cap of 1000 bytes",
    skill_adherence: expect.stringContaining("could not be started: there is no program"),
    architecture: expect.stringContaining("snapshot_hash is missing"),
    simplify: expect.stringContaining("nothing was analysed"),
    spec: "gave no answer within 5 seconds",
  });
  await ended(read("child"));
});

test("an interrupted run leaves no reviewer or checkout behind, and the next starts only what had not answered", async () => {
  const { repo, run, calls, plan, read, request } = staffed(
    { spec: { hang: true } },
    { advisory: undefined },
  );
  const first = spawn(process.execPath, [CLI, "run", "--goal", "g"], { cwd: repo.dir });
  let progress = "";
  first.stderr.on("data", (chunk) => {
    progress += chunk;
  });
  await vi.waitFor(
    () => expect([progress.match(/answered/g)?.length, read("child") > 0]).toEqual([3, true]),
    120_000,
  );
  first.kill("SIGINT");
  expect(await once(first, "close")).toEqual([null, "SIGINT"]);
  await ended(read("child"));
  expect(existsSync(request("spec").cwd)).toBe(false);
  calls();
  plan({});
  expect((await run()).json.verdict).toBe("clean");
  expect(calls()).toEqual(["spec"]);
});

test("an edit to the checkout voids whoever may have read it, even when undone, and the next run names the editor", async () => {
  const plan = Object.fromEntries(LENSES.map((role) => [role, { after: "edited" }]));
  const staff = staffed({ ...plan, spec: { edit: "src/limit.js" } }, { advisory: undefined });
  const shared = await staff.run();
  expect([shared.code, problemPaths(shared)]).toEqual([5, BUSY_LENSES]);
  expect(failures(await staff.run())).toEqual({
    spec: "changed the checkout (src/limit.js), so its answer is void",
  });
  staff.plan({ spec: { answer: { findings: [finding()] } }, verifier: { create: "notes.txt" } });
  expect(failures(await staff.run())).toEqual({
    verifier: "changed the checkout (notes.txt), so its answer is void",
  });
  expect(staff.repo.git("status", "--porcelain")).toBe("");
});

test("with no verifier the caller decides, and write wants a disposition for each candidate of the run", async () => {
  const { repo, run, calls } = staffed(
    {
      spec: { answer: { findings: [finding()] } },
      advisory: { answer: { findings: [advice("Maybe")] }, exit: 1 },
    },
    { verifier: undefined },
  );
  const { code, json } = await run();
  expect([code, json.state, json.candidates.length, repo.anchors()]).toEqual([0, "review_running", 2, []]);
  calls();
  const [proposed, advised] = json.candidates;
  expect((await repo.runText("run", "--goal", "g")).stdout).toContain(
    `${advised.id} (autoreview, high, src/limit.js:1: Maybe)`,
  );
  expect(calls()).toEqual([]);

  expect((await repo.write(json.result_skeleton, "--goal", "g")).code).toBe(2);
  expect(problemPaths(await repo.write(result(), "--goal", "g"))).toEqual(["dispositions", "dispositions"]);
  const decided = result(json.result_skeleton.findings, {
    dispositions: [{ candidate: advised.id, outcome: "accepted", finding: proposed.id }],
  });
  const envelope = await repo.retain(decided, "--goal", "g");
  expect(repo.record(envelope.report_path).annex.candidates.map(({ disposition }) => disposition)).toEqual(
    Array(2).fill({ outcome: "accepted", finding: proposed.id }),
  );
  expect((await repo.retain(decided, "--goal", "g")).reused).toBe(true);
});

test("answers for one snapshot are not used for the next, which gets the earlier findings", async () => {
  const { repo, run, calls, plan, request } = staffed({ spec: { print: "" } }, { advisory: undefined });
  await repo.retain(result([finding({ id: "six" })]), "--goal", "g");
  repo.commit({ "src/limit.js": "export const tries = 7;\n" });
  expect((await run()).code).toBe(5);
  calls();
  plan({});
  repo.put({ "src/limit.js": "export const tries = 5;\n", "scan.json": '{"findings":[]}' });
  expect((await run("--worktree", "--candidates", "scan.json")).json).toMatchObject({
    review_ordinal: 2,
    verdict: "clean",
  });
  expect(calls()).toHaveLength(5);
  expect(request("spec")).toMatchObject({
    files: ["src/limit.js"],
    previous_findings: [{ id: "six" }],
    patch: expect.stringContaining("+export const tries = 5;"),
  });
});

test("bad settings and flags are refused together before anything is frozen", async () => {
  const repo = Repo.withChange({ settings: { reviewers: { spec: ["true"] } } });
  const before = repo.fingerprint();
  const refused = await repo.run("run", "--goal", "g", "--candidates", "absent.sarif");
  expect([refused.code, ...problemPaths(refused)]).toEqual([
    2,
    ...LENSES.slice(0, 4).map((lens) => `reviewers.${lens}`),
    "absent.sarif",
  ]);
  expect(repo.fingerprint()).toEqual(before);
});

test("candidates from a file outlast a failed run, whether run or write comes next", async () => {
  const { repo, run, plan } = staffed({ spec: { print: "" } }, { advisory: undefined });
  repo.put({ ".git/scan.json": JSON.stringify({ findings: [advice("A bug")] }) });
  expect((await run("--candidates", ".git/scan.json")).code).toBe(5);
  expect(problemPaths(await repo.write(result(), "--goal", "g"))).toEqual(["dispositions"]);
  plan({});
  expect((await run()).json.findings).toMatchObject([{ impact: "A bug" }]);
});
