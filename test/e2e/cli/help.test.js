import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, PROJECT } from "../../support/repo.js";

const COMMANDS = [
  ...readdirSync(join(PROJECT, "src/cli/commands")).map((file) => file.replace(/\.ts$/, "")),
  ...readdirSync(join(PROJECT, "src/kinds")).filter((kind) =>
    existsSync(join(PROJECT, "src/kinds", kind, "command.ts")),
  ),
].sort();

const help = async (...words) => (await cli(PROJECT, [...words, "--help"])).stdout;
const namesIn = (list) => list.match(/(?<=^ {2})(?!help |review-report )[a-z][a-z-]*/gm) ?? [];

test("the help fits one screen, has the everyday commands first, and names every other", async () => {
  const text = await help();
  const lines = text.trimEnd().split("\n");
  expect(lines.length).toBeLessThan(24);
  expect(lines.filter((line) => line.length > 80)).toEqual([]);
  expect(namesIn(text)).toEqual(["run", "check", "status", "findings", "show"]);
  const others = [...text.matchAll(/^[A-Z][a-z ]+: {2,}(.*)$/gm)].flatMap(([, names]) => names.split(", "));
  expect([...namesIn(text), ...others].sort()).toEqual(COMMANDS);
});

test("--all describes every command once, and lists the exit codes", async () => {
  const text = await help("--all");
  expect(namesIn(text).sort()).toEqual(COMMANDS);
  expect(text).toMatch(/^Exit codes:\n {2}0 +done/m);
});

test("every command and subcommand has an example", async () => {
  const lackingIn = async (words) => {
    const text = await help(...words);
    const lacking = /^Example:\n {2}review-report /m.test(text) ? [] : [words.join(" ")];
    for (const child of namesIn(/^Commands:\n(?: .*\n)+/m.exec(text)?.[0] ?? ""))
      lacking.push(...(await lackingIn([...words, child])));
    return lacking;
  };
  for (const name of COMMANDS) expect(await lackingIn([name])).toEqual([]);
});

test("`help COMMAND` prints that command's help", async () => {
  const [asked, flagged] = await Promise.all([
    cli(PROJECT, ["help", "sync"]),
    cli(PROJECT, ["sync", "--help"]),
  ]);
  expect(asked.stdout).toMatch(/^Usage: review-report sync/);
  expect([asked.code, asked.stdout]).toEqual([0, flagged.stdout]);
});
