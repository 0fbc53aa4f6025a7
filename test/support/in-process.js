// The command as a call in the test's own process, which spares starting Node and warming the code.
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { createRequire } from "node:module";
import { Readable, Writable } from "node:stream";
import { TestRunner } from "vitest";

const require = createRequire(import.meta.url);
const PATIENCE_MS = 30_000;

function collector() {
  const chunks = [];
  const stream = new Writable({
    write(chunk, _encoding, done) {
      chunks.push(chunk);
      done();
    },
  });
  return Object.assign(stream, { text: () => Buffer.concat(chunks).toString() });
}

/** Undefined removes a variable. Gives the values that undo the change. */
function setEnvironment(values) {
  const before = Object.fromEntries(Object.keys(values).map((name) => [name, process.env[name]]));
  for (const [name, value] of Object.entries(values)) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
  return before;
}

/** A command's process lasts as long as its children do, so one that is left running is a hang. */
async function allEnded(children) {
  let timer;
  const late = new Promise((_done, fail) => {
    const names = () => [...children.keys()].map(({ spawnargs }) => spawnargs.join(" ")).join(", ");
    timer = setTimeout(() => fail(new Error(`The command left this running: ${names()}`)), PATIENCE_MS);
  });
  try {
    while (children.size > 0) await Promise.race([late, ...children.values()]);
  } finally {
    clearTimeout(timer);
  }
}

/** A command that outlasts its test must not hold up the worker's later tests. */
async function untilTimeout(work) {
  const signal = TestRunner.getCurrentTest()?.context.signal;
  let giveUp;
  try {
    return await new Promise((done, fail) => {
      giveUp = () => fail(signal.reason);
      signal?.addEventListener("abort", giveUp);
      work.then(done, fail);
    });
  } finally {
    signal?.removeEventListener("abort", giveUp);
  }
}

async function run(cwd, args, input, env, terminal) {
  const { runProgram } = require("../../.test-build/program.cjs");
  const stdin = Readable.from([Buffer.from(input)], { objectMode: false });
  const [stdout, stderr] = [collector(), collector()];
  for (const stream of terminal ? [stdin, stdout, stderr] : [])
    Object.assign(stream, { isTTY: true }, terminal);
  const children = new Map();
  const onChild = ({ process: child }) =>
    children.set(
      child,
      new Promise((done) => child.once("close", done)).then(() => children.delete(child)),
    );
  const home = process.cwd();
  process.chdir(cwd);
  const before = setEnvironment(env);
  subscribe("child_process", onChild);
  try {
    const code = await untilTimeout(runProgram(args, { stdin, stdout, stderr }));
    await allEnded(children);
    return { code, signal: null, stdout: stdout.text(), stderr: stderr.text() };
  } finally {
    unsubscribe("child_process", onChild);
    setEnvironment(before);
    process.chdir(home);
  }
}

let last = Promise.resolve();

/** Calls take turns, since a process has one folder and one environment. With `terminal`, its streams claim to be one. */
export function runInProcess(cwd, args, input, env, terminal) {
  const ended = last.then(() => run(cwd, args, input, env, terminal));
  last = ended.catch(() => {});
  return ended;
}
