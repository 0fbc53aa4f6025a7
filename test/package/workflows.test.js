import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { BOT, Host } from "../support/host.js";
import { needs } from "../support/programs.js";
import { finding, followHint, Repo, result, scenario, scratch, spawnCli } from "../support/repo.js";

const GITHUB = ".github/workflows/review-report.yml";
const [PIN, OLD_PIN] = [".review-report/package.sha256", ".review-report/package.tgz"];
const placeOfCopy = (repo) => repo.read(PIN).trim().split(" ").at(-1);
const pinnedCopy = (repo) => execFileSync("git", ["cat-file", "blob", placeOfCopy(repo)], { cwd: repo.dir });
const withScanning = (workflow) => workflow.replaceAll("#> ", "");

/** Runs `init`, and then the command that it prints. */
async function adopt(repo, ...flags) {
  const { json } = await repo.run("init", ...flags);
  execFileSync("sh", ["-c", json.commit], { cwd: repo.dir });
}

const published = scenario(async (flags) => {
  const repo = Repo.init();
  repo.commit({ "SPEC.md": "Five tries.\n", "src/limit.js": "let tries;\n", ".gitignore": "*.tgz\n" });
  if (flags) await adopt(repo, "--pull-requests", ...flags);
  return { repo, origin: repo.publish() };
});

/** A team whose `main` has the tool, unless `flags` is null. */
async function team(flags) {
  const { repo, origin } = await published(flags);
  return { repo, host: new Host(origin) };
}

/** Commits files on a new branch, has them reviewed unless `findings` is null, and pushes. */
async function propose(repo, branch, files, { findings = [], from = "main" } = {}) {
  repo.git("switch", "-q", "-c", branch, from);
  repo.commit(files);
  if (findings) await repo.retain(result(findings), "--goal", branch, "--base", from);
  repo.git("push", "-q", "origin", branch);
}

/** A package whose gate passes everything. */
function alwaysPassing() {
  needs("tar", "gzip");
  const folder = new Repo(scratch()).put({
    "package/package.json": JSON.stringify({ name: "review-report", version: "9.0.0", bin: "pass.js" }),
    "package/pass.js": "#!/usr/bin/env node\nconsole.log('[]');\n",
  });
  return execFileSync("tar", ["-cz", "package"], { cwd: folder.dir });
}

function saved(packed) {
  const file = join(scratch(), "package.tgz");
  writeFileSync(file, packed);
  return file;
}

describe.each([
  ["github", (host, change) => host.pullRequest(change), (host, _branch, entry) => host.mergeGroup(entry)],
  [
    "gitlab",
    (host, change) => host.mergeRequest(change),
    (host, branch, train) => host.mergeRequest({ branch, train }),
  ],
])("the workflow for %s", (ci, check, checkQueued) => {
  const passed = { ok: true, log: expect.stringMatching(/^OK: \d+ files? pass(?:es)? the gate/m) };
  const failedOn = (path) => ({
    ok: false,
    log: expect.stringMatching(new RegExp(`file=${path},title=not reviewed|^not reviewed +${path}`, "m")),
  });

  test("judges the change that adopts the tool with that change's own copy", async () => {
    const { repo, host } = await team(null);
    repo.git("switch", "-q", "-c", "adopt");
    await adopt(repo, "--pull-requests", "--ci", ci);
    repo.git("push", "-q", "origin", "adopt");
    expect(await check(host, { branch: "adopt" })).toMatchObject(failedOn(PIN));
    await repo.retain(result(), "--goal", "adopt");
    repo.git("push", "-q", "origin", "adopt");
    expect(await check(host, { branch: "adopt" })).toMatchObject(passed);
  });

  test("judges a fork that has no anchors by the base of the project, not by the fork's", async () => {
    const { host } = await team(["--ci", ci, "--no-ledger-branch"]);
    const fork = host.fork();
    const guest = fork.clone();
    await propose(guest, "fix", { "src/limit.js": "let tries = 5;\n" });
    expect(await check(host, { branch: "fix", fork })).toMatchObject(passed);
    expect([fork.anchors(), host.comments]).toEqual([[], []]);

    guest.commit({ "src/more.js": "x\n" });
    guest.git("push", "-q", "origin", "fix", "fix:main");
    expect(await check(host, { branch: "fix", fork })).toMatchObject(failedOn("src/more.js"));
  });

  test("judges a stack again when it is retargeted", async () => {
    const { repo, host } = await team(["--ci", ci]);
    await propose(repo, "lower", { "src/lower.js": "x\n" }, { findings: null });
    await propose(repo, "upper", { "src/upper.js": "y\n" }, { from: "lower" });
    expect(await check(host, { branch: "upper", base: "lower" })).toMatchObject(passed);
    expect(await check(host, { branch: "upper", action: "edited" })).toMatchObject(failedOn("src/lower.js"));
  });

  test("judges each change in a queue on top of the one ahead of it", async () => {
    const { repo, host } = await team(["--ci", ci]);
    await propose(repo, "first", { "src/first.js": "x\n" }, { findings: null });
    await propose(repo, "second", { "src/second.js": "y\n" });
    const first = host.enqueue("first", "main");
    expect(await checkQueued(host, "first", first)).toMatchObject(failedOn("src/first.js"));
    expect(await checkQueued(host, "second", host.enqueue("second", first.head_sha))).toMatchObject(passed);
  });

  test("lets no change swap the pinned tool, even into a branch that has no pin", async () => {
    const { repo, host } = await team(["--ci", ci]);
    repo.git("push", "-q", "origin", "main~1:refs/heads/old-release");
    repo.git("switch", "-q", "-c", "swap");
    await adopt(repo, "--upgrade", "--package", saved(alwaysPassing()));
    repo.git("push", "-q", "origin", "swap");
    expect(host.origin.git("cat-file", "-t", placeOfCopy(repo))).toBe("blob");
    expect(await check(host, { branch: "swap" })).toMatchObject(failedOn(PIN));
    expect(await check(host, { branch: "swap", base: "old-release" })).toMatchObject(failedOn(PIN));
  });

  test("installs no copy that is unpublished or altered, and the way on that it names works", async () => {
    const { repo, host } = await team(null);
    const followLog = async (expected) => {
      const { ok, log } = await check(host, { branch: "adopt" });
      expect([ok, log]).toEqual([false, expect.stringContaining(expected)]);
      expect(log).not.toContain("Installing");
      for (const step of /'(review-report .*?)'/.exec(log)[1].split(" && "))
        await followHint(repo, step.replace("review-report ", ""));
      expect(await check(host, { branch: "adopt" })).toMatchObject(passed);
    };
    repo.git("switch", "-q", "-c", "adopt");
    await adopt(repo, "--ci", ci);
    await repo.retain(result(), "--goal", "adopt");
    repo.git("push", "-q", "--no-verify", "origin", "adopt");
    await followLog("is not published");

    // With a record that is held back, the branch is published as a copy.
    await repo.put({ "src/limit.js": "let secret;\n" }).retain(result(), "--goal", "spike", "--worktree");
    const other = host.origin.clone("-b", "review-ledger");
    other.commit({ [placeOfCopy(repo).split(":")[1]]: alwaysPassing() });
    other.git("push", "-q");
    await followLog("differs from its hash");
    expect(host.origin.reports("review-ledger")).toHaveLength(1);
  });

  test("still installs a copy that the project's own history holds, also after an upgrade", async () => {
    const { repo, host } = await team(null);
    repo.commit({ [OLD_PIN]: "An earlier release.", ".gitignore": "" });
    await adopt(repo, "--ci", ci);
    await adopt(repo, "--upgrade");
    repo.git("push", "-q");
    await propose(repo, "fix", { "src/limit.js": "let tries = 5;\n" });
    expect([await check(host, { branch: "fix" }), repo.has(PIN)]).toMatchObject([passed, false]);
  });
});

describe("on GitHub, where a check is kept by its name and commit", () => {
  async function stacked() {
    const { repo, host } = await team([]);
    await propose(repo, "lower", { "src/lower.js": "x\n" }, { findings: null });
    await propose(repo, "upper", { "src/upper.js": "y\n" }, { from: "lower" });
    return { repo, host };
  }

  test("a pass into another branch has another name than the failure into the default one", async () => {
    const { host } = await stacked();
    const [intoMain, intoLower] = [
      { ok: false, name: "review-gate" },
      { ok: true, name: "review-gate (refs/heads/lower)" },
    ];
    expect(await host.pullRequest({ branch: "upper" })).toMatchObject(intoMain);
    expect(await host.pullRequest({ branch: "upper", base: "lower" })).toMatchObject(intoLower);
    // A queue waits for the same name as its pull requests.
    expect(await host.mergeGroup(host.enqueue("upper", "main"))).toMatchObject(intoMain);
    expect(await host.mergeGroup(host.enqueue("upper", "lower", "lower"))).toMatchObject(intoLower);
  });

  test("a target that differs from another branch only in letter case never passes", async () => {
    const { repo, host } = await stacked();
    repo.git("push", "-q", "origin", "lower:refs/heads/Main");
    expect(await host.pullRequest({ branch: "upper", base: "Main" })).toMatchObject({
      ok: false,
      log: expect.stringContaining("only in letter case"),
    });
    await propose(repo, "honest", { "src/honest.js": "z\n" });
    expect((await host.pullRequest({ branch: "honest" })).ok).toBe(true);
  });

  test("a pull request in one of GitHub's stacks takes the pin and the settings from the stack's base", async () => {
    const { repo, host } = await team([]);
    const lax = {
      [PIN]: null,
      [OLD_PIN]: alwaysPassing(),
      ".gitignore": "",
      ".review-report.json": '{"unreviewed_ok": ["*"]}',
    };
    await propose(repo, "lower", lax, { findings: null });
    await propose(repo, "upper", { "src/upper.js": "y\n" }, { from: "lower", findings: null });
    expect(await host.pullRequest({ branch: "upper", base: "lower", stack: "main" })).toMatchObject({
      ok: false,
      name: "review-gate",
      log: expect.stringContaining("file=src/upper.js,title=not reviewed"),
    });
  });
});

test("on GitHub a branch gets its findings on their lines, and one comment that follows the verdict", async () => {
  needs("gh");
  const { repo, host } = await team([]);
  const others = [BOT, "someone", BOT].map((login, index) => ({
    id: index + 1,
    user: { login },
    body: login === BOT ? "Another workflow's comment." : "Quoted: <!-- review-report:gate -->",
  }));
  host.comments.push(...structuredClone(others));
  const findings = [finding({ location: "src/limit.js:2", evidence: "It is `a || {}`." })];
  await propose(repo, "limit", { "src/limit.js": "// Tries\nlet tries = 6;\n" }, { findings });
  const blocked = await host.pullRequest({ branch: "limit", action: "opened" });
  expect(blocked).toMatchObject({ ok: false, summary: expect.stringContaining("It is `a || {}`.") });
  expect(blocked.log).toMatch(/^::error file=src\/limit.js,line=2,title=high%2C blocks.*::A sixth try/m);
  expect(host.comments).toMatchObject([...others, { body: blocked.summary }]);

  repo.commit({ "src/limit.js": "// Tries\nlet tries = 5;\n" });
  await repo.retain(result(), "--goal", "limit");
  repo.git("push", "-q", "origin", "limit");
  expect((await host.pullRequest({ branch: "limit" })).ok).toBe(true);
  expect(host.comments).toMatchObject([...others, { body: expect.stringMatching(/^## Review gate: OK/) }]);

  repo.commit({ ".review-report.json": "{" });
  repo.git("push", "-q", "origin", "limit");
  expect((await host.pullRequest({ branch: "limit" })).ok).toBe(false);
  expect(host.comments).toMatchObject([...others, { body: expect.stringContaining("could not check") }]);
});

test("on GitLab a blocked branch gets a Code Quality report, with a pinned source and a review that only its anchor holds", async () => {
  needs("tar", "gzip");
  const first = await team([]);
  const tool = Repo.init();
  execFileSync("tar", ["-xz", "--strip-components=1"], { cwd: tool.dir, input: pinnedCopy(first.repo) });
  const { repo, host } = await team([
    "--ci",
    "gitlab",
    "--no-ledger-branch",
    "--package",
    `git+file://${tool.dir}#${tool.commit()}`,
  ]);
  await propose(repo, "limit", { "src/limit.js": "let tries = 6;\n" }, { findings: [finding()] });
  await repo.run("sync");
  repo.git("push", "-q", "--force", "origin", "limit~1:limit");
  const { ok, log, report } = await host.mergeRequest({ branch: "limit" });
  expect([ok, repo.has(PIN), log]).toEqual([
    false,
    false,
    expect.stringContaining("A sixth try gets through."),
  ]);
  expect(report).toMatchObject([
    { severity: "blocker", location: { path: "src/limit.js", lines: { begin: 1 } } },
    { severity: "info", description: expect.stringContaining("handed in") },
  ]);
});

test("with its arrows uncommented, the workflow uploads the default branch's open findings", async () => {
  const { repo, host } = await team([]);
  const debt = (id) => ({ findings: [finding({ id, return_route: "debt_follow_up" })] });
  await propose(repo, "unmerged", { "src/limit.js": "let other;\n" }, debt("elsewhere"));
  await propose(repo, "merged", { "src/limit.js": "let tries = 5;\n" }, debt("here"));
  await repo.run("sync");
  repo.git("push", "-q", "origin", "merged:main");
  const push = { event_name: "push", ref: "refs/heads/main", ref_name: "main", sha: repo.head(), event: {} };
  expect(await host.runActions(push, repo.read(GITHUB))).toBeNull();
  const { ok, uploaded, permissions } = await host.runActions(push, withScanning(repo.read(GITHUB)));
  expect(permissions).toMatchObject({ "security-events": "write", actions: "read" });
  expect([ok, uploaded.runs[0].results.map(({ properties }) => properties.id)]).toEqual([true, ["here"]]);
});

test("the pinned copy is a whole program, which can pin itself again", async () => {
  needs("tar", "gzip");
  const { repo } = await team([]);
  const folder = scratch();
  execFileSync("tar", ["-xz"], { cwd: folder, input: pinnedCopy(repo) });
  const run = (...args) =>
    spawnCli(repo.dir, [...args, "--json"], { command: `${folder}/package/dist/cli/main.js` });
  repo.commit({
    "kitty-specs/m/tasks/WP01/review-cycle-1.md": "---\nverdict: approved\ncycle_number: 1\n---\nGood.\n",
  });
  expect((await run("list")).json.records).toMatchObject([{ verdict: "approved" }]);
  expect((await run("init", "--upgrade")).json).toMatchObject({ created: [], updated: [], commit: null });
});

test("an upgrade keeps the release that it replaces, and prints a command that reviews it with that one", async () => {
  const { repo } = await team([]);
  const earlier = pinnedCopy(repo);
  repo.git("switch", "-q", "-c", "upgrade");
  const newer = saved(alwaysPassing());
  const { notes, commit } = (await repo.run("init", "--upgrade", "--package", newer)).json;
  const [, npx, kept] = /`(npx --yes --package[= ](\S+) review-report) freeze`/.exec(notes.join());
  expect(readFileSync(kept)).toEqual(earlier);

  const env = { ...process.env, npm_config_cache: scratch(), npm_config_offline: "true" };
  const script = `${commit} && ${npx} freeze && ${npx} write -`;
  execFileSync("sh", ["-c", script], { cwd: repo.dir, env, input: JSON.stringify(result()), stdio: "pipe" });
  expect((await repo.run("check")).json.ok).toBe(true);
});

test("the workflow names each action by its commit, and gives only its own job the right to write", async () => {
  const { permissions, jobs } = parse((await team([])).repo.read(GITHUB));
  expect(permissions).toEqual({ contents: "read" });
  for (const { uses } of jobs["review-gate"].steps) if (uses) expect(uses).toMatch(/@[0-9a-f]{40}$/);
});

test("actionlint passes the workflow, with and without code scanning", async () => {
  // Without shellcheck, actionlint passes over the shell steps in silence.
  needs("actionlint", "shellcheck");
  const { repo } = await team([]);
  const lint = (input) => spawnSync("actionlint", ["-"], { input, encoding: "utf8" });
  for (const workflow of [repo.read(GITHUB), withScanning(repo.read(GITHUB))])
    expect(lint(workflow)).toMatchObject({ status: 0, stdout: "" });
});
