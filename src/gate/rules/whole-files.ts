/**
 * A standalone review reads whole files, so it speaks for a file's content however that came about. No second review
 * of the same content is a way round an open blocker.
 *
 * Say nobody reviewed the commit that took `a.js` to v1, and a standalone review later passes `a.js` at v1. For
 * `coverage`, the file is then reviewed. If another standalone review has a blocker open on v1, it is blocked.
 */

import type { FileChange } from "../../git/diff.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import { versionIn } from "./compare.js";
import { contentOfRecord } from "./content-view.js";
import { statusOfFile } from "./covering-records.js";
import type { Evaluation } from "./evaluation.js";
import { blockedFile, type FileVerdict, unreviewedFile } from "./file-verdict.js";
import type { FindingOccurrence } from "./record-graph.js";
import type { Relations } from "./relations.js";

export function wholeFileVerdict(
  evaluation: Evaluation,
  { path, new_id }: FileChange,
  { change }: Relations,
): FileVerdict {
  const { lineages, facts } = evaluation.input;
  const reviews = lineages
    .flatMap(({ reports }) => reports)
    .filter(({ record }) => record.authority.mode === "standalone");
  const readers = reviews.filter(({ record }) => versionIn(record).byPath.get(path)?.new_id === new_id);
  const blockersOn = (reader: ValidEntry): FindingOccurrence[] => {
    const content = contentOfRecord(facts, reader);
    const blocksIt = (occurrence: FindingOccurrence): boolean =>
      evaluation.filesBlockedBy(occurrence, content).some((blocked) => blocked.path === path);
    return reviews.flatMap((review) => evaluation.graph.blockersOf(review)).filter(blocksIt);
  };
  for (const status of ["reviewed", "unseen", "overridden"] as const) {
    const reader = readers.find(
      (one) =>
        change.isHeld(one) && statusOfFile(evaluation, one, path) === status && blockersOn(one).length === 0,
    );
    if (reader) return { path, status, decidedBy: [reader], reason: null };
  }
  const blockedBy = [...new Set(readers.flatMap(blockersOn))];
  return blockedBy.length > 0 ? blockedFile(evaluation, path, blockedBy) : unreviewedFile(path);
}
