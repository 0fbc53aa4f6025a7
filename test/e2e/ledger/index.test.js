import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import * as rr from "../../../dist/library/index.js";
import { example } from "../../support/examples.js";
import { largeLedger } from "../../support/large-ledger.js";
import { review, toVerify } from "../../support/product-review.js";
import { cli, commandCopy, finding, preload, result, scenario, spawnCli } from "../../support/repo.js";

const INDEX = ".git/review-report/index";

const indexFiles = (repo) => readdirSync(repo.path(INDEX)).map((name) => join(repo.path(INDEX), name));
const forget = (repo) => rmSync(repo.path(INDEX), { recursive: true, force: true });

async function answers(repo, record, options) {
  const all = [];
  const showing = [["list"], ["findings", "--state", "all"], ["stats"], ["show", record.slice(0, 12)]];
  const judging = [
    ["check"],
    ["status", "--goal", "g"],
    ["check", "--each", "--base", "HEAD~9"],
    ["coverage", "src/limit.js"],
  ];
  for (const args of [...showing, ...judging]) {
    const { code, stdout, stderr } = await (options ? spawnCli : cli)(repo.dir, [...args, "--json"], options);
    expect([args, code < 3, stderr]).toEqual([args, true, ""]);
    all.push(stdout);
  }
  return all;
}

const blocked = scenario(async () => {
  const repo = await largeLedger();
  const written = await repo.retain(result([finding()]), "--goal", "g");
  return { repo, record: written.report_sha256, id: written.finding_ids[0] };
});

test("using the index, damaging it, or being unable to write it changes no answer", async () => {
  const { repo, record } = await blocked();
  const expected = await answers(repo, record);
  const versions = () => indexFiles(repo).map((file) => statSync(file, { bigint: true }).mtimeNs);
  const saved = versions();
  expect(saved).toHaveLength(4);
  expect(await answers(repo, record)).toEqual(expected);
  expect(versions()).toEqual(saved);

  const edit = (text) =>
    text.replaceAll('"blocker"', "null").replaceAll('"implementation"', '"debt_follow_up"');
  for (const damage of [edit, (text) => text.slice(0, -20)]) {
    for (const file of indexFiles(repo)) writeFileSync(file, damage(readFileSync(file, "latin1")), "latin1");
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
  expect(repo.has(INDEX)).toBe(false);
});

test("each change that bears on an answer is seen, and only adds to the index", async () => {
  const { repo, record, id } = await blocked();
  const changes = {
    "a decision": () => repo.run("findings", "dismiss", id, "--owner", "Lead", "--reason", "It is meant."),
    "a deleted anchor": () => repo.git("update-ref", "-d", repo.anchors()[0]),
    "an uncommitted setting": () => repo.put({ ".review-report.json": '{"blocking_severity":"low"}' }),
    "an edited record": () => repo.commit({ [repo.reports()[0]]: `${repo.read(repo.reports()[0])}\n` }),
    "that commit's undoing": () => repo.git("reset", "-q", "--hard", "HEAD^"),
    "a checkout": () => repo.git("switch", "-q", "--detach", "main~300"),
  };
  await answers(repo, record);
  for (const [what, change] of Object.entries(changes)) {
    const before = indexFiles(repo).map((file) => readFileSync(file, "utf8"));
    await change();
    const cached = await answers(repo, record);
    const added = indexFiles(repo).map((file, at) => readFileSync(file, "utf8").replace(before[at], ""));
    expect(added.join("").length, what).toBeLessThan(10_000);
    forget(repo);
    expect([what, await answers(repo, record)]).toEqual([what, cached]);
  }
});

test("with the index in use, list sees an override expire, and findings sees the work tree", async () => {
  const repo = await largeLedger();
  const cwd = repo.dir;
  const granted = example("kinds/product.md", "json");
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

test("nothing is kept of a record while its object is damaged", async () => {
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

test("audit and verify never read the index", async () => {
  const { repo, record } = await blocked();
  await answers(repo, record);
  const readers = [];
  for (const command of ["list", "audit", `verify ${record}`, `verify ${repo.reports().at(-1)}`, "check"]) {
    const { code, stderr } = await spawnCli(repo.dir, command.split(" "), {
      env: preload("note-index-reads.cjs"),
    });
    expect(code).toBeLessThan(2);
    if (stderr.includes("read the index")) readers.push(command);
  }
  expect(readers).toEqual(["list", "check"]);
});
