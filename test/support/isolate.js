// Gives the whole test run a PATH and a HOME of its own, so that no test can start an installed agent or use its account.
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statfsSync,
  symlinkSync,
} from "node:fs";
import { homedir, tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";

const AGENT = /^(?:claude|codex|gemini|opencode|copilot)(?:\.|$)/i;
const ACCOUNT =
  /^(?:ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI|OPENCODE|COPILOT|GITHUB_COPILOT|GOOGLE|AWS|AZURE|XDG)/;

/** Git's many small files cost much less in memory. A container's /dev/shm is often tiny, or runs no hook. */
function quickestTemporaryFolder() {
  const memory = "/dev/shm";
  if (process.env.TMPDIR || !existsSync(memory) || !existsSync("/proc/mounts")) return tmpdir();
  const { bavail, bsize } = statfsSync(memory);
  const runsNothing = /^\S+ \/dev\/shm .*noexec/m.test(readFileSync("/proc/mounts", "utf8"));
  return bavail * bsize < 4 * 2 ** 30 || runsNothing ? tmpdir() : memory;
}

export default function isolate() {
  const { env } = process;
  if (env.TEST_SANDBOX) return undefined;
  env.TMPDIR = quickestTemporaryFolder();
  const folder = mkdtempSync(join(tmpdir(), "rr-sandbox-"));
  const [bin, home] = ["bin", "home"].map((name) => join(folder, name));
  for (const path of [bin, home]) mkdirSync(path);
  // Some tests run as another user.
  chmodSync(folder, 0o755);
  const taken = new Set();
  for (const from of env.PATH.split(delimiter).filter(existsSync)) {
    for (const name of readdirSync(from).filter((one) => !AGENT.test(one) && !taken.has(one))) {
      taken.add(name);
      symlinkSync(resolve(from, name), join(bin, name));
    }
  }
  for (const key of Object.keys(env)) if (ACCOUNT.test(key)) delete env[key];
  // The install tests still need the machine's registry.
  env.npm_config_userconfig ??= join(homedir(), ".npmrc");
  env.npm_config_cache ??= join(homedir(), ".npm");
  Object.assign(env, { TEST_SANDBOX: folder, PATH: bin, HOME: home });
  return () => rmSync(folder, { recursive: true, force: true });
}
