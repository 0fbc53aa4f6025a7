import { ABSENT_MODE } from "../git/tree.js";
import type { Ledger } from "../ledger/ledger.js";
import type { Lineage } from "../ledger/lineage.js";
import { readLineages } from "../ledger/read/find.js";
import { RecordIndex } from "../ledger/read/store.js";
import type { DeliveryCapture } from "../snapshot/delivery.js";

/** The lineages of the records that this branch has added since its base, as far as the branch holds them. */
export async function branchLineages({ repo }: Ledger, capture: DeliveryCapture): Promise<Lineage[]> {
  const index = new RecordIndex();
  for (const { path, new_mode, new_id } of capture.ledgerChanges) {
    if (new_mode !== ABSENT_MODE) index.add({ path, mode: new_mode, id: new_id });
  }
  return readLineages(capture.request.worktree ? capture.content.repo : repo, index.byLineage().values());
}
