import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { needs } from "../../support/programs.js";
import { CLI, cli, DECISION, finding, Repo, result, scratch, setHook } from "../../support/repo.js";
import { staffed } from "../../support/stand-ins.js";

/** The environment of a person who has the command installed. */
function installed(env = {}) {
  const bin = new Repo(scratch()).put({
    "review-report": `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`,
  });
  chmodSync(bin.path("review-report"), 0o755);
  return { ...process.env, PATH: `${bin.dir}:${process.env.PATH}`, ...env };
}

function push(repo, ...args) {
  const { status, stdout, stderr } = spawnSync("git", ["push", ...args], {
    cwd: repo.dir,
    env: installed(),
    encoding: "utf8",
  });
  return { ok: status === 0, said: stdout + stderr };
}

/** A branch with a blocked review, which the remote has yet to see. */
async function blocked(options) {
  const repo = Repo.withChange(options);
  const origin = repo.publish();
  await repo.retain(result([finding()]), "--goal", "g");
  return { repo, origin };
}

const install = async (repo, ...flags) => (await repo.run("hooks", "install", ...flags)).json.hooks[0];

describe("the pre-push hook", () => {
  test("publishes the anchors and says what the gate will say, and refuses a push only with --block", async () => {
    const { repo, origin } = await blocked();
    await install(repo);
    expect(push(repo)).toEqual({
      ok: true,
      said: expect.stringMatching(
        /of feature: FAILED.*Next: review-report freeze.*src\/limit.js:1.*A sixth try/s,
      ),
    });
    expect([origin.anchors(), origin.head("feature")]).toEqual([repo.anchors(), repo.head()]);

    await install(repo, "--block");
    expect(await install(repo)).toMatchObject({ outcome: "kept", blocks: true });
    repo.commit({ "src/limit.js": "export const tries = 5;\n" });
    repo.git("switch", "-q", "main");
    expect(push(repo, "origin", "feature").ok).toBe(false);
    expect(push(repo, "origin", "feature:refs/tags/t", ":feature").ok).toBe(true);
    repo.git("switch", "-q", "feature");
    await repo.retain(result(), "--goal", "g");
    expect(push(repo)).toEqual({ ok: true, said: expect.stringContaining("of feature: OK") });
    expect(origin.anchors()).toHaveLength(2);

    repo.git("switch", "-q", "--orphan", "pages");
    repo.commit({ "index.html": "x" });
    expect(push(repo, "origin", "pages")).toEqual({
      ok: false,
      said: expect.stringContaining("could not be asked"),
    });
    expect(await install(repo, "--no-block")).toMatchObject({ outcome: "installed", blocks: false });
    expect((await repo.run("hooks", "remove")).json.hooks.map(({ outcome }) => outcome)).toEqual([
      "removed",
      "absent",
    ]);
    expect(repo.gitFiles(/hooks.(?:pre-push|reference-transaction)$|review-report-push/)).toEqual([]);
  });

  test.each([{}, { ref: "ledger" }])(
    "publishes nothing on a dry run, a refused push, or a fetch after those: %j",
    async (settings) => {
      const { repo, origin } = await blocked({ settings });
      await install(repo);
      const other = origin.clone("-b", "main");
      const nothingAfter = (...args) => {
        const { ok } = push(repo, ...args);
        other.commit();
        other.git("push", "-q", "--no-verify");
        repo.git("fetch", "-q");
        expect(origin.git("for-each-ref", "refs/review-report", "refs/heads/ledger")).toBe("");
        return ok;
      };
      expect(nothingAfter("--dry-run")).toBe(true);
      repo.commit();
      expect(nothingAfter("--dry-run")).toBe(true);
      setHook(origin, "update", '[ "$1" != refs/heads/feature ]');
      expect(nothingAfter()).toBe(false);
      setHook(origin, "update", null);
      await install(repo, "--block");
      expect(nothingAfter()).toBe(false);
      await install(repo, "--no-block");
      expect(push(repo).said.match(/published/g)).toHaveLength(1);
      expect(origin.anchors()).toEqual(repo.anchors());
    },
  );

  test("holds back the review of work that is not pushed, also from a folder of a linked worktree", async () => {
    const { repo, origin } = await blocked();
    const shared = repo.anchors();
    await install(repo);
    repo.git("switch", "-q", "-c", "private", "main");
    await repo.put({ "SPEC.md": "Private.\n" }).retain(result(), "--goal", "private", "--worktree");
    const { said } = push(new Repo(repo.worktree("feature").path("src")), "origin", "feature");
    expect([origin.anchors(), said]).toEqual([shared, expect.stringContaining("held back 1 record")]);
  });

  test("with --block, knows of the reviews that others have published, and lets a push that sends nothing through", async () => {
    const { repo, origin } = await blocked();
    const other = origin.clone("-b", "feature");
    await repo.run("sync");
    await install(other, "--block");
    expect(push(other, "origin", "feature:copy")).toEqual({
      ok: false,
      said: expect.stringContaining("A sixth try"),
    });
    expect(push(other, "origin", "feature").ok).toBe(true);
  });

  test.each([
    ["another reference-transaction hook", (repo) => setHook(repo, "reference-transaction", "exit 0")],
    ["no tracking ref", (repo) => repo.git("remote", "set-branches", "origin", "main")],
  ])("with %s, publishes nothing and names the command that does", async (name, arrange) => {
    const { repo, origin } = await blocked();
    arrange(repo);
    await install(repo);
    const { said } = push(repo, "origin", "feature");
    expect([origin.anchors(), said]).toEqual([[], expect.stringContaining("run `review-report sync`")]);
    await repo.run("sync");
    expect(origin.anchors()).toEqual(repo.anchors());
    await repo.run("hooks", "remove");
    expect(repo.has(".git/hooks/reference-transaction")).toBe(name.startsWith("another"));
  });

  test("with no hook that publishes, names that command for a pin too", async () => {
    const repo = Repo.withChange();
    repo.publish();
    setHook(repo, "reference-transaction", "exit 0");
    await repo.run("init");
    expect(push(repo).said).not.toContain("review-report sync");
    await repo.run("init", "--pull-requests");
    repo.commit();
    expect(push(repo).said).toContain("run `review-report sync`");
  });

  test("lets a push through when the host takes only branches, the settings are broken, or the command is gone", async () => {
    const { repo, origin } = await blocked();
    await install(repo);
    setHook(origin, "update", 'case "$1" in refs/heads/*) ;; *) exit 1 ;; esac');
    expect(push(repo)).toEqual({ ok: true, said: expect.stringContaining("reports may not be published") });
    repo.commit({ ".review-report.json": "{" });
    expect(push(repo).ok).toBe(true);
    repo
      .put({ ".git/hooks/pre-push": repo.read(".git/hooks/pre-push").replaceAll(CLI, "/gone.js") })
      .commit();
    expect(() => repo.git("push", "-q")).not.toThrow();
    expect(origin.head("feature")).toBe(repo.head());
  });

  test("for a change that goes straight to the base, names a step that works once it has landed", async () => {
    const repo = Repo.withChange();
    repo.publish();
    await install(repo);
    repo.git("switch", "-q", "main");
    repo.commit({ "src/direct.js": "export const direct = true;\n" });
    const { ok, said } = push(repo, "origin", "main");
    expect([ok, said]).toEqual([true, expect.stringContaining("the push goes on")]);
    const next = /Next: review-report (coverage .*)/.exec(said)[1].split(" ");
    const { closings } = (await repo.run(...next)).json;
    expect(closings).toMatchObject([{ files: ["src/direct.js"] }]);
    expect((await repo.run(...closings[0].command.split(" ").slice(1))).code).toBe(0);
  });

  test("leaves to Git the refs that Git is pushing", async () => {
    const { repo, origin } = await blocked({ settings: { ref: "ledger" } });
    await install(repo);
    expect(push(repo, "--mirror", "origin").ok).toBe(true);
    repo.commit({ "src/limit.js": "export const tries = 7;\n" });
    await repo.retain(result([finding({ evidence: "Seven." })]), "--goal", "g");
    repo.git("push", "-q", "--no-verify");
    expect(push(repo, "origin", "ledger")).toEqual({ ok: true, said: expect.not.stringContaining("gate") });
    expect(origin.head("ledger")).toBe(repo.head("ledger"));
  });

  test("lets the tool's own push through with --block, so that a blocked review is counted", async () => {
    const repo = Repo.withChange();
    const origin = repo.publish();
    await install(repo, "--block");
    await repo.retain(result([finding()]), "--goal", "g", "--push");
    expect(origin.reports("feature")).toHaveLength(1);
  });

  test("publishes the ledger branch when Git itself has nothing to push", async () => {
    const { repo, origin } = await blocked({ settings: { ref: "ledger" } });
    await install(repo);
    expect(push(repo)).toEqual({ ok: true, said: expect.stringContaining("of feature: FAILED") });
    expect(origin.head("ledger")).toBe(repo.head("ledger"));
  });

  test("publishes nothing to a deployment or a bare address", async () => {
    const { repo } = await blocked();
    await install(repo);
    const deployment = Repo.init("--bare");
    repo.git("remote", "add", "deploy", deployment.dir);
    expect(push(repo, "deploy", "main").said).toContain("`review-report sync --remote deploy`");
    expect(push(repo, deployment.dir, "feature").ok).toBe(true);
    expect(deployment.anchors()).toEqual([]);
  });

  test("replaces no hook, and the line that it prints leaves that hook its input, its verdict and its one run", async () => {
    const { repo, origin } = await blocked();
    const own = "cat >> .git/seen; [ ! -e .git/refuse ]";
    setHook(repo, "pre-push", own);
    const { outcome, lines } = await install(repo);
    expect([outcome, repo.read(".git/hooks/pre-push")]).toEqual(["manual", `#!/bin/sh\n${own}\n`]);
    setHook(repo, "pre-push", `${lines[0]}\n${own}`);
    repo.git("switch", "-q", "main");
    expect(push(repo, "origin", "feature")).toEqual({
      ok: true,
      said: expect.stringContaining("of feature: FAILED"),
    });
    expect([origin.anchors(), repo.read(".git/seen")]).toEqual([
      repo.anchors(),
      expect.stringMatching(/^refs\/heads\/feature [^\n]*\n$/),
    ]);
    repo.put({ ".git/refuse": "" });
    expect(push(repo).ok).toBe(false);
    expect((await install(repo)).outcome).toBe("kept");

    setHook(repo, "pre-push", null);
    await install(repo);
    const extended = `${repo.read(".git/hooks/pre-push")}npm test\n`;
    repo.put({ ".git/hooks/pre-push": extended });
    expect((await install(repo, "--block")).outcome).toBe("manual");
    expect((await repo.run("hooks", "remove")).json.hooks[0].outcome).toBe("manual");
    expect(repo.read(".git/hooks/pre-push")).toBe(extended);
  });

  test("goes where core.hooksPath says, from any folder, and a hook that is committed names no machine", async () => {
    const { repo, origin } = await blocked();
    repo.git("config", "core.hooksPath", "tools/git hooks");
    const { json } = await cli(repo.path("src"), ["init", "--team", "--json"]);
    expect(json.hook).toMatchObject({ outcome: "installed", path: "tools/git hooks/pre-push" });
    expect(json.commit).toContain("'../tools/git hooks/pre-push'");
    expect(repo.read(json.hook.path)).not.toContain(CLI);
    push(repo);
    expect([origin.anchors(), repo.has(".git/hooks/pre-push")]).toEqual([repo.anchors(), false]);
  });

  test.each([
    [
      "husky",
      { ".husky/_/h": "" },
      ".husky/_",
      /husky runs.*\.husky\/pre-push:\n {2}review-report hooks pre-push "\$@" \|\| \[ \$\? -ne 8 \] \|\| exit 1/s,
    ],
    [
      "husky before it is set up",
      { ".husky/pre-push": "npm test\n" },
      null,
      /husky runs.*before its first command/s,
    ],
    [
      "lefthook",
      { "lefthook.yml": "" },
      null,
      /lefthook\.yml.*run: "review-report hooks pre-push \{1\}.*use_stdin/s,
    ],
    ["hooks that are off", {}, "/dev/null", /Git runs no hook here/],
  ])("only says what to add for %s", async (_name, files, hooksPath, expected) => {
    const repo = Repo.init();
    repo.commit(files);
    if (hooksPath) repo.git("config", "core.hooksPath", hooksPath);
    expect((await repo.runText("hooks", "install")).stdout).toMatch(expected);
    expect([repo.git("status", "--porcelain"), repo.has(".git/hooks/pre-push")]).toEqual(["", false]);
  });

  test("is not put into a folder that all of a person's repositories share", async () => {
    const home = new Repo(scratch());
    home.put({ config: `[core]\nhooksPath = ${home.path("hooks")}\n` });
    const env = { GIT_CONFIG_GLOBAL: home.path("config") };
    const [hook] = (await cli(Repo.init().dir, ["hooks", "install", "--json"], { env })).json.hooks;
    expect([hook.outcome, hook.lines[1], home.has("hooks")]).toEqual([
      "manual",
      expect.stringContaining("[ ! -f .review-report.json ] ||"),
      false,
    ]);
  });
});

describe("a user's own push of the ledger branch", () => {
  const LEDGER = "review-ledger";
  const published = (origin) =>
    origin.git("for-each-ref", "--format=%(refname:short)", `refs/heads/${LEDGER}`);

  /** `feature` is pushed, and `spike` is not. Each has a review. */
  async function withSpike() {
    const { repo, origin } = await blocked({ settings: { ref: LEDGER } });
    await install(repo);
    repo.git("switch", "-q", "-c", "spike", "main");
    repo.commit({ "src/spike.js": "export const secret = 1;\n" });
    const spike = await repo.retain(result(), "--goal", "spike");
    return { repo, origin, spike };
  }

  test("is refused while it has a record of work that stays here, and the hint's commands do the rest", async () => {
    const { repo, origin, spike } = await withSpike();
    for (const args of [
      ["origin", `${LEDGER}:copy`],
      ["origin", `${repo.head(LEDGER)}:refs/heads/${LEDGER}`],
      [origin.dir, LEDGER],
    ])
      expect(push(repo, ...args)).toEqual({
        ok: false,
        said: expect.stringContaining("publish 1 record that"),
      });
    repo.git("branch", "it's$(odd)", "main");
    const { ok, said } = push(repo, "origin", LEDGER, "it's$(odd)");
    expect([ok, said, published(origin)]).toEqual([false, expect.stringContaining(spike.report_path), ""]);
    const commands = [...said.matchAll(/`(.*?)`/g)].map(([, command]) => command);
    expect(commands).toHaveLength(2);
    for (const command of commands)
      execFileSync("sh", ["-c", command], { cwd: repo.dir, env: installed(), stdio: "pipe" });
    expect([origin.head("it's$(odd)"), origin.reports(LEDGER).length]).toEqual([repo.head("main"), 1]);
    expect(push(repo, "origin", LEDGER).ok).toBe(false);
    expect(push(repo, "--no-verify", "origin", LEDGER).ok).toBe(true);
  });

  test("goes on when that work goes in the same push", async () => {
    const { repo, origin } = await withSpike();
    expect([push(repo, "--all").ok, origin.reports(LEDGER).length]).toEqual([true, 2]);
  });

  test("is refused while it has a withdrawn record", async () => {
    const { repo, origin, spike } = await withSpike();
    expect((await repo.run("override", spike.report_path, "--withdraw", ...DECISION)).code).toBe(0);
    expect(push(repo, "--all")).toEqual({ ok: false, said: expect.stringContaining("is withdrawn") });
    expect(published(origin)).toBe("");
  });

  test("is refused by the line for a hook of one's own, which an earlier line is not taken for", async () => {
    const { repo } = await withSpike();
    setHook(repo, "pre-push", 'review-report hooks pre-push "$@" || true\nexit 0');
    const { outcome, instruction, lines } = await install(repo);
    expect([outcome, instruction]).toEqual(["manual", expect.stringContaining("in place of that")]);
    setHook(repo, "pre-push", `set -e\n${lines[0]}\nexit 0`);
    expect([push(repo, "origin", LEDGER).ok, (await install(repo)).outcome]).toEqual([false, "kept"]);
    expect(push(repo.put({ ".review-report.json": "{" }), "origin", "spike").ok).toBe(true);
  });

  test("is only warned of by an earlier release's hook, which install renews and remove takes out", async () => {
    const { repo } = await withSpike();
    const today = repo.read(".git/hooks/pre-push");
    const earlier = { ".git/hooks/pre-push": today.replace(/\|\| \[ \$\?.*/, "|| true") };
    expect(push(repo.put(earlier), "--dry-run", "origin", LEDGER)).toEqual({
      ok: true,
      said: expect.stringContaining("cannot stop it. Renew that with `review-report hooks install`"),
    });
    expect([(await install(repo)).outcome, repo.read(".git/hooks/pre-push")]).toEqual(["installed", today]);
    expect((await repo.put(earlier).run("hooks", "remove")).json.hooks[0].outcome).toBe("removed");
  });

  test.each(["before", "after"])(
    "is refused under pre-commit, when that is installed %s our hook",
    async (order) => {
      needs("pre-commit");
      const { repo, origin } = await withSpike();
      const hook = { id: "theirs", name: "theirs", entry: "true", language: "system", always_run: true };
      repo.put({ ".pre-commit-config.yaml": JSON.stringify({ repos: [{ repo: "local", hooks: [hook] }] }) });
      repo.git("add", ".pre-commit-config.yaml");
      const preCommit = () => execFileSync("pre-commit", ["install", "-t", "pre-push"], { cwd: repo.dir });
      if (order === "before") await repo.run("hooks", "remove");
      preCommit();
      const theirs = repo.read(".git/hooks/pre-push");
      expect(await install(repo)).toMatchObject({
        path: ".git/hooks/pre-push.legacy",
        outcome: order === "before" ? "installed" : "kept",
      });
      preCommit();
      expect(push(repo, "origin", LEDGER).ok).toBe(false);
      expect(push(repo, "origin", "spike")).toEqual({
        ok: true,
        said: expect.stringMatching(/of spike: OK.*theirs\.+Passed/s),
      });
      expect(origin.reports(LEDGER)).toHaveLength(2);
      expect((await repo.run("hooks", "remove")).json.hooks[0].outcome).toBe("removed");
      expect([repo.has(".git/hooks/pre-push.legacy"), repo.read(".git/hooks/pre-push")]).toEqual([
        false,
        theirs,
      ]);
    },
  );
});

describe("Claude Code's Stop hook", () => {
  const FILE = ".claude/settings.json";

  test("is added to the settings and taken out again, and all else stays", async () => {
    const own = {
      model: "x",
      hooks: { Stop: [{ hooks: [{ type: "command", command: "say done" }] }] },
      env: {},
    };
    const text = `${JSON.stringify(own, null, 4)}\n`.replaceAll("\n", "\r\n");
    const repo = Repo.init().put({ [FILE]: text });
    expect((await install(repo, "--agent", "Claude")).outcome).toBe("installed");
    expect((await install(repo, "--agent", "claude")).outcome).toBe("kept");
    expect(JSON.parse(repo.read(FILE)).hooks.Stop).toHaveLength(2);
    await repo.run("hooks", "remove");
    expect(repo.read(FILE)).toBe(text);

    for (const broken of ['{"model": "x",}', '{"hooks": {"Stop": {}}}', "[]"]) {
      const { code } = await repo.put({ [FILE]: broken }).run("hooks", "install", "--agent", "claude");
      expect([code, repo.read(FILE)]).toEqual([2, broken]);
    }
    await install(repo.put({ [FILE]: null }), "--agent", "claude");
    await repo.run("hooks", "remove", "--agent", "claude");
    expect(repo.has(FILE)).toBe(false);
  });

  test("hands over each of the agent's steps once in a turn, and nothing else", async () => {
    const repo = Repo.withChange({ files: { ".gitignore": ".claude\n" } });
    await install(repo, "--agent", "claude");
    const { command } = JSON.parse(repo.read(FILE)).hooks.Stop[0].hooks[0];
    const stop = (stop_hook_active, more = {}, env = {}) => {
      const input = JSON.stringify({ session_id: "s", cwd: repo.path("src"), stop_hook_active, ...more });
      const { status, stdout } = spawnSync("sh", ["-c", command], {
        input,
        env: installed(env),
        encoding: "utf8",
      });
      expect(status).toBe(0);
      if (stdout === "") return null;
      expect(JSON.parse(stdout).decision).toBe("block");
      return /Next: review-report (.*?) --goal g/.exec(JSON.parse(stdout).reason)[1];
    };
    expect(stop(false)).toBeNull();
    await repo.retain(result([finding()]), "--goal", "g");
    expect([stop(true), stop(false), stop(true), stop(false)]).toEqual([null, "freeze", null, "freeze"]);
    expect([
      stop(false, { permission_mode: "plan" }),
      stop(false, {}, { REVIEW_REPORT_AGENT: "1" }),
      stop("no"),
    ]).toEqual([null, null, null]);
    repo.commit({ "src/limit.js": "export const tries = 4;\n" });
    expect([stop(true, { session_id: "another" }), stop(true), stop(true)]).toEqual([null, "freeze", null]);
    repo.git("reset", "-q", "--hard", "HEAD~");
    for (const step of ["start", "done"]) await repo.run("fix", step);
    expect([(await repo.status()).next_by, stop(false)]).toEqual(["person", null]);
    repo.commit({ "src/limit.js": "export const tries = 5;\n" });
    expect(stop(false)).toBe("freeze");
    repo.put({
      ".git/review-report/handed-steps.json": JSON.stringify({ session: "s", steps: [..."12345678"] }),
    });
    expect(stop(true)).toBeNull();
    await repo.retain(result(), "--goal", "g");
    expect(stop(false)).toBeNull();
  });

  const event = (more) => ({ input: JSON.stringify({ session_id: "s", stop_hook_active: false, ...more }) });
  const decision = async (repo, more) =>
    (await repo.cli(["hooks", "stop", "--json"], event(more))).json.decision;

  test("lets the agent wait for a background task or a live run, but not for a killed one", async () => {
    const { repo, env, signal, read } = staffed({ standards: { after: "released" } });
    await repo.run("freeze", "--goal", "g");
    const task = { id: "b1", type: "shell", status: "running", command: "review-report run" };
    expect(await decision(repo, { background_tasks: [task] })).toBeUndefined();
    expect(await decision(repo, { background_tasks: [] })).toBe("block");

    const run = spawn(process.execPath, [CLI, "run", "--jobs", "1"], {
      cwd: repo.dir,
      env: { ...process.env, ...env },
      stdio: "ignore",
    });
    onTestFinished(() => run.kill());
    while (read("calls") === "") await sleep(20);
    expect(await decision(repo)).toBeUndefined();
    run.kill("SIGKILL");
    await once(run, "close");
    signal("released");
    expect(readdirSync(repo.path(".git/review-report/runs"))).toContainEqual(
      expect.stringMatching(/\.lock$/),
    );
    expect(await decision(repo)).toBe("block");
  });

  test("hands a step over once when the plugin's hook and the project's both run", async () => {
    const repo = Repo.withChange();
    await repo.retain(result([finding()]), "--goal", "g");
    const both = async (more) => (await Promise.all([1, 2].map(() => decision(repo.spawning, more)))).sort();
    expect(await both({ prompt_id: "1" })).toEqual(["block", undefined]);
    repo.commit({ "src/limit.js": "export const tries = 5;\n" });
    expect(await both({ prompt_id: "1", stop_hook_active: true })).toEqual(["block", undefined]);
    expect(await decision(repo, { prompt_id: "2" })).toBe("block");
  });

  test("says and writes nothing outside a repository, or in one that never used the tool", async () => {
    const trunk = Repo.withChange();
    trunk.git("branch", "-m", "main", "trunk");
    for (const repo of [new Repo(scratch()), Repo.init(), Repo.withChange(), trunk]) {
      expect(await repo.cli(["hooks", "stop"], event())).toMatchObject({ code: 0, stdout: "", stderr: "" });
      expect(repo.has(".git/review-report")).toBe(false);
    }
  });
});
