import type { Ledger } from "../../ledger/ledger.js";
import { foldText, someOf } from "../../util/text.js";
import { idInSlug, packagesOnDisk } from "./files.js";
import { cycleSubject, type WorkPackage } from "./name.js";

/** They differ in case, or by one letter that is added, left out, changed, or swapped with the next. */
function isOneSlipApart(left: string, right: string): boolean {
  const [one, other] = [[...foldText(left)], [...foldText(right)]];
  for (const end of [0, -1])
    while (one.length > 0 && one.at(end) === other.at(end))
      for (const name of [one, other]) name.splice(end, 1);
  const isSwap = one.length === 2 && one.toReversed().join("") === other.join("");
  return isSwap || (one.length <= 1 && other.length <= 1);
}

/** A slip of the hand would start a package's cycles anew, under another name. `wp` is the id that was given. */
export function nearNameWarnings(ledger: Ledger, own: WorkPackage, wp: string): string[] {
  const known = new Map(packagesOnDisk(ledger).map((one) => [cycleSubject(one), one]));
  if (known.has(cycleSubject(own))) return [];
  const isOwnId = (slug: string): boolean => foldText(idInSlug(slug) ?? "") === foldText(wp);
  // `WP04-api` beside `WP03-api` is the next package, not a slip.
  const isSibling = ({ slug }: WorkPackage): boolean =>
    isOwnId(own.slug) && idInSlug(slug) !== undefined && !isOwnId(slug);
  const near = [...known].filter(
    ([name, other]) => !isSibling(other) && isOneSlipApart(name, cycleSubject(own)),
  );
  const names = someOf(near.map(([name]) => name));
  return names
    ? [
        `${cycleSubject(own)} is a new work package, and one letter from ${names}. If that was meant, write the cycle there.`,
      ]
    : [];
}
