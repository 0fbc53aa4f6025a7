import { commitsChanging } from "../../git/history.js";
import type { RepositoryReader } from "../../git/reader.js";
import type { Repository } from "../../git/repository.js";
import { fileAt } from "../../git/tree.js";
import { beyondAllowedPaths, signaturesOf, signersFile } from "../../ledger/read/vouching.js";
import type { Policy } from "../../settings/policy.js";
import { readPolicy, withSigners } from "../../settings/policy.js";
import type { OwnSigners } from "../../settings/signers.js";
import { looseText } from "../../util/input.js";
import type { Audit, AuditedRecord } from "./context.js";

const UNSIGNED =
  "is not signed: it has no signature beside it, and neither has its writer's commit or its anchor";
const UNKNOWN_SIGNER = "is signed, but the signature is bad or its key is not an allowed signer";

/** Removing a key leaves what it signed standing, so every version of the signers file on HEAD's line counts. */
export async function auditPolicy(
  { objects }: RepositoryReader,
  repo: Repository | null,
  head: string | null,
  own: OwnSigners | undefined,
): Promise<Policy> {
  const policy = await readPolicy((path) => fileAt(objects, head, path));
  const file = own?.file ?? policy.settings.allowed_signers;
  if (file === null || (!own && policy.signers === null)) return policy;
  const commits = !own && repo && head ? await commitsChanging(repo, head, file) : [];
  const versions = await Promise.all(commits.map((commit) => fileAt(objects, commit, file)));
  const all = withSigners(policy, file, own?.text ?? [policy.signers, ...versions.map(looseText)].join("\n"));
  // An auditor's own file says which keys hold today. The repository's says nothing of when a record was signed.
  return own ? all : { ...all, keys: all.allKeys };
}

/** `--require-signed`: reports each record that no good signature vouches for. */
export async function checkSignatures(
  audit: Audit,
  repo: Repository,
  kept: readonly AuditedRecord[],
): Promise<void> {
  const { policy, history } = audit;
  const unproven = kept.filter(({ signature }) => signature !== "good");
  const vouching = unproven.map(({ copy, allowedPaths }) => {
    const writers = history
      .arrivalsOf(copy)
      .filter(({ changed, path }) => changed && beyondAllowedPaths(changed, path, allowedPaths).length === 0);
    return [...writers, ...copy.anchors].map(({ commit }) => commit);
  });
  const ofCommits = await signaturesOf(repo, vouching, signersFile(repo, policy));
  for (const [index, { copy, signature }] of unproven.entries()) {
    const status = ofCommits[index]?.status;
    if (status === "good") continue;
    if (status === "none" && signature === "none") audit.report("unsigned", copy.path, UNSIGNED);
    else audit.report("unknown_signer", copy.path, UNKNOWN_SIGNER);
  }
}
