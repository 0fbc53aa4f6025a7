import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { expect, test } from "vitest";
import { PROJECT } from "../support/repo.js";

// From the top down. A folder imports only from itself and from the rows below it.
const LAYERS = [
  ["cli"],
  ["index.ts"],
  ["site"],
  ["setup", "release"],
  ["decision", "cycle", "contract", "upkeep", "publish", "merge-gate"],
  ["lifecycle", "browse", "audit"],
  ["review"],
  ["document"],
  ["submit"],
  ["target"],
  ["facts"],
  ["judge", "runner"],
  ["ledger"],
  ["kinds", "settings"],
  ["snapshot"],
  ["record"],
  ["git"],
  ["command-line"],
  ["support"],
];

const sources = readdirSync(join(PROJECT, "src"), { recursive: true })
  .map((path) => path.replaceAll("\\", "/"))
  .filter((path) => path.endsWith(".ts") && !path.endsWith(".d.ts"))
  .map((path) => ({ path, text: readFileSync(join(PROJECT, "src", path), "utf8") }));

const folderOf = (path) => path.split("/")[0].replace(/\.js$/, ".ts");
const layerOf = (path) => LAYERS.findIndex((layer) => layer.includes(folderOf(path)));
const matching = (pattern) => sources.filter(({ text }) => pattern.test(text)).map(({ path }) => path);

test("imports run downward only", () => {
  const upward = sources.flatMap(({ path, text }) =>
    [...text.matchAll(/(?:from |import\()"(\.[^"]+\.js)"/g)]
      .map(([, target]) => posix.join(path, "..", target))
      .filter(
        (target) =>
          layerOf(path) < 0 || (folderOf(target) !== folderOf(path) && layerOf(target) <= layerOf(path)),
      )
      .map((target) => `${path} imports ${target}`),
  );
  expect(sources.length).toBeGreaterThan(50);
  expect(upward).toEqual([]);
});

test("records, kinds and the judge are pure, only git/ and runner/ start processes, and only cli/ prints", () => {
  const foldersMatching = (pattern) => [...new Set(matching(pattern).map(folderOf))];
  expect(
    foldersMatching(/"node:fs/).filter((folder) => ["record", "kinds", "judge"].includes(folder)),
  ).toEqual([]);
  expect(
    foldersMatching(/"(?:node:child_process|simple-git|cross-spawn|isomorphic-git)"/).filter(
      (folder) => folder !== "runner",
    ),
  ).toEqual(["git"]);
  expect(foldersMatching(/console\.|process\.(?:stdout|stderr|exit\()/)).toEqual(["cli"]);
});

test("only the command line spells a command, and only the judge gives a file a status", () => {
  const outside = (folders, pattern) => matching(pattern).filter((path) => !folders.includes(folderOf(path)));
  const names = readdirSync(join(PROJECT, "src/cli/commands")).map((file) => file.replace(".ts", ""));
  // A report that `run` wrote has that command for its reviewer's name.
  expect(
    outside(["cli", "command-line"], new RegExp(`review-report (?:${names.join("|")}|\\$|-)\\b`)),
  ).toEqual(["review/write-guards.ts"]);
  expect(
    outside(["judge"], /status: "(?:reviewed|carried|ignored|unreviewed|blocked|overridden)"|passes: true/),
  ).toEqual(expect.not.arrayContaining([expect.stringMatching(/^(?!kinds\/)/)]));
});

test("nothing uses Node's name for the null device, which Git for Windows refuses", () => {
  expect(matching(/\bdevNull\b/)).toEqual([]);
});

test("an exported name means one thing", () => {
  const names = sources
    .filter(({ path }) => !path.startsWith("cli/commands/"))
    .flatMap(({ text }) => [
      ...text.matchAll(/^export (?:async )?(?:function|const|class|interface|type) (\w+)/gm),
    ])
    .map(([, name]) => name);
  expect(names.length).toBeGreaterThan(500);
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});

test("the ledger knows no kind's own names, and each step of a write has one caller", () => {
  expect(matching(/cycle/i).filter((path) => path.startsWith("ledger/"))).toEqual([]);
  expect(matching(/(?:await|return) (?:retain|savePending)\(/).map(folderOf)).toEqual(["submit", "submit"]);
  expect(matching(/await runCommand\(/).sort()).toEqual(["lifecycle/run-validation.ts", "runner/agent.ts"]);
});

test("tests lie in the folder of what they test, and no unit test needs a build", () => {
  const tests = (suite) =>
    readdirSync(join(PROJECT, "test", suite), { recursive: true }).filter((path) =>
      path.endsWith(".test.js"),
    );
  const folders = [...tests("unit"), ...tests("e2e")].map((path) => dirname(path));
  expect(folders.filter((folder) => ![".", "package", ...LAYERS.flat()].includes(folder))).toEqual([]);
  const needsBuild = (path) =>
    /\/dist\/|\bcli\(|\.(?:retain|runText)\(|repo\.(?:run|write)\(/.test(
      readFileSync(join(PROJECT, "test/unit", path), "utf8"),
    );
  expect(tests("unit").filter(needsBuild)).toEqual([]);
});
