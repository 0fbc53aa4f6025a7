import { readBytes } from "../../git/objects.js";
import { contains, lastCommitOf } from "../../git/refs.js";
import type { Repository } from "../../git/repository.js";
import { parseCommit, TreeReader } from "../../git/tree.js";
import { compareTrees } from "../../git/tree-diff.js";
import { sha256 } from "../../records/identity.js";
import { signaturePath } from "../../records/signature.js";
import { someOf } from "../../util/text.js";
import type { LedgerEntry } from "../lineage.js";

export interface RetentionClaim {
  ref: string;
  commit: string;
  path: string;
  sha256: string;
  /** The paths that the commit may change. */
  allowedPaths: readonly string[];
}

export type ReadBackCode = "commit_not_in_ref" | "bytes_differ" | "commit_exceeds_envelope";

export interface ReadBack {
  changedPaths: string[];
  /** Each way in which the claim is not true. */
  faults: { code: ReadBackCode; message: string }[];
}

/** Asks Git whether the ref contains the commit, the commit holds these exact bytes, and it changed only the allowed paths. */
export async function readBack(repo: Repository, claim: RetentionClaim): Promise<ReadBack> {
  const { ref, commit, path, allowedPaths } = claim;
  const { tree, parents } = parseCommit(await readBytes(repo.objects, commit));
  const trees = new TreeReader(repo.objects);
  const tip = await repo.objects.resolveCommit(ref);
  const [inRef, bytes, changes] = await Promise.all([
    tip !== null && contains(repo, tip, commit),
    trees.readFile(tree, path),
    // A shallow clone may lack the parent, and then what the commit changed cannot be known.
    parents[0] && !(await repo.objects.resolveCommit(parents[0]))
      ? null
      : compareTrees(repo.objects, parents[0] ? await trees.rootOf(parents[0]) : null, tree),
  ]);
  const changedPaths = changes?.map((change) => change.path) ?? [path];
  const beyond = changedPaths.filter(
    (changed) => changed !== path && changed !== signaturePath(path) && !allowedPaths.includes(changed),
  );
  const faults: ReadBack["faults"] = [];
  if (!inRef) faults.push({ code: "commit_not_in_ref", message: `${ref} does not contain commit ${commit}` });
  if (!bytes || sha256(bytes) !== claim.sha256)
    faults.push({ code: "bytes_differ", message: `commit ${commit} does not hold these bytes at this path` });
  const excess = `commit ${commit} also changes ${someOf(beyond)}`;
  if (beyond.length > 0) faults.push({ code: "commit_exceeds_envelope", message: excess });
  const inOrder = new Set([...allowedPaths.filter((name) => changedPaths.includes(name)), ...changedPaths]);
  return { changedPaths: [...inOrder], faults };
}

/** The commit that put a record into a tip that holds it: the writer's own, unless history was rewritten or the folder moved. */
export async function commitHolding(repo: Repository, tip: string, entry: LedgerEntry): Promise<string> {
  for (const { reportCommit, file } of entry.anchors) {
    if (reportCommit && file?.path === entry.path && (await contains(repo, tip, reportCommit)))
      return reportCommit;
  }
  return (await lastCommitOf(repo, tip, entry.path)) ?? tip;
}
