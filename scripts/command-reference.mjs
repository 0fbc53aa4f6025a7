// Generates docs/commands.md from the built command's own help.
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { referencePage } from "./reference-page.mjs";

const command = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const page = fileURLToPath(new URL("../docs/commands.md", import.meta.url));

async function helpOf(words) {
  return (await promisify(execFile)(process.execPath, [command, ...words, "--help"])).stdout;
}

writeFileSync(page, await referencePage(helpOf));
