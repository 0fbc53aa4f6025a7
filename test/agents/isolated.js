// Installs each maker's real package in a scratch folder, and runs the tests beside this file with an empty
// environment, in a network namespace that has only loopback. No account is needed, and no hosted model can be reached.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const PACKAGES = [
  "@anthropic-ai/claude-code@2.1.358",
  "@openai/codex@0.177.3",
  "@google/gemini-cli@0.72.0",
  "opencode-ai@1.19.5",
  "@github/copilot@1.0.102",
];
const folder = join(tmpdir(), `rr-agents-${PACKAGES.map((name) => name.split("@").at(-1)).join("-")}`);
const bin = join(folder, "node_modules/.bin");

if (!existsSync(bin)) {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  execFileSync("npm", ["install", "--prefix", folder, "--no-audit", "--no-fund", ...PACKAGES], {
    stdio: "inherit",
  });
}

const PATH = [bin, dirname(process.execPath), "/usr/bin", "/bin", "/usr/sbin", "/sbin"].join(":");
const vitest = [
  "node_modules/.bin/vitest",
  "run",
  "--config",
  "test/agents/vitest.config.mjs",
  ...process.argv.slice(2),
];
const inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...vitest];
const { status, error } = spawnSync("unshare", ["--map-root-user", "--net", ...inside], {
  env: { PATH },
  stdio: "inherit",
});
if (error) console.error(`These tests need Linux, with unshare and ip: ${error.message}`);
process.exitCode = status ?? 1;
