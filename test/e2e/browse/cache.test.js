import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import * as rr from "../../../dist/library/index.js";
import { example } from "../../support/examples.js";
import { largeLedger } from "../../support/large-ledger.js";
import { review, toVerify } from "../../support/product-review.js";
import { cli, commandCopy, finding, preload, Repo, result } from "../../support/repo.js";

const CACHE = ".git/review-report/cache";

const cacheFiles = (repo) => readdirSync(repo.path(CACHE)).map((name) => join(repo.path(CACHE), name));
const forget = (repo) => rmSync(repo.path(CACHE), { recursive: true, force: true });

async function answers(repo, record, options) {
  const all = [];
  for (const args of [["list"], ["findings", "--state", "all"], ["stats"], ["show", record.slice(0, 12)]]) {
    const { code, stdout, stderr } = await cli(repo.dir, [...args, "--json"], options);
    expect([args, code, stderr]).toEqual([args, 0, ""]);
    all.push(stdout);
  }
  return all;
}

async function blocked() {
  const repo = await largeLedger();
  const written = await repo.retain(result([finding()]), "--goal", "g");
  return { repo, record: written.report_sha256, id: written.finding_ids[0] };
}

test("using the cache, damaging it, or being unable to write it changes no answer", async () => {
  const { repo, record } = await blocked();
  const expected = await answers(repo, record);
  const versions = () => cacheFiles(repo).map((file) => statSync(file, { bigint: true }).mtimeNs);
  const saved = versions();
  expect(saved).toHaveLength(4);
  expect(await answers(repo, record)).toEqual(expected);
  expect(versions()).toEqual(saved);

  const edit = (text) => text.replaceAll('"open"', '"fixed"').replaceAll("true", "false");
  for (const damage of [edit, (text) => text.slice(0, 20)]) {
    for (const file of cacheFiles(repo)) writeFileSync(file, damage(readFileSync(file, "latin1")), "latin1");
    expect(await answers(repo, record)).toEqual(expected);
  }

  forget(repo);
  execFileSync("chmod", ["-R", "a+rX,a-w", repo.dir]);
  onTestFinished(() => void execFileSync("chmod", ["-R", "u+w", repo.dir]));
  const home = commandCopy();
  writeFileSync(join(home, "gitconfig"), "[safe]\ndirectory = *\n");
  const reader = {
    command: join(home, "main.js"),
    env: { HOME: home, GIT_CONFIG_GLOBAL: join(home, "gitconfig"), TMPDIR: "/tmp" },
    // Permissions do not bind root.
    ...(process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {}),
  };
  expect(await answers(repo, record, reader)).toEqual(expected);
  expect(repo.has(CACHE)).toBe(false);
});

test("each change that bears on an answer is seen, and old answers are removed", async () => {
  const { repo, record, id } = await blocked();
  const changes = {
    "a decision": () => repo.run("findings", "dismiss", id, "--owner", "Lead", "--reason", "It is meant."),
    "a deleted anchor": () => repo.git("update-ref", "-d", repo.anchors()[0]),
    "an uncommitted setting": () => repo.put({ ".review-report.json": '{"blocking_severity":"low"}' }),
    "a checkout": () => repo.git("switch", "-q", "--detach", "main~300"),
  };
  await answers(repo, record);
  for (const [what, change] of Object.entries(changes)) {
    await change();
    const cached = await answers(repo, record);
    expect(cacheFiles(repo)).toHaveLength(4);
    forget(repo);
    expect([what, await answers(repo, record)]).toEqual([what, cached]);
  }
});

test("a cached list sees an override expire, and cached findings see the work tree", async () => {
  const repo = await largeLedger();
  const cwd = repo.dir;
  const granted = example("product.md", "json");
  const { report_sha256: record } = await rr.writeProductReview({ cwd, result: review(toVerify) });
  await rr.overrideRecord({ cwd: repo.put({ "override.json": granted }).dir, record, from: "override.json" });
  repo.put({ "override.json": null, "src/new.js": "export const draft = 1;\n" });
  await repo.retain(result([finding({ location: "src/new.js:1" })]), "--goal", "g", "--worktree");
  const now = async () => [
    (await rr.listRecords({ cwd })).records.find(({ sha256 }) => sha256 === record).passes,
    (await rr.listFindings({ cwd, goal: "g", state: "all" })).findings[0].place?.lines,
  ];
  await now();
  expect(await now()).toEqual([true, undefined]);

  vi.useFakeTimers({ toFake: ["Date"], now: new Date(JSON.parse(granted).expires_at) });
  onTestFinished(() => vi.useRealTimers());
  repo.put({ "src/new.js": null });
  expect(await now()).toEqual([false, "gone"]);
});

test("an answer is not kept while a record's object is damaged", async () => {
  const { repo, record } = await blocked();
  const expected = await answers(repo, record);
  const blob = repo.git("rev-parse", `HEAD:${JSON.parse(expected[3]).path}`);
  const file = repo.path(`.git/objects/${blob.slice(0, 2)}/${blob.slice(2)}`);
  const replace = (bytes) => {
    rmSync(file);
    writeFileSync(file, bytes);
  };
  const whole = readFileSync(file);
  forget(repo);
  replace("damaged");
  const damaged = await Promise.all(["list", "stats"].map((command) => cli(repo.dir, [command, "--json"])));
  expect(damaged.map(({ code, stdout }) => [code, expected.includes(stdout)])).toEqual([
    [0, false],
    [0, false],
  ]);
  replace(whole);
  expect(await answers(repo, record)).toEqual(expected);
});

test("nothing that passes or fails reads the cache", async () => {
  const { repo, record } = await blocked();
  await answers(repo, record);
  const readers = [];
  const commands = ["list", "audit", `verify ${record}`, "check", "check --each", "coverage", "status"];
  for (const command of commands) {
    const { code, stderr } = await cli(repo.dir, command.split(" "), {
      env: preload("note-cache-reads.cjs"),
    });
    expect(code).toBeLessThan(2);
    if (stderr.includes("read the cache")) readers.push(command);
  }
  expect(readers).toEqual(["list"]);
});

test("a small ledger is not cached", async () => {
  const repo = Repo.withChange();
  await answers(repo, (await repo.retain(result([finding()]), "--goal", "g")).report_sha256);
  expect(repo.has(CACHE)).toBe(false);
});
