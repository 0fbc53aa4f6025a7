import type { FileStep } from "../../gate/history/gaps.js";
import { isDeletion } from "../../gate/history/gaps.js";
import type { MainLine } from "../../gate/history/main-line.js";
import { stateAfter, stateIn } from "../../gate/matching/chain.js";
import { statsOfEach } from "../../git/change-stats.js";
import { diffTrees, type FileChange } from "../../git/diff.js";
import type { LandedCommit } from "../../git/history.js";
import type { Repository } from "../../git/repository.js";
import { ABSENT_MODE, TreeReader } from "../../git/tree.js";
import type { Baseline } from "./baseline.js";

/** A file's changes since the baseline, oldest first. They go on through a rename, and through a deletion. */
export interface FileHistory {
  path: string;
  steps: FileStep[];
}

/** What a merge brings in from a baseline that is off the first-parent line is no change since that baseline. */
async function beyond(repo: Repository, baseline: string, changes: FileChange[]): Promise<FileChange[]> {
  const trees = new TreeReader(repo.objects);
  const root = await trees.rootOf(baseline);
  const found = await Promise.all(changes.map(({ path }) => trees.find(root, path)));
  return changes.filter((change, index) => stateIn(found[index] ?? null, change) !== stateAfter(change));
}

/** By its last name, the history of each file that a commit from `start` on has touched. */
export async function fileHistories(
  repo: Repository,
  line: MainLine,
  start: number,
  { commit: baseline, merge }: Baseline,
): Promise<Map<string, FileHistory>> {
  const mayRename = (_commit: LandedCommit, place: number): boolean =>
    place >= start &&
    line.changesAt(place).some(isDeletion) &&
    line.changesAt(place).some(({ old_mode }) => old_mode === ABSENT_MODE);
  const stats = await statsOfEach(repo, line.commits.filter(mayRename));

  const histories = new Map<string, FileHistory>();
  const add = (step: FileStep): void => {
    const { path } = step.change;
    const history = histories.get(path) ?? { path, steps: [] };
    if (step.oldName) {
      const earlier = histories.get(step.oldName.path)?.steps ?? [];
      history.steps = [...history.steps, ...earlier].sort((left, right) => left.place - right.place);
      histories.delete(step.oldName.path);
    }
    history.steps.push(step);
    histories.set(path, history);
  };
  for (const [place, commit] of line.commits.entries()) {
    if (place < start) continue;
    const all = line.changesAt(place);
    const changes = baseline && commit === merge ? await beyond(repo, baseline, all) : all;
    const deletions = new Map(all.filter(isDeletion).map((change) => [change.path, change]));
    const oldNameOf = ({ path }: FileChange): FileChange | undefined =>
      deletions.get(stats.get(commit)?.get(path)?.renamedFrom ?? "");
    const moved = new Set(all.map(oldNameOf));
    const isOwn = new Set(changes);
    for (const change of all.filter((one) => !moved.has(one))) {
      const oldName = oldNameOf(change);
      if (isOwn.has(change) || (oldName && histories.has(oldName.path))) add({ place, change, oldName });
    }
  }
  if (!baseline || !merge) return histories;

  const place = line.commits.indexOf(merge);
  for (const change of await diffTrees(repo, baseline, (line.commits.at(-1) as LandedCommit).id))
    if (!histories.has(change.path) && !isDeletion(change)) add({ place, change, isOmission: true });
  return histories;
}
