import { spawnSync } from "node:child_process";
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { needsGit } from "../../support/programs.js";
import {
  CLI,
  commandCopy,
  finding,
  preload,
  Repo,
  result,
  setHook,
  signWithNewKey,
  spawnCli,
  withLists,
} from "../../support/repo.js";

const GOAL = ["--goal", "g"];
const BLOCKED = result([finding()]);
const input = JSON.stringify(BLOCKED);
const PLACES = [
  ["the checked-out branch", {}, "feature"],
  ["a ledger branch", { ref: "ledger" }, "ledger"],
];

/** A change to review, with some work staged and some not. */
function busyRepo(settings) {
  const repo = withLists({ settings, files: { "a.txt": "1\n", "wiki-log.md": "# Log\n" } });
  repo.put({ "a.txt": "2\n" }).git("add", "a.txt");
  return repo.put({ "a.txt": "3\n", "wiki-log.md": "# Log\nMy note.\n" });
}

async function expectRecovery(repo, ref, command) {
  const saved = repo
    .gitFiles(/pending\/\w{20}\/.*-review-report\.md$/)
    .map((path) => repo.read(`.git/${path}`));
  const outcome =
    command === "resume" && saved.length > 0
      ? await repo.spawning.run("resume", ...GOAL)
      : await repo.spawning.write(BLOCKED, ...GOAL);
  expect(outcome).toMatchObject({ code: 0, json: { state: "review_routed", review_ordinal: 1 } });
  expect([repo.reports(ref), repo.anchors().length]).toEqual([[outcome.json.report_path], 1]);
  for (const bytes of saved) expect(repo.record(outcome.json.report_path, ref).text).toBe(bytes);
  expect(repo.git("fsck", "--strict", "--no-dangling")).toBe("");
  expect(repo.gitFiles(/\.lock$|journal\/|pending\/.*\//)).toEqual([]);
  expect(repo.git("status", "--porcelain")).toBe("MM a.txt\n M wiki-log.md");
  expect([
    repo.git("show", ":a.txt"),
    repo.read("a.txt"),
    repo.read("wiki-log.md").split("My note.").length,
  ]).toEqual(["2", "3\n", 2]);
  repo.git("commit", "-q", "-m", "The user's next commit");
  expect(repo.reports(ref)).toHaveLength(1);
}

describe.each(PLACES)("SIGKILL during a write to %s", (_place, settings, ref) => {
  test("at every step", async () => {
    const template = busyRepo(settings);
    for (let step = 1; ; step++) {
      const repo = template.copy();
      const env = preload("kill-at.cjs", { KILL_AT_STEP: String(step) });
      const { signal } = await spawnCli(repo.dir, ["write", "-", ...GOAL], { input, env, detached: true });
      if (signal === null) return expect(step).toBeGreaterThan(12);
      await expectRecovery(repo, ref, step % 2 === 0 ? "resume" : "write");
    }
  }, 400_000);

  test.each([
    ["while Git holds the ref locks", "prepared", ""],
    [
      "between the anchor and the branch",
      "prepared",
      'for lock in .git/refs/review-report/*/1.lock; do mv "$lock" "$(dirname "$lock")/1"; done',
    ],
    ["just after the transaction", "committed", ""],
  ])("%s", async (_when, phase, before) => {
    for (const command of ["resume", "write"]) {
      const repo = busyRepo(settings);
      setHook(repo, "reference-transaction", `[ "$1" = ${phase} ] || exit 0\n${before}\nkill -9 0`);
      expect((await spawnCli(repo.dir, ["write", "-", ...GOAL], { input, detached: true })).signal).toBe(
        "SIGKILL",
      );
      setHook(repo, "reference-transaction", null);
      await expectRecovery(repo, ref, command);
    }
  });
});

describe("faults leave the report pending, and use no review", () => {
  async function expectPending(repo, refusal, cause) {
    expect(refusal).toMatchObject({ code: 5, json: { state: "report_retention_pending" } });
    expect(`${refusal.json.error.message} ${refusal.json.error.hint}`).toMatch(cause);
    expect(await repo.status(...GOAL)).toMatchObject({ state: "report_retention_pending", review_count: 0 });
    expect(repo.anchors()).toEqual([]);
  }
  const expectResumed = async (repo) =>
    expect((await repo.run("resume", ...GOAL)).json).toMatchObject({
      state: "review_routed",
      review_count: 1,
      reused: false,
    });

  test.each([".git/index.lock", ".git/refs/heads/feature.lock"])(
    "someone else's %s is named, and never removed",
    async (lock) => {
      const repo = busyRepo().put({ [lock]: "" });
      await expectPending(repo, await repo.spawning.write(BLOCKED, ...GOAL), new RegExp(`rm .*${lock}`));
      expect(repo.has(lock)).toBe(true);
      repo.put({ [lock]: null });
      expect(repo.git("status", "--porcelain")).toBe("MM a.txt\n M wiki-log.md");
      await expectResumed(repo);
    },
  );

  test("a reftable's lock is waited for, and then named", async () => {
    needsGit(45);
    const lock = ".git/reftable/tables.list.lock";
    const repo = Repo.withChange({ flags: ["--ref-format=reftable"] }).put({ [lock]: "" });
    await expectPending(repo, await repo.spawning.write(BLOCKED, ...GOAL), new RegExp(`rm .*${lock}`));
    expect(repo.has(lock)).toBe(true);
    repo.put({ [lock]: null });
    await expectResumed(repo);
  });

  test("a lock that replaced ours after a kill is not ours", async () => {
    const repo = busyRepo();
    const env = preload("kill-at.cjs", { KILL_AT_STEP: "1", KILL_AT_PATH: "index.new" });
    await spawnCli(repo.dir, ["write", "-", ...GOAL], { input, env, detached: true });
    repo.put({ ".git/index.lock": null }).put({ ".git/index.lock": "" });
    expect([(await repo.spawning.run("resume", ...GOAL)).code, repo.has(".git/index.lock")]).toEqual([
      5,
      true,
    ]);
  });

  test("no Git identity", async () => {
    const repo = Repo.withChange();
    repo.git("config", "--remove-section", "user");
    repo.git("config", "user.useConfigOnly", "true");
    await expectPending(repo, await repo.write(BLOCKED, ...GOAL), /no identity.*git config user\.name/);
    await expectResumed(repo.identify());
  });

  test("a signing key that wants a passphrase", async () => {
    const repo = Repo.withChange();
    signWithNewKey(repo, "a passphrase");
    await expectPending(repo, await repo.write(BLOCKED, ...GOAL), /could not be signed.*ssh-add/s);
    signWithNewKey(repo);
    await expectResumed(repo);
    for (const ref of ["HEAD", repo.anchors()[0]])
      expect(repo.git("cat-file", "commit", ref)).toContain("BEGIN SSH SIGNATURE");
  });

  test("a merge under way", async () => {
    const repo = Repo.withChange();
    repo.git("switch", "-q", "-c", "side", "main");
    repo.commit({ "side.txt": "x" });
    repo.git("switch", "-q", "feature");
    repo.git("merge", "--no-commit", "side");
    await expectPending(repo, await repo.write(BLOCKED, ...GOAL), /a merge is under way/);
    repo.git("merge", "--abort");
    await expectResumed(repo);
  });

  test("a ledger branch that another worktree has checked out", async () => {
    const repo = Repo.withChange({ settings: { ref: "ledger" } });
    const linked = repo.worktree("-b", "ledger", "main");
    await expectPending(repo, await repo.write(BLOCKED, ...GOAL), /checked out in the worktree/);
    linked.git("switch", "-q", "--detach");
    await expectResumed(repo);
  });

  test("no room to write: nothing is half done", async () => {
    const repo = busyRepo().put({ ".git/result.json": input });
    // A limit on file size fails a write partway through, as a full disk does.
    const withRoom = (blocks) => {
      const { status, stdout } = spawnSync(
        "sh",
        [
          "-c",
          `ulimit -f ${blocks}; exec "$@"`,
          "sh",
          process.execPath,
          CLI,
          "write",
          ".git/result.json",
          ...GOAL,
          "--json",
        ],
        { cwd: repo.dir },
      );
      return { code: status, json: JSON.parse(stdout) };
    };
    expect(withRoom(1)).toMatchObject({ code: 2, json: { error: { code: "io_failed" } } });
    expect((await repo.status(...GOAL)).state).toBe("review_due");
    const log = `# Log\n${"My note. ".repeat(10_000)}\n`;
    await expectPending(repo.put({ "wiki-log.md": log }), withRoom(40), /could not be read or written/);
    expect([repo.read("wiki-log.md") === log, repo.git("status", "--porcelain")]).toEqual([
      true,
      "MM a.txt\n M wiki-log.md",
    ]);
    await expectResumed(repo);
  });

  test("a read-only .git: write refuses, and status still answers", () => {
    const repo = Repo.withChange().put({ ".git/result.json": input });
    const tool = commandCopy();
    writeFileSync(join(tool, "gitconfig"), "[safe]\ndirectory = *\n");
    chmodSync(repo.dir, 0o755);
    // Permissions do not bind root, so root runs the command as nobody.
    const options = {
      cwd: repo.dir,
      env: { ...process.env, HOME: tool, GIT_CONFIG_GLOBAL: join(tool, "gitconfig") },
      ...(process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {}),
    };
    const run = (...args) =>
      spawnSync(process.execPath, [join(tool, "main.js"), ...args, ...GOAL], {
        ...options,
        encoding: "utf8",
      });
    spawnSync("chmod", ["-R", "a-w", repo.path(".git")]);
    const [write, status] = [run("write", ".git/result.json"), run("status", "--worktree")];
    spawnSync("chmod", ["-R", "u+w", repo.path(".git")]);
    expect([write.status, write.stderr]).toEqual([2, expect.stringContaining("permission denied")]);
    expect(write.stderr).toMatch(/\.git is read-only here.*\n.*review-report mcp.*--add-dir/);
    expect(write.stderr).not.toContain("free space");
    expect([status.status, status.stdout]).toEqual([0, expect.stringContaining("Not reviewed yet")]);
  });

  test("a pending report that was edited by hand is set aside, never retained", async () => {
    const repo = Repo.withChange();
    await repo.write(BLOCKED, ...GOAL, "--no-retain");
    const file = `.git/${repo.gitFiles(/-review-report\.md$/)[0]}`;
    repo.put({ [file]: repo.read(file).replaceAll("sixth", "fifth") });
    expect(await repo.run("resume", ...GOAL)).toMatchObject({
      code: 7,
      json: {
        error: { code: "damaged_record", hint: expect.stringMatching(/write \S+review-result-\w+\.json/) },
      },
    });
    expect([repo.reports(), repo.gitFiles(/set-aside.*-review-report\.md$/).length]).toEqual([[], 1]);
    expect((await repo.retain(BLOCKED, ...GOAL)).review_ordinal).toBe(1);
  });

  test("a pending report that goes stale is set aside, and cannot be rolled again before that", async () => {
    const repo = Repo.withChange();
    await expectPending(repo, await repo.write(BLOCKED, ...GOAL, "--no-retain"), /is saved at/);
    expect((await repo.write(result(), ...GOAL)).code).toBe(7);
    repo.commit({ "src/limit.js": "changed\n" });
    expect((await repo.run("resume", ...GOAL)).code).toBe(4);
    expect(repo.gitFiles(/set-aside.*-review-report\.md$/)).toHaveLength(1);
    expect((await repo.run("resume", ...GOAL)).json).toMatchObject({ state: "review_due", review_count: 0 });
  });
});

test.each([
  ["a reset", (repo) => repo.git("reset", "-q", "--hard", "HEAD^")],
  ["a commit from a stale index", (repo, path) => repo.commit({ [path]: null })],
  ["a formatter", (repo, path) => repo.commit({ [path]: repo.read(path).replaceAll('"', "'") })],
])("a branch that lost its report to %s is noticed, and mended from the anchor", async (_cause, lose) => {
  const repo = Repo.withChange();
  const { report_path: path } = await repo.retain(BLOCKED, ...GOAL);
  const { text } = repo.record(path);
  lose(repo, path);
  rmSync(repo.path(".git/review-report"), { recursive: true });
  repo.git("reflog", "expire", "--expire=now", "--all");
  repo.git("gc", "-q", "--prune=now");
  expect(await repo.status(...GOAL)).toMatchObject({
    review_count: 1,
    next: "review-report resume --goal g",
    warnings: [expect.stringContaining(path)],
  });
  expect((await repo.run("resume", ...GOAL)).json).toMatchObject({
    state: "review_routed",
    review_count: 1,
    retained: [path],
    warnings: [],
  });
  expect([repo.record(path).text, repo.git("status", "--porcelain")]).toEqual([text, ""]);
});
