import { join } from "node:path";
import { deleteRefs, listRefs } from "../../git/refs.js";
import { pushAddresses } from "../../git/remote-tips.js";
import { identityHash } from "../../records/identity.js";
import { readIfPresent } from "../../util/files.js";
import { ANCHORS, fetchedRef } from "../anchors.js";
import type { Ledger } from "../ledger.js";

/**
 * A fetched anchor says that the remote once had it, and so may have it again. That no longer holds when the name is
 * given to another address, so those are then dropped. One that is the only copy of its record stays.
 */
export async function forgetFormerAddress({ repo }: Ledger, remote: string): Promise<void> {
  const file = join(repo.layout.commonDir, "review-report", "remotes", identityHash("remote", [remote]));
  // A hash, since an address may hold a token.
  const address = identityHash("address", await pushAddresses(repo, remote));
  const former = readIfPresent(file)?.toString();
  if (former === address) return;
  if (former !== undefined) {
    const own = new Set((await listRefs(repo, [`${ANCHORS}/`])).map(({ id }) => id));
    const fetched = await listRefs(repo, [fetchedRef(remote, `${ANCHORS}/`)]);
    await deleteRefs(
      repo,
      fetched.filter(({ id }) => own.has(id)).map(({ name }) => name),
    );
  }
  repo.writeState(file, address);
}
