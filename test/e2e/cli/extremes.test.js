import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DECISION, finding, Repo, result, scratch, spawnCli } from "../../support/repo.js";

const GOAL = ["--goal", "g"];

test("the gate asks for a review of a file that a ! names", async () => {
  const repo = Repo.withChange({ settings: { unreviewed_ok: ["*.js", "!src/limit.js"] } });
  repo.commit({ "other.js": "x" });
  expect((await repo.run("check")).json.files.map(({ status }) => status)).toEqual(["ignored", "unreviewed"]);
});

test("a commit dated beyond any calendar is checked, with a warning, and can be reviewed", async () => {
  const repo = Repo.withChange({ settings: { ref: "ledger" } });
  const date = "@99999999999999 +0000";
  execFileSync("git", ["commit", "-q", "--amend", "--no-edit", "--date", date], {
    cwd: repo.dir,
    env: { ...process.env, GIT_COMMITTER_DATE: date },
  });
  await repo.retain(result(), ...GOAL);
  expect((await repo.run("check", "--each", "--base", "main")).json).toMatchObject({
    commits: [{ date: "9999-12-31T23:59:59Z", status: "reviewed" }],
    warnings: [expect.stringContaining("after the year 9999")],
  });
});

test("a 9.9 MiB text of nothing but markup is written, shown and published within a 512 MiB heap", async () => {
  const repo = Repo.withChange();
  const input = JSON.stringify(result([finding({ impact: "<".repeat(9.9 * 2 ** 20) })]));
  const run = (...args) =>
    spawnCli(repo.dir, args, { input, env: { NODE_OPTIONS: "--max-old-space-size=512" } });
  expect((await run("write", "-", ...GOAL)).code).toBe(0);
  expect((await run("show", repo.reports()[0])).code).toBe(0);
  expect((await run("site", "--out", join(scratch(), "site"))).code).toBe(0);
});

test("a record of a later release's kind is too new, and no sign of tampering", async () => {
  const repo = Repo.withChange();
  const { report_path } = await repo.retain(result(), ...GOAL);
  const path = report_path.replace("-review-report.md", "-security-report.md");
  const text = repo.record(report_path).text.replaceAll("review report", "security report");
  const commit = repo.commit({ [path]: text });
  const git = (...args) =>
    execFileSync("git", args, {
      cwd: repo.dir,
      env: { ...process.env, GIT_INDEX_FILE: repo.path(".git/lone") },
    })
      .toString()
      .trim();
  git("add", path);
  const anchor = git(
    "commit-tree",
    git("write-tree"),
    "-m",
    `review-report: anchor\n\nReport-Commit: ${commit}`,
  );
  repo.git("update-ref", repo.anchors()[0].replace(/1$/, "0123456789ab"), anchor);

  expect((await repo.run("audit")).json.problems).toMatchObject([{ code: "record_too_new", path }]);
  expect((await repo.run("verify", path)).json.problems).toMatchObject([{ code: "record_too_new" }]);
  expect((await repo.status(...GOAL)).error).toMatchObject({ code: "record_too_new", problems: [{ path }] });
  for (const flags of [[], ["--each"]])
    expect((await repo.run("check", ...flags)).json).toMatchObject({
      ok: false,
      warnings: [expect.stringContaining("needs a newer review-report")],
    });
  expect((await repo.run("site", "--out", join(scratch(), "site"))).code).toBe(0);
  expect((await repo.run("list")).json.records.map(({ kind }) => kind).sort()).toEqual([
    "review-report",
    "security-report",
  ]);
  expect((await repo.run("override", path, "--withdraw", ...DECISION)).code).toBe(0);
  expect((await repo.status(...GOAL)).state).toBe("review_routed");
});
