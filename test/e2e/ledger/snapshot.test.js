import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { cli, problemPaths, Repo, result } from "../../support/repo.js";

const GOAL = ["--goal", "g"];
const freeze = async (repo, ...args) => (await repo.run("freeze", ...args)).json;

test.each(["sha1", "sha256"])(
  "binary, deleted, retyped, oddly named files and a submodule hash as Git's raw diff (%s)",
  async (format) => {
    const repo = Repo.withChange({
      flags: [`--object-format=${format}`],
      files: { gone: "x", link: "x", "run.sh": "x" },
    });
    const odd = [
      "-rf",
      "a b",
      'q"uote',
      "new\nline",
      "tab\t",
      "*",
      ":(top)x",
      "é",
      "ｚ",
      "😀",
      "back\\slash",
    ];
    repo.put({
      gone: null,
      link: null,
      "image.png": Buffer.from([0, 255, 13, 10]),
      ...Object.fromEntries(odd.map((name) => [name, name])),
    });
    symlinkSync("/etc/passwd", repo.path("link"));
    chmodSync(repo.path("run.sh"), 0o755);
    repo.git("add", "-A");
    repo.git("update-index", "--add", "--cacheinfo", `160000,${repo.head()},vendor/library`);
    repo.git("commit", "-q", "-m", "Odd files");
    const raw = execFileSync(
      "git",
      ["diff-tree", "-r", "--raw", "-z", "--no-abbrev", "--no-renames", "main", "HEAD"],
      { cwd: repo.dir },
    );

    const envelope = await repo.retain(result(), ...GOAL);
    const { authority } = repo.record(envelope.report_path);
    expect(authority.normalized_target.canonical_patch_hash).toBe(
      createHash("sha256").update(raw).digest("hex"),
    );
    expect(authority.normalized_target.inclusive_scope).toEqual(
      expect.arrayContaining([...odd, "gone", "link", "run.sh", "vendor/library"]),
    );
    expect((await repo.run("verify", envelope.report_path)).json.ok).toBe(true);
    expect(repo.git("fsck", "--strict")).toBe("");
  },
);

test("line-end and diff settings change no hash, and a CRLF checkout stays clean", async () => {
  const origin = Repo.withChange({ files: { "wiki-log.md": "# Log\n" } });
  origin.git("switch", "-q", "main");
  const settings = [
    "core.autocrlf=true",
    "core.safecrlf=true",
    "diff.renames=copies",
    "diff.noprefix=true",
    "diff.algorithm=patience",
    "core.abbrev=7",
    "diff.ignoreSubmodules=all",
  ];
  const [plain, windows] = [
    origin.clone("-b", "feature"),
    origin.clone("-b", "feature", ...settings.flatMap((setting) => ["-c", setting])),
  ];
  expect(windows.read("SPEC.md")).toContain("\r\n");
  for (const target of [GOAL, ["--goal", "w", "--worktree"], ["--file", "src"]]) {
    const [left, right] = [await freeze(plain, ...target), await freeze(windows, ...target)];
    expect([right.snapshot_hash, right.sources]).toEqual([left.snapshot_hash, left.sources]);
    expect(left.snapshot_hash).toHaveLength(64);
  }
  const envelope = await windows.retain(result(), ...GOAL);
  expect(windows.git("status", "--porcelain")).toBe("");
  windows.put({ [envelope.report_path]: null }).git("checkout", "--", envelope.report_path);
  expect(windows.read(envelope.report_path)).toContain("\r\n");
  expect((await windows.run("verify", envelope.report_path)).json.ok).toBe(true);
});

test("an empty diff is refused, never a clean review", async () => {
  const repo = Repo.withChange();
  for (const flags of [
    ["--base", "feature"],
    ["--scope", "nowhere"],
  ]) {
    expect(await repo.write(result(), ...GOAL, ...flags)).toMatchObject({
      code: 2,
      json: { error: { code: "empty_target" } },
    });
  }
  expect(repo.anchors()).toEqual([]);
});

test("--worktree takes in uncommitted and untracked files, and committing them costs no review", async () => {
  const repo = Repo.withChange({ files: { ".gitignore": "*.log\n" } });
  repo.put({
    "src/limit.js": "edited\n",
    "src/new.js": "new\n",
    "debug.log": "x",
    "result.json": JSON.stringify(result()),
  });
  expect(await freeze(repo, "--goal", "committed")).toMatchObject({
    files: ["src/limit.js"],
    warnings: [expect.stringContaining("Uncommitted edits")],
  });
  const { json: envelope } = await repo.run("write", "result.json", ...GOAL, "--worktree");
  expect(repo.record(envelope.report_path).authority.normalized_target).toMatchObject({
    inclusive_scope: ["src/limit.js", "src/new.js"],
    head_identity: `worktree:${repo.head("HEAD^")}`,
  });
  expect(repo.git("status", "--porcelain")).toBe(" M src/limit.js\n?? result.json\n?? src/new.js");
  repo.git("add", "src");
  repo.git("commit", "-q", "-m", "Commit the reviewed work");
  expect((await repo.status(...GOAL)).state).toBe("review_routed");
});

test("a linked worktree has its own run, and shares the ledger", async () => {
  const repo = Repo.withChange();
  const linked = repo.worktree("-b", "linked");
  await freeze(linked, ...GOAL);
  expect((await repo.status(...GOAL)).state).toBe("review_due");
  expect((await linked.retain(result(), ...GOAL)).verified_ref).toBe("refs/heads/linked");
  expect([linked.git("status", "--porcelain"), repo.git("status", "--porcelain")]).toEqual(["", ""]);
  expect(await repo.status(...GOAL)).toMatchObject({ state: "review_routed", review_count: 1 });
});

test("paths are relative to the subfolder, and flags are remembered", async () => {
  const repo = Repo.withChange({
    files: { "src/AGENTS.md": "a", "lib/AGENTS.md": "b", "src/rules.txt": "r" },
  });
  repo.commit({ "lib/x.js": "x" });
  const { json } = await cli(repo.dir, [
    "-C",
    "src",
    "freeze",
    ...GOAL,
    "--scope",
    "*.js",
    "--source",
    "rules.txt",
    "--json",
  ]);
  expect([json.files, json.sources.map(({ path }) => path)]).toEqual([
    ["src/limit.js"],
    ["SPEC.md", "src/AGENTS.md", "src/rules.txt"],
  ]);
  expect((await repo.retain(result(), ...GOAL)).snapshot_hash).toBe(json.snapshot_hash);
  repo.commit({ "lib/x.js": "y" });
  expect((await repo.status(...GOAL)).state).toBe("review_routed");
});

test("a file added to a frozen folder makes a standalone run stale", async () => {
  const repo = Repo.withChange();
  await freeze(repo, "--file", "src");
  expect((await repo.put({ "src/late.js": "x" }).write(result(), "--file", "src")).code).toBe(4);
});

test("a file name that is not UTF-8 is refused by name", async () => {
  const repo = Repo.withChange();
  writeFileSync(Buffer.concat([Buffer.from(repo.path("caf")), Buffer.from([0xe9])]), "x");
  repo.commit();
  expect(problemPaths(await repo.write(result(), ...GOAL))).toEqual(["caf\ufffd"]);
});
