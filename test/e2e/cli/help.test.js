import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, PROJECT } from "../../support/repo.js";

const GROUPS = ["Reviewing", "Deciding", "Auditing", "Other kinds", "Upkeep"];

/** Each list of commands in the help, with the first words of its heading. */
async function groupsInHelp() {
  const { stdout } = await cli(PROJECT, ["--help"]);
  return [...stdout.matchAll(/^([A-Z][a-z ]+)(?: \(.*\))?:\n((?: .*\n)+)/gm)]
    .filter(([, heading]) => !["Options", "Example", "Exit codes"].includes(heading))
    .map(([, heading, list]) => ({ heading, names: list.match(/(?<=^ {2})[a-z-]+/gm) }));
}

test("the help has every command once, in one of five groups", async () => {
  const groups = await groupsInHelp();
  const commands = readdirSync(join(PROJECT, "src/cli/commands")).map((file) => file.replace(/\.ts$/, ""));
  const ofKinds = readdirSync(join(PROJECT, "src/kinds")).filter((kind) =>
    existsSync(join(PROJECT, "src/kinds", kind, "command.ts")),
  );
  expect(groups.map(({ heading }) => heading)).toEqual(GROUPS);
  expect(groups.flatMap(({ names }) => names).sort()).toEqual([...commands, ...ofKinds, "help"].sort());
});

test("the command reference has the same groups, in the same order", async () => {
  const page = readFileSync(join(PROJECT, "docs/commands.md"), "utf8");
  const listed = (await groupsInHelp()).flatMap(({ heading, names }) => [
    `## ${heading}`,
    ...names.filter((name) => name !== "help").map((name) => `### ${name}`),
  ]);
  expect(page.match(/^(?:## .*|### \S+)$/gm)).toEqual(listed);
});

test("`help COMMAND` prints that command's help", async () => {
  const [asked, flagged] = await Promise.all([
    cli(PROJECT, ["help", "sync"]),
    cli(PROJECT, ["sync", "--help"]),
  ]);
  expect(asked.stdout).toMatch(/^Usage: review-report sync/);
  expect([asked.code, asked.stdout]).toEqual([0, flagged.stdout]);
});
