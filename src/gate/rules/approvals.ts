/**
 * Where a rule wants `approvals`, that many of its people must each have approved the very change that ships. They
 * come on top of the review, and an exemption from review is none from them.
 *
 * Say `pay/` wants two, and Ann and Bob approve `pay/fee.js`. It passes. If the author then edits it, it is
 * `unapproved` until both have approved again. Ann with two keys is still one person.
 */

import type { ValidEntry } from "../../ledger/lineage.js";
import { authorsIn, exclusionFrom } from "../../ledger/trust.js";
import type { Approvals } from "../../settings/rules.js";
import { groupBy } from "../../util/groups.js";
import type { Reviewed } from "../matching/chain.js";
import type { CoveringRecord } from "./covering-records.js";

export interface Approved {
  /** Those who have approved this change of the file, each once, and the records in which they did. */
  people: string[];
  records: ValidEntry[];
  /** The rules that want more, and how many more. */
  missing: { wanted: Approvals; more: number }[];
}

type Link = Reviewed<CoveringRecord>;

/** `reviews` are the records that cover the file. `chainOf` gives those of some links that lead to the shipped content. */
export function approvalsOf(
  wanted: readonly Approvals[],
  links: readonly Link[],
  reviews: readonly ValidEntry[],
  chainOf: (links: readonly Link[]) => ValidEntry[] | undefined,
): Approved {
  const approvals = links.filter(({ by }) => by.entry.record.kind === "approval");
  const approved: Approved = { people: [], records: [], missing: [] };
  for (const circle of wanted) {
    const personOf = ({ by: { entry } }: Link): string | undefined => {
      const authors = authorsIn([entry, ...reviews].map(({ record }) => record));
      return entry.trust?.people.find((person) => exclusionFrom(circle, person, authors) === null)?.name;
    };
    let given = 0;
    for (const [name, own] of groupBy(approvals, (link) => personOf(link)?.toLowerCase())) {
      const chain = name !== undefined && chainOf(own.toReversed());
      if (!chain) continue;
      given++;
      approved.people.push(personOf(own[0] as Link) as string);
      approved.records.push(...chain);
    }
    if (given < circle.count) approved.missing.push({ wanted: circle, more: circle.count - given });
  }
  return { ...approved, people: [...new Set(approved.people)], records: [...new Set(approved.records)] };
}
