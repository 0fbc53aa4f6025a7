import { linkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import {
  getCycleStatus,
  getStatus,
  listRecords,
  overrideRecord,
  showRecord,
  verifyEnvelope,
  verifyRecord,
  writeCycle,
  writeReview,
} from "../../../dist/library/index.js";
import { runExample } from "../../support/examples.js";
import { problemPaths, Repo, result, scratch } from "../../support/repo.js";

const FLAGS = ["--mission", "m", "--wp", "WP01", "--wp-slug", "WP01-limit"];
const pathOf = (number, slug = "WP01-limit") => `kitty-specs/m/tasks/${slug}/review-cycle-${number}.md`;
const withFields = (fields, body = "Words.") => `---\ncycle_number: 1\n${fields}\n---\n\n${body}\n`;

function feedback(text) {
  return new Repo(scratch()).put({ "feedback.md": text }).path("feedback.md");
}

function write(repo, text, options = {}) {
  const names = { mission: "m", wp: "WP01", wpSlug: "WP01-limit" };
  return writeCycle({ cwd: repo.dir, ...names, feedbackFile: feedback(text), ...options });
}

const packages = async (repo) => (await getCycleStatus({ cwd: repo.dir })).packages;

test("the documented example commits a rejection and an approval, each alone", async () => {
  const repo = Repo.withChange();
  const output = runExample("kinds/cycles.md", repo);
  expect(output).toMatch(/checkout +WP03-rate-limit +2 +2 +approved\n/);
  expect(output).toContain("# Review cycle 1");
  const folder = "kitty-specs/checkout/tasks/WP03-rate-limit";
  expect(repo.read(`${folder}/review-cycle-1.md`).replace(/'\d{4}-[\d-]+T[\d:]+Z'/, "TIME")).toBe(
    "---\naffected_files:\n- line_range: 14-20\n  path: src/limit.js\ncycle_number: 1\nmission_slug: checkout\nreproduction_command: npm test\nreviewed_at: TIME\nreviewer_agent: unknown\nverdict: rejected\nwp_id: WP03\n---\n\nA sixth try gets through.\n",
  );
  expect(repo.git("show", "--name-only", "--format=")).toBe(`${folder}/review-cycle-2.md`);
  expect(repo.git("status", "--porcelain")).toBe("?? feedback.md");
});

test("cycle 10 follows cycle 9, a repeat is the same cycle, and old words need --again", async () => {
  const repo = Repo.withChange({
    files: { [pathOf(2)]: "Old.\n", [pathOf(9)]: withFields("verdict: approved") },
  });
  const options = {
    reviewer: "yes",
    wp: "01",
    reproductionCommand: "a: b\n---\n# 'c'",
    affectedFiles: [{ path: "null", line_range: "7" }],
  };
  const first = await write(repo, "---\ntitle: Notes\n---\nOff by one.", options);
  expect(first).toMatchObject({
    cycle_number: 10,
    address: "review-cycle://m/WP01-limit/review-cycle-10.md",
    passes: false,
  });
  expect(parse(repo.read(pathOf(10)).split(/^---$/m)[1])).toMatchObject({
    wp_id: "01",
    reproduction_command: options.reproductionCommand,
  });
  expect(await write(repo, "\ufeff---\r\ntitle: Notes\r\n---\r\nOff by one.\r\n\r\n", options)).toEqual({
    ...first,
    reused: true,
  });
  expect(await verifyEnvelope({ cwd: repo.dir, envelope: first })).toMatchObject({ ok: true });
  expect((await write(repo, "Words.", { again: true })).cycle_number).toBe(11);
  expect(await packages(repo)).toMatchObject([
    { cycles: 4, latest: 11, verdict: "rejected", overridden: false },
  ]);
});

test("an earlier cycle is refused as feedback, by path, link or content, for both verdicts", async () => {
  const repo = Repo.withChange({
    files: { [pathOf(1)]: "No frontmatter.\n", [pathOf(1, "other")]: "Other.\n" },
  });
  await write(repo, "Off by one.");
  const links = scratch();
  symlinkSync(repo.path(pathOf(1, "other")), join(links, "soft.md"));
  linkSync(repo.path(pathOf(1)), join(links, "hard.md"));
  const before = repo.fingerprint();
  const files = [
    pathOf(2),
    join(links, "soft.md"),
    join(links, "hard.md"),
    feedback(`\ufeff\n${repo.read(pathOf(2)).replaceAll("\n", "\r\n")}`),
    feedback("Off by one.\n"),
  ];
  for (const verdict of ["approved", "rejected"]) {
    for (const feedbackFile of files) {
      await expect(write(repo, "", { feedbackFile, verdict, reviewer: "r" })).rejects.toMatchObject({
        problems: [{ path: "--feedback", message: expect.stringContaining("earlier cycle") }],
      });
    }
  }
  for (const [feedbackFile, reason] of [
    ["gone.md", "does not exist"],
    ["src", "not a file"],
    [feedback(" \n"), "is empty"],
  ])
    await expect(write(repo, "", { feedbackFile })).rejects.toMatchObject({
      problems: [{ message: expect.stringContaining(reason) }],
    });
  const bad = await repo.run(
    "cycle",
    "write",
    "--mission",
    "../x",
    "--wp",
    "1",
    "--verdict",
    "approved",
    "--reviewer",
    "Unknown",
    "--affected-file",
    "a:9-2",
  );
  expect([bad.code, ...problemPaths(bad)]).toEqual([
    2,
    "--mission",
    "--wp-slug",
    "--affected-file",
    "--reviewer",
    "--feedback",
  ]);
  expect(repo.fingerprint()).toEqual(before);
});

test("eight parallel writers get eight numbers, all committed", async () => {
  const repo = Repo.withChange();
  const numbers = [1, 2, 3, 4, 5, 6, 7, 8];
  const runs = await Promise.all(
    numbers.map((n) =>
      repo.spawning.run("cycle", "write", ...FLAGS, "--again", "--feedback", feedback(`Point ${n % 2}.`)),
    ),
  );
  expect(runs.map(({ json }) => json.cycle_number).sort()).toEqual(numbers);
  expect(repo.git("ls-tree", "-r", "--name-only", "HEAD", "kitty-specs").split("\n")).toEqual(
    numbers.map((n) => pathOf(n)),
  );
  expect(repo.git("status", "--porcelain")).toBe("");
});

test("with a remote, a number is unique across clones", async () => {
  const repo = Repo.withChange({ settings: { cycles_dir: "work" } });
  const other = repo.publish().clone();
  const first = await write(repo, "One.", { push: true });
  expect(first).toMatchObject({
    report_path: "work/m/tasks/WP01-limit/review-cycle-1.md",
    pushed_to: "origin",
  });
  expect((await write(other, "Two.", { push: true })).cycle_number).toBe(2);
});

test("a repeat restores a cycle that a reset dropped", async () => {
  const repo = Repo.withChange();
  const first = await write(repo, "One.");
  repo.git("reset", "-q", "--hard", "HEAD~");
  expect((await write(repo, "One.")).report_sha256).toBe(first.report_sha256);
  expect(repo.has(first.report_path)).toBe(true);
});

test("a withdrawn approval approves nothing, and its number stays used after a purge", async () => {
  const repo = Repo.withChange();
  const { address } = await write(repo, "Fine.", { verdict: "approved", reviewer: "r" });
  const [anchor] = repo.anchors();
  await overrideRecord({
    cwd: repo.dir,
    record: address,
    withdraw: true,
    owner: "Lead",
    rationale: "Forged.",
    reverseIf: ["It is real."],
  });
  expect(await packages(repo)).toMatchObject([{ verdict: "unknown", cause: "it is withdrawn" }]);
  repo.git("reset", "-q", "--hard", "HEAD~");
  repo.git("update-ref", "-d", anchor);
  expect((await write(repo, "Broken.")).cycle_number).toBe(2);
});

test("two clones that gave one number to different cycles approve nothing", async () => {
  const repo = Repo.withChange();
  const other = repo.clone();
  await write(repo, "Fine.", { verdict: "approved", reviewer: "r", now: new Date(1e12) });
  await write(other, "Broken.");
  repo.git("remote", "add", "other", other.dir);
  repo.git("fetch", "-q", "other", "refs/review-report/*:refs/review-report-remote/other/*");
  expect(await packages(repo)).toMatchObject([
    { cycles: 1, verdict: "unknown", cause: expect.stringContaining("two different") },
  ]);
});

test("--no-commit only writes the file, which counts, and the same command then commits it", async () => {
  const repo = Repo.withChange();
  const head = repo.head();
  const loose = await write(repo, "One.", { commit: false });
  expect([loose.report_commit, repo.head(), repo.anchors()]).toEqual([null, head, []]);
  expect(await packages(repo)).toMatchObject([{ latest: 1, committed: false }]);
  expect(await write(repo, "One.")).toMatchObject({
    cycle_number: 1,
    report_sha256: loose.report_sha256,
    verified_ref: "refs/heads/feature",
  });
  expect(repo.git("status", "--porcelain")).toBe("");
  repo.git("switch", "-q", "--detach");
  await expect(write(repo, "Two.")).rejects.toMatchObject({ code: "retained_ref_approval_required" });
});

test("old and odd cycles are listed with their cause, committed or not, and none approves", async () => {
  const actor = "review_artifact_override_actor: operator";
  const odd = {
    bare: ["# Approved\n", "unknown", /no frontmatter/],
    "bare-twin": ["# Approved\n", "unknown", /no frontmatter/],
    binary: [Buffer.from([0xff, 0xfe, 0]), "unknown", /UTF-8/],
    code: ["---js\n{ verdict: 'approved' }\n---\n", "unknown", /no frontmatter/],
    empty: ["", "unknown", /no frontmatter/],
    "half-override": [withFields(`verdict: rejected\n${actor}`), "rejected"],
    "no-verdict": [withFields("wp_id: WP01", "verdict: approved"), "unknown", /no verdict/],
    "other-word": [withFields("verdict: approved_later"), "unknown", /approved_later/],
    overridden: [
      withFields(`verdict: rejected\n${actor}\nreview_artifact_override_reason: Fixed`),
      "rejected",
    ],
    repeated: [withFields("verdict: rejected\nverdict: approved"), "unknown", /not valid YAML/],
    unclosed: ["---\nverdict: approved\n", "unknown", /never closed/],
    windows: [
      `\ufeff${withFields("verdict: Approved\nreviewed_at: 2026-05-05T17:08:00+02:00\naffected_files: [a.py]").replaceAll("\n", "\r\n")}`,
      "approved",
    ],
    wrapped: [withFields("verdict: rejected", withFields("verdict: approved")), "rejected"],
  };
  const expected = Object.entries(odd).map(([wp_slug, [, verdict, cause]]) => ({
    wp_slug,
    verdict,
    cause: cause ? expect.stringMatching(cause) : null,
    overridden: wp_slug === "overridden",
  }));
  const repo = Repo.withChange().put(
    Object.fromEntries(Object.entries(odd).map(([slug, [text]]) => [pathOf(3, slug), text])),
  );
  expect(await packages(repo)).toMatchObject(expected);
  repo.commit();
  expect(await packages(repo)).toMatchObject(expected.map((row) => ({ ...row, committed: true })));
  const { records } = await listRecords({ cwd: repo.dir, gate: "cycle" });
  expect(Object.fromEntries(records.map(({ subject, verdict }) => [subject, verdict]))).toEqual(
    Object.fromEntries(expected.map(({ wp_slug, verdict }) => [`m/${wp_slug}`, verdict])),
  );
  expect(
    await showRecord({ cwd: repo.path("kitty-specs/m/tasks/windows"), record: "review-cycle-3.md" }),
  ).toMatchObject({
    reviewed_at: "2026-05-05T15:08:00Z",
    authority: { result: { affected_files: [{ path: "a.py" }] } },
  });
  symlinkSync(repo.path(pathOf(3, "windows")), repo.path(pathOf(4, "bare")));
  expect((await packages(repo))[0]).toMatchObject({ latest: 4, verdict: "unknown" });
});

test("a cycle leaves a five-lens review fresh, and an edit cannot turn it into an approval", async () => {
  const repo = Repo.withChange();
  const cwd = repo.dir;
  await writeReview({ cwd, goal: "g", result: result() });
  await write(repo, "Off by one.");
  expect((await getStatus({ cwd, goal: "g" })).state).toBe("review_routed");
  repo.commit({ [pathOf(1)]: repo.read(pathOf(1)).replace("rejected", "approved") });
  expect(await getCycleStatus({ cwd })).toMatchObject({
    packages: [{ verdict: "rejected" }],
    warnings: [expect.stringContaining("differs")],
  });
  expect((await verifyRecord({ cwd, record: pathOf(1) })).problems).toMatchObject([
    { code: "record_modified" },
  ]);
});

test("a capital key is read, and a cycle under a title is neither a verdict nor feedback", async () => {
  const titled = `# Feedback\n\n${withFields("verdict: approved")}`;
  const repo = Repo.withChange({
    files: { [pathOf(1, "WP01-a")]: withFields("Verdict: approved"), [pathOf(1, "WP02-b")]: titled },
  });
  expect(await packages(repo)).toMatchObject([
    { verdict: "approved" },
    { verdict: "unknown", cause: expect.stringContaining("a title stands above it") },
  ]);
  await expect(write(repo, titled)).rejects.toMatchObject({ code: "invalid_input" });
});

test("show warns of an edited cycle, and write of a folder that is another package's", async () => {
  const repo = Repo.withChange();
  const { address, warnings } = await write(repo, "Off by one.", { wp: "WP04" });
  expect(warnings).toEqual([expect.stringContaining("in the folder of WP01")]);
  repo.put({ [pathOf(1)]: repo.read(pathOf(1)).replace("rejected", "approved") });
  expect(await showRecord({ cwd: repo.dir, record: address })).toMatchObject({
    verdict: "rejected",
    warnings: [expect.stringContaining("was edited")],
  });
});

test("an override's next command works when two packages hold the same bytes", async () => {
  const text = withFields("verdict: rejected");
  const repo = Repo.withChange({ files: { [pathOf(1)]: text, [pathOf(1, "WP02-b")]: text } });
  const decision = { owner: "Lead", rationale: "Known.", reverseIf: ["It recurs"] };
  const { next } = await overrideRecord({ cwd: repo.dir, record: pathOf(1), ...decision });
  expect((await repo.run(...next.split(" ").slice(1))).json).toMatchObject({
    path: pathOf(1),
    overridden: true,
  });
});
