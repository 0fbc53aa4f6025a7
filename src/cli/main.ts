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

runProgram(process.argv.slice(2)).then((exitCode) => {
  process.exitCode = exitCode;
  // All output is written by then, and this spares the time of taking the heap apart.
  process.once("beforeExit", () => process.exit());
});
