// A blocked change and the stand-ins of `loop-agent.cjs`, for tests of `run --fix`.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { cli, finding, PROJECT, Repo, result, scenario, scratch } from "./repo.js";

export const LOOP = ["run", "--fix", "--with", "claude", "--quick"];
export const TESTS = { validation_commands: ["sh test.sh"] };
export const ON_LEDGER = { ref: "review-ledger" };

/** A shell command that makes `src/limit.js` say this. */
export const limit = (text) => `echo '${text}' > src/limit.js`;

/** Each fix but the last brings in a new bug. */
export const THREE_FIXES = { 1: limit("BUG_two"), 2: limit("BUG_three"), 3: limit("five") };

/** Its tests fail while a file under src/ says BROKEN. */
export function buggy({ settings, files, change } = {}) {
  const base = { "test.sh": "! grep -r BROKEN src\n", "README.md": "Hello.\n", ...files };
  const repo = Repo.withChange({ settings: { ...TESTS, ...settings }, files: base });
  repo.commit({ "src/limit.js": "BUG_one\n", ...change });
  return repo;
}

/** `plan` has the fixer's shell command for each review, or a list with one for each attempt. */
export function hireCrew(plan = {}) {
  const [folder, bin] = [scratch(), scratch()];
  const argv = [process.execPath, join(PROJECT, "test/support/loop-agent.cjs"), folder];
  for (const name of ["claude", "codex"])
    writeFileSync(join(bin, name), `#!/bin/sh\nexec '${argv.join("' '")}' ${name}\n`, { mode: 0o755 });
  const log = join(folder, "calls");
  const crew = {
    argv,
    env: { PATH: bin + delimiter + process.env.PATH },
    plan: (next) => writeFileSync(join(folder, "plan.json"), JSON.stringify(next)),
    /** Those that were started since this was last asked. */
    calls() {
      const lines = existsSync(log) ? readFileSync(log, "utf8").split("\n").filter(Boolean) : [];
      writeFileSync(log, "");
      return lines.map((line) => JSON.parse(line));
    },
    roles: () => crew.calls().map(({ role }) => role),
    in: (repo, ...args) => cli(repo.dir, [...args, "--json"], { env: crew.env }),
    loop: (repo, ...flags) => crew.in(repo, ...LOOP, ...flags),
    /** Runs a printed command, as a shell splits it. */
    follow(repo, line) {
      const words = repo.git("-c", `alias.split=!printf '%s\\0' ${line}`, "split").split("\0");
      return crew.in(repo, ...words.slice(1, -1));
    },
  };
  crew.plan(plan);
  return crew;
}

export const fixesOn = (repo) =>
  repo.git("log", "--reverse", "--format=%H", "--grep=^Review-Finding:").split("\n").filter(Boolean);

/** Review 1 has blocked it, with the findings of these ids, each in the file of that name. */
export async function blocked(ids = ["limit"], options = {}) {
  return (await blockedOnce(ids, options)).repo;
}

const blockedOnce = scenario(async (ids, options) => {
  const change = Object.fromEntries(ids.map((id) => [`src/${id}.js`, `BUG_${id}\n`]));
  const repo = buggy({ settings: ON_LEDGER, change, ...options });
  await repo.retain(
    result(ids.map((id) => finding({ id, location: `src/${id}.js:1`, impact: `It has ${id}.` }))),
    "--goal",
    "g",
  );
  return { repo };
});
