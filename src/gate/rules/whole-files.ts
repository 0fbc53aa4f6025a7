// A standalone review reads whole files, so it speaks for a content however that came about.

import type { FileChange } from "../../git/diff.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import { versionIn } from "./compare.js";
import { contentOfRecord } from "./content-view.js";
import { statusOfFile } from "./covering-records.js";
import type { Evaluation } from "./evaluation.js";
import { blockedFile, type FileVerdict } from "./file-verdict.js";
import type { FindingOccurrence } from "./record-graph.js";
import type { Relations } from "./relations.js";

/** What the standalone reviews of a case make of a file's content. New bounds are no way round an open blocker. */
export function wholeFileCoverage(
  evaluation: Evaluation,
  { path, new_id }: FileChange,
  { change }: Relations,
): FileVerdict {
  const { lineages, facts } = evaluation.input;
  const reviews = lineages
    .flatMap(({ reports }) => reports)
    .filter(({ record }) => record.authority.mode === "standalone");
  const readers = reviews.filter(({ record }) => versionIn(record).byPath.get(path)?.new_id === new_id);
  const barsFor = (reader: ValidEntry): FindingOccurrence[] => {
    const content = contentOfRecord(facts, reader);
    const isBarring = (occurrence: FindingOccurrence): boolean =>
      evaluation.filesBlockedBy(occurrence, content).some((barred) => barred.path === path);
    return reviews.flatMap((review) => evaluation.graph.blockersOf(review)).filter(isBarring);
  };
  for (const status of ["reviewed", "unseen", "overridden"] as const) {
    const witness = readers.find(
      (one) =>
        change.isHeld(one) && statusOfFile(evaluation, one, path) === status && barsFor(one).length === 0,
    );
    if (witness) return { path, status, decidedBy: [witness], reason: null };
  }
  const blockedBy = [...new Set(readers.flatMap(barsFor))];
  return blockedBy.length > 0
    ? blockedFile(evaluation, path, blockedBy)
    : { path, status: "unreviewed", decidedBy: [], reason: null };
}
