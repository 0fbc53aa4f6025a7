// Times a job against its baseline. A job is `{cwd, commands, before?, expect?, exitCode?}`, where each
// command is an argument list, `before` runs untimed, and `expect` judges the last command's JSON.
import { spawnSync } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { env } from "./git.mjs";

const PEAK_MEMORY = fileURLToPath(new URL("peak-memory.cjs", import.meta.url));
const hasGnuTime = spawnSync("time", ["-f", "%M", "true"]).status === 0;

/** Runs a job once, and gives its milliseconds. A run that failed, or did other work, is no measurement. */
function run({ cwd, commands, before, expect, exitCode = 0 }, folder, extraEnv) {
  before?.();
  const outputFile = join(folder, "output");
  let elapsed = 0;
  for (const [program, ...args] of commands) {
    const output = openSync(outputFile, "w");
    const options = { cwd, env: { ...env, ...extraEnv }, stdio: ["ignore", output, "pipe"] };
    const start = performance.now();
    const { status, stderr, error } = spawnSync(program, args, options);
    elapsed += performance.now() - start;
    closeSync(output);
    if (status !== exitCode) {
      const said = error?.message ?? `${stderr}${readFileSync(outputFile, "utf8").slice(0, 600)}`;
      throw new Error(`\`${[program, ...args].join(" ")}\` exited with ${status}: ${said}`);
    }
  }
  if (expect && !expect(JSON.parse(readFileSync(outputFile, "utf8"))))
    throw new Error(`The answer does not meet ${expect}: ${readFileSync(outputFile, "utf8").slice(0, 600)}`);
  return elapsed;
}

/** In MiB: Node's own peak and, where GNU time is installed, that of the largest process, Git included. */
function peakMemory(job, folder) {
  const [own, largest] = [join(folder, "peak-own"), join(folder, "peak-largest")];
  const [[node, ...args]] = job.commands;
  const command = [
    ...(hasGnuTime ? ["time", "--quiet", "-f", "%M", "-o", largest] : []),
    node,
    "-r",
    PEAK_MEMORY,
    ...args,
  ];
  run({ ...job, commands: [command] }, folder, { BENCH_PEAK_FILE: own });
  const inMiB = (file) => Math.round(Number(readFileSync(file, "utf8")) / 1024);
  return { own: inMiB(own), largest: hasGnuTime ? inMiB(largest) : null };
}

export function median(values) {
  const sorted = values.toSorted((left, right) => left - right);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Each job runs once to warm the caches. They then take turns, so that a busy moment slows both. */
export function compare({ work, baseline }, runs, folder) {
  run(work, folder);
  const memory = peakMemory(work, folder);
  run(baseline, folder);
  const pairs = Array.from({ length: runs }, () => [run(work, folder), run(baseline, folder)]);
  return {
    work: median(pairs.map(([time]) => time)),
    baseline: median(pairs.map(([, time]) => time)),
    memory,
  };
}
