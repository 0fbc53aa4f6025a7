import fs from "node:fs";
import { join } from "node:path";
import { Errors, readObject } from "isomorphic-git";
import { messageOf } from "../util/errors.js";
import { readIfPresent } from "../util/files.js";
import { LIMITS } from "../util/limits.js";
import type { FileChange } from "./diff.js";
import { readRefs, requirePlainLayout, unreadableLayout } from "./isomorphic-layout.js";
import { type GitObject, type ObjectReader, readBytes } from "./objects.js";
import type { RepositoryReader } from "./reader.js";
import { parseCommit } from "./tree.js";
import { compareTrees } from "./tree-diff.js";

/** A second opinion: reads with isomorphic-git, and never starts the Git binary. It must never write. */
export function isomorphicReader(folder: string): RepositoryReader {
  const { root, gitDir, config } = requirePlainLayout(folder);
  const cache = {};
  const boundary = new Set(readIfPresent(join(gitDir, "shallow"))?.toString().split("\n").filter(Boolean));

  const read = async (id: string): Promise<GitObject | null> => {
    try {
      const { type, object } = await readObject({ fs, gitdir: gitDir, oid: id, format: "content", cache });
      const bytes =
        object instanceof Uint8Array
          ? Buffer.from(object.buffer, object.byteOffset, object.length)
          : Buffer.alloc(0);
      return { id, type, size: bytes.length, bytes: bytes.length > LIMITS.recordBytes ? null : bytes };
    } catch (error) {
      // It refuses an object whose content is not its id, where Git hands that over unchecked.
      if (error instanceof Errors.NotFoundError || /SHA check failed/.test(messageOf(error))) return null;
      throw unreadableLayout(`object ${id} (${messageOf(error)})`);
    }
  };
  const objects: ObjectReader = {
    format: "sha1",
    async readEach(ids, visit) {
      for (const [index, id] of ids.entries()) visit(await read(id), index);
    },
  };
  const commitOf = async (id: string): Promise<string | null> => {
    const object = await read(id);
    if (object?.type === "tag" && object.bytes) return commitOf(object.bytes.toString("latin1", 7, 47));
    return object?.type === "commit" ? id : null;
  };
  const readCommit = async (id: string): Promise<ReturnType<typeof parseCommit>> => {
    const commit = parseCommit(await readBytes(objects, id));
    return boundary.has(id) ? { ...commit, parents: [] } : commit;
  };
  const diffCommits = async (from: string | undefined, tree: string): Promise<FileChange[]> =>
    compareTrees(objects, from ? (await readCommit(from)).tree : null, tree);

  return {
    layout: { root, commonDir: gitDir, shallow: boundary.size > 0 },
    objects,
    mayLackAnchors: /^\s*\[remote /m.test(config) && !/^\s*mirror\s*=\s*true/m.test(config),
    refs: async () => readRefs(gitDir).refs,
    head: async () => readRefs(gitDir).head,
    async commitsOf(ids) {
      const commits: (string | null)[] = [];
      for (const id of ids) commits.push(await commitOf(id));
      return commits;
    },
    prepare: async () => {},
    async history(tips, visit) {
      const reached = new Set(tips);
      for (const id of reached) {
        const { tree, parents, message } = await readCommit(id);
        const subject = message.split("\n", 1)[0] ?? "";
        for (const parent of parents.length > 0 ? parents : [undefined])
          visit({ id, parents, subject, changes: await diffCommits(parent, tree) });
        for (const parent of parents) reached.add(parent);
      }
    },
    async diffEach(pairs, visit) {
      for (const pair of pairs) {
        const { tree, parents } = await readCommit(pair.to);
        visit(await diffCommits(pair.from ?? parents[0], tree), pair);
      }
    },
  };
}
