// Preloaded into the command: says on stderr when it reads a file of the ledger's cache.
const fs = require("node:fs");

const { readFileSync } = fs;
fs.readFileSync = (path, ...rest) => {
  if (/\.git.review-report.cache/.test(path)) console.error("read the cache");
  return readFileSync(path, ...rest);
};
