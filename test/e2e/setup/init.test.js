import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { initRepository } from "../../../dist/library/index.js";
import { cli, finding, PROJECT, problemPaths, Repo, result } from "../../support/repo.js";

const PACKAGE_JSON = JSON.stringify({ scripts: { test: "vitest run" } });
const SOURCE = `git+https://example.invalid/tools/review-report.git#${"a".repeat(40)}`;
const settingsOf = (repo) => JSON.parse(repo.read(".review-report.json"));
const shell = (cwd, command) => execFileSync("sh", ["-c", command], { cwd, stdio: "pipe" });

function project(files = {}) {
  const repo = Repo.init();
  repo.commit({ "src/limit.js": "let tries;\n", ...files });
  return repo;
}

test("a team adopts the tool with --team and the one commit that it prints, whatever the project ignores or converts", async () => {
  const repo = project({
    "package.json": PACKAGE_JSON,
    ".gitignore": "*.tgz\n.claude/\n.review*\n",
    ".gitattributes": "* text eol=crlf\n*.tgz filter=lfs\n",
  });
  const origin = repo.publish();
  repo.put({ "staged.txt": "mine" }).git("add", "staged.txt");
  const { stdout } = await cli(repo.path("src"), ["init", "--team"]);
  expect(stdout).toMatch(/`npm test`, going by package.json.*require the status check "review-gate"/s);
  shell(repo.path("src"), /^ {2}(git add .*)$/m.exec(stdout)[1]);
  expect(repo.git("status", "--porcelain")).toBe("A  staged.txt");
  expect(repo.git("ls-files", ".claude")).toBe("");
  const pin = ".review-report/package.tgz";
  expect(repo.head(`HEAD:${pin}`)).toBe(repo.git("hash-object", "--no-filters", pin));
  expect(repo.git("check-attr", "filter", pin)).toMatch(/unset$/);
  expect(settingsOf(repo)).toEqual({
    dir: "reports",
    navigation: "none",
    log: null,
    validation_commands: ["npm test"],
  });
  expect((await repo.run("init", "--team")).json).toMatchObject({ created: [], updated: [], commit: null });

  repo.git("push", "-q");
  repo.git("switch", "-q", "-c", "feature");
  repo.commit({ "src/limit.js": "let tries = 6;\n" });
  const critical = finding({ severity: "critical", return_route: "debt_follow_up" });
  const envelope = await repo.retain(result([critical]), "--goal", "g");
  expect(envelope).toMatchObject({ passes: false, changed_paths: [envelope.report_path] });
  expect(repo.git("check-attr", "linguist-generated", envelope.report_path)).toMatch(/true$/);
  repo.git("push", "-q", "origin", "feature");
  expect([origin.anchors(), repo.anchors().length]).toEqual([repo.anchors(), 1]);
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

test("plain init keeps its settings and points at --team, which then adds only the keys that are missing", async () => {
  const repo = project({ "package.json": PACKAGE_JSON });
  expect((await repo.runText("init")).stdout).not.toContain("--team");
  repo.publish();
  expect((await repo.runText("init")).stdout).toContain("`review-report init --team`");
  expect([settingsOf(repo), repo.has(".git/hooks/pre-push")]).toEqual([{ dir: "reports" }, false]);

  repo.put({ ".review-report.json": '{\r\n\t"navigation": "index"\r\n}\r\n' });
  const { json } = await repo.run("init", "--team");
  expect(repo.read(".review-report.json")).toMatch(/^\{\r\n\t"navigation": "index",\r\n\t"log": null/);
  expect(json.notes).toContainEqual(expect.stringContaining('keeps its own "navigation"'));
  shell(repo.dir, json.commit);
  expect(repo.git("status", "--porcelain")).toBe("");

  const yaml = "# Ours\ndir: reviews\n";
  expect((await repo.put({ ".review-report.json": yaml }).run("init", "--team")).json.warnings).toEqual([
    expect.stringContaining("add these keys"),
  ]);
  expect(repo.read(".review-report.json")).toBe(yaml);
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
    shell(repo.dir, (await repo.run("init")).json.commit);
    expect((await repo.run("init", "--package", SOURCE)).json.error.hint).toContain("--upgrade");
    repo.git("switch", "-q", "-c", "upgrade");
    const { json } = await repo.run("init", "--package", SOURCE, "--upgrade");
    expect(json).toMatchObject({
      created: [".review-report/package.txt"],
      removed: [".review-report/package.tgz"],
    });
    shell(repo.dir, json.commit);
    expect(repo.git("status", "--porcelain")).toBe("");
    expect((await repo.run("check")).json.files.map(({ status }) => status)).toEqual([
      "unreviewed",
      "unreviewed",
    ]);
    expect(problemPaths(await repo.run("init", "--upgrade"))).toEqual(["--package"]);
  });

  test("is not used by a workflow of the team's own, which stays until it is deleted", async () => {
    const path = ".github/workflows/review-report.yml";
    const repo = project({ [path]: "name: Review gate\n" });
    const [warning] = (await repo.run("init", "--upgrade")).json.warnings;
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
    expect([kept, notes]).toEqual([[".gitlab-ci.yml"], []]);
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
    expect([notes[0], host_steps[0]].join()).toMatch(/ci\/rules.yml.*no gate.*your other jobs/);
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
  const SKILLS = [".claude", ".agents"].map((folder) => `${folder}/skills/review-report/SKILL.md`);
  const template = (path) => readFileSync(join(PROJECT, "templates", path), "utf8");
  const OLD_SKILL = template("earlier/0.1.0/SKILL.md");
  const OLD = template("earlier/0.1.0/github.yml").replace("{{branch}}", '"main"');
  const released = (workflow = OLD) =>
    project({ [WORKFLOW]: workflow, ...Object.fromEntries(SKILLS.map((path) => [path, OLD_SKILL])) });
  const upgrade = (repo) => repo.run("init", "--upgrade", "--package", SOURCE);
  async function today() {
    const repo = project();
    await initRepository({ cwd: repo.dir, package: SOURCE });
    return repo.read(WORKFLOW);
  }

  test("refreshes the skill and the workflow, and prints what to change at the host, once", async () => {
    const repo = released();
    const { stdout } = await repo.runText("init", "--upgrade");
    expect(stdout).toMatch(/Then, at the host:\n {2}1\. .*"review-gate \(refs\/heads\/BRANCH\)".*\n$/);
    shell(repo.dir, /^ {2}(git add .*)$/m.exec(stdout)[1]);
    expect(repo.read(WORKFLOW)).toBe(await today());
    for (const path of SKILLS) expect(repo.read(path)).toBe(template("skill/SKILL.md"));
    expect((await repo.run("init", "--upgrade")).json).toMatchObject({
      commit: null,
      host_steps: [],
      notes: [],
    });
  });

  test("is the only way in which they change", async () => {
    expect((await released().run("init")).json.kept).toEqual([...SKILLS, WORKFLOW]);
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
    expect([json.kept, json.notes]).toEqual([SKILLS, [expect.stringContaining(`${SKILLS[1]} is your own`)]]);
  });
});
