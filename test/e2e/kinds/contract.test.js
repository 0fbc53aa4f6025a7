import { expect, test } from "vitest";
import { CONTRACT, ContractRepo, criticFinding, edited, FILE, withFields } from "../../support/contract.js";
import { cli, problemPaths, Repo, result, scratch } from "../../support/repo.js";

const USUAL = [
  "comms-completeness",
  "edge-cases",
  "instrumentation",
  "minimality",
  "perf-budget",
  "regression",
  "security",
];
const FINDINGS = FILE.replace(".md", ".findings.json");
const WHO = ["--owner", "Product owner", "--rationale", "It is rare."];
const NO_CRITERION = edited(CONTRACT, /- AC2.*\n/, "");
const statuses = ({ json }) => json.findings.map(({ id, status }) => `${id} ${status}`);

test("check, plan and check-findings work outside a repository, from a subfolder", async () => {
  const folder = new Repo(scratch()).put({
    ".manifest/contracts/reading-list.md": edited(CONTRACT, /- perfBudget:\n.*\n.*\n/, ""),
    "docs/good.json": JSON.stringify([criticFinding("security", { fragmentRef: "B9" })]),
    "docs/bad.json": '[{"id": ',
  });
  const run = (...args) => cli(folder.path("docs"), ["contract", ...args, "--json"]);
  const passed = await run("check", "rl-1");
  expect(passed.code).toBe(0);
  expect(Object.keys(passed.json)).toEqual(
    expect.arrayContaining([
      "protocolVersion",
      "contractHash",
      "changeType",
      "deterministicFindings",
      "sizing",
      "modelPlan",
      "readiness",
      "note",
    ]),
  );
  expect((await run("plan", "RL-1", "--requests")).json).toMatchObject({
    firstVerify: true,
    regression: "rescan",
    localizedBehaviors: ["B1", "B2"],
    critics: expect.arrayContaining([
      expect.objectContaining({
        critic: "security",
        action: "run",
        request: expect.objectContaining({ model: "sonnet" }),
      }),
    ]),
  });

  folder.put({ ".manifest/repos.yml": "conventions:\n  perfBudget: required\n" });
  expect(await run("check", "RL-1")).toMatchObject({ code: 1, json: { readiness: { openBlockers: 1 } } });
  expect(await run("check-findings", "good.json")).toMatchObject({
    code: 0,
    json: { valid: true, count: 1 },
  });
  const answers = await Promise.all([
    run("check-findings", "good.json", "--contract", "RL-1"),
    run("check-findings", "bad.json"),
    run("check-findings", "none.json"),
    run("check", "RL-2"),
  ]);
  expect(answers.map(({ code }) => code)).toEqual([1, 1, 2, 2]);

  folder.put({ ".manifest/repos.yml": "conventions: [\n" });
  expect(problemPaths(await run("check", "RL-1"))).toEqual(["../.manifest/repos.yml"]);
});

test("a verify is retained once, a copy edit re-runs little, and promotion needs it fresh", async () => {
  const c = new ContractRepo();
  c.answer("comms-completeness", [criticFinding("comms-completeness")]);
  c.answer("regression", { findings: [], regressionScan: { routes: ["/pins"] } });
  expect((await c.run("promote")).code).toBe(2);
  const first = await c.run("verify");
  expect(first).toMatchObject({
    code: 0,
    json: {
      promotable: true,
      readiness: "review_needed",
      envelope: { kind: "contract-report", passes: true },
    },
  });
  expect(c.calls()).toEqual(USUAL);
  expect(c.request("security").brief).toContain("# Security critic");
  expect(JSON.stringify(c.request("security"))).not.toMatch(/sha256:|Product owner/);
  expect(c.text).toBe(CONTRACT.replace("draft", "verified").replace("null", "small"));
  expect((await c.repo.run("verify", first.json.envelope.report_sha256)).json.ok).toBe(true);

  c.repo.commit({ [FILE]: c.text.replaceAll("\n", "\r\n") });
  const before = c.repo.fingerprint();
  const again = await c.run("verify");
  expect(again.json).toMatchObject({
    cached: true,
    envelope: { reused: true, report_sha256: first.json.envelope.report_sha256 },
  });
  expect(c.calls()).toEqual([]);
  expect(c.repo.fingerprint()).toMatchObject({ refs: before.refs, status: "" });

  c.edit("No pins in B2", "Nothing is pinned");
  c.answer("comms-completeness", []);
  expect((await c.run("promote")).code).toBe(4);
  expect(statuses(await c.run("verify"))).toEqual(["X-001 open"]);
  for (const critic of ["comms-completeness", "instrumentation", "perf-budget"])
    expect(c.request(critic).behaviors).toEqual(["B2"]);
  expect(c.request("comms-completeness").contract.behaviors).toHaveLength(2);
  expect(c.request("regression").regression).toMatchObject({
    directive: "reason-only",
    earlierScan: { routes: ["/pins"] },
  });
  expect(c.repo.anchors()).toHaveLength(2);

  expect(await c.run("promote")).toMatchObject({ code: 0, json: { promoted: true } });
  expect(c.text).toContain("status: promoted # set by the tools\r\n");
  c.calls();
  const refused = await c.run("verify");
  expect([refused.code, problemPaths(refused), c.calls()]).toEqual([2, [`${FILE}:5`], []]);
});

test("a verify says so when it leaves the log as it is", async () => {
  const c = new ContractRepo();
  const settings = JSON.stringify({ ...JSON.parse(c.repo.read(".review-report.json")), log: "wiki-log.md" });
  c.repo.commit({
    ".gitignore": "wiki-log.md",
    "wiki-log.md": "Private.\n",
    ".review-report.json": settings,
  });
  expect((await c.run("verify")).json.warnings).toContainEqual(
    expect.stringContaining("wiki-log.md was left as it is"),
  );
});

test("a fast verify is not retained and cannot be promoted", async () => {
  const c = new ContractRepo();
  expect(await c.run("verify", "--fast")).toMatchObject({
    code: 0,
    json: { promotable: false, envelope: null },
  });
  expect(c.calls()).toEqual(["edge-cases", "security"]);
  expect(c.page).toMatch(/promotable: false\n[\s\S]*verifyMode: fast\n/);
  expect(await c.run("promote")).toMatchObject({
    code: 2,
    json: { error: { message: expect.stringContaining("fast") } },
  });
  expect(c.repo.anchors()).toEqual([]);
  expect((await c.run("verify")).json).toMatchObject({ promotable: true, readiness: "verified" });
  expect(c.calls()).toEqual(USUAL.filter((name) => name !== "edge-cases" && name !== "security"));
  expect(c.text).toMatch(/\nverifiedAt: \d{4}-/);
});

test("a closed finding stays closed under a new number, and only a decision closes one", async () => {
  const c = new ContractRepo();
  const warning = criticFinding("edge-cases", { id: "EC-002" });
  const blocker = criticFinding("edge-cases", {
    id: "EC-001",
    severity: "blocker",
    message: "Pins are lost.",
  });
  c.answer("edge-cases", [blocker, warning]);
  expect((await c.run("verify")).code).toBe(1);
  expect(problemPaths(await c.run("acknowledge", "EC-007", "--owner", " ", "--rationale", "x"))).toEqual([
    "--owner",
    "EC-007",
  ]);
  expect(statuses(await c.run("acknowledge", "ec-002", ...WHO))).toEqual([
    "EC-001 open",
    "EC-002 acknowledged",
  ]);
  expect(await c.run("promote")).toMatchObject({ code: 1, json: { promoted: false } });

  c.edit("it is gone", "it is gone for good");
  c.answer("edge-cases", [{ ...warning, id: "EC-001" }]);
  const fixed = await c.run("verify");
  expect([statuses(fixed), fixed.json.readiness]).toEqual([["EC-001 acknowledged"], "verified"]);
  expect(c.request("edge-cases").settled).toMatchObject([{ message: warning.message }]);
  expect(c.page).toMatch(/acknowledged by Product owner: It is rare\.[\s\S]*Blockers across runs: 1 → 0/);

  const passing = c.repo.read(FINDINGS);
  c.answer("edge-cases", [blocker, warning]);
  expect(statuses(await c.run("verify", "--force"))).toEqual(["EC-001 open", "EC-002 acknowledged"]);
  const byHand = c.repo.read(FINDINGS).replaceAll('"open"', '"dismissed"');
  c.repo.put({ [FINDINGS]: passing });
  expect((await c.run("promote")).code).toBe(4);
  c.repo.put({ [FINDINGS]: byHand });
  expect((await c.run("promote")).code).toBe(2);
  expect(statuses(await c.run("verify"))).toEqual(["EC-001 open", "EC-002 acknowledged"]);

  expect((await c.run("dismiss", "EC-001", ...WHO)).json.promotable).toBe(true);
  expect((await c.run("promote")).code).toBe(0);
});

test.each([
  ["a bare array", (findings) => findings],
  [
    "an object",
    (findings) => ({ findings, fragmentHashes: { global: "sha256:0123456789abcdef", behaviors: {} } }),
  ],
])("the plugin's findings file, as %s, gives its statuses and a full run", async (_name, shape) => {
  const c = new ContractRepo(edited(CONTRACT, /- perfBudget:\n.*\n.*\n/, ""));
  const returning = criticFinding("security", { severity: "blocker" });
  const budget = criticFinding("perf-budget", {
    id: "PERF-001",
    message: "Worded otherwise.",
    status: "acknowledged",
  });
  c.repo.put({ [FINDINGS]: JSON.stringify(shape([budget, { ...returning, status: "resolved" }])) });
  c.answer("security", [returning]);
  expect(statuses(await c.run("verify"))).toEqual(["PERF-001 acknowledged", "X-001 open"]);
  expect(c.calls()).toEqual(USUAL);
});

test("critics that fail are exit 5, are all named, and leave everything as it was", async () => {
  const c = new ContractRepo();
  await c.run("verify");
  c.edit("later", "ever");
  const state = () => [c.text, c.page, c.findings, c.repo.anchors()];
  const before = state();
  c.answer("minimality", "");
  c.script("regression", "exit 3");
  c.answer("security", [criticFinding("security", { severity: "high" })]);
  const failed = await c.run("verify");
  expect([failed.code, problemPaths(failed)]).toEqual([5, ["minimality", "regression", "security"]]);
  expect(state()).toEqual(before);

  // The critic's parent is the verify that this test started.
  c.script("regression", "kill -TERM $PPID; sleep 5");
  expect((await c.repo.spawning.run("contract", "verify", "RL-1")).signal).toBe("SIGTERM");
  expect(state()).toEqual(before);
});

test("after a failure only the critics without an answer run again, unless the contract changed", async () => {
  const c = new ContractRepo(withFields("changeType: bug-fix"));
  const all = ["edge-cases", "minimality", "regression"];
  const attempt = async (...flags) => [(await c.run("verify", ...flags)).code, c.calls()];
  c.answer("minimality", [criticFinding("minimality")]);
  c.script("regression", "exit 3");
  expect(await attempt()).toEqual([5, all]);
  expect(await attempt()).toEqual([5, ["regression"]]);
  const { stderr } = await c.repo.runText("contract", "verify", "RL-1");
  expect([stderr.split("\n")[0], c.calls()]).toEqual([
    expect.stringMatching(
      /^Running regression\. Kept from an earlier attempt: (?:(?:edge-cases|minimality)[,.] ?){2}$/,
    ),
    ["regression"],
  ]);
  expect(await attempt("--force")).toEqual([5, all]);
  c.edit("later", "ever");
  expect(await attempt()).toEqual([5, all]);
  c.script("regression", "");
  expect(await attempt()).toEqual([0, ["regression"]]);
  expect(c.findings.findings.map(({ critic }) => critic)).toContain("minimality");
});

test("answers can come from files, and a planned critic without one is never a pass", async () => {
  const c = new ContractRepo(withFields("changeType: bug-fix"), { critic: undefined });
  const flags = (...names) =>
    names.flatMap((name) => ["--critic", `${name}=${c.answer(name, "```json\n[]\n```\n")}`]);
  const before = c.repo.fingerprint();
  const missing = await c.run("verify", ...flags("minimality", "edge-cases"));
  expect([missing.code, problemPaths(missing)]).toEqual([5, ["regression"]]);
  const doubtful = [
    "--critic",
    `regression=${c.answer("regression", "I read nothing.\n```json\n[]\n```\n")}`,
  ];
  expect(problemPaths(await c.run("verify", ...flags("minimality", "edge-cases"), ...doubtful))).toEqual([
    "regression",
  ]);
  expect((await c.run("verify", ...flags("style"))).code).toBe(2);
  expect(c.repo.fingerprint()).toEqual(before);
  expect(
    await c.run("verify", ...flags("minimality", "edge-cases", "regression", "scalability")),
  ).toMatchObject({
    code: 0,
    json: { promotable: true, warnings: [expect.stringContaining("scalability was not used")] },
  });
});

test("an unreadable contract starts no critic, and one edited meanwhile is stale", async () => {
  const c = new ContractRepo(edited(CONTRACT, "0.9", "high"));
  const refused = await c.run("verify");
  expect([refused.code, problemPaths(refused), c.calls()]).toEqual([2, [`${FILE}:9`], []]);
  c.edit("high", "0.9");
  c.script("security", `echo "And folders." >> ${FILE}`);
  expect((await c.run("verify")).code).toBe(4);
  expect(c.text).toMatch(/status: draft[\s\S]*lockedBy: null[\s\S]*And folders/);
  expect(c.repo.has(FINDINGS)).toBe(false);
});

test("critics run together under the lock, and another's recent lock is only a warning", async () => {
  const lock = (minutes) =>
    withFields(`lockedBy: Designer\nlockedAt: ${new Date(Date.now() - minutes * 60_000).toISOString()}`);
  const c = new ContractRepo(lock(30), { timeout_seconds: 60 });
  // Each waits for the other, so one after the other they would never finish.
  const meet = (other) =>
    `until [ -f "$0/${other}.request" ]; do sleep 0.05; done; grep -q "status: verifying" ${FILE} && grep -q "lockedBy: test@" ${FILE} || exit 1`;
  c.script("security", meet("edge-cases"));
  c.script("edge-cases", meet("security"));
  expect(await c.run("verify", "--fast")).toMatchObject({
    code: 0,
    json: { warnings: [expect.stringContaining("Designer locked")] },
  });
  expect(c.text).toContain("lockedBy: null\nlockedAt: null\n");
  c.repo.put({ [FILE]: lock(121) });
  expect((await c.run("verify", "--fast")).json.warnings).toEqual([]);
});

test("a fixer that never succeeds is stopped at three, across calls too", async () => {
  const c = new ContractRepo(withFields("changeType: bug-fix", NO_CRITERION));
  const fixerCalls = () => c.calls().filter((name) => name === "fixer").length;
  expect(await c.run("fix")).toMatchObject({
    code: 1,
    json: { escalated: true, passes: 3, openBlockers: 1 },
  });
  expect(fixerCalls()).toBe(3);
  expect(c.text).toContain("verifyFixIterations: 3\n");
  expect((await c.repo.runText("contract", "fix", "RL-1")).stdout).toMatch(
    /B2 has no acceptance criterion[\s\S]*need a person/,
  );
  expect(fixerCalls()).toBe(0);
  c.repo.put({ ".manifest/repos.yml": "conventions: {maxFixIterations: 1}\n" });
  expect((await c.run("fix", "--restart")).json.passes).toBe(1);
});

test("the fixer gets blockers only, and may not relax the gate or break the file", async () => {
  const c = new ContractRepo(NO_CRITERION);
  c.answer("minimality", [criticFinding("minimality")]);
  const writes = (text) => c.script("fixer", `cp "${c.answer("text", text)}" "$REVIEW_REPORT_CONTRACT"`);
  for (const text of [withFields("type: epic", NO_CRITERION), "half a file"]) {
    writes(text);
    expect((await c.run("fix")).code).toBe(5);
    expect(c.text).toBe(NO_CRITERION.replace("null", "small"));
  }
  writes(CONTRACT);
  expect(await c.run("fix")).toMatchObject({
    code: 0,
    json: { passes: 1, promotable: true, openWarnings: 1 },
  });
  expect(c.request("fixer").blockers.map(({ id }) => id)).toEqual(["AC-001"]);
});

test("cost sums every run, and has no say in the cache or the verdict", async () => {
  const c = new ContractRepo();
  c.answer("minimality", { findings: [], usage: { inputTokens: 100, outputTokens: 10 } });
  c.answer("security", {
    type: "result",
    subtype: "success",
    result: "[]",
    usage: { input_tokens: 5, cache_read_input_tokens: 995, output_tokens: 50 },
  });
  await c.run("verify");
  await c.run("verify", "--fast");
  await c.run("verify");
  expect((await c.repo.run("contract", "cost")).json).toMatchObject({
    runs: 2,
    inputTokens: 2100,
    outputTokens: 110,
    byModel: { haiku: { inputTokens: 100 }, sonnet: { inputTokens: 2000 } },
  });
  c.repo.put({ [FINDINGS]: JSON.stringify({ ...c.findings, usage: "lots" }) });
  expect((await c.run("cost")).json).toMatchObject({ inputTokens: 1100, warnings: [expect.any(String)] });
  expect((await c.run("verify")).json).toMatchObject({ cached: true, promotable: true });
});

test("a retention that is refused is finished later, without the critics", async () => {
  const c = new ContractRepo();
  expect((await c.run("verify", "--ref", "elsewhere")).code).toBe(6);
  expect((await c.run("promote")).code).toBe(2);
  c.calls();
  expect((await c.run("verify")).json.envelope).toMatchObject({ reused: false, passes: true });
  expect([c.calls(), c.repo.anchors().length]).toEqual([[], 1]);
});

test("an override of the record is honoured by verify and promote alike", async () => {
  const c = new ContractRepo(withFields("changeType: bug-fix", NO_CRITERION));
  const { envelope } = (await c.run("verify")).json;
  await c.repo.run("override", envelope.report_sha256, ...WHO, "--reverse-if", "Readers complain.");
  expect(await c.run("verify")).toMatchObject({ code: 0, json: { promotable: true, overridden: true } });
  expect(await c.run("promote")).toMatchObject({ code: 0, json: { promoted: true, overridden: true } });
  expect((await c.repo.run("audit")).json).toMatchObject({ ok: true, records: 2 });
});

test("repos.yaml is read, check-findings unwraps an agent's output, and a usage error names the subcommand", async () => {
  const c = new ContractRepo();
  c.repo.put({ ".manifest/repos.yaml": "conventions: {criticModels: {security: opus}}\n" });
  expect((await c.run("check")).json.modelPlan.models.security).toBe("opus");
  const wrapped = { type: "result", result: JSON.stringify([criticFinding("security")]) };
  expect((await c.repo.run("contract", "check-findings", c.answer("any", wrapped))).json).toMatchObject({
    valid: true,
    count: 1,
  });
  expect((await c.run("acknowledge", "X-001")).json.error.hint).toContain("contract acknowledge --help");
});

test("committing a contract's findings does not make a delivery's review stale", async () => {
  const repo = Repo.withChange();
  await repo.retain(result(), "--goal", "g");
  repo.commit({ [FINDINGS]: "{}\n" });
  expect(await repo.status("--goal", "g")).toMatchObject({ state: "review_routed", repair_count: 0 });
  expect((await repo.run("check")).code).toBe(0);
});

test("an empty answer is named for what it is: a file that is empty, or a critic that printed nothing", async () => {
  const c = new ContractRepo();
  const file = c.answer("security", "\n");
  expect((await c.repo.run("contract", "check-findings", file)).json.errors).toEqual([`${file} is empty`]);
  expect((await c.run("verify")).json.error.problems).toEqual([
    { path: "security", message: "printed nothing" },
  ]);
});
