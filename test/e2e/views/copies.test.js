// What a later record repeats of a withdrawn one is not given out.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DECISION, finding, PROJECT, Repo, result, scratch } from "../../support/repo.js";

/** Reports of version 0.1.0, whose warnings quote an earlier review's finding. */
function storedCopies(branch) {
  const repo = Repo.init();
  const input = readFileSync(join(PROJECT, "test/fixtures/copied-findings.fast-import"));
  execFileSync("git", ["fast-import", "--quiet"], { cwd: repo.dir, input });
  repo.git("switch", "-q", "-f", branch);
  return repo;
}

const recordsOf = async (repo, goal) => (await repo.run("show", "--goal", goal)).json.records;
const withdraw = async (repo, record) => (await repo.run("override", record, "--withdraw", ...DECISION)).json;

/** The names of the outputs that match. */
async function givingOut(repo, pattern, record, more = {}) {
  const out = scratch();
  const built = await repo.run("site", "--out", out);
  expect(built.code, built.stderr).toBe(0);
  const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const texts = {
    site: files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8")).join(),
  };
  const commands = {
    jsonl: ["export", "--format", "jsonl"],
    "in-toto": ["export", "--format", "in-toto"],
    "one record": ["export", "--format", "jsonl", "--record", record],
    show: ["show", record],
    "show --json": ["show", record, "--json"],
    ...more,
  };
  for (const [name, args] of Object.entries(commands)) {
    const { stdout, stderr } = await repo.runText(...args);
    expect(stdout, `${name}: ${stderr}`).not.toBe("");
    texts[name] = stdout + stderr;
  }
  return Object.keys(texts).filter((name) => pattern.test(texts[name]));
}

const EVERYWHERE = ["site", "jsonl", "in-toto", "one record", "show", "show --json"];

test.each([
  ["same-goal", "one", "one", /Tr0ub4dor|swordfish/],
  ["takeover", "old", "new", /Xyzzy42|opensesame/],
])(
  "on %s, a stored warning is withheld once its source is withdrawn, and after a purge",
  async (branch, first, second, secret) => {
    const repo = storedCopies(branch);
    const [source] = await recordsOf(repo, first);
    const { sha256: later } = (await recordsOf(repo, second)).at(-1);
    const envelope = { envelope: ["resume", "--goal", second, "--json"] };
    const warning = new RegExp(`The blocking finding \\S*(?:${secret.source})`);
    expect(await givingOut(repo, warning, later, envelope)).toEqual([...EVERYWHERE, "envelope"]);

    await withdraw(repo, source.sha256);
    expect(await givingOut(repo, secret, later, envelope)).toEqual([]);
    expect((await repo.runText("show", later)).stdout).toContain("A warning is withheld");

    repo.git("update-ref", "-d", (await repo.run("show", source.sha256)).json.refs.at(-1));
    repo.commit({ [source.path]: null });
    expect(await givingOut(repo, secret, later, envelope)).toEqual([]);
  },
);

test("what another goal's review says of a withdrawn finding is withheld", async () => {
  const repo = Repo.withChange();
  const debt = finding({ id: "leak-swordfish", return_route: "debt_follow_up" });
  const source = await repo.retain(result([debt]), "--goal", "debt");
  repo.git("branch", "-f", "main");
  repo.commit({ "src/limit.js": "export const tries = 5;\n" });
  const resolved = [{ id: debt.id, note: "Tr0ub4dor is gone." }];
  const { report_sha256: later } = await repo.retain(result([], { resolved }), "--goal", "mend");
  expect(await givingOut(repo, /Tr0ub4dor/, later)).toEqual(EVERYWHERE);
  await withdraw(repo, source.report_sha256);
  expect(await givingOut(repo, /Tr0ub4dor|swordfish/, later)).toEqual([]);
});

test("a closeout does not name a withdrawn finding", async () => {
  const repo = Repo.withChange({ settings: { validation_commands: ["true"] } });
  let source;
  for (const id of ["a", "b", "leak-swordfish"]) {
    repo.commit({ "src/limit.js": `export const tries = "${id.length}${id[0]}";\n` });
    const resolved = { b: ["a"], "leak-swordfish": ["b"] }[id]?.map((one) => ({ id: one, note: "Mended." }));
    source = await repo.retain(result([finding({ id })], { resolved }), "--goal", "g");
  }
  repo.commit({ "src/limit.js": "export const tries = 5;\n" });
  const closeout = await repo.run("validate", "--fixed", "leak-swordfish=src/limit.js", "--", "true");
  expect(await givingOut(repo, /swordfish/, closeout.json.report_sha256)).toEqual(EVERYWHERE);
  await withdraw(repo, source.report_sha256);
  expect(await givingOut(repo, /swordfish/, closeout.json.report_sha256)).toEqual([]);
});

test.each(["is on another branch", "was deleted"])("an export honours a withdrawal that %s", async (fate) => {
  const repo = Repo.withChange();
  const source = await repo.retain(result([finding({ impact: "Tr0ub4dor." })]), "--goal", "g");
  if (fate !== "was deleted") repo.git("switch", "-q", "-c", "other");
  const { report_path: path } = await withdraw(repo, source.report_sha256);
  if (fate === "was deleted") repo.commit({ [path]: null });
  const clone = repo.clone("-b", "feature");
  for (const flags of [[], ["--record", source.report_sha256]]) {
    const { stdout } = await clone.runText("export", "--format", "jsonl", ...flags);
    expect([stdout.includes("withdrawn"), stdout.includes("Tr0ub4dor")]).toEqual([true, false]);
  }
});
