/**
 * A record is the bytes that were first written under its name.
 *
 * Say one commit adds a report that blocks, and the next edits it to look clean, or deletes it. A plain clone has no
 * anchor to compare with, but its history still holds the first bytes, so those are read.
 */

import type { CommitChanges } from "../../git/history.js";
import { walkEditsIn } from "../../git/history.js";
import { commitsWithin } from "../../git/refs.js";
import type { Repository } from "../../git/repository.js";
import { FILE_MODE, isRegularFile } from "../../git/tree.js";
import { parseRecordName } from "../../records/name.js";
import { signedPath } from "../../records/signature.js";
import { LEDGER_FILES } from "../../records/storage.js";
import { recordFolders } from "../../settings/layout.js";
import type { Settings } from "../../settings/settings.js";
import { mention } from "../../util/commands/spell.js";
import { groupBy } from "../../util/groups.js";
import { fileName } from "../../util/paths.js";
import type { Lineage } from "../lineage.js";
import { isEvidence } from "../lineage.js";
import { IndexTable } from "./index-table.js";
import type { RecordFile, Tip } from "./store.js";
import { lineagePrefixOf, type RecordFileSet } from "./store.js";

/** What a commit did to a file that is named like a record or its signature. `after` is null when it deleted the file. */
interface RecordEdit {
  commit: string;
  path: string;
  before: string;
  after: string | null;
}

/** An edit, and the tips that have it in their history. */
export type PastEdit = RecordEdit & { refs: string[] };

/** A walk from a tip down to the tips of earlier walks, and what it found on the way. */
interface Walk {
  tip: string;
  known: string[];
  edits: RecordEdit[];
}

/** Any earlier walk is a sound place to stop, and the last few are the nearest. */
const WALKS_BUILT_ON = 8;

function editsIn({ id: commit, changes }: CommitChanges): RecordEdit[] {
  return changes
    .filter(
      ({ path, old_mode, old_id, new_id }) =>
        isRegularFile(old_mode) && old_id !== new_id && parseRecordName(signedPath(path) ?? path),
    )
    .map(({ path, old_id, new_mode, new_id }) => ({
      commit,
      path,
      before: old_id,
      after: isRegularFile(new_mode) ? new_id : null,
    }));
}

/** The edits in the history of these tips, and perhaps in that of others. Only what is new since the last walk is walked. */
async function knownEdits(
  repo: Repository,
  tips: readonly string[],
  folders: string[],
): Promise<RecordEdit[]> {
  const found: RecordEdit[] = [];
  const note = (commit: CommitChanges): void => void found.push(...editsIn(commit));
  // A shallow clone can gain history below a tip, so what its walks find is not kept.
  if (repo.layout.shallow) {
    await walkEditsIn(repo, folders, { tips, known: [] }, note);
    return found;
  }

  const table = IndexTable.of<Walk>(repo, "history");
  const keyOf = (tip: string): string => JSON.stringify([tip, ...folders]);
  const walks = new Map<string, Walk>();
  for (const [key, walk] of table.all()) {
    // If the table was deleted while a command ran, a walk may have outlived those that it stopped at.
    if (key === keyOf(walk.tip) && walk.known.every((tip) => walks.has(tip))) walks.set(walk.tip, walk);
  }
  const fresh = tips.filter((tip) => !walks.has(tip));
  if (fresh.length > 0) {
    const known = [...walks.keys()].slice(-WALKS_BUILT_ON);
    await walkEditsIn(repo, folders, { tips: fresh, known }, note);
    table.add(fresh.map((tip) => [keyOf(tip), { tip, known, edits: found }]));
  }
  const all = [...[...walks.values()].flatMap(({ edits }) => edits), ...found];
  return [...new Map(all.map((edit) => [JSON.stringify(edit), edit])).values()];
}

/** The edits and deletions of records in the history of these tips, the oldest first. */
export async function editsUpTo(
  repo: Repository,
  tips: readonly Tip[],
  settings: Settings,
  lineagePrefix?: string,
): Promise<PastEdit[]> {
  if (tips.length === 0) return [];
  const byCommit = groupBy(tips, ({ commit }) => commit);
  const folders = recordFolders(settings, LEDGER_FILES);
  const edits = (await knownEdits(repo, [...byCommit.keys()], folders))
    .filter(
      ({ path }) =>
        lineagePrefix === undefined || lineagePrefixOf(signedPath(path) ?? path) === lineagePrefix,
    )
    .map((edit): PastEdit => ({ ...edit, refs: [] }));
  if (edits.length === 0) return [];

  const commits = new Set(edits.map(({ commit }) => commit));
  for (const [tip, named] of byCommit) {
    const reached = await commitsWithin(repo, tip, commits);
    for (const edit of edits) if (reached.has(edit.commit)) edit.refs.push(...named.map(({ ref }) => ref));
  }
  return edits.filter(({ refs }) => refs.length > 0);
}

/** Adds the bytes that these edits took away, and numbers the versions of each name. */
export function addFormerVersions(index: RecordFileSet, edits: readonly PastEdit[]): void {
  const versions = new Map<string, RecordFile[]>();
  for (const { path, before, after, refs } of edits) {
    const known = versions.get(fileName(path)) ?? [];
    versions.set(fileName(path), known);
    for (const id of after === null ? [before] : [before, after]) {
      const copy = index.add({ path, mode: FILE_MODE, id });
      if (!copy) continue;
      if (!known.includes(copy)) known.push(copy);
      copy.version ??= known.indexOf(copy);
      copy.formerTips = [...new Set([...copy.formerTips, ...refs])];
    }
  }
}

/** What has been done to a lineage's records that nobody has undone or answered for. */
export function damageWarnings({ entries }: Lineage): string[] {
  const audit = `See ${mention("audit")}.`;
  const altered = entries.filter(({ standing }) => standing === "outranked").map(({ path }) => path);
  const deleted = entries.filter(
    (entry) =>
      entry.formerTips.length > 0 &&
      entry.tips.length === 0 &&
      !entry.isTakenBack &&
      isEvidence(entry) &&
      !altered.includes(entry.path),
  );
  return [
    ...altered.map((path) => `${path} was edited after it was written, and the original counts. ${audit}`),
    ...deleted.map(({ path }) => `${path} was deleted, and still counts. ${audit}`),
  ];
}
