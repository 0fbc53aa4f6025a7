import pLimit from "p-limit";
import type { FileChange } from "../../git/diff.js";
import { holdsChange } from "../../git/holds-change.js";
import { readObjects } from "../../git/objects.js";
import { addedFiles, Renames } from "../../git/renames.js";
import type { Repository } from "../../git/repository.js";
import { parseCommit, TREE_MODE, type TreeFile, TreeReader } from "../../git/tree.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import { hashSources } from "../../ledger/snapshot/sources.js";
import type { LineRange } from "../../records/findings.js";
import { sha256 } from "../../records/identity.js";
import type { LedgerRecord } from "../../records/record.js";
import { withoutSpace } from "../../util/text.js";
import type { Search } from "../matching/chain.js";
import { exactMatch, mayBeMergeOf, type Reviewed, stateAfter, stateBefore } from "../matching/chain.js";
import { changeBringsLines, searchMatch, surelyHolds } from "../matching/match.js";
import type { ChangeVersion } from "../rules/compare.js";
import type { Facts } from "../rules/input.js";
import type { GateChange } from "../rules/relations.js";
import { hasLanded, type LandingBases } from "./landed.js";

const NO_MATCH = { match: null, limit: null };

/** For a record that lies in no repository. */
export const NO_FACTS: Facts = {
  carried: () => NO_MATCH,
  bringsLines: () => null,
  fileAt: () => null,
  sourceHash: () => null,
  holds: () => null,
  surelyHolds: () => false,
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

/** What the questions about several changes share. */
export interface GitLookups {
  trees: TreeReader;
  renames: Renames;
  inTurn<T>(work: () => Promise<T>): Promise<T>;
}

export function lookupsIn(repo: Repository): GitLookups {
  return {
    trees: new TreeReader(repo.objects),
    renames: new Renames(repo),
    inTurn: pLimit(QUESTIONS_AT_ONCE),
  };
}

/**
 * Git's answers to the judge's questions. The judge cannot wait for Git, so a new question is first
 * answered with a no, and noted. `settle` then asks Git, and runs the judge again.
 */
export class GitFacts implements Facts {
  private readonly known = new Map<string, unknown>();
  private open = new Map<string, () => Promise<unknown>>();

  constructor(
    private readonly repo: Repository,
    /** The commit or tree whose attributes say how files merge. */
    private readonly head: string,
    private readonly bases: LandingBases,
    private readonly lookups = lookupsIn(repo),
    /** Where the head is on a line that has been read, which spares many a search of history. */
    private readonly landed?: GateChange["landed"],
  ) {}

  async settle<T>(work: (facts: Facts) => T): Promise<T> {
    for (;;) {
      const answer = work(this);
      if (this.open.size === 0) return answer;
      const open = [...this.open];
      this.open = new Map();
      // `survives` is asked last: it walks history, and the other answers may make it needless.
      const others = open.filter(([key]) => !key.startsWith(SURVIVES));
      const learning = (others.length > 0 ? others : open).map(async ([key, find]) => {
        this.known.set(key, await this.lookups.inTurn(find));
      });
      await Promise.all(learning);
    }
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
    const file = await this.lookups.trees.find(await this.treeOf(head), path);
    return file?.mode === TREE_MODE ? null : file;
  }

  carried<T>(shipped: FileChange, entries: readonly Reviewed<T>[]): Search<T> {
    if (!mayBeMergeOf(shipped, entries)) return { match: exactMatch(shipped, entries), limit: null };
    const name = (change: FileChange): string => stateBefore(change) + stateAfter(change);
    const key = `carried ${shipped.path} ${name(shipped)} ${entries.map(({ change, mark }) => name(change) + (mark ?? ""))}`;
    const search = async (): Promise<Search<number>> => {
      const numbered = entries.map(({ change, mark }, index) => ({ change, mark, by: index }));
      return searchMatch({ repo: this.repo, tree: await this.treeOf(this.head) }, shipped, numbered);
    };
    const { match, limit } = this.ask(key, search) ?? NO_MATCH;
    return {
      match: match && { how: match.how, chain: match.chain.flatMap(({ by }) => entries[by] ?? []) },
      limit,
    };
  }

  bringsLines(reviewed: FileChange, cited: LineRange | null, other: FileChange): boolean | null {
    const key = `lines ${reviewed.old_id} ${reviewed.new_id} ${cited?.first} ${cited?.last} ${other.old_id} ${other.new_id}`;
    return this.ask(key, () => changeBringsLines(this.repo, reviewed, cited, other));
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

  surelyHolds(blob: string, change: FileChange): boolean {
    const key = `already ${blob} ${change.old_id} ${change.new_id}`;
    return this.ask(key, () => surelyHolds(this.repo, blob, change)) ?? false;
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
        : ((await this.lookups.renames.between(from, to)).get(path) ?? null);
    });
  }

  renamedAmong(path: string, own: ChangeVersion, other: ChangeVersion): string | null {
    const [before, after] = [addedIn(own), addedIn(other)];
    if (after.files.length === 0) return null;
    const find = (): Promise<Map<string, string>> => this.lookups.renames.among(before.files, after.files);
    return this.ask(`among ${before.key} ${after.key}`, find)?.get(path) ?? null;
  }

  survives(path: string): boolean {
    const follow = async (): Promise<boolean> => {
      const { objects } = this.repo;
      const tip = (await objects.resolveCommit(this.head)) ?? (await objects.resolveCommit("HEAD"));
      const isHere = async (name: string): Promise<boolean> => (await this.find(this.head, name)) !== null;
      return tip !== null && (await this.lookups.renames.laterName(tip, path, isHere)) !== null;
    };
    return this.ask(SURVIVES + path, follow) ?? false;
  }

  hasLanded(entry: ValidEntry): boolean {
    const { line, span } = this.landed ?? {};
    const places = [line?.arrivalOf(entry), line?.placeOf(reviewedCommitOf(entry.record))];
    if (span && places.some((place) => place !== undefined && place <= span[1])) return true;
    return (
      this.ask(`landed ${entry.sha256}`, () => hasLanded(this.repo, this.lookups.trees, entry, this.bases)) ??
      false
    );
  }
}

/** Uncommitted work has no commit of its own. */
function reviewedCommitOf({ authority: { normalized_target: target } }: LedgerRecord): string | null {
  return target.kind === "delivery-git-diff" ? target.head_identity : null;
}
