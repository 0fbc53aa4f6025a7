import { isObjectId } from "../git/objects.js";
import type { DecodedMember } from "../ledger/lineage.js";
import { headCommitOf } from "../record/snapshot.js";
import { stampToTime } from "../record/time.js";
import type { Landings } from "./series.js";

/** Whether a record was made after the commit at `place` had landed. */
export function isLate(landings: Landings, place: number, member: DecodedMember): boolean {
  const {
    annex,
    authority: { normalized_target: target },
    reviewedAt,
  } = member.record;
  if (!annex || target.kind !== "delivery-git-diff") return false;
  const reaches = (commit: string | undefined): boolean => (landings.placeOf(commit) ?? -1) >= place;
  if (reaches(annex.landed)) return true;
  // A fast-forward lands the reviewed commits themselves, which are older than their review.
  // An older record, or one of a named commit, tells by its base, which for work that had landed can be no branch.
  if (reaches(headCommitOf(target)))
    return (!annex.commits || annex.request.head !== undefined) && isObjectId(annex.request.base);
  const arrival = landings.arrivalOf(member);
  const isOfSeries = annex.commits?.includes(landings.markAt(place)) ?? arrival !== undefined;
  const cameWithIt = isOfSeries || (arrival ?? Number.POSITIVE_INFINITY) <= place;
  return !cameWithIt && stampToTime(reviewedAt) > (landings.commits[place]?.time ?? 0);
}
