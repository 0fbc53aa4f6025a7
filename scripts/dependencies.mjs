// Installs the dependencies when they are missing, so that a fresh clone and a `git+` install need no separate step.

import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

if (!existsSync("node_modules/esbuild") || !existsSync("node_modules/typescript")) {
  // Under `npm install --global`, npm hands its own flags down through the environment.
  const inherited = /^npm_config_(global|prefix|location|omit|dry_run)$/i;
  const env = Object.fromEntries(Object.entries(process.env).filter(([key]) => !inherited.test(key)));
  execSync("npm ci --ignore-scripts --include=dev --no-audit --no-fund", { env, stdio: ["ignore", 2, 2] });
}
