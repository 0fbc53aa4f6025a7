// Real repositories and the built command, for tests.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { runInProcess } from "./in-process.js";
import { needs } from "./programs.js";

export const PROJECT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(PROJECT, "dist/cli/main.js");
export const LENSES = ["standards", "skill_adherence", "architecture", "simplify", "spec"];
/** Git's upkeep and compression only cost time in a repository that lasts for seconds. */
export const QUICK_GIT =
  "[gc]\nauto = 0\n[maintenance]\nauto = false\n[receive]\nautogc = false\n[core]\ncompression = 0\n";

/** A folder that is removed when the test ends. */
export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "rr-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

export function finding(overrides = {}) {
  return {
    lens: "spec",
    severity: "high",
    location: "src/limit.js:1",
    impact: "A sixth try gets through.",
    evidence: "The count is compared with <= where the spec says <.",
    action: "Compare with <.",
    return_route: "implementation",
    ...overrides,
  };
}

/** A valid result whose lens outcomes follow from the findings. */
export function result(findings = [], extra = {}) {
  const outcome = (lens) => [lens, findings.some((item) => item.lens === lens) ? "findings" : "clean"];
  return { lens_outcomes: Object.fromEntries(LENSES.map(outcome)), findings, ...extra };
}

function withJson(args, ended) {
  const json = args.includes("--json") && ended.stdout !== "" ? JSON.parse(ended.stdout) : undefined;
  return { ...ended, json };
}

/**
 * Runs the command in this process, where calls take turns. `json` is set when stdout is JSON.
 * A test of a race, a lock, a signal or anything else that takes a process uses `spawnCli`.
 */
export async function cli(cwd, args, { input = "", env = {}, terminal, ...others } = {}) {
  const forProcess = [...Object.keys(others), ...Object.keys(env).filter((name) => name.startsWith("NODE_"))];
  if (forProcess.length > 0) throw new Error(`Use spawnCli for ${forProcess.join(", ")}.`);
  return withJson(args, await runInProcess(cwd, args, input, env, terminal));
}

/** Runs the built command as a process of its own. */
export async function spawnCli(cwd, args, { input = "", env = {}, command = CLI, ...options } = {}) {
  const child = spawn(process.execPath, [command, ...args], {
    cwd,
    env: { ...process.env, ...env },
    ...options,
  });
  child.stdin.on("error", () => {});
  child.stdin.end(input);
  const [[code, signal], stdout, stderr] = await Promise.all([
    once(child, "close"),
    buffer(child.stdout),
    buffer(child.stderr),
  ]);
  return withJson(args, { code, signal, stdout: String(stdout), stderr: String(stderr) });
}

/** Runs what follows `review-report` in a printed command, as a shell splits it. It must succeed. Gives its output. */
export async function followHint(repo, words) {
  const split = execFileSync("sh", ["-c", `printf '%s\\0' ${words}`], { cwd: repo.dir, encoding: "utf8" });
  const { code, stdout, stderr } = await repo.cli(split.split("\0").slice(0, -1));
  if (code === 0) return stdout;
  throw Object.assign(new Error(`review-report ${words} exited ${code}: ${stdout}${stderr}`), {
    status: code,
  });
}

/** The environment that loads one of the scripts in this folder into the command. */
export function preload(script, env = {}) {
  const file = JSON.stringify(join(PROJECT, "test/support", script));
  return { ...env, NODE_OPTIONS: `${process.env.NODE_OPTIONS} --require ${file}` };
}

/** A copy of the built command, without its cache, that any user can run. Gives its folder. */
export function commandCopy() {
  const folder = scratch();
  cpSync(dirname(CLI), folder, { recursive: true, filter: (path) => !path.endsWith("/cache") });
  chmodSync(folder, 0o755);
  return folder;
}

/** Several times quicker than `cpSync`, on a repository's many small files. */
export function copyFolder(from, to) {
  mkdirSync(to, { recursive: true });
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory()) copyFolder(source, target);
    else if (entry.isSymbolicLink()) symlinkSync(readlinkSync(source), target);
    else copyFileSync(source, target);
  }
}

/** Saves a repository as it is now, until the run ends. Gives a function that makes a copy of that. */
function saved(repo) {
  const folder = mkdtempSync(join(process.env.TEST_SANDBOX ?? tmpdir(), "rr-saved-"));
  copyFolder(repo.dir, folder);
  return () => new Repo(folder).copy();
}

/**
 * Runs `build` for the first test that asks with some arguments, and gives each later one a copy. `build` gives
 * `{ repo }`, its `origin` if it has one, and any plain data. Nothing else in them may name a folder, as a worktree does.
 */
export function scenario(build) {
  const built = new Map();
  return async (...args) => {
    const key = JSON.stringify(args);
    if (built.has(key)) return built.get(key)();
    const { repo, origin, ...data } = await build(...args);
    const [copy, copyOrigin] = [saved(repo), origin && saved(origin)];
    built.set(key, () => {
      const again = { repo: copy(), origin: copyOrigin?.(), ...structuredClone(data) };
      if (origin) again.repo.git("remote", "set-url", "origin", again.origin.dir);
      return again;
    });
    return { repo, origin, ...structuredClone(data) };
  };
}

const starts = new Map();

/** As `scenario`, by a key. */
function builtOnce(key, build) {
  if (starts.has(key)) return starts.get(key)();
  const repo = build();
  starts.set(key, saved(repo));
  return repo;
}

export class Repo {
  constructor(dir) {
    this.dir = dir;
  }

  /** An empty repository on `main`, with an identity. */
  static init(...flags) {
    const build = () => {
      const repo = new Repo(scratch());
      repo.git("init", "-q", "-b", "main", ...flags);
      return repo.identify();
    };
    // Some flags set permissions, which a copy would lose.
    return flags.length > 0 ? build() : builtOnce("empty", build);
  }

  /** `main` with a spec and a source file, and `feature`, checked out, which edits that file. */
  static withChange({ files = {}, settings, flags = [] } = {}) {
    const build = () => {
      const repo = Repo.init(...flags);
      repo.commit({
        "SPEC.md": "At most five tries a minute.\n",
        "src/limit.js": "export const tries = 0;\n",
        ...(settings ? { ".review-report.json": JSON.stringify(settings) } : {}),
        ...files,
      });
      repo.git("switch", "-q", "-c", "feature");
      repo.commit({ "src/limit.js": "export const tries = 6;\n" });
      return repo;
    };
    // A large set-up is seldom asked for twice.
    const isSmall = Object.values(files).every((text) => typeof text === "string" && text.length < 1000);
    return flags.length === 0 && isSmall && Object.keys(files).length < 10
      ? builtOnce(JSON.stringify({ settings, files }), build)
      : build();
  }

  copy() {
    const copy = new Repo(scratch());
    copyFolder(this.dir, copy.dir);
    // Otherwise Git's plumbing takes every copied file for a changed one.
    if (copy.has(".git/index")) copy.git("update-index", "-q", "--refresh");
    return copy;
  }

  identify() {
    const config = this.has(".git/config")
      ? this.path(".git/config")
      : resolve(this.dir, this.git("rev-parse", "--git-path", "config"));
    writeFileSync(config, `[user]\nname = Test\nemail = test@example.invalid\n${QUICK_GIT}`, { flag: "a" });
    return this;
  }

  git(...args) {
    return execFileSync("git", args, {
      cwd: this.dir,
      encoding: "utf8",
      stdio: "pipe",
      maxBuffer: 1 << 28,
    }).replace(/\n$/, "");
  }

  path(name) {
    return join(this.dir, name);
  }

  read(name) {
    return readFileSync(this.path(name), "utf8");
  }

  has(name) {
    return existsSync(this.path(name));
  }

  /** Writes each file; null removes it. */
  put(files) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      if (content === null) rmSync(this.path(name));
      else writeFileSync(this.path(name), content);
    }
    return this;
  }

  /** Writes the files, commits everything, and gives the commit. */
  commit(files = {}, message = "Change") {
    this.put(files).git("add", "-A");
    this.git("commit", "-q", "--allow-empty", "-m", message);
    return this.head();
  }

  head(ref = "HEAD") {
    // A branch that has a file of its own needs no process.
    const branch = ref === "HEAD" && this.has(".git/HEAD") && /^ref: (.*)/.exec(this.read(".git/HEAD"))?.[1];
    const id = branch && this.has(`.git/${branch}`) && /^[0-9a-f]+$/m.exec(this.read(`.git/${branch}`))?.[0];
    return id || this.git("rev-parse", ref);
  }

  /** A clone over a real transport, which carries no anchor and no unreachable object. */
  clone(...flags) {
    const dir = join(scratch(), "clone");
    this.git("clone", "-q", ...flags, `file://${this.dir}`, dir);
    return new Repo(dir).identify();
  }

  worktree(...args) {
    const dir = join(scratch(), "linked");
    this.git("worktree", "add", "-q", dir, ...args);
    return new Repo(dir);
  }

  /** A bare `origin` that holds every branch. */
  publish() {
    const origin = Repo.init("--bare");
    this.git("remote", "add", "origin", origin.dir);
    this.git("push", "-q", "-u", "origin", "--all");
    return origin;
  }

  cli(args, options) {
    return cli(this.dir, args, options);
  }

  /** The same repository, where each command is a process of its own. */
  get spawning() {
    return Object.assign(Object.create(this), { cli: (args, options) => spawnCli(this.dir, args, options) });
  }

  /** Runs the command with `--json`. */
  run(...args) {
    return this.cli(["--json", ...args]);
  }

  /** Runs the command as a person would. */
  runText(...args) {
    return this.cli(args);
  }

  /** `write`, with the result on standard input. */
  write(document, ...args) {
    const input =
      typeof document === "string" || Buffer.isBuffer(document) ? document : JSON.stringify(document);
    return this.cli(["write", "-", "--json", ...args], { input });
  }

  /** A `write` that must succeed. Gives its envelope. */
  async retain(document, ...args) {
    const { code, json, stderr } = await this.write(document, ...args);
    if (code !== 0) throw new Error(`write exited ${code}: ${JSON.stringify(json)} ${stderr}`);
    return json;
  }

  async status(...args) {
    return (await this.run("status", ...args)).json;
  }

  /** Three blocked reviews of three versions of the change. Gives their envelopes. */
  async exhaust(goal = "g") {
    const envelopes = [];
    for (const round of [1, 2, 3]) {
      if (round > 1) this.commit({ "src/limit.js": `export const tries = ${round}0;\n` });
      envelopes.push(await this.retain(result([finding({ evidence: `Round ${round}.` })]), "--goal", goal));
    }
    return envelopes;
  }

  anchors() {
    return this.git("for-each-ref", "--format=%(refname)", "refs/review-report/").split("\n").filter(Boolean);
  }

  /** The five-lens reports in a ref's tip. */
  reports(ref = "HEAD") {
    return this.git("ls-tree", "-r", "--name-only", ref)
      .split("\n")
      .filter((path) => path.endsWith("-review-report.md"));
  }

  /** The two JSON blocks and the page of a retained record. */
  record(path, ref = "HEAD") {
    const text = `${this.git("show", `${ref}:${path}`)}\n`;
    const [, authority, page, annex] =
      /```review-report-json\n(.*)\n```\n([\s\S]*)```review-report-annex\n(.*)\n```\n(?:\n<\/details>\n)?$/.exec(
        text,
      );
    return { text, page, authority: JSON.parse(authority), annex: JSON.parse(annex) };
  }

  /** The paths in the Git folder that match. */
  gitFiles(pattern) {
    return readdirSync(this.path(".git"), { recursive: true }).filter((path) => pattern.test(path));
  }

  /** Everything that a command could have written, for showing that it wrote nothing. */
  fingerprint() {
    const own = join(this.git("rev-parse", "--path-format=absolute", "--git-common-dir"), "review-report");
    const state = existsSync(own)
      ? readdirSync(own, { recursive: true, withFileTypes: true }).filter(
          // The index only saves time, and any command may add to it.
          (entry) => entry.isFile() && entry.parentPath !== join(own, "index"),
        )
      : [];
    return {
      refs: this.git("for-each-ref"),
      objects: this.git("count-objects"),
      status: this.has(".git") ? this.git("status", "--porcelain", "--untracked-files=all") : null,
      state: state
        .map((entry) => [entry.name, readFileSync(join(entry.parentPath, entry.name), "utf8")])
        .sort(),
    };
  }
}

export const LISTS = { navigation: "index", log: "wiki-log.md" };

/** `Repo.withChange`, with the index and the log kept on the branch. */
export function withLists({ settings, ...options } = {}) {
  return Repo.withChange({ ...options, settings: { ...LISTS, ...settings } });
}

export function problemPaths({ json }) {
  return (json.error ?? json).problems.map(({ path }) => path);
}

/** Installs a shell script as one of a repository's hooks; null removes it. */
export function setHook(repo, name, script) {
  const file = join(resolve(repo.dir, repo.git("rev-parse", "--git-path", "hooks")), name);
  mkdirSync(dirname(file), { recursive: true });
  if (script === null) rmSync(file);
  else writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

/** Makes a repository sign its commits with a new SSH key. Gives the key's line for an allowed-signers file. */
export function signWithNewKey(repo, passphrase = "") {
  needs("ssh-keygen");
  const key = join(scratch(), "key");
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", passphrase, "-C", "", "-f", key]);
  for (const [name, value] of Object.entries({
    "gpg.format": "ssh",
    "user.signingkey": key,
    "commit.gpgsign": "true",
  }))
    repo.git("config", name, value);
  return `test@example.invalid ${readFileSync(`${key}.pub`, "utf8")}`;
}

/** The flags that every override needs. */
export const DECISION = [
  "--owner",
  "Tech lead",
  "--rationale",
  "The risk is known.",
  "--reverse-if",
  "It shows in production.",
];
