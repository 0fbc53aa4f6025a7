// Generates docs/commands.md from the built command's own help. With --check it fails when that page differs.
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const command = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const page = fileURLToPath(new URL("../docs/commands.md", import.meta.url));

async function helpOf(words) {
  return (await promisify(execFile)(process.execPath, [command, ...words, "--help"])).stdout;
}

const fenced = (help) => `\`\`\`text\n${help.trim()}\n\`\`\`\n`;
const namesIn = (list) => [...list.matchAll(/^ {2}(?!help )([a-z-]+)/gm)].map(([, name]) => name);

/** A section for each command in a list of the help, and for its subcommands. */
async function sections(list, parents = []) {
  const each = namesIn(list).map(async (name) => {
    const words = [...parents, name];
    const help = await helpOf(words);
    const children = /^Commands:\n((?: .*\n)+)/m.exec(help)?.[1] ?? "";
    return [`### ${words.join(" ")}\n`, fenced(help), ...(await sections(children, words))];
  });
  return (await Promise.all(each)).flat();
}

const overview = await helpOf([]);
const parts = [
  "# Commands\n",
  "Look up a command's flags here. The [glossary](glossary.md) explains the words that they use.\n" +
    "`npm run docs` generates this page from `--help`.\n",
  fenced(overview),
];
for (const [, group, users, list] of overview.matchAll(/^([A-Z].*) \(for (.*)\):\n((?: .*\n)+)/gm))
  parts.push(`## ${group}\n`, `For ${users}.\n`, ...(await sections(list)));

const text = parts.join("\n");
if (!process.argv.includes("--check")) writeFileSync(page, text);
else if (readFileSync(page, "utf8") !== text) {
  console.error("docs/commands.md is not what --help prints. Run `npm run docs`.");
  process.exitCode = 1;
}
