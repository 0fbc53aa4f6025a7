// Runs the project's tests on a commit, in a disposable checkout that has a copy of what the work tree has installed.

import { constants, existsSync, realpathSync, statSync } from "node:fs";
import { cp } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { disposableCheckout } from "../../git/checkout.js";
import type { Repository } from "../../git/repository.js";
import type { Validation } from "../../records/findings.js";
import { isSecretsFile } from "../../util/credentials.js";
import { LIMITS } from "../../util/limits.js";
import { commandLine, someOf } from "../../util/text.js";
import { maskerAround, outputOf, runTests } from "../fix/run-validation.js";
import { TEST_SECONDS } from "../fix/validate.js";
import type { TargetView } from "../target/view.js";

export interface TestRun extends Pick<Validation, "command" | "outcome" | "evidence"> {
  /** More of a failure's output than a record keeps. */
  output?: string;
}

export function hasFailed({ outcome }: TestRun): boolean {
  return outcome !== "passed";
}

const OUTPUT_LENGTH = 8_000;

/** Where package managers put dependencies. Build output is left behind: it is large, and of other code than the fix. */
const DEPENDENCIES = /(?:^|\/)(?:node_modules|bower_components|vendor|deps|Pods|\.bundle|\.yarn)(?:\/|$)/;

const SETTINGS = /\.(?:json|ya?ml|toml|ini|conf|cfg|properties)$|^\.pnp\.[^/]+$/;

/** A link would not do. Tests write there, and a workspace's own packages are links that must lead to the fix. */
async function copyInstalled(repo: Repository, folder: string): Promise<void> {
  const listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  for (const path of await repo.git.fields(listing, "\0")) {
    const [from, to] = [join(repo.root, path), join(folder, path)];
    if (!existsSync(from) || existsSync(to)) continue;
    const isSettings = (isSecretsFile(path) || SETTINGS.test(path)) && existsSync(dirname(to));
    if (DEPENDENCIES.test(path) || (isSettings && statSync(from).size <= LIMITS.inputBytes))
      await cp(realpathSync(from), to, {
        recursive: true,
        verbatimSymlinks: true,
        mode: constants.COPYFILE_FICLONE,
      });
  }
}

/** A Python package that is installed for editing would be imported from the work tree, which lacks the fix. */
function ownPackagesFirst(folder: string): NodeJS.ProcessEnv {
  if (!["pyproject.toml", "setup.py"].some((name) => existsSync(join(folder, name)))) return {};
  return { PYTHONPATH: [join(folder, "src"), folder, process.env.PYTHONPATH || []].flat().join(delimiter) };
}

/** It stops at the first command that fails. */
export async function testCommit(
  view: TargetView,
  commit: string,
  commands: readonly (readonly string[])[],
): Promise<TestRun[]> {
  const { repo } = view.ledger;
  const checkout = await disposableCheckout({ repo, tree: commit }, commit, { submodules: "all" });
  const { folder } = checkout;
  const [mask] = await Promise.all([maskerAround(view), copyInstalled(repo, folder)]);
  const inTarget = new Set(view.capture.snapshot.normalized_target.inclusive_scope);
  const runs: TestRun[] = [];
  for (const argv of commands) {
    const ended = await runTests(
      view,
      { argv, timeoutSeconds: TEST_SECONDS },
      folder,
      ownPackagesFirst(folder),
    );
    const edited = (await checkout.changedFiles()).filter((path) => inTarget.has(path));
    const remark =
      edited.length > 0
        ? `\nIt changed ${someOf(edited)}, so it did not test them as they are committed.`
        : "";
    const run = { command: commandLine(argv), evidence: outputOf(ended, folder, mask) + remark };
    if (ended.status !== 0 || remark)
      return [
        ...runs,
        { ...run, outcome: "failed", output: outputOf(ended, folder, mask, OUTPUT_LENGTH) + remark },
      ];
    runs.push({ ...run, outcome: "passed" });
  }
  return runs;
}

/** A run as a record keeps it. */
export function asValidation({ command, outcome, evidence }: TestRun, snapshotHash: string): Validation {
  const hashes = { before_hash: snapshotHash, after_hash: snapshotHash };
  return { command, isolation: "disposable-checkout", ...hashes, outcome, evidence };
}
