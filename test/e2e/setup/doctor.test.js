import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { createTar } from "nanotar";
import { describe, expect, test } from "vitest";
import { diagnose } from "../../../dist/library/index.js";
import { needs } from "../../support/programs.js";
import {
  CLI,
  PROJECT,
  Repo,
  result,
  scenario,
  scratch,
  setHook,
  signWithNewKey,
  spawnCli,
} from "../../support/repo.js";

const SETTINGS = ".review-report.json";
const HASH = ".review-report/package.sha256";
const VERSION = JSON.parse(readFileSync(join(PROJECT, "package.json"))).version;

/** A person's shell in `src/`. Their `npm install --global` goes to a folder that comes first on their PATH. */
function person(repo, scripts = {}, more = {}) {
  const [own, prefix] = [new Repo(scratch()), scratch()];
  const all = { "review-report": `exec "${process.execPath}" "${CLI}" "$@"`, ...scripts };
  for (const [name, script] of Object.entries(all))
    chmodSync(own.put({ [name]: `#!/bin/sh\n${script}\n` }).path(name), 0o755);
  const PATH = `${prefix}/bin:${own.dir}:${process.env.PATH}`;
  const env = { ...process.env, PATH, npm_config_prefix: prefix, npm_config_offline: "true", ...more };
  const options = { cwd: repo.path("src"), env, encoding: "utf8" };
  const run = (command) => execFileSync("sh", ["-c", command], { ...options, stdio: "pipe" });
  function doctor(status = "problem") {
    const ended = spawnSync("sh", ["-c", "review-report doctor --json"], options);
    const { ok, checks } = JSON.parse(ended.stdout);
    expect(ended.status).toBe(ok ? 0 : 1);
    return checks.filter((check) => check.status === status);
  }
  /** There is this one problem, and its command ends it. `words` fill the ones in capitals. */
  function mend(topic, message, { choice = 0, words = {} } = {}) {
    const before = repo.fingerprint();
    const problems = doctor();
    expect(problems).toMatchObject([{ topic, message: expect.stringMatching(message) }]);
    expect(repo.fingerprint()).toEqual(before);
    run(problems[0].commands[choice].replace(/\b[A-Z]+\b/g, (word) => words[word] ?? word));
    expect(doctor()).toEqual([]);
  }
  return { run, doctor, mend };
}

/** A clone that is set up, with a remote. */
const ready = scenario(async (...flags) => {
  const repo = Repo.withChange();
  const origin = repo.publish();
  await repo.run("init", ...flags);
  repo.commit();
  return { repo, origin };
});

/** An editor that saves this text. */
const saving = (text) => [{ edit: `printf '%s' '${text}' > "$1"` }, { EDITOR: "edit" }];

test("finds no problem after init, prints each check, and leaves no file behind", async () => {
  const { repo } = await ready("--pull-requests");
  await repo.retain(result(), "--goal", "g");
  rmSync(repo.path(".git/review-report/index"), { recursive: true, force: true });
  const files = repo.gitFiles(/./);
  const { code, stdout } = await repo.runText("doctor");
  expect([code, repo.gitFiles(/./)]).toEqual([0, files]);
  expect(stdout).toMatch(/^note +agent +No agent is named.*\n +Run: review-report init --with claude$/m);
  expect(stdout).toMatch(/^OK: no problem\n.*is published once.*holds back 1 record/s);
  repo.git("push", "-q");
  const { checks } = await diagnose({ cwd: repo.dir });
  expect(checks.filter(({ status }) => status !== "ok")).toMatchObject([{ topic: "agent" }]);
  expect((await diagnose({ cwd: Repo.init().dir })).ok).toBe(true);
});

describe("Git", () => {
  test("needs an identity", () => {
    const repo = Repo.withChange();
    repo.git("config", "--remove-section", "user");
    repo.git("config", "user.useConfigOnly", "true");
    person(repo).mend("git", /no identity/, { words: { NAME: "Ada", ADDRESS: "ada@example.invalid" } });
  });

  test("must be able to sign where it is asked to, and must sign where only that counts", () => {
    const repo = Repo.withChange();
    const signer = signWithNewKey(repo);
    const KEY = repo.git("config", "user.signingkey");
    for (const choice of [0, 1]) {
      repo.git("config", "user.signingkey", `${KEY}-gone`);
      person(repo).mend("git", /could not be signed/, { choice, words: { KEY } });
    }
    repo.git("config", "user.signingkey", KEY);
    repo.put({ signers: signer, [SETTINGS]: '{"allowed_signers": "signers"}' });
    person(repo).mend("git", /only signed reviews/);
  });
});

describe("the agent", () => {
  // It installs a stand-in, which leaves a mark if it is started.
  const npm = `[ "$*" = "install --global @openai/codex" ] && cd "$(dirname "$0")" &&
    printf '#!/bin/sh\\ntouch started\\n' > codex && chmod +x codex`;

  test("that the settings name must be on PATH, and is not started", async () => {
    const { repo } = await ready("--with", "codex:small");
    person(repo, { npm }).mend("agent", /name codex, which is not on PATH/);
    expect([repo.has("started"), repo.has("src/started")]).toEqual([false, false]);
  });

  test.each([0, 1])("that `run` remembers must be there too (%i)", (choice) => {
    const repo = Repo.withChange().put({ ".git/review-report/agent": "codex:small\n" });
    person(repo, { npm }).mend("agent", /remembers codex/, { choice });
  });

  test("that `run` remembers is no problem once the settings name another", async () => {
    const repo = Repo.withChange().put({
      [SETTINGS]: '{"reviewers": {"lenses": ["sh"]}}',
      ".git/review-report/agent": "codex\n",
    });
    const { checks } = await diagnose({ cwd: repo.dir });
    expect(checks.filter(({ topic }) => topic === "agent")).toMatchObject([{ message: "Found sh." }]);
  });

  test("may be a program, which is looked for from the top", () => {
    const repo = Repo.withChange().put({
      [SETTINGS]: '{"reviewers": {"lenses": ["./gone.sh"]}}',
      "own.sh": "",
    });
    chmodSync(repo.path("own.sh"), 0o755);
    person(repo, ...saving('{"reviewers": {"lenses": ["./own.sh"]}}')).mend("agent", /gone\.sh/);
  });
});

describe("the hooks", () => {
  const [PRE, PUBLISHER] = [".git/hooks/pre-push", ".git/hooks/reference-transaction"];
  const edited = (from, to) => (repo) => repo.put({ [PRE]: repo.read(PRE).replace(from, to) });

  test.each([
    [/not installed/, (repo) => repo.put({ [PRE]: null })],
    [/pre-push is not executable/, (repo) => chmodSync(repo.path(PRE), 0o644)],
    [/publishes the reports .* missing/, (repo) => repo.put({ [PUBLISHER]: null })],
    [/publishes the reports .* not executable/, (repo) => chmodSync(repo.path(PUBLISHER), 0o644)],
    [/cannot stop a push/, edited(/\|\| \[ \$\?.*/, "|| true")],
  ])("are mended: %s", async (message, damage) => {
    const { repo } = await ready();
    damage(repo);
    person(repo).mend("hooks", message);
  });

  test("must find the tool", async () => {
    const { repo } = await ready();
    edited(/main\.js/g, "gone.js")(repo);
    const env = { PATH: scratch() };
    for (const name of ["git", "sh"])
      execFileSync("sh", ["-c", `ln -s "$(command -v ${name})" "$0"`, env.PATH]);
    const [{ message, commands }] = (
      await spawnCli(repo.dir, ["doctor", "--json"], { env })
    ).json.checks.filter(({ status }) => status === "problem");
    expect(message).toContain("is gone");
    person(repo).run(commands[0]);
    expect((await spawnCli(repo.dir, ["doctor"], { env })).code).toBe(0);
  });

  test("need their manager to be set up, and a publisher that cannot be had is only a note", async () => {
    const repo = Repo.withChange();
    repo.publish();
    repo.put({ ".husky/pre-push": "" });
    repo.put({ ".husky/pre-push": (await repo.run("hooks", "install")).json.hooks[0].lines[0] });
    const npx = `[ "$1" = husky ] && cd .. && mkdir .husky/_ && git config core.hooksPath .husky/_ &&
      touch .husky/_/pre-push && chmod +x .husky/_/pre-push`;
    const user = person(repo, { npx });
    user.mend("hooks", /husky is not set up/);
    expect(user.doctor("note")[0].message).toContain("`review-report sync` after a push");
  });
});

describe("the pin", () => {
  /** This build under another version, as a file for `--package`. */
  function release(version) {
    const manifest = { name: "review-report", version, bin: "cli/main.js" };
    const files = readdirSync(dirname(CLI))
      .filter((name) => /\.js(?:on)?$/.test(name))
      .map((name) => ({
        name: `package/cli/${name}`,
        data: readFileSync(join(dirname(CLI), name), "utf8").replaceAll(`"${VERSION}"`, `"${version}"`),
      }));
    const entries = [{ name: "package/package.json", data: JSON.stringify(manifest) }, ...files];
    const packed = gzipSync(createTar(entries, { attrs: { mode: "755" } }), { level: 1 });
    return new Repo(scratch()).put({ "rr.tgz": packed }).path("rr.tgz");
  }
  const copyPath = (repo) => repo.read(HASH).trim().split(":")[1];

  test.each([
    ["0.0.9", /may refuse the reports/, 0],
    ["0.0.9", /may refuse the reports/, 1],
    ["10.0.0", /is newer/, 0],
  ])("of %s is installed, or upgraded: %s (%i)", async (version, message, choice) => {
    needs("npm");
    const { repo } = await ready("--package", release(version));
    person(repo).mend("pin", message, { choice });
  });

  test("is compared also where it is a file in the tree, or a source", async () => {
    const inTree = Repo.withChange().put({ ".review-report/package.tgz": readFileSync(release("10.0.0")) });
    person(inTree).mend("pin", /is newer/);
    const { repo } = await ready("--package", "@team/review-report@0.0.9");
    person(repo).mend("pin", /CI runs 0\.0\.9/, { choice: 1 });
    expect(repo.read(".review-report/package.txt")).toBe(`@team/review-report@${VERSION}\n`);
  });

  test.each([
    [/names no copy/, { [HASH]: "<<<<<<< ours\n" }],
    [/CI takes only one/, { ".review-report/package.txt": "review-report@0.0.9\n" }],
    [/no package/, { [HASH]: null, ".review-report/package.tgz": "A pointer of Git LFS." }],
  ])("must be one that CI can read: %s", async (message, files) => {
    const { repo } = await ready("--pull-requests");
    person(repo.put(files)).mend("pin", message);
  });

  test("must be published with the branch that names it, and fetched by a clone of one branch", async () => {
    const { repo, origin } = await ready("--pull-requests");
    repo.git("push", "-q", "--no-verify");
    person(repo).mend("pin", /names a pinned release but lacks its copy/);
    const clone = origin.clone("--single-branch", "-b", "feature");
    await clone.run("hooks", "install");
    person(clone).mend("pin", /may only need fetching/);
  });

  test.each([
    [/differs from the hash/, "Another program."],
    [/is missing/, null],
  ])("is put back from the branch's history: %s", async (message, content) => {
    const { repo, origin } = await ready("--pull-requests");
    repo.git("push", "-q");
    const other = origin.clone("-b", "review-ledger");
    other.commit({ [copyPath(repo)]: content });
    other.git("push", "-q");
    await repo.run("sync", "--no-push");
    person(repo).mend("pin", message);
    expect(origin.git("cat-file", "-s", `review-ledger:${copyPath(repo)}`)).toMatch(/\d{6}/);
  });

  test("is made anew when its copy is lost", async () => {
    const repo = Repo.withChange();
    await repo.run("init", "--pull-requests");
    repo.git("branch", "-D", "review-ledger");
    person(repo).mend("pin", /is missing/);
  });
});

describe("records", () => {
  test.each([[[]], [["--no-ledger-branch"]]])("of pushed work must be published: %j", async (flags) => {
    const { repo } = await ready(...flags);
    await repo.retain(result(), "--goal", "g");
    expect(person(repo).doctor()).toEqual([]);
    repo.git("push", "-q", "--no-verify");
    person(repo).mend("records", /origin lacks 1 record/);
  });

  test("that were copied to the ledger branch must be published there", async () => {
    const { repo } = await ready("--no-ledger-branch");
    await repo.retain(result(), "--goal", "g");
    repo.git("push", "-q");
    await repo.run("init", "--ledger-branch", "ledger");
    person(repo).mend("records", /origin lacks 1 record/);
  });

  test.each([
    ["--goal", "it's mine"],
    ["--file", "SPEC.md"],
  ])("that are pending must be resumed: %s", async (...target) => {
    const repo = Repo.withChange();
    setHook(repo, "reference-transaction", "exit 1");
    expect((await repo.write(result(), ...target)).code).toBe(5);
    setHook(repo, "reference-transaction", null);
    person(repo).mend("records", /saved, but not committed/);
  });
});

describe("settings", () => {
  test.each([
    [{ "src/.review-report.json": "{}" }],
    [{ "src/$(odd) é/.review-report.json": "{}", [SETTINGS]: "{}" }],
    [{ ".review-report.yml": "ref: null\n" }],
    [{ ".review-report.yml": "ref: null\n", [SETTINGS]: "{}" }],
    [{ "review-report.json": "{}", "review_report.json": '{"ok": true}' }],
    [{ ".reviewreportrc": "{}" }],
  ])("that lie where nothing reads them are moved, and none is lost: %j", (files) => {
    const repo = Repo.withChange().put(files);
    person(repo).mend("settings", /^Nothing reads/);
    const [[path, text]] = Object.entries(files);
    expect(repo.read(SETTINGS in files ? `${path}.old` : SETTINGS)).toBe(text);
  });

  test.each([
    ["{", /cannot be read.*cut off/],
    ['{"reff": null}', /cannot be read.*reff/],
    ['{"remote": "upstream"}', /"remote" names upstream/],
    ['{"base": "develop"}', /"base" names develop/],
    ['{"sources": ["SPEC.md", "RULES.md"]}', /"sources" names RULES.md/],
  ])("with a fault are opened in an editor: %s", (text, message) => {
    person(Repo.withChange().put({ [SETTINGS]: text }), ...saving("{}")).mend("settings", message);
  });

  test("must name a file of signers that is there", () => {
    const repo = Repo.withChange().put({ [SETTINGS]: '{"allowed_signers": "signers"}' });
    signWithNewKey(repo);
    person(repo, ...saving("{}")).mend("settings", /"allowed_signers" names signers/);
  });

  test("that are a folder do not end the check", async () => {
    const { code, json } = await Repo.withChange()
      .put({ [`${SETTINGS}/x`]: "" })
      .run("doctor");
    expect([code, json.checks.map(({ status }) => status)]).toEqual([1, ["ok", "problem", "ok"]]);
  });
});
