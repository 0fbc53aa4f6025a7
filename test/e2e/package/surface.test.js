// What programs depend on: flags, JSON keys and exit codes. None changes by accident.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT } from "../../support/repo.js";
import { flagLines } from "../../support/surface/flags.js";
import { jsonKeyLines } from "../../support/surface/json-keys.js";

const SNAPSHOT = join(PROJECT, "test/fixtures/surface.txt");
const HINT =
  "If this change is meant, run `UPDATE_SURFACE=1 npx vitest run surface`, and commit the snapshot";
/** These speak the protocol of Git, of an agent or of a host. */
const PRINT_NO_JSON = ["ci", "mcp", "hooks pre-push", "hooks post-push", "hooks stop"];

test("flags, JSON keys and exit codes are exactly those of the snapshot", async () => {
  const [flags, keys] = await Promise.all([flagLines(), jsonKeyLines()]);
  const commands = flags.flatMap((line) => /^review-report (.+) --json$/.exec(line)?.[1] ?? []);
  const untried = commands.filter((name) => !keys.some((line) => line.startsWith(`${name} `)));
  expect(untried.filter((name) => !PRINT_NO_JSON.includes(name))).toEqual([]);

  const lines = [...flags.sort(), ...keys.sort()];
  if (process.env.UPDATE_SURFACE) writeFileSync(SNAPSHOT, `${lines.join("\n")}\n`);
  const kept = readFileSync(SNAPSHOT, "utf8").trimEnd().split("\n");
  const only = (these, those) => these.filter((line) => !those.includes(line));
  expect({ added: only(lines, kept), removed: only(kept, lines) }, HINT).toEqual({ added: [], removed: [] });
});
