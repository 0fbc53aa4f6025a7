// The rules by path: whose reviews count, who may decide, how many must approve, and what blocks.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  auditLedger,
  blameFile,
  checkChange,
  diagnose,
  exportRecords,
  freezeTarget,
  getCoverage,
  getStatus,
  listFindings,
  listRecords,
  overrideRecord,
  syncLedger,
  validateTarget,
  writeCycle,
} from "../../../dist/library/index.js";
import {
  asPrinted,
  BLOCKER,
  DEBT,
  FILE,
  findingStates,
  landed,
  review,
  reviewAsPrinted,
  reviewThrice,
  squash,
  statuses,
} from "../../support/delivery.js";
import { atDeskOf, keyOf, publicKeyOf, SIGNERS, signedBy, signersFile } from "../../support/keys.js";
import { ALL, approveAs, dismissAs, FEE, fileIn, reviewAs, ruled } from "../../support/policy.js";
import { finding, scratch } from "../../support/repo.js";
import { publish, textsIn } from "../../support/site.js";
import { hire } from "../../support/stand-ins.js";

const SETTINGS = ".review-report.json";
const PAY = { paths: ["pay/"], approvals: 1, decided_by: ["bob"] };
const BLOCKED = { ok: false, [FILE]: "blocked" };
const withKey = (command, name) => command.replace(" KEY", ` ${keyOf(name)}`);
const withdrawAs = (name, repo, record, options = {}) => {
  const decision = { withdraw: true, rationale: "No.", reverseIf: ["Never."], sign: keyOf(name), ...options };
  return atDeskOf(name, () => overrideRecord({ cwd: repo.dir, record, ...decision }));
};

function withSettings(repo, more) {
  return repo.commit({ [SETTINGS]: JSON.stringify({ ...JSON.parse(repo.read(SETTINGS)), ...more }) });
}

describe("a review that does not count", () => {
  test("covers nothing, and the gate names the rule, what is missing and who can supply it", async () => {
    const repo = ruled();
    const own = await reviewAs("test", repo, null, [], { reviewer: "ci" });
    expect([own.not_counted, own.warnings[0]]).toEqual([
      `for ${FILE}, rule 1 (*) wants ci, and not test`,
      expect.stringMatching(/^The gate will not count this review 1/),
    ]);
    const { code, json } = await repo.run("check");
    expect([code, json.records, json.advice]).toMatchObject([
      1,
      [],
      [{ claimed_by: "ci", verified_by: "test" }],
    ]);
    expect(await fileIn(repo, FILE)).toMatchObject({
      status: "untrusted",
      reason: `Rule 1 (*) needs a review signed by ci. Review 1 of g does not count: ${own.not_counted}.`,
    });

    expect(json.next_by).toBe("person");
    expect(await reviewAsPrinted(repo, withKey(json.next, "ci"))).toMatchObject({
      review_ordinal: 1,
      verified_by: "ci",
    });
    expect(await statuses(repo)).toEqual({ ok: true, [FILE]: "reviewed" });
    expect((await auditLedger({ cwd: repo.dir })).problems).toEqual([]);
  });

  test("blocks nothing, and uses up nothing", async () => {
    const repo = ruled();
    await repo.exhaust();
    expect(await getStatus({ cwd: repo.dir })).toMatchObject({
      review_count: 3,
      next: expect.stringMatching(/--sign KEY$/),
    });
    expect(await getStatus({ cwd: repo.dir, goal: "g", sign: keyOf("ci") })).toMatchObject({
      review_count: 0,
      findings: [],
    });
    expect((await reviewAs("ci", repo)).review_ordinal).toBe(1);
    expect(await statuses(repo, { strict: true })).toEqual({ ok: true, [FILE]: "reviewed" });
    const { records } = await listRecords({ cwd: repo.dir });
    expect(records.map(({ standing, not_counted }) => `${standing} ${not_counted}`).sort()).toEqual([
      ...Array(3).fill("stands it is not signed"),
      "stands undefined",
    ]);
  });

  test("is counted by itself, so an author's dismissal and then their own review leave the audit clean", async () => {
    const repo = ruled();
    await reviewAs("ci", repo, null, [BLOCKER]);
    await dismissAs("test", repo, BLOCKER.id);
    expect((await review(repo, { [FILE]: "fixed\n" })).review_ordinal).toBe(1);
    const second = await review(repo, { [FILE]: "again\n" });
    const alone = ruled();
    alone.commit({ [second.report_path]: repo.read(second.report_path) });
    for (const { dir } of [repo, alone]) expect((await auditLedger({ cwd: dir })).problems).toEqual([]);
  });

  test("has no place of its own outside the ledger", async () => {
    const elsewhere = ruled([], { dir: "src" });
    const { report_path: path } = await review(elsewhere, null, [], { goal: "own" });
    const repo = ruled();
    await reviewAs("ci", repo);
    repo.commit({ [path]: elsewhere.read(path) });
    expect((await statuses(repo)).ok).toBe(false);
  });

  test("cannot be moved out of the ledger without a review", async () => {
    const repo = ruled();
    const { report_path: path } = await review(repo);
    squash(repo, "feature");
    repo.git("switch", "-qc", "move");
    repo.git("mv", path, "src");
    repo.commit();
    expect((await statuses(repo)).ok).toBe(false);
  });

  test("is all that a copy of a signed report is under another name", async () => {
    const repo = ruled([ALL], { ref: "review-ledger" });
    const { report_path: path } = await reviewAs("ci", repo);
    repo.git("switch", "-q", "review-ledger");
    const other = path.replace("review-report.md", "later-kind.md");
    repo.commit({ [other]: repo.read(path), [`${other}.sig`]: repo.read(`${path}.sig`) });
    repo.git("switch", "-q", "feature");
    expect(await statuses(repo)).toEqual({ ok: true, [FILE]: "reviewed" });
  });

  test("takes with it a decision that is about it", async () => {
    const repo = ruled();
    const { report_path } = await review(repo, null, [BLOCKER]);
    const { not_counted, warnings } = await withdrawAs("ann", repo, report_path);
    expect([not_counted, warnings[0]]).toEqual([
      "it is about a report that does not count",
      expect.stringMatching(/changes nothing there/),
    ]);
    expect((await reviewAs("ci", repo)).review_ordinal).toBe(1);
  });

  test("is what an author's own validation makes after three reviews, and the signer's then passes", async () => {
    const repo = ruled();
    await reviewThrice(repo, [BLOCKER], { sign: keyOf("ci") });
    repo.commit({ [FILE]: "fixed\n" });
    const own = await validateTarget({ cwd: repo.dir, command: ["true"] });
    expect(own).toMatchObject({ not_counted: "it is not signed", review_count: 3, next_by: "person" });
    expect((await statuses(repo)).ok).toBe(false);
    await asPrinted(repo, withKey(own.next, "ci").replace("COMMAND", "true"));
    expect(await statuses(repo)).toEqual({ ok: true, [FILE]: "validated" });
    expect((await auditLedger({ cwd: repo.dir })).problems).toEqual([]);
  });

  test("hands its findings to the verifier as candidates, and never as known ones", async () => {
    const { argv, env, request } = hire();
    const repo = ruled([ALL], { reviewers: { lenses: argv, verifier: argv } });
    await review(
      repo,
      null,
      [finding({ id: "real", impact: "A real bug." }), { ...DEBT, impact: "Only noise." }],
      { goal: "own" },
    );
    const { json } = await repo.cli(["run", "--json", "--sign", keyOf("ci")], { env });
    const { candidates, other_findings: known = [] } = request("verifier");
    expect([candidates.map(({ title }) => title), known]).toEqual([["A real bug.", "Only noise."], []]);
    expect([json.verdict, json.goal === "own"]).toEqual(["blocked", false]);
  });

  test("is offered to a reviewer by hand, who need not answer it", async () => {
    const repo = ruled();
    await review(repo, null, [BLOCKER], { goal: "own" });
    const { advice_candidates, other_findings } = await freezeTarget({
      cwd: repo.dir,
      goal: "g",
      sign: keyOf("ci"),
    });
    expect([advice_candidates, other_findings]).toMatchObject([
      [{ source: "advice", title: BLOCKER.impact }],
      [],
    ]);
    expect((await reviewAs("ci", repo)).verdict).toBe("clean");
  });

  test("names no file of its own that needs no review", async () => {
    const repo = ruled();
    await reviewAs("ci", repo);
    await review(repo, null, [], { goal: "own", handoff: "notes.md" });
    repo.commit({ "notes.md": "# Handoff\nAnything at all.\n", "wiki-log.md": "And here.\n" });
    const cycle = {
      mission: "m",
      wp: "WP01",
      wpSlug: "WP01-a",
      feedbackFile: "f.md",
      feedback: "And here too.",
    };
    const { report_path: path } = await writeCycle({ cwd: repo.dir, ...cycle });
    expect(await statuses(repo)).toMatchObject({
      ok: false,
      [path]: "unreviewed",
      "notes.md": "unreviewed",
      "wiki-log.md": "unreviewed",
    });
  });
});

test("a reviewer of the docs covers those, and neither other files nor another's goal", async () => {
  const repo = ruled([ALL, { paths: ["docs/"], reviewed_by: ["ci", "dev"] }]);
  const mixed = await reviewAs("dev", repo, { "docs/a.md": "a\n" }, [], { goal: "mixed" });
  expect(mixed.not_counted).toMatch(/and not dev/);
  const blind = repo.copy();
  await reviewAs("ci", repo, null, [BLOCKER], { scope: ["src"] });
  await reviewAs("dev", repo, null, [], { goal: "docs", scope: ["docs"] });
  expect(await statuses(repo)).toEqual({ ...BLOCKED, "docs/a.md": "reviewed" });

  const { report_path: path } = await reviewAs("dev", blind, null, [], { scope: ["docs"] });
  repo.commit({ [path]: blind.read(path), [`${path}.sig`]: blind.read(`${path}.sig`) });
  const { advice } = await checkChange({ cwd: repo.dir });
  expect(advice.find((one) => one.path === path).reason).toBe("its change has files that dev may not review");
});

describe("a goal's name that a reviewer of the docs has used", () => {
  const DOCS = { paths: ["docs/"], reviewed_by: ["ci", "dev"] };
  const typo = finding({ id: "typo", location: "docs/a.md:1" });
  const thrice = async (repo, options) => {
    for (const round of [1, 2, 3])
      await reviewAs("dev", repo, { "docs/a.md": `${round}\n` }, [typo], { scope: ["docs"], ...options });
  };

  test("leaves another's work its three reviews and its scope, and the docs their blocker", async () => {
    const repo = ruled([ALL, DOCS], { ref: "review-ledger" });
    repo.git("switch", "-q", "-c", "docs", "main");
    await thrice(repo);
    repo.git("switch", "-q", "feature");
    for (const round of [1, 2, 3]) {
      const report = await reviewAs("ci", repo, { [FILE]: `version ${round}\n` });
      expect([report.review_ordinal, report.verified_by]).toEqual([round, "ci"]);
    }
    expect(await statuses(repo)).toEqual({ ok: true, [FILE]: "reviewed" });
    await expect(reviewAs("ci", repo, { [FILE]: "version 4\n" })).rejects.toMatchObject({
      code: "review_budget_exhausted",
    });
    expect(await statuses(repo, { head: "docs" })).toEqual({ ok: false, "docs/a.md": "blocked" });
  });

  test.each(["g", "other"])(
    "on the same branch, as %s, still blocks until the docs are mended",
    async (goal) => {
      const repo = ruled([ALL, DOCS], { ref: "review-ledger" });
      await thrice(repo, { goal });
      // A goal that is taken over hands its blocker on.
      const raised = goal === "g" ? [typo] : [];
      const { review_ordinal, report_path } = await reviewAs("ci", repo, null, raised);
      expect(review_ordinal).toBe(1);
      expect(/"supersedes": ?\[\s*"g"/.test(repo.git("show", `review-ledger:${report_path}`))).toBe(
        goal === "g",
      );
      expect(await statuses(repo)).toMatchObject({ ok: false, "docs/a.md": "blocked" });
      await reviewAs("ci", repo, { "docs/a.md": "right\n" });
      expect(await statuses(repo)).toEqual({ ok: true, [FILE]: "reviewed", "docs/a.md": "reviewed" });
    },
  );
});

test("what is no record stops a goal only if a rule names its signer", async () => {
  const repo = ruled([ALL], { ref: "review-ledger" });
  const { report_path } = await reviewAs("ci", repo, null, [BLOCKER]);
  const path = report_path.replace(/T\d{6}Z/, "T000000Z");
  const text = repo.git("show", `review-ledger:${report_path}`).replaceAll(report_path, path);
  const afterOneBy = (name, clone) => {
    clone.git("switch", "-q", "review-ledger");
    clone.commit({ [path]: text, [`${path}.sig`]: signedBy(name, text) });
    clone.git("switch", "-q", "-");
    return reviewAs("ci", clone, { [FILE]: "fixed\n" });
  };
  await expect(afterOneBy("ci", repo.copy())).rejects.toMatchObject({ code: "damaged_record" });
  expect((await afterOneBy("dev", repo)).review_ordinal).toBe(2);
  expect(await statuses(repo)).toEqual({ ok: true, [FILE]: "reviewed" });
});

test("a file that a closeout leaves out gets its review, though another lacks its approval", async () => {
  const repo = ruled([ALL, PAY]);
  const sign = keyOf("ci");
  repo.commit({ [FEE]: "new fee\n" });
  await reviewThrice(repo, [BLOCKER], { sign });
  repo.commit({ [FILE]: "fixed\n", "src/other.js": "x\n" });
  const { next } = await validateTarget({ cwd: repo.dir, goal: "g", sign, command: ["true"] });
  expect(await statuses(repo)).toMatchObject({ [FEE]: "unapproved", "src/other.js": "unreviewed" });
  expect(next).toMatch(/freeze .*--follow-up/);
});

describe("a decision", () => {
  const blocked = async (...args) => {
    const repo = ruled(...args);
    return { repo, report: await reviewAs("ci", repo, null, [BLOCKER]) };
  };

  test.each([
    ["a typed name", () => ({ sign: undefined, owner: "ann" }), /it is not signed/],
    [
      "the reviewer's key",
      () => ({ sign: keyOf("ci") }),
      /wants ann or bob or test, but no author of the change, and not ci/,
    ],
    [
      "the author's key",
      () => ({ sign: keyOf("test"), owner: "ann" }),
      /test is an author of the change, and self_decide is off/,
    ],
    [
      "a key that speaks for no host",
      () => ({ sign: keyOf("ann"), onBehalfOf: { login: "x", role: "admin", authors: ["y"] } }),
      /host_signers does not name ann/,
    ],
  ])("by %s closes nothing", async (_whom, options, expected) => {
    const { repo, report } = await blocked();
    const dismissed = await dismissAs("ann", repo, BLOCKER.id, options());
    expect([dismissed.finding.state, dismissed.not_counted]).toEqual([
      "open",
      expect.stringMatching(expected),
    ]);
    await approveAs("ann", repo, options());
    await overrideRecord({
      cwd: repo.dir,
      record: report.report_path,
      withdraw: true,
      rationale: "No.",
      reverseIf: ["Never."],
      ...options(),
    });
    expect(await statuses(repo)).toEqual(BLOCKED);
    expect((await fileIn(repo, FILE)).rule).toMatch(
      /^Rule 1 \(\*\) needs a fix, or a decision by ann or bob or test, but no author/,
    );
    expect((await listFindings({ cwd: repo.dir })).findings).toMatchObject([
      { id: BLOCKER.id, state: "open" },
    ]);
  });

  test("that does not say who wrote the change does not count once a rule asks", async () => {
    const repo = ruled([]);
    await approveAs("test", repo);
    repo.git("switch", "-q", "main");
    withSettings(repo, { rules: [ALL] });
    expect(await fileIn(repo, FILE, { base: "main", head: "feature" })).toMatchObject({
      status: "untrusted",
      reason: expect.stringMatching(/does not say who wrote the change/),
    });
  });

  test("that is good for one file lifts no blocker on another", async () => {
    const repo = ruled([ALL, { paths: ["pay/"], decided_by: ["bob"] }]);
    await reviewAs("ci", repo, { [FEE]: "wrong\n" }, [{ ...BLOCKER, location: `${FEE}:1` }]);
    expect((await approveAs("ann", repo)).not_counted).toBeUndefined();
    expect([(await statuses(repo))[FEE], await findingStates(repo)]).toEqual([
      "blocked",
      { [BLOCKER.id]: "open" },
    ]);
  });

  test("that does not count lets no merged report be removed unseen", async () => {
    const repo = ruled();
    const { report_path: path } = await reviewAs("ci", repo);
    squash(repo, "feature");
    const since = repo.head();
    await withdrawAs("test", repo, path);
    repo.commit({ [path]: null, [`${path}.sig`]: null });
    expect(await landed(repo, since)).toEqual(["unreviewed"]);
  });

  test("by the author closes nothing, whatever the signers file calls their key", async () => {
    const { repo } = await blocked();
    const { json } = await repo.run(
      "findings",
      "dismiss",
      BLOCKER.id,
      "--reason",
      "No.",
      "--sign",
      keyOf("ann"),
    );
    expect(json.not_counted).toMatch(/ann is an author of the change/);
    expect(await statuses(repo)).toEqual(BLOCKED);
  });

  test("that does not count neither keeps a report from being published, nor excuses its deletion", async () => {
    const { repo, report } = await blocked([ALL], { ref: "review-ledger" });
    const origin = repo.publish();
    origin.git("update-ref", "-d", "refs/heads/review-ledger");
    await withdrawAs("test", repo, report.report_path);
    await syncLedger({ cwd: repo.dir });
    const clone = origin.clone("--branch", "feature");
    expect(await statuses(clone)).toEqual(BLOCKED);
    clone.git("switch", "-q", "review-ledger");
    clone.commit({ [report.report_path]: null });
    clone.git("switch", "-q", "feature");
    expect((await auditLedger({ cwd: clone.dir })).problems).toMatchObject([{ code: "record_deleted" }]);
  });

  test("by someone who may decide shows their verified name, and the typed one as a claim", async () => {
    const { repo } = await blocked();
    const { finding: decided } = await dismissAs("ann", repo, BLOCKER.id, { owner: "The boss" });
    expect(decided).toMatchObject({ state: "false_positive", owner: "The boss", verified_owner: "ann" });
    const shown = 'ann (who typed "The boss")';
    const { code, stdout } = await repo.runText("check");
    expect([code, stdout.includes(`decided by ${shown}`), stdout.includes("signed by ci")]).toEqual([
      0,
      true,
      true,
    ]);
    const exported = async (format) => (await exportRecords({ cwd: repo.dir, format })).document;
    expect(await exported("csv")).toMatch(/,ann,\S+,false_positive,ci,yes,,[^,]+,\r\n$/);
    expect(JSON.parse(await exported("sarif")).runs[0].results[0]).toMatchObject({
      suppressions: [{ justification: `${shown}: Not so.` }],
      properties: { verified_by: "ci" },
    });
    const pages = textsIn((await publish(repo)).out).join("\n");
    expect([
      pages.includes("by ci"),
      /Decided by ann \(who typed/.test(pages),
      pages.includes("test@example.invalid"),
    ]).toEqual([true, true, false]);
  });

  test("is the author's own to make under self_decide", async () => {
    const { repo } = await blocked([{ ...ALL, self_decide: true }]);
    await dismissAs("test", repo, BLOCKER.id);
    expect(await statuses(repo)).toEqual({ ok: true, [FILE]: "overridden" });
  });

  test("goes by the rule for the finding's own file", async () => {
    const repo = ruled([ALL, { paths: ["pay/"], decided_by: ["bob"] }]);
    const ofFee = finding({ id: "fee", location: `${FEE}:1`, impact: "It charges twice." });
    const { report_path } = await reviewAs("ci", repo, { [FEE]: "twice\n" }, [BLOCKER, ofFee]);
    await dismissAs("ann", repo, BLOCKER.id);
    await dismissAs("ann", repo, "fee");
    await withdrawAs("ann", repo, report_path);
    await approveAs("ann", repo);
    expect(await statuses(repo)).toMatchObject({ ok: false, [FEE]: "blocked" });
    await dismissAs("bob", repo, "fee");
    expect((await statuses(repo)).ok).toBe(true);
  });

  test("about a repeat in one's own files does not reach the finding in another's", async () => {
    const repo = ruled([ALL, { paths: ["pay/"], decided_by: ["bob"] }]);
    await reviewAs("ci", repo, { [FEE]: "twice\n" }, [finding({ id: "fee", location: `${FEE}:1` })]);
    await reviewAs("ci", repo, { "other.js": "x\n" }, [finding({ id: "fee", location: "other.js:1" })]);
    await dismissAs("ann", repo, "fee");
    expect(await statuses(repo)).toMatchObject({ ok: false, [FEE]: "blocked" });
  });

  test.each([
    ["a role that is high enough", { login: "kim", role: "maintain" }, true],
    ["a login that is named", { login: "LEE", role: "read" }, true],
    ["a lesser role", { login: "kim", role: "triage" }, false],
    ["an author", { login: "Dev-1", role: "admin" }, false],
  ])("that a host signer states for %s", async (_whom, user, counts) => {
    const { repo } = await blocked([{ ...ALL, decided_by: ["role:write", "@lee"] }], {
      host_signers: ["ci"],
    });
    const { verified_by } = await dismissAs("ci", repo, BLOCKER.id, {
      onBehalfOf: { ...user, authors: ["dev-1"] },
    });
    expect([verified_by, (await statuses(repo)).ok]).toEqual([`@${user.login}`, counts]);
  });
});

describe("approvals", () => {
  const paying = (rule = PAY, ...more) => {
    const repo = ruled([ALL, rule], ...more);
    repo.commit({ [FEE]: "fee\nmore\n" });
    return repo;
  };

  test("come on top of the review, from enough different people who did not write the change", async () => {
    const signers = `${signersFile("ci", "ann", "bob", "test")}ann ${publicKeyOf("dev")}\n`;
    const repo = paying({ paths: ["pay/"], approvals: 2 }, {}, { [SIGNERS]: signers });
    await approveAs("ann", repo);
    expect(await statuses(repo)).toEqual({ ok: false, [FILE]: "approved", [FEE]: "unreviewed" });
    await reviewAs("ci", repo);
    await approveAs("dev", repo);
    expect(await fileIn(repo, FEE)).toMatchObject({
      status: "unapproved",
      approved_by: ["ann"],
      reason:
        "Rule 2 (pay/) needs 1 more approval of this content by ann or bob or test, but no author of the change.",
    });
    await approveAs("test", repo);
    expect((await fileIn(repo, FEE)).status).toBe("unapproved");

    const { next, next_by } = await checkChange({ cwd: repo.dir });
    await atDeskOf("bob", () => asPrinted(repo, withKey(next, "bob")));
    expect([next_by, await fileIn(repo, FEE)]).toMatchObject([
      "person",
      { status: "reviewed", approved_by: ["ann", "bob"] },
    ]);
    await reviewAs("ci", repo, { [FEE]: "fee\nmore\nand more\n" });
    expect(await fileIn(repo, FEE)).toMatchObject({ status: "unapproved", approved_by: [] });
  });

  test("are still needed for a file that needs no review", async () => {
    const repo = paying(PAY, { unreviewed_ok: ["*.js"] });
    expect(await statuses(repo)).toEqual({ ok: false, [FEE]: "unapproved" });
    await approveAs("bob", repo);
    expect(await statuses(repo)).toEqual({ ok: true, [FEE]: "approved" });
  });

  test("stand in for a review only of the files that their signer may decide", async () => {
    const repo = paying({ paths: ["pay/"], decided_by: ["dev"] });
    await approveAs("dev", repo);
    expect(await statuses(repo)).toEqual({ ok: false, [FILE]: "unreviewed", [FEE]: "approved" });
  });

  test("are proved for each line from a plain clone, though the approver made the squash", async () => {
    const repo = paying();
    const since = repo.head("main");
    await reviewAs("ci", repo);
    await approveAs("bob", repo);
    repo.git("config", "user.email", "bob@example.invalid");
    squash(repo, "feature");
    const clone = repo.clone();
    const { lines } = await blameFile({ cwd: clone.dir, path: FEE, since });
    expect(lines).toMatchObject([
      { status: "unchanged", verified_by: null, approved_by: [] },
      {
        text: ["more"],
        status: "reviewed",
        verified_by: "ci",
        approved_by: ["bob"],
        record: expect.stringMatching(/report.md$/),
      },
    ]);
    expect((await clone.runText("blame", FEE, "--since", since)).stdout).toMatch(
      /ci \+ bob .* more\n.*signed by ci, approved by bob/s,
    );
    expect((await clone.runText("coverage", "--since", since)).stdout).toContain(
      "Reviews: ci, 2 files\nApprovals and decisions: bob, 1 file",
    );

    const archive = join(scratch(), "release.tar");
    writeFileSync(archive, "built");
    const printed = async (...flags) =>
      JSON.parse((await clone.runText("coverage", "--since", since, "--format", ...flags)).stdout);
    const { subject, predicate } = await printed("in-toto", "--subject", archive);
    expect(subject).toEqual([
      { name: "release.tar", digest: { sha256: createHash("sha256").update("built").digest("hex") } },
    ]);
    expect(predicate).toMatchObject({
      ok: true,
      commit: clone.head(),
      records: [{ signer: "bob" }, { signer: "ci" }],
    });
    expect(predicate.files.find(({ path }) => path === FEE).approved_by).toEqual(["bob"]);
    expect(await printed("predicate")).toEqual(predicate);
    for (const flags of [
      ["--subject", archive],
      ["--format", "in-toto", "--subject", "none.tar"],
    ])
      expect((await clone.runText("coverage", ...flags)).code).toBe(2);
  });

  test.each([
    ["the change", {}],
    ["the whole file", { [FEE]: "short\n" }],
  ])("that were skipped are a gap, which a late review of %s does not close alone", async (_what, files) => {
    const repo = paying(PAY, {}, { [FEE]: "fee\n1\n2\n3\n4\n".slice(0, files[FEE] ? 99 : 4) });
    const asked = { cwd: repo.dir, since: repo.head("main"), paths: [FEE] };
    repo.commit(files);
    squash(repo, "feature");
    await reviewAsPrinted(repo, withKey((await getCoverage(asked)).next, "ci"));
    const {
      files: [{ gaps }],
      next,
    } = await getCoverage(asked);
    expect(gaps).toMatchObject([{ status: "unapproved" }]);
    await atDeskOf("bob", () => asPrinted(repo, withKey(next, "bob")));
    expect(await getCoverage(asked)).toMatchObject({
      ok: true,
      files: [{ late: true, approved_by: ["bob"] }],
    });
  });
});

test("a rule's severity blocks on its own files, and the report says so", async () => {
  const rules = [
    { paths: ["pay/"], blocking_severity: "medium" },
    { paths: ["docs/"], blocking_severity: "critical" },
  ];
  const repo = ruled(rules, { allowed_signers: null, blocking_severity: "high" });
  const debt = (id, file, severity) => ({
    ...DEBT,
    id,
    severity,
    location: `${file}:1`,
    impact: `About ${id}.`,
  });
  const findings = [
    debt("fee", FEE, "medium"),
    debt("src", FILE, "medium"),
    debt("doc", "docs/a.md", "high"),
  ];
  const { verdict, report_path } = await review(repo, { [FEE]: "x\n", "docs/a.md": "a\n" }, findings);
  const checked = await checkChange({ cwd: repo.dir });
  expect([verdict, checked.findings.filter(({ blocking }) => blocking).map(({ id }) => id)]).toEqual([
    "blocked",
    ["fee"],
  ]);
  expect((await fileIn(repo, FEE)).rule).toBe("Under rule 1 (pay/), a medium finding blocks.");
  expect(repo.record(report_path).page).toContain("Verdict: blocked");
});

describe("the policy itself", () => {
  test("takes the strictest rule and no exemption", async () => {
    const repo = ruled([ALL, PAY], { unreviewed_ok: ["*"] });
    withSettings(repo, { rules: [] });
    await reviewAs("ci", repo);
    await approveAs("ann", repo);
    expect(await fileIn(repo, SETTINGS)).toMatchObject({
      status: "unapproved",
      reason: expect.stringMatching(
        /^The gate's own files must meet every rule. Rule 2 \(pay\/\) needs 1 approval of this content by bob/,
      ),
    });
    await approveAs("bob", repo);
    expect((await statuses(repo)).ok).toBe(true);
  });

  test("cannot be changed by a branch for its own review", async () => {
    const repo = ruled([ALL], { ref: "review-ledger" });
    repo.git("branch", "lax");
    repo.git("switch", "-q", "lax");
    withSettings(repo, { rules: [], allowed_signers: null });
    repo.git("switch", "-q", "feature");
    withSettings(repo, { base: "lax", ref: null });
    await review(repo);
    expect((await statuses(repo))[FILE]).toBe("untrusted");
    expect((await reviewAs("ci", repo, null, [BLOCKER])).verified_ref).toBe("refs/heads/review-ledger");
  });

  test.each([
    [
      "names a stranger",
      (repo) => withSettings(repo, { rules: [{ ...ALL, reviewed_by: ["cj"] }] }),
      /"cj" has no key/,
    ],
    [
      "loses the reviewer's key",
      (repo) => repo.commit({ [SIGNERS]: signersFile("ann", "bob", "test") }),
      /"ci" has no key/,
    ],
    ["loses the signers file", (repo) => repo.commit({ [SIGNERS]: null }), /which is not there/],
    ["cannot be read", (repo) => repo.commit({ [SETTINGS]: "{" }), /review-report.json/],
  ])(
    "that %s is refused when it is read, and in the change that brings it",
    async (_what, change, expected) => {
      const repo = ruled();
      change(repo);
      const read = await repo.runText("status");
      expect([read.code, read.stderr]).toEqual([2, expect.stringMatching(expected)]);
      const { json } = await repo.run("check", "--base", "main");
      expect(json.problems).toMatchObject([
        { code: "policy_invalid", message: expect.stringMatching(expected) },
      ]);
      await asPrinted(repo, json.next);
      expect((await repo.run("check")).json.problems).toEqual([]);
    },
  );

  test.each([
    ["ci", 'valid-before="20200101"', ["policy_invalid"]],
    ["ci", 'valid-after="29990101"', ["policy_invalid"]],
    ["bob", 'valid-before="20200101"', ["policy_invalid"]],
    ["ann", 'valid-before="20200101"', []],
    ["ci", 'valid-before="29990101"', []],
  ])("that makes %s's key %s has the problems %j", async (name, option, codes) => {
    const repo = ruled([ALL, PAY]);
    repo.commit({ [SIGNERS]: repo.read(SIGNERS).replace(new RegExp(`^${name} `, "m"), `$&${option} `) });
    expect((await repo.run("check")).json.problems.map(({ code }) => code)).toEqual(codes);
  });

  test("is refused when it is sound on the branch, and would not be on the base as that is now", async () => {
    const repo = ruled();
    withSettings(repo, { rules: [{ ...ALL, reviewed_by: ["dev"] }] });
    repo.git("switch", "-q", "main");
    repo.commit({ [SIGNERS]: signersFile("ci", "ann", "bob", "test") });
    expect((await repo.run("check", "--head", "feature")).json.problems).toMatchObject([
      { code: "policy_invalid" },
    ]);
  });

  test("lets no revert through unreviewed, since anyone can revert a fix", async () => {
    const repo = ruled([ALL], { ref: "review-ledger" });
    await reviewAs("ci", repo);
    squash(repo, "feature");
    repo.git("switch", "-q", "-c", "undo");
    repo.git("revert", "--no-edit", "HEAD");
    expect(await statuses(repo)).toEqual({ ok: false, [FILE]: "unreviewed" });
  });
});

describe("a stack", () => {
  /** Two reviewed branches that edit the fee, each approved by some people. */
  async function approvedBy(approvals, lower, upper) {
    const rules = [ALL, { paths: ["pay/"], approvals, decided_by: ["ann", "bob", "dev"] }];
    const repo = ruled(rules, { ref: "review-ledger" });
    await reviewAs("ci", repo, { [FEE]: "one\n" });
    for (const name of lower) await approveAs(name, repo);
    repo.git("switch", "-qc", "upper");
    await reviewAs("ci", repo, { [FEE]: "two\n" }, [], { goal: "upper", base: "feature" });
    for (const name of upper) await approveAs(name, repo, { goal: "upper" });
    return repo;
  }

  test.each([
    [1, ["ann"], ["bob"]],
    [2, ["ann", "bob"], ["bob", "dev"]],
  ])("passes when each part has %i of its own approvals", async (count, lower, upper) => {
    const repo = await approvedBy(count, lower, upper);
    const { status, approved_by } = await fileIn(repo, FEE, { base: "main" });
    expect([status, approved_by.toSorted()]).toEqual(["reviewed", [...new Set([...lower, ...upper])]]);
  });

  test.each([
    [1, [], ["bob"]],
    [2, ["ann"], ["bob", "dev"]],
  ])("that lacks one of %i below is told to approve it all", async (count, lower, upper) => {
    const repo = await approvedBy(count, lower, upper);
    const { ok, next } = await checkChange({ cwd: repo.dir, base: "main" });
    expect(ok).toBe(false);
    await atDeskOf("bob", () => asPrinted(repo, withKey(next, "bob")));
    expect((await checkChange({ cwd: repo.dir, base: "main" })).ok).toBe(true);
  });
});

test.each([
  [
    /valid today/,
    SIGNERS,
    { [SIGNERS]: signersFile("ci", "ann", "bob", "test").replace("ci ", '$&valid-before="20200101" ') },
  ],
  [/line 2 is not/, SIGNERS, { [SIGNERS]: `${signersFile("ci")}ann\n` }],
  [/about pay\/, and no file/, SETTINGS, { [FEE]: null }],
])("doctor says %s, and opens %s", async (expected, file, files) => {
  const repo = ruled([ALL, PAY]);
  repo.commit(files);
  const { checks } = await diagnose({ cwd: repo.dir });
  expect(checks.find(({ message }) => expected.test(message)).commands).toEqual([
    expect.stringContaining(file),
  ]);
});

describe("history", () => {
  test("keeps the proofs of a key that was removed, and an auditor's own file revokes it", async () => {
    const repo = ruled();
    const since = repo.head("main");
    await reviewAs("ci", repo);
    squash(repo, "feature");
    const rotated = `${signersFile("ann", "bob", "test")}ci ${publicKeyOf("dev")}\n`;
    const removal = repo.commit({ [SIGNERS]: rotated });
    const asked = { cwd: repo.dir, since, paths: [FILE] };
    expect([
      (await getCoverage(asked)).ok,
      (await auditLedger({ ...asked, requireSigned: true })).ok,
    ]).toEqual([true, true]);

    const allowedSigners = join(scratch(), "signers");
    writeFileSync(allowedSigners, rotated);
    expect((await getCoverage({ ...asked, allowedSigners })).files[0].gaps).toMatchObject([
      { status: "untrusted" },
    ]);
    expect((await auditLedger({ cwd: repo.dir, allowedSigners })).problems).toMatchObject([
      { code: "unknown_signer" },
    ]);

    repo.commit({ [FILE]: "later\n" });
    await reviewAs("ci", repo, null, [], { goal: "late", base: removal, head: repo.head() });
    expect(await landed(repo, removal)).toEqual(["untrusted"]);
  });

  test("takes no review that reaches back to before the rule", async () => {
    const repo = ruled([]);
    const start = repo.head("main");
    repo.git("switch", "-q", "main");
    repo.commit({ [FILE]: "one\n" });
    const rule = withSettings(repo, { rules: [ALL] });
    repo.commit({ [FILE]: "two\n" });
    await reviewAs("test", repo, null, [], { base: start, head: repo.head() });
    expect(await landed(repo, rule)).toEqual(["untrusted"]);
  });

  test("goes by when a change landed, and not by the time that a record claims", async () => {
    const signers = signersFile("ci", "ann", "bob", "test").replace("ci ", 'ci valid-before="20200101" ');
    const repo = ruled([ALL], {}, { [SIGNERS]: signers });
    const since = repo.head("main");
    await reviewAs("ci", repo, null, [], { now: new Date("2019-06-01") });
    expect(await statuses(repo)).toEqual({ ok: false, [FILE]: "untrusted" });
    squash(repo, "feature");
    expect(await landed(repo, since)).toEqual(["untrusted"]);

    const env = { ...process.env, GIT_COMMITTER_DATE: "2019-07-01T00:00:00Z" };
    execFileSync("git", ["commit", "-q", "--amend", "--no-edit"], { cwd: repo.dir, env });
    expect(await landed(repo, since)).toEqual(["untrusted"]);
  });

  test("keeps a merged blocker on its lines, though advice claims to have replaced them", async () => {
    const repo = ruled();
    await reviewAs("ci", repo, { [FILE]: "const blocked = true;\n" }, [BLOCKER]);
    for (const text of ["one\n", "two\n"]) await review(repo, { [FILE]: text });
    squash(repo, "feature");
    repo.git("switch", "-qc", "again");
    repo.commit({ [FILE]: "const blocked = true;\n\n" });
    const { must_answer } = await freezeTarget({ cwd: repo.dir, goal: "again", sign: keyOf("ci") });
    expect(must_answer).toEqual([BLOCKER.id]);
  });
});

test("--explain shows the rule, and why each record counts or does not", async () => {
  const repo = ruled([ALL, PAY]);
  await reviewAs("ci", repo, { [FEE]: "draft\n" });
  await reviewAs("ci", repo, { [FEE]: "final\n" });
  await review(repo, null, [], { goal: "own", reviewer: "Me" });
  await approveAs("ann", repo);
  await approveAs("bob", repo);
  const { explained } = await checkChange({ cwd: repo.path("pay"), explain: "fee.js" });
  expect(explained.requires.map(({ key, value, rule }) => `${key}: ${value}; ${rule}`)).toEqual([
    "reviewed_by: ci; rule 1 (*)",
    "decided_by: bob, but no author of the change; rule 2 (pay/)",
    "approvals: 1, by bob, but no author of the change; rule 2 (pay/)",
    "blocking_severity: critical; null",
  ]);
  expect(
    explained.records
      .map(({ label, verified_by, counted, reason }) => `${label}, ${verified_by}, ${counted}: ${reason}`)
      .sort(),
  ).toEqual([
    "approval, ann, false: For this file, rule 2 (pay/) wants bob, but no author of the change, and not ann.",
    "approval, bob, true: It approves this content.",
    "review 1, ci, false: It is of another version of the file.",
    "review 1, null, false: It does not count: it is not signed.",
    "review 2, ci, true: It covers this content.",
  ]);
  const { code, stdout } = await repo.runText("check", "--explain", FEE);
  expect([code, stdout]).toEqual([
    0,
    expect.stringContaining("Not counted: review 1 of own, by Me (self-reported)"),
  ]);
  expect((await repo.runText("check", "--explain", "pay/other.js")).stdout).toMatch(
    /^pay\/other.js: not in this change\nIt requires:/m,
  );
  for (const flags of [["pay"], ["../outside"], [FEE, "--each"]])
    expect((await repo.runText("check", "--explain", ...flags)).code).toBe(2);
});
