import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI, cli, Repo, result, scratch } from "../../support/repo.js";

/** Runs the command as `"$@"` in a line of shell. */
function inShell(repo, line, args, { before = [], env = {} } = {}) {
  const [program, ...words] = [...before, "sh", "-c", line, "sh", process.execPath, CLI, ...args];
  return spawnSync(program, words, { cwd: repo.dir, encoding: "utf8", env: { ...process.env, ...env } });
}

const LOST = /^error: The output could not be written: .*\nhint: .*\n$/;

test.runIf(existsSync("/dev/full"))("output that is lost is neither a yes nor a no", async () => {
  const repo = Repo.withChange();
  const lose = (...args) => inShell(repo, 'exec "$@" >/dev/full', args);
  const failing = lose("check");
  await repo.retain(result(), "--goal", "g");
  for (const { status, stderr } of [failing, lose("check", "--json"), lose("diff"), lose("--help")])
    expect([status, stderr]).toEqual([2, expect.stringMatching(LOST)]);
  // A clone's audit warns that it has no anchors.
  expect(inShell(repo.clone(), 'exec "$@" 2>/dev/full', ["audit"]).status).toBe(2);
  expect(inShell(repo, 'exec "$@" >/dev/full 2>&1', ["check"]).status).toBe(2);
});

test("a file with room for only the start of the output is noticed", () => {
  const repo = Repo.withChange();
  repo.commit({ "long.txt": "a line\n".repeat(100_000) });
  const { status, stderr } = inShell(repo, `ulimit -f 100; exec "$@" >'${scratch()}/out'`, ["diff"]);
  expect([status, stderr]).toEqual([2, expect.stringMatching(LOST)]);
});

test("a reader that stops early is no failure", () => {
  const repo = Repo.withChange();
  repo.commit({ "long.txt": "a line\n".repeat(100_000) });
  expect(inShell(repo, '{ "$@"; echo $? >&2; } | head -1', ["diff"]).stderr).toBe("0\n");
});

test("a TMPDIR that is missing, or no folder, is named as the cause", async () => {
  const repo = Repo.withChange();
  for (const TMPDIR of [join(scratch(), "gone"), repo.path("SPEC.md")]) {
    const { code, json } = await cli(repo.dir, ["diff", "--json"], { env: { TMPDIR } });
    expect([code, json.error.message, json.error.hint]).toEqual([
      2,
      expect.stringContaining(`The temporary folder ${TMPDIR}`),
      expect.stringContaining("Set TMPDIR"),
    ]);
  }
});

const MOUNTING = ["unshare", "--map-root-user", "--mount"];
const canMount = spawnSync(MOUNTING[0], [...MOUNTING.slice(1), "true"]).status === 0;

test.runIf(canMount).each(["size=4k", "size=64k", "nr_inodes=4", "ro"])(
  "so is a TMPDIR with %s",
  (options) => {
    const repo = Repo.withChange();
    repo.put(
      Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`new/${index}.txt`, `${index}\n`])),
    );
    const line = `mount -t tmpfs -o ${options} none "$TMPDIR" && exec "$@"`;
    const { status, stderr } = inShell(repo, line, ["freeze", "--worktree"], {
      before: MOUNTING,
      env: { TMPDIR: scratch() },
    });
    expect([status, stderr]).toEqual([2, expect.stringMatching(/\nhint: .*TMPDIR.*\n$/)]);
  },
);
