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

/**
 * Lets a goal's records count if they did under any policy since its best review. That is the one which counts under the
 * latest policy, so a record that claims an earlier time cannot take a signed goal back to before the rules.
 */
export function restoreLapsed(
  all: readonly Trusted[],
  policy: Policy,
  trustUnder: (one: StoredRecord, policy: Policy) => Trust,
): void {
  const lapsed = all.filter(({ trust }) => !isVerified(trust));
  if (lapsed.length === 0) return;
  const trustsIn = (one: StoredRecord, policies: readonly Policy[]): Trust[] =>
    policies.map((held) => {
      const under = asOf(held, timeOf(one.record));
      return { ...trustUnder(one, under), under };
    });
  const [best] = all
    .filter(({ record }) => record && record.kind !== "override")
    .map((one) => {
      const policies = policiesSince(one, policy);
      return { policies, age: trustsIn(one, policies).findIndex(({ advice }) => advice === null) };
    })
    .filter(({ age }) => age >= 0)
    .sort((one, other) => one.age - other.age || one.policies.length - other.policies.length);
  for (const one of lapsed) {
    const trusts = [one.trust, ...trustsIn(one, best?.policies ?? [])];
    one.trust = trusts.find(isVerified) ?? trusts.find(({ advice }) => advice === null) ?? one.trust;
  }
}
