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

// Left alone, V8 lets a heap grow to four times what is live. Only a long command has a heap for which that matters.
setTimeout(
  async () => (await import("node:v8")).setFlagsFromString("--heap-growing-percent=25"),
  3000,
).unref();

runProgram(process.argv.slice(2)).then((exitCode) => {
  process.exitCode = exitCode;
  // All output is written by then, and this spares the time of taking the heap apart.
  process.once("beforeExit", () => process.exit());
});
