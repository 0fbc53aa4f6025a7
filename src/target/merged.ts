import { contains } from "../git/refs.js";
import { ABSENT_MODE, TreeReader } from "../git/tree.js";
import type { Ledger } from "../ledger/ledger.js";
import type { DecodedMember, Lineage } from "../ledger/lineage.js";
import { snapshotOf } from "../record/record.js";
import type { DeliveryCapture } from "../snapshot/delivery.js";

/** The newest record that is about content, which an override is not. */
export function newestOnContent(lineage: Lineage): DecodedMember | undefined {
  return lineage.records.findLast(({ record }) => record.kind !== "override");
}

/** Whether the base has taken in what a lineage last recorded, by a merge, a rebase or a squash. */
export async function isMerged(
  { repo }: Ledger,
  lineage: Lineage,
  capture: DeliveryCapture,
): Promise<boolean> {
  const newest = newestOnContent(lineage);
  const snapshot = newest && snapshotOf(newest.record);
  if (!newest || snapshot?.mode !== "delivery" || !capture.base.commit) return false;
  const trees = new TreeReader(repo.objects);
  const base = await trees.rootOf(capture.base.commit);

  const { inclusive_scope: scope, head_identity: head } = snapshot.normalized_target;
  const changing = new Set(capture.snapshot.normalized_target.inclusive_scope);
  if (!scope.some((path) => changing.has(path)) && (await trees.find(base, newest.path))) return true;

  let landed = snapshot.manifest.length > 0;
  for (const { path, new_mode, new_id } of snapshot.manifest) {
    const file = await trees.find(base, path);
    landed = new_mode === ABSENT_MODE ? file === null : file?.id === new_id && file.mode === new_mode;
    if (!landed) break;
  }
  // What has not moved past the merge base cannot hold a commit that differs from it.
  if (landed || capture.base.commit === snapshot.normalized_target.fixed_point_sha) return landed;
  return /^[0-9a-f]{40,64}$/.test(head) && (await contains(repo, capture.base.commit, head));
}
