import { posix } from "node:path";
import { readBytes } from "../../git/objects.js";
import type { Content } from "../../git/scratch.js";
import { LINK_MODE, SUBMODULE_MODE, TREE_MODE, type TreeFile, TreeReader } from "../../git/tree.js";
import { type HashedFile, sha256 } from "../../records/identity.js";
import { invalidValue } from "../../util/errors.js";
import { inMiB, LIMITS } from "../../util/limits.js";
import { foldersAbove, isRepositoryPath, sortedUnique } from "../../util/paths.js";

export function isNotesFile(path: string): boolean {
  return /(?:^|\/)implementation-notes\.md$/i.test(path);
}

const BESIDE_NOTES = ["SPEC.md", "Spec.md", "spec.md", "PLAN.md", "Plan.md", "plan.md"];

function usualSources(scope: readonly string[]): string[] {
  const beside = scope
    .filter(isNotesFile)
    .flatMap((path) => [path, ...BESIDE_NOTES.map((name) => posix.join(path, "..", name))]);
  const agents = foldersAbove(scope).map((folder) => posix.join(folder, "AGENTS.md"));
  return ["SPEC.md", "CONTRIBUTING.md", "CLAUDE.md", ...agents, ...beside];
}

/** The paths that govern a review of `scope`, if they are present. */
export function sourceCandidates(
  scope: readonly string[],
  configured: readonly string[] | null,
  named: readonly string[],
): string[] {
  return sortedUnique([...(configured ?? usualSources(scope)), ...named]);
}

const MOST_LINKS = 40;

/** The links on the way to a file, and last the file itself. It ends early at a link that leads out of the repository. */
export async function followLinks(
  { repo, tree }: Content,
  path: string,
  trees = new TreeReader(repo.objects),
): Promise<string[]> {
  const links: string[] = [];
  let names = path.split("/");
  for (let depth = 1; depth <= names.length && links.length < MOST_LINKS; depth++) {
    const found = await trees.find(tree, names.slice(0, depth).join("/"));
    if (found?.mode !== LINK_MODE) continue;
    links.push(found.path);
    const target = (await readBytes(repo.objects, found.id)).toString();
    const next = posix.join(found.path, "..", target, ...names.slice(depth));
    if (posix.isAbsolute(target) || !isRepositoryPath(next)) return links;
    [names, depth] = [next.split("/"), 0];
  }
  return [...links, names.join("/")];
}

/** The paths, with the files that their links lead to in any of these trees. The rules are in that file, not in the link. */
export async function withLinkTargets(
  contents: readonly Content[],
  paths: readonly string[],
): Promise<string[]> {
  const found = contents.flatMap((content) => {
    const trees = new TreeReader(content.repo.objects);
    return paths.map((path) => followLinks(content, path, trees));
  });
  return sortedUnique([...paths, ...(await Promise.all(found)).flat()]);
}

/** The SHA-256 of the bytes that Git stores for each file. A submodule stands for its commit id. */
export async function hashFiles({ repo }: Content, files: readonly TreeFile[]): Promise<HashedFile[]> {
  const hashes = new Map<string, string>();
  const blobs = files.filter(({ mode }) => mode !== SUBMODULE_MODE);
  const ids = blobs.map(({ id }) => id);
  await repo.objects.readEach(ids, (object, index) => {
    if (!object?.bytes) {
      const tooLarge = `is larger than the limit of ${inMiB(LIMITS.recordBytes)}`;
      const hint = "Leave that file out, or check the repository with `git fsck`.";
      throw invalidValue(
        blobs[index]?.path ?? "",
        object ? tooLarge : "is missing from Git's object store",
        hint,
      );
    }
    hashes.set(object.id, sha256(object.bytes));
  });
  return files.map(({ path, id }) => ({ path, hash: hashes.get(id) ?? sha256(id) }));
}

export async function hashSources(content: Content, candidates: readonly string[]): Promise<HashedFile[]> {
  const trees = new TreeReader(content.repo.objects);
  const found = await Promise.all(candidates.map((path) => trees.find(content.tree, path)));
  const files = found.filter((file): file is TreeFile => file !== null && file.mode !== TREE_MODE);
  return hashFiles(content, files);
}
