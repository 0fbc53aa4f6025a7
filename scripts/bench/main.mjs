// npm run bench [-- FILTER...]   Prints a Markdown table. A filter keeps the rows whose id holds it.
//   BENCH_DIR     keeps the built repositories in this folder, and uses them again
//   BENCH_SCALE   multiplies every size, such as 0.01 for a quick trial (default 1)
//   BENCH_RUNS    the number of timed runs of each job (default 11; fewer for the slow ones)
// A missed target is only reported. The exit code is 1 when a command failed.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { BROWSERS } from "../browsers.mjs";
import { measureCalls } from "./calls.mjs";
import { git } from "./git.mjs";
import { sizesAt, usualLedger } from "./jobs.mjs";
import { compare } from "./measure.mjs";
import { repositoriesIn } from "./repositories.mjs";
import { auditingRows } from "./rows/auditing.mjs";
import { everydayRows } from "./rows/everyday.mjs";
import { reviewingRows } from "./rows/reviewing.mjs";
import { measureSite } from "./site.mjs";

function refuse(message) {
  console.error(message);
  process.exit(2);
}

function setting(name, isValid, expected) {
  if (!process.env[name]) return undefined;
  const value = Number(process.env[name]);
  return isValid(value) ? value : refuse(`${name} must be ${expected}.`);
}

const scale = setting("BENCH_SCALE", (value) => value > 0 && value <= 1, "above 0 and at most 1") ?? 1;
const runs = setting("BENCH_RUNS", (value) => Number.isInteger(value) && value > 0, "a whole number from 1");
const filters = process.argv.slice(2);
const kept = process.env.BENCH_DIR;
const folder = kept ? join(resolve(kept), "review-report-bench") : mkdtempSync(join(tmpdir(), "rr-bench-"));
mkdirSync(folder, { recursive: true });
if (!kept) process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

const repositories = repositoriesIn(folder);
const sizes = sizesAt(scale);
// A row may have a `target`, the most that its ratio may be. Its `jobs` builds what it needs, and gives the work and its baseline.
const rows = [everydayRows, auditingRows, reviewingRows].flatMap((rowsOf) => rowsOf(repositories, sizes));
const ids = [...rows.map(({ id }) => id), "site", "calls"];
const unknown = filters.find((filter) => !ids.some((id) => id.includes(filter)));
if (unknown) refuse(`No row matches "${unknown}". The rows: ${ids.join(", ")}.`);
const isChosen = (id) => filters.length === 0 || filters.some((filter) => id.includes(filter));

const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);
const milliseconds = (time) => `${Math.round(time).toLocaleString("en-US")} ms`;

async function measuredCells(row) {
  const { work, baseline, memory } = compare(await row.jobs(), runs ?? row.runs ?? 11, folder);
  const ratio = work / baseline;
  const isMet =
    ratio <= (row.target ?? Infinity) && (memory.largest ?? memory.own) <= (row.memoryTarget ?? Infinity);
  const targets = [row.target && `${row.target}×`, row.memoryTarget && `${row.memoryTarget} MiB`].filter(
    Boolean,
  );
  return [
    `${ratio.toFixed(2)}×`,
    targets.join(", ") || "none",
    targets.length === 0 ? "" : isMet ? "yes" : "no",
    milliseconds(work),
    milliseconds(baseline),
    `${memory.own}${memory.largest > memory.own + 1 ? ` (Git ${memory.largest})` : ""} MiB`,
  ];
}

const machine = `${availableParallelism()} cores of ${cpus()[0]?.model ?? "an unknown processor"}`;
console.log(`Node ${process.versions.node}, ${git(folder, "version")}, ${machine}. Times are medians.\n`);
const header = ["Work", "Baseline", "Ratio", "At most", "Met", "Time", "Baseline time", "Peak memory"];
printRow(header);
printRow(header.map(() => "---"));
for (const row of rows.filter(({ id }) => isChosen(id))) {
  try {
    printRow([row.work, row.baseline, ...(await measuredCells(row))]);
  } catch (error) {
    console.error(`${row.id}: ${error.message}`);
    printRow([row.work, row.baseline, "failed", ...header.slice(3).map(() => "")]);
    process.exitCode = 1;
  }
}

if (isChosen("calls"))
  for (const { work, calls, bytes } of measureCalls(folder))
    console.log(
      `\n\`run\`, ${work}: ${calls} call${calls === 1 ? "" : "s"}, ${bytes.toLocaleString("en-US")} bytes of requests.`,
    );

if (isChosen("site") && !BROWSERS.chromium)
  console.log("\nThe site was not measured: no chromium was found on PATH.");
else if (isChosen("site")) {
  const ledger = await usualLedger(repositories, sizes.records);
  const site = await measureSite(ledger, join(folder, "site"), runs ?? 11);
  console.log(
    `\nThe site of ${site.records.toLocaleString("en-US")} records is built in ${milliseconds(site.build)}. Its list shows after ${milliseconds(site.open)}, with ${site.rows} rows in the page.`,
  );
}
