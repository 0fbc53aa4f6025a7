#!/usr/bin/env node
// Compiling the bundle takes longer than most commands do, so each command's first success saves the code
// that V8 compiled for it. V8 itself checks neither the source nor Node's patch version, and crashes on
// code that does not fit. A saved file therefore starts with a seal over the Node, the bundle and the code.
const { createHash } = require("node:crypto");
const { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { Script } = require("node:vm");

const SEAL_BYTES = 32;
const filename = join(__dirname, "bundle.js");
const source = readFileSync(filename);

/** The cache only saves time, so no trouble with it may stop a command. */
function attempt(operation) {
  try {
    return operation();
  } catch {
    return undefined;
  }
}

function isOwn(path) {
  return !process.getuid || statSync(path).uid === process.getuid();
}

/** Cached code is run, so it is kept only in a folder of this user's own. */
function cacheFile() {
  const words = process.argv.slice(2);
  const command = words.find((word, at) => !word.startsWith("-") && words[at - 1] !== "-C") ?? "";
  const isHelp = words.includes("--help") || words.includes("-h");
  if (!/^[a-z]+$/.test(command) || isHelp || process.env.NODE_DISABLE_COMPILE_CACHE) return undefined;
  const name = `${command}-${process.version}`;
  if (isOwn(__dirname)) return join(__dirname, "cache", name);
  const home = require("node:os").homedir();
  return isOwn(home) ? join(home, ".cache", "review-report", name) : undefined;
}

function seal(code) {
  const { size, mtimeMs } = statSync(process.execPath);
  const node = JSON.stringify([process.execPath, size, mtimeMs, process.versions, process.arch]);
  return createHash("sha256").update(node).update(source).update(code).digest();
}

function load(file) {
  const saved = readFileSync(file);
  const code = saved.subarray(SEAL_BYTES);
  return isOwn(file) && seal(code).equals(saved.subarray(0, SEAL_BYTES)) ? code : undefined;
}

function save(file, code) {
  const draft = `${file}.${process.pid}`;
  mkdirSync(join(file, ".."), { recursive: true });
  try {
    writeFileSync(draft, Buffer.concat([seal(code), code]), { mode: 0o600 });
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

const file = attempt(cacheFile);
const cachedData = file && attempt(() => load(file));
const script = new Script(source.toString(), { filename, cachedData });
if (file && (!cachedData || script.cachedDataRejected))
  process.on("exit", (status) => status === 0 && attempt(() => save(file, script.createCachedData())));
script.runInThisContext()(require, filename);
