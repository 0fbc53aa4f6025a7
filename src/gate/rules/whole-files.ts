// A standalone review reads whole files, so it speaks for a content however that came about.

import type { FileChange } from "../../git/diff.js";
import type { DecodedMember } from "../../ledger/lineage.js";
import type { Relations } from "./relations.js";
import { barredFile, type Coverage } from "./file-verdict.js";
import type { Raising } from "./record-graph.js";
import type { Hearing } from "./evaluation.js";
import { presentIn } from "./content-view.js";
import { versionIn } from "./compare.js";
import { statusOfFile } from "./covering-records.js";

/** What the standalone reviews of a case make of a file's content. New bounds are no way round an open blocker. */
export function wholeFileCoverage(
  hearing: Hearing,
  { path, new_id }: FileChange,
  { change }: Relations,
): Coverage {
  const { lineages, facts } = hearing.asked;
  const reviews = lineages
    .flatMap(({ reports }) => reports)
    .filter(({ record }) => record.authority.mode === "standalone");
  const readers = reviews.filter(({ record }) => versionIn(record).byPath.get(path)?.new_id === new_id);
  const barsFor = (reader: DecodedMember): Raising[] => {
    const present = presentIn(facts, reader);
    const isBarring = (raising: Raising): boolean =>
      hearing.barredBy(raising, present).some((barred) => barred.path === path);
    return reviews.flatMap((review) => hearing.docket.blockersOf(review)).filter(isBarring);
  };
  for (const status of ["reviewed", "unseen", "overridden"] as const) {
    const witness = readers.find(
      (one) => change.isHeld(one) && statusOfFile(hearing, one, path) === status && barsFor(one).length === 0,
    );
    if (witness) return { path, status, witnesses: [witness], reason: null };
  }
  const bars = [...new Set(readers.flatMap(barsFor))];
  return bars.length > 0
    ? barredFile(hearing, path, bars)
    : { path, status: "unreviewed", witnesses: [], reason: null };
}
