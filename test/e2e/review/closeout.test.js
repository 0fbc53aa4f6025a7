// A closeout covers the fix of a blocked third review, by the base's own test command.
import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { BLOCKER, FILE, reviewAsPrinted, statuses } from "../../support/delivery.js";
import { cli, problemPaths, Repo } from "../../support/repo.js";
import { blockedThrice, blockThrice, builtOnce, passedThrice } from "../../support/stages.js";

const TESTS = { "t.sh": `grep -q good ${FILE}\n` };
const BY_SCRIPT = { settings: { validation_commands: ["sh t.sh"] }, files: TESTS };
const withScripts = (scripts, more) => JSON.stringify({ scripts, ...more });
const BY_MAKE = { files: { Makefile: "test:\n\tfalse\n" } };
const BY_PACKAGE = { files: { ...TESTS, "package.json": withScripts({ test: "sh t.sh" }) } };

const blockedWith = (setup, files = {}) => blockThrice(Repo.withChange(setup).put(files));
const blockedByScript = builtOnce(() => blockedWith(BY_SCRIPT, { "src/other.js": "other\n" }));
const manifest = (version) => ({ "package.json": withScripts({ test: "sh t.sh" }, { version }) });
const edited = ({ files }, path) => ({ [path]: `${files[path]}\n` });
/** The reviews had both the script and the package's file. */
const blockedByPackage = builtOnce(() =>
  blockedWith(BY_PACKAGE, { ...edited(BY_PACKAGE, "t.sh"), ...manifest("1.0.0") }),
);

test("it covers the review's files, their tests and --fixed, and a follow-up covers the rest", async () => {
  const repo = await blockedByScript();
  const fix = {
    [FILE]: "good\n",
    "src/other.js": "edited\n",
    "test/limit.test.js": "t\n",
    "src/count.js": "c\n",
  };
  repo.commit({ ...fix, "src/payments.js": "p\n", "test/payments.test.js": "t\n" });
  expect((await repo.run("validate", "--fixed", `${BLOCKER.id}=src/count.js`)).json.kind).toBe("closeout");
  expect(await statuses(repo)).toEqual({
    ok: false,
    ...Object.fromEntries(Object.keys(fix).map((path) => [path, "validated"])),
    "src/payments.js": "unreviewed",
    "test/payments.test.js": "unreviewed",
  });
  await reviewAsPrinted(repo, (await repo.run("check")).json.next);
  expect(await statuses(repo)).toMatchObject({
    ok: true,
    [FILE]: "validated",
    "src/payments.js": "reviewed",
  });
});

test("with no setting, only the base's own test command closes out, and `validate` alone runs it", async () => {
  const repo = await blockedWith(BY_PACKAGE);
  repo.commit({ [FILE]: "good\n" });
  repo.put({
    ".git/info/exclude": ".review-report.json\n",
    ".review-report.json": '{"validation_commands":["true"]}',
  });
  expect((await repo.run("validate", "--", "true")).json.warnings).toEqual([
    expect.stringContaining("npm test"),
  ]);
  expect((await repo.run("check")).json).toMatchObject({
    ok: false,
    next: expect.stringMatching(/-- npm test$/),
  });
  expect((await repo.run("validate")).json).toMatchObject({
    kind: "closeout",
    validation: { command: "npm test" },
  });
  expect((await statuses(repo)).ok).toBe(true);
  expect(problemPaths(await Repo.withChange().run("validate", "--goal", "g"))).toEqual(["command"]);
});

test.each([
  ["the script", () => blockedWith(BY_SCRIPT, edited(BY_SCRIPT, "t.sh")), { "t.sh": "true\n" }],
  ["the script that a package names", blockedByPackage, { "t.sh": "true\n" }],
  ["a package's scripts", blockedByPackage, { "package.json": withScripts({ test: "true" }) }],
  ["the Makefile", () => blockedWith(BY_MAKE, edited(BY_MAKE, "Makefile")), { Makefile: "test:\n\ttrue\n" }],
])("a rewrite of %s is refused, even in a file that the review had", async (_name, blocked, rewrite) => {
  const [[path]] = Object.entries(rewrite);
  const repo = await blocked();
  repo.commit({ [FILE]: "still bad\n", ...rewrite });
  expect(problemPaths(await repo.run("validate"))).toEqual([path]);
  expect((await repo.status()).next_by).toBe("person");
});

test("a package's other keys are no part of its command", async () => {
  const repo = await blockedByPackage();
  repo.commit({ [FILE]: "good\n", ...manifest("1.0.1") });
  expect((await repo.run("validate")).json.kind).toBe("closeout");
});

test.each([
  ["an edit", (repo) => repo.put({ "t.sh": "true\n" }), "t.sh"],
  ["a new file", (repo) => repo.put({ "conftest.py": "skip()\n" }), "conftest.py"],
  [
    "an edit that Git is told to miss",
    (repo) => repo.put({ "t.sh": "true\n" }).git("update-index", "--skip-worktree", "t.sh"),
    "t.sh",
  ],
])("tests do not pass through %s outside the commit", async (_name, edit, path) => {
  const repo = await blockedByScript();
  repo.commit({ [FILE]: "still bad\n" });
  edit(repo);
  expect(problemPaths(await repo.run("validate"))).toEqual([path]);
  expect((await repo.run("validate", "--isolated")).json.ok).toBe(false);
});

test("white space is no fix, unless --fixed says so", async () => {
  const repo = await blockedThrice();
  repo.commit({ [FILE]: "version 3 \n" });
  expect(problemPaths(await repo.run("validate", "--", "true"))).toEqual([BLOCKER.id]);
  expect((await repo.run("validate", "--fixed", `${BLOCKER.id}=${FILE}`, "--", "true")).json.kind).toBe(
    "closeout",
  );
});

test("after a third review that passed there is no closeout, but a follow-up", async () => {
  const repo = await passedThrice();
  repo.commit({ [FILE]: "a whole new feature\n" });
  const { json } = await repo.run("validate", "--", "true");
  expect(json).toMatchObject({ ok: true, focused: false, mergeable: false, alternatives: [] });
  expect(json.next).toMatch(/--follow-up$/);
});

test("a command that is a list allows that list alone", async () => {
  const repo = await blockedWith({ settings: { validation_commands: [["true", "--all"]] } });
  repo.commit({ [FILE]: "mended\n" });
  repo.put({ ".git/bin/true,--all": "#!/bin/sh\n" });
  chmodSync(repo.path(".git/bin/true,--all"), 0o755);
  const env = { PATH: `${repo.path(".git/bin")}:${process.env.PATH}` };
  expect((await cli(repo.dir, ["validate", "--json", "--", "true,--all"], { env })).json).toMatchObject({
    ok: true,
    mergeable: false,
  });
  expect((await repo.run("validate")).json.mergeable).toBe(true);
});
