import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { finding, PROJECT, Repo, result, scratch } from "../support/repo.js";

// npm hands its own settings to `npm test`, and they would steer the installs below.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([key]) => !/^npm_(?!config_(?:registry|cache|cafile|userconfig)$)/i.test(key),
  ),
);
const npmEnv = { ...env, NODE_EXTRA_CA_CERTS: process.env.CA_CERTS_FOR_NPM };
const run = (cwd, command, ...args) =>
  execFileSync(command, args, {
    cwd,
    env: command === "npm" ? npmEnv : env,
    encoding: "utf8",
    stdio: "pipe",
  });
const QUIET = ["--prefer-offline", "--no-audit", "--no-fund"];

/** The project's files as a repository of their own, since packing rebuilds `dist` under the other tests. */
function projectCopy() {
  const copy = Repo.init();
  for (const entry of [
    "package.json",
    "package-lock.json",
    "tsconfig.json",
    ".gitignore",
    "bin",
    "src",
    "scripts",
    "templates",
  ]) {
    cpSync(join(PROJECT, entry), copy.path(entry), { recursive: true });
  }
  copy.commit();
  return copy;
}

function expectMainJob(command) {
  const repo = Repo.withChange().put({ ".git/result.json": JSON.stringify(result([finding()])) });
  const envelope = JSON.parse(run(repo.dir, command, "write", ".git/result.json", "--goal", "g", "--json"));
  expect(repo.reports()).toEqual([envelope.report_path]);
  return repo;
}

const USE_OF_LIBRARY = `
import { getStatus, ReviewReportError, type Status } from "review-report";
const status: Status = await getStatus({ cwd: process.argv[2], goal: "g" });
// @ts-expect-error A count is a number, which shows that the types are really there.
const text: string = status.review_count;
const refusal = await getStatus({ cwd: process.argv[2], goal: "" }).catch((error: unknown) => error);
console.log(text, refusal instanceof ReviewReportError && refusal.code);
`;

test("the packed file gives the command, the library with its types, and the plugin", () => {
  const copy = projectCopy();
  // The install from Git, below, starts without dependencies.
  symlinkSync(join(PROJECT, "node_modules"), copy.path("node_modules"));
  const tarball = copy.path(
    run(copy.dir, "npm", "pack", "--silent", ...QUIET)
      .trim()
      .split("\n")
      .at(-1),
  );
  const user = new Repo(scratch()).put({ "package.json": '{"type":"module"}', "use.ts": USE_OF_LIBRARY });
  run(user.dir, "npm", "install", ...QUIET, tarball);
  const repo = expectMainJob(user.path("node_modules/.bin/review-report"));
  run(
    user.dir,
    join(PROJECT, "node_modules/.bin/tsc"),
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    "--types",
    "node",
    "use.ts",
  );
  expect(run(user.dir, process.execPath, "use.js", repo.dir)).toBe("1 invalid_input\n");

  const packed = new Repo(user.path("node_modules/review-report"));
  const [{ version }, plugin, { plugins }] = [
    "package.json",
    ".claude-plugin/plugin.json",
    ".claude-plugin/marketplace.json",
  ].map((file) => JSON.parse(packed.read(file)));
  expect([plugin.version, run(repo.dir, packed.path("bin/review-report"), "--version").trim()]).toEqual([
    version,
    version,
  ]);
  expect(plugins).toMatchObject([{ name: plugin.name, source: "./" }]);
  const server = plugin.mcpServers["review-report"].args[0].replace(/^\$\{CLAUDE_PLUGIN_ROOT\}/, ".");
  expect([server, `${plugin.skills[0]}/SKILL.md`].filter((path) => !packed.has(path))).toEqual([]);
  const said = execFileSync("sh", ["-c", plugin.hooks.Stop[0].hooks[0].command], {
    input: JSON.stringify({ cwd: repo.dir, stop_hook_active: false }),
    env: { ...env, CLAUDE_PLUGIN_ROOT: packed.dir },
  });
  expect(JSON.parse(said).decision).toBe("block");
});

test("the README's command for a Git URL installs the command globally", () => {
  const prefix = scratch();
  const [, flags] = /^npm (install .*) git\+file:/m.exec(
    readFileSync(join(PROJECT, "docs/reference/library.md"), "utf8"),
  );
  run(prefix, "npm", ...flags.split(" "), "--prefix", prefix, ...QUIET, `git+file://${projectCopy().dir}`);
  const command = join(prefix, "bin/review-report");
  expectMainJob(command);
  expect(existsSync(join(dirname(command), "../lib/node_modules/review-report/dist/types/index.d.ts"))).toBe(
    true,
  );
});
