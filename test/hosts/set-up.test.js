// `init --team --with`, the commands that it prints, and `doctor`.

import { execFileSync, spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { SIGNERS } from "../support/keys.js";
import { needs } from "../support/programs.js";
import { cli, Repo, result, scratch } from "../support/repo.js";
import { BLOCKED, BUG, opened, PASSED } from "./support/changes.js";
import { MODEL_KEY, run } from "./support/forge.js";
import { Github } from "./support/github.js";
import { Gitlab } from "./support/gitlab.js";

const KEY_FILE = ".git/review-report/ci-key";
const WORKFLOW = ".github/workflows/review-report-ci.yml";

/** What `doctor` says of the host, which `origin` then names as a real one would. */
async function hostChecks(host, env = host.asAdmin()) {
  host.admin.git("remote", "set-url", "origin", "git@example.invalid:team/app.git");
  const { json } = await cli(host.admin.dir, ["doctor", "--json"], { env });
  return json.checks.filter(({ topic, status }) => topic === "host" || status === "problem");
}

test("on GitHub the printed commands make the set-up that doctor asks for, and leave no key behind", async () => {
  needs("gh");
  const hub = await Github.open({ adopts: false });
  const { host_steps: steps } = await hub.init();
  expect(hub.origin.git("log", "--all", "-p")).not.toContain("PRIVATE KEY");
  expect(hub.admin.git("status", "--porcelain", "--ignored")).toBe("");
  expect(await hostChecks(hub, {})).toMatchObject([
    { status: "note", message: expect.stringContaining("not checked") },
  ]);
  const commands = steps.slice(0, -1);
  expect((await hostChecks(hub)).flatMap((check) => check.commands)).toEqual(commands);

  const asPrinted = async (command) => {
    const options = { cwd: hub.admin.dir, env: { ...process.env, ...hub.asAdmin() }, input: MODEL_KEY };
    const { ok, log } = await run("sh", ["-c", command], options);
    expect(ok, log).toBe(true);
  };
  for (const command of commands) await asPrinted(command);
  expect([hub.admin.has(KEY_FILE), await hostChecks(hub)]).toMatchObject([false, [{ status: "ok" }]]);
  const again = (await hub.admin.run("init", "--team", "--with", "claude")).json;
  expect([again.commit, hub.admin.has(KEY_FILE), again.host_steps.join()]).toEqual([
    null,
    false,
    expect.not.stringContaining("ci-key"),
  ]);

  hub.settings.environments["review-report"].policies.push({ name: "*", type: "branch" });
  hub.settings.secrets.REVIEW_REPORT_CI_KEY = "set";
  hub.settings.rulesets[0].rules.pop();
  const problems = await hostChecks(hub);
  expect(problems.map(({ message }) => message).join()).toMatch(
    /other than master.*any branch can read.*requires review-gate/,
  );
  for (const command of problems.flatMap((check) => check.commands)) await asPrinted(command);
  expect(await hostChecks(hub)).toHaveLength(1);
});

test("on GitLab init and doctor say what is not promised, and doctor finds each step that was left out", async () => {
  const lab = await Gitlab.open({ adopts: false });
  const { warnings, host_steps } = await lab.init("--ci", "gitlab");
  const limit = expect.stringContaining("cannot keep a secret from a branch");
  expect(warnings).toEqual([limit]);
  const problems = (await hostChecks(lab)).filter(({ status }) => status === "problem");
  expect(problems.map(({ message }) => host_steps.some((step) => message.endsWith(step)))).toEqual(
    Array(6).fill(true),
  );
  lab.setUp();
  expect(await hostChecks(lab)).toMatchObject([{ status: "ok" }, { status: "note", message: limit }]);
  lab.settings.variables.push({ key: "REVIEW_REPORT_CI_KEY", environment_scope: "*", protected: false });
  expect((await hostChecks(lab))[0].status).toBe("problem");
});

test("a team that has only the gate upgrades, and CI reviews the pull request that retires it", async () => {
  needs("act", "tar", "gzip");
  const hub = await Github.open({ adopts: false });
  const { admin } = hub;
  const old = new Repo(scratch()).put({
    "package/package.json": '{"name":"review-report","version":"0.2.0"}',
  });
  execFileSync("tar", ["-czf", "old.tgz", "package"], { cwd: old.dir });
  const commitAfter = async (...flags) =>
    execFileSync("sh", ["-c", (await admin.run("init", ...flags)).json.commit], { cwd: admin.dir });
  await commitAfter("--package", old.path("old.tgz"));
  const { error } = (await admin.run("init", "--team", "--with", "claude")).json;
  expect([error.hint, admin.has(WORKFLOW)]).toEqual([expect.stringContaining("init --upgrade"), false]);
  await commitAfter("--upgrade");
  await admin.retain(result(), "--goal", "earlier", "--base", "HEAD~1");

  await hub.init();
  hub.setUp();
  const GATE = ".github/workflows/review-report.yml";
  expect((await admin.run("init", "--upgrade")).json.notes.join()).toMatch(
    /review-report.yml judges this change.*delete that file/,
  );
  const retiring = await opened(hub, "ann", "retire", { [GATE]: null });
  expect(hub.status(retiring), hub.log).toBe(PASSED);
  hub.land(retiring);
  expect(hub.status(await opened(hub, "ann", "limit", BUG))).toBe(BLOCKED);
});

test("an upgrade can change the agent, and actionlint and zizmor pass the workflows of each", async () => {
  // Without shellcheck, actionlint passes over the shell steps in silence.
  needs("actionlint", "shellcheck", "zizmor", "ssh-keygen");
  const repo = Repo.init();
  repo.commit({ "a.js": "x\n" });
  const keys = {
    claude: "ANTHROPIC_API_KEY",
    codex: "CODEX_API_KEY",
    "opencode:openai/gpt": "OPENAI_API_KEY",
  };
  for (const [agent, key] of Object.entries(keys)) {
    const { json } = await repo.run("init", "--with", agent, repo.has(WORKFLOW) ? "--upgrade" : "--team");
    expect(json.host_steps).toContain(`gh secret set ${key} --env review-report`);
    expect(repo.read(WORKFLOW).match(/secrets\.\w+API_KEY/g)).toEqual([`secrets.${key}`]);
    for (const [program, ...args] of [
      ["actionlint"],
      ["zizmor", "--offline", "--quiet", "."],
      ["shellcheck", ".review-report/install.sh"],
    ]) {
      const { status, stdout } = spawnSync(program, args, { cwd: repo.dir, encoding: "utf8" });
      expect(status, stdout).toBe(0);
    }
  }
  const refused = await repo.run("init", "--team", "--with", "claude", "--no-ledger-branch");
  expect(refused.json.error.problems).toMatchObject([{ path: "--no-ledger-branch" }]);
});

test("CI's key is replaced in a pull request that the old one reviews, and the new one signs from then on", async () => {
  const hub = await Github.open();
  const { admin } = hub;
  const { host_steps: steps } = (await admin.run("init", "--new-key")).json;
  expect(steps).toEqual([
    expect.stringContaining("gh secret set REVIEW_REPORT_CI_KEY"),
    expect.stringContaining("doctor"),
  ]);
  const replacing = await opened(hub, "admin", "new-key", { [SIGNERS]: admin.read(SIGNERS) });
  expect([hub.status(replacing), admin.read(SIGNERS).match(/^ci /gm).length]).toEqual([PASSED, 1]);
  hub.land(replacing);
  const pull = await opened(hub, "ann", "limit", BUG);
  expect([hub.status(pull), hub.summary(pull)]).toEqual([
    expect.stringMatching(/^error/),
    expect.stringContaining("is not a key whose reviews count"),
  ]);
  hub.signingKey = admin.read(KEY_FILE);
  await hub.say(pull, "ann", "/review");
  expect(hub.status(pull)).toBe(BLOCKED);
  expect((await Repo.withChange().run("init", "--new-key")).json.error.problems).toMatchObject([
    { path: "--new-key" },
  ]);
});
