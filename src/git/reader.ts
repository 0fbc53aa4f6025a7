import type { FileChange } from "./diff.js";
import { type CommitChanges, type CommitPair, diffEach, walkWholeHistory } from "./history.js";
import type { ObjectReader } from "./objects.js";
import { PartialClone } from "./partial-clone.js";
import { listRefs, type Ref } from "./refs.js";
import type { Repository, RepositoryLayout } from "./repository.js";
import { scratchView } from "./scratch.js";

/** All that an audit asks of a repository. It can only read. */
export interface RepositoryReader {
  layout: Pick<RepositoryLayout, "root" | "commonDir" | "shallow">;
  objects: ObjectReader;
  /** Whether it has a remote whose anchors an ordinary fetch leaves behind. */
  mayLackAnchors: boolean;
  /** Every ref. */
  refs(): Promise<Ref[]>;
  head(): Promise<string | null>;
  /** For each object id, the commit that it is or that it tags; null for anything else, or when it is missing. */
  commitsOf(ids: readonly string[]): Promise<(string | null)[]>;
  /** Says which blobs will be read, so that a blob-less clone can fetch them in one go. */
  prepare(blobs: readonly string[]): Promise<void>;
  history(tips: readonly string[], visit: (commit: CommitChanges) => void): Promise<void>;
  diffEach<T extends CommitPair>(
    pairs: readonly T[],
    visit: (changes: FileChange[], pair: T) => void,
  ): Promise<void>;
}

/** Reads with the Git binary. What a blob-less clone has to fetch goes to a temporary folder. */
export async function gitReader(opened: Repository): Promise<RepositoryReader> {
  const partial = await PartialClone.of(opened);
  const repo = partial ? scratchView(opened).view : opened;
  return {
    layout: repo.layout,
    objects: repo.objects,
    mayLackAnchors: await opened.fetchesInPart(),
    refs: () => listRefs(repo, []),
    head: () => repo.objects.resolveCommit("HEAD"),
    async commitsOf(ids) {
      const found = await repo.objects.describe(
        ids.map((id) => (partial && !partial.has(id) ? "^{none}" : `${id}^{commit}`)),
      );
      return found.map((object) => object?.id ?? null);
    },
    prepare: async (blobs) => partial?.fetch(repo, blobs),
    history: (tips, visit) => walkWholeHistory(repo, tips, visit),
    diffEach: (pairs, visit) => diffEach(repo, pairs, visit),
  };
}
