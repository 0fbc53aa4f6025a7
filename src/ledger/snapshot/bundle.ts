import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/repository.js";
import { type Content, stageWorkTree } from "../../git/scratch.js";
import { listFiles, TREE_MODE, TreeReader } from "../../git/tree.js";
import { type StandaloneSnapshot, sealBundle, type TargetRequest } from "../../records/snapshot.js";
import { compareUtf8, pathWithin, sortedUnique } from "../../util/paths.js";
import {
  type Capture,
  type CaptureRules,
  commitOf,
  committedFiles,
  requireFound,
  requireRecordable,
} from "./capture.js";
import { findRuleFiles, listOnDisk } from "./rule-files.js";
import { governingPaths, hashFiles, hashSources, sourceChoice, usualSpecs } from "./sources.js";

function isOnDisk(repo: Repository, path: string): boolean {
  return existsSync(join(repo.root, path));
}

export function bundleLocator(request: TargetRequest): string {
  return request.locator ?? `artifact:${sortedUnique(request.files).join(",")}`;
}

/** In the bytes that Git would store. Ignored files in a folder are left out. */
async function stageBundle(
  repo: Repository,
  head: string | null,
  { files, sources }: TargetRequest,
  rules: CaptureRules,
): Promise<Content> {
  const isFolder = (path: string): boolean => statSync(join(repo.root, path)).isDirectory();
  const named = files.filter((path) => isOnDisk(repo, path));
  const { named: listed, withUsual } = sourceChoice(rules.sources, sources);
  const usual = withUsual
    ? [...usualSpecs(named), ...(await findRuleFiles(listOnDisk(repo.root), named))]
    : [];
  // Git stages no path that leads through a link.
  const found = usual.flatMap((path) => pathWithin(repo.root, join(repo.root, path)) ?? []);
  // Sources are staged in the same pass, before the scope that selects them is known.
  return stageWorkTree(repo, {
    from: head,
    pathspecs: named.filter(isFolder).map((path) => `:(literal)${path}`),
    files: sortedUnique([...named, ...listed, ...found]).filter(
      (path) => isOnDisk(repo, path) && !isFolder(path),
    ),
  });
}

/** The named files and folders, and their sources: as the work tree has them, or as `request.head` does. */
export async function captureBundle(
  repo: Repository,
  request: TargetRequest,
  rules: CaptureRules,
): Promise<Capture<StandaloneSnapshot>> {
  const head = await commitOf(repo, request);
  const named = request.head !== undefined && head && { head };
  const isThere = (path: string): boolean => Boolean(named) || isOnDisk(repo, path);
  const staged = named
    ? await (await committedFiles(repo, head, request.sources)).withUntracked()
    : await stageBundle(repo, head, request, rules);

  const trees = new TreeReader(staged.repo.objects);
  const found = await Promise.all(request.files.filter(isThere).map((path) => trees.find(staged.tree, path)));
  if (named) requireFound(request.files, found, "--file", named.head);
  const roots = found.filter((root) => root !== null);
  const folders = roots.filter(({ mode }) => mode === TREE_MODE);
  const inFolders = (await listFiles(staged.repo.objects, folders)).flat();
  const wanted = [
    ...inFolders.filter(({ path }) => path !== request.handoff && !request.excluded.includes(path)),
    ...roots.filter(({ mode }) => mode !== TREE_MODE),
  ].filter(({ path }) => !rules.isLedgerPath(path));
  const byPath = new Map(wanted.map((file) => [file.path, file]));
  const files = [...byPath.values()].sort((left, right) => compareUtf8(left.path, right.path));
  const scope = files.map(({ path }) => path);
  requireRecordable(scope);

  const governing = await governingPaths([staged], scope, sourceChoice(rules.sources, request.sources));
  const [hashes, sources] = await Promise.all([
    hashFiles(staged, files),
    hashSources(staged, governing.filter(isThere)),
  ]);
  const manifest = files.map(({ path, id }, index) => ({ path, sha256: hashes[index]?.hash ?? "", id }));
  const locator = bundleLocator(request);
  const snapshot = sealBundle(locator, manifest, request.bounds, sources);
  return { snapshot, request: { ...request, ...named }, content: staged, head };
}
