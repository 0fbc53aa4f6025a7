import type { CommitChanges } from "../../git/history.js";
import type { RepositoryReader } from "../../git/reader.js";
import { ABSENT_MODE, isRegularFile, TreeReader } from "../../git/tree.js";
import type { RecordFile, RecordFileSet, Tip } from "../../ledger/read/store.js";
import { isWritersSubject } from "../../ledger/subjects.js";
import { layoutOf } from "../../records/registry.js";
import { signedPath } from "../../records/signature.js";
import { addTo, remember } from "../../util/groups.js";
import { fileName } from "../../util/paths.js";
import { detached } from "../../util/text.js";

/** A commit that put some bytes of a record somewhere. */
export interface Arrival {
  commit: string;
  path: string;
  /** Whether it replaced other bytes at that path. */
  replaced: boolean;
  /** Everything that the commit changed, unless it is a merge or plainly more than a record's. */
  changed: string[] | null;
  /** Whether its subject says that our writer made it. */
  byWriter: boolean;
}

/** What happened to one version of a record, over all of history. */
export interface Trail {
  arrivals: Arrival[];
  /** The commits that deleted or overwrote it, without putting it anywhere else. */
  departures: string[];
}

const MOST_CHANGES_KEPT = 12;

/** The history of every ref, reduced to the commit graph and to what it did with records. */
export class History {
  readonly parents = new Map<string, string[]>();
  readonly trails = new Map<RecordFile, Trail>();
  private children: Map<string, string[]> | undefined;
  private readonly reached = new Map<string, Tip[]>();
  private readonly trees: TreeReader;

  constructor(
    private readonly reader: RepositoryReader,
    readonly tips: readonly Tip[],
    private readonly index: RecordFileSet,
  ) {
    this.trees = new TreeReader(reader.objects);
  }

  walk(): Promise<void> {
    return this.reader.history([...new Set(this.tips.map(({ commit }) => commit))], (commit) =>
      this.note(commit),
    );
  }

  arrivalsOf(copy: RecordFile): Arrival[] {
    return this.trails.get(copy)?.arrivals ?? [];
  }

  private trailOf(path: string, mode: string, id: string): Trail | undefined {
    const copy = this.index.add({ path, mode, id: detached(id) });
    if (!copy) return undefined;
    return remember(this.trails, copy, () => ({ arrivals: [], departures: [] }));
  }

  private note({ id, parents, subject, changes }: CommitChanges): void {
    this.parents.set(id, parents);
    for (const { path, new_mode: mode, new_id } of changes)
      if (signedPath(path)) this.index.add({ path, mode, id: detached(new_id) });
    const records = changes.filter(({ path }) => path.endsWith(".md") && layoutOf(path).read(path));
    if (records.length === 0) return;
    const isMerge = parents.length > 1;
    const byWriter = !isMerge && isWritersSubject(subject);
    const changed =
      !isMerge && (byWriter || changes.length <= MOST_CHANGES_KEPT) ? changes.map(({ path }) => path) : null;
    const present = records.filter(({ new_mode }) => isRegularFile(new_mode));
    const moved = new Set(present.map(({ path, new_id }) => new_id + fileName(path)));
    for (const { path, old_mode, old_id, new_mode, new_id } of records) {
      const trail = this.trailOf(path, new_mode, new_id);
      // Every later merge brings a record to one of its parents again, which says nothing new.
      const arrival = { commit: id, path, replaced: old_mode !== ABSENT_MODE, changed, byWriter };
      if (trail && (!isMerge || !trail.arrivals.some((earlier) => earlier.path === path)))
        trail.arrivals = trail.arrivals.concat(arrival);
      if (old_mode !== ABSENT_MODE && !moved.has(old_id + fileName(path)))
        this.trailOf(path, old_mode, old_id)?.departures.push(id);
    }
  }

  /**
   * The tips that contain a commit, and that anyone still builds on: every local branch and HEAD, but
   * no tag or remote-tracking branch that another tip has overtaken.
   */
  tipsAfter(commit: string): Tip[] {
    let tips = this.reached.get(commit);
    if (tips) return tips;
    if (!this.children) {
      this.children = new Map();
      for (const [child, parents] of this.parents)
        for (const parent of parents) addTo(this.children, parent, child);
    }
    const descendants = new Set([commit]);
    for (const id of descendants) for (const child of this.children.get(id) ?? []) descendants.add(child);
    const isLive = ({ ref, commit: tip }: Tip): boolean =>
      ref === "HEAD" || ref.startsWith("refs/heads/") || !this.children?.has(tip);
    tips = this.tips.filter((tip) => descendants.has(tip.commit) && isLive(tip));
    this.reached.set(commit, tips);
    return tips;
  }

  /** Whether a copy is a file that another tool wrote, and is free to edit or delete. */
  isForeign(copy: RecordFile): boolean {
    const isOurs = copy.anchors.length > 0 || this.arrivalsOf(copy).some(({ byWriter }) => byWriter);
    return !isOurs && layoutOf(copy.path).isShared;
  }

  /** Whether a tip has this version at any path where it has ever been. */
  async holds(tip: Tip, copy: RecordFile): Promise<boolean> {
    const root = await this.trees.rootOf(tip.commit);
    for (const path of new Set([copy, ...this.arrivalsOf(copy)].map((place) => place.path))) {
      const file = await this.trees.find(root, path);
      if (file?.id === copy.blob && isRegularFile(file.mode)) return true;
    }
    return false;
  }

  /** The live tips after any of `commits` that hold this version, or that lack it. */
  async tipsWhere(commits: readonly string[], copy: RecordFile, held: boolean): Promise<Tip[]> {
    const tips: Tip[] = [];
    for (const tip of new Set(commits.flatMap((commit) => this.tipsAfter(commit))))
      if ((await this.holds(tip, copy)) === held) tips.push(tip);
    return tips;
  }
}
