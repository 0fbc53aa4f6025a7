import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { initRepository } from "../../../dist/library/index.js";
import { cli, finding, PROJECT, problemPaths, Repo, result, setHook } from "../../support/repo.js";

const PACKAGE_JSON = JSON.stringify({ scripts: { test: "vitest run" } });
const SOURCE = `git+https://example.invalid/tools/review-report.git#${"a".repeat(40)}`;
const SKILLS = [".claude", ".agents"].map((folder) => `${folder}/skills/review-report/SKILL.md`);
const [HASH, COPY] = [".review-report/package.sha256", ".review-report/package.tgz"];
const settingsOf = (repo) => JSON.parse(repo.read(".review-report.json"));
const shell = (cwd, command) => execFileSync("sh", ["-c", command], { cwd, stdio: "pipe" });

function project(files = {}) {
  const repo = Repo.init();
  repo.commit({ "src/limit.js": "let tries;\n", ...files });
  return repo;
}

describe("plain init", () => {
  const FILES = [".review-report.json", ...SKILLS];

  test("sets one person up from any folder, and a review then leaves their branch alone", async () => {
    const repo = project({ ".prettierignore": "dist\n", "package.json": PACKAGE_JSON });
    const { stdout, stderr } = await cli(repo.path("src"), ["init", "--with", "Claude: opus"]);
    expect([stdout, stderr]).toEqual([
      expect.stringMatching(
        /on the branch review-ledger, which is the ledger\.\nThe pre-push hook is installed.*have it reviewed: review-report run\n$/s,
      ),
      expect.stringContaining("claude, which is not on PATH"),
    ]);
    shell(repo.path("src"), /^ {2}(git add .*)$/m.exec(stdout)[1]);
    expect(repo.git("show", "--format=", "--name-only").split("\n")).toEqual(FILES.toSorted());
    expect(settingsOf(repo)).toEqual({
      ref: "review-ledger",
      reviewers: { lenses: "claude:opus", verifier: "claude:opus" },
    });
    const before = repo.fingerprint();
    expect((await repo.run("init")).json).toMatchObject({ kept: FILES, commit: null, notes: [], copied: 0 });
    expect(repo.fingerprint()).toEqual(before);

    repo.git("switch", "-q", "-c", "feature");
    const head = repo.commit({ "src/limit.js": "let tries = 5;\n" });
    await repo.retain(result(), "--goal", "g");
    expect([repo.head(), repo.reports("review-ledger").length]).toEqual([head, 1]);
  });

  test("works with no commit yet and on a detached head, and says how to name an agent", async () => {
    const detached = project();
    detached.git("switch", "-q", "--detach");
    for (const repo of [Repo.init(), detached]) {
      const { json } = await repo.run("init", "--ledger-branch", "reviews/all");
      expect(json).toMatchObject({
        created: FILES,
        ledger_branch: "reviews/all",
        notes: [expect.stringContaining("`review-report init --with claude`")],
      });
      shell(repo.dir, json.commit);
      expect([repo.git("status", "--porcelain"), repo.git("ls-tree", "reviews/all")]).toEqual(["", ""]);
    }
  });

  test.each([
    ["a hook of the user's", (repo) => setHook(repo, "pre-push", "exit 0")],
    ["a folder that is committed", (repo) => repo.git("config", "core.hooksPath", "hooks")],
    ["husky", (repo) => repo.commit({ ".husky/pre-commit": "" })],
  ])("only names `hooks install` where there is %s", async (_name, arrange) => {
    const repo = project();
    arrange(repo);
    const { json } = await repo.run("init");
    expect([json.hook, json.notes[0]]).toEqual([
      null,
      expect.stringContaining("`review-report hooks install`"),
    ]);
    expect([repo.has("hooks"), repo.has(".git/hooks/reference-transaction")]).toEqual([false, false]);
  });

  test.each([
    [["--with", "gpt"], "--with"],
    [["--ledger-branch", "a..b"], "--ledger-branch"],
    [["--upgrade", "--ledger-branch", "ledger"], "--upgrade"],
    [["--upgrade", "--no-ledger-branch"], "--upgrade"],
    [["--pull-requests", "--ledger-branch", "refs/reviews/all"], "ref"],
  ])("refuses %j, and writes nothing", async (flags, path) => {
    const repo = project();
    const before = repo.fingerprint();
    expect([problemPaths(await repo.run("init", ...flags)), repo.fingerprint()]).toEqual([[path], before]);
  });

  test("makes no branch when a file cannot be written, and no file when the branch cannot", async () => {
    const repo = project({ ".claude": "A file." });
    expect([problemPaths(await repo.run("init")), repo.git("branch", "--list", "review*")]).toEqual([
      [".claude"],
      "",
    ]);
    repo.commit({ ".claude": null });
    expect((await repo.run("init", "--ledger-branch", "main")).json.error.code).toBe("busy");
    expect(repo.git("status", "--porcelain")).toBe("");
  });

  test("switches a repository that has records on its branches, and loses none, also under a new name", async () => {
    const repo = Repo.withChange({ settings: { dir: "reports" } });
    const { report_path: path } = await repo.retain(result([finding()]), "--goal", "g");
    expect((await repo.run("init", "--upgrade")).json.ledger_branch).toBeNull();
    expect([settingsOf(repo), repo.git("branch", "--list", "review*")]).toEqual([{ dir: "reports" }, ""]);
    expect((await repo.runText("init")).stdout).toContain(
      "review-ledger, which is the ledger. Copied 1 earlier record there.",
    );
    expect(repo.head(`review-ledger:${path}`)).toBe(repo.head(`HEAD:${path}`));
    expect((await repo.run("audit")).json.ok).toBe(true);

    await repo.run("init", "--ledger-branch", "first");
    repo.commit({ "src/limit.js": "export const tries = 5;\n" });
    await repo.retain(result(), "--goal", "g");
    for (const anchor of repo.anchors()) repo.git("update-ref", "-d", anchor);
    await repo.run("init", "--ledger-branch", "second");
    expect([settingsOf(repo).ref, repo.reports("second").length]).toEqual(["second", 2]);
  });

  test.each([
    [undefined, ["--no-ledger-branch"], null],
    [{ ref: null }, [], null],
    [{ ref: null }, ["--ledger-branch", "ledger"], "ledger"],
    [{ ref: "refs/heads/ledger" }, [], "refs/heads/ledger"],
    [{ ref: "ledger" }, ["--no-ledger-branch"], null],
    [undefined, ["--preset", "review-phase"], null],
    [{ preset: "review-phase" }, [], null],
    [undefined, ["--preset", "review-phase", "--ledger-branch", "ledger"], "ledger"],
  ])("with the settings %j and %j, `ref` is %j", async (settings, flags, ref) => {
    const repo = Repo.withChange({ settings }).put({ ".prettierignore": "dist\n" });
    await repo.run("init", ...flags);
    expect(settingsOf(repo).ref).toBe(ref);
    expect([repo.has(".gitattributes"), repo.read(".prettierignore") !== "dist\n"]).toEqual([!ref, !ref]);
    expect(repo.git("branch", "--list", "*ledger").trim()).toBe(ref ? "ledger" : "");
  });

  test.each([
    [
      '{ "sources": ["a", "b"] }\n',
      '{\n  "sources": ["a", "b"],\n  "ref": "review-ledger",\n  "reviewers": {\n    "lenses": "codex",\n    "verifier": "codex"\n  }\n}\n',
    ],
    [
      '\ufeff{\r\n\t"reviewers": { "lenses": ["own"] },\r\n\r\n\t"sources": ["a"]\r\n}',
      '\ufeff{\r\n\t"reviewers": {\r\n\t\t"lenses": "codex",\r\n\t\t"verifier": "codex"\r\n\t},\r\n\r\n\t"sources": ["a"],\r\n\t"ref": "review-ledger"\r\n}',
    ],
  ])("keeps the text of a settings file, and says which reviewer it replaces: %j", async (before, after) => {
    const repo = project({ ".review-report.json": before });
    const { notes } = (await repo.run("init", "--with", "codex")).json;
    expect(repo.read(".review-report.json")).toBe(after);
    expect(notes).toEqual(before.includes("own") ? ['"reviewers.lenses" was ["own"].'] : []);
  });

  test("leaves a file of YAML to its owner, and lets no pin's branch take its records unasked", async () => {
    const yaml = "# Ours\ndir: reviews\n";
    const repo = project({ ".review-report.json": yaml });
    expect((await repo.run("init")).json.warnings).toEqual([
      expect.stringContaining('{"ref":"review-ledger"}'),
    ]);
    expect((await repo.run("init", "--pull-requests")).json.error.hint).toContain('"ref": null');
    expect([repo.read(".review-report.json"), repo.git("branch", "--list", "review*")]).toEqual([yaml, ""]);
    const { json } = await repo
      .put({ ".review-report.json": `${yaml}"ref": null\n` })
      .run("init", "--pull-requests");
    expect(json).toMatchObject({ ledger_branch: null, warnings: [] });
  });
});

test("a team adopts the tool with one small commit and one plain push, whatever the project ignores or converts", async () => {
  const repo = project({
    "package.json": PACKAGE_JSON,
    ".gitignore": "*.tgz\n.claude/\n.review*\n",
    ".gitattributes": "* text eol=crlf\n*.tgz filter=lfs\n",
  });
  const origin = repo.publish();
  repo.put({ "staged.txt": "mine" }).git("add", "staged.txt");
  const { stdout } = await cli(repo.path("src"), ["init", "--pull-requests"]);
  expect(stdout).toMatch(
    /`npm test`, going by package.json.*"review-gate".*Protect the branch review-ledger/s,
  );
  shell(repo.path("src"), /^ {2}(git add .*)$/m.exec(stdout)[1]);
  expect(repo.git("status", "--porcelain")).toBe("A  staged.txt");
  expect(repo.git("ls-files", ".claude")).toBe("");
  expect(repo.git("ls-tree", "-r", "--format=%(objectsize)", "HEAD")).not.toMatch(/\d{6}/);
  expect(settingsOf(repo)).toEqual({ ref: "review-ledger", validation_commands: ["npm test"] });
  expect((await repo.run("init", "--team")).json).toMatchObject({ created: [], updated: [], commit: null });

  repo.git("push", "-q");
  const [hash, place] = repo.read(HASH).trim().split("  ");
  expect(place).toBe(`review-ledger:.review-report/${hash}.tgz`);
  expect(
    createHash("sha256")
      .update(shell(origin.dir, `git cat-file blob ${place}`))
      .digest("hex"),
  ).toBe(hash);
  const teammate = origin.clone();
  expect((await teammate.run("init", "--pull-requests")).json).toMatchObject({ updated: [], commit: null });
  expect(teammate.head("review-ledger")).toBe(origin.head("review-ledger"));
});

test("a team of forks keeps records on its branches, and only the pin on the ledger branch", async () => {
  const repo = project({ ".gitignore": "reports/\n" });
  const { json } = await repo.run("init", "--pull-requests", "--no-ledger-branch");
  expect(json.host_steps.at(-1)).toContain("review-ledger");
  shell(repo.dir, json.commit);
  repo.git("switch", "-q", "-c", "feature");
  repo.commit({ "src/limit.js": "let tries = 6;\n" });
  const { report_path: path, changed_paths } = await repo.retain(result(), "--goal", "g");
  expect([changed_paths, repo.reports(), path]).toEqual([
    [path],
    [path],
    expect.stringMatching(/^review-reports/),
  ]);
  expect(repo.git("check-attr", "linguist-generated", path)).toMatch(/true$/);
  await repo.run("init");
  expect(repo.git("ls-tree", "-r", "--name-only", "review-ledger")).toMatch(/^\.review-report\/\w+\.tgz$/);
});

test.each([
  ["pnpm test", { "package.json": `\ufeff${PACKAGE_JSON}`, "pnpm-lock.yaml": "" }],
  ["yarn test", { "package.json": '{"packageManager": "yarn@4.1.0", "scripts": {"test": "jest"}}' }],
  ["bun run test", { "package.json": PACKAGE_JSON, "bun.lock": "" }],
  [
    "cargo test",
    { "Cargo.toml": "", "package.json": '{"scripts":{"test":"echo \\"Error: no test specified\\""}}' },
  ],
  ["go test ./...", { "go.mod": "", Makefile: "test:\n\tgo test\n" }],
  ["uv run pytest", { "pyproject.toml": "[project]\r\n[tool.pytest.ini_options]\r\n", "uv.lock": "" }],
  ["./gradlew test", { "build.gradle.kts": "", gradlew: "" }],
  ["make test", { "go.mod": "", "package.json": PACKAGE_JSON, Makefile: "test: build\r\n" }],
  [/several test commands \(npm test, go test/, { "go.mod": "", "package.json": PACKAGE_JSON }],
  [/^No test command/, { "pyproject.toml": "[project]\n", Makefile: "test := 1\n", "package.json": "{" }],
])("--team says which test command it takes: %s", async (expected, files) => {
  const repo = Repo.init().put(files);
  const { notes } = await initRepository({ cwd: repo.dir, team: true, package: SOURCE });
  expect(notes[0]).toMatch(expected);
  expect(settingsOf(repo).validation_commands).toEqual(typeof expected === "string" ? [expected] : undefined);
});

test("--pull-requests keeps a test command and a layout that the settings have", async () => {
  const own = { ref: null, navigation: "index", validation_commands: ["make check"] };
  const repo = project({ "package.json": PACKAGE_JSON, ".review-report.json": JSON.stringify(own) });
  const { notes } = (await repo.run("init", "--package", SOURCE, "--preset", "review-phase")).json;
  expect(settingsOf(repo)).toMatchObject({ ...own, preset: "review-phase", log: null });
  expect(notes[0]).toContain('keeps its own "navigation"');
});

describe("the pin", () => {
  test("must be a fixed source with no secret, and a refusal writes nothing", async () => {
    const repo = project({ "notes.tgz": "text" });
    for (const source of [
      "review-report",
      "review-report@latest",
      "git+https://example.invalid/r.git#main",
      "https://user:s3cr3tpass@example.invalid/r-1.0.0.tgz",
      `${SOURCE}\n--registry=x`,
      "missing.tgz",
      "notes.tgz",
    ])
      await expect(
        initRepository({ cwd: repo.dir, team: true, package: source }),
        source,
      ).rejects.toMatchObject({
        code: "invalid_input",
      });
    expect(problemPaths(await repo.run("init", "--ci", "jenkins"))).toEqual(["--ci"]);
    expect([repo.git("status", "--porcelain"), repo.has(".git/hooks/pre-push")]).toEqual(["", false]);
  });

  test("is replaced only by --upgrade, and always needs a review", async () => {
    const repo = project({ ".review-report.json": '{"unreviewed_ok": ["*"]}' });
    shell(repo.dir, (await repo.run("init", "--pull-requests")).json.commit);
    expect((await repo.run("init", "--package", SOURCE)).json.error.hint).toContain("--upgrade");
    repo.git("switch", "-q", "-c", "upgrade");
    const { json } = await repo.run("init", "--package", SOURCE, "--upgrade");
    expect(json).toMatchObject({
      created: [".review-report/package.txt"],
      removed: [HASH],
    });
    shell(repo.dir, json.commit);
    expect(repo.git("status", "--porcelain")).toBe("");
    expect((await repo.run("check")).json.files.map(({ status }) => status)).toEqual([
      "unreviewed",
      "unreviewed",
    ]);
    expect(problemPaths(await repo.run("init", "--upgrade"))).toEqual(["--package"]);
  });

  test("stays in the tree where it is there, until it is deleted", async () => {
    const repo = project({ [COPY]: "An earlier release." });
    expect((await repo.run("init", "--upgrade")).json).toMatchObject({ updated: [COPY], host_steps: [] });
    expect([repo.has(".github"), repo.git("branch", "--list", "review*")]).toEqual([false, ""]);
    shell(repo.dir, (await repo.run("init", "--pull-requests")).json.commit);
    expect([repo.has(HASH), repo.git("ls-tree", "review-ledger")]).toEqual([false, ""]);

    repo.git("rm", "-q", COPY);
    shell(repo.dir, (await repo.run("init", "--pull-requests")).json.commit);
    expect([repo.git("ls-files", ".review-report"), repo.git("status", "--porcelain")]).toEqual([HASH, ""]);
  });

  test("takes a file as its copy, and follows the ledger branch to a new name", async () => {
    const repo = project().put({ "own.tgz": gzipSync("A package.") });
    await repo.run("init", "--package", "own.tgz");
    expect(
      (await repo.run("init", "--package", "own.tgz", "--ledger-branch", "ledger")).json.updated,
    ).toContain(HASH);
    expect(repo.head(/ (ledger:.*)/.exec(repo.read(HASH))[1])).toBe(repo.git("hash-object", "own.tgz"));
  });

  test("is not used by a workflow of the team's own, which stays until it is deleted", async () => {
    const path = ".github/workflows/review-report.yml";
    const repo = project({ [path]: "name: Review gate\n" });
    expect((await repo.run("init", "--upgrade")).json.warnings).toEqual([
      expect.stringContaining("has no pin"),
    ]);
    const [warning] = (await repo.run("init", "--ci", "github")).json.warnings;
    expect([warning, repo.read(path)]).toEqual([
      expect.stringContaining("does not use the pin"),
      "name: Review gate\n",
    ]);
    const again = await repo.put({ [path]: null }).run(.../`review-report (.*)`/.exec(warning)[1].split(" "));
    expect(again.json).toMatchObject({ created: [path], warnings: [] });
  });
});

test("GitLab is known by its remote, and a pipeline that is there keeps its text and gives its stage", async () => {
  const own = "stages: [build, deploy]\r\nbuild:\r\n  script: make # all";
  const repo = project({ ".gitlab-ci.yml": own });
  repo.git("remote", "add", "origin", "git@gitlab.example.invalid:team/app.git");
  const { json } = await repo.run("init", "--team");
  expect(repo.read(".gitlab-ci.yml")).toBe(`${own}\r\ninclude:\r\n  - local: .gitlab/review-report.yml\r\n`);
  expect(parse(repo.read(".gitlab/review-report.yml"))[".review-report"].stage).toBe("build");
  expect([json.host_steps[0], repo.has(".github")]).toEqual([
    expect.stringContaining("your other jobs"),
    false,
  ]);
  const upgraded = await repo.put({ ".gitlab/review-report.yml": null }).run("init", "--upgrade");
  expect(upgraded.json).toMatchObject({ created: [".gitlab/review-report.yml"], updated: [] });
});

describe("a GitLab pipeline that would leave the gate out", () => {
  const GATE = "local: .gitlab/review-report.yml";
  const INCLUDE = `include:\n  - ${GATE}\n`;
  const RULE = 'if: $CI_PIPELINE_SOURCE == "merge_request_event"';
  const ruled = (...rules) =>
    `${INCLUDE}workflow:\n  rules:\n${rules.map((rule) => `    - ${rule}\n`).join("")}`;
  const never = (condition) => `${condition}\n      when: never`;
  const BRANCH = "if: $CI_COMMIT_BRANCH";
  const DRAFT = never("if: $CI_MERGE_REQUEST_TITLE =~ /^Draft/");
  const init = (repo) => initRepository({ cwd: repo.dir, ci: "GitLab", package: SOURCE });

  test.each([
    [
      `\ufeffinclude: # é\r\n- a.yml\r\n# - ${GATE}\r\n`,
      `\ufeffinclude: # é\r\n- ${GATE}\r\n- a.yml\r\n# - ${GATE}\r\n`,
    ],
    ["include: 'a.yml' # ours\n", `include: [{ ${GATE} }, 'a.yml'] # ours\n`],
    ["include: [a.yml]\n", `include: [{ ${GATE} }, a.yml]\n`],
    [
      "include:\n  project: p\n  file: f\nb: {}\n",
      `include:\n  - ${GATE}\n  - project: p\n    file: f\nb: {}\n`,
    ],
    ["include:\nb: {}\n", `${INCLUDE}b: {}\n`],
    ["spec: {}\n---\nb: {}\n", `spec: {}\n---\nb: {}\n${INCLUDE}`],
    [ruled(never(RULE), "when: always"), ruled(RULE, never(RULE), "when: always")],
    [ruled(BRANCH).trimEnd(), ruled(BRANCH, RULE)],
    [`${ruled(BRANCH)}\n# Jobs\nb: {}\n`, `${ruled(BRANCH, RULE)}\n# Jobs\nb: {}\n`],
    [ruled(BRANCH, DRAFT, RULE), ruled(BRANCH, RULE, DRAFT, RULE)],
    [ruled(`${RULE}\n      changes: [src/*]`), ruled(`${RULE}\n      changes: [src/*]`, RULE)],
    [ruled(`${RULE} && $DEPLOY`), ruled(`${RULE} && $DEPLOY`, RULE)],
    [
      ruled("if: $A && ($B || $CI_MERGE_REQUEST_IID || $C)"),
      ruled("if: $A && ($B || $CI_MERGE_REQUEST_IID || $C)", RULE),
    ],
    [
      `${INCLUDE}workflow: { rules: [{ ${BRANCH} }] }\n`,
      `${INCLUDE}workflow: { rules: [{ ${BRANCH} }, { ${RULE} }] }\n`,
    ],
  ])("is mended once, and keeps its text: %j", async (theirs, mended) => {
    const repo = Repo.init().put({ ".gitlab-ci.yml": theirs });
    await init(repo);
    expect(repo.read(".gitlab-ci.yml")).toBe(mended);
    expect((await init(repo)).updated).toEqual([]);
  });

  test.each([
    ruled(RULE, BRANCH),
    ruled(
      never(`${BRANCH} && $CI_OPEN_MERGE_REQUESTS`),
      never("if: $CI_COMMIT_TAG =~ /^v1/"),
      "when: always",
    ),
    ruled(
      never("if: $CI_PIPELINE_SOURCE == 'push'"),
      `${BRANCH} == $CI_DEFAULT_BRANCH || $CI_MERGE_REQUEST_IID`,
    ),
    `${INCLUDE}workflow:\n  name: Ours\n`,
  ])("is told from one that does not: %j", async (theirs) => {
    const { kept, notes } = await init(Repo.init().put({ ".gitlab-ci.yml": theirs }));
    expect([kept, notes.join()]).toEqual([[".gitlab-ci.yml"], expect.not.stringContaining(".gitlab-ci.yml")]);
  });

  test("is mended in the included file that has the rules, which the commit takes in", async () => {
    const rules = ruled(BRANCH).replace(INCLUDE, "");
    const repo = project({ ".gitlab-ci.yml": "include:\n  - /ci/all.yml\n", "ci/rules.yml": rules });
    repo.commit({ "ci/all.yml": "include: [ci/all.yml, { local: ci/rules.yml }]\n" });
    const { notes, host_steps, commit } = await init(repo);
    shell(repo.dir, commit);
    expect([repo.git("status", "--porcelain"), repo.read("ci/rules.yml")]).toEqual([
      "",
      `${rules}    - ${RULE}\n`,
    ]);
    expect([...notes, host_steps[0]].join()).toMatch(/ci\/rules.yml.*no gate.*your other jobs/);
  });

  const WITH_VARIABLES = `${RULE}\n      variables: { A: b }`;
  const TEMPLATE = (name) => `${INCLUDE}  - template: Workflows/${name}-Pipelines.gitlab-ci.yml\n`;
  test.each([
    ["{ build: { script: make } }\n", `Add "- ${GATE}"`, `{ include: [${GATE}] }\n`],
    ["build:\n\tscript: make\n", "Mend it", "build:\n  script: make\n"],
    [ruled(DRAFT, WITH_VARIABLES), RULE, ruled(WITH_VARIABLES, DRAFT)],
    [ruled("!reference [.a, rules]"), RULE, ruled(RULE, "!reference [.a, rules]")],
    [`.a: &a\n  - ${BRANCH}\n${INCLUDE}workflow:\n  rules: *a\n`, RULE, ruled(RULE, BRANCH)],
    [TEMPLATE("Branch"), "Workflows/MergeRequest-Pipelines", TEMPLATE("MergeRequest")],
  ])("is refused where only its owner can mend it: %j", async (theirs, hint, mended) => {
    const repo = project({ ".gitlab-ci.yml": theirs });
    await expect(init(repo)).rejects.toMatchObject({ hint: expect.stringContaining(hint) });
    expect(repo.git("status", "--porcelain")).toBe("");
    expect((await init(repo.put({ ".gitlab-ci.yml": mended }))).created).toContain(
      ".gitlab/review-report.yml",
    );
  });
});

describe("--upgrade", () => {
  const WORKFLOW = ".github/workflows/review-report.yml";
  const template = (path) => readFileSync(join(PROJECT, "templates", path), "utf8");
  const OLD_SKILL = template("earlier/0.1.0/SKILL.md");
  const OLD = template("earlier/0.1.0/github.yml").replace("{{branch}}", '"main"');
  const released = (workflow = OLD) =>
    project({
      [WORKFLOW]: workflow,
      ".review-report/package.txt": `${SOURCE}\n`,
      ...Object.fromEntries(SKILLS.map((path) => [path, OLD_SKILL])),
    });
  const upgrade = (repo) => repo.run("init", "--upgrade", "--package", SOURCE);
  async function today() {
    const repo = project();
    await initRepository({ cwd: repo.dir, package: SOURCE });
    return repo.read(WORKFLOW);
  }

  test("refreshes the skill and the workflow, and prints what to change at the host, once", async () => {
    const repo = released();
    const { stdout } = await repo.runText("init", "--upgrade", "--package", SOURCE);
    expect(stdout).toMatch(/Then, at the host:\n {2}1\. .*"review-gate \(refs\/heads\/BRANCH\)".*\n$/);
    shell(repo.dir, /^ {2}(git add .*)$/m.exec(stdout)[1]);
    expect(repo.read(WORKFLOW)).toBe(await today());
    for (const path of SKILLS) expect(repo.read(path)).toBe(template("skill/SKILL.md"));
    expect([repo.has(".review-report.json"), repo.has(".git/hooks/pre-push")]).toEqual([false, false]);
    expect((await upgrade(repo)).json).toMatchObject({
      commit: null,
      host_steps: [],
      notes: [],
    });
  });

  test("knows the last release's files, and adds no workflow where there is none", async () => {
    const last = template("earlier/0.3.0/github.yml").replace("{{branch}}", '"main"');
    const repo = released(last.replace("node-version: 22", "node-version: 24"));
    await upgrade(repo);
    expect(repo.read(WORKFLOW)).toBe((await today()).replace("node-version: 22", "node-version: 24"));
    const alone = project({ [SKILLS[0]]: template("earlier/0.3.0/SKILL.md") });
    expect((await alone.run("init", "--upgrade")).json).toMatchObject({ created: [SKILLS[1]], notes: [] });
    expect(alone.read(SKILLS[0])).toBe(template("skill/SKILL.md"));
  });

  test("loses no edit of a skill whose text this release has rewritten", async () => {
    const theirs = OLD_SKILL.replace("## Fix\n", "## Fix\n\nAsk the lead first.\n");
    const repo = project({ [SKILLS[0]]: theirs });
    const { error } = (await repo.run("init", "--upgrade")).json;
    expect(error.problems).toEqual([
      { path: SKILLS[0], message: expect.stringContaining("Ask the lead first.") },
    ]);
    shell(repo.dir, /`(mv .*?)`/.exec(error.hint)[1]);
    await repo.run("init", "--upgrade");
    expect([repo.read(SKILLS[0]), repo.read(`${SKILLS[0]}.old`)]).toEqual([
      template("skill/SKILL.md"),
      theirs,
    ]);
  });

  test("is the only way in which they change", async () => {
    expect((await released().run("init", "--pull-requests")).json.kept).toEqual([...SKILLS, WORKFLOW]);
  });

  test("keeps code scanning, other edits whether committed or not, and line ends", async () => {
    const committed = (text) =>
      text
        .replaceAll("#> ", "")
        .replace("ubuntu-latest", "[self-hosted] # café")
        .replace("timeout-minutes: 15", "timeout-minutes: 5")
        .replace(/actions\/checkout@.*/, "actions/checkout@v8")
        .replaceAll("\n", "\r\n");
    const uncommitted = (text) => text.replace("node-version: 22", "node-version: 24");
    const repo = released(committed(OLD)).put({ [WORKFLOW]: uncommitted(committed(OLD)) });
    const { json } = await upgrade(repo);
    expect(repo.read(WORKFLOW)).toBe(uncommitted(committed(await today())));
    expect(json.notes).toEqual([`${WORKFLOW} keeps your edits, and the commit takes them in.`]);
  });

  test.each([
    ["pull-requests: write", "pull-requests: read", 'at "pull-requests: read"'],
    ["    runs-on:", "    name: Ours\n    runs-on:", 'at "name: >-"'],
  ])("writes nothing when an edit clashes, and its hint loses none: %s", async (from, to, where) => {
    const theirs = OLD.replace(from, to);
    const repo = released(theirs);
    const { error } = (await upgrade(repo)).json;
    expect(error.problems).toEqual([{ path: WORKFLOW, message: expect.stringContaining(where) }]);
    expect(repo.git("status", "--porcelain")).toBe("");
    shell(repo.dir, /`(mv .*?)`/.exec(error.hint)[1]);
    expect((await upgrade(repo)).json.host_steps.join()).toContain("review-gate (refs/heads/BRANCH)");
    expect([repo.read(WORKFLOW), repo.read(`${WORKFLOW}.old`)]).toEqual([await today(), theirs]);
  });

  test("leaves alone a skill that is the team's own, and one behind a link", async () => {
    const repo = released().put({ [SKILLS[0]]: null, [SKILLS[1]]: "Our way.\n", "shared.md": OLD_SKILL });
    symlinkSync(repo.path("shared.md"), repo.path(SKILLS[0]));
    const { json } = await upgrade(repo);
    expect([json.kept.slice(0, 2), json.notes]).toEqual([
      SKILLS,
      [expect.stringContaining(`${SKILLS[1]} is your own`)],
    ]);
  });
});
