/**
 * A goal remembers its base, until the branch is moved off it.
 *
 * Say `upper` was reviewed against `lower`, which is then squashed into main, and `upper` is rebased on main. Against
 * `lower` its change would now take in all that main has gained, so its base becomes main.
 */

import { branchesNamed, commitsAhead, isReleaseBranch } from "../../gate/read/parent-branch.js";
import { contains, mergeBase } from "../../git/refs.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { Base } from "../../ledger/snapshot/base.js";
import { existingBases } from "../../ledger/snapshot/base.js";
import type { Snapshot } from "../../records/snapshot.js";
import { headCommitOf } from "../../records/snapshot.js";

/** `last` is what the goal last looked at. */
export async function baseAfterMove(
  ledger: Ledger,
  remembered: string,
  defaultBase: Base | undefined,
  last: Snapshot | undefined,
): Promise<string> {
  const { repo } = ledger;
  if (last?.mode !== "delivery" || remembered === defaultBase?.name) return remembered;
  const reviewed = headCommitOf(last.normalized_target);
  const [head, [own]] = await Promise.all([
    repo.objects.resolveCommit("HEAD"),
    existingBases(repo, [remembered, `origin/${remembered}`]),
  ]);
  if (!head || head === reviewed || !own?.commit) return remembered;

  const onward = defaultBase && !isReleaseBranch(ledger, remembered) ? [defaultBase] : [];
  let nearest = { name: remembered, ahead: await commitsAhead(ledger, own, head) };
  for (const base of [...(await branchesNamed(ledger, remembered)), ...onward]) {
    const fork: string | false | null =
      base.commit && base.commit !== own.commit && (await mergeBase(repo, base.commit, head));
    // A base that was nearer all along was passed over on purpose, and one that has the goal's own work would hide it.
    if (
      !fork ||
      fork === head ||
      (await contains(repo, reviewed, fork)) ||
      ((await contains(repo, fork, reviewed)) && reviewed !== last.normalized_target.fixed_point_sha)
    )
      continue;
    const ahead = await commitsAhead(ledger, base, head);
    if (ahead < nearest.ahead) nearest = { name: base.name, ahead };
  }
  return nearest.name;
}
