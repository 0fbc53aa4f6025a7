// A test that lacks an outside program, run by this project's own settings for Vitest.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT, Repo, scratch, spawnCli } from "../../support/repo.js";

test("is skipped by name, and fails where all programs are required", async () => {
  const imported = (path) => JSON.stringify(join(PROJECT, path));
  const folder = new Repo(scratch()).put({
    "vitest.config.mjs": `import config from ${imported("vitest.config.mjs")};
      export default { cacheDir: "cache", test: { reporters: config.test.reporters } };`,
    "one.test.js": `import { test } from "vitest";
      import { needs } from ${imported("test/support/programs.js")};
      test("with Git", () => needs("git"));
      test("with more", () => needs("git", "no-such-program"));`,
  });
  symlinkSync(join(PROJECT, "node_modules"), folder.path("node_modules"));
  const run = (REQUIRE_PROGRAMS) =>
    spawnCli(folder.dir, ["run", "--configLoader", "native"], {
      command: join(PROJECT, "node_modules/vitest/vitest.mjs"),
      env: { REQUIRE_PROGRAMS, NO_COLOR: "1" },
    });
  const [lenient, strict] = [await run(""), await run("1")];
  expect([lenient.code, lenient.stdout.match(/^Skipped.*/gm)]).toEqual([
    0,
    ["Skipped (needs no-such-program, which is not on PATH): one.test.js > with more"],
  ]);
  expect([strict.code, strict.stderr]).toEqual([1, expect.stringContaining("needs no-such-program")]);
});
