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

/** Who gave an approval, if it is someone whom the rule wants. */
type ApproverOf = (entry: ValidEntry) => string | undefined;

/** The approvals of a chain of changes, each of which `count` people have approved. */
function inParts(
  links: readonly Link[],
  count: number,
  approverOf: ApproverOf,
  chainOf: ChainOf,
): ValidEntry[] | undefined {
  const alike = ({ change }: Link): Link[] => links.filter((other) => sameChange(other.change, change));
  const enough = links.filter(
    (link) => new Set(alike(link).map(({ by }) => approverOf(by.entry)?.toLowerCase())).size >= count,
  );
  return chainOf(enough.toReversed())
    ?.flatMap((entry) => enough.filter(({ by }) => by.entry === entry).flatMap(alike))
    .map(({ by }) => by.entry);
}

/** The approvals that count towards one rule, and how many more it wants. */
function towards(
  count: number,
  approvals: readonly Link[],
  approverOf: ApproverOf,
  chainOf: ChainOf,
): { records: ValidEntry[]; more: number } {
  const wanted = approvals.filter(({ by }) => approverOf(by.entry));
  const ofWholeChange: ValidEntry[][] = [];
  const ofSomePart: Link[] = [];
  for (const own of groupBy(wanted, ({ by }) => approverOf(by.entry)?.toLowerCase()).values()) {
    const chain = chainOf(own.toReversed());
    if (chain) ofWholeChange.push(chain);
    else ofSomePart.push(...own);
  }
  const more = count - ofWholeChange.length;
  const rest = more > 0 ? inParts(ofSomePart, more, approverOf, chainOf) : [];
  return { records: [...ofWholeChange.flat(), ...(rest ?? [])], more: rest ? 0 : more };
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
    const approverOf: ApproverOf = (entry) => {
      const authors = authorsIn([entry, ...reviews].map(({ record }) => record));
      return entry.trust?.people.find((person) => exclusionFrom(circle, person, authors) === null)?.name;
    };
    const { records, more } = towards(circle.count, approvals, approverOf, chainOf);
    approved.records.push(...records);
    approved.people.push(...records.flatMap((entry) => approverOf(entry) ?? []));
    if (more > 0) approved.missing.push({ wanted: circle, more });
  }
  return { ...approved, people: [...new Set(approved.people)], records: [...new Set(approved.records)] };
}
