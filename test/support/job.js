import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import which from "which";
import { PROJECT, QUICK_GIT, Repo, scratch } from "./repo.js";

/** A CI job starts with no account, no registry, and no review-report that works. Its npm installs `agent` as Claude Code. */
export function jobEnvironment(agent = "false") {
  const home = new Repo(scratch()).put({ "bin/.keep": "", ".gitconfig": QUICK_GIT });
  symlinkSync("/bin/false", home.path("bin/review-report"));
  const variables = `REAL_NPM=${which.sync("npm")} AGENT='${agent}' INSTALLS=${process.env.TEST_SANDBOX}`;
  const npm = readFileSync(join(PROJECT, "test/support/npm.sh"), "utf8").replace("\n", `\n${variables}\n`);
  writeFileSync(home.path("bin/npm"), npm, { mode: 0o755 });
  return {
    PATH: home.path("bin") + delimiter + process.env.PATH,
    HOME: home.dir,
    TMPDIR: home.dir,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_TERMINAL_PROMPT: "0",
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
  };
}
