import { statSync } from "node:fs";
import { join } from "node:path";
import type { Repository, RepositoryLayout } from "../../git/repository.js";
import { mention } from "../../util/commands/spell.js";
import type { Ledger } from "../ledger.js";
import { DEEPEN_COMMAND } from "../snapshot/base.js";

export const NOT_FETCHED = `Reviews that were made elsewhere may be missing here. Fetch them with ${mention("sync", { "no-push": true })}.`;
export const INCOMPLETE = `This is a shallow clone, so its history is incomplete. Fetch the rest with \`${DEEPEN_COMMAND}\`.`;

type Clone = Pick<RepositoryLayout, "commonDir" | "shallow">;

function fetchMark({ commonDir }: Clone): string {
  return join(commonDir, "review-report", "anchors-fetched");
}

export function markAnchorsFetched(repo: Repository): void {
  repo.writeState(fetchMark(repo.layout), "");
}

/** When `sync` last fetched the remote's anchors, if it ever has. */
export function anchorsFetchedAt(clone: Clone): Date | undefined {
  return statSync(fetchMark(clone), { throwIfNoEntry: false })?.mtime;
}

/** What a clone cannot see. A plain one carries no anchors, so until they are fetched "no record" may only mean "none seen". */
export function blindSpots(clone: Clone, mayLackAnchors: boolean): string[] {
  return [
    ...(mayLackAnchors && !anchorsFetchedAt(clone) ? [NOT_FETCHED] : []),
    ...(clone.shallow ? [INCOMPLETE] : []),
  ];
}

export function unseenWarnings({ repo, mayLackAnchors }: Ledger, omitsFetchWarning = false): string[] {
  return blindSpots(repo.layout, mayLackAnchors && !omitsFetchWarning);
}
