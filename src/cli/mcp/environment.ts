// The server works for a sandboxed agent, so it must not find its programs in the work tree, which that agent can edit.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import which from "which";
import { notForSandboxed } from "../../review/run/sandboxed.js";
import { PRESET_NAMES } from "../../settings/reviewers.js";
import { pathAsTyped, pathWithin } from "../../util/paths.js";

/** Each names a folder of an agent's own settings, which can hold commands. */
const HOMES = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME", "XDG_CONFIG_HOME"];

/** A hook is often a script of the project, as with husky. */
const GIT_SETTINGS = { "core.hooksPath": "/dev/null", "core.fsmonitor": "false" };

/** Git is not asked, since the one on PATH may be the work tree's. */
function workTreeOf(folder: string): string | null {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? null : workTreeOf(dirname(folder));
}

/** A link counts whichever end of it is there. */
function isInWorkTree(cwd: string, path: string): boolean {
  const [root, full] = [workTreeOf(cwd), resolve(cwd, path)];
  return root !== null && (pathAsTyped(root, full) ?? pathWithin(root, full)) !== null;
}

export function requireOutsideWorkTree(cwd: string, paths: readonly string[], command: string): void {
  const inside = paths.filter((path) => isInWorkTree(cwd, path));
  const problems = inside.map((path) => ({ path, message: "is in the work tree" }));
  if (problems.length > 0) throw notForSandboxed(problems, command);
}

/** Changes this process's environment, for every tool. */
export function leaveWorkTreeOut(cwd: string): void {
  const { env } = process;
  env.PATH = (env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !isInWorkTree(cwd, folder))
    .join(delimiter);
  for (const [key, value] of Object.entries(GIT_SETTINGS)) {
    const count = Number(env.GIT_CONFIG_COUNT || 0);
    env[`GIT_CONFIG_KEY_${count}`] = key;
    env[`GIT_CONFIG_VALUE_${count}`] = value;
    env.GIT_CONFIG_COUNT = String(count + 1);
  }
}

/** `command` does the same run from a shell. */
export function requireAgentsOutside(cwd: string, command: string): void {
  const homes = [homedir(), ...HOMES.flatMap((name) => process.env[name] || [])];
  const agents = PRESET_NAMES.flatMap((name) => which.sync(name, { nothrow: true }) ?? []);
  requireOutsideWorkTree(cwd, [...homes, ...agents], command);
}
