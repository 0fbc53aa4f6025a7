import { spawnSync } from "node:child_process";
import {
  chmodSync,
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commandCopy, scratch } from "../../support/repo.js";

/** A copy of the command, and a way to run `schema`, which needs no repository. */
function installed() {
  const folder = commandCopy();
  const run = ({ node = process.execPath, ...options } = {}) => {
    const { status, stdout } = spawnSync(node, [join(folder, "main.js"), "schema", "settings"], {
      cwd: folder,
      encoding: "utf8",
      ...options,
    });
    expect(status).toBe(0);
    return stdout;
  };
  return { folder, run, cache: join(folder, "cache", `schema-${process.version}`) };
}

const inodeOf = (path) => statSync(path).ino;

test("it starts with no cache, makes one, and then uses it", () => {
  const { run, cache } = installed();
  const output = run();
  const made = inodeOf(cache);
  expect([run(), inodeOf(cache)]).toEqual([output, made]);
});

test("an edit of the bundle runs at once, even when it keeps the length", () => {
  const { folder, run } = installed();
  expect(run()).toContain('"log_limit"');
  const bundle = join(folder, "bundle.js");
  writeFileSync(bundle, readFileSync(bundle, "utf8").replaceAll("log_limit", "log_LIMIT"));
  expect(run()).toContain('"log_LIMIT"');
});

test("another Node binary never gets the cache, though V8 would take it", () => {
  const { run, cache } = installed();
  run();
  const made = inodeOf(cache);
  const node = join(scratch(), "node");
  copyFileSync(process.execPath, node);
  run({ node, env: { ...process.env, LD_LIBRARY_PATH: join(process.execPath, "../../lib") } });
  expect(inodeOf(cache)).not.toBe(made);
});

test.each([
  ["cut short", (bytes) => bytes.subarray(0, 20)],
  ["overwritten in the middle", (bytes) => bytes.fill(0x55, 2_000, bytes.length - 2_000)],
])("a cache that is %s is replaced", (_how, damage) => {
  const { run, cache } = installed();
  const output = run();
  writeFileSync(cache, damage(readFileSync(cache)));
  const damaged = inodeOf(cache);
  expect(run()).toBe(output);
  expect(inodeOf(cache)).not.toBe(damaged);
});

test("a cache that cannot be saved, or is turned off, stops nothing", () => {
  const { folder, run } = installed();
  const output = run({ env: { ...process.env, NODE_DISABLE_COMPILE_CACHE: "1" } });
  expect(existsSync(join(folder, "cache"))).toBe(false);
  writeFileSync(join(folder, "cache"), "in the way");
  expect(run()).toBe(output);
});

test("a user who does not own the installation caches in a home of their own, and in no one else's", ({
  skip,
}) => {
  skip(process.getuid() !== 0, "needs a second user");
  const { run } = installed();
  const [own, foreign] = [scratch(), scratch()];
  spawnSync("chown", ["65534", own]);
  chmodSync(foreign, 0o777);
  for (const HOME of [own, foreign]) run({ uid: 65534, gid: 65534, env: { ...process.env, HOME } });
  expect([readdirSync(join(own, ".cache/review-report")), readdirSync(foreign)]).toEqual([
    [`schema-${process.version}`],
    [],
  ]);
});
