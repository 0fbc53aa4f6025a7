/**
 * Where a rule wants `approvals`, that many of its people must each have approved the very change that ships. They
 * come on top of the review, and an exemption from review is none from them.
 *
 * Say `pay/` wants two, and Ann and Bob approve `pay/fee.js`. It passes. If the author then edits it, it is
 * `unapproved` until both have approved again. Ann with two keys is still one person. Where a change has several parts, as
 * a stack of branches does, each part may have its own two.
 */

import type { ValidEntry } from "../../ledger/lineage.js";
import { authorsIn, exclusionFrom } from "../../ledger/trust.js";
import type { Approvals } from "../../settings/rules.js";
import { groupBy } from "../../util/groups.js";
import type { Reviewed } from "../matching/chain.js";
import { sameChange } from "../matching/chain.js";
import type { CoveringRecord } from "./covering-records.js";

export interface Approved {
  /** Those who have approved this change of the file, each once, and the records in which they did. */
  people: string[];
  records: ValidEntry[];
  /** The rules that want more, and how many more. */
  missing: { wanted: Approvals; more: number }[];
}

type Link = Reviewed<CoveringRecord>;

type ChainOf = (links: readonly Link[]) => ValidEntry[] | undefined;

/** The approvals of a chain of changes, each of which `count` people have approved. */
function inParts(
  links: readonly Link[],
  count: number,
  personOf: (link: Link) => string | undefined,
  chainOf: ChainOf,
): ValidEntry[] | undefined {
  const alike = ({ change }: Link): Link[] => links.filter((other) => sameChange(other.change, change));
  const enough = links.filter(
    (link) => new Set(alike(link).map((one) => personOf(one)?.toLowerCase())).size >= count,
  );
  return chainOf(enough.toReversed())
    ?.flatMap((entry) => enough.filter(({ by }) => by.entry === entry).flatMap(alike))
    .map(({ by }) => by.entry);
}

/** `reviews` are the records that cover the file. `chainOf` gives those of some links that lead to the shipped content. */
export function approvalsOf(
  wanted: readonly Approvals[],
  links: readonly Link[],
  reviews: readonly ValidEntry[],
  chainOf: ChainOf,
): Approved {
  const approvals = links.filter(({ by }) => by.entry.record.kind === "approval");
  const approved: Approved = { people: [], records: [], missing: [] };
  for (const circle of wanted) {
    const personOf = ({ by: { entry } }: Link): string | undefined => {
      const authors = authorsIn([entry, ...reviews].map(({ record }) => record));
      return entry.trust?.people.find((person) => exclusionFrom(circle, person, authors) === null)?.name;
    };
    const byPerson = groupBy(approvals.filter(personOf), (link) => personOf(link)?.toLowerCase());
    const chains = [...byPerson.values()].map((own) => ({ own, chain: chainOf(own.toReversed()) }));
    const whole = chains.flatMap(({ chain }) => (chain ? [chain] : []));
    const more = circle.count - whole.length;
    const partial = chains.flatMap(({ own, chain }) => (chain ? [] : own));
    const parts = more > 0 ? inParts(partial, more, personOf, chainOf) : [];
    for (const entry of [...whole.flat(), ...(parts ?? [])]) {
      approved.records.push(entry);
      approved.people.push(personOf(approvals.find(({ by }) => by.entry === entry) as Link) as string);
    }
    if (!parts) approved.missing.push({ wanted: circle, more });
  }
  return { ...approved, people: [...new Set(approved.people)], records: [...new Set(approved.records)] };
}
