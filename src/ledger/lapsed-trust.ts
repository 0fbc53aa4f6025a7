/**
 * Where the ledger is shown, a record that counted in its day still does. The gate never asks this.
 *
 * Say Ann dismissed a blocker last year, and her key has since been retired. `findings` still lists it as dismissed, by Ann.
 */

import type { LedgerRecord } from "../records/record.js";
import { stampToTime } from "../records/time.js";
import type { Policy } from "../settings/policy.js";
import { asOf } from "../settings/policy.js";
import type { StoredRecord } from "./read/store.js";
import type { Trust, Trusted } from "./trust.js";

function isVerified({ advice, people }: Trust): boolean {
  return advice === null && people.length > 0;
}

/** The policies that have held since a record was written, the newest first. Its time is only its writer's word. */
function policiesSince({ record }: StoredRecord, policy: Policy): Policy[] {
  const { earlier = [] } = policy;
  const target = record?.authority.normalized_target;
  // A change of the policy is reviewed after it is committed, and a fast-forward keeps that commit's time.
  const head = target?.kind === "delivery-git-diff" && target.head_identity;
  const oldest = earlier.findLastIndex(({ until, endedBy }) => timeOf(record) < until || endedBy === head);
  return [policy, ...earlier.slice(0, oldest + 1).map((ended) => ended.policy)];
}

function timeOf(record: LedgerRecord | null): number {
  return record ? stampToTime(record.reviewedAt) : Date.now();
}

type TrustUnder = (one: StoredRecord, policy: Policy) => Trust;

/** What each of these policies makes of a record, with the keys that were valid at its time. */
function trustsIn(one: StoredRecord, policies: readonly Policy[], trustUnder: TrustUnder): Trust[] {
  return policies.map((held) => {
    const under = asOf(held, timeOf(one.record));
    return { ...trustUnder(one, under), under };
  });
}

/**
 * The policies that have held since a goal's best review, which is the one that counts under the latest of them. So a
 * record that claims an earlier time cannot take a signed goal back to before the rules.
 */
function policiesOfGoal(all: readonly StoredRecord[], policy: Policy, trustUnder: TrustUnder): Policy[] {
  const reviews = all.filter(({ record }) => record && record.kind !== "override");
  const counting = reviews.flatMap((review) => {
    const policies = policiesSince(review, policy);
    const policiesAgo = trustsIn(review, policies, trustUnder).findIndex(({ advice }) => advice === null);
    return policiesAgo < 0 ? [] : [{ policies, policiesAgo }];
  });
  const [best] = counting.sort(
    (one, other) => one.policiesAgo - other.policiesAgo || one.policies.length - other.policies.length,
  );
  return best?.policies ?? [];
}

/** Lets each of a goal's records count if it did under any of the goal's policies. A verified name is preferred. */
export function restoreLapsed(all: readonly Trusted[], policy: Policy, trustUnder: TrustUnder): void {
  const lapsed = all.filter(({ trust }) => !isVerified(trust));
  if (lapsed.length === 0) return;
  const policies = policiesOfGoal(all, policy, trustUnder);
  for (const one of lapsed) {
    const trusts = [one.trust, ...trustsIn(one, policies, trustUnder)];
    one.trust = trusts.find(isVerified) ?? trusts.find(({ advice }) => advice === null) ?? one.trust;
  }
}
