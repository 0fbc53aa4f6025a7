import { execFileSync } from "node:child_process";
import { chmodSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { cli, Repo, result, scratch } from "../../support/repo.js";

const GOAL = ["--goal", "g"];
const FILE = "src/limit.js";
const freeze = async (repo, ...flags) => (await repo.run("freeze", ...GOAL, ...flags)).json;

test("another worktree inside this one is no work, whatever is committed there", async () => {
  const repo = Repo.withChange();
  repo.git("worktree", "add", "-q", "-b", "other", ".agents/other", "main");
  expect(await freeze(repo, "--worktree")).toMatchObject({ files: [FILE], warnings: [] });
  new Repo(repo.path(".agents/other")).commit({ "other.js": "x" });
  expect((await repo.retain(result(), ...GOAL)).review_ordinal).toBe(1);
});

test("a sandbox's placeholders are no work, but a new empty file is", async () => {
  const repo = Repo.withChange().put({ ".bashrc": "", ".claude/commands": "", "pkg/__init__.py": "" });
  for (const path of [".bashrc", ".claude/commands"]) chmodSync(repo.path(path), 0o444);
  expect((await freeze(repo, "--worktree")).files).toEqual(["pkg/__init__.py", FILE]);
  repo.put({ ".bashrc": null, ".claude/commands": null });
  expect((await repo.retain(result(), ...GOAL)).review_ordinal).toBe(1);
});

test("it takes in what git add --all would", async () => {
  const repo = Repo.withChange({
    files: { gone: "x", "to-folder": "x", "to-file/a": "x", run: "x", ".gitignore": "*.log" },
  });
  execFileSync("sh", ["-c", "rm -r gone to-folder to-file; chmod +x run; ln -s SPEC.md link"], {
    cwd: repo.dir,
  });
  repo
    .put({ "to-folder/a": "y", "to-file": "y", "é new\n.txt": "y", "later.txt": "y", "a.log": "y" })
    .git("add", "-N", "later.txt");
  const { target } = await freeze(repo, "--worktree");
  repo.commit();
  expect((await repo.run("freeze", "--goal", "committed")).json.target.canonical_patch_hash).toBe(
    target.canonical_patch_hash,
  );
});

test.each([
  [
    "skip-worktree",
    (repo) => repo.put({ "a.txt": "edited" }).git("update-index", "--skip-worktree", "a.txt"),
    "a.txt",
  ],
  [
    "assume-unchanged",
    (repo) => repo.put({ "a.txt": "edited" }).git("update-index", "--assume-unchanged", "a.txt", "SPEC.md"),
    "a.txt",
  ],
  ["a device", (repo) => execFileSync("mkfifo", [repo.put({ "a.txt": null }).path("a.txt")]), "a.txt"],
  ["a repository of its own", (repo) => repo.git("init", "-q", "vendor"), "vendor/"],
  [
    "inside a submodule",
    (repo) => {
      repo.git("switch", "-q", "main");
      repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", Repo.withChange().dir, "lib");
      repo.commit();
      repo.git("rebase", "-q", "main", "feature");
      repo.put({ "lib/SPEC.md": "edited" });
    },
    "lib",
  ],
])("an edit that it cannot take in is named: %s", async (cause, arrange, path) => {
  const repo = Repo.withChange({ files: { "a.txt": "x" } });
  arrange(repo);
  expect(await freeze(repo, "--worktree")).toMatchObject({
    files: [FILE],
    warnings: [expect.stringMatching(`cannot take in edits at ${path}: .*${cause}`)],
  });
});

test("next names a result file outside the work tree, and works as printed", async () => {
  const repo = Repo.withChange();
  const env = { TMPDIR: scratch() };
  const run = async (...args) => (await cli(repo.dir, [...args, "--json"], { env })).json;
  const { next, result_file } = await run("freeze", ...GOAL);
  expect([result_file.startsWith(env.TMPDIR), (await run("status", ...GOAL)).next]).toEqual([true, next]);
  writeFileSync(result_file, JSON.stringify(result()));
  expect((await run(...next.split(" ").slice(1))).review_ordinal).toBe(1);
});

test("a committed result gets a warning whose remedy works, and another result.json gets none", async () => {
  const repo = Repo.withChange();
  repo.commit({ "result.json": JSON.stringify(result()), "data/result.json": '{"sum":3}' });
  const { warnings } = await freeze(repo);
  expect(warnings).toEqual([expect.stringMatching(/^result\.json looks like a review's result/)]);
  expect((await repo.status(...GOAL)).warnings).toEqual(warnings);
  execFileSync("sh", ["-c", `${/`(.*)`/.exec(warnings[0])[1]} && git commit -qm Remove`], {
    cwd: repo.path("src"),
  });
  expect(await freeze(repo)).toMatchObject({ files: ["data/result.json", FILE], warnings: [] });

  repo.commit({ "out.txt": JSON.stringify(result()), "result.json": null });
  const written = await repo.run("write", "out.txt", "--goal", "other");
  expect(written.json.warnings).toEqual([expect.stringMatching(/^out\.txt looks like/)]);
});
