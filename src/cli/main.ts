import { systemCode } from "../util/errors.js";
import { EXIT, EXIT_BY_CODE } from "./exit-codes.js";
import { printProgress } from "./output.js";
import { runProgram } from "./program.js";

let isOutputLost = false;
for (const stream of [process.stdout, process.stderr])
  stream.on("error", (error: Error) => {
    // A reader that stops early, as `head` does, is not a failure.
    if (systemCode(error) === "EPIPE" || isOutputLost) return;
    isOutputLost = true;
    printProgress(
      process,
      `error: The output could not be written: ${error.message}`,
      "hint: Make room where it goes, or send it elsewhere. What the command did stays done; `review-report status` says what is next.",
    );
  });

runProgram(process.argv.slice(2), process).then((exitCode) => {
  process.exitCode = exitCode;
  // All output is written by then, and this spares the time of taking the heap apart.
  process.once("beforeExit", () => {
    // 0 and 1 are answers, and a script would go on to read the rest of them.
    process.exit(isOutputLost && exitCode <= EXIT.refused ? EXIT_BY_CODE.io_failed : exitCode);
  });
});
