import type { Ledger } from "../ledger/ledger.js";
import { type FoundLineage, findLineage } from "../ledger/read/find.js";
import type { Destination } from "../ledger/write/pending.js";
import { learnFromRemote } from "../submit/retention.js";

/** A lineage, with what the remote knows of it. */
export async function currentLineage(
  ledger: Ledger,
  id: string,
  { ref, remote }: Destination,
): Promise<FoundLineage> {
  if (remote) await learnFromRemote(ledger, remote, id);
  return findLineage(ledger, id, { isDelivery: false, refs: [ref] });
}
