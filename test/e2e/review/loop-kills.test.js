// `run --fix` is killed, and the same command goes on.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import {
  blocked,
  buggy,
  fixesOn,
  hireCrew,
  LOOP,
  limit,
  ON_LEDGER,
  THREE_FIXES,
} from "../../support/loop.js";
import { CLI, preload, scratch, spawnCli } from "../../support/repo.js";

/** Kills its whole process group once `when` resolves, unless it has ended by then. */
async function killed(repo, crew, when) {
  const env = { ...process.env, ...crew.env };
  const child = spawn(process.execPath, [CLI, ...LOOP, "--json"], { cwd: repo.dir, env, detached: true });
  const ended = Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]);
  await Promise.race([ended, when]);
  if (child.exitCode === null) process.kill(-child.pid, "SIGKILL");
  const [[, signal], stdout, stderr] = await ended;
  return { signal, stderr, json: signal ? null : JSON.parse(stdout) };
}

test("30 kills at random instants lose nothing, and double nothing", async () => {
  const crew = hireCrew(THREE_FIXES);
  const started = performance.now();
  await killed(buggy(), crew, new Promise(() => {}));
  const whole = performance.now() - started;
  const questions = crew.calls().length;

  for (let kills = 0, round = 0; kills < 30; round++) {
    const repo = buggy({ settings: round % 2 ? ON_LEDGER : {} }).put({ "README.md": "Mine.\n" });
    const [answered, waits] = [new Set(), []];
    let json = null;
    while (!json) {
      waits.push(Math.random() * whole * 0.3);
      const run = await killed(repo, crew, kills < 30 ? sleep(waits.at(-1)) : new Promise(() => {}));
      // The calls come one after another, and the progress says how many of them were answered.
      const done = run.stderr.match(/: answered after|: the fixer changed/g)?.length ?? 0;
      const asked = crew
        .calls()
        .map(({ role, question, request }) => `${role} ${role === "repair" ? question : request.patch}`);
      expect(
        asked.filter((one) => answered.has(one)),
        `Killed after ${waits} ms`,
      ).toEqual([]);
      for (const one of asked.slice(0, done)) answered.add(one);
      if (run.signal) kills++;
      json = run.json;
    }
    expect(json, `Killed after ${waits} ms`).toMatchObject({
      ok: true,
      outcome: "validated",
      reviews: [{}, {}, {}],
    });
    expect([json.fixes.map(({ commit }) => commit), fixesOn(repo).length, repo.anchors().length]).toEqual([
      fixesOn(repo),
      3,
      4,
    ]);
    expect(json.answered_by.length + json.cut_short).toBeLessThan(questions + waits.length);
    expect([repo.read("src/limit.js"), repo.git("status", "--porcelain")]).toEqual([
      "five\n",
      " M README.md",
    ]);
    expect([(await repo.run("audit")).code, repo.gitFiles(/\.lock$|journal\//)]).toEqual([0, []]);
  }
}, 600_000);

test("a kill while the work tree gets the fix is taken back, and the fix lands once", async () => {
  const template = await blocked(["limit"], { files: { "src/gone.sh": "x\n", "src/mode.sh": "x\n" } });
  const crew = hireCrew({ 1: `${limit("five")}; rm src/gone.sh; chmod +x src/mode.sh; echo x > src/new.sh` });
  // It waits with its fix tested, so that each start goes straight to landing it.
  template.put({ "src/new.sh": "Mine.\n" });
  await crew.loop(template);
  template.put({ "src/new.sh": null });
  crew.calls();
  for (const [path, step] of [
    ["/src/", 3],
    ["/src/", 4],
    ["/.git/index", 2],
    ["/fixes.json", 1],
  ]) {
    const repo = template.copy();
    const env = preload("kill-at.cjs", {
      ...crew.env,
      KILL_AT_PATH: repo.dir + path,
      KILL_AT_STEP: String(step),
    });
    if (path === "/fixes.json") env.KILL_AT_PATH = path;
    expect((await spawnCli(repo.dir, LOOP, { env, detached: true })).signal).toBe("SIGKILL");
    const { json } = await crew.loop(repo);
    expect([json.ok, json.fixes.length, fixesOn(repo).length, crew.roles()]).toEqual([
      true,
      1,
      1,
      ["all_lenses", "verifier"],
    ]);
    expect([
      repo.git("status", "--porcelain"),
      repo.has("src/gone.sh"),
      statSync(repo.path("src/mode.sh")).mode & 0o100,
    ]).toEqual(["", false, 0o100]);
  }
});

test("a kill between a report and the closing of its run is no state that repeats", async () => {
  const [repo, crew] = [buggy(), hireCrew({ 1: limit("five") })];
  const env = preload("kill-at.cjs", { ...crew.env, KILL_AT_PATH: "/runs/", KILL_AT_STEP: "3" });
  await spawnCli(repo.dir, LOOP, { env, detached: true });
  expect([repo.reports().length, repo.gitFiles(/runs\/\w+\.json$/).length]).toEqual([1, 1]);
  expect((await crew.loop(repo)).json).toMatchObject({ outcome: "passed", cost_usd: 1.25 });
});

test("an agent does not go on spending after a kill", async () => {
  const file = join(scratch(), "pid");
  const crew = hireCrew({ 1: `echo $$ > '${file}.new'; mv '${file}.new' '${file}'; exec sleep 600` });
  const patience = { timeout: 60_000 };
  await killed(
    await blocked(),
    crew,
    vi.waitUntil(() => existsSync(file), patience),
  );
  const stat = `/proc/${readFileSync(file, "utf8").trim()}/stat`;
  await vi.waitFor(
    () => expect(existsSync(stat) ? readFileSync(stat, "utf8") : ") Z").toContain(") Z"),
    patience,
  );
});
