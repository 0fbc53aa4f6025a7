import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import {
  approveTarget,
  checkChange,
  getStatus,
  validateTarget,
  writeReview,
} from "../../../dist/library/index.js";
import { DECISION, finding, problemPaths, Repo, result, signWithNewKey } from "../../support/repo.js";
import { builtOnce } from "../../support/stages.js";

const FILE = "src/limit.js";
const BLOCKED = result([finding({ id: "one" }), finding({ id: "two", impact: "Another." })]);
const write = (repo, document, options = {}) =>
  writeReview({ cwd: repo.dir, goal: "g", result: document, ...options });
const stateOf = async (repo, goal = "g") => (await getStatus({ cwd: repo.dir, goal })).state;

/** The status of each file that is not ignored. */
async function statuses(repo, options = {}) {
  const { ok, files } = await checkChange({ cwd: repo.dir, ...options });
  return {
    ok,
    ...Object.fromEntries(
      files.filter(({ status }) => status !== "ignored").map(({ path, status }) => [path, status]),
    ),
  };
}

/** A hundred lines, with some replaced. */
const lines = (edits = {}) =>
  Array.from({ length: 100 }, (_, index) => `${edits[index + 1] ?? `line ${index + 1}`}\n`).join("");

/** Line 95 is reviewed on `feature`, and then `main` edits line 5. */
const reviewedWhileMainMoves = builtOnce(async () => {
  const repo = Repo.withChange({ files: { "long.txt": lines() } });
  repo.commit({ "long.txt": lines({ 95: "ours" }) });
  await write(repo, result());
  repo.git("switch", "-q", "main");
  repo.commit({ "long.txt": lines({ 5: "theirs" }) });
  repo.git("switch", "-q", "feature");
  return repo;
});

function squashInto(repo, target, branch) {
  repo.git("switch", "-q", target);
  repo.git("merge", "-q", "--squash", branch);
  repo.commit({}, `Squash ${branch}`);
  repo.git("branch", "-q", "-D", branch);
}

describe("content decides, not commits", () => {
  const CARRIED = { ok: true, "long.txt": "carried", [FILE]: "reviewed" };

  test.each([
    ["a rebase", ["rebase", "-q", "main"]],
    ["an update from main", ["merge", "-q", "--no-edit", "main"]],
  ])(
    "a file that main has since edited is carried through %s, which costs no review",
    async (_name, command) => {
      const repo = await reviewedWhileMainMoves();
      repo.git(...command);
      expect([await statuses(repo), await stateOf(repo)]).toEqual([CARRIED, "review_routed"]);
      for (const edits of [
        { 95: "ours" },
        { 5: "theirs", 50: "line 50\nsmuggled", 95: "ours" },
        { 5: "theirs, changed", 95: "ours" },
      ]) {
        repo.commit({ "long.txt": lines(edits) });
        expect([await statuses(repo), await stateOf(repo)]).toEqual([
          { ...CARRIED, ok: false, "long.txt": "changed_since_review" },
          "review_due",
        ]);
      }
    },
  );

  test("it is carried in a fresh clone after a squash, where the reviewed blob is gone", async () => {
    const repo = await reviewedWhileMainMoves();
    const reviewedBlob = repo.head("HEAD:long.txt");
    squashInto(repo, "main", "feature");
    repo.git("reflog", "expire", "--expire=now", "--all");
    repo.git("gc", "-q", "--prune=now");
    for (const place of [repo, repo.clone(), repo.clone("--bare")]) {
      expect(() => place.git("cat-file", "-e", reviewedBlob)).toThrow();
      expect(await statuses(place, { base: "HEAD^" })).toEqual(CARRIED);
      expect((await place.run("verify", repo.reports()[0])).code).toBe(0);
    }
  });

  test("stacked branches chain, also when the lower one is deleted, and a blocked link blocks", async () => {
    for (const [lower, expected] of [
      [result(), { ok: true, [FILE]: "reviewed", "upper.js": "reviewed" }],
      [BLOCKED, { ok: false, [FILE]: "blocked", "upper.js": "reviewed" }],
    ]) {
      const repo = Repo.withChange();
      await write(repo, lower, { goal: "lower" });
      repo.git("switch", "-q", "-c", "upper");
      repo.commit({ [FILE]: "upper\n", "upper.js": "x" });
      await write(repo, result(), { base: "feature", supersedes: lower === BLOCKED ? ["lower"] : [] });
      repo.git("branch", "-q", "-D", "feature");
      expect([await statuses(repo), await stateOf(repo)]).toEqual([expected, "review_routed"]);
    }
  });

  test("a ledger branch is evidence in a clone that has no anchors, and a standalone report is none", async () => {
    const repo = Repo.withChange({ settings: { ref: "ledger" } });
    await writeReview({ cwd: repo.dir, files: [FILE], result: result() });
    expect(await statuses(repo)).toEqual({ ok: false, [FILE]: "unreviewed" });
    await write(repo, result());
    expect(await statuses(repo.clone(), { base: "origin/main" })).toEqual({ ok: true, [FILE]: "reviewed" });
  });
});

describe("check fails", () => {
  const passing = builtOnce(async () => {
    const repo = Repo.withChange({ settings: { unreviewed_ok: ["docs/", "*.json"] } });
    repo.put({ "HANDOFF.md": "# Handoff\n" });
    await write(repo, result(), { handoff: "HANDOFF.md" });
    repo.commit();
    expect(await statuses(repo)).toEqual({ ok: true, [FILE]: "reviewed" });
    return repo;
  });

  test.each([
    [
      "a one-character edit",
      (repo) => repo.put({ [FILE]: "export const tries = 7;\n" }),
      { [FILE]: "changed_since_review" },
    ],
    ["a new file", (repo) => repo.put({ "new.js": "x" }), { "new.js": "unreviewed" }],
    ["a mode change", (repo) => chmodSync(repo.path(FILE), 0o755), { [FILE]: "changed_since_review" }],
    [
      "a file hidden in reports/",
      (repo) => repo.put({ "reports/payload.js": "x" }),
      { "reports/payload.js": "unreviewed" },
    ],
    [
      "a file disguised as a record",
      (repo) => repo.put({ "reports/x-0123456789ab-20260101T000000Z-0123456789ab-review-report.md": "x" }),
      { "reports/x-0123456789ab-20260101T000000Z-0123456789ab-review-report.md": "unreviewed" },
    ],
    [
      "a change that adds itself to unreviewed_ok",
      (repo) =>
        repo.put({
          "new.js": "x",
          "docs/a.md": "x",
          ".review-report.json": '{"unreviewed_ok":["**"],"base":"HEAD"}',
        }),
      { "new.js": "unreviewed", ".review-report.json": "unreviewed" },
    ],
  ])("for %s", async (_name, change, expected) => {
    const repo = await passing();
    change(repo);
    repo.commit();
    expect(await statuses(repo)).toEqual({ ok: false, [FILE]: "reviewed", ...expected });
  });

  test("for a blocked review followed by a clean one of other files, or under another goal", async () => {
    const repo = Repo.withChange();
    const { report_path, finding_ids } = await write(repo, BLOCKED);
    repo.commit({ "other.js": "x" });
    await write(repo, result(), { scope: ["other.js"] });
    const expected = { ok: false, [FILE]: "blocked", "other.js": "reviewed" };
    expect(await statuses(repo)).toEqual(expected);
    expect((await repo.runText("check")).stdout).toContain(
      "Fix the blockers first.\nNext: review-report freeze --goal g\n",
    );
    const resolved = finding_ids.map((id) => ({ id, note: "It is gone." }));
    await write(repo, result([], { resolved }), { goal: "again", supersedes: ["g"] });
    expect(await statuses(repo)).toEqual(expected);
    repo.commit({ [report_path]: null });
    expect(await statuses(repo)).toEqual(expected);
  });

  test("for a report or an override that no allowed key signed", async () => {
    const keys = Repo.init();
    const repo = Repo.withChange({
      settings: { allowed_signers: "signers" },
      files: { signers: signWithNewKey(keys) },
    });
    const sign = () =>
      ["gpg.format", "user.signingkey", "commit.gpgsign"].map((key) =>
        repo.git("config", key, keys.git("config", key)),
      );
    await write(repo, result(), { goal: "hand-made" });
    repo.commit({ signers: repo.read("signers") + signWithNewKey(repo) });
    await write(repo, result(), { goal: "stranger" });
    expect(await statuses(repo)).toEqual({ ok: false, [FILE]: "untrusted", signers: "untrusted" });

    sign();
    const blocked = await write(repo, BLOCKED, { reviewer: "a model" });
    repo.git("config", "commit.gpgsign", "false");
    await repo.run("override", blocked.report_path, "--withdraw", ...DECISION);
    expect(await statuses(repo)).toEqual({ ok: false, [FILE]: "blocked", signers: "blocked" });

    sign();
    repo.commit({ [FILE]: "fixed\n" });
    await write(repo, result(), { reviewer: "a model" });
    const { code, stdout } = await repo.clone().runText("check", "--base", "origin/main");
    expect([code, stdout]).toEqual([
      0,
      expect.stringContaining("by a model, signed by test@example.invalid"),
    ]);
  });
});

describe("decisions", () => {
  test("an approval covers a follow-up, uses no review, and is recorded once", async () => {
    const repo = Repo.withChange();
    await write(repo, BLOCKED);
    repo.commit({ [FILE]: "fixed\n" });
    expect(problemPaths(await repo.run("approve", "--goal", "g"))).toEqual(["--owner", "--rationale"]);
    const approval = { cwd: repo.dir, goal: "g", owner: "Tech lead", rationale: "One line." };
    const first = await approveTarget(approval);
    expect(await approveTarget(approval)).toEqual({ ...first, reused: true });
    expect(await statuses(repo, { strict: true })).toEqual({ ok: true, [FILE]: "approved" });
    expect(await getStatus(approval)).toMatchObject({
      review_count: 1,
      approved: true,
      open_findings: [],
      next: "review-report check",
    });
  });

  test("every command gives the same verdict on an override, and it grants no fourth review", async () => {
    const repo = Repo.withChange();
    await repo.exhaust("other");
    repo.git("switch", "-q", "-c", "second", "main");
    repo.commit({ [FILE]: "second\n" });
    const report = await write(repo, BLOCKED);
    const verdicts = async () => {
      const [list, show, status, again, check] = await Promise.all([
        repo.run("list", "--goal", "g", "--gate", "five-lens"),
        repo.run("show", report.report_path),
        repo.run("status", "--goal", "g"),
        repo.write(BLOCKED, "--goal", "g"),
        repo.run("check"),
      ]);
      return [
        ...[list.json.records[0], show.json, status.json, again.json].map(
          ({ verdict, passes }) => `${verdict} ${passes}`,
        ),
        `blocked ${check.json.ok}`,
      ];
    };
    expect(problemPaths(await repo.run("override", report.report_path, "--finding", "three"))).toEqual([
      "--owner",
      "--rationale",
      "--finding",
      "--reverse-if",
    ]);
    await repo.run("override", report.report_path, "--finding", "one", ...DECISION);
    expect(await verdicts()).toEqual(Array(5).fill("blocked false"));
    await repo.run("override", report.report_sha256.slice(0, 10), ...DECISION);
    expect(await verdicts()).toEqual(Array(5).fill("blocked true"));
    expect(await statuses(repo, { strict: true })).toEqual({ ok: false, [FILE]: "overridden" });
    expect((await repo.run("override", report.report_path, ...DECISION)).json.reused).toBe(true);

    repo.git("switch", "-q", "feature");
    await repo.run("override", repo.reports().sort().at(-1), ...DECISION);
    repo.commit({ [FILE]: "fourth\n" });
    expect((await repo.write(result(), "--goal", "other")).code).toBe(3);
  });

  test("a closeout counts only with a command that the base allows", async () => {
    const repo = Repo.withChange({ settings: { validation_commands: ["git --version"] } });
    await repo.exhaust();
    const target = { cwd: repo.dir, goal: "g" };
    repo.commit({ [FILE]: "fixed\n" });
    expect((await validateTarget({ ...target, command: ["false"] })).state).toBe("focused_validation");
    expect((await validateTarget({ ...target, command: ["true"] })).state).toBe("focused_validation");
    repo.put({ ".review-report.json": "{}" });
    const isolated = await validateTarget({ ...target, command: ["true"], isolated: true });
    expect(isolated.state).toBe("focused_validation");
    expect(await statuses(repo)).toEqual({ ok: false, [FILE]: "changed_since_review" });
    repo.git("checkout", "--", ".review-report.json");
    expect((await validateTarget({ ...target, command: ["git", "--version"] })).focused).toBe(true);
    expect(await statuses(repo)).toEqual({ ok: true, [FILE]: "validated" });
    expect((await statuses(repo, { strict: true })).ok).toBe(false);
  });
});

test("--each gives a row for each first-parent commit of a period, also as CSV", async () => {
  const repo = Repo.withChange();
  const landOn = (date, ...command) =>
    execFileSync("git", command, {
      cwd: repo.dir,
      env: { ...process.env, GIT_COMMITTER_DATE: `${date}T12:00:00Z` },
    });
  const blocked = await write(repo, BLOCKED, { reviewer: "=cmd()" });
  await repo.run("override", blocked.report_path, ...DECISION);
  repo.git("switch", "-q", "main");
  landOn("2020-07-01", "merge", "-q", "--no-ff", "-m", "Merge", "feature");
  repo.put({ "hotfix.js": "x" }).git("add", "-A");
  landOn("2020-08-01", "commit", "-q", "-m", "Hotfix");
  repo.git("switch", "-q", "-c", "series");
  for (const [date, text] of Object.entries({ "2020-09-30": "draft", "2020-10-01": "final" })) {
    repo.put({ "series.js": text }).git("add", "-A");
    landOn(date, "commit", "-q", "-m", text);
  }
  await write(repo, result(), { goal: "series" });

  const period = ["check", "--each", "--since", "2020-07-01", "--until", "2020-09-30"];
  expect(await repo.run(...period)).toMatchObject({
    code: 1,
    json: {
      commits: [
        {
          subject: "Merge",
          status: "overridden",
          author: "Test <test@example.invalid>",
          reviewer: "=cmd()",
          override: "Tech lead (self-reported): The risk is known.",
          record: blocked.report_path,
        },
        { subject: "Hotfix", status: "unreviewed", reviewer: null },
        { subject: "draft", status: "reviewed" },
      ],
    },
  });
  const csv = (await repo.runText(...period, "--format", "csv")).stdout.trim().split("\r\n");
  expect([csv.length, csv[1]]).toEqual([4, expect.stringContaining("'=cmd()")]);
  const all = (await repo.run("check", "--each", "--head", "main")).json.commits;
  expect(all[0]).toMatchObject({ status: "unreviewed", reviewer: null, override: null, record: null });
  expect((await repo.clone("--depth=2").run(...period)).json.error.code).toBe("incomplete_history");
});
