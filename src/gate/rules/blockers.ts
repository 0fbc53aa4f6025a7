/**
 * An open blocker stands on a file when the file has the content that was blocked, or brings the blocked lines along.
 *
 * Say a review blocks line 3 of `a.js`. It stands on the same change on a new branch, under any goal. It also stands
 * on that change with a blank line added, until a review that was told of the blocker closes it. It does not stand on
 * a `b.js` with the same bytes, unless that is `a.js` under a new name. file-verdict.ts says what this makes of the
 * file.
 */

import type { FileChange } from "../../git/diff.js";
import { ABSENT_MODE } from "../../git/tree.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import { DECIDED_STATES } from "../../records/decisions/schema.js";
import { blobOf } from "../../records/outline.js";
import { addTo } from "../../util/groups.js";
import { blockedReportsEndedBy } from "./blocker-history.js";
import { counterpartOf, nameAfter, versionIn } from "./compare.js";
import type { Evaluation } from "./evaluation.js";
import { filesOf } from "./finding-files.js";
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

/** Whether what a record says of one of its files applies to a file of the change. */
function reaches(
  evaluation: Evaluation,
  relations: Relations,
  by: ValidEntry,
  reviewedFile: FileChange,
  change: FileChange,
): boolean {
  const { graph, version, input } = evaluation;
  const reach = relations.reachOf(by, reviewedFile);
  if (reach === "nothing") return false;
  if (reach === "same_blob" && blobOf(reviewedFile) !== blobOf(change)) return false;

  const name = nameAfter(input.facts, reviewedFile, versionIn(by.record), version);
  if (name === change.path) {
    // Where the base had the blocked change already, the commit that brought it there answers for it.
    const hasOtherBase = reviewedFile.old_id !== change.old_id;
    return !(hasOtherBase && input.facts.surelyHolds(change.old_id, reviewedFile));
  }
  const isRenamed = version.byPath.get(name)?.new_mode === ABSENT_MODE;
  if (isRenamed) return true;

  // A new file that is renamed leaves no deletion behind, so only its own work can say that it is the same file.
  const goal = graph.lineageOf(by);
  return [goal, ...graph.successorsOf(goal)].some(({ entries }) =>
    entries.some((entry) => relations.isOfThisChange(entry)),
  );
}

function noteBlocker(
  evaluation: Evaluation,
  relations: Relations,
  found: FileBlockers,
  occurrence: FindingOccurrence,
): void {
  const { review } = occurrence;
  const reviewedFiles = filesOf(occurrence).filter((file) => relations.reachOf(review, file) !== "nothing");
  if (reviewedFiles.length === 0) return;

  const { resolver } = evaluation;
  const content = evaluation.contentFor(review);
  const resolution = resolver.of(occurrence, content);
  const note = (whenOpen: Map<string, FindingOccurrence[]>, change: FileChange): void => {
    const isReached = reviewedFiles.some(
      (file) =>
        content.of(file, review).change === change && reaches(evaluation, relations, review, file, change),
    );
    if (!isReached) return;
    if (resolution.state === "open") addTo(whenOpen, change.path, occurrence);
    else addTo(found.closed, change.path, { occurrence, resolution });
  };

  for (const change of resolver.files.now(occurrence, content).asReviewed) note(found.onContent, change);
  // Lines that a reviewer has since passed need no mention. Those that only a person let through do.
  const isOpenOrDecided = ["open", ...DECIDED_STATES].includes(resolution.state);
  if (!isOpenOrDecided) return;
  for (const { change } of resolver.files.linesBrought(occurrence, content)) note(found.onLines, change);
}

/** The changed files that a report blocked until an override ended it. Of a purged report, only the withdrawal is left to name files. */
function filesEnded(
  evaluation: Evaluation,
  relations: Relations,
  override: ValidEntry,
  report: ValidEntry | null,
): string[] {
  const { graph, version, input } = evaluation;
  const reviewedVersion = versionIn((report ?? override).record);
  const all = [...reviewedVersion.byPath.values()];
  const blocked = report ? graph.blockersOf(report).flatMap(({ cited }) => (cited ? [cited] : all)) : all;
  return [...new Set(blocked)].flatMap((reviewedFile) => {
    const { how, change } = counterpartOf(input.facts, reviewedFile, reviewedVersion, version);
    const isSame =
      change && (how === "same" || input.facts.differInSpaceOnly(reviewedFile.new_id, change.new_id));
    return isSame && reaches(evaluation, relations, report ?? override, reviewedFile, change)
      ? [change.path]
      : [];
  });
}

/** `toolOwnedPaths` has the changed files that the tool itself wrote. */
export function findBlockers(
  evaluation: Evaluation,
  relations: Relations,
  toolOwnedPaths: ReadonlySet<string>,
): FileBlockers {
  const found: FileBlockers = {
    onContent: new Map(),
    onLines: new Map(),
    closed: new Map(),
    ended: new Map(),
  };
  if (relations.change.changes.every(({ path }) => toolOwnedPaths.has(path))) return found;

  for (const lineage of evaluation.input.lineages) {
    for (const review of lineage.reports.filter(({ record }) => record.ordinal !== null))
      for (const occurrence of evaluation.graph.blockersOf(review))
        noteBlocker(evaluation, relations, found, occurrence);
    for (const override of lineage.overrides)
      for (const report of blockedReportsEndedBy(evaluation, override, lineage))
        for (const path of filesEnded(evaluation, relations, override, report))
          addTo(found.ended, path, override);
  }
  return found;
}
