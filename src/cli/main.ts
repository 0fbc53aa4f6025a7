import { subscribe } from "node:diagnostics_channel";
import { systemCode } from "../support/errors.js";
import { WAIT_CHANNEL } from "../support/waiting.js";
import { printProgress } from "./output.js";
import { runProgram } from "./program.js";

// A reader that stops early, as `head` does, is not a failure.
process.stdout.on("error", (error) => {
  if (systemCode(error) !== "EPIPE") throw error;
});

subscribe(WAIT_CHANNEL, (wait) => printProgress((wait as { message: string }).message));

// Left alone, V8 lets a heap grow to four times what is live. Holding it back costs time, so only a large one is.
const LARGE_MEMORY = 192 * 1024 * 1024;
const watch = setInterval(async () => {
  if (process.memoryUsage.rss() < LARGE_MEMORY) return;
  clearInterval(watch);
  (await import("node:v8")).setFlagsFromString("--heap-growing-percent=18");
}, 250).unref();

runProgram(process.argv.slice(2)).then((exitCode) => {
  process.exitCode = exitCode;
  // All output is written by then, and this spares the time of taking the heap apart.
  process.once("beforeExit", () => process.exit());
});
