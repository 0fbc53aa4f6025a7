// A standalone review reads whole files, so it speaks for a content however that came about.

import type { FileChange } from "../git/diff.js";
import type { DecodedMember } from "../ledger/lineage.js";
import { barredFile, type Coverage } from "./coverage.js";
import type { Raising } from "./docket.js";
import { isPassing } from "./file-status.js";
import { type Hearing, isOpenBlocker, type JudgedFinding } from "./hearing.js";
import { presentIn } from "./present.js";
import { versionIn } from "./versions.js";
import { statusOfFile } from "./witnesses.js";

/**
 * Whether the review of a later content makes up for a change that failed.
 * It never lets off barred content, nor a file that still has an open blocker, which its reviewer was not shown.
 */
export function makesUpFor(
  whole: { blob: string; file: Coverage },
  missed: { blob: string; file: Coverage; blockers: readonly JudgedFinding[] },
  strict: boolean,
): boolean {
  const isBarred = missed.file.bars !== undefined && missed.blob === whole.blob;
  return isPassing(whole.file.status, strict) && !isBarred && !missed.blockers.some(isOpenBlocker);
}

/** What the standalone reviews of a case make of a file's content. New bounds are no way round an open blocker. */
export function wholeFileCoverage(hearing: Hearing, { path, new_id }: FileChange): Coverage {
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
      (one) => statusOfFile(hearing, one, path) === status && barsFor(one).length === 0,
    );
    if (witness) return { path, status, witnesses: [witness], reason: null };
  }
  const bars = [...new Set(readers.flatMap(barsFor))];
  return bars.length > 0
    ? barredFile(hearing, path, bars)
    : { path, status: "unreviewed", witnesses: [], reason: null };
}
