import pLimit from "p-limit";
import type { FileChange } from "../git/diff.js";
import { readObjects } from "../git/objects.js";
import { addedFiles, Renames } from "../git/renames.js";
import type { Repository } from "../git/repository.js";
import { parseCommit, TREE_MODE, type TreeFile, TreeReader } from "../git/tree.js";
import type { Facts } from "../judge/case.js";
import type { ChangeVersion } from "../judge/versions.js";
import type { DecodedMember } from "../ledger/lineage.js";
import { sha256 } from "../record/identity.js";
import {
  exactMatch,
  type Match,
  mayBeMergeOf,
  type Reviewed,
  stateAfter,
  stateBefore,
} from "../snapshot/chain.js";
import { holdsChange, matchChange } from "../snapshot/match.js";
import { hashSources } from "../snapshot/sources.js";
import { withoutSpace } from "../support/text.js";
import { hasLanded, type LandingBases } from "./landed.js";

/** For a record that lies in no repository. */
export const NO_FACTS: Facts = {
  carried: () => null,
  fileAt: () => null,
  sourceHash: () => null,
  holds: () => null,
  differInSpaceOnly: () => false,
  renamed: () => null,
  renamedAmong: () => null,
  survives: () => false,
  hasLanded: () => false,
};

const SURVIVES = "survives ";
/** Git answers a run of questions far sooner than one after another, but each may hold texts or start a process. */
const QUESTIONS_AT_ONCE = 32;

const additions = new WeakMap<ChangeVersion, { files: TreeFile[]; key: string }>();

function addedIn(version: ChangeVersion): { files: TreeFile[]; key: string } {
  let added = additions.get(version);
  if (added) return added;
  const files = addedFiles([...version.byPath.values()]);
  added = { files, key: sha256(JSON.stringify(files)) };
  additions.set(version, added);
  return added;
}

/**
 * Git's answers to the judge's questions. The judge cannot wait for Git, so a new question is first
 * answered with a no, and noted. `settle` then asks Git, and runs the judge again.
 */
export class GitFacts implements Facts {
  private readonly known = new Map<string, unknown>();
  private open = new Map<string, () => Promise<unknown>>();
  private readonly finding = new Map<string, Promise<void>>();
  private readonly inTurn = pLimit(QUESTIONS_AT_ONCE);
  private readonly renames: Renames;
  private trees: TreeReader;

  constructor(
    private readonly repo: Repository,
    /** The commit or tree whose attributes say how files merge. */
    private readonly head: string,
    private readonly bases: LandingBases,
  ) {
    this.trees = new TreeReader(repo.objects);
    this.renames = new Renames(repo);
  }

  /** Several cases may be settled side by side. */
  async settle<T>(work: (facts: Facts) => T): Promise<T> {
    for (;;) {
      const answer = work(this);
      if (this.open.size === 0) return answer;
      const open = [...this.open];
      this.open = new Map();
      // Until a file has been looked for it seems gone, and following it through history is dear.
      const others = open.filter(([key]) => !key.startsWith(SURVIVES));
      await Promise.all((others.length > 0 ? others : open).map(([key, find]) => this.learn(key, find)));
    }
  }

  forget(): void {
    this.known.clear();
    this.trees = new TreeReader(this.repo.objects);
  }

  private learn(key: string, find: () => Promise<unknown>): Promise<void> {
    const found =
      this.finding.get(key) ??
      this.inTurn(find).then((answer) => {
        this.known.set(key, answer);
        this.finding.delete(key);
      });
    this.finding.set(key, found);
    return found;
  }

  private ask<T>(key: string, find: () => Promise<T>): T | null {
    if (this.known.has(key)) return this.known.get(key) as T;
    this.open.set(key, find);
    return null;
  }

  private async treeOf(head: string): Promise<string> {
    const [object] = await readObjects(this.repo.objects, [head]);
    return object?.type === "commit" && object.bytes ? parseCommit(object.bytes).tree : head;
  }

  private async find(head: string, path: string): Promise<TreeFile | null> {
    const file = await this.trees.find(await this.treeOf(head), path);
    return file?.mode === TREE_MODE ? null : file;
  }

  carried<T>(shipped: FileChange, entries: readonly Reviewed<T>[]): Match<T> | null {
    if (!mayBeMergeOf(shipped, entries)) return exactMatch(shipped, entries);
    const name = (change: FileChange): string => stateBefore(change) + stateAfter(change);
    const key = `carried ${shipped.path} ${name(shipped)} ${entries.map(({ change, goal }) => name(change) + goal)}`;
    const match = this.ask(key, async () => {
      const numbered = entries.map((entry, index) => ({ ...entry, by: index }));
      return matchChange({ repo: this.repo, tree: await this.treeOf(this.head) }, shipped, numbered);
    });
    return match && { how: match.how, chain: match.chain.flatMap(({ by }) => entries[by] ?? []) };
  }

  fileAt(head: string, path: string): TreeFile | null {
    return this.ask(`file ${head} ${path}`, () => this.find(head, path));
  }

  sourceHash(head: string, path: string): string | null {
    return this.ask(`source ${head} ${path}`, async () => {
      const [source] = await hashSources({ repo: this.repo, tree: await this.treeOf(head) }, [path]);
      return source?.hash ?? null;
    });
  }

  holds(blob: string, change: FileChange): boolean | null {
    return this.ask(`holds ${blob} ${change.old_id} ${change.new_id}`, () =>
      holdsChange(this.repo, blob, change),
    );
  }

  differInSpaceOnly(one: string, other: string): boolean {
    const compare = async (): Promise<boolean> => {
      const [left, right] = (await readObjects(this.repo.objects, [one, other])).map(
        (object) => object?.bytes,
      );
      return Boolean(left && right && withoutSpace(left) === withoutSpace(right));
    };
    return this.ask(`space ${one} ${other}`, compare) ?? false;
  }

  renamed(path: string, from: string, to: string): string | null {
    return this.ask(`renamed ${from} ${to} ${path}`, async () => {
      // A stacked review starts at a commit that a squash leaves behind.
      const isGone = (await readObjects(this.repo.objects, [from, to])).includes(null);
      return isGone || (await this.find(to, path))
        ? null
        : ((await this.renames.between(from, to)).get(path) ?? null);
    });
  }

  renamedAmong(path: string, own: ChangeVersion, other: ChangeVersion): string | null {
    const [before, after] = [addedIn(own), addedIn(other)];
    if (after.files.length === 0) return null;
    const find = (): Promise<Map<string, string>> => this.renames.among(before.files, after.files);
    return this.ask(`among ${before.key} ${after.key}`, find)?.get(path) ?? null;
  }

  survives(path: string): boolean {
    const follow = async (): Promise<boolean> => {
      const { objects } = this.repo;
      const tip = (await objects.resolveCommit(this.head)) ?? (await objects.resolveCommit("HEAD"));
      const isHere = async (name: string): Promise<boolean> => (await this.find(this.head, name)) !== null;
      return tip !== null && (await this.renames.laterName(tip, path, isHere)) !== null;
    };
    return this.ask(SURVIVES + path, follow) ?? false;
  }

  hasLanded(member: DecodedMember): boolean {
    return (
      this.ask(`landed ${member.sha256}`, () => hasLanded(this.repo, this.trees, member, this.bases)) ?? false
    );
  }
}
