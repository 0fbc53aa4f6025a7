// Preloaded into the command: says on stderr when it reads a file of the ledger's index.
const fs = require("node:fs");

const { readFileSync } = fs;
fs.readFileSync = (path, ...rest) => {
  if (/\.git.review-report.index/.test(path)) console.error("read the index");
  return readFileSync(path, ...rest);
};
