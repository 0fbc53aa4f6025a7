import { createHash } from "node:crypto";
import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { cli, finding, problemPaths, Repo, result, withLists } from "../../support/repo.js";
import { HOSTILE, UNPRINTABLE } from "../../support/text.js";

const GOAL = ["--goal", "g"];
const BLOCKED = result([finding()]);

describe("retention", () => {
  test("one commit holds the report, the navigation and the log, and an anchor holds the report alone", async () => {
    const repo = withLists();
    const reviewed = repo.head();
    const envelope = await repo.retain(BLOCKED, ...GOAL, "--reviewer", "a model");
    const month = envelope.report_path.split("/")[1];
    expect(envelope).toMatchObject({
      state: "review_routed",
      mode: "delivery",
      report_commit: repo.head(),
      verified_ref: "refs/heads/feature",
      changed_paths: [envelope.report_path, `reports/${month}/index.md`, "reports/index.md", "wiki-log.md"],
      pushed_to: null,
      review_ordinal: 1,
      routing: { primary: "implementation", secondary_architecture_follow_up: false },
      reused: false,
      warnings: [],
    });
    expect(repo.head("HEAD^")).toBe(reviewed);
    expect(repo.git("diff", "--name-only", "HEAD^").split("\n").sort()).toEqual(
      [...envelope.changed_paths].sort(),
    );
    expect(
      repo.git("diff-index", "HEAD") + repo.git("status", "--porcelain") + repo.git("fsck", "--strict"),
    ).toBe("");

    const { text, page, annex } = repo.record(envelope.report_path);
    expect(createHash("sha256").update(text).digest("hex")).toBe(envelope.report_sha256);
    expect(annex.reviewer).toBe("a model");
    const order = [
      "**Verdict: blocked.**",
      "What to do",
      "Compare with",
      "<summary>The five questions",
      "<summary>What was reviewed",
      envelope.snapshot_hash,
    ].map((part) => page.indexOf(part));
    expect(order).toEqual(order.filter((at) => at >= 0).sort((a, b) => a - b));

    const anchor = `refs/review-report/${envelope.review_lineage_id.slice(0, 20)}/1`;
    expect(repo.anchors()).toEqual([anchor]);
    expect(repo.git("rev-list", "--count", anchor)).toBe("1");
    expect(repo.git("ls-tree", "-r", "--name-only", anchor)).toBe(envelope.report_path);
    expect(repo.git("log", "--format=%B", anchor)).toContain(
      `${envelope.report_commit}\nRetained-Ref: refs/heads/feature`,
    );
  });

  test("a repeat gives one record and the same envelope, and a different result is refused", async () => {
    const repo = Repo.withChange();
    const first = await repo.retain(BLOCKED, ...GOAL);
    const before = repo.fingerprint();
    expect(await repo.retain(BLOCKED, ...GOAL)).toEqual({ ...first, reused: true });
    expect(await repo.write(result(), ...GOAL)).toMatchObject({
      code: 7,
      json: { state: "same_run_conflict" },
    });
    expect(repo.fingerprint()).toEqual(before);
  });

  test("a repeat with a relative base is still a repeat", async () => {
    const repo = Repo.withChange();
    const first = await repo.retain(BLOCKED, ...GOAL, "--base", "HEAD~1");
    expect(await repo.retain(BLOCKED, ...GOAL, "--base", "HEAD~1")).toEqual({ ...first, reused: true });
    expect((await repo.status(...GOAL)).state).toBe("review_routed");
  });

  test("staged, partly staged and unstaged work stays as it was, in the log too", async () => {
    const repo = withLists({ files: { "a.txt": "1\n", "wiki-log.md": "# Log\n" } });
    repo.put({ "a.txt": "2\n", "new.txt": "n\n", "wiki-log.md": "# Log\nStaged note.\n" }).git("add", "-A");
    repo.put({ "a.txt": "3\n", "wiki-log.md": "# Log\nStaged note.\nUnstaged note.\n" });
    const status = repo.git("status", "--porcelain");
    const envelope = await repo.retain(BLOCKED, ...GOAL);
    expect(repo.git("status", "--porcelain")).toBe(status);
    expect([repo.git("show", "HEAD:a.txt"), repo.git("show", ":a.txt"), repo.read("a.txt")]).toEqual([
      "1",
      "2",
      "3\n",
    ]);
    const logs = [
      repo.git("show", "HEAD:wiki-log.md"),
      repo.git("show", ":wiki-log.md"),
      repo.read("wiki-log.md"),
    ];
    expect(
      logs.map((log) => [
        log.includes(envelope.report_path),
        log.includes("Staged"),
        log.includes("Unstaged"),
      ]),
    ).toEqual([
      [true, false, false],
      [true, true, false],
      [true, true, true],
    ]);
    repo.git("commit", "-m", "The user's next commit");
    expect(repo.reports()).toEqual([envelope.report_path]);
  });

  test("no commit hook runs, and a hook's environment misleads nothing", async () => {
    const repo = Repo.withChange().put({ ".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n" });
    chmodSync(repo.path(".git/hooks/pre-commit"), 0o755);
    const env = { GIT_DIR: ".git", GIT_INDEX_FILE: ".git/other-index" };
    expect(
      (await cli(repo.path("src"), ["write", "-", ...GOAL], { input: JSON.stringify(BLOCKED), env })).code,
    ).toBe(0);
    expect([repo.git("status", "--porcelain"), repo.has(".git/other-index")]).toEqual(["", false]);
  });

  test("the log keeps our newest lines and all other text", async () => {
    const repo = withLists({
      settings: { log_limit: 2 },
      files: { "wiki-log.md": "# Ours\r\n\r\n- A note by a person\r\n" },
    });
    const paths = (await repo.exhaust()).map((envelope) => envelope.report_path);
    const log = repo.read("wiki-log.md");
    expect(log.startsWith("# Ours\r\n\r\n- A note by a person\r\n")).toBe(true);
    expect(paths.map((path) => log.includes(path))).toEqual([false, true, true]);
    expect(log).not.toMatch(/[^\r]\n/);
  });

  test("hostile text in a goal, a result and a file name stays text everywhere", async () => {
    const text = `--x ${HOSTILE.join("")}`;
    const repo = withLists();
    repo.commit({ [`-${text.replaceAll("/", "").slice(0, 200)}`]: "x" });
    const hostile = result([finding({ location: text, impact: text, evidence: text, action: text })], {
      summary: text,
      reviewer: text,
    });
    const envelope = await repo.retain(hostile, `--goal=${text}`);
    expect(repo.record(envelope.report_path).authority.delivery_goal_identity).toBe(text);
    expect(repo.read("wiki-log.md").split("\n")).toHaveLength(4);
    expect(repo.git("log", "-1", "--format=%B").trim().split("\n")).toHaveLength(4);
    for (const args of [
      ["list"],
      ["show", envelope.report_path],
      ["status", `--goal=${text}`],
      ["freeze", `--goal=${text}`],
      ["list", "--json"],
    ]) {
      const { code, stdout, stderr } = await repo.runText(...args);
      expect([code, UNPRINTABLE.test(stdout + stderr)]).toEqual([0, false]);
    }
  });
});

describe("the limit", () => {
  test("a fourth review is refused everywhere, and nothing is written", async () => {
    const repo = Repo.withChange();
    const start = repo.head();
    const envelopes = await repo.exhaust();
    expect(envelopes.map((envelope) => envelope.review_ordinal)).toEqual([1, 2, 3]);
    expect(repo.record(envelopes[2].report_path).annex.previous_report_sha256).toBe(
      envelopes[1].report_sha256,
    );
    const expectRefusal = async (place) => {
      place.commit({ "src/limit.js": "export const tries = 4;\n" });
      const before = place.fingerprint();
      const refusal = await place.write(result(), ...GOAL, "--handoff", "H.md");
      expect(refusal).toMatchObject({ code: 3, json: { state: "review_budget_exhausted" } });
      expect(refusal.json.error.hint).toMatch(
        /review-report validate [^`]* -- COMMAND`.*review-report override .*review-report approve /,
      );
      expect((await place.run("freeze", ...GOAL)).code).toBe(3);
      expect(place.fingerprint()).toEqual(before);
    };
    repo.git("switch", "-q", "main");
    const clone = repo.clone("--branch", "feature");
    repo.git("switch", "-q", "feature");
    await expectRefusal(clone);
    await expectRefusal(repo);
    await expectRefusal(repo.worktree("-b", "other", "main"));
    repo.git("reset", "-q", "--hard", start);
    await expectRefusal(repo);
  });

  test("two worktrees give the same count", async () => {
    const repo = Repo.withChange();
    await repo.retain(BLOCKED, ...GOAL);
    expect((await repo.worktree("-b", "other", "main").status(...GOAL)).review_count).toBe(1);
  });

  test("--ordinal asserts the number", async () => {
    const repo = Repo.withChange();
    expect((await repo.write(BLOCKED, ...GOAL, "--ordinal", "4")).code).toBe(3);
    expect((await repo.write(BLOCKED, ...GOAL, "--ordinal", "2")).code).toBe(2);
    expect((await repo.write(BLOCKED, ...GOAL, "--ordinal", "1")).code).toBe(0);
  });

  test("a new goal cannot get round a blocked one, unless that goes on record", async () => {
    const repo = Repo.withChange();
    await repo.retain(BLOCKED, ...GOAL);
    expect(await repo.write(result(), "--goal", "again")).toMatchObject({
      code: 7,
      json: { error: { code: "goal_overlap" } },
    });
    repo.git("reset", "-q", "--hard", "HEAD^");
    expect((await repo.run("freeze", "--goal", "again")).code).toBe(7);
    repo.commit({ "other.js": "1\n" });
    expect((await repo.write(result(), "--goal", "other", "--scope", "other.js")).code).toBe(0);
    const envelope = await repo.retain(BLOCKED, "--goal", "again", "--supersedes", "g");
    expect(repo.record(envelope.report_path).annex.supersedes).toEqual(["g"]);
  });

  test("a standalone review has no limit, no delivery fields, and a branch of its own", async () => {
    const repo = Repo.withChange();
    const head = repo.head();
    for (const round of [1, 2, 3, 4]) {
      repo.put({ "docs/plan.md": `Version ${round}\n` });
      const envelope = await repo.retain(result([finding({ evidence: `Round ${round}` })]), "--file", "docs");
      expect(envelope).toMatchObject({ state: "review_complete", mode: "standalone", review_ordinal: null });
      expect(envelope.verified_ref).toBe(
        `refs/heads/review/artifact-docs-${envelope.review_lineage_id.slice(0, 12)}-${envelope.snapshot_hash.slice(0, 12)}`,
      );
      const { authority, page } = repo.record(envelope.report_path, envelope.verified_ref);
      expect(authority).toMatchObject({
        delivery_goal_identity: null,
        review_ordinal: null,
        preceding_repair_ordinal: null,
      });
      expect(page).toContain("\n# Review: ");
      expect(repo.git("rev-list", "--count", envelope.verified_ref)).toBe("1");
    }
    expect([repo.head(), repo.git("status", "--porcelain")]).toEqual([head, "?? docs/"]);
    expect((await repo.clone().run("list")).json.records).toHaveLength(4);
  });
});

describe("staleness", () => {
  test("a code change between freeze and write is stale, and uses no review", async () => {
    const repo = Repo.withChange();
    await repo.run("freeze", ...GOAL);
    expect((await repo.status(...GOAL)).state).toBe("review_running");
    repo.commit({ "src/limit.js": "changed\n" });
    expect(await repo.write(BLOCKED, ...GOAL)).toMatchObject({ code: 4, json: { state: "review_due" } });
    expect(await repo.status(...GOAL)).toMatchObject({ state: "review_due", review_count: 0 });
    await repo.run("freeze", ...GOAL);
    expect((await repo.retain(BLOCKED, ...GOAL)).review_ordinal).toBe(1);
  });

  test("a result that names another snapshot is stale", async () => {
    expect((await Repo.withChange().write({ ...BLOCKED, snapshot_hash: "a".repeat(64) }, ...GOAL)).code).toBe(
      4,
    );
  });

  test("an old result lands on new code only after a freeze", async () => {
    const repo = Repo.withChange();
    await repo.retain(BLOCKED, ...GOAL);
    repo.commit({ "src/limit.js": "changed\n" });
    expect((await repo.write(BLOCKED, ...GOAL)).code).toBe(4);
    const { json: frozen } = await repo.run("freeze", ...GOAL);
    expect(frozen).toMatchObject({
      review_ordinal: 2,
      changed_since_previous: ["src/limit.js"],
      previous_findings: [finding()],
    });
    expect((await repo.write(frozen.result_skeleton, ...GOAL)).code).toBe(2);
    expect((await repo.retain(BLOCKED, ...GOAL)).review_ordinal).toBe(2);
  });

  test("our own report, log and handoff, and an amend, keep a review fresh and leave no stray file", async () => {
    const repo = Repo.withChange();
    const target = [...GOAL, "--handoff", "HANDOFF.md"];
    const { json: frozen } = await repo.run("freeze", ...target);
    repo.git("commit", "-q", "--amend", "-m", "Reworded");
    const envelope = await repo.retain({ ...BLOCKED, snapshot_hash: frozen.snapshot_hash }, ...GOAL);
    expect(envelope.snapshot_hash).toBe(frozen.snapshot_hash);
    expect(repo.git("status", "--porcelain")).toBe("?? HANDOFF.md");
    repo.commit({ "wiki-log.md": "Rewritten\n" });
    const before = repo.fingerprint();
    expect(await repo.status(...GOAL)).toMatchObject({
      state: "review_routed",
      review_count: 1,
      repair_count: 0,
    });
    expect(repo.fingerprint()).toEqual(before);
    repo.commit({ "reports/notes.md": "Ordinary content\n" });
    expect(await repo.status(...GOAL)).toMatchObject({ state: "review_due", repair_count: 1 });
  });

  test("a changed source makes a delivery due, and only warns a standalone review", async () => {
    const repo = Repo.withChange();
    await repo.retain(result(), ...GOAL, "--scope", "src");
    await repo.retain(result(), "--file", "src");
    repo.commit({ "SPEC.md": "Four tries.\n" });
    expect((await repo.status(...GOAL)).state).toBe("review_due");
    expect(await repo.status("--file", "src")).toMatchObject({
      state: "review_complete",
      warnings: [expect.stringContaining("SPEC.md")],
    });
    expect((await repo.write(BLOCKED, "--file", "src")).code).toBe(7);
    expect((await repo.write(BLOCKED, "--file", "src", "--bounds", "second look")).code).toBe(0);
  });
});

describe("refs and settings", () => {
  test("an unapproved ref or a detached HEAD leaves the report pending, with the same bytes", async () => {
    const repo = Repo.withChange({ settings: { approved_refs: ["audit/*"] } });
    expect(await repo.write(BLOCKED, ...GOAL, "--ref", "main")).toMatchObject({
      code: 6,
      json: { state: "retained_ref_approval_required" },
    });
    repo.git("switch", "-q", "--detach");
    expect((await repo.write(BLOCKED, ...GOAL)).code).toBe(6);
    expect(await repo.status(...GOAL)).toMatchObject({ state: "report_retention_pending", review_count: 0 });
    const [[, pending]] = repo.fingerprint().state.filter(([name]) => name.endsWith("-review-report.md"));
    const envelope = await repo.retain(BLOCKED, ...GOAL, "--ref", "audit/2026");
    expect(repo.record(envelope.report_path, "audit/2026").text).toBe(pending);
  });

  test("the review-phase preset fixes the folder, the slug, meta.json and the log", async () => {
    const folder = "apps/wiki/content/docs/project/reviews";
    const repo = Repo.withChange({
      files: { [`${folder}/meta.json`]: '{\n  "title": "Reviews",\n  "pages": ["index"]\n}\n' },
    });
    await repo.run("init", "--preset", "review-phase");
    const envelope = await repo.retain(BLOCKED, ...GOAL);
    const name = envelope.report_path.slice(folder.length + 1, -3);
    expect(name).toMatch(
      new RegExp(
        `^review-${envelope.review_lineage_id.slice(0, 20)}-\\d{8}T\\d{6}Z-${envelope.snapshot_hash.slice(0, 12)}-review-report$`,
      ),
    );
    expect(repo.record(envelope.report_path).authority.excluded_envelope).toEqual([
      envelope.report_path,
      `${folder}/meta.json`,
      "apps/wiki/log.md",
    ]);
    expect(JSON.parse(repo.read(`${folder}/meta.json`))).toEqual({
      title: "Reviews",
      pages: ["index", name],
    });
    repo.commit({ "SPEC.md": null });
    expect(problemPaths(await repo.write(result(), ...GOAL))).toEqual(["--source"]);
  });

  test("with records on the branch, init keeps them from conversion, and each commit is the report alone", async () => {
    const repo = Repo.withChange({
      files: { ".prettierignore": "dist", ".gitattributes": "*.png binary\n" },
    });
    expect((await repo.run("init", "--no-ledger-branch")).json.updated).toEqual([
      ".gitattributes",
      ".prettierignore",
    ]);
    expect(repo.read(".prettierignore")).toBe("dist\n/reports/\n");
    repo.commit();
    expect((await repo.run("init")).json).toMatchObject({ created: [], updated: [] });
    const envelope = await repo.retain(BLOCKED, ...GOAL);
    expect(envelope.changed_paths).toEqual([envelope.report_path]);
    expect(repo.git("check-attr", "text", envelope.report_path)).toMatch(/unset$/);
  });
});
