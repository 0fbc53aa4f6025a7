// A reader's jobs, each done in a browser on one made-up ledger under a policy.
import { existsSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "vitest";
import * as rr from "../../dist/library/index.js";
import { review } from "../support/delivery.js";
import { approveAs } from "../support/policy.js";
import { followHint, problemPaths, Repo, scenario, scratch } from "../support/repo.js";
import {
  PHONE,
  publish,
  recordUrl,
  rowsAt,
  soon,
  testsIn,
  textOf,
  textsIn,
  textsOf,
} from "../support/site.js";
import {
  BLOCKERS,
  daysAgo,
  IN_PAY,
  LEAD,
  madeUpLedger,
  OLD,
  RECENT,
  SECURITY,
  WRONG,
} from "../support/site-ledger.js";

const test = testsIn("chromium");
const ledger = scenario(madeUpLedger);
let shared;

/** The ledger's envelopes, and the site that the command makes of it for v2.0.0. */
async function released() {
  if (shared) return shared;
  const { repo, origin: _none, ...made } = await ledger();
  const out = mkdtempSync(join(process.env.TEST_SANDBOX, "site-"));
  const { code, json } = await repo.run("site", "--out", out, "--at", "v2.0.0");
  expect([code, json.release]).toEqual([0, "v2.0.0"]);
  shared = { ...made, site: { out, url: (name = "index.html") => `${pathToFileURL(out)}/${name}` } };
  return shared;
}

const dayOf = (days) => daysAgo(days).toISOString().slice(0, 10);
const impacts = (...findings) => findings.map(({ impact }) => impact);
const titles = (page) => textsOf(page, "#rows th > a");

async function findingsAt(page, site, filters) {
  await rowsAt(page, site.url(`findings.html#${filters}`));
  return titles(page);
}

/** Each badge's words and its tone. */
function badgesIn(page, within = "main > .lead") {
  return page
    .locator(`${within} .badge`)
    .evaluateAll((all) => all.map((one) => `${one.textContent} (${one.classList[1]})`));
}

async function openChange(page, site, name) {
  await rowsAt(page, site.url("deliveries.html"));
  await page.getByRole("link", { name, exact: true }).first().click();
  await page.getByRole("heading", { name, exact: true }).waitFor();
}

test("the oldest finding that can wait is found by sorting, and has one date everywhere", async (open) => {
  const { site } = await released();
  const page = await open(site.url("findings.html#state=open&weight=debt"));
  const raised = page.getByRole("button", { name: "Raised", exact: true });
  await raised.press("Enter");
  expect(await titles(page)).toEqual(impacts(OLD, IN_PAY, RECENT));
  expect(await textOf(page, "#rows .age")).toMatch(/^100 days ago \d{4}-\d\d-\d\d$/);
  expect(await textOf(page, "[aria-sort=ascending]")).toBe("Raised");
  await page.keyboard.press("Space");
  await soon(() => new URL(page.url()).hash).toBe("#sort=-raised&state=open&weight=debt");
  await page.reload();
  await soon(() => titles(page)).toEqual(impacts(RECENT, IN_PAY, OLD));
  await page.getByRole("button", { name: "Clear filters" }).click();
  await soon(() => new URL(page.url()).hash).toBe("#sort=-raised");

  const phone = await open(site.url("findings.html#weight=debt&state=open"), { viewport: PHONE });
  await phone.getByLabel("Sort").selectOption("Oldest first");
  expect(await titles(phone)).toEqual(impacts(OLD, IN_PAY, RECENT));
  const plain = await open(site.url("findings.html"), { javaScriptEnabled: false });
  expect(await textOf(plain, `tr:has-text("${OLD.impact}")`)).toContain("100 days ago");
  await page.goto(site.url("stats.html"));
  expect(await textOf(page)).toContain("oldest 100 days");
  await page.getByRole("link", { name: "See the oldest first" }).click();
  await soon(() => titles(page)).toEqual(impacts(OLD, IN_PAY, RECENT));

  // A review of ten days ago repeats two findings of a hundred days ago.
  const [since, until] = [dayOf(20), dayOf(8)];
  const { repo } = await ledger();
  const asked = { cwd: repo.dir, since, until };
  expect(await findingsAt(page, site, `since=${since}&until=${until}`)).toEqual(impacts(RECENT));
  expect(await rowsAt(page, site.url(`deliveries.html#until=${dayOf(50)}`), 1)).toEqual(["rounding"]);
  expect((await rr.getStats(asked)).totals.raised).toBe(1);
  const { document } = await rr.exportRecords({ ...asked, format: "sarif", open: true });
  expect(JSON.parse(document).runs[0].results.map(({ properties }) => properties.id)).toEqual([RECENT.id]);
  const { findings } = await rr.listFindings({ cwd: repo.dir, severity: "low" });
  expect(findings.map(({ id }) => id)).toEqual([OLD.id, IN_PAY.id]);
});

test("a finding that another reviewer repeats stays with the one who raised it", async (open) => {
  const { site } = await released();
  const page = await open(site.url("stats.html"));
  await page.locator("tr:has-text('Model A') a[href$='state=false_positive']").click();
  await soon(() => titles(page)).toEqual(impacts(WRONG));
  expect(await textOf(page, "#rows td:last-child")).toBe("Model A");
  await page.getByRole("link", { name: WRONG.impact }).click();
  await soon(() => textOf(page, ".finding:target")).toMatch(/First raised \S+ by Model A/);
  expect(await findingsAt(page, site, "reviewer=Model B")).toEqual(impacts(RECENT));

  const { repo } = await ledger();
  const { json } = await repo.run("findings", "--state", "false_positive", "--reviewer", "model a");
  expect(json.findings).toMatchObject([{ id: WRONG.id, first_reviewer: "Model A" }]);
  const { document } = await rr.exportRecords({ cwd: repo.dir, format: "csv", goal: "rounding" });
  const rows = document.split("\r\n").filter((row) => row.includes(`,${WRONG.id},`));
  expect(rows.map((row) => row.split(",").at(-1))).toEqual(["Model A", "Model A"]);
});

test("--at gives the coverage of a release by its tag, and says that the rest is of today", async (open) => {
  const { site } = await released();
  const page = await open(site.url("coverage.html"));
  expect(await textOf(page)).toMatch(
    /^Coverage of v2\.0\.0 .*other pages are of today\. Not every change since v1\.0\.0 passed review\./,
  );
  expect(await textOf(page, "dd:last-child")).toBe("review-report coverage --at v2.0.0");
  // src/later.js came after the release, with no review either.
  expect(await rowsAt(page, site.url("files.html#gap=yes"))).toEqual(["src/legacy.js | gap"]);
  await page.goto(site.url());
  expect(await textOf(page, ".lead")).toMatch(/^Coverage is of v2\.0\.0\. Everything else is as of /);
  expect(await textOf(page, "#gaps h3")).toMatch(/^1 file of v2\.0\.0 /);

  const out = join(scratch(), "site");
  const refused = await Repo.withChange().run("site", "--out", out, "--at", "v9");
  expect([refused.code, problemPaths(refused), existsSync(out)]).toEqual([2, ["--at"], false]);
});

test("a folder's filter takes what findings --file takes", async (open) => {
  const [{ site }, { repo }] = [await released(), await ledger()];
  const page = await open(site.url("findings.html"));
  await page.getByLabel("File or folder").fill("src/pay");
  expect(await titles(page)).toEqual(impacts(IN_PAY));
  for (const file of ["./src//pay/", "src/pay/fee.js", "src/pay/..", ".", "pay", "fee.js", "SRC"]) {
    const { findings } = await rr.listFindings({ cwd: repo.dir, state: "all", file });
    expect((await findingsAt(page, site, `file=${file}`)).sort(), file).toEqual(impacts(...findings).sort());
  }
  expect(await textOf(page, "#unknown")).toContain("whole path");
  expect(await rowsAt(page, site.url("files.html#file=src/pay"), 1)).toEqual(["src/pay/fee.js"]);
});

test("each badge says what is true now", async (open) => {
  const { site, contract, ...made } = await released();
  const page = await open(site.url());
  expect(await textsOf(page, ".chart:first-child td:last-child")).toEqual(["0", "0", "1", "2", "5"]);
  await rowsAt(page, site.url("findings.html#state=false_positive"));
  const dismissed = await textOf(page, "#rows .badge");
  const seen = {};
  for (const [name, envelope] of Object.entries({ ...made, contract: contract.envelope })) {
    await page.goto(recordUrl(site, envelope));
    seen[name] = (await badgesIn(page)).join(", ");
  }
  expect(seen).toEqual({
    dismissal: `${dismissed} (note)`,
    lapsed: `was ${dismissed} (quiet), lapsed (bad)`,
    partly: "accepted (note), partly replaced (quiet)",
    replaced: "was accepted (quiet), replaced (quiet)",
    withdrawn: `was ${dismissed} (quiet), withdrawn (quiet)`,
    expired: "was accepted (quiet), expired (bad)",
    product: "needs proof (bad)",
    contract: "needs a person's review (note)",
    unsigned: "blocked (quiet), does not count (quiet)",
    refunds: "clean (good), needs approval (note)",
    approval: "approved (good)",
    outdatedApproval: "was approved (quiet), lapsed (quiet)",
  });
  await page.goto(recordUrl(site, made.expired));
  expect(await textOf(page, ".verdict")).toContain("has expired, so it allows nothing now");
  await page.goto(recordUrl(site, made.product));
  expect(await badgesIn(page, ".notice")).toEqual(["was accepted (quiet)", "expired (bad)"]);
  await page.goto(recordUrl(site, made.unsigned));
  expect(await badgesIn(page, ".finding")).toEqual(["open, does not count (quiet)"]);
  expect(await rowsAt(page, site.url("records.html#verdict=blocked"))).toEqual([
    "webhook-retries | Review 2",
  ]);
});

test("all seven unreviewed commits of a file can be reached, and every blocker, with no script too", async (open) => {
  const { site } = await released();
  const fold = (page, text) => page.locator(`summary:has-text("${text}")`);
  const commits = (text) => text.match(/Hotfix \d/g).length;
  for (const javaScriptEnabled of [true, false]) {
    const page = await open(site.url("files.html"), { javaScriptEnabled });
    expect(commits(await textOf(page))).toBe(5);
    await fold(page, "and 2 earlier").press("Enter");
    expect(commits(await textOf(page))).toBe(7);
    await page.goto(site.url());
    for (const text of ["and 6 earlier", "and 1 more"]) await fold(page, text).click();
    expect(commits(await textOf(page))).toBe(7);
    expect(await textOf(page, "#blocked")).toContain(BLOCKERS.at(-1).impact);
  }
});

test("an empty ledger's coverage page gives a first step, and a step for a late ledger works as printed", async (open) => {
  const repo = Repo.init();
  const page = await open("about:blank");
  for (const files of [null, { "a.js": "1\n" }]) {
    if (files) repo.commit(files);
    await page.goto((await publish(repo)).url("coverage.html"));
    expect(await textOf(page)).toMatch(/No review is saved here yet .* review-report run --with claude/);
    expect(await textOf(page)).not.toMatch(/--since|--at/);
  }
  await page.getByRole("link", { name: "Rules" }).click();
  await soon(() => textOf(page, ".notice")).toMatch(/^Nobody has to sign\..*self-reported/);

  repo.git("tag", "v0.1.0");
  repo.commit({ "a.js": "2\n" });
  repo.git("switch", "-q", "-c", "feature");
  await review(repo, { "a.js": "3\n" }, [], { now: daysAgo(-1) });
  await page.goto((await publish(repo, { at: "v0.1.0" })).url("coverage.html"));
  await followHint(repo, (await textOf(page, ".notice code")).replace("review-report ", ""));
  await page.goto(`${pathToFileURL(repo.path("review-site/coverage.html"))}`);
  expect(await textOf(page)).toMatch(/^Coverage of v0\.1\.0 .*since the first commit/);
});

test("a reader sees the rules, the signers, and who signed what", async (open) => {
  const { site, refunds, unsigned, expired } = await released();
  const page = await open(site.url("rules.html"));
  const cells = (row) => textsOf(page, `tr:has(th:has-text("${row}")) td`);
  const deciders = expect.stringMatching(`${LEAD}.*${SECURITY}`);
  expect(await cells("All files")).toEqual(["ci", deciders, expect.not.stringMatching(/\d/), "critical"]);
  for (const row of ["src/pay/", "own files"])
    expect(await cells(row)).toEqual(["ci", deciders, expect.stringMatching(/^2/), "medium or worse"]);
  expect(await cells(SECURITY)).toEqual(["in force", "3", expect.stringMatching(/^SHA256:/)]);
  await page.locator(`tr:has(th:has-text("${SECURITY}")) a`).click();
  await soon(() => textsOf(page, "#rows td:nth-child(4) p")).toEqual(Array(3).fill(`signed by ${SECURITY}`));

  await page.goto(recordUrl(site, refunds));
  expect(await textOf(page, ".lead")).toContain("by Model A, signed by ci");
  await page.goto(recordUrl(site, expired));
  expect(await textOf(page, ".lead")).toMatch(/Product owner.*self-reported/);
  const { not_counted: why } = await rr.showRecord({
    cwd: (await ledger()).repo.dir,
    record: unsigned.report_sha256,
  });
  expect(await rowsAt(page, site.url("records.html#verdict=advice"), 3)).toEqual([
    `search | Review 1 | blocked does not count ${why}`,
  ]);
});

test("a change shows the approvals that it has and still needs, as the gate counts them", async (open) => {
  const [{ site }, { repo }] = [await released(), await ledger()];
  const page = await open(site.url());
  expect(await textOf(page, "#approvals")).toMatch(
    `1 change is waiting for approval partial-refunds needs approval`,
  );
  await openChange(page, site, "partial-refunds");
  expect(await textOf(page, "#approvals")).toMatch(
    new RegExp(
      `1 of 2 approvals .*Still needs 1 more approval .* Approved by ${LEAD} For src/pay/refund.js Not counted ${SECURITY} `,
    ),
  );
  const { ok, files } = await rr.checkChange({ cwd: repo.dir, head: "partial-refunds" });
  expect([ok, files.find(({ path }) => path === "src/pay/refund.js").approved_by]).toEqual([false, [LEAD]]);
  await openChange(page, site, "card-fees");
  expect(await textOf(page, "#approvals")).toMatch(`2 of 2 approvals`);

  // Approvals are no review, a key that the rule does not name gives none, and a merge does not make up for one.
  repo.git("switch", "-q", "-c", "unread", "main");
  repo.commit({ "src/pay/tax.js": "1\n" });
  for (const name of ["lead", "security", "ci"]) await approveAs(name, repo, { goal: "unread" });
  repo.git("switch", "-q", "main");
  repo.git("merge", "-q", "--squash", "partial-refunds");
  repo.git("commit", "-q", "-m", "Squash");
  const later = await publish(repo);
  expect(await rowsAt(page, later.url("deliveries.html#passes=no&sort=change"))).toEqual(
    expect.arrayContaining([
      "partial-refunds | merged without approval has 1 of 2 approvals",
      "unread | review due",
    ]),
  );
  await rowsAt(page, later.url("deliveries.html#standing=review due"));
  await page.getByRole("link", { name: "unread" }).click();
  await soon(() => textOf(page, "#approvals")).toMatch(/2 of 2 approvals .* Not counted ci /);
  await page.getByRole("link", { name: "that do not count" }).click();
  await soon(() => textOf(page, ".timeline")).toMatch(/^Approval approved does not count .* signed by ci/);

  // A clone that lacks the reviewed commits gives the same answer.
  repo.git("branch", "-q", "-D", "partial-refunds");
  const plain = await publish(repo.clone("--single-branch"), { out: later.out });
  expect(await rowsAt(page, plain.url("deliveries.html#q=refunds"))).toEqual([
    "partial-refunds | merged without approval has 1 of 2 approvals",
  ]);
  expect(textsIn(plain.out).join()).not.toContain("unread<");
});
