import { updateRefs } from "../git/ref-transaction.js";
import type { Ledger } from "../ledger/ledger.js";
import { startLedgerBranch } from "../ledger/write/ledger-branch.js";
import type { Settings } from "../settings/settings.js";

/** Readies the ledger branch of the new `settings`, with the `added` files. Gives how many records it gained. */
export async function readyLedger(
  ledger: Ledger,
  settings: Settings,
  added: ReadonlyMap<string, Buffer>,
  upgrade = false,
): Promise<number> {
  const { repo, branch, settings: before } = ledger;
  const { ref } = settings;
  const isWorkedOn = ref === branch && ref === before.ref;
  const takesRecords = ref !== null && !upgrade && !isWorkedOn;
  if (!takesRecords && added.size === 0) return 0;
  // A branch with a new name goes on from the old one, whose records this clone may have no anchors for.
  const former = before.ref && (await repo.objects.resolveCommit(before.ref));
  if (takesRecords && former && !(await repo.objects.resolveCommit(ref)))
    await updateRefs(repo, [{ name: ref, to: former, from: null }]);
  return startLedgerBranch({ ...ledger, settings }, added, takesRecords);
}
