import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../git/repository.js";
import { stageWorkTree } from "../git/scratch.js";
import { listFiles, TREE_MODE, TreeReader } from "../git/tree.js";
import { type StandaloneSnapshot, sealBundle, type TargetRequest } from "../record/snapshot.js";
import { compareUtf8, sortedUnique } from "../support/paths.js";
import { type Capture, type CaptureRules, requireRecordable } from "./capture.js";
import { hashFiles, hashSources, sourceCandidates } from "./sources.js";

export function bundleLocator(request: TargetRequest): string {
  return request.locator ?? `artifact:${sortedUnique(request.files).join(",")}`;
}

/**
 * The named files and folders as they are in the work tree, committed or not, in the bytes that Git
 * would store. Ignored files in a folder are left out. Sources are read the same way.
 */
export async function captureBundle(
  repo: Repository,
  request: TargetRequest,
  rules: CaptureRules,
): Promise<Capture<StandaloneSnapshot>> {
  const head = await repo.objects.resolveCommit("HEAD");
  const onDisk = (path: string): boolean => existsSync(join(repo.root, path));
  const isFolder = (path: string): boolean => statSync(join(repo.root, path)).isDirectory();
  const named = request.files.filter(onDisk);
  // Sources are staged in the same pass, before the scope that selects them is known.
  const staged = await stageWorkTree(repo, {
    from: head,
    pathspecs: named.filter(isFolder).map((path) => `:(literal)${path}`),
    files: [...named, ...sourceCandidates(named, rules.sources, request.sources)].filter(
      (path) => onDisk(path) && !isFolder(path),
    ),
  });

  const trees = new TreeReader(staged.repo.objects);
  const found = await Promise.all(named.map((path) => trees.find(staged.tree, path)));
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

  const [hashes, sources] = await Promise.all([
    hashFiles(staged, files),
    hashSources(staged, sourceCandidates(scope, rules.sources, request.sources).filter(onDisk)),
  ]);
  const manifest = files.map(({ path, id }, index) => ({ path, sha256: hashes[index]?.hash ?? "", id }));
  const locator = bundleLocator(request);
  const snapshot = sealBundle(locator, manifest, request.bounds, sources);
  return { snapshot, request, content: staged, head };
}
