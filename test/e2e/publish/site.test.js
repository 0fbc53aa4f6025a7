import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { CHROMIUM } from "../../../scripts/bench/chromium.mjs";
import { buildLedger } from "../../../scripts/bench/ledger.mjs";
import {
  DAMAGED,
  dealResult,
  MARKUP,
  NO_RESET,
  openBrowser,
  override,
  threeReviews,
} from "../../support/published.js";
import { finding, problemPaths, Repo, result, scratch } from "../../support/repo.js";

if (!CHROMIUM) process.stderr.write("Skipping the site's browser tests: no chromium was found on PATH.\n");
const browserTest = test.skipIf(!CHROMIUM);

async function publish(repo, out = join(scratch(), "site")) {
  const { code, json } = await repo.run("site", "--out", out);
  expect(code, JSON.stringify(json)).toBe(0);
  return { ...json, url: pathToFileURL(json.index).href };
}

function textsIn(folder) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"));
}

const expectText = (page, selector, text) =>
  expect.poll(() => page.innerText(selector), { timeout: 30_000 }).toBe(text);
const cellTexts = (rows) =>
  rows.map((row) => [...row.querySelectorAll("td")].map((cell) => cell.textContent.trim()));
const isTooWide = () => document.documentElement.scrollWidth > innerWidth;

browserTest("a site of mixed records is searched, filtered and followed to a finding, offline", async () => {
  const { repo, envelopes } = await threeReviews();
  expect((await override(repo, envelopes[2])).code).toBe(0);
  await repo.retain(dealResult(), "--gate", "deal");
  repo.git("switch", "-q", "-c", "other", "main");
  const file = "<svg onload=alert(1)>.js";
  repo.commit({ [file]: "1\n" });
  const marked = finding({
    location: `${file}:1`,
    impact: MARKUP,
    evidence: `\`${MARKUP}\``,
    lens: "standards",
  });
  await repo.retain(result([marked], { reviewer: MARKUP }), "--goal", MARKUP);
  repo.commit({ [DAMAGED]: `Not a record. ${MARKUP}\n` });
  const before = repo.fingerprint();
  const site = await publish(repo);
  expect(site).toMatchObject({ records: 7, lineages: 4, damaged: 1, audit_ok: false });
  expect(repo.fingerprint()).toEqual(before);

  const { page, faults } = await openBrowser();
  await page.goto(site.url);
  await expectText(page, "#matches", "7 records, newest first");
  const bars = await page.locator(".chart svg").evaluateAll((all) => all.map(({ ariaLabel }) => ariaLabel));
  expect(bars).toEqual([
    ...["1 high", "none", "none", "1 low", "1 critical, 1 high"],
    ...["1 not passing", "none", "1 validated, approved or overridden"],
  ]);

  await page.keyboard.press("/");
  await page.keyboard.type("NEVER resets");
  await expectText(page, "#matches", "3 of 7 records");
  await page.getByLabel("Severity").and(page.locator("select")).selectOption("low");
  await expectText(page, "#matches", "1 of 7 records");
  await page.getByRole("link", { name: "login", exact: true }).press("Enter");
  await expectText(page, "h1", "login");
  expect(await page.locator(".history tbody tr").evaluateAll(cellTexts)).toEqual([
    ["new", "still open", "still open"],
    ["", "new", "still open"],
    ["new", "gone", ""],
  ]);
  await page.getByRole("link", { name: NO_RESET.impact }).click();
  await expectText(page, "h1", "Review 3: login");
  expect(await page.innerText(".finding:target")).toMatch(/accepted by an override[\s\S]*drop the old ones/);
  expect(await page.innerText("main")).toMatch(/blocked overridden[\s\S]*Audit passed[\s\S]*Product owner/);

  await page.goBack();
  await page.goBack();
  await expectText(page, "#matches", "1 of 7 records");
  await page.getByRole("button", { name: "Clear filters" }).click();
  await page.selectOption("[name=verdict]", "damaged");
  await page.getByRole("link", { name: "Review report" }).click();
  await expectText(page, "h1", "Review report: Unreadable record");
  expect(await page.innerText("main")).toMatch(/Damaged\.[\s\S]*Audit failed\./);

  await page.goto(`${site.url}#gate=deal`);
  await page.getByRole("link", { name: "Deal report" }).click();
  await expectText(page, "h1", "Deal report: hosting-renewal");
  expect(await page.innerText("main")).toContain(`Two years. ${MARKUP}`);

  await page.goto(`${site.url}#lens=standards`);
  await expectText(page, "#rows th", MARKUP);
  await page.getByRole("link", { name: "Review 1" }).click();
  await expectText(page, ".finding h3", MARKUP);
  expect(await page.innerText("main")).toContain(`${file} added`);

  // Every page, on a dark phone: it fits, holds none of the users' elements, and its links lead somewhere.
  await page.setViewportSize({ width: 360, height: 740 });
  await page.emulateMedia({ colorScheme: "dark" });
  const pages = readdirSync(site.out, { recursive: true }).filter((name) => name.endsWith(".html"));
  expect(pages).toHaveLength(7 + 4 + 2);
  for (const name of pages) {
    await page.goto(pathToFileURL(join(site.out, name)).href);
    expect(await page.evaluate(isTooWide), name).toBe(false);
    expect(await page.locator("body :is(img, b, script, [onload])").count(), name).toBe(0);
    const links = await page.locator("a").evaluateAll((all) => all.map(({ href }) => href));
    expect(links.filter((href) => !existsSync(new URL(href)))).toEqual([]);
  }
  expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe("rgb(15, 18, 24)");
  expect(faults).toEqual([]);
});

browserTest("a long list holds one page of rows at a time", async () => {
  const repo = new Repo(scratch());
  await buildLedger(repo.dir, 120);
  const site = await publish(repo);
  expect(site).toMatchObject({ records: 120, damaged: 0, audit_ok: true });
  const { page, faults } = await openBrowser();
  await page.goto(site.url);
  const times = [];
  for (const [number, rows] of [50, 50, 20].entries()) {
    await expectText(page, "#place", `Page ${number + 1} of 3`);
    expect(await page.locator("#rows tr").count()).toBe(rows);
    times.push(...(await page.locator("#rows time").allInnerTexts()));
    await page.press("#older", "Enter");
  }
  expect(times).toEqual([...new Set(times)].sort().reverse());
  await page.fill("[name=since]", "2024-01-01");
  await page.fill("[name=until]", "2024-12-31");
  await expectText(page, "#matches", "40 of 120 records");
  expect(faults).toEqual([]);
});

test("--out never takes a folder that the site did not make", async () => {
  const repo = Repo.withChange();
  const folder = scratch();
  writeFileSync(join(folder, "index.html"), "mine");
  const before = repo.fingerprint();
  for (const out of [folder, join(folder, "index.html"), ".", "src", ".git", ""]) {
    const refused = await repo.run("site", "--out", out);
    expect([refused.code, problemPaths(refused)], out).toEqual([2, ["--out"]]);
  }
  expect(textsIn(folder)).toEqual(["mine"]);
  expect(repo.fingerprint()).toEqual(before);

  const out = join(folder, "empty");
  mkdirSync(out);
  expect(await publish(repo, out)).toMatchObject({ records: 0, audit_ok: true });
});

test("publishing again drops what is withdrawn or gone, and keeps other people's files", async () => {
  const repo = Repo.withChange();
  const envelope = await repo.retain(result([finding({ evidence: "The word is zanzibar." })]), "--goal", "g");
  repo.commit({ [DAMAGED]: "Not a record.\n" });
  const { out } = await publish(repo);
  expect(textsIn(out).join()).toContain("zanzibar");

  const outside = join(scratch(), "notes.txt");
  writeFileSync(outside, "mine");
  writeFileSync(join(out, "records", "notes.html"), "also mine");
  new Repo(out).put({ "audit.html": null });
  symlinkSync(outside, join(out, "audit.html"));
  repo.git("reset", "-q", "--hard", "HEAD~");
  expect((await override(repo, envelope, "--withdraw")).code).toBe(0);
  expect(await publish(repo, out)).toMatchObject({ records: 2, lineages: 1, damaged: 0 });
  expect(textsIn(out).join()).not.toMatch(/zanzibar|torn-/);
  expect(textsIn(out)).toContain("also mine");
  expect(readFileSync(outside, "utf8")).toBe("mine");
});

test("cycles with the same bytes or no date each get a page, and go by their number", async () => {
  const folder = "kitty-specs/m/tasks";
  const overridden = "review_artifact_override_actor: Lead\nreview_artifact_override_reason: Known.";
  const repo = Repo.withChange({
    files: {
      [`${folder}/a/review-cycle-2.md`]: `---\nverdict: rejected\nreviewed_at: "2026-01-02"\n${overridden}\n---\nNo.\n`,
      [`${folder}/a/review-cycle-10.md`]: "Looks fine.\n",
      [`${folder}/b/review-cycle-10.md`]: "Looks fine.\n",
    },
  });
  const { out, records } = await publish(repo);
  expect([records, readdirSync(join(out, "records")).length]).toEqual([3, 3]);
  const timeline = textsIn(join(out, "lineages")).find((text) => text.includes("<h1>m/a</h1>"));
  expect(timeline).toMatch(/<strong>Cycle 2<.*<strong>Override \(accept\)<.*<strong>Cycle 10<.*undated/s);
  const latest = await repo.runText("export", "--format", "jsonl", "--latest", "--goal", "m/a");
  expect(JSON.parse(latest.stdout).cycle_number).toBe(10);
});
