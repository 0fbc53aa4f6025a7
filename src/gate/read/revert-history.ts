import type { FileChange } from "../../git/diff.js";
import { firstParents, landedChangesTo } from "../../git/history.js";
import { emptyTree } from "../../git/objects.js";
import type { Ledger } from "../../ledger/ledger.js";
import { isLedgerPath } from "../../settings/layout.js";
import { LandedWork } from "../history/landed-work.js";
import type { MainLine } from "../history/main-line.js";
import type { Reverts } from "../history/reverts.js";
import type { GateChange } from "../rules/relations.js";
import { textsIn } from "./gate-source.js";
import { findLandedRecords, LandedHistory, readMainLine } from "./landed-history.js";

/** Past this many paths, one look at everything is quicker. */
const MOST_PATHS_SOUGHT = 100;

/**
 * The history that a change starts from, if the change could be a revert of some of it. Nearly no change is, and the
 * commits that touch its files show that, long before all of history is read.
 */
export async function historyToRevert(
  { repo, settings }: Ledger,
  { from, changes }: GateChange,
): Promise<{ line: MainLine; reverts: Reverts } | null> {
  const workAmong = (some: readonly FileChange[]): FileChange[] =>
    some.filter(({ path }) => !isLedgerPath(settings, path));
  const paths = workAmong(changes).map(({ path }) => path);
  if (paths.length === 0 || from === emptyTree(repo.layout.format)) return null;
  const isTooMany = paths.length > MOST_PATHS_SOUGHT || paths.some((path) => path.includes("\n"));
  const touching = await landedChangesTo(repo, from, isTooMany ? [] : paths);
  const work = new LandedWork(touching.map(workAmong), textsIn(repo));
  if ((await work.spansUndoneBy(workAmong(changes), touching.length)).length === 0) return null;

  const [found, all] = await Promise.all([findLandedRecords(repo, from), firstParents(repo, from, null)]);
  const { line } = await readMainLine(found, all, all.length - 1);
  return { line, reverts: (await LandedHistory.open(found, line)).search(false).reverts };
}
