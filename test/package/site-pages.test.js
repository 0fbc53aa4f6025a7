// Every kind of page, and the ways between them.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import * as rr from "../../dist/library/index.js";
import { buildLedger } from "../../scripts/bench/ledger.mjs";
import { review } from "../support/delivery.js";
import { DAMAGED, dealResult, MARKUP, NO_RESET, TWO_COUNTERS } from "../support/published.js";
import { finding, PROJECT, problemPaths, Repo, scratch } from "../support/repo.js";
import { PHONE, publish, rowsAt, soon, testsIn, textOf, textsOf } from "../support/site.js";

const test = testsIn("chromium");

function everyKind() {
  const repo = Repo.init();
  const input = readFileSync(join(PROJECT, "test/fixtures/format-1.fast-import"));
  execFileSync("git", ["fast-import", "--quiet"], { cwd: repo.dir, input });
  repo.git("switch", "-q", "-f", "feature");
  return repo;
}

function lookAtPage() {
  return {
    isTooWide: document.documentElement.scrollWidth > innerWidth,
    foreign: document.querySelectorAll("body :is(img, b, script, [onload])").length,
    links: [...document.querySelectorAll("a")].map(
      (link) => new URL(link.getAttribute("href"), location).href,
    ),
    totals: [...document.querySelectorAll(".total, .stack a")].map((link) => [
      link.getAttribute("href"),
      Number.parseInt(link.textContent, 10),
    ]),
    // What users typed, paths and hashes are in code or in their own span.
    keys: [
      ...document.querySelectorAll(
        "dt, th[scope=col], h2, strong, .badge, [name=state] option, [name=verdict] option",
      ),
    ].flatMap(({ textContent }) => textContent.match(/\b[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+\b/g) ?? []),
    first: [...document.querySelectorAll("main :is(dt, dd)")]
      .slice(0, 4)
      .map(({ textContent }) => textContent)
      .join("\n"),
  };
}

test("every page fits a phone and keeps text as text, and every total leads to what it counts", async (open) => {
  const repo = everyKind();
  const cwd = repo.dir;
  await rr.writeDealReview({ cwd, result: dealResult() });
  repo.git("switch", "-q", "-c", "marked");
  const file = "<svg onload=alert(1)>/a.js";
  const marked = finding({
    location: `${file}:1`,
    impact: MARKUP,
    evidence: `\`${MARKUP}\``,
    lens: "standards",
  });
  await review(repo, { [file]: `${MARKUP}\n` }, [marked, TWO_COUNTERS], {
    goal: MARKUP,
    base: "feature",
    reviewer: MARKUP,
  });
  repo.commit({ [DAMAGED]: `Not a record. ${MARKUP}\n`, "unreviewed.js": "1\n" }, MARKUP);
  const before = repo.fingerprint();
  const site = await publish(repo, { withCode: true, title: MARKUP });
  expect(site).toMatchObject({ records: 15, damaged: 1, audit_ok: false });
  expect(repo.fingerprint()).toEqual(before);

  const page = await open(site.url(), { viewport: PHONE, colorScheme: "dark" });
  expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe("rgb(15, 18, 24)");
  const totals = new Map();
  const firstWords = new Map();
  for (const name of readdirSync(site.out, { recursive: true }).filter((one) => one.endsWith(".html"))) {
    await page.goto(site.url(name));
    const seen = await page.evaluate(lookAtPage);
    const broken = seen.links.filter((href) => !existsSync(new URL(href)));
    expect({ ...seen, broken }, name).toMatchObject({ isTooWide: false, foreign: 0, keys: [], broken: [] });
    for (const [href, number] of seen.totals) totals.set(`${number} ${href}`, [href, number]);
    firstWords.set(name, seen.first);
  }

  const { records } = await rr.listRecords({ cwd });
  for (const { kind, sha256, path } of records.filter(({ verdict }) => verdict !== "damaged")) {
    const { meaning, advice } = await rr.showRecord({ cwd, record: path });
    const said = `What it means\n${meaning}\nWhat to do\n${advice.replaceAll("`", "")}`;
    const pages =
      kind === "review-cycle"
        ? [...firstWords.values()].join()
        : firstWords.get(`records/${sha256.slice(0, 16)}.html`);
    expect(pages, path).toContain(said);
  }

  expect(totals.size).toBeGreaterThan(40);
  for (const [href, number] of [...totals.values()].sort()) {
    await page.goto(site.url(href));
    await soon(async () => `${href}: ${await page.innerText("#matches")}`).toContain(`${href}: ${number} `);
  }
  const [stats, coverage] = [await rr.getStats({ cwd }), await rr.getCoverage({ cwd })];
  expect([...totals.keys()]).toEqual(
    expect.arrayContaining([
      `${stats.totals.raised} findings.html`,
      `${stats.totals.blocked.count} records.html#counted=blocked`,
      `${coverage.totals.gap} files.html#shipped=yes&status=gap`,
    ]),
  );
  expect(await rowsAt(page, site.url("files.html#q=unreviewed.js"), 3)).toEqual([
    expect.stringMatching(/^unreviewed.js \| gap \| .* by Test, [\d-]+ \w{12}$/),
  ]);
});

test("a long list has pages, with JavaScript and without", async (open) => {
  const repo = new Repo(scratch());
  await buildLedger(repo.dir, 210);
  const site = await publish(repo, { since: "HEAD" });
  const page = await open(site.url("records.html#page=4"));
  expect([await textOf(page, "#place"), await page.locator("#rows tr").count()]).toEqual(["Page 4 of 5", 50]);
  const times = await textsOf(page, "#rows time");
  await page.press("#older", "Enter");
  times.push(...(await textsOf(page, "#rows time")));
  expect(times).toEqual([...new Set(times)].sort().reverse());
  expect(times).toHaveLength(60);
  await page.fill("[name=since]", "2024-01-01");
  await page.fill("[name=until]", "2024-12-31");
  expect(await textOf(page, "#matches")).toBe("70 of 210 reports and decisions");

  const plain = await open(site.url(), { javaScriptEnabled: false });
  const links = () => plain.locator("a[href^='records/']").evaluateAll((all) => all.map(({ href }) => href));
  await plain.getByRole("link", { name: "210 in all" }).click();
  await plain.getByRole("link", { name: "Next" }).waitFor();
  const reached = await links();
  await plain.getByRole("link", { name: "Next" }).click();
  await plain.getByText("Page 2 of 2").waitFor();
  expect(new Set([...reached, ...(await links())]).size).toBe(210);
});

test("an empty site gives a first step, and a wrong baseline writes nothing", async (open) => {
  const repo = Repo.init();
  expect(await textOf(await open((await publish(repo)).url()))).toMatch(
    /No review .* review-report run --with claude/,
  );
  repo.commit({ "a.js": "1\n" });
  const out = join(scratch(), "site");
  const refused = await repo.run("site", "--out", out, "--since", "v9");
  expect([refused.code, problemPaths(refused), existsSync(out)]).toEqual([2, ["--since"], false]);
});

for (const inBrowser of [test, testsIn("firefox")]) {
  inBrowser(
    "a view outlives the skip link and Back, opens at its list on a phone, and never shows more than was asked",
    async (open) => {
      const repo = Repo.withChange();
      await review(repo, { "src/limit.js": "1\n" }, [TWO_COUNTERS], { goal: "login" });
      const { report_sha256: hash } = await review(repo, { "src/limit.js": "2\n" }, [NO_RESET], {
        goal: "login",
      });
      const site = await publish(repo);
      const page = await open(site.url("records.html"));
      // Firefox does not tell the driver of a page that comes back from its cache, so the page itself is asked.
      const view = () =>
        page.evaluate(() => [
          location.hash,
          document.querySelector("[name=verdict]")?.value,
          document.querySelectorAll("#rows tr").length,
        ]);

      await page.selectOption("[name=verdict]", "blocked");
      await page.press(".skip", "Enter");
      expect(await page.evaluate(() => document.activeElement.id)).toBe("main");
      await page.getByRole("link", { name: "Review 2" }).click();
      await page.getByRole("heading", { name: "Review 2: login" }).waitFor();
      // The page may be gone before it can reply. The next line shows whether it went back.
      await page.evaluate(() => history.back()).catch(() => {});
      await soon(view).toEqual(["#verdict=blocked", "blocked", 1]);

      const phone = await open(site.url("index.html#verdict=blocked&lens=spec"), { viewport: PHONE });
      await soon(() => textOf(phone, "#matches")).toBe("1 of 2 reports and decisions");
      expect(await textOf(phone, "#more summary")).toBe("Verdict: blocked · Lens: Spec");
      const bottom = await phone.evaluate(
        () => document.querySelector("#rows tr").getBoundingClientRect().bottom,
      );
      expect(bottom).toBeLessThan(PHONE.height);

      const listed = (filters) => rowsAt(phone, site.url(`records.html#${filters}`));
      for (const [filters, why] of [
        ["verdict=blokked", /Nothing here has "blokked" for "Verdict"\. The choices are: blocked/],
        ["since=yesterday", /not a date/],
        ["colour=red", /no filter "colour"/],
      ]) {
        expect(await listed(filters)).toEqual([]);
        expect(await textOf(phone, "#unknown")).toMatch(why);
      }
      expect(await listed(`q=${hash.slice(0, 6).toUpperCase()}`)).toEqual(["login | Review 2"]);
      for (const part of [hash.slice(0, 5), hash.slice(20, 30)])
        expect(await listed(`q=${part}`)).toEqual([]);
      await phone.getByRole("button", { name: "Clear filters" }).click();
      await phone.keyboard.type("NEVER resets");
      await soon(() => textOf(phone, "#matches")).toBe("1 of 2 reports and decisions");
    },
  );
}
