// Reviewers for tests: `reviewer.cjs` as a command, and as a stand-in for each agent.
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, vi } from "vitest";
import { cli, LENSES, PROJECT, Repo, scratch } from "./repo.js";

export const AGENTS = ["claude", "codex", "gemini"];

/** The lenses that are called where there is no skill to check. */
export const BUSY_LENSES = LENSES.filter((lens) => lens !== "skill_adherence");

/** With these files, there is one. */
export const WITH_SKILL = { ".claude/skills/logging/SKILL.md": "Log each refusal.\n" };

/** Reviewers that behave as `plan` says. `env` has the stand-ins of `agents` on its PATH. */
export function hire(plan = {}, agents = AGENTS) {
  const [folder, bin] = [scratch(), scratch()];
  const argv = [process.execPath, join(PROJECT, "test/support/reviewer.cjs"), folder];
  for (const name of agents)
    writeFileSync(join(bin, name), `#!/bin/sh\nexec '${argv.join("' '")}' ${name} "$@"\n`, { mode: 0o755 });
  const read = (name) => readFileSync(join(folder, name), "utf8");
  const staff = {
    argv,
    env: { PATH: bin + delimiter + process.env.PATH, HOME: scratch() },
    read,
    plan: (next) => writeFileSync(join(folder, "plan.json"), JSON.stringify(next)),
    signal: (name) => writeFileSync(join(folder, name), ""),
    /** The role's last request, with the reviewer's `cwd`, `agent`, `args`, and what it has `seen`. */
    request: (role) => JSON.parse(read(`${role}.request`)),
    /** Every request that the role has had. */
    requests: (role) => read(`${role}.all`).trim().split("\n").map(JSON.parse),
    /** The roles that were started since the last call. */
    calls() {
      const roles = read("calls").split("\n").filter(Boolean).sort();
      staff.signal("calls");
      return roles;
    },
    /** Runs the command with `--json`, and the stand-ins on its PATH. */
    in: (repo, ...args) => cli(repo.dir, [...args, "--json"], { env: staff.env }),
  };
  staff.plan(plan);
  staff.signal("calls");
  return staff;
}

/** A change whose reviewers are the test script. */
export function staffed(plan, reviewers = {}, files = {}) {
  const staff = hire(plan);
  const { argv } = staff;
  const settings = { reviewers: { lenses: argv, advisory: argv, verifier: argv, ...reviewers } };
  const repo = Repo.withChange({ settings, files });
  return { ...staff, repo, run: (...flags) => staff.in(repo, "run", "--goal", "g", ...flags) };
}

export function failures({ json }) {
  return Object.fromEntries(json.error.problems.map(({ path, message }) => [path, message]));
}

/** A zombie has ended too: in a container, nothing may be there to reap it. */
function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ");
  } catch {
    return false;
  }
}

export const ended = (pid) => vi.waitFor(() => expect(isAlive(Number(pid))).toBe(false), 30_000);
