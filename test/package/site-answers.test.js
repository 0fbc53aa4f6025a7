// What the site says of a ledger, read in a browser.
import { expect } from "vitest";
import * as rr from "../../dist/library/index.js";
import { BLOCKER, FILE, review } from "../support/delivery.js";
import { dealResult } from "../support/published.js";
import { finding, Repo, result } from "../support/repo.js";
import { publish, recordUrl, rowsAt, testsIn, textOf, textsIn, textsOf } from "../support/site.js";

const test = testsIn("chromium");
const DECIDED = { owner: "Tech lead", rationale: "Known.", reverseIf: ["It shows."] };

const decide = (repo, { report_sha256 }, more) =>
  rr.overrideRecord({ cwd: repo.dir, record: report_sha256, ...DECIDED, ...more });

/** A goal on a branch and a file of its own, with a review for each list of findings. Gives the envelopes. */
async function delivery(repo, goal, rounds, { merge = false } = {}) {
  repo.git("switch", "-q", "-c", goal, "main");
  const envelopes = [];
  for (const [round, findings] of rounds.entries()) {
    const placed = findings.map((one) => ({ ...one, location: `src/${goal}.js:1` }));
    envelopes.push(await review(repo, { [`src/${goal}.js`]: `${round}\n` }, placed, { goal }));
  }
  repo.git("switch", "-q", "main");
  if (merge) repo.git("merge", "-q", "--ff-only", goal);
  return envelopes;
}

test("nothing of a withdrawn record is in the site or in any export", async (open) => {
  const cycle = "kitty-specs/m/tasks/a/review-cycle-1.md";
  const excuse = "review_artifact_override_actor: zanzibar-actor\nreview_artifact_override_reason: zanzibar";
  const repo = Repo.withChange({ files: { [cycle]: `---\nverdict: rejected\n${excuse}\n---\nzanzibar\n` } });
  const cwd = repo.dir;
  const conditions_to_accept = [{ condition: "Move to zanzibar", criticality: "critical" }];
  const deal = await rr.writeDealReview({
    cwd,
    result: { ...dealResult(), conditions_to_accept },
    reviewer: "zanzibar-counsel",
  });
  const secret = { "zanzibar.js": "1\n" };
  const blocked = await review(repo, secret, [finding({ id: "zanzibar-id", location: "zanzibar.js:1" })], {
    reviewer: "zanzibar-model",
  });
  await decide(repo, blocked);
  const approval = await rr.approveTarget({ cwd, goal: "g", owner: "zanzibar-owner", rationale: "zanzibar" });
  const alone = await rr.writeReview({ cwd, files: ["zanzibar.js"], result: result() });
  const site = await publish(repo);
  expect(await textOf(await open(site.url()))).toContain("Move to zanzibar");

  for (const record of [deal, blocked, approval, alone, { report_sha256: cycle }])
    await decide(repo, record, { withdraw: true });
  // The coverage names the files that the commit holds, whoever reviewed them.
  repo.commit({ "zanzibar.js": null });
  await publish(repo, { out: site.out, withCode: true });
  expect(
    textsIn(site.out)
      .join()
      .match(/.{0,80}zanzibar.{0,80}/gi),
  ).toBe(null);
  for (const format of ["jsonl", "in-toto", "sarif", "csv"]) {
    const { document } = await rr.exportRecords({ cwd, format });
    // A record's own path has a slug of its subject.
    expect(document.replaceAll("artifact-zanzibar-js", "").match(/.{0,80}zanzibar.{0,80}/gi), format).toBe(
      null,
    );
  }
  expect(await textOf(await open(recordUrl(site, deal)))).toMatch(/ withdrawn .*Decided by Tech lead/);
});

test("only what is blocked now is listed as blocked, and an old review says what followed", async (open) => {
  const repo = Repo.withChange();
  const mended = await delivery(repo, "mended", [[BLOCKER], [BLOCKER], []]);
  await decide(repo, (await delivery(repo, "excused", [[BLOCKER]]))[0]);
  await delivery(repo, "stuck", [[BLOCKER], [BLOCKER]]);
  const [taken] = await delivery(repo, "old", [[BLOCKER]]);
  repo.git("switch", "-q", "old");
  await review(repo, { "src/old.js": "better\n" }, [], { goal: "new", supersedes: ["old"] });
  repo.git("switch", "-q", "main");
  const site = await publish(repo);

  const page = await open(site.url());
  expect(await textsOf(page, "#blocked :is(h3, strong)")).toEqual(["1 change is blocked now", "stuck"]);
  expect(await textOf(page, "#blocked")).toContain(BLOCKER.impact);
  expect(await rowsAt(page, site.url("index.html#verdict=blocked"))).toEqual(["stuck | Review 2"]);
  expect((await rowsAt(page, site.url("deliveries.html"))).sort()).toEqual([
    expect.stringMatching(/^excused \| .*decision/),
    "mended | passed",
    "new | passed",
    "old | taken over by new",
    "stuck | blocked 1 open blocker",
  ]);
  await page.goto(recordUrl(site, mended[0]));
  expect(await textOf(page, ".verdict")).toMatch(
    /What followed Review 2 was blocked not the latest .* Review 3 clean/,
  );
  await page.goto(recordUrl(site, taken));
  await page.locator(".verdict").getByRole("link", { name: "new" }).click();
  await page.getByRole("heading", { name: "new", exact: true }).waitFor();
});

test("an edited and a deleted report are named with the cause and never pass, with anchors or without", async (open) => {
  const repo = Repo.withChange();
  const [edited] = await delivery(repo, "edited", [[]], { merge: true });
  const [deleted] = await delivery(repo, "deleted", [[BLOCKER], []], { merge: true });
  await delivery(repo, "sound", [[]], { merge: true });
  const edit = repo.commit({
    [edited.report_path]: repo.read(edited.report_path).replaceAll('"summary":"Of', '"summary":"Forged'),
  });
  const removal = repo.commit({ [deleted.report_path]: null });
  const plain = repo.clone();
  // The edit leaves a valid record, so the tip alone cannot tell.
  const forged = await rr.showRecord({ cwd: Repo.init().dir, record: plain.path(edited.report_path) });
  expect([forged.passes, forged.sha256 === edited.report_sha256]).toEqual([true, false]);

  for (const clone of [repo, plain]) {
    const site = await publish(clone, { withCode: true });
    expect(site).toMatchObject({ records: 4, damaged: 2, audit_ok: false });
    const page = await open(site.url());
    expect(await textsOf(page, "#problems li")).toEqual([
      expect.stringMatching(`^Review 1: deleted .*${removal.slice(0, 12)}`),
      expect.stringMatching(`^Review 1: edited .*${edit.slice(0, 12)}`),
    ]);
    expect(await textOf(page, ".figures li")).toMatch(/ 3 1 passing$/);
    expect((await rowsAt(page, site.url("deliveries.html#passes=no"))).sort()).toEqual([
      "deleted | damaged",
      "edited | damaged",
    ]);
    expect(await rowsAt(page, site.url("records.html#verdict=clean"))).toEqual(["sound | Review 1"]);
    expect(await rowsAt(page, site.url("records.html#q=edited"), 3)).toEqual([
      "edited | Review 1 | was clean damaged",
    ]);
    await page.goto(recordUrl(site, { report_sha256: forged.sha256 }));
    expect(await textOf(page)).toMatch(/Do not rely on it.*Damaged\..*as it was written/);
    expect(await page.locator("#code").count()).toBe(0);
    expect(textsIn(site.out).join()).not.toContain("Forged");
  }
});

test("a clone that has not synced says what it lacks", async (open) => {
  const repo = Repo.withChange();
  await delivery(repo, "merged", [[]], { merge: true });
  await delivery(repo, "pushed", [[BLOCKER]]);
  const origin = repo.publish();
  await delivery(repo, "anchored", [[BLOCKER]]);
  await rr.syncLedger({ cwd: repo.dir, goals: ["anchored"] });
  const clone = origin.clone();
  const site = await publish(clone);
  const page = await open(site.url());
  expect(await textsOf(page, "#missing li")).toEqual([
    expect.stringMatching(/review-report sync --no-push/),
    "pushed blocked 1 of its reports and decisions is only in origin/pushed, and not counted here.",
  ]);
  expect(await textOf(page, ".figures li")).toBe("Changes that this clone counts 1 1 passing");
  await page.goto(site.url("deliveries.html"));
  expect(await textOf(page, ".doubts")).toBe("Evidence may be missing here.");

  await rr.syncLedger({ cwd: clone.dir, push: false });
  await publish(clone, { out: site.out });
  await page.goto(site.url());
  expect(await page.locator("#missing, .doubts").count()).toBe(0);
  expect(await textOf(page)).toMatch(/2 changes are blocked now .* last fetched at/);
});

test("a withdrawal that only a fetched branch holds keeps its record off the site", async (open) => {
  const repo = Repo.withChange();
  const debt = finding({ impact: "The key is zanzibar.", return_route: "debt_follow_up" });
  const [leaking] = await delivery(repo, "leak", [[debt]], { merge: true });
  repo.git("switch", "-q", "-c", "takeback");
  await decide(repo, leaking, { withdraw: true });
  const site = await publish(repo.clone("--branch", "main"));
  expect(textsIn(site.out).join()).not.toContain("zanzibar");
  expect(await textOf(await open(recordUrl(site, leaking)), ".lead")).toContain("withdrawn");
});

test("a delivery whose earlier review is not in the clone does not pass", async (open) => {
  const repo = Repo.withChange();
  const [first] = await delivery(repo, "g", [[BLOCKER], []], { merge: true });
  repo.commit({ [first.report_path]: null });
  const site = await publish(repo.clone("--depth", "1"));
  const page = await open(site.url());
  expect(await textOf(page, "#missing")).toMatch(/shallow.*Review 2: g .* in this clone/);
  expect(await rowsAt(page, site.url("deliveries.html#passes=no"))).toEqual(["g | incomplete"]);
  await page.goto(site.url("coverage.html"));
  expect(await textOf(page)).toMatch(/coverage is unknown.*git fetch/);
});

test("each finding shows its own state, and its code exactly", async (open) => {
  const repo = Repo.withChange();
  const snippet = "const s = `a b` + ``;\n\tif (x < 1) return '<b>';";
  const other = finding({
    id: "other",
    impact: "Other.",
    evidence: `It has \`s\`:\r\n\`\`\`js\r\n${snippet}\n\`\`\`\nThat is all.`,
  });
  const report = await review(repo, null, [BLOCKER, other]);
  const override = await decide(repo, report, { findings: [BLOCKER.id] });
  const site = await publish(repo);
  const page = await open(recordUrl(site, report));
  expect(await textsOf(page, ".finding .badge")).toEqual(["open, blocking", "accepted"]);
  expect(await textOf(page, ".verdict")).toMatch(/What to do .*\bother\b/);
  expect(await page.locator("#finding-other pre code").textContent()).toBe(snippet);
  expect(await textOf(page, "#finding-other")).toMatch(/It has `s`: const .* That is all\./);

  await page.goto(recordUrl(site, override));
  expect(await textOf(page, ".verdict")).toMatch(/so they do not block.*Fix what still blocks \(other\)/);
  await page.getByRole("link", { name: BLOCKER.impact }).click();
  expect(await textOf(page, ".finding:target")).toMatch(
    /accepted.*Decided by Tech lead \(self-reported\) Known\./,
  );
  expect(await rowsAt(page, site.url("findings.html#state=open&file=src&severity=HIGH"))).toEqual([
    `Other. ${FILE}:1 · Spec | open, blocking`,
  ]);
  expect(await rowsAt(page, site.url("findings.html#file=rc/"))).toEqual([]);
});

test("--with-code puts findings on their lines, and without it no source is published", async (open) => {
  const lines = (...edits) =>
    Array.from(
      { length: 40 },
      (_, at) => `${edits.includes(at + 1) ? "<new>" : "kept"} quokka ${at + 1}\r\n`,
    ).join("");
  const repo = Repo.withChange({ files: { "a.js": lines(), "gone.js": "old\n" } });
  const at = (id, location) => finding({ id, location, impact: id });
  const findings = [
    at("edit", "a.js:5"),
    at("far", "a.js:29-30"),
    at("past", "a.js:99"),
    at("lost", "gone.js:1"),
    at("loose", "the design"),
  ];
  repo.commit({ "a.js": lines(5), "gone.js": null, "b.bin": "\0", "big.txt": "x\n".repeat(2 ** 20 + 1) });
  const report = await review(repo, null, findings);
  const { out } = await publish(repo);
  expect((await repo.run("site", "--out", out, "--with-code")).code).toBe(0);
  const page = await open(recordUrl({ url: (name) => `file://${out}/${name}` }, report));
  const kept = (...numbers) => numbers.map((line) => `${line} ${line} kept quokka ${line}`);
  expect(await textsOf(page, ".file:first-of-type :is(tr, details > .remark)")).toEqual([
    "High open, blocking past",
    ...[
      "⋯",
      ...kept(2, 3, 4),
      "5 kept quokka 5",
      "5 <new> quokka 5",
      "High open, blocking edit",
      ...kept(6, 7, 8),
    ],
    ...["⋯", ...kept(26, 27, 28, 29, 30), "High open, blocking far", ...kept(31, 32, 33), "⋯"],
  ]);
  expect((await textsOf(page, ".file")).slice(1, 4)).toEqual([
    "gone.js deleted 1 old High open, blocking lost",
    "b.bin added It is binary.",
    expect.stringMatching(/^big.txt added .* no room/),
  ]);

  await publish(repo, { out });
  expect(textsIn(out).join()).not.toContain("quokka");
});
