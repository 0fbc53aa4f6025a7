/**
 * A closeout covers the fix of a blocked third review, and nothing else.
 *
 * The fix may be in that review's files, in their tests, and in the files that `--fixed` names. If review 3 read
 * `src/limit.js`, a closeout covers it and `test/limit.test.js`, but not a new `src/payments.js`, which needs a review.
 * The command must be the base's, and the fix must leave the files that define it alone.
 */

import { readObjects } from "../../git/objects.js";
import { fileAt, TreeReader } from "../../git/tree.js";
import type { LeftOut } from "../../records/evidence.js";
import { type LedgerRecord, snapshotOf } from "../../records/record.js";
import { type FilesBehind, filesBehind, PACKAGE_FILE } from "../../settings/command-files.js";
import { readableSettingsAt } from "../../settings/policy.js";
import { commandsOf } from "../../settings/settings.js";
import { testCommandsAt } from "../../settings/test-command.js";
import { fileName } from "../../util/paths.js";
import { argumentsIn } from "../../util/text.js";
import type { TargetView } from "../target/view.js";

const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|__tests__|e2e)\//i;
const TEST_AFFIX = /^test_|[._-](?:tests?|spec)$|(?<=[a-z])(?:Tests?|Spec)$/;

function stemOf(path: string): string {
  return fileName(path).replace(/\.[^.]*$/, "");
}

export function isTestFile(path: string): boolean {
  return TEST_FOLDER.test(path) || TEST_AFFIX.test(stemOf(path));
}

/** A test goes by the name of its file: `limit.test.js`, `test_limit.py`, `LimitTest.java` or `test/limit.js`. */
export function isTestOf(path: string, files: readonly string[]): boolean {
  if (!isTestFile(path)) return false;
  const tested = stemOf(path).replace(TEST_AFFIX, "").toLowerCase();
  const namesOf = (file: string): string[] => {
    const own = stemOf(file).toLowerCase();
    // Such a file goes by its folder's name too.
    return /^(?:index|mod|lib|main|__init__)$/.test(own)
      ? [own, file.split("/").at(-2)?.toLowerCase() ?? own]
      : [own];
  };
  return files.some((file) => namesOf(file).includes(tested));
}

/** The commands that can close a delivery out: those of the base's settings, else its own test command. With none, any can. */
export async function closeoutCommands({ ledger, delivery, capture }: TargetView): Promise<string[][]> {
  const base = delivery ? delivery.base.commit : capture.head;
  const listed = commandsOf(base ? await readableSettingsAt(ledger.repo, base) : ledger.settings);
  if (listed.length > 0 || !base) return listed;
  return (await testCommandsAt(ledger.repo.objects, base)).map(({ command }) => argumentsIn(command));
}

function reviewedFiles(review: LedgerRecord): string[] {
  const unread = new Set(review.terms.leftOut.map(({ path }) => path));
  return review.authority.normalized_target.inclusive_scope.filter((path) => !unread.has(path));
}

/** The files of the target that a closeout after this review does not cover. */
export async function beyondFix(
  view: TargetView,
  review: LedgerRecord,
  fixed: readonly string[],
): Promise<LeftOut[]> {
  const read = [...reviewedFiles(review), ...fixed];
  const unread = new Map(review.terms.leftOut.map((file) => [file.path, file]));
  // What has not drifted is what was reviewed, even if the base has renamed it since.
  const drifted = new Set((await view.driftSince(snapshotOf(review))).files);
  return view.capture.snapshot.normalized_target.inclusive_scope
    .filter(
      (path) => (drifted.has(path) || unread.has(path)) && !read.includes(path) && !isTestOf(path, read),
    )
    .map((path) => unread.get(path) ?? { path, needs: "review" });
}

/** The files that say what a command does, and whose text the review did not see. `blocked` has the blockers' own files. */
export async function unreviewedDefinitions(
  { ledger, delivery, driftSince }: TargetView,
  review: LedgerRecord,
  argv: readonly string[],
  blocked: readonly string[],
): Promise<string[]> {
  if (!delivery) return [];
  const { content, changes, base } = delivery;
  const read = reviewedFiles(review);
  const drifted = new Set((await driftSince(snapshotOf(review))).files);
  const unseen = changes.map(({ path }) => path).filter((path) => drifted.has(path) || !read.includes(path));
  const entry = snapshotOf(review).manifest.find(({ path }) => path === PACKAGE_FILE);
  const [asReviewed] =
    entry && "new_id" in entry ? await readObjects(content.repo.objects, [entry.new_id]) : [];
  const packages = {
    before: asReviewed?.bytes ?? (await fileAt(ledger.repo.objects, base.commit, PACKAGE_FILE)),
    now: await new TreeReader(content.repo.objects).readFile(content.tree, PACKAGE_FILE),
  };
  return definitionsAmong(
    await filesBehind(ledger.repo, base.commit, argv, new Set(unseen), packages),
    blocked,
    read,
  );
}

/** A command may well name a `blocked` file, which is being fixed, or the test of one that was `read`. Those do not define it. */
export function definitionsAmong(
  { definitions, named }: FilesBehind,
  blocked: readonly string[],
  read: readonly string[],
): string[] {
  return [...definitions, ...named.filter((path) => !blocked.includes(path) && !isTestOf(path, read))];
}
