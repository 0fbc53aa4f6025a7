import type { FileChange } from "../../git/diff.js";
import { walkHistory } from "../../git/history.js";
import { holdsChange } from "../../git/holds-change.js";
import { isObjectId } from "../../git/objects.js";
import { contains } from "../../git/refs.js";
import type { Repository } from "../../git/repository.js";
import { ABSENT_MODE, type TreeReader } from "../../git/tree.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import { type Base, existingBases } from "../../ledger/snapshot/base.js";
import { type LedgerRecord, snapshotOf } from "../../records/record.js";
import { addTo } from "../../util/groups.js";
import { stateAfter } from "../matching/chain.js";
import { matchChange } from "../matching/match.js";

/** The commits whose history decides whether a record is merged. */
export type LandingBases = (record: LedgerRecord) => Promise<string[]>;

/** The default base, any others that are named, and the branch that the record itself names as its base. */
export function landingBases(repo: Repository, ...named: (Base | undefined)[]): LandingBases {
  const own = new Map<string, Promise<Base[]>>();
  return async ({ terms }) => {
    const name = terms.request.base ?? "";
    if (name && !own.has(name)) own.set(name, existingBases(repo, [`origin/${name}`, name]));
    const branches = ((await own.get(name)) ?? []).filter(({ isBranch }) => isBranch);
    return [...new Set([...named, ...branches].flatMap((base) => base?.commit ?? []))];
  };
}

async function isInHistory(
  repo: Repository,
  trees: TreeReader,
  { path, record }: ValidEntry,
  base: string,
): Promise<boolean> {
  const tree = await trees.rootOf(base);
  if (await trees.find(tree, path)) return true;
  const snapshot = snapshotOf(record);
  if (snapshot.mode !== "delivery") return false;
  const { fixed_point_sha: from, head_identity: head } = snapshot.normalized_target;
  if (base === from) return false;
  const parts = snapshot.manifest;
  const isAtTip = async ({ path: file, new_mode, new_id }: FileChange): Promise<boolean> => {
    const found = await trees.find(tree, file);
    return new_mode === ABSENT_MODE ? found === null : found?.id === new_id && found.mode === new_mode;
  };
  if (parts.length > 0 && (await Promise.all(snapshot.manifest.map(isAtTip))).every(Boolean)) return true;
  if (isObjectId(head) && (await contains(repo, base, head))) return true;

  const paths = [path, ...parts.map((part) => part.path)].filter((name) => !name.includes("\n"));
  const since = (await repo.objects.resolveCommit(from)) ? [`^${from}`] : [];
  const landedChanges = new Map<string, FileChange[]>();
  await walkHistory(
    repo,
    [base, ...since],
    ({ changes }) => {
      for (const change of changes) addTo(landedChanges, change.path, change);
    },
    paths,
  );
  if (landedChanges.has(path)) return true;
  const didLand = async (part: FileChange): Promise<boolean> => {
    for (const landed of landedChanges.get(part.path) ?? []) {
      if (stateAfter(landed) === stateAfter(part)) return true;
      if (await matchChange({ repo, tree }, landed, [{ change: part, by: null }])) return true;
      // A rebase merge lands it in several commits.
      if (await holdsChange(repo, landed.new_id, part)) return true;
    }
    return false;
  };
  if (!parts.every((part) => landedChanges.has(part.path))) return false;
  for (const part of parts) if (!(await didLand(part))) return false;
  return parts.length > 0;
}

/** Whether a base's history holds a record, or its change, exact or carried. */
export async function hasLanded(
  repo: Repository,
  trees: TreeReader,
  entry: ValidEntry,
  bases: LandingBases,
): Promise<boolean> {
  for (const base of await bases(entry.record)) if (await isInHistory(repo, trees, entry, base)) return true;
  return false;
}
