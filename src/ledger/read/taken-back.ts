/**
 * A revert takes a change's reports out together with the change. That is no damage: history still has their bytes, and
 * they still count.
 *
 * Say a squash brought `a.js` and its report. `git revert` of it deletes the report, and passes. A commit that deletes
 * the report and leaves `a.js` alone is damage.
 */

import type { FileChange } from "../../git/diff.js";
import type { ObjectReader } from "../../git/objects.js";
import { readObjects } from "../../git/objects.js";
import type { Commit } from "../../git/tree.js";
import { ABSENT_MODE, FILE_MODE, parseCommit, TreeReader } from "../../git/tree.js";
import { groupBy } from "../../util/groups.js";
import { isWritersSubject } from "../subjects.js";
import type { PastEdit } from "./first-bytes.js";
import type { RecordFileSet } from "./store.js";

export const isRevertSubject = (subject: string): boolean => /^revert\b/i.test(subject);

type LineCopies = Map<string, string[]>;

function copiesOfEachLine(bytes: Buffer): LineCopies {
  return groupBy(bytes.toString("latin1").split("\n"), (line) => line);
}

/** Whether an edit takes a file only towards an earlier text: it adds lines that this had, and removes lines that it lacked. */
async function leadsBack(
  objects: ObjectReader,
  blobs: [was: string, is: string, earlier: string],
): Promise<boolean> {
  const [was, is, earlier] = (await readObjects(objects, blobs)).map(
    (object) => object?.bytes && copiesOfEachLine(object.bytes),
  );
  if (!was || !is || !earlier) return false;
  const copiesOff = (text: LineCopies, line: string): number =>
    Math.abs((text.get(line)?.length ?? 0) - (earlier.get(line)?.length ?? 0));
  const lines = [...new Set([...was.keys(), ...is.keys()])];
  const comesNearer = (line: string): boolean => copiesOff(is, line) < copiesOff(was, line);
  const goesFurther = (line: string): boolean => copiesOff(is, line) > copiesOff(was, line);
  return lines.some(comesNearer) && !lines.some(goesFurther);
}

async function isRevertOf(
  objects: ObjectReader,
  { tree, parents, message }: Commit,
  reviewed: readonly FileChange[],
): Promise<boolean> {
  // Where a change landed as several commits, Git reverts the report's by itself.
  if (message.startsWith('Revert "') && isWritersSubject(message.slice('Revert "'.length))) return true;
  const trees = new TreeReader(objects);
  const before = await trees.rootOf(parents[0] ?? "");
  for (const { path, old_mode, old_id } of reviewed) {
    const [was, is] = [await trees.find(before, path), await trees.find(tree, path)];
    const isBack = old_mode === ABSENT_MODE ? is === null : is?.id === old_id;
    if (was?.id === is?.id) continue;
    // After a conflict, only the subject tells.
    if (isBack || isRevertSubject(message)) return true;
    if (was && is && (await leadsBack(objects, [was.id, is.id, old_id]))) return true;
  }
  return false;
}

/** Whether the commits that delete a record are reverts of what it `reviewed`. A merge only passes such a commit on. */
export async function isTakenBack(
  objects: ObjectReader,
  deletions: readonly string[],
  reviewed: readonly FileChange[],
): Promise<boolean> {
  const commits = (await readObjects(objects, deletions)).flatMap((object) =>
    object?.bytes ? parseCommit(object.bytes) : [],
  );
  const own = commits.filter(({ parents }) => parents.length === 1);
  for (const commit of own) if (!(await isRevertOf(objects, commit, reviewed))) return false;
  return own.length > 0;
}

/** Marks the records that these edits only take back. The files must have their outlines. */
export async function markTakenBack(
  objects: ObjectReader,
  index: RecordFileSet,
  edits: readonly PastEdit[],
): Promise<void> {
  for (const [id, ofRecord] of groupBy(edits, ({ before }) => before)) {
    const file = index.add({ path: ofRecord[0]?.path ?? "", mode: FILE_MODE, id });
    if (!file || ofRecord.some(({ after }) => after !== null)) continue;
    const deletions = [...new Set(ofRecord.map(({ commit }) => commit))];
    file.isTakenBack = await isTakenBack(objects, deletions, file.indexed?.outline?.changes ?? []);
  }
}
