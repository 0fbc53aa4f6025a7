import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { cli, finding, problemPaths, Repo, result, withLists } from "../../support/repo.js";
import { passedOnce } from "../../support/stages.js";

const GOAL = ["--goal", "g"];
const HANDOFF = ["--handoff", "HANDOFF.md"];
const BLOCKED = result([finding()]);
const node = (script) => ["--", process.execPath, "-e", script];
const workflowRecords = (text) =>
  [...text.matchAll(/```review-handoff-v1\r?\n(.*?)\r?\n```/gs)].map(([, body]) => parse(body));

describe("handoffs", () => {
  test("each change of state is appended under our heading, in the workflow's shape, and the rest is left alone", async () => {
    const [top, bottom] = [
      "# Delivery\r\n\r\n- **delivery_goal_identity**: `g`\r\n\r\n## Review Phase Runtime Handoffs\r\n\r\n",
      "## Notes\r\nMine.\r\n",
    ];
    const repo = Repo.withChange().put({ "HANDOFF.md": top + bottom });
    await repo.run("freeze", ...HANDOFF);
    const envelope = await repo.retain(BLOCKED, ...HANDOFF);
    await repo.retain(BLOCKED, ...HANDOFF);
    const text = repo.read("HANDOFF.md");
    expect([text.startsWith(top), text.endsWith(bottom), /[^\r]\n/.test(text)]).toEqual([true, true, false]);

    const records = workflowRecords(text);
    expect(records.map((record) => [record["Review state"], record["Resume identity"].attempt])).toEqual([
      ["review_running", 1],
      ["report_retention_pending", 2],
      ["review_routed", 3],
    ]);
    expect(Object.keys(records[2])).toEqual([
      "Phase",
      "Status",
      "Scope",
      "Artifacts",
      "Validation",
      "Review state",
      "Next suggested route",
      "Blockers",
      "Resume identity",
    ]);
    expect(Object.keys(records[0].Artifacts)).toHaveLength(14);
    expect(records[2]).toMatchObject({
      Artifacts: {
        local_report_sha256: envelope.report_sha256,
        report_commit: envelope.report_commit,
        stable_finding_ids: envelope.finding_ids,
      },
      "Resume identity": {
        review_run_id: envelope.review_run_id,
        review_ordinal: 1,
        recovered_review_count: 1,
      },
    });
    expect(
      workflowRecords(
        repo.read(`.git/review-report/handoffs/${envelope.review_lineage_id}/${envelope.review_run_id}.md`),
      ),
    ).toEqual(records);
    expect(repo.git("status", "--porcelain")).toBe("?? HANDOFF.md");
  });

  test("resume needs the handoff alone, here and in a clone that has only the branch", async () => {
    const repo = Repo.withChange();
    repo.commit({ "other.txt": "x" });
    expect((await repo.write(BLOCKED, ...GOAL, ...HANDOFF, "--scope", "src", "--no-retain")).code).toBe(5);
    const [pending] = workflowRecords(repo.read("HANDOFF.md"));
    expect((await repo.run("resume", ...HANDOFF)).json).toMatchObject({
      state: "review_routed",
      review_count: 1,
      report_sha256: pending.Artifacts.local_report_sha256,
      open_findings: [finding()],
      next: "review-report freeze --handoff HANDOFF.md",
    });
    await repo.run("fix", "start", ...HANDOFF);

    const clone = repo.clone().put({ "HANDOFF.md": repo.read("HANDOFF.md") });
    expect((await clone.run("resume", ...HANDOFF)).json).toMatchObject({
      state: "repair_active",
      review_count: 1,
      repair_count: 1,
      open_findings: [finding()],
      next: "review-report freeze --handoff HANDOFF.md",
    });
  });

  test("Git outranks a handoff that claims more or fewer reviews, and says so", async () => {
    const repo = Repo.withChange();
    await repo.retain(BLOCKED, ...GOAL, ...HANDOFF);
    const text = repo.read("HANDOFF.md");
    for (const claim of [0, 3]) {
      repo.put({
        "HANDOFF.md": text.replace("recovered_review_count: 1", `recovered_review_count: ${claim}`),
      });
      expect((await repo.run("resume", ...HANDOFF)).json).toMatchObject({
        review_count: 1,
        warnings: [`The handoff file claims ${claim} reviews, but the ledger holds 1. The ledger counts.`],
      });
    }
  });

  test("a torn last record is ignored, and what follows it is read", async () => {
    const repo = Repo.withChange();
    await repo.retain(BLOCKED, ...GOAL, ...HANDOFF);
    repo.put({ "HANDOFF.md": repo.read("HANDOFF.md").slice(0, -40) });
    expect(await repo.status(...HANDOFF)).toMatchObject({
      state: "review_routed",
      warnings: [expect.stringContaining("cut off")],
    });
    await repo.run("fix", "start", ...HANDOFF);
    const clone = repo.clone().put({ "HANDOFF.md": repo.read("HANDOFF.md") });
    expect((await clone.status(...HANDOFF)).state).toBe("repair_active");
  });

  test("another goal's handoff, and one that names none, are refused", async () => {
    const repo = Repo.withChange().put({ "EMPTY.md": "# Notes\n" });
    await repo.run("freeze", ...GOAL, ...HANDOFF);
    for (const flags of [
      ["--goal", "other", ...HANDOFF],
      ["--handoff", "EMPTY.md"],
      ["--handoff", "MISSING.md"],
    ]) {
      const refusal = await repo.run("resume", ...flags);
      expect([refusal.code, problemPaths(refusal)]).toEqual([2, ["--handoff"]]);
    }
  });

  test("a standalone review resumes from its deterministic handoff", async () => {
    const repo = Repo.withChange();
    const { json: frozen } = await repo.run("freeze", "--file", "src");
    await repo.write(BLOCKED, "--file", "src", "--no-retain");
    const handoff = `.git/review-report/handoffs/${frozen.review_lineage_id}/${frozen.review_run_id}.md`;
    expect((await repo.run("resume", "--handoff", handoff)).json).toMatchObject({
      state: "review_complete",
      snapshot_hash: frozen.snapshot_hash,
    });
  });
});

describe("fixes and validation", () => {
  test("status asks for the fix only until something has changed", async () => {
    const repo = Repo.withChange();
    await repo.retain(BLOCKED, ...GOAL);
    await repo.run("fix", "start", ...GOAL);
    const asks = async () => (await cli(repo.dir, ["status"])).stdout.includes("Fix the blockers");
    expect(await asks()).toBe(true);
    repo.commit({ "src/limit.js": "export const tries = 5;\n" });
    expect(await asks()).toBe(false);
  });

  test("fix marks follow the route, and a fix that was started is a repair", async () => {
    const repo = Repo.withChange();
    expect(await repo.run("fix", "start", ...GOAL)).toMatchObject({
      code: 2,
      json: { error: { code: "wrong_state" } },
    });
    await repo.retain(result([finding({ return_route: "debugging" })]), ...GOAL);
    expect((await repo.run("fix", "start", ...GOAL)).json).toMatchObject({
      state: "debug_active",
      repair_count: 1,
    });
    repo.put({ "src/limit.js": "fixed\n" });
    expect((await repo.status(...GOAL)).warnings).toEqual([expect.stringContaining("Uncommitted edits")]);
    repo.commit();
    expect((await repo.status(...GOAL)).state).toBe("debug_active");
    expect((await repo.run("fix", "done", ...GOAL)).json).toMatchObject({
      state: "review_due",
      repair_count: 1,
    });
    await repo.run("fix", "start", ...GOAL);
    await repo.run("freeze", ...GOAL);
    expect((await repo.status(...GOAL)).state).toBe("review_running");
  });

  test("a validation goes into the report with its output masked, and one that changes the target is void", async () => {
    const repo = Repo.withChange();
    const { json: frozen } = await repo.run("freeze", ...GOAL);
    const edit = node("fs.appendFileSync('src/limit.js', '//')");
    expect((await repo.run("validate", ...GOAL, "--isolated", ...edit)).code).toBe(4);
    expect(repo.git("status", "--porcelain")).toBe("");
    expect((await repo.run("validate", ...GOAL, ...edit)).code).toBe(4);
    expect(problemPaths(await repo.run("validate", ...GOAL, ...node("")))).toEqual(["src/limit.js"]);
    expect(
      (
        await repo.run(
          "validate",
          ...GOAL,
          "--isolated",
          ...node("assert(!fs.readFileSync('src/limit.js').includes('//'))"),
        )
      ).code,
    ).toBe(0);
    repo.git("checkout", "--", "src");
    expect((await repo.run("validate", ...GOAL, "--", "no-such-program")).code).toBe(2);
    expect(
      (await repo.run("validate", ...GOAL, ...node("console.log('ghp_' + 'a'.repeat(36)); process.exit(3)")))
        .code,
    ).toBe(1);

    const { validation } = repo.record((await repo.retain(BLOCKED, ...GOAL)).report_path).authority;
    expect(validation).toMatchObject([
      {
        isolation: "disposable-checkout",
        outcome: "passed",
        before_hash: frozen.snapshot_hash,
        after_hash: frozen.snapshot_hash,
      },
      { isolation: "proven-no-write", outcome: "failed", evidence: "Exit 3.\n[masked]" },
    ]);
  });

  test.each([[[]], [["--isolated"]]])(
    "a validation's output does not say where the checkout lay %j",
    async (flags) => {
      const repo = Repo.withChange();
      await repo.run("freeze", ...GOAL);
      const print =
        "const at = process.cwd(); console.log(at, at + '/a.js:1', 'file://' + at + '/b.js', at + '2')";
      await repo.run("validate", ...GOAL, ...flags, ...node(print));

      const { validation } = repo.record((await repo.retain(BLOCKED, ...GOAL)).report_path).authority;
      expect(validation[0].evidence).toMatch(/^Exit 0\.\n\. \.\/a\.js:1 \.\/b\.js \/\S+2$/);
    },
  );

  test("after fix 3, a failed validation reopens the fix until that command passes, which closes out", async () => {
    const repo = Repo.withChange();
    const third = (await repo.exhaust())[2];
    const tests = node("assert(fs.readFileSync('src/limit.js').includes('right'))");
    expect((await repo.run("validate", ...GOAL, ...node(""))).json).toMatchObject({
      state: "review_routed",
      focused: false,
    });
    repo.commit({ "src/limit.js": "wrong\n" });
    expect(await repo.status(...GOAL)).toMatchObject({
      state: "focused_validation",
      review_count: 3,
      repair_count: 3,
    });
    expect(await repo.run("validate", ...GOAL, ...tests)).toMatchObject({
      code: 1,
      json: { state: "repair_active" },
    });
    repo.commit({ "src/limit.js": "right\n" });
    expect((await repo.run("validate", ...GOAL, ...node(""))).json).toMatchObject({
      state: "repair_active",
      next: expect.stringContaining("right"),
    });

    const { json: closed } = await repo.run("validate", ...GOAL, ...tests);
    expect(closed).toMatchObject({
      ok: true,
      state: "clean_handoff",
      review_count: 3,
      repair_count: 3,
      report_path: expect.stringMatching(/-closeout\.md$/),
    });
    expect(repo.record(closed.report_path).authority.result).toMatchObject({
      report_sha256: third.report_sha256,
      validation: { outcome: "passed" },
    });
    const head = repo.head();
    expect([(await repo.run("validate", ...GOAL, ...tests)).json.state, repo.head()]).toEqual([
      "clean_handoff",
      head,
    ]);
    repo.commit({ "src/limit.js": "right, and more\n" });
    expect((await repo.status(...GOAL)).state).toBe("focused_validation");
    expect((await repo.write(result(), ...GOAL)).code).toBe(3);
  });

  test("a goal whose change is merged keeps its last state, and says so", async () => {
    const repo = await passedOnce();
    repo.git("switch", "-q", "main");
    repo.git("merge", "-q", "--squash", "feature");
    repo.commit();
    repo.git("branch", "-q", "-D", "feature");
    expect((await repo.run("resume", ...GOAL)).json).toMatchObject({
      state: "review_routed",
      merged: true,
      review_count: 1,
      repair_count: 0,
      retained: [],
    });
  });
});

test.each(["during the merge", "after it"])(
  "two branches each add a report: reindex mends the navigation and the log %s",
  async (when) => {
    const repo = withLists({ files: { "wiki-log.md": "# Log\n\nMy note.\n" } });
    const first = await repo.retain(result(), "--goal", "first");
    repo.git("switch", "-q", "-c", "second", "main");
    repo.commit({ "b.txt": "b" });
    const second = await repo.retain(result(), "--goal", "second");
    expect(() => repo.git("merge", "feature")).toThrow();
    if (when === "after it") repo.commit();
    expect((await repo.run("reindex")).json.records).toBe(2);
    if (when === "during the merge") repo.commit();

    expect(repo.git("status", "--porcelain")).toBe("");
    for (const path of [first.changed_paths[1], "wiki-log.md"]) {
      expect(repo.read(path)).not.toMatch(/^[<=>]{7}/m);
      for (const { report_path } of [first, second])
        expect(repo.read(path).split(report_path.split("/").at(-1))).toHaveLength(2);
    }
    expect(repo.read("wiki-log.md")).toContain("My note.");
    expect((await repo.run("reindex")).json).toMatchObject({ changed_paths: [], commit: null });
  },
);

test("reindex builds the navigation that pull requests leave out", async () => {
  const repo = Repo.withChange({ settings: { navigation: "none", log: null } });
  const { report_path } = await repo.retain(result(), ...GOAL);
  expect((await repo.run("reindex")).json.changed_paths).toHaveLength(3);
  expect(repo.git("show", "HEAD:wiki-log.md")).toContain(report_path);
  expect((await repo.status(...GOAL)).state).toBe("review_routed");
});
