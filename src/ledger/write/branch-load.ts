import { walkHistory } from "../../git/history.js";
import type { Ref } from "../../git/refs.js";
import { ABSENT_MODE } from "../../git/tree.js";
import { isRecordPath } from "../../settings/layout.js";
import type { Ledger } from "../ledger.js";
import { isCopySubject, isWritersSubject } from "../subjects.js";
import { belongsOnLedger } from "./ledger-branch.js";

/** A branch, and what a push of it would add to a remote. */
export interface LoadedBranch extends Ref {
  /** The blobs of its records. */
  records: string[];
  /** Each of the commits is the tool's own, and holds only records. */
  isOurs: boolean;
}

/** What each branch has that the history of `tips` lacks. */
export async function loadsOf(
  { repo, settings }: Ledger,
  branches: readonly Ref[],
  tips: readonly string[],
): Promise<LoadedBranch[]> {
  const unpublished = new Map<string, { parents: string[]; isOurs: boolean; records: string[] }>();
  const range = [...branches.map(({ id }) => id), ...tips.map((id) => `^${id}`)];
  await walkHistory(repo, branches.length > 0 ? range : [], ({ id, parents, subject, changes }) => {
    const { isOurs = isWritersSubject(subject) || isCopySubject(subject), records = [] } =
      unpublished.get(id) ?? {};
    for (const { path, new_mode, new_id } of changes)
      if (new_mode !== ABSENT_MODE && isRecordPath(settings, path)) records.push(new_id);
    const isRecords = changes.every(({ path }) => belongsOnLedger(settings, path));
    unpublished.set(id, { parents, isOurs: isOurs && isRecords, records });
  });
  return branches.map((branch) => {
    const reached = new Set([branch.id]);
    for (const commit of reached)
      for (const parent of unpublished.get(commit)?.parents ?? []) reached.add(parent);
    const commits = [...reached].flatMap((commit) => unpublished.get(commit) ?? []);
    const records = commits.flatMap((commit) => commit.records);
    return { ...branch, records, isOurs: commits.every(({ isOurs }) => isOurs) };
  });
}
