// Git for the benchmark's own repositories, shut off from the user's settings.
import { execFileSync, spawn } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";

// Extra certificates add tens of milliseconds to every start of Node, which would flatter each ratio.
const inherited = Object.entries(process.env).filter(([key]) => !/^(?:GIT_|NODE_EXTRA_CA_CERTS$)/.test(key));
export const env = {
  ...Object.fromEntries(inherited),
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
};

const IDENTITY = { name: "Benchmark", email: "benchmark@example.invalid" };

export function git(cwd, ...args) {
  return execFileSync("git", args, { cwd, env, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 }).trim();
}

export function initRepository(dir) {
  mkdirSync(dir, { recursive: true });
  git(dir, "init", "--quiet", "--initial-branch=main");
  const config = {
    "user.name": IDENTITY.name,
    "user.email": IDENTITY.email,
    "gc.auto": "0",
    "maintenance.auto": "false",
  };
  for (const [key, value] of Object.entries(config)) git(dir, "config", key, value);
}

export function blobId(text) {
  return hash("sha1", `blob ${Buffer.byteLength(text)}\0${text}`);
}

const data = (content) => `data ${Buffer.byteLength(content)}\n${content}\n`;

/** Runs `git fast-import` on what `fill` adds. Gives a map from each mark to its object id. */
export async function fastImport(dir, fill) {
  const marksFile = join(dir, ".git", "bench-marks");
  const child = spawn("git", ["fast-import", "--quiet", `--export-marks=${marksFile}`], {
    cwd: dir,
    env,
    stdio: ["pipe", "ignore", "inherit"],
  });
  const closed = once(child, "close");
  let lastMark = 0;
  const send = async (command, rest) => {
    const mark = `:${++lastMark}`;
    if (!child.stdin.write(`${command}\nmark ${mark}\n${rest}`)) await once(child.stdin, "drain");
    return mark;
  };
  await fill({
    blob: (content) => send("blob", data(content)),
    /** `files` are pairs of a path and a blob's mark or id. `from` is a parent, or null for none. */
    commit({ ref, time, message, files, from }) {
      const committer = `committer ${IDENTITY.name} <${IDENTITY.email}> ${Math.floor(time / 1000)} +0000\n`;
      const changes = files.map(([path, blob]) => `M 100644 ${blob} ${path}\n`).join("");
      return send(
        `${from === null ? `reset ${ref}\n` : ""}commit ${ref}`,
        `${committer}${data(message)}${from ? `from ${from}\n` : ""}${changes}\n`,
      );
    },
  });
  child.stdin.end();
  const [code] = await closed;
  if (code !== 0) throw new Error(`git fast-import exited with ${code} in ${dir}.`);
  const marks = readFileSync(marksFile, "utf8").trim().split("\n");
  rmSync(marksFile);
  return new Map(marks.map((line) => line.split(" ")));
}

/** One commit of `files`, which are pairs of a path and its text. */
export async function commitFiles(stream, commit, files) {
  const marked = [];
  for (const [path, text] of files) marked.push([path, await stream.blob(text)]);
  return stream.commit({ time: Date.now(), message: "Change the code\n", ...commit, files: marked });
}
