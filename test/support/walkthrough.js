// Runs the shell blocks of a page as its reader would, and compares the output that the page shows.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect } from "vitest";
import { needs } from "./programs.js";
import { CLI, PROJECT, scratch } from "./repo.js";

/** Each `sh` block under a heading, or in the whole page, with the `text` block that directly follows it. */
export function stepsOf(page, heading) {
  const whole = readFileSync(join(PROJECT, page), "utf8");
  const text = heading ? whole.split(/^#{2,} /m).find((part) => part.startsWith(`${heading}\n`)) : whole;
  const block = (language) => `\`\`\`${language}\\n((?:(?!\`\`\`).*\\n)*)\`\`\`\\n`;
  const found = [...text.matchAll(new RegExp(`^${block("sh")}(?:\\n${block("text")})?`, "gm"))];
  expect(found, `${page}: ${heading}`).not.toEqual([]);
  return found.map(([, script, shown]) => ({ script, shown }));
}

/** Hides what differs from run to run. An id keeps its length. */
function masked(text) {
  return text
    .replace(/\S*\/review-result-/g, "TMP/review-result-")
    .replace(/\b\d{8}T\d{6}Z\b/g, "TIME")
    .replace(/\b\d{4}-\d\d(?:-\d\d)?\b/g, (date) => date.replace(/\d/g, "9"))
    .replace(/\b[0-9a-f]{6,}\b/g, (id) => "#".repeat(id.length));
}

/** A line that holds only `…` stands for any lines. Every other line must be there exactly. */
function patternOf(shown) {
  const lines = masked(shown).trimEnd().split("\n");
  const exactly = (line) => `${line.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}\\n`;
  return new RegExp(`^${lines.map((line) => (line === "…" ? "(?:.*\\n)+" : exactly(line))).join("")}$`);
}

/** A command must exit 0, unless it ends in a comment such as `# exits 1`. */
function strictly(script) {
  const checked = script.replace(/^(.*\S) +# exits (\d+)$/gm, 'code=0; $1 || code=$?; [ "$code" = $2 ]');
  return `exec 2>&1\nset -eo pipefail\n${checked}pwd > "$LAST_FOLDER"`;
}

/** Gives a function that runs steps in turn, each in the folder where the one before ended. */
export function readerIn(folder, more = {}) {
  needs("bash");
  const own = scratch();
  writeFileSync(join(own, "review-report"), `#!/bin/sh\nexec '${process.execPath}' '${CLI}' "$@"\n`, {
    mode: 0o755,
  });
  const PATH = own + delimiter + (more.PATH ?? process.env.PATH);
  const env = { ...process.env, ...more, PATH, LAST_FOLDER: join(own, "folder") };
  let cwd = folder;
  return (steps) => {
    for (const { script, shown } of steps) {
      const { status, stdout } = spawnSync("bash", ["-c", strictly(script)], { cwd, env, encoding: "utf8" });
      expect(status, `${script}\n${stdout}`).toBe(0);
      if (shown) expect(masked(stdout), `${script}\n${stdout}`).toMatch(patternOf(shown));
      cwd = readFileSync(env.LAST_FOLDER, "utf8").trimEnd();
    }
  };
}
