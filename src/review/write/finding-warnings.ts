import type { Verdict } from "../../gate/rules/record-verdict.js";
import type { EncodedRecord } from "../../ledger/write/pending.js";
import { alwaysBlocks, type Finding } from "../../records/findings.js";
import { labelOf } from "../../records/record.js";
import { shorten } from "../../util/text.js";
import { checkPlaces } from "../candidates/places.js";
import type { TargetView } from "../target/view.js";

const MOST_MISPLACED = 50;

/** Findings that cite no place in the snapshot, and blockers that cite none in the change. */
export async function findingWarnings(view: TargetView, findings: Finding[]): Promise<string[]> {
  const places = await checkPlaces(
    view,
    findings.map(({ location }) => location),
  );
  const warnings = findings.flatMap((finding, index) => {
    const place = places[index];
    if (!place || (place.fault === "file_not_changed" && !alwaysBlocks(finding))) return [];
    return `The finding ${finding.id} cites ${shorten(finding.location, 200)}, but ${place.why}.`;
  });
  const rest = warnings.splice(MOST_MISPLACED).length;
  if (rest > 0) warnings.push(`And ${rest} more findings cite places that are not in what was reviewed.`);
  return warnings;
}

/**
 * What a report's verdict does to earlier blockers without a repair: those that it closes, and those that it cannot.
 * It names them by id alone, so that withdrawing their report withdraws their words.
 */
export function blockerWarnings(
  { open_findings, closed_findings }: Verdict,
  { path }: EncodedRecord,
  own: readonly Finding[],
): string[] {
  const ids = new Set(own.map(({ id }) => id));
  const closed = closed_findings.filter(
    ({ closed_by, state, reason }) => closed_by === path && (state === "dropped" || reason !== null),
  );
  return [
    ...closed.map(({ id, review_ordinal: ordinal, file }) => {
      const outcome = ids.has(id) ? "no longer blocks" : "is said to be resolved";
      const label = labelOf({ kind: "review-report", ordinal });
      return `The blocking finding ${id} of ${label} ${outcome}, although ${file ?? "the reviewed files"} did not change.`;
    }),
    ...open_findings
      .filter((one) => !own.some((mine) => mine.id === one.id && mine.return_route === one.return_route))
      .map(
        ({ id }) =>
          `The blocking finding ${id} stays open, since this review saw no change that could fix it.`,
      ),
  ];
}
