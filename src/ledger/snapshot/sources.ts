import { posix } from "node:path";
import { readBytes } from "../../git/objects.js";
import type { Content } from "../../git/scratch.js";
import { LINK_MODE, SUBMODULE_MODE, TREE_MODE, type TreeFile, TreeReader } from "../../git/tree.js";
import { type HashedFile, sha256 } from "../../records/identity.js";
import { invalidValue } from "../../util/errors.js";
import { looseText } from "../../util/input.js";
import { inMiB, LIMITS } from "../../util/limits.js";
import { isRepositoryPath, sortedUnique } from "../../util/paths.js";
import type { ListFolder } from "./rule-files.js";
import { findRuleFiles, importsOf } from "./rule-files.js";

export function isNotesFile(path: string): boolean {
  return /(?:^|\/)implementation-notes\.md$/i.test(path);
}

const BESIDE_NOTES = ["SPEC.md", "Spec.md", "spec.md", "PLAN.md", "Plan.md", "plan.md"];

/** What says what was asked for, as against how code is written here. */
export function isSpecFile(path: string): boolean {
  return isNotesFile(path) || BESIDE_NOTES.includes(posix.basename(path));
}

export function usualSpecs(scope: readonly string[]): string[] {
  const beside = scope
    .filter(isNotesFile)
    .flatMap((path) => [path, ...BESIDE_NOTES.map((name) => posix.join(path, "..", name))]);
  return ["SPEC.md", ...beside];
}

/** Which documents govern a review. */
export interface SourceChoice {
  /** Those that the settings or the caller name. */
  named: readonly string[];
  /** The specs and rule files that are kept in the usual places count too. */
  withUsual: boolean;
}

/** `configured` is the `sources` setting, which takes the place of the usual ones. */
export function sourceChoice(configured: readonly string[] | null, named: readonly string[]): SourceChoice {
  return { named: [...(configured ?? []), ...named], withUsual: configured === null };
}

const MOST_LINKS = 40;

/** The links on the way to a file, and last the file itself. It ends early at a link that leads out of the repository. */
async function followLinks(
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

/** Where a path leads, once its links are followed. */
export async function linkTarget(content: Content, path: string, trees: TreeReader): Promise<string> {
  return (await followLinks(content, path, trees)).at(-1) ?? path;
}

export function listInTree(content: Content, trees: TreeReader): ListFolder {
  return async (path) => {
    const real = path === "." ? path : await linkTarget(content, path, trees);
    const found = await trees.find(content.tree, real);
    return found?.mode === TREE_MODE ? { id: found.id, names: (await trees.entries(found.id)).keys() } : null;
  };
}

/** The usual sources of one tree, and what its rule files import. */
async function usualSources(
  content: Content,
  scope: readonly string[],
  trees: TreeReader,
): Promise<string[]> {
  const rules = new Set(await findRuleFiles(listInTree(content, trees), scope));
  for (const path of rules) {
    const real = await linkTarget(content, path, trees);
    const text = looseText(await trees.readFile(content.tree, real));
    for (const imported of importsOf(real, text)) if (isRepositoryPath(imported)) rules.add(imported);
  }
  return [...usualSpecs(scope), ...rules];
}

/**
 * The paths that govern a review of `scope` in any of these trees, if they are present. The files that their links lead
 * to are among them, since the rules are in that file, and not in the link.
 */
export async function governingPaths(
  contents: readonly Content[],
  scope: readonly string[],
  { named, withUsual }: SourceChoice,
): Promise<string[]> {
  const inTree = async (content: Content): Promise<string[]> => {
    const trees = new TreeReader(content.repo.objects);
    const paths = [...named, ...(withUsual ? await usualSources(content, scope, trees) : [])];
    return [...paths, ...(await Promise.all(paths.map((path) => followLinks(content, path, trees)))).flat()];
  };
  return sortedUnique((await Promise.all(contents.map(inTree))).flat());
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
