// Preloaded into the command: kills its whole process group just before its Nth step that changes anything.
// With KILL_AT_PATH, only the steps on such a path count. KILL_WITH names another signal, for the command alone.
const childProcess = require("node:child_process");
const fs = require("node:fs");

const { KILL_AT_PATH = "", KILL_WITH } = process.env;
let remaining = Number(process.env.KILL_AT_STEP);

function countCalls(module, name, counts = () => true) {
  const real = module[name];
  module[name] = (...args) => {
    if (
      counts(...args) &&
      args.some((arg) => typeof arg === "string" && arg.includes(KILL_AT_PATH)) &&
      --remaining === 0
    )
      process.kill(KILL_WITH ? process.pid : 0, KILL_WITH ?? "SIGKILL");
    return real(...args);
  };
}

for (const name of ["renameSync", "linkSync"]) countCalls(fs, name);
countCalls(fs, "rmSync", (path) => !path.includes("journal"));
countCalls(childProcess, "spawn", (_git, args) =>
  args.some((word) => /^(?:unpack-objects|commit-tree|update-index|update-ref)$/.test(word)),
);
require("node:module").syncBuiltinESMExports();
