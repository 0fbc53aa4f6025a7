// What release 0.1.0 stored opens whole, and means what that release said of it.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as library from "../../../dist/library/index.js";
import { cli, PROJECT, Repo, result, scratch } from "../../support/repo.js";

const fixture = (name) => join(PROJECT, "test/fixtures/release-0.1.0", name);
const [SAID, FILES] = ["said", "ledger.files"].map((name) =>
  JSON.parse(readFileSync(fixture(`${name}.json`), "utf8")),
);

function restored(name, branch) {
  const repo = Repo.init();
  repo.git("fetch", "-q", "--update-head-ok", fixture(`${name}.bundle`), "refs/*:refs/*");
  repo.git("switch", "-q", "-f", branch);
  return repo;
}

/** With the handoff, and what lay under the Git folder. */
const unfinished = (branch) => restored("ledger", branch).put(FILES);

const sorted = (rows) => rows.map((row) => row.filter(Boolean).join(" ")).sort();
// That release let a critical finding wait as debt. Work that is yet to be merged is judged by today's rule.
const verdicts = ({ records }) =>
  sorted(
    records.map(({ kind, subject, sha256, verdict }) => [
      kind,
      subject,
      sha256,
      subject !== "critical-debt-unmerged" && verdict,
    ]),
  );
const states = ({ findings }) => sorted(findings.map(({ goal, id, state }) => [goal, id, state]));

test.each([
  ["ledger", "main"],
  ["settings", "feature"],
])("every record of %s.bundle keeps its verdict, and every finding its state", async (name, branch) => {
  const repo = restored(name, branch);
  const [cwd, said] = [repo.dir, SAID[name]];
  expect(verdicts(await library.listRecords({ cwd }))).toEqual(verdicts(said));
  expect(states(await library.listFindings({ cwd, state: "all" }))).toEqual(states(said));
  expect(repo.anchors()).toHaveLength(said.records.length);
  const { ok, records, problems } = said.audit;
  for (const reader of ["git", "isomorphic"])
    expect(await library.auditLedger({ cwd, reader })).toMatchObject({ ok, records, problems });
  expect(await library.buildSite({ cwd, out: join(scratch(), "site") })).toMatchObject({ audit_ok: true });
  for (const format of ["sarif", "in-toto", "csv", "jsonl"])
    expect((await repo.runText("export", "--format", format)).stdout).toContain(said.findings[0].id);
});

test("a release that was proven stays proven, also in a clone that has no anchors", async () => {
  const repo = restored("ledger", "main");
  const [{ since, at, ok, covered }] = SAID.ledger.coverage;
  for (const { dir: cwd } of [repo, repo.clone()]) {
    const coverage = await library.getCoverage({ cwd, since, at });
    const changed = coverage.files.filter(({ status }) => status !== "unchanged" && status !== "ignored");
    expect([coverage.ok, changed.map(({ path }) => path)]).toEqual([ok, covered]);
  }
});

test("a report of `run` keeps who answered, the candidates and what was not shown", async () => {
  const repo = restored("ledger", "main");
  const path = repo.reports().find((one) => one.includes("/not-shown-"));
  const { annex } = library.decodeRecord(path, readFileSync(repo.path(path))).record;
  expect(annex).toEqual(repo.record(path).annex);
  expect([annex.answered_by.length, annex.candidates.length, annex.not_shown]).toEqual([
    7,
    2,
    [
      { path: "assets/logo.png", reason: "binary" },
      { path: "src/large.js", reason: "size" },
    ],
  ]);
});

test("what a stored report's reviewers were not shown is unseen, whatever the reason", async () => {
  const [{ since, at }] = SAID.ledger.coverage;
  const { files } = await library.getCoverage({ cwd: restored("ledger", "main").dir, since, at });
  expect(files.filter(({ unseen }) => unseen).map(({ path }) => path)).toEqual([
    "assets/logo.png",
    "src/large.js",
  ]);
});

test("a critical finding that a stored report left as debt blocks a change that is yet to be merged", async () => {
  const { code, json } = await restored("ledger", "critical-debt-unmerged").run("check");
  expect([code, json.ok, json.next]).toEqual([1, false, expect.any(String)]);
  expect(json.files).toContainEqual(expect.objectContaining({ status: "blocked" }));
});

test("a blocker that silence closed in a stored report is shown as dropped wherever that verdict is", async () => {
  const repo = restored("ledger", "main");
  const out = join(scratch(), "site");
  await repo.run("site", "--out", out);
  const pages = readdirSync(out, { recursive: true }).filter((path) => path.endsWith(".html"));
  expect(pages.filter((path) => new Repo(out).read(path).match(/dropped(?!-by)/)).length).toBeGreaterThan(1);
  const { findings } = await library.listFindings({ cwd: repo.dir, state: "dropped" });
  for (const args of [
    ["status", "--goal", "dropped-by-silence", "--base", "v1"],
    ["check", "--base", "v1"],
    ["list"],
    ["show", findings[0].closed_by],
    ["check", "--each", "--base", "v1"],
    ["export", "--format", "jsonl"],
  ])
    expect((await repo.runText(...args)).stdout, args.join(" ")).toMatch(/"dropped"|no longer a blocker/);
});

test("a handoff still names its goal and its state", async () => {
  const repo = unfinished("handed-off");
  const base = repo.git("merge-base", "main", "handed-off");
  const { json } = await repo.run("status", "--handoff", "HANDOFF.md", "--base", base);
  expect(json).toMatchObject({ goal: "closeout-fixed", state: "clean_handoff", review_count: 3 });
});

test("a pending report is retained with the bytes that were saved", async () => {
  const saved = Object.keys(FILES).find((path) => /\/pending\/.*\.md$/.test(path));
  const repo = unfinished("pending");
  const { json } = await repo.run("resume", "--goal", "pending");
  expect(repo.read(json.report_path)).toBe(FILES[saved]);
});

test("an open run keeps its snapshot, its bounds and its validation", async () => {
  const repo = unfinished("open");
  const { state, snapshot_hash } = await repo.status("--goal", "open");
  expect(state).toBe("review_running");
  const { report_path } = await repo.retain(result([], { snapshot_hash }), "--goal", "open");
  expect(repo.record(report_path).authority).toMatchObject({
    accepted_bounds_identity: "only-the-limit",
    validation: [{ command: "true", outcome: "passed" }],
  });
});

test("reviewers that have answered are not asked again", async () => {
  const ASKED = join(scratch(), "asked");
  writeFileSync(ASKED, "");
  const { dir } = unfinished("answered");
  const { json } = await cli(dir, ["run", "--goal", "answered", "--json"], { env: { ASKED } });
  expect([readFileSync(ASKED, "utf8"), json.finding_ids]).toEqual(["spec\nverifier\n", ["two-counters"]]);
});

test("the condition that the release filled in for a dismissal is not shown as the person's", async () => {
  const repo = restored("ledger", "main");
  const [{ closed_by, record }] = (await library.listFindings({ cwd: repo.dir, state: "false_positive" }))
    .findings;
  expect(repo.read(closed_by)).toContain("The finding turns out to be true.");
  for (const path of [closed_by, record])
    expect((await repo.runText("show", path)).stdout).toMatch(/^(?!.*turns out).*Verdict/s);
});
