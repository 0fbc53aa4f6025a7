import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import {
  checkChange,
  coverageStatement,
  decideFinding,
  getCoverage,
  writeReview,
} from "../../../dist/library/index.js";
import { asPrinted, reviewAsPrinted } from "../../support/delivery.js";
import { deliver, edited, land, released, textOf } from "../../support/history.js";
import { cli, finding, Repo, result, signWithNewKey } from "../../support/repo.js";
import { builtOnce } from "../../support/stages.js";

const [A, B] = ["src/a.js", "src/b.js"];
const BLOCKER = finding({ id: "bad", location: `${A}:2` });

const coverage = (repo, options) => getCoverage({ cwd: repo.dir, since: "v1", ...options });

/** Each file that has changed, the ledger's aside, with its status and those of its gaps. */
async function changed(repo, options) {
  const { ok, files, deleted } = await coverage(repo, options);
  const rows = [...files, ...deleted]
    .filter(({ path, status }) => status !== "unchanged" && !path.startsWith("reports/"))
    .map(({ path, status, late, gaps }) => [
      path,
      [status, ...(late ? ["late"] : []), ...gaps.map((gap) => gap.status)].join(" "),
    ]);
  return { ok, ...Object.fromEntries(rows) };
}

async function closeAll(repo, options) {
  const { closings } = await coverage(repo, options);
  for (const { command } of closings) await reviewAsPrinted(repo, command);
  return closings.map(({ kind, files, lines }) => [kind, ...files, lines]);
}

const readWhole = (repo, path, findings = [], options = {}) =>
  writeReview({ cwd: repo.dir, files: [path], result: result(findings), ...options });

const hintIn = ({ json }) => /`(review-report .+?)`/.exec(json.error.hint)[1];

test("each file has one status, in JSON, for people, as CSV and as a Statement", async () => {
  const hostile = "=cmd,\u001b[2J.js";
  const repo = released({ unreviewed_ok: ["docs/"] });
  await deliver(repo, "one", edited(repo, A, { 1: "seen" }));
  const missed = repo.commit({ [hostile]: "x\n", "docs/x.md": "x\n" }, "Hot \u001b[2Jfix");
  repo.git("tag", "-a", "-m", "Two", "v2");
  const [record, commit, since] = [repo.reports()[0], repo.head(), repo.head("v1")];
  repo.commit({ [B]: "after the release\n" });
  const before = repo.fingerprint();

  const { code, json } = await repo.run("coverage", "--at", "v2");
  expect([code, json.ok, json.commit, json.since, json.since_source]).toEqual([
    1,
    false,
    commit,
    since,
    "first_record",
  ]);
  const gap = {
    commit: missed,
    author: "Test <test@example.invalid>",
    status: "unreviewed",
    next: json.next,
  };
  expect(json.files).toMatchObject([
    { path: ".review-report.json", status: "unchanged", records: [], gaps: [] },
    { path: hostile, status: "gap", records: [], gaps: [gap] },
    { path: "SPEC.md", status: "unchanged" },
    { path: "docs/x.md", status: "ignored" },
    { path: record, status: "ignored" },
    { path: A, status: "covered", late: false, records: [record], gaps: [] },
    { path: B, status: "unchanged" },
  ]);

  const printed = async (...flags) => {
    const run = await repo.runText("coverage", "--at", "v2", ...flags);
    expect(run.code).toBe(1);
    return run.stdout;
  };
  const text = await printed();
  expect(text).toContain(`since ${since.slice(0, 12)} (just before the ledger's first record)`);
  expect(text).toMatch(/^src\/ +1 +1 +0 +0 +0\nAll +3 +1 +2 +1 +0\n\nReviews: self-reported, 1 file$/m);
  expect(text).toMatch(/^FAILED: .*\nTo close them.*^Gaps:/ms);
  expect(text).not.toContain("\u001b");
  const rows = (await printed("--format", "csv")).split("\r\n");
  expect(rows[0]).toBe(
    "path,status,late,deleted,reviewers,records,gaps,commit,since,unseen,verified_reviewers,people",
  );
  expect(rows[2]).toMatch(/^"?'=cmd/);
  expect(rows[6]).toBe(`${A},covered,no,no,of one,${record},,${commit},${since},no,self-reported,`);
  const statement = JSON.parse(await printed("--format", "in-toto"));
  expect(statement).toMatchObject({
    _type: "https://in-toto.io/Statement/v1",
    subject: [{ digest: { gitCommit: commit, gitTree: repo.head("v2^{tree}") } }],
    predicate: { ok: false, since, records: [{ path: record, reviewer: "of one" }] },
  });
  expect(JSON.stringify(statement)).not.toMatch(/slsa/i);
  expect(repo.fingerprint()).toEqual(before);

  expect(coverageStatement(await getCoverage({ cwd: repo.clone("--bare").dir, at: "v2" }))).toEqual(
    statement,
  );
  const narrowed = await getCoverage({ cwd: repo.path("src"), at: "v2", paths: [".", "../docs/"] });
  expect([narrowed.ok, narrowed.files.map(({ path }) => path)]).toEqual([true, ["docs/x.md", A, B]]);
});

describe("nothing unseen is covered", () => {
  test("under a later review, behind a rename, in a revert, a mode or a deletion", async () => {
    const repo = released({}, { "c.js": textOf("c"), "run.sh": "true\n", "check.js": "guard\n" });
    repo.commit(edited(repo, A, { 1: "unseen" }));
    await deliver(repo, "later", edited(repo, A, { 20: "seen" }));
    await deliver(repo, "move", { [A]: null, "lib/moved.js": repo.read(A) });
    const reverted = await deliver(repo, "mend", edited(repo, B, { 1: "mended" }));
    repo.git("restore", `--source=${reverted}^`, B);
    chmodSync(repo.path("run.sh"), 0o755);
    repo.commit({ "check.js": null, "brief.js": "never ships\n" });
    repo.commit({ "brief.js": null });

    const gap = "gap unreviewed";
    expect(await changed(repo)).toEqual({
      ok: false,
      "lib/moved.js": gap,
      [B]: gap,
      "run.sh": gap,
      "check.js": gap,
    });
    await closeAll(repo);
    const late = "covered late";
    expect(await changed(repo.clone())).toEqual({
      ok: true,
      "lib/moved.js": late,
      [B]: late,
      "run.sh": late,
    });
  });

  test("by a setting that came later, or with the change itself", async () => {
    const repo = released();
    const lax = JSON.stringify({ navigation: "none", log: null, unreviewed_ok: ["*"] });
    repo.commit({ ".review-report.json": lax, [A]: "unseen\n" });
    repo.commit({ [B]: "needs no review\n" });
    const gap = "gap unreviewed";
    expect(await changed(repo)).toEqual({ ok: false, ".review-report.json": gap, [A]: gap, [B]: "ignored" });
  });

  test("by a record that is altered, or a file that only has a record's name", async () => {
    const repo = released();
    await deliver(repo, "one", edited(repo, A, { 1: "seen" }));
    const [record] = repo.reports();
    const clone = repo.clone();
    clone.commit({ [record]: repo.read(record).replace('"spec":"clean"', '"spec":"findings"') });
    const { ok, files, closings } = await coverage(clone, { paths: ["reports"] });
    expect([ok, files[0].status, closings[0].command]).toEqual([false, "gap", "review-report audit"]);
    clone.commit({ [record]: repo.read(record) });
    expect(await changed(clone)).toEqual({ ok: true, [A]: "covered" });
  });

  test("by a review that no allowed key signed", async () => {
    const trusted = Repo.init();
    const repo = released({ allowed_signers: "signers" }, { signers: signWithNewKey(trusted) });
    repo.commit({ [A]: "unseen\n", signers: repo.read("signers") + signWithNewKey(repo) });
    repo.commit();
    await readWhole(repo, A);
    await readWhole(repo, "signers");
    const gap = "gap unreviewed";
    expect(await changed(repo)).toEqual({ ok: false, [A]: gap, signers: gap });
    expect((await coverage(repo)).warnings).toEqual([expect.stringContaining("signed by a key in signers")]);

    repo.git("config", "user.signingkey", trusted.git("config", "user.signingkey"));
    await closeAll(repo);
    expect(await changed(repo)).toEqual({ ok: true, [A]: "covered late", signers: "covered late" });
  });
});

describe("closing a gap", () => {
  const withShippedBlocker = builtOnce(async () => {
    const repo = released();
    await deliver(repo, "forced", edited(repo, A, { 2: "bad" }), { findings: [BLOCKER] });
    return repo;
  });

  test("takes whichever is less to read, the change or the file", async () => {
    // As a pattern, the first name matches the second.
    const [odd, small] = ["src/[id] it's*.js", "src/i it's small.js"];
    const repo = released({}, { [small]: textOf("small", 3), [odd]: textOf("odd") });
    for (const round of [1, 2]) repo.commit({ [small]: textOf(`round ${round}`, 3) });
    repo.commit({ ...edited(repo, odd, { 1: "x" }), ...edited(repo, small, { 1: "x" }) });
    repo.git("tag", "v2");
    repo.commit({ [small]: null, [odd]: "after the release\n" });
    const inFolder = new Repo(repo.path("src"));

    expect(await closeAll(inFolder, { at: "v2" })).toEqual([
      ["change", odd, 1],
      ["file", small, 3],
    ]);
    expect(repo.record(repo.reports()[0]).authority.normalized_target.inclusive_scope).toEqual([odd]);
    expect(await changed(repo.clone(), { at: "v2" })).toEqual({
      ok: true,
      [odd]: "covered late",
      [small]: "covered late",
    });
    expect(await changed(repo)).toMatchObject({ ok: false, [odd]: "gap late unreviewed" });
  });

  test("a standalone review speaks for its own content and all before it, if it passes", async () => {
    const repo = released();
    await readWhole(repo, B);
    repo.commit({ ...edited(repo, A, { 1: "unseen" }), ...edited(repo, B, { 1: "unseen" }) });
    await readWhole(repo, A);
    await deliver(repo, "later", edited(repo, A, { 20: "seen" }));
    expect(await changed(repo)).toEqual({ ok: false, [A]: "covered late", [B]: "gap unreviewed" });
    const clone = repo.clone();
    clone.commit(edited(repo, A, { 30: "unseen again" }));
    expect(await changed(clone)).toMatchObject({ [A]: "gap late unreviewed" });

    await readWhole(repo, B, [finding({ id: "bad", location: `${B}:1` })]);
    await readWhole(repo, B, [], { bounds: "ask again" });
    const { ok, closings } = await coverage(repo);
    expect([ok, closings]).toMatchObject([false, [{ kind: "decision", by: "person", files: [B] }]]);
    await asPrinted(repo, closings[0].command);
    expect(await changed(repo)).toMatchObject({ ok: true, [B]: "covered late" });
  });

  test("no standalone review gets past a blocker that shipped, even once its file has changed", async () => {
    const repo = await withShippedBlocker();
    await readWhole(repo, A);
    expect(await changed(repo)).toEqual({ ok: false, [A]: "gap blocked" });
    expect((await coverage(repo)).next).toMatch(/^review-report findings dismiss bad /);

    await deliver(repo, "elsewhere", { [A]: null, "moved.js": edited(repo, A, { 28: "other" })[A] });
    await readWhole(repo, "moved.js");
    const { ok, next, next_by } = await coverage(repo);
    expect([ok, next, next_by]).toEqual([
      false,
      expect.stringMatching(/^review-report findings close bad /),
      "person",
    ]);
    await asPrinted(repo, next);
    expect((await coverage(repo, { strict: true })).ok).toBe(true);
  });

  test("nor once a fix has come after the release", async () => {
    const repo = await withShippedBlocker();
    await deliver(repo, "elsewhere", edited(repo, A, { 28: "other" }));
    repo.git("tag", "v2");
    await readWhole(repo, A);
    await deliver(repo, "forced", edited(repo, A, { 2: "good" }));
    expect([(await coverage(repo, { at: "v2" })).ok, (await coverage(repo)).ok]).toEqual([false, true]);
  });

  test("nor by a decision that no allowed key signed", async () => {
    const trusted = Repo.init();
    const repo = released({ allowed_signers: "signers" }, { signers: signWithNewKey(trusted) });
    signWithNewKey(repo);
    repo.git("config", "user.signingkey", trusted.git("config", "user.signingkey"));
    await deliver(repo, "forced", edited(repo, A, { 2: "bad" }), { findings: [BLOCKER] });
    repo.commit(edited(repo, B, { 1: "unseen" }));
    await readWhole(repo, A);
    await readWhole(repo, B, [finding({ id: "worse", location: `${B}:1` })]);
    await readWhole(repo, B, [], { bounds: "ask again" });
    repo.git("config", "commit.gpgsign", "false");
    for (const id of ["bad", "worse"])
      await decideFinding({ cwd: repo.dir, id, decision: "closed", owner: "Anyone", reason: "No." });
    expect(await changed(repo)).toEqual({ ok: false, [A]: "gap blocked", [B]: "gap unreviewed" });
  });

  test("a blocker on one file does not stop the next review of the rest", async () => {
    const repo = released();
    repo.commit({ ...edited(repo, A, { 2: "bad" }), ...edited(repo, B, { 2: "fine" }) });
    await reviewAsPrinted(repo, (await coverage(repo)).next, [BLOCKER]);
    expect(await closeAll(repo, { paths: [B] })).toEqual([["change", B, 1]]);
    expect(await changed(repo)).toEqual({ ok: false, [A]: "gap blocked", [B]: "covered late" });
  });

  test("--strict counts an overridden change as a gap", async () => {
    const repo = await withShippedBlocker();
    await decideFinding({ cwd: repo.dir, id: "bad", decision: "accepted", owner: "Lead", reason: "Known." });
    expect((await coverage(repo)).ok).toBe(true);
    const { code, json } = await repo.run("coverage", A, "--strict");
    expect([code, json.files[0].gaps[0].status]).toEqual([1, "overridden"]);
    await closeAll(repo, { strict: true });
    expect(await changed(repo, { strict: true })).toEqual({ ok: true, [A]: "covered late" });
  });

  test.each(["main", "a branch"])("a late review that blocks leads through the fix, on %s", async (place) => {
    const repo = released();
    const isOnMain = place === "main";
    const file = isOnMain ? "src/moved.js" : A;
    repo.commit(edited(repo, A, { 2: "bad" }));
    if (isOnMain) repo.commit({ "other.js": "no part of that goal\n", [A]: null, [file]: repo.read(A) });
    else repo.git("switch", "-q", "-c", "late");
    const asked = { paths: ["src"] };
    const { next } = await reviewAsPrinted(repo, (await coverage(repo, asked)).next, [BLOCKER]);
    expect((await changed(repo, asked))[file]).toMatch(/^gap blocked/);

    repo.commit(edited(repo, file, { 2: "good" }));
    const { report_path, warnings } = await reviewAsPrinted(repo, next);
    expect(warnings.join()).not.toContain("merged");
    expect(repo.record(report_path).authority.normalized_target.inclusive_scope).toEqual([
      ...new Set([A, file]),
    ]);
    if (!isOnMain) {
      expect((await checkChange({ cwd: repo.dir })).ok).toBe(true);
      land(repo, "squash");
      const { files, closings } = await coverage(repo, { paths: [A] });
      expect([files[0].gaps[0].reason, closings[0].kind]).toEqual([
        expect.stringContaining("closed since: bad"),
        "file",
      ]);
    }
    await closeAll(repo, asked);
    expect(await changed(repo.clone(), asked)).toEqual({ ok: true, [file]: "covered late" });
  });

  test("through a pull request, and the output says while a plain clone would not find the review", async () => {
    const origin = released();
    origin.commit(edited(origin, A, { 2: "bad" }));
    origin.git("tag", "v2");
    const repo = origin.clone();
    const asked = { at: "v2" };
    repo.git("switch", "-q", "-c", "late");
    await closeAll(repo, asked);
    repo.git("push", "-q", "-u", "origin", "late");
    expect(await coverage(repo, asked)).toMatchObject({
      ok: true,
      warnings: [expect.stringContaining("a plain clone would not find")],
    });
    expect((await coverage(origin.clone(), asked)).ok).toBe(false);
    const tagOnly = origin.clone("--single-branch", "--branch", "v2");
    expect((await coverage(tagOnly)).warnings.join()).toContain("lacks the default branch");

    expect((await checkChange({ cwd: repo.dir })).ok).toBe(true);
    origin.git("switch", "-q", "late");
    land(origin, "squash");
    expect(await coverage(origin.clone(), asked)).toMatchObject({ ok: true, warnings: [] });
  });

  test("on a ledger branch", async () => {
    const repo = released({ ref: "ledger" });
    await deliver(repo, "one", edited(repo, A, { 1: "seen" }));
    repo.commit(edited(repo, B, { 1: "unseen" }));
    expect(await changed(repo.clone())).toEqual({ ok: false, [A]: "covered", [B]: "gap unreviewed" });
    await closeAll(repo);
    expect(await changed(repo.clone())).toEqual({ ok: true, [A]: "covered", [B]: "covered late" });
  });
});

describe("the baseline", () => {
  test.each(["squash", "rebase", "merge"])(
    "defaults to before the first reviewed work, after a %s",
    async (way) => {
      const repo = released();
      const last = repo.commit({ [B]: "before the ledger\n" });
      await deliver(repo, "first", edited(repo, A, { 1: "seen" }), { way });
      const clone = repo.clone();
      expect(await getCoverage({ cwd: clone.dir })).toMatchObject({
        ok: true,
        since: last,
        totals: { covered: 1 },
      });

      repo.commit({ [repo.reports()[0]]: null, [B]: "unseen\n" });
      await deliver(repo, "second", edited(repo, A, { 9: "seen" }));
      expect(await getCoverage({ cwd: repo.clone().dir })).toMatchObject({
        ok: false,
        since: last,
        warnings: expect.arrayContaining([expect.stringContaining("1 record left the tree")]),
      });
    },
  );

  test("may be a tag that was merged in from another branch", async () => {
    const repo = released();
    repo.git("switch", "-q", "-c", "stable");
    repo.commit({ ...edited(repo, A, { 1: "in the baseline" }), ...edited(repo, B, { 1: "a fix" }) });
    repo.git("tag", "v1.1");
    repo.git("switch", "-q", "main");
    repo.commit({ "main.js": "not in the baseline\n" });
    repo.git("merge", "-q", "--no-commit", "stable");
    repo.commit({ [B]: textOf("b") });
    const since = "v1.1";
    expect(await changed(repo, { since })).toEqual({
      ok: false,
      [B]: "gap unreviewed",
      "main.js": "gap unreviewed",
    });
    await closeAll(repo, { since });
    expect((await coverage(repo, { since })).ok).toBe(true);
  });
});

test("bad input exits 2, with a remedy that works", async () => {
  const repo = released();
  repo.git("switch", "-q", "-c", "side");
  repo.commit({ [B]: "elsewhere\n" });
  repo.git("switch", "-q", "main");
  const noRecord = await repo.run("coverage");
  await deliver(repo, "one", edited(repo, A, { 1: "seen" }));
  const shallow = repo.clone("--depth=1");

  const refusals = [
    noRecord,
    await repo.run("coverage", "src", "--since", "side"),
    await repo.run("coverage", "src/nope.js"),
    await repo.run("blame", "SRC/a.js"),
    await shallow.run("coverage"),
    await shallow.run("blame", A, "--since", "v1"),
  ];
  expect(refusals.map(({ code, json }) => [code, json.error.code])).toEqual([
    ...Array(4).fill([2, "invalid_input"]),
    ...Array(2).fill([2, "incomplete_history"]),
  ]);
  await expect(asPrinted(repo, hintIn(refusals[0]))).rejects.toMatchObject({ status: 1 });
  expect(await asPrinted(repo, hintIn(refusals[1]))).toContain("no gap in 2 files");
  const swapped = await repo.run("coverage", "--at", "v1", "--since", "main");
  expect(await asPrinted(repo, hintIn(swapped))).toMatch(/^All +3 +1 /m);
  await asPrinted(shallow, /`(git .+?)`/.exec(refusals[4].json.error.hint)[1]);
  expect((await cli(shallow.dir, ["coverage"])).code).toBe(0);

  for (const options of [
    { at: "v9" },
    { since: "2026-01-01" },
    { since: "" },
    { paths: ["../x"] },
    { paths: "src" },
  ])
    await expect(coverage(repo, options), JSON.stringify(options)).rejects.toMatchObject({
      code: "invalid_input",
    });
});
