// Work that a release left half done under the Git folder goes on in every later one.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, PROJECT, Repo, result, scratch } from "../../support/repo.js";

const fixture = (extension) => readFileSync(join(PROJECT, `test/fixtures/format-1-unfinished.${extension}`));
const STATE = JSON.parse(fixture("json"));
const pendingHash = (kind) =>
  Object.keys(STATE)
    .find((path) => path.endsWith(`-${kind}.md`))
    .split("/")[2];

function restored(branch) {
  const repo = Repo.init();
  execFileSync("git", ["fast-import", "--quiet"], { cwd: repo.dir, input: fixture("fast-import") });
  repo.git("switch", "-q", "-f", branch);
  for (const [path, text] of Object.entries(STATE)) repo.put({ [`.git/review-report/${path}`]: text });
  return repo;
}

/** Runs a command, and tells which of the fixture's reviewers it started. */
async function asking(repo, ...args) {
  const ASKED = join(scratch(), "asked");
  writeFileSync(ASKED, "");
  const { json } = await cli(repo.dir, [...args, "--json"], { env: { ASKED } });
  return { json, asked: readFileSync(ASKED, "utf8").split("\n").filter(Boolean) };
}

test("a pending report is retained with the bytes that were saved", async () => {
  const repo = restored("pending");
  expect((await repo.status("--goal", "pending")).state).toBe("report_retention_pending");
  expect((await repo.run("resume", "--goal", "pending")).json).toMatchObject({
    state: "review_routed",
    report_sha256: pendingHash("review-report"),
  });
});

test("an open run keeps its snapshot, its bounds and its validation", async () => {
  const repo = restored("open");
  const { state, snapshot_hash } = await repo.status("--goal", "open");
  expect(state).toBe("review_running");
  const { report_path } = await repo.retain(result([], { snapshot_hash }), "--goal", "open");
  expect(repo.record(report_path).authority).toMatchObject({
    snapshot_hash,
    accepted_bounds_identity: "only-the-limit",
    validation: [{ command: "true", outcome: "passed" }],
  });
});

test("reviewers that have answered are not asked again", async () => {
  const { json, asked } = await asking(restored("answered"), "run", "--goal", "answered");
  expect([asked, json.finding_ids]).toEqual([["spec", "verifier"], ["six"]]);
});

test("critics that have answered the same question are not asked again", async () => {
  const repo = restored("main");
  // Critics' answers are kept under a hash of where the contract lies.
  const folderFor = (root) =>
    repo.path(
      `.git/review-report/answers/${createHash("sha256").update(`${root}/.manifest/contracts/SC-005.md`).digest("hex")}`,
    );
  renameSync(folderFor("/tmp/repository"), folderFor(repo.dir));
  const { json, asked } = await asking(repo, "contract", "verify", "SC-005");
  expect([asked, json.findings.map(({ id }) => id)]).toEqual([["regression"], ["EC-001"]]);
});
