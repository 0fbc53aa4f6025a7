import type { RepositoryReader } from "../../git/reader.js";
import type { Repository } from "../../git/repository.js";
import { fileAt } from "../../git/tree.js";
import { beyondAllowedPaths, signaturesOf, signersFile } from "../../ledger/read/vouching.js";
import { withEarlier } from "../../settings/earlier-policies.js";
import type { Policy } from "../../settings/policy.js";
import { readPolicy, withSigners } from "../../settings/policy.js";
import type { OwnSigners } from "../../settings/signers.js";
import type { Audit, AuditedRecord } from "./context.js";

const UNSIGNED =
  "is not signed: it has no signature beside it, and neither has the commit that added it, or its backup ref";
const UNKNOWN_SIGNER = "is signed, but the signature is bad or its key is not an allowed signer";

/** An auditor's own file says which keys hold, whatever the repository's has had. */
export async function auditPolicy(
  { objects }: RepositoryReader,
  repo: Repository | null,
  head: string | null,
  own: OwnSigners | undefined,
): Promise<Policy> {
  const policy = await readPolicy((path) => fileAt(objects, head, path));
  if (own) return withSigners(policy, own.file, own.text);
  return repo ? withEarlier(repo, head, policy) : policy;
}

/** Removing a key leaves what it signed standing, so every version of the signers file counts, whatever its dates. */
function withEveryKey(policy: Policy): Policy {
  const { earlier, signers, settings } = policy;
  if (!earlier || signers === null || settings.allowed_signers === null) return policy;
  const texts = new Set([signers, ...earlier.flatMap((ended) => ended.policy.signers ?? [])]);
  const all = withSigners(policy, settings.allowed_signers, [...texts].join("\n"));
  return { ...all, keys: all.allKeys };
}

/** `--require-signed`: reports each record that no good signature vouches for. */
export async function checkSignatures(
  audit: Audit,
  repo: Repository,
  kept: readonly AuditedRecord[],
): Promise<void> {
  const [policy, { history }] = [withEveryKey(audit.policy), audit];
  const allowed = new Set(policy.keys.map(({ key }) => key));
  const unproven = kept.filter(({ keys }) => !keys.some((key) => allowed.has(key)));
  const vouching = unproven.map(({ copy, allowedPaths }) => {
    const writers = history
      .arrivalsOf(copy)
      .filter(({ changed, path }) => changed && beyondAllowedPaths(changed, path, allowedPaths).length === 0);
    return [...writers, ...copy.anchors].map(({ commit }) => commit);
  });
  const ofCommits = await signaturesOf(repo, vouching, signersFile(repo, policy));
  for (const [index, { copy }] of unproven.entries()) {
    const status = ofCommits[index]?.status;
    if (status === "good") continue;
    if (status === "none" && !copy.signatures) audit.report("unsigned", copy.path, UNSIGNED);
    else audit.report("unknown_signer", copy.path, UNKNOWN_SIGNER);
  }
}
