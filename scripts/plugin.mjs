// Makes the package a Claude Code plugin, and a marketplace that lists it. The manifests are built, so that they cannot
// drift from package.json, and so that a clone with no `dist` does not pass for a plugin.

import { mkdirSync, writeFileSync } from "node:fs";

// biome-ignore lint/suspicious/noTemplateCurlyInString: Claude Code fills it in.
const COMMAND = "${CLAUDE_PLUGIN_ROOT}/dist/cli/main.js";

export function writePlugin({ name, version, description, license }) {
  const author = { name };
  // Claude Code takes exit code 2 for an order to go on, so no failure of ours may reach it.
  const stop = { type: "command", command: `node "${COMMAND}" hooks stop || true`, timeout: 60 };
  const files = {
    plugin: {
      ...{ name, version, description, license, author },
      skills: ["./templates/skill"],
      hooks: { Stop: [{ hooks: [stop] }] },
      mcpServers: { [name]: { command: "node", args: [COMMAND, "mcp"] } },
    },
    marketplace: { name, description, owner: author, plugins: [{ name, description, source: "./" }] },
  };
  mkdirSync(".claude-plugin", { recursive: true });
  for (const [file, value] of Object.entries(files))
    writeFileSync(`.claude-plugin/${file}.json`, `${JSON.stringify(value, null, 2)}\n`);
}
