// Work that was done under an earlier policy is still shown by that one, so retiring a key rewrites no history.

import { firstParents } from "../git/history.js";
import type { Repository } from "../git/repository.js";
import { type EndedPolicy, type Policy, policyAt } from "./policy.js";
import { SETTINGS_FILE } from "./settings.js";

async function endedPolicies(
  repo: Repository,
  tip: string,
  files: ReadonlySet<string>,
): Promise<EndedPolicy[]> {
  const ended: EndedPolicy[] = [];
  for (const { id, parent, time } of await firstParents(repo, tip, null, [...files]))
    if (parent) ended.unshift({ policy: await policyAt(repo, parent), endedBy: id, until: time });
  // The signers may once have been in another file.
  const all = new Set([...files, ...ended.flatMap(({ policy }) => policy.settings.allowed_signers ?? [])]);
  return all.size > files.size ? endedPolicies(repo, tip, all) : ended;
}

/** The policy of `tip`, together with those before it on the first-parent line. */
export async function withEarlier(repo: Repository, tip: string | null, policy: Policy): Promise<Policy> {
  const file = policy.settings.allowed_signers;
  if (tip === null || file === null) return policy;
  return { ...policy, earlier: await endedPolicies(repo, tip, new Set([SETTINGS_FILE, file])) };
}
