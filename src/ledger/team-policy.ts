// The policy by which commands other than the gate tell what counts, and whether this clone's key does.

import type { Repository } from "../git/repository.js";
import { withEarlier } from "../settings/earlier-policies.js";
import { holderOf } from "../settings/people.js";
import { type Policy, policyAt } from "../settings/policy.js";
import { namesPeople } from "../settings/rules.js";
import { remember } from "../util/groups.js";
import type { Ledger } from "./ledger.js";
import { fingerprintOfKey, type SigningKey, signingKey } from "./signing-key.js";
import { findDefaultBase } from "./snapshot/base-choice.js";
import { whyNotReviewer } from "./trust.js";

const bases = new WeakMap<Repository, Map<string | null, Promise<string | null>>>();

/** The default base. A checkout's `own` base is heeded only where that cannot take it out from under the rules. */
export function rulingCommit(repo: Repository, own: string | null): Promise<string | null> {
  const commitOf = async (base: string | null): Promise<string | null> =>
    (await findDefaultBase(repo, base)).defaultBase?.commit ?? null;
  return remember(
    remember(bases, repo, () => new Map()),
    own,
    async () => {
      const usual = await commitOf(null);
      return own === null || namesPeople((await policyAt(repo, usual)).settings) ? usual : commitOf(own);
    },
  );
}

export async function defaultBasePolicy(repo: Repository, own: string | null): Promise<Policy> {
  return policyAt(repo, await rulingCommit(repo, own));
}

export function teamPolicy({ repo, settings }: Ledger): Promise<Policy> {
  return defaultBasePolicy(repo, settings.base);
}

const withPast = new WeakMap<Repository, Promise<Policy>>();

/** For showing the ledger, which has the records of earlier policies too. */
export function policyWithPast(ledger: Ledger): Promise<Policy> {
  const { repo, settings } = ledger;
  return remember(withPast, repo, async () =>
    withEarlier(repo, await rulingCommit(repo, settings.base), await teamPolicy(ledger)),
  );
}

/** Whether the rules say whose records count. */
export async function isRuled(ledger: Ledger): Promise<boolean> {
  return namesPeople((await teamPolicy(ledger)).settings);
}

const fingerprints = new WeakMap<Repository, Map<string, Promise<string>>>();

/** The fingerprint of the key that would sign a new record. */
export async function ownKey(
  { repo, key: named }: Ledger,
  key: SigningKey | null = named,
): Promise<string | null> {
  const signer = await signingKey(repo, key);
  const known = remember(fingerprints, repo, () => new Map());
  return signer && remember(known, signer.key, () => fingerprintOfKey(repo, signer));
}

/** The name that the signers file has for this clone's key. */
export async function ownName(ledger: Ledger): Promise<string | null> {
  const { keys } = await teamPolicy(ledger);
  const key = keys.length > 0 && (await ownKey(ledger));
  return key ? (holderOf(keys, key)?.name ?? null) : null;
}

/** Whether a review of these files would count, if it were written here. */
export async function mayReview(
  ledger: Ledger,
  paths: readonly string[],
  key?: SigningKey | null,
): Promise<boolean> {
  const policy = await teamPolicy(ledger);
  if (!namesPeople(policy.settings)) return true;
  const person = holderOf(policy.keys, (await ownKey(ledger, key)) ?? "");
  return person !== null && whyNotReviewer(policy, person, paths) === null;
}

/** What to take out of a reviewer's or a test's environment, since an SSH agent signs for whoever can reach it. */
export async function withoutAgent(ledger: Ledger): Promise<NodeJS.ProcessEnv> {
  return ledger.key || (await isRuled(ledger)) ? { SSH_AUTH_SOCK: undefined } : {};
}
