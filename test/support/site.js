// Making a site, and reading it in a real browser.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { buildSite } from "../../dist/library/index.js";
import { BROWSERS, launchBrowser } from "../../scripts/browsers.mjs";
import { lacks } from "./programs.js";
import { scratch } from "./repo.js";

export const PHONE = { width: 360, height: 640 };

/** `url` gives the address of one of its pages. */
export async function publish(repo, options = {}) {
  const site = await buildSite({ cwd: repo.dir, out: join(scratch(), "site"), ...options });
  return { ...site, url: (page = "index.html") => `${pathToFileURL(site.out)}/${page}` };
}

export function textsIn(folder) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"));
}

/**
 * Gives a `test` whose body gets a way to open pages. A file's tests share the browser.
 * An error in a page, or a request for anything but a local file, fails the test.
 */
export function testsIn(name) {
  let launching;
  afterAll(async () => (await launching)?.close());
  return (title, body) =>
    test(`${title} (${name})`, async () => {
      if (!BROWSERS[name]) lacks(name);
      launching ??= launchBrowser(name);
      const faults = [];
      await body(async (url, options = {}) => {
        const page = await (await launching).newPage(options);
        onTestFinished(() => page.close());
        page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
        page.on("pageerror", (error) => faults.push(error.message));
        page.on("request", (request) => /^(?:file|data):/.test(request.url()) || faults.push(request.url()));
        await page.goto(url);
        return page;
      });
      expect(faults).toEqual([]);
    });
}

/** Waits for a value, which a script or a change of page may yet bring about. */
export const soon = (read) => expect.poll(read, { timeout: 30_000 });

const oneLine = (text) => text.replace(/\s+/g, " ").trim();

export const textOf = async (page, selector = "main") => oneLine(await page.innerText(selector));

export const textsOf = async (page, selector) => (await page.locator(selector).allInnerTexts()).map(oneLine);

/** Opens a list, and gives the first cells of each row that it shows. */
export async function rowsAt(page, url, cells = 2) {
  await page.goto("about:blank");
  await page.goto(url);
  await soon(() => page.innerText("#matches")).toMatch(/^\d/);
  const rows = await page
    .locator("#rows tr")
    .evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));
  return rows.map((row) => row.slice(0, cells).map(oneLine).join(" | "));
}

export function recordUrl(site, { report_sha256 }) {
  return site.url(`records/${report_sha256.slice(0, 16)}.html`);
}
