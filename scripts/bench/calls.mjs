// What `run` sends to an agent: how many calls, and how many bytes of requests.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { SPEC, sourcePath, sourceText } from "./content.mjs";
import { env, git, initRepository } from "./git.mjs";
import { CLI } from "./product.mjs";

const AGENT = fileURLToPath(new URL("agent.mjs", import.meta.url));
const LINES_EACH = 50;

function commit(cwd, files) {
  for (const [path, text] of files) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  }
  git(cwd, "add", "--all");
  git(cwd, "commit", "--quiet", "--message", "Change the code");
}

/** Gives each review in words, with its calls and bytes. */
export function measureCalls(folder) {
  const home = mkdtempSync(join(folder, "calls-"));
  const log = join(home, "sizes");
  const script = `#!/bin/sh\nexec '${process.execPath}' '${AGENT}' '${log}'\n`;
  writeFileSync(join(home, "claude"), script, { mode: 0o755 });

  const changeOf = (lines) => {
    const cwd = mkdtempSync(join(home, "project-"));
    initRepository(cwd);
    commit(cwd, [["SPEC.md", SPEC]]);
    git(cwd, "switch", "--quiet", "--create", "change");
    const file = (_, number) => [sourcePath(number), sourceText(number, 0, LINES_EACH)];
    commit(cwd, Array.from({ length: lines / LINES_EACH }, file));
    return cwd;
  };
  const review = (work, cwd, ...flags) => {
    writeFileSync(log, "");
    const options = { cwd, env: { ...env, HOME: home, PATH: home + delimiter + env.PATH }, stdio: "pipe" };
    execFileSync(process.execPath, [CLI, "run", "--with", "claude", ...flags], options);
    const sizes = readFileSync(log, "utf8").trim().split("\n").map(Number);
    return { work, calls: sizes.length, bytes: sizes.reduce((sum, size) => sum + size) };
  };

  const usual = changeOf(200);
  const first = review("a first review of 200 new lines", usual);
  commit(usual, [[sourcePath(0), sourceText(0, 1, LINES_EACH)]]);
  return [
    first,
    review("the next review, after 5 of them are edited", usual),
    review("200 new lines with `--quick`", changeOf(200), "--quick"),
    review("a first review of 10,000 new lines", changeOf(10_000)),
  ];
}
