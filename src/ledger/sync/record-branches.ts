// The branches that `sync` exchanges: the ledger branch, and those under `review/`.

import { listRefs, type Ref, shortRefName } from "../../git/refs.js";
import { ledgerBranchOf } from "../../settings/settings.js";
import { unlessFailing } from "../../util/errors.js";
import type { Ledger } from "../ledger.js";
import { REVIEW_BRANCHES, reviewBranchTips } from "../read/find.js";
import { advanceRef } from "../write/advance.js";
import type { RemoteState } from "../write/exchange.js";
import { joinTips } from "../write/ledger-branch.js";

/** Moves a branch so that it contains the remote's tip. Null when that is not ours to do. */
function takeIn(ledger: Ledger, ref: string, remoteTip: string): Promise<string | null> {
  const moving = advanceRef(ledger, ref, [], async ({ tip, staging, land }) => {
    const joined = tip ? await joinTips(ledger, tip, remoteTip) : remoteTip;
    if (joined === tip) return tip;
    if (joined === null || staging) return null;
    await land(joined, []);
    return joined;
  });
  return unlessFailing("busy", moving, null);
}

/** Brings each branch up to the remote's, and gives those that are then ahead of it. */
export async function updateBranchesAndListAhead(
  ledger: Ledger,
  remote: string,
  theirs: RemoteState,
  warnings: string[],
): Promise<Ref[]> {
  const { repo, settings } = ledger;
  const refs = await listRefs(repo, [`${REVIEW_BRANCHES}/`, ledgerBranchOf(settings)]);
  const reviewBranches = new Set(reviewBranchTips(refs).map(({ ref }) => ref));
  const ahead: Ref[] = [];
  for (const { name, id } of refs) {
    if (name !== ledgerBranchOf(settings) && !reviewBranches.has(name)) continue;
    const remoteTip = theirs.get(name);
    const tip = remoteTip && remoteTip !== id ? await takeIn(ledger, name, remoteTip) : id;
    const inUse = `${shortRefName(name)} differs from ${remote}'s, and is in use or holds more than records. Bring it in step with \`git pull\`.`;
    if (tip === null) warnings.push(inUse);
    else if (tip !== remoteTip) ahead.push({ name, id: tip });
  }
  return ahead;
}
