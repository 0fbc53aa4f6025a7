// The examples in docs/, which double as fixtures.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { needs } from "./programs.js";
import { CLI, PROJECT } from "./repo.js";

/** The first code block of a language in a page. */
export function example(page, language) {
  const text = readFileSync(join(PROJECT, "docs", page), "utf8");
  return new RegExp(`^\`\`\`${language}\\n([\\s\\S]*?)^\`\`\`$`, "m").exec(text)[1];
}

/** Runs a page's shell example in a repository, and gives its output. Any failing command throws. */
export function runExample(page, repo) {
  needs("bash");
  const script = `review-report() { "$NODE" "$CLI" "$@"; }\n${example(page, "sh")}`;
  return execFileSync("bash", ["-e", "-o", "pipefail", "-c", script], {
    cwd: repo.dir,
    encoding: "utf8",
    env: { ...process.env, NODE: process.execPath, CLI },
  });
}
