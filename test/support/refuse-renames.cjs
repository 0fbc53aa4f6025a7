// Preloaded into the command: each rename over an existing file fails twice, as on Windows while a program has it open.
const fs = require("node:fs");

const { renameSync } = fs;
const refusals = new Map();

fs.renameSync = (from, to) => {
  refusals.set(from, (refusals.get(from) ?? 0) + 1);
  if (fs.existsSync(to) && refusals.get(from) <= 2)
    throw Object.assign(new Error(`EPERM: operation not permitted, rename '${from}'`), {
      code: "EPERM",
      syscall: "rename",
    });
  return renameSync(from, to);
};
