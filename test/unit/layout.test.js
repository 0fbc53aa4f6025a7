import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { expect, test } from "vitest";
import { PROJECT } from "../support/repo.js";

// From the top down. A folder imports only from itself and from the folders below it.
const FOLDERS = [
  "index.ts",
  "kinds",
  "cli",
  "setup",
  "ci",
  "views",
  "audit",
  "review",
  "gate",
  "ledger",
  "settings",
  "records",
  "git",
  "util",
];

const sources = readdirSync(join(PROJECT, "src"), { recursive: true })
  .map((path) => path.replaceAll("\\", "/"))
  .filter((path) => path.endsWith(".ts") && !path.endsWith(".d.ts"))
  .map((path) => ({ path, text: readFileSync(join(PROJECT, "src", path), "utf8") }));

const folderOf = (path) => path.split("/")[0].replace(/\.js$/, ".ts");
const matching = (pattern) => sources.filter(({ text }) => pattern.test(text)).map(({ path }) => path);
const outside = (folders, paths) =>
  paths.filter((path) => !folders.some((folder) => path.startsWith(folder)));
const importsOf = ({ path, text }) =>
  [...text.matchAll(/(?:from |import\(|import )"(\.[^"]+\.js)"/g)].map(([, target]) =>
    posix.join(path, "..", target),
  );

test("imports run downward only, but for the command's start, which has the kinds register themselves", () => {
  const placeOf = (path) => FOLDERS.indexOf(folderOf(path));
  const upward = sources.flatMap((source) =>
    importsOf(source)
      .filter((target) => placeOf(source.path) < 0 || placeOf(target) < placeOf(source.path))
      .map((target) => `${source.path} imports ${target}`),
  );
  expect(sources.length).toBeGreaterThan(50);
  expect(upward).toEqual(["cli/program.ts imports kinds/register.js"]);
});

test("each kind is one whole folder, which no other code names", () => {
  const kinds = readdirSync(join(PROJECT, "src/kinds")).filter((name) => !name.endsWith(".ts"));
  expect(kinds).toEqual(expect.arrayContaining(["contract", "cycle", "deal", "product"]));
  for (const kind of kinds) {
    // `cycle_number` is a key of every row that `list --json` prints.
    const named = new RegExp(
      `(?<![a-z])${kind}(?!_number|[a-rt-z])|${kind[0].toUpperCase()}${kind.slice(1)}(?![a-rt-z])`,
    );
    const code = ({ text }) => text.replace(/\/\*[\s\S]*?\*\/|^\s*\/\/.*/gm, "");
    const naming = sources.filter((source) => named.test(code(source))).map(({ path }) => path);
    expect(outside([`kinds/${kind}/`, "kinds/index.ts", "kinds/register.ts"], naming)).toEqual([]);
  }
});

const PURE = [
  "records/",
  "gate/rules/",
  "gate/evidence/",
  "gate/history/",
  "gate/next/",
  "gate/gate.ts",
  "kinds/contract/rules/",
  "kinds/deal/",
];

test("records and rules read no file, only Git and agents are started, and only the command line prints", () => {
  const readers = matching(/"node:fs/);
  expect(outside(PURE, readers)).toEqual(readers);
  const starters = matching(/"(?:node:child_process|simple-git|cross-spawn|isomorphic-git)"/);
  // The MCP server starts this command itself.
  expect(outside(["git/", "review/agents/"], starters)).toEqual(["cli/mcp/run-process.ts"]);
  expect(outside(["cli/"], matching(/console\.|process\.(?:stdout|stderr|exit\()/))).toEqual([]);
});

test("no import of zod's `z` brings all its languages into the bundle, which every start reads", () => {
  expect(matching(/import \{[^}]*\bz\b[^}]*\} from "zod"/)).toEqual([]);
});

test("each file of the gate's rules opens by saying its rule", () => {
  const rules = sources.filter(({ path }) => /^gate\/(?:rules|next|history)\//.test(path));
  expect(rules.length).toBeGreaterThan(20);
  expect(rules.filter(({ text }) => !/^\/[/*]/.test(text)).map(({ path }) => path)).toEqual([]);
});

test("only the command line spells a command, and only the gate gives a file a status", () => {
  const names = readdirSync(join(PROJECT, "src/cli/commands")).map((file) => file.replace(".ts", ""));
  const spelling = matching(
    new RegExp(`review-report (?:${[...names, "contract", "cycle"].join("|")}|\\$|-)\\b`),
  );
  // A report that `run` wrote has that command for its reviewer's name.
  expect(
    outside(["cli/", "util/commands/"], spelling).filter((path) => !/^kinds\/\w+\/command\.ts$/.test(path)),
  ).toEqual(["review/write/guards.ts"]);
  const judging = matching(
    /status: "(?:reviewed|carried|ignored|unreviewed|blocked|overridden)"|passes: true/,
  );
  expect(outside(["gate/rules/", "gate/history/", "records/decisions/kind.ts"], judging)).toEqual([]);
});

test("nothing uses Node's name for the null device, which Git for Windows refuses", () => {
  expect(matching(/\bdevNull\b/)).toEqual([]);
});

test("each step of a write has one caller", () => {
  expect(matching(/(?:await|return) (?:retain|savePending)\(/).map(dirname)).toEqual([
    "review/submit",
    "review/submit",
  ]);
  expect(matching(/await runCommand\(/).sort()).toEqual([
    "review/agents/agent.ts",
    "review/fix/run-validation.ts",
  ]);
});

test("tests lie in the folder of what they test, and no unit test needs a build", () => {
  const tests = (suite) =>
    readdirSync(join(PROJECT, "test", suite), { recursive: true }).filter((path) =>
      path.endsWith(".test.js"),
    );
  const folders = [...tests("unit"), ...tests("e2e")].map((path) => dirname(path));
  expect(folders.filter((folder) => ![".", "package", ...FOLDERS].includes(folder.split("/")[0]))).toEqual(
    [],
  );
  const needsBuild = (path) =>
    /\/dist\/|\bcli\(|\.(?:retain|runText)\(|repo\.(?:run|write)\(/.test(
      readFileSync(join(PROJECT, "test/unit", path), "utf8"),
    );
  expect(tests("unit").filter(needsBuild)).toEqual([]);
});
