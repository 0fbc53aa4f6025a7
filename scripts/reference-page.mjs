// The text of docs/commands.md. `helpOf` gives what a command prints for --help.

const fenced = (help) => `\`\`\`text\n${help.trim()}\n\`\`\`\n`;
const namesIn = (list) => [...list.matchAll(/^ {2}(?!help )([a-z-]+)/gm)].map(([, name]) => name);

/** A section for each command in a list of the help, and for its subcommands. */
async function sections(helpOf, list, parents = []) {
  const each = namesIn(list).map(async (name) => {
    const words = [...parents, name];
    const help = await helpOf(words);
    const children = /^Commands:\n((?: .*\n)+)/m.exec(help)?.[1] ?? "";
    return [`### ${words.join(" ")}\n`, fenced(help), ...(await sections(helpOf, children, words))];
  });
  return (await Promise.all(each)).flat();
}

export async function referencePage(helpOf) {
  const overview = await helpOf([]);
  const parts = [
    "# Commands\n",
    "Look up a command's flags here. The [glossary](glossary.md) explains the words that they use.\n" +
      "`npm run docs` generates this page from `--help`.\n",
    fenced(overview),
  ];
  for (const [, group, users, list] of overview.matchAll(/^([A-Z].*) \(for (.*)\):\n((?: .*\n)+)/gm))
    parts.push(`## ${group}\n`, `For ${users}.\n`, ...(await sections(helpOf, list)));
  return parts.join("\n");
}
