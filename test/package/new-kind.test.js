// Follows "Adding a review kind" in docs/contributing/architecture.md, in a copy of the project.
import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DECISION, PROJECT, Repo, scratch, spawnCli } from "../support/repo.js";

const sample = (name) => readFileSync(join(PROJECT, "test/fixtures/license-kind", name), "utf8");

function projectCopy() {
  const copy = Repo.init();
  for (const name of ["src", "templates", "scripts", "package.json", "tsconfig.json", ".gitignore"])
    cpSync(join(PROJECT, name), copy.path(name), { recursive: true });
  copy.commit();
  copy.put({ ".git/info/exclude": "node_modules\n" });
  symlinkSync(join(PROJECT, "node_modules"), copy.path("node_modules"));
  return copy;
}

const build = (copy) =>
  spawnSync(process.execPath, ["scripts/build.mjs"], { cwd: copy.dir, encoding: "utf8" });

test("a new kind takes the files that the architecture page names, and then every command knows it", async () => {
  const copy = projectCopy();
  copy.put({
    "src/kinds/register.ts": `${copy.read("src/kinds/register.ts")}import "./license/kind.js";\n`,
    "src/kinds/license/kind.ts": sample("kind.ts").replace(/^declare module.*?^}\n/ms, ""),
    "templates/pages/license.md": sample("license.md"),
  });
  // Registered, but not yet declared.
  expect(build(copy).stderr).toMatch(/license\/kind\.ts.*license-report/);

  copy.put({ "src/kinds/license/kind.ts": sample("kind.ts") });
  expect(build(copy)).toMatchObject({ status: 0, stderr: "" });

  const section = readFileSync(join(PROJECT, "docs/contributing/architecture.md"), "utf8").split(
    "## Adding a review kind",
  )[1];
  const named = [...section.matchAll(/^\| `((?:src|templates)\/\S+)` \|/gm)].map(([, path]) => path);
  const changed = copy.git("ls-files", "--modified", "--others", "--exclude-standard").split("\n");
  expect(changed.sort()).toEqual(named.sort());

  const repo = Repo.withChange().put({
    "review.yaml": "package: left-pad\nlicense: WTFPL\nverdict: Forbidden\n",
  });
  const run = (...args) =>
    spawnCli(repo.dir, ["--json", ...args], { command: copy.path("dist/cli/main.js") });
  const json = async (...args) => (await run(...args)).json;
  expect((await json("schema", "license")).required).toEqual(["package", "license", "verdict"]);
  expect((await json("lint", "review.yaml", "--gate", "license")).ok).toBe(true);
  expect((await run("write", "review.yaml", "--gate", "license", "--no-retain")).code).toBe(5);
  const { report_sha256: hash } = await json("resume", "--goal", "left-pad");
  expect(await json("write", "review.yaml", "--gate", "license")).toMatchObject({
    kind: "license-report",
    verdict: "forbidden",
    passes: false,
    report_sha256: hash,
    reused: true,
  });

  expect((await json("show", hash)).page).toContain("# License review: left-pad");
  await run("override", hash, ...DECISION);
  expect((await json("list", "--gate", "license")).records).toMatchObject([
    { subject: "left-pad", passes: true },
  ]);
  expect(await json("audit")).toMatchObject({ ok: true, records: 2 });
  expect(await json("site", "--out", join(scratch(), "site"))).toMatchObject({ records: 2, damaged: 0 });
  for (const format of ["jsonl", "in-toto", "sarif"])
    expect((await json("export", "--format", format)).document).toContain("license-report");
  // A build that lacks the kind calls it newer, not damaged by a forger.
  expect((await repo.run("audit")).json.problems.map(({ code }) => code)).toEqual(["record_too_new"]);
});
