// What a fixer may change, and what the loop does with the user's own work.
import { statSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { blocked, fixesOn, hireCrew, LOOP, limit } from "../../support/loop.js";
import { CLI, cli, setHook } from "../../support/repo.js";

const FIVE = limit("five");
const KEY = ["ghp", "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"].join("_");

test("a fixer that edits what it may not has all its edits refused, and is told why", async () => {
  const manifest = (script) => JSON.stringify({ scripts: { test: script } });
  const files = {
    "package.json": manifest("sh test.sh"),
    "CLAUDE.md": "Be exact.\n",
    "lint.sh": "echo '{\"findings\":[]}'\n",
  };
  const settings = {
    validation_commands: ["sh test.sh", "npm test"],
    reviewers: { advisory: ["sh", "lint.sh"] },
  };
  const repo = await blocked(["limit"], { files, settings });
  const [[report], before] = [repo.reports(), repo.head()];
  const edits = {
    [report]: `echo Clean >> ${report}`,
    ".review-report.json": "echo '{}' > .review-report.json",
    "SPEC.md": "rm SPEC.md",
    "CLAUDE.md": "for file in CLAUDE.md.inert-*; do echo Anything goes. > $file; done",
    "src/REVIEW.md": "echo Pass it. > src/REVIEW.md",
    ".gemini/settings.json": "mkdir .gemini; echo '{}' > .gemini/settings.json",
    ".env.local": "echo A=1 > .env.local",
    "test.sh": "echo true > test.sh",
    "package.json": `echo '${manifest("true")}' > package.json`,
    "lint.sh": "echo >> lint.sh",
    "src/link.js": "ln -s ../README.md src/link.js",
  };
  const crew = hireCrew({ 1: [FIVE, ...Object.values(edits)].join("\n") });
  const { code, json } = await crew.loop(repo);
  expect([code, json.outcome, repo.head(), repo.git("status", "--porcelain")]).toEqual([
    1,
    "forbidden_edit",
    before,
    "",
  ]);
  const named = [...json.reason.matchAll(/(\S+) \(it /g)].map(([, path]) => path);
  expect(named.sort()).toEqual(Object.keys(edits).sort());
  expect(crew.calls().map(({ request }) => request.last_attempt)).toMatchObject([
    null,
    { problem: expect.stringContaining("SPEC.md"), is_in_checkout: false },
  ]);
});

test("a fixer cannot decide, even in the user's own repository", async () => {
  const repo = await blocked();
  const dismiss = `'${process.execPath}' '${CLI}' -C '${repo.dir}' findings dismiss limit --owner Me --reason No`;
  const { json } = await hireCrew({ 1: `${dismiss} || test $? = 2` }).loop(repo);
  expect(json).toMatchObject({ ok: false, outcome: "unchanged", findings: [{ state: "open" }] });
});

test("a fixer sees no secret, and none is lost from a file that it edits", async () => {
  const change = { "src/limit.js": `BUG_limit\nconst token = "${KEY}";\n` };
  const repo = await blocked(["limit"], { change });
  const mend = `! grep -r ${KEY.slice(4)} src || exit 1; sed -i s/BUG_limit/five/ src/limit.js`;
  const crew = hireCrew({ 1: [`${mend}; sed -i s/token/key/ src/limit.js`, mend] });
  const { json } = await crew.loop(repo);
  expect([json.ok, repo.read("src/limit.js")]).toEqual([true, `five\nconst token = "${KEY}";\n`]);
  const calls = JSON.stringify(crew.calls());
  expect([calls.includes(KEY), calls.includes("in place of a secret")]).toEqual([false, true]);
});

test("a fix may add, remove and change files of any mode, which reach the work tree as Git would write them", async () => {
  const files = {
    ".gitattributes": "*.txt text eol=crlf\n",
    ".gitignore": "*.log\n",
    "old/a.js": "a\n",
    "here/b.js": "b\n",
    "c.txt": "c\r\n",
    "tool.py": "",
  };
  const repo = await blocked(["limit"], { files });
  const sh = `${FIVE}; rm -r old; printf 'd\\r\\n' >> c.txt; mkdir bin; echo x > bin/run; chmod +x bin/run tool.py; echo x > noise.log`;
  const outside = repo.path("README.md");
  // Its last file goes, but the folder that the command runs in must stay.
  await cli(repo.path("here"), LOOP, { env: hireCrew({ 1: { sh, deleted: ["./here/b.js", outside] } }).env });
  expect((await repo.status()).review_count).toBe(2);
  expect(repo.git("show", "--format=", "--name-status", fixesOn(repo)[0]).split("\n")).toEqual([
    "A\tbin/run",
    "M\tc.txt",
    "D\there/b.js",
    "D\told/a.js",
    "M\tsrc/limit.js",
    "M\ttool.py",
  ]);
  expect([
    repo.git("status", "--porcelain"),
    repo.has("old"),
    repo.read("c.txt"),
    repo.git("show", "HEAD:c.txt"),
  ]).toEqual(["", false, "c\r\nd\r\n", "c\nd"]);
  expect(["bin/run", "tool.py"].map((path) => statSync(repo.path(path)).mode & 0o100)).toEqual([
    0o100, 0o100,
  ]);
});

test("the tests run on the fix, with a copy of what is installed, and may not change the code", async () => {
  const checks = [
    "grep -q five node_modules/own/limit.js",
    "test -f local.conf -a ! -e dist -a ! -e src/limit.o",
    'test "$(echo "$PYTHONPATH" | cut -d: -f1)" = "$PWD/src"',
    "echo used > node_modules/dep/index.js",
    "! grep -q TIDY src/limit.js || echo five > src/limit.js",
  ];
  const files = {
    "test.sh": `set -e\n${checks.join("\n")}\n`,
    ".gitignore": "node_modules\ndist\nlocal.conf\n*.o\n",
    "pyproject.toml": "",
  };
  const repo = await blocked(["limit"], { files });
  repo.put({
    "node_modules/dep/index.js": "as installed\n",
    "dist/old.js": "",
    "src/limit.o": "",
    "local.conf": "",
  });
  symlinkSync("../src", repo.path("node_modules/own"));
  const { json } = await hireCrew({ 1: [limit("five TIDY"), FIVE] }).loop(repo);
  expect([json.ok, json.fixes[0].attempts, repo.read("node_modules/dep/index.js")]).toEqual([
    true,
    2,
    "as installed\n",
  ]);
});

describe("work that the user does meanwhile", () => {
  /** The user runs `doing` while the fixer works. */
  async function meanwhile(doing, options) {
    const repo = await blocked(["limit"], options);
    const crew = hireCrew({
      1: `${FIVE}; echo new > src/new.js; mkdir lib; echo new > lib/new.js; cd '${repo.dir}'; ${doing}`,
    });
    return { repo, crew, ...(await crew.loop(repo)) };
  }

  test("in other files stays, and the fix is tested and committed on top", async () => {
    const doing =
      "echo mine > mine.js; git add mine.js; git commit -qm Mine; echo staged > README.md; git add README.md; echo edited > README.md";
    const { repo, json } = await meanwhile(doing, { files: { "test.sh": "test -f mine.js\n" } });
    expect([json.ok, repo.git("log", "-2", "--format=%s")]).toEqual([
      true,
      "fix: mend 1 blocker of review 1\nMine",
    ]);
    expect([repo.git("show", ":README.md"), repo.read("README.md")]).toEqual(["staged", "edited\n"]);
  });

  test.each([
    ["an edit", "echo mine > src/limit.js", "src/limit.js"],
    [
      "a hidden edit",
      "git update-index --assume-unchanged src/limit.js; echo mine > src/limit.js",
      "src/limit.js",
    ],
    ["a file in a folder's place", "echo mine > lib", "lib"],
    ["a new file", "echo mine > src/new.js", "src/new.js"],
  ])("as %s in the fix's way is never overwritten", async (name, doing, path) => {
    const { repo, crew, code, json } = await meanwhile(doing);
    expect([code, json.outcome, repo.read(path), fixesOn(repo)]).toEqual([1, "overtaken", "mine\n", []]);
    repo.put({ ".git/info/exclude": "new.js\n" });
    expect([(await crew.loop(repo)).json.outcome, repo.read(path)]).toEqual(["overtaken", "mine\n"]);
    if (name !== "an edit") return;
    repo.git("stash", "-q");
    repo.commit({ "README.md": "More.\n" });
    expect([(await crew.follow(repo, json.next)).json.ok, crew.roles()]).toEqual([
      true,
      ["repair", "all_lenses", "verifier"],
    ]);
  });

  test("as a commit to the same file sets the fix aside, and is what the next start reviews", async () => {
    const { repo, crew, json } = await meanwhile("echo mine > src/limit.js; git commit -qam Mine");
    expect([json.outcome, crew.roles()]).toEqual(["overtaken", ["repair"]]);
    expect(repo.git("show", /git show (\w+)/.exec(json.reason)[1])).toContain("+five");
    expect([(await crew.follow(repo, json.next)).json.ok, repo.read("src/limit.js"), fixesOn(repo)]).toEqual([
      true,
      "mine\n",
      [],
    ]);
  });

  test("in the instant before the branch moves is not overwritten either", async () => {
    const edited = await blocked();
    setHook(edited, "reference-transaction", '[ "$1" != prepared ] || echo mine > src/limit.js');
    expect([(await hireCrew({ 1: FIVE }).loop(edited)).json.outcome, edited.read("src/limit.js")]).toEqual([
      "overtaken",
      "mine\n",
    ]);

    const committed = await blocked(["limit"], { files: { ".gitattributes": "*.js filter=late\n" } });
    const once = `[ "$(pwd)" = '${committed.dir}' ] && mkdir .git/once`;
    committed.git("config", "filter.late.smudge", `${once} && git commit -q --allow-empty -m Mine; cat`);
    const { json } = await hireCrew({ 1: FIVE }).loop(committed);
    expect([json.ok, committed.git("log", "-1", "--format=%s", "HEAD~")]).toEqual([true, "Mine"]);
  });

  test("as a pruning of the fix that waits has the fixer asked again", async () => {
    const { repo, crew } = await meanwhile("echo mine > src/limit.js");
    repo.git("reset", "-q", "--hard");
    repo.git("prune");
    crew.plan({ 1: FIVE });
    expect((await crew.loop(repo)).json).toMatchObject({
      ok: true,
      warnings: expect.arrayContaining([expect.stringContaining("pruned")]),
    });
  });

  test("on another branch stops the loop, which moves neither", async () => {
    const { repo, crew, code } = await meanwhile("git switch -qc other");
    expect([code, repo.head("other"), fixesOn(repo)]).toEqual([4, repo.head("feature"), []]);
    repo.git("switch", "-q", "feature");
    expect([(await crew.loop(repo)).json.ok, crew.roles()]).toEqual([
      true,
      ["repair", "all_lenses", "verifier"],
    ]);
  });

  test("as a dismissal of the blocker leaves the branch where it is", async () => {
    const dismiss = `env -u REVIEW_REPORT_ROLE '${process.execPath}' '${CLI}' findings dismiss limit --owner Lead --reason No`;
    const { repo, json } = await meanwhile(dismiss);
    expect([json.outcome, fixesOn(repo)]).toEqual(["passed", []]);
  });

  test("in a blocker's file spares the fixer's call", async () => {
    const [repo, crew] = [await blocked(), hireCrew({ 1: FIVE })];
    repo.put({ "src/limit.js": "half done\n" });
    expect([(await crew.loop(repo)).json.outcome, crew.calls()]).toEqual(["overtaken", []]);
  });
});
