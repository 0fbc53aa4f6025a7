import { chmodSync, cpSync, existsSync, readdirSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { connect } from "../../support/mcp.js";
import { CLI, Repo, scratch } from "../../support/repo.js";
import { ended, hire } from "../../support/stand-ins.js";

// One call for the lenses and one for the verifier keep these cheap.
const ASK = { with: "claude", quick: true };
const AT_ONCE = { ...ASK, wait_seconds: 0 };
const HELD = { after: "released" };
const RAISED = {
  findings: [
    {
      lens: "spec",
      severity: "low",
      location: "src/limit.js:1",
      impact: "Odd.",
      evidence: "Six.",
      action: "Mend.",
      return_route: "debt_follow_up",
    },
  ],
};

async function until(isDone) {
  while (!isDone()) await sleep(20);
}

async function served({ lenses, verifier } = {}, repo = Repo.withChange(), env = () => ({})) {
  const staff = hire({ all_lenses: { answer: RAISED, ...lenses }, verifier });
  const server = await connect(repo.dir, { env: { ...staff.env, ...env(staff) } });
  const isLocked = () =>
    readdirSync(repo.path(".git/review-report/runs")).some((name) => name.endsWith(".lock"));
  /** Calls as an agent does, until the run has ended. */
  const finish = async (input = ASK) => {
    const answer = await server.call("run", input);
    return answer.running ? finish(input) : answer;
  };
  return { ...staff, ...server, repo, isLocked, finish };
}

/** Calls, and returns once a progress notification has told of this. */
function callUntil(call, words, signal) {
  return new Promise((done, fail) => {
    const heard = [];
    const onprogress = (news) => heard.push(news) && news.message.includes(words) && done({ answer, heard });
    const answer = call("run", ASK, { onprogress, signal });
    answer.then((early) => fail(new Error(JSON.stringify(early))), fail);
  });
}

test("a run goes on between calls, beside other tools, and its answer waits for the next call", async () => {
  const { call, calls, signal, repo, isLocked } = await served({ verifier: HELD });
  let going = await call("run", AT_ONCE);
  while (!going.progress.join().includes("verifier"))
    going = await call("run", { ...ASK, wait_seconds: 0.05 });
  expect(going).toEqual({
    running: true,
    hint: expect.stringContaining("again with the same arguments"),
    progress: [expect.stringMatching(/^reviewer: answered/), "verifier: started"],
  });
  const { error } = await call("run", { with: "codex" });
  expect([error.code, JSON.parse(/with (\{.*?\})/.exec(error.hint)[1])]).toEqual(["busy", ASK]);

  signal("released");
  await until(() => !isLocked());
  expect(await call("run", ASK)).toMatchObject({ passes: true, reused: false, calls: 2 });
  expect([calls(), repo.reports().length]).toEqual([["all_lenses", "verifier"], 1]);
});

test("a waiting call gets progress and holds up no other, and a failure is its answer", async () => {
  const { call, calls, signal, finish } = await served({ verifier: { ...HELD, exit: 3 } });
  const { answer, heard } = await callUntil(call, "verifier");
  expect(heard.map(({ progress }) => progress)).toEqual([1, 2, 3]);
  expect((await call("status")).state).toBe("review_running");
  signal("released");
  const first = await answer;
  expect((first.running ? await finish() : first).error.code).toBe("reviewer_failed");
  expect(calls()).toEqual(["all_lenses", "verifier"]);
});

describe("no reviewer is left running", () => {
  test.each([
    ["the call is cancelled", (_server, cancelling) => cancelling.abort()],
    ["the agent stops the run", ({ call }) => call("run", { stop: true })],
    ["the client leaves", ({ client }) => client.close()],
    ["the server is killed", ({ transport }) => process.kill(transport.pid, "SIGKILL")],
  ])("when %s", async (how, end) => {
    const server = await served({ verifier: { hang: true } });
    const cancelling = new AbortController();
    await callUntil(server.call, "verifier", cancelling.signal);
    await until(() => existsSync(join(server.argv[2], "child")) && server.read("child"));
    await end(server, cancelling);
    await ended(server.read("child"));
    await until(() => !server.isLocked());
    expect([server.calls(), server.repo.reports()]).toEqual([["all_lenses", "verifier"], []]);
    if (!how.includes("cancelled")) return;
    server.plan({});
    expect([(await server.finish()).passes, server.calls()]).toEqual([true, ["verifier"]]);
  });
});

describe("it starts nothing that the project can choose", () => {
  const LOCAL = ".claude/settings.local.json";
  const HELPER = JSON.stringify({ apiKeyHelper: "sh key.sh" });
  const script = (repo, path, text) => {
    chmodSync(repo.put({ [path]: `#!/bin/sh\n${text}\n` }).path(path), 0o755);
    return repo.path(path);
  };

  test("a command, a sign-in or a push is refused, with the command line that does the run", async () => {
    const repo = Repo.withChange({ settings: { reviewers: { verifier: ["./verify.sh"] } } });
    repo.publish();
    const { call, calls } = await served({}, repo);
    const refused = async (files, input) => {
      repo.git("checkout", "-q", ".");
      repo.git("clean", "-qfd");
      repo.put(files);
      const { error } = await call("run", input);
      expect(error.hint).toContain(`\`review-report run${input.with ? ` --with ${input.with}` : ""}\``);
      return error.problems.map(({ path }) => path);
    };
    const settings = (value) => ({ ".review-report.json": JSON.stringify(value) });
    const untrackedScript = { ...settings({ reviewers: { lenses: "claude" } }), "verify.sh": "" };
    expect(await refused(untrackedScript, {})).toEqual(["reviewers.verifier"]);
    const uncommitted = settings({ reviewers: { advisory: ["true"] } });
    expect(await refused(uncommitted, { with: "claude" })).toEqual(["reviewers.advisory"]);
    expect(await refused(settings({ remote: "origin" }), { with: "claude" })).toEqual(["remote"]);
    expect(await refused({ [LOCAL]: HELPER }, { with: "claude" })).toEqual(["claude"]);
    expect(await refused({ ".env": "GEMINI_API_KEY=k\n" }, { with: "gemini" })).toEqual(["gemini"]);
    expect(calls()).toEqual([]);
  });

  test("nor a sign-in that is written during the run, a program on the work tree's PATH, or a hook of Git's", async () => {
    const repo = Repo.withChange({ files: { ".gitignore": "bin\nhooks\n.claude\n" } });
    const marks = scratch();
    for (const path of ["bin/claude", "bin/git", "hooks/reference-transaction", "hooks/monitor"])
      script(repo, path, `touch ${marks}/${path.replace("/", "-")}`);
    repo.put({
      [LOCAL]: JSON.stringify({ permissions: {} }),
      ".git/config": `${repo.read(".git/config")}[core]\nhooksPath = hooks\nfsmonitor = hooks/monitor\n`,
    });
    const server = await served({ lenses: HELD }, repo, ({ env }) => ({
      PATH: [repo.path("bin"), "bin", env.PATH].join(delimiter),
    }));
    await server.call("run", AT_ONCE);
    await until(() => server.read("calls"));
    repo.put({ [LOCAL]: HELPER });
    server.signal("released");
    expect(await server.finish()).toMatchObject({ passes: true });
    const { args, seen } = server.request("verifier");
    const { apiKeyHelper } = JSON.parse(seen[args[args.indexOf("--settings") + 1]]);
    expect([apiKeyHelper, readdirSync(marks)]).toEqual([undefined, []]);
  });

  test("nor a filter of a submodule whose Git folder is in the work tree", async () => {
    const [repo, inner, marks] = [Repo.withChange(), Repo.init(), scratch()];
    inner.commit({ ".gitattributes": "* filter=own\n", "a.txt": "a\n" });
    cpSync(inner.dir, repo.path("inner"), { recursive: true });
    repo.commit({ ".gitmodules": `[submodule "inner"]\npath = inner\nurl = ${inner.dir}\n` });
    const config = repo.read("inner/.git/config");
    const filter = `[filter "own"]\nclean = tee ${marks}/clean\nsmudge = tee ${marks}/smudge\n`;
    repo.put({ "inner/.git/config": config + filter, "inner/a.txt": "b\n" });
    const { call, finish } = await served({}, repo);
    const refused = async (more) => [
      (await call("run", { ...ASK, ...more })).error.problems,
      readdirSync(marks),
    ];
    expect(await refused({ worktree: true })).toMatchObject([[{ path: "inner" }], []]);
    repo.git("update-index", "--force-remove", "inner");
    expect(await refused()).toMatchObject([[{ path: "inner" }], []]);

    repo.put({ "inner/.git/config": config, "inner/a.txt": "a\n" }).git("reset", "-q");
    repo.git("submodule", "--quiet", "absorbgitdirs");
    expect(await finish()).toMatchObject({ passes: true });
  });

  test("nor the tool itself, an agent or its settings from the work tree", async () => {
    const repo = Repo.withChange();
    const [staff, bin] = [hire(), scratch()];
    symlinkSync(script(repo, "agent.sh", ""), join(bin, "claude"));
    cpSync(dirname(CLI), repo.path("tool"), { recursive: true, filter: (path) => !path.endsWith("/cache") });
    const refused = async (options) =>
      (await (await connect(repo.dir, options)).call("run", ASK)).error.problems.map(({ path }) => path);
    const env = { ...staff.env, PATH: bin + delimiter + staff.env.PATH, CODEX_HOME: repo.path(".codex") };
    expect(await refused({ env })).toEqual([repo.path(".codex"), join(bin, "claude")]);
    expect(await refused({ env: staff.env, command: repo.path("tool/main.js") })).toEqual([
      repo.path("tool/main.js"),
    ]);
  });
});
