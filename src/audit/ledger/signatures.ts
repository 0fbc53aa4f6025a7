import type { Repository } from "../../git/repository.js";
import { beyondAllowedPaths, signaturesOf } from "../../ledger/read/vouching.js";
import type { Audit, AuditedRecord } from "./context.js";

const UNSIGNED = "is not signed: no writer's commit or anchor of it here has a signature";
const UNKNOWN_SIGNER = "is signed, but the signature is bad or its key is not an allowed signer";

/** `--require-signed`: reports each record that no good signature vouches for. */
export async function checkSignatures(
  audit: Audit,
  repo: Repository,
  kept: readonly AuditedRecord[],
  allowedSigners: string | null,
): Promise<void> {
  const vouching = kept.map(({ copy, allowedPaths }) => {
    const writers = audit.history
      .arrivalsOf(copy)
      .filter(({ changed, path }) => changed && beyondAllowedPaths(changed, path, allowedPaths).length === 0);
    return [...writers, ...copy.anchors].map(({ commit }) => commit);
  });
  for (const [index, { status }] of (await signaturesOf(repo, vouching, allowedSigners)).entries()) {
    const path = kept[index]?.copy.path ?? "";
    if (status === "none") audit.report("unsigned", path, UNSIGNED);
    if (status === "unverified") audit.report("unknown_signer", path, UNKNOWN_SIGNER);
  }
}
