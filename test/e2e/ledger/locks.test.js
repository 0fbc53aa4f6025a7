import { spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import { readdirSync, readFileSync, renameSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  CLI,
  finding,
  PROJECT,
  preload,
  Repo,
  result,
  scratch,
  setHook,
  spawnCli,
  withLists,
} from "../../support/repo.js";

const GOAL = ["--goal", "g"];
const input = JSON.stringify(result([finding()]));
const write = (repo, options, ...flags) =>
  spawnCli(repo.dir, ["write", "-", ...GOAL, ...flags], { input, ...options });
const locksIn = (repo) => repo.gitFiles(/\.lock$/);

/** A write that is killed while it holds the index's lock, with the files written and Git holding the refs. */
async function killedWrite(repo, ...flags) {
  const env = preload("kill-at.cjs", { KILL_AT_STEP: "1", KILL_AT_PATH: "index.new" });
  expect((await write(repo, { env, detached: true }, ...flags)).signal).toBe("SIGKILL");
  expect(locksIn(repo)).toContain("index.lock");
  return repo;
}

/** An owner's name starts with its machine and container. */
function moveOwnerOutOfSight(repo) {
  const journals = repo.path(".git/review-report/journal");
  const [owner] = readdirSync(journals);
  const foreign = join(journals, owner.replace(/^\w+/, "0123456789ab"));
  renameSync(join(journals, owner), foreign);
  utimesSync(foreign, new Date(), new Date());
}

async function expectResumed(repo) {
  const outcome = await repo.spawning.run("resume", ...GOAL);
  expect(outcome).toMatchObject({ code: 0, json: { state: "review_routed", changed_paths: { length: 4 } } });
  expect([locksIn(repo), repo.gitFiles(/journal\//)]).toEqual([[], []]);
  return outcome;
}

test.each([
  ["a report", ["write", "-", ...GOAL]],
  [
    "a cycle",
    [
      "cycle",
      "write",
      "--mission",
      "m",
      "--wp",
      "WP01",
      "--wp-slug",
      "WP01-a",
      "--feedback",
      ".git/feedback.md",
    ],
  ],
])("no hook and no remote sees a lock of ours while %s is pushed", async (_what, args) => {
  const repo = withLists().put({ ".git/feedback.md": "Mend it.\n" });
  const origin = repo.publish();
  const look = `grep -rl --include='*.lock' '^review-report' '${repo.path(".git")}' >> '${repo.path(".git/seen")}'; basename "$0" >> '${repo.path(".git/seen")}'`;
  for (const hook of ["pre-push", "reference-transaction", "post-index-change"]) setHook(repo, hook, look);
  setHook(origin, "pre-receive", look);
  expect((await spawnCli(repo.dir, [...args, "--push"], { input })).code).toBe(0);
  expect([...new Set(repo.read(".git/seen").trim().split("\n"))].sort()).toEqual([
    "pre-push",
    "pre-receive",
    "reference-transaction",
  ]);
});

test.each([{}, { ref: "ledger" }])(
  "a pre-push hook may use the index and run the gate, with %j",
  async (settings) => {
    const repo = withLists({ settings });
    const origin = repo.publish();
    setHook(repo, "pre-push", `git write-tree && '${process.execPath}' '${CLI}' check --base origin/main`);
    const blocked = await write(repo, {}, "--push", "--json");
    expect([blocked.code, blocked.json.error.message, origin.anchors()]).toEqual([
      5,
      expect.stringContaining("blocked"),
      [],
    ]);
    repo.commit({ "src/limit.js": "mended\n" });
    expect((await repo.spawning.retain(result(), ...GOAL, "--push")).pushed_to).toBe("origin");
    expect(origin.anchors()).toHaveLength(1);
  },
);

describe.each(["SIGTERM", "SIGINT", "SIGHUP"])("%s", (signal) => {
  test.each(["wiki-log.md", "handoffs"])(
    "while it writes %s leaves no lock and nothing half done",
    async (path) => {
      const repo = withLists();
      const env = preload("kill-at.cjs", { KILL_AT_STEP: "2", KILL_AT_PATH: path, KILL_WITH: signal });
      if (path === "wiki-log.md") env.KILL_AT_STEP = "1";
      expect((await write(repo, { env })).signal).toBe(signal);
      await expect.poll(() => locksIn(repo), { timeout: 30_000 }).toEqual([]);
      expect(repo.git("status", "--porcelain")).toBe("");
      await expectResumed(repo);
    },
  );

  test("during a hook ends Git too, and so frees the refs", async () => {
    const repo = withLists();
    const untilReleased = "for _ in $(seq 600); do [ -e .git/release ] && break; sleep 0.1; done";
    setHook(
      repo,
      "reference-transaction",
      `exec 2>&-; kill -s ${signal.slice(3)} "$(cat .git/pid)"; ${untilReleased}`,
    );
    const script = 'echo $$ > .git/pid; exec "$@"';
    const ended = spawnSync("sh", ["-c", script, "sh", process.execPath, CLI, "write", "-", ...GOAL], {
      cwd: repo.dir,
      input,
    });
    expect(ended.signal).toBe(signal);
    await expect.poll(() => locksIn(repo), { timeout: 30_000 }).toEqual([]);
    setHook(repo.put({ ".git/release": "" }), "reference-transaction", null);
    await expectResumed(repo);
  });
});

test("what the user stages while our copy of the index is being made is kept", async () => {
  const repo = withLists().put({ "mine.txt": "x" });
  // Git asks this program what has changed each time that it reads an index.
  const stage = "env -u GIT_INDEX_FILE git -c core.fsmonitor=false add mine.txt";
  setHook(repo, "monitor", `case "$GIT_INDEX_FILE" in *.new) mkdir .git/once && ${stage}; esac; exit 1`);
  repo.git("config", "core.fsmonitor", ".git/hooks/monitor");
  repo.git("status");
  expect((await write(repo)).code).toBe(0);
  expect(repo.git("status", "--porcelain")).toBe("A  mine.txt");
});

test("a program that handles the signal itself keeps its call running", () => {
  const repo = withLists();
  const program = `
    const { writeReview } = await import(${JSON.stringify(join(PROJECT, "dist/library/index.js"))});
    (await import("node:fs")).writeFileSync(".git/pid", String(process.pid));
    process.on("SIGTERM", () => console.log("handled"));
    const { state } = await writeReview({ goal: "g", result: ${input} });
    console.log(state, process.listenerCount("SIGTERM"));`;
  setHook(repo, "reference-transaction", '[ "$1" != prepared ] || kill "$(cat .git/pid)"');
  const { stdout } = spawnSync(process.execPath, ["--input-type=module", "-e", program], {
    cwd: repo.dir,
    encoding: "utf8",
  });
  expect(stdout).toBe("handled\nreview_routed 1\n");
});

describe("recovery after a kill", () => {
  test("works in a folder that has been moved, with what the run remembered", async () => {
    const repo = withLists().put({ "src/limit.js": "uncommitted\n" });
    await repo.spawning.run("freeze", ...GOAL, "--worktree", "--handoff", "HANDOFF.md");
    await killedWrite(repo);
    const moved = new Repo(join(scratch(), "moved"));
    renameSync(repo.dir, moved.dir);
    await expectResumed(moved);
    expect([moved.read("HANDOFF.md").includes("review_routed"), repo.has(".")]).toEqual([true, false]);
  });

  test("still knows a pending report as this worktree's own after a move", async () => {
    const repo = withLists().put({ "src/limit.js": "uncommitted\n" });
    await write(repo, {}, "--worktree", "--no-retain");
    const moved = new Repo(join(scratch(), "moved"));
    renameSync(repo.dir, moved.dir);
    await expectResumed(moved);
  });

  test("works in a restarted container, after a wait that says what it is for", async () => {
    const repo = await killedWrite(withLists());
    moveOwnerOutOfSight(repo);
    expect((await expectResumed(repo)).stderr).toMatch(
      /^Waiting for the lock .*index\.lock.*another container/,
    );
  });

  test("never takes an unseen writer's half-made files for the user's own", async () => {
    const repo = await killedWrite(withLists());
    moveOwnerOutOfSight(repo);
    for (const lock of locksIn(repo)) repo.put({ [`.git/${lock}`]: null });
    const { changed_paths } = await repo.spawning.retain(result(), "--goal", "other");
    expect([changed_paths.length, repo.git("status", "--porcelain")]).toEqual([4, ""]);
  });

  test("from another worktree frees the locks, and leaves the files to their own", async () => {
    const repo = withLists();
    const linked = repo.worktree("-b", "other");
    await killedWrite(repo);
    await linked.spawning.run("freeze", "--goal", "other");
    expect([locksIn(repo), repo.has("wiki-log.md"), linked.git("status", "--porcelain")]).toEqual([
      [],
      true,
      "",
    ]);
    await repo.spawning.run("freeze", ...GOAL);
    expect(repo.git("status", "--porcelain")).toBe("");
  });

  test.each([
    ["unstages what was staged, and keeps what the user staged since", ["add", "mine.txt"], "A  mine.txt"],
    ["leaves what the user has committed since", ["commit", "-qm", "Mine"], "?? mine.txt"],
  ])("%s", async (_name, command, status) => {
    const repo = withLists().put({ "mine.txt": "x" });
    // The step after the index is published is the release of its lock.
    const env = preload("kill-at.cjs", { KILL_AT_STEP: "2", KILL_AT_PATH: "index.lock" });
    await write(repo, { env, detached: true });
    for (const lock of locksIn(repo)) repo.put({ [`.git/${lock}`]: null });
    expect(repo.git("status", "--porcelain")).toContain("A  wiki-log.md");
    repo.git(...command);
    await repo.spawning.run("freeze", ...GOAL);
    expect(repo.git("status", "--porcelain")).toBe(status);
  });

  test.each([
    ["its lock stands", true, ""],
    ["its lock was removed", false, "A  wiki-log.md"],
  ])(
    "reads a journal that has absolute paths and a copy of the whole index, when %s",
    async (_when, isLocked, status) => {
      const repo = withLists();
      const [index, token] = [repo.path(".git/index"), "review-report elsewhere\n"];
      const folder = ".git/review-report/journal/0123456789ab-1-1-a";
      repo
        .put({ [`${folder}/index.old`]: readFileSync(index), "wiki-log.md": "Ours.\n" })
        .git("add", "wiki-log.md");
      const files = [
        { path: repo.path("wiki-log.md"), before: null, afterSha256: hash("sha256", "Ours.\n") },
      ];
      const checkout = { ref: "refs/heads/feature", commit: "1".repeat(40), index, files };
      repo.put({
        ".git/index.lock": token,
        [`${folder}/intent.json`]: JSON.stringify({ token, locks: [`${index}.lock`], checkout }),
      });
      if (!isLocked) repo.put({ ".git/index.lock": null });
      utimesSync(repo.path(folder), 0, 0);
      await repo.spawning.run("freeze", ...GOAL);
      expect([locksIn(repo), repo.git("status", "--porcelain")]).toEqual([[], status]);
    },
  );
});

test("a writer that is alive keeps its journal fresh through a slow hook, and says what it waits for", async () => {
  const repo = withLists();
  repo.publish();
  const times = "stat -c %y .git/review-report/journal/* >> .git/times";
  setHook(repo, "pre-push", `${times}; sleep 4; ${times}`);
  const { code, stderr } = await write(repo, {}, "--push");
  expect([code, stderr]).toEqual([
    0,
    expect.stringContaining("Waiting for git push with origin, and any pre-push hook."),
  ]);
  expect(new Set(repo.read(".git/times").trim().split("\n")).size).toBe(2);
});
