// Times the site of a ledger in a real browser. It has no baseline, so it is not a row of the table.
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { launchBrowser } from "../browsers.mjs";
import { env } from "./git.mjs";
import { median } from "./measure.mjs";
import { CLI } from "./product.mjs";
import { restore } from "./repositories.mjs";

async function openList(browser, url) {
  // Each page has a context of its own, so nothing is cached.
  const page = await browser.newPage();
  const start = performance.now();
  await page.goto(url);
  await page.locator("#rows tr").first().waitFor();
  const time = performance.now() - start;
  const rows = await page.locator("#rows tr").count();
  await page.close();
  return { time, rows };
}

/** Gives the milliseconds to build the site and to show its list, and the rows that the page then holds. */
export async function measureSite(cwd, out, runs) {
  restore(cwd);
  const start = performance.now();
  const site = JSON.parse(
    execFileSync(process.execPath, [CLI, "site", "--out", out, "--json"], { cwd, env }),
  );
  const build = performance.now() - start;
  const browser = await launchBrowser();
  try {
    const visits = [];
    while (visits.length < runs)
      visits.push(await openList(browser, `${pathToFileURL(site.out)}/records.html`));
    return {
      records: site.records,
      build,
      open: median(visits.map(({ time }) => time)),
      rows: visits[0].rows,
    };
  } finally {
    await browser.close();
  }
}
