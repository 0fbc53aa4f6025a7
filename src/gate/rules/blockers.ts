/**
 * An open blocker stands on a file when the file has the content that was blocked, or brings the blocked lines along.
 *
 * Say a review blocks line 3 of `a.js`. The same change on a new branch is blocked, under any goal. So is that change
 * with a blank line added, until a review that was told of the blocker closes it. A `b.js` with the same bytes is not
 * blocked, unless it is that file under a new name.
 */

import type { FileChange } from "../../git/diff.js";
import { ABSENT_MODE } from "../../git/tree.js";
import type { DecodedMember } from "../../ledger/lineage.js";
import { DECIDED_STATES } from "../../records/decisions/schema.js";
import { blobOf } from "../../records/outline.js";
import { addTo } from "../../util/groups.js";
import type { Relations } from "./relations.js";
import type { Raising } from "./record-graph.js";
import type { Fate } from "./finding-state.js";
import type { Hearing } from "./evaluation.js";
import { blockedReportsEndedBy } from "./closed-blockers.js";
import { counterpartOf, nameAfter, versionIn } from "./compare.js";

/** Each by the path of the changed file. */
export interface Blocks {
  /** The open blockers that were raised on this very content. */
  onContent: Map<string, Raising[]>;
  /** Those whose lines it has brought along. */
  onLines: Map<string, Raising[]>;
  /** The closed blockers that were raised on this very content, and those on its lines that a person has decided. */
  closed: Map<string, { raising: Raising; fate: Fate }[]>;
  /** The overrides that withdrew or set aside a report which blocked this content. */
  ended: Map<string, DecodedMember[]>;
}

/** Whether what a record says of one of its files reaches a file of the change. */
function reaches(
  hearing: Hearing,
  relations: Relations,
  by: DecodedMember,
  entry: FileChange,
  change: FileChange,
): boolean {
  const { docket, version, asked } = hearing;
  const reach = relations.reachOf(by, entry);
  if (reach === "nothing" || (reach === "same_blob" && blobOf(entry) !== blobOf(change))) return false;

  const name = nameAfter(asked.facts, entry, versionIn(by.record), version);
  // Where the base had the blocked change already, the commit that brought it there answers for it.
  const mayBeThere = name === change.path && entry.old_id !== change.old_id;
  if (mayBeThere && asked.facts.holdsAlready(change.old_id, entry)) return false;
  if (name === change.path || version.byPath.get(name)?.new_mode === ABSENT_MODE) return true;
  // A new file leaves no trace of its old name, so it is followed only within its own work.
  const goals = [docket.lineageOf(by), ...docket.successorsOf(docket.lineageOf(by))];
  return goals.some(({ members }) => members.some((member) => relations.isOwn(member)));
}

function noteBlocker(hearing: Hearing, relations: Relations, blocks: Blocks, raising: Raising): void {
  const { review, cited } = raising;
  const present = hearing.presentFor(review);
  const files = cited ? [cited] : [...versionIn(review.record).byPath.values()];
  const reaching = files.filter((entry) => relations.reachOf(review, entry) !== "nothing");
  const isReached = (change: FileChange): boolean =>
    reaching.some(
      (entry) =>
        present.of(entry, review).change === change && reaches(hearing, relations, review, entry, change),
    );
  if (reaching.length === 0) return;

  const { fates } = hearing;
  const fate = fates.of(raising, present);
  const note = (open: Blocks["onContent"], changes: readonly FileChange[]): void => {
    for (const { path } of changes.filter(isReached))
      if (fate.state === "open") addTo(open, path, raising);
      else addTo(blocks.closed, path, { raising, fate });
  };
  note(blocks.onContent, fates.whereabouts(raising, present).asReviewed);
  if (!["open", ...DECIDED_STATES].includes(fate.state)) return;
  note(
    blocks.onLines,
    fates.linesBrought(raising, present).map(({ change }) => change),
  );
}

/** Of a report that is purged, its withdrawal has the files, but not which of them were blocked. */
function filesEnded(
  hearing: Hearing,
  relations: Relations,
  override: DecodedMember,
  report: DecodedMember | null,
): string[] {
  const { docket, version, asked } = hearing;
  const own = versionIn((report ?? override).record);
  const all = [...own.byPath.values()];
  const blocked = report ? docket.blockersOf(report).flatMap(({ cited }) => (cited ? [cited] : all)) : all;
  return [...new Set(blocked)].flatMap((entry) => {
    const { how, change } = counterpartOf(asked.facts, entry, own, version);
    const isSame = change && (how === "same" || asked.facts.differInSpaceOnly(entry.new_id, change.new_id));
    return isSame && reaches(hearing, relations, report ?? override, entry, change) ? [change.path] : [];
  });
}

/** `ownFiles` are the changed files that no review takes in. */
export function findBlocks(hearing: Hearing, relations: Relations, ownFiles: ReadonlySet<string>): Blocks {
  const blocks: Blocks = { onContent: new Map(), onLines: new Map(), closed: new Map(), ended: new Map() };
  if (relations.change.changes.every(({ path }) => ownFiles.has(path))) return blocks;

  for (const lineage of hearing.asked.lineages) {
    for (const review of lineage.reports.filter(({ record }) => record.ordinal !== null))
      for (const raising of hearing.docket.blockersOf(review))
        noteBlocker(hearing, relations, blocks, raising);
    for (const override of lineage.overrides)
      for (const report of blockedReportsEndedBy(hearing, override, lineage))
        for (const path of filesEnded(hearing, relations, override, report))
          addTo(blocks.ended, path, override);
  }
  return blocks;
}
