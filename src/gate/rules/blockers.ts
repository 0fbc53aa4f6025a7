/**
 * An open blocker stands on a file when the file has the content that was blocked, or brings the blocked lines along.
 *
 * Say a review blocks line 3 of `a.js`. The same change on a new branch is blocked, under any goal. So is that change
 * with a blank line added, until a review that was told of the blocker closes it. A `b.js` with the same bytes is not
 * blocked, unless it is that file under a new name.
 */

import type { FileChange } from "../../git/diff.js";
import { ABSENT_MODE } from "../../git/tree.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import { DECIDED_STATES } from "../../records/decisions/schema.js";
import { blobOf } from "../../records/outline.js";
import { addTo } from "../../util/groups.js";
import { blockedReportsEndedBy } from "./closed-blockers.js";
import { counterpartOf, nameAfter, versionIn } from "./compare.js";
import type { Evaluation } from "./evaluation.js";
import type { Resolution } from "./finding-state.js";
import type { FindingOccurrence } from "./record-graph.js";
import type { Relations } from "./relations.js";

/** Each by the path of the changed file. */
export interface FileBlockers {
  /** The open blockers that were raised on this very content. */
  onContent: Map<string, FindingOccurrence[]>;
  /** Those whose lines it has brought along. */
  onLines: Map<string, FindingOccurrence[]>;
  /** The closed blockers that were raised on this very content, and those on its lines that a person has decided. */
  closed: Map<string, { occurrence: FindingOccurrence; resolution: Resolution }[]>;
  /** The overrides that withdrew or set aside a report which blocked this content. */
  ended: Map<string, ValidEntry[]>;
}

/** Whether what a record says of one of its files reaches a file of the change. */
function reaches(
  evaluation: Evaluation,
  relations: Relations,
  by: ValidEntry,
  reviewedFile: FileChange,
  change: FileChange,
): boolean {
  const { graph, version, input } = evaluation;
  const reach = relations.reachOf(by, reviewedFile);
  if (reach === "nothing" || (reach === "same_blob" && blobOf(reviewedFile) !== blobOf(change))) return false;

  const name = nameAfter(input.facts, reviewedFile, versionIn(by.record), version);
  // Where the base had the blocked change already, the commit that brought it there answers for it.
  const mayBeThere = name === change.path && reviewedFile.old_id !== change.old_id;
  if (mayBeThere && input.facts.holdsAlready(change.old_id, reviewedFile)) return false;
  if (name === change.path || version.byPath.get(name)?.new_mode === ABSENT_MODE) return true;
  // A new file leaves no trace of its old name, so it is followed only within its own work.
  const goals = [graph.lineageOf(by), ...graph.successorsOf(graph.lineageOf(by))];
  return goals.some(({ entries }) => entries.some((entry) => relations.isOwn(entry)));
}

function noteBlocker(
  evaluation: Evaluation,
  relations: Relations,
  blocks: FileBlockers,
  occurrence: FindingOccurrence,
): void {
  const { review, cited } = occurrence;
  const content = evaluation.contentFor(review);
  const files = cited ? [cited] : [...versionIn(review.record).byPath.values()];
  const reaching = files.filter((reviewedFile) => relations.reachOf(review, reviewedFile) !== "nothing");
  const isReached = (change: FileChange): boolean =>
    reaching.some(
      (reviewedFile) =>
        content.of(reviewedFile, review).change === change &&
        reaches(evaluation, relations, review, reviewedFile, change),
    );
  if (reaching.length === 0) return;

  const { resolver } = evaluation;
  const resolution = resolver.of(occurrence, content);
  const note = (open: FileBlockers["onContent"], changes: readonly FileChange[]): void => {
    for (const { path } of changes.filter(isReached))
      if (resolution.state === "open") addTo(open, path, occurrence);
      else addTo(blocks.closed, path, { occurrence, resolution });
  };
  note(blocks.onContent, resolver.filesNow(occurrence, content).asReviewed);
  if (!["open", ...DECIDED_STATES].includes(resolution.state)) return;
  note(
    blocks.onLines,
    resolver.linesBrought(occurrence, content).map(({ change }) => change),
  );
}

/** Of a report that is purged, its withdrawal has the files, but not which of them were blocked. */
function filesEnded(
  evaluation: Evaluation,
  relations: Relations,
  override: ValidEntry,
  report: ValidEntry | null,
): string[] {
  const { graph, version, input } = evaluation;
  const own = versionIn((report ?? override).record);
  const all = [...own.byPath.values()];
  const blocked = report ? graph.blockersOf(report).flatMap(({ cited }) => (cited ? [cited] : all)) : all;
  return [...new Set(blocked)].flatMap((reviewedFile) => {
    const { how, change } = counterpartOf(input.facts, reviewedFile, own, version);
    const isSame =
      change && (how === "same" || input.facts.differInSpaceOnly(reviewedFile.new_id, change.new_id));
    return isSame && reaches(evaluation, relations, report ?? override, reviewedFile, change)
      ? [change.path]
      : [];
  });
}

/** `ownFiles` are the changed files that no review takes in. */
export function findBlockers(
  evaluation: Evaluation,
  relations: Relations,
  ownFiles: ReadonlySet<string>,
): FileBlockers {
  const blocks: FileBlockers = {
    onContent: new Map(),
    onLines: new Map(),
    closed: new Map(),
    ended: new Map(),
  };
  if (relations.change.changes.every(({ path }) => ownFiles.has(path))) return blocks;

  for (const lineage of evaluation.input.lineages) {
    for (const review of lineage.reports.filter(({ record }) => record.ordinal !== null))
      for (const occurrence of evaluation.graph.blockersOf(review))
        noteBlocker(evaluation, relations, blocks, occurrence);
    for (const override of lineage.overrides)
      for (const report of blockedReportsEndedBy(evaluation, override, lineage))
        for (const path of filesEnded(evaluation, relations, override, report))
          addTo(blocks.ended, path, override);
  }
  return blocks;
}
