// The repositories that the rows run in. Each is built on first use, and kept when BENCH_DIR is set.

import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { resultText, SPEC, sourcePath, sourceText } from "./content.mjs";
import { commitFiles, env, fastImport, git, initRepository } from "./git.mjs";
import { buildHotFile } from "./hot-file.mjs";
import { buildLedger } from "./ledger.mjs";
import { CLI, product } from "./product.mjs";

export const GOAL = "benchmark";
export const LEDGER_BRANCH = "review-ledger";
/** The change under review. Every run starts from it, on the branch `feature`. */
const CHANGE = "refs/bench/change";

const numbers = (count) => Array.from({ length: count }, (_, number) => number);

async function addChange(dir, files, lines) {
  const from = git(dir, "rev-parse", "main");
  const changed = numbers(files).map((number) => [sourcePath(number), sourceText(number, -1, lines)]);
  await fastImport(dir, (stream) => commitFiles(stream, { ref: CHANGE, from }, changed));
  git(dir, "checkout", "--quiet", "--force", "-B", "feature", CHANGE);
  git(dir, "pack-refs", "--all");
}

async function buildTree(dir, files, lines) {
  initRepository(dir);
  await fastImport(dir, (stream) =>
    commitFiles(stream, { ref: "refs/heads/main" }, [
      ["SPEC.md", SPEC],
      [product.SETTINGS_FILE, JSON.stringify({ approved_refs: [LEDGER_BRANCH] })],
      ...numbers(files).map((number) => [sourcePath(number), sourceText(number, 0, lines)]),
    ]),
  );
}

/** Takes back whatever a run wrote, so that each run does the same work. */
export function restore(dir) {
  git(dir, "reset", "--quiet", "--hard", CHANGE);
  // The tool reads the reports of former commits too, so each run would be slower than the last.
  git(dir, "reflog", "expire", "--expire=now", "--all");
  const anchors = `${product.ANCHORS}/${product.deliveryLineage(GOAL).slice(0, 20)}/`;
  const refs = git(dir, "for-each-ref", "--format=%(refname)", anchors, `refs/heads/${LEDGER_BRANCH}`);
  for (const ref of refs.split("\n").filter(Boolean)) git(dir, "update-ref", "-d", ref);
  const state = join(dir, ".git", "review-report");
  for (const name of existsSync(state) ? readdirSync(state) : [])
    if (name !== "index") rmSync(join(state, name), { recursive: true });
}

/** Nothing that was worked out for the last head can be of use after this. */
export function commitAnew(dir) {
  git(dir, "commit", "--quiet", "--allow-empty", "--message", `Go on at ${performance.now()}`);
}

export function forgetIndex(dir) {
  rmSync(join(dir, ".git", "review-report", "index"), { recursive: true, force: true });
}

export function repositoriesIn(folder) {
  async function built(name, build) {
    const dir = join(folder, name);
    const finished = join(dir, ".git", "bench-built");
    if (!existsSync(finished)) {
      console.error(`Building ${name}`);
      rmSync(dir, { recursive: true, force: true });
      await build(dir);
      writeFileSync(finished, "");
    }
    return dir;
  }

  function resultFile(findings) {
    const file = join(folder, `result-${findings}.json`);
    writeFileSync(file, resultText(findings, sourcePath(0)));
    return file;
  }

  const copyPath = join(folder, "copy");
  function clone(dir, ...flags) {
    rmSync(copyPath, { recursive: true, force: true });
    git(folder, "clone", "--quiet", "--config", "gc.auto=0", ...flags, dir, copyPath);
    return copyPath;
  }

  return {
    resultFile,
    /** A ledger with a change of `changed` files on top. */
    ledger: (records, { changed = 3, isSigned = false } = {}) =>
      built(`ledger-${records}-${changed}${isSigned ? "-signed" : ""}`, async (dir) => {
        await buildLedger(dir, records, isSigned);
        await addChange(dir, changed);
      }),
    hotFile: (deliveries) => built(`hot-file-${deliveries}`, (dir) => buildHotFile(dir, deliveries)),
    /** No records: `files` files of `lines` lines, and a change of `changed` of them. */
    tree: (files, changed, lines) =>
      built(`tree-${files}-${changed}-${lines}`, async (dir) => {
        await buildTree(dir, files, lines);
        await addChange(dir, changed, lines);
      }),
    /** Leaves the change with one retained review, and gives its envelope. */
    review(dir) {
      restore(dir);
      const args = [CLI, "write", resultFile(1), "--goal", GOAL, "--json"];
      return JSON.parse(execFileSync(process.execPath, args, { cwd: dir, env }));
    },
    copyPath,
    clone,
    /** A clone with all of the anchors as its own, whose remote has none. */
    unpublishedCopy(dir) {
      const remote = join(folder, "remote");
      clone(dir, "--no-checkout");
      copyFileSync(join(dir, ".git", "packed-refs"), join(copyPath, ".git", "packed-refs"));
      rmSync(remote, { recursive: true, force: true });
      git(folder, "init", "--quiet", "--bare", remote);
      git(remote, "config", "receive.autogc", "false");
      git(copyPath, "remote", "set-url", "origin", remote);
      // A record goes only to a remote that has what it reviews.
      git(dir, "push", "--quiet", remote, "main");
    },
  };
}
