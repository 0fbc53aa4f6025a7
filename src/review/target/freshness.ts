/**
 * A snapshot is fresh while the author's change is the one that was frozen. So a rebase that Git merges cleanly leaves
 * a review fresh, and an edit of a reviewed file makes it stale.
 */

import { sameChange } from "../../gate/matching/chain.js";
import { matchChange } from "../../gate/matching/match.js";
import { type FileChange, renamesBetween } from "../../git/diff.js";
import type { Capture } from "../../ledger/snapshot/capture.js";
import { hashSources } from "../../ledger/snapshot/sources.js";
import type { HashedFile } from "../../records/identity.js";
import {
  contentHash,
  type DeliverySnapshot,
  type Snapshot,
  type StandaloneSnapshot,
} from "../../records/snapshot.js";
import { groupBy } from "../../util/groups.js";
import { sortedUnique } from "../../util/paths.js";
import { someOf } from "../../util/text.js";

/** How a target differs from an earlier snapshot of it. */
export interface Drift {
  /** Files whose change is not the frozen one, or that entered or left the scope. */
  files: string[];
  sources: string[];
  bounds: boolean;
}

/** Whether nothing tells what a delivery's snapshot held, so that it can be called neither fresh nor changed. */
export function lacksManifest({ mode, manifest, isOfWorkflow }: Snapshot): boolean {
  return mode === "delivery" && manifest.length === 0 && isOfWorkflow === true;
}

/** A standalone snapshot stays fresh when only its sources changed. */
export function isFresh(drift: Drift, mode: Snapshot["mode"]): boolean {
  return drift.files.length === 0 && !drift.bounds && (drift.sources.length === 0 || mode === "standalone");
}

/** The files and sources that changed, each once. */
export function driftedPaths({ files, sources }: Drift): string[] {
  return [...new Set([...files, ...sources])];
}

export function describeDrift({ files, sources, bounds }: Drift): string {
  const parts = [
    files.length > 0 && someOf(files),
    sources.length > 0 && `the documents to judge by (${someOf(sources)})`,
    bounds && "what --bounds says",
  ];
  return parts.filter(Boolean).join("; ");
}

function differingPaths(left: ReadonlyMap<string, string>, right: ReadonlyMap<string, string>): string[] {
  return sortedUnique([...left.keys(), ...right.keys()].filter((path) => left.get(path) !== right.get(path)));
}

/** The rule files that a snapshot had, though it did not list them. Finding one now changes nothing that was reviewed. */
async function thereAllAlong(
  frozen: Snapshot,
  now: Capture,
  unlisted: readonly HashedFile[],
): Promise<Set<string>> {
  const found = unlisted.filter(({ path }) => !now.namedSources?.includes(path));
  if (frozen.mode !== "delivery" || found.length === 0) return new Set();
  const { repo } = now.content;
  const { fixed_point_sha: from, inclusive_scope: reviewed } = frozen.normalized_target;
  const [start] = await repo.objects.describe([`${from}^{tree}`]);
  const paths = found.map(({ path }) => path);
  const then = start ? await hashSources({ repo, tree: start.id }, paths) : [];
  const isSame = ({ path, hash }: HashedFile): boolean =>
    then.some((one) => one.path === path && one.hash === hash);
  return new Set(
    found.filter((file) => reviewed.includes(file.path) || isSame(file)).map(({ path }) => path),
  );
}

/**
 * `beneath` is the reviewed changes of the branches that a delivery was stacked on. They explain what
 * enters its diff when the base it was reviewed against is gone.
 */
export async function driftSince(
  frozen: Snapshot,
  now: Capture,
  beneath: readonly FileChange[] = [],
): Promise<Drift> {
  const current = now.snapshot;
  let files: string[];
  if (contentHash(frozen) === contentHash(current)) files = [];
  else if (frozen.manifest.length === 0)
    files = sortedUnique([frozen, current].flatMap((one) => one.normalized_target.inclusive_scope));
  else if (frozen.mode === "delivery" && current.mode === "delivery")
    files = await changedFiles(frozen, current, now, beneath);
  else files = differingPaths(bundleHashes(frozen), bundleHashes(current));

  const sourceHashes = ({ source_paths_and_hashes }: Snapshot): Map<string, string> =>
    new Map(source_paths_and_hashes.map(({ path, hash }) => [path, hash]));
  const frozenSources = sourceHashes(frozen);
  const currentSources = sourceHashes(current);
  const unlisted = current.source_paths_and_hashes.filter(({ path }) => !frozenSources.has(path));
  const old = await thereAllAlong(frozen, now, unlisted);
  const sources = differingPaths(frozenSources, currentSources).filter(
    (path) =>
      !old.has(path) && (!frozen.isOfWorkflow || (frozenSources.has(path) && currentSources.has(path))),
  );
  // Files from beneath bring sources of their own, which never governed this review.
  const widened =
    files.length === 0 && current.manifest.length > frozen.normalized_target.inclusive_scope.length;
  return {
    files,
    sources: widened ? sources.filter((path) => frozenSources.has(path)) : sources,
    bounds: frozen.accepted_bounds_identity !== current.accepted_bounds_identity,
  };
}

function bundleHashes(snapshot: Snapshot): Map<string, string> {
  const manifest: StandaloneSnapshot["manifest"] = snapshot.mode === "standalone" ? snapshot.manifest : [];
  return new Map(manifest.map(({ path, sha256 }) => [path, sha256]));
}

async function changedFiles(
  frozen: DeliverySnapshot,
  current: DeliverySnapshot,
  now: Capture,
  beneath: readonly FileChange[],
): Promise<string[]> {
  const [from, to] = [frozen.normalized_target.fixed_point_sha, current.normalized_target.fixed_point_sha];
  const baseMoved = from !== to;
  const scope = new Set(current.normalized_target.inclusive_scope);
  const reviewed = frozen.manifest.filter(({ path }) => scope.has(path) || !now.leftOut?.has(path));
  const mayBeRenamed = baseMoved && reviewed.some(({ path }) => !scope.has(path));
  const renames = mayBeRenamed ? await renamesBetween(now.content.repo, from, to) : undefined;
  const unseen = new Map(reviewed.map((change) => [renames?.get(change.path) ?? change.path, change]));
  const earlier = groupBy(baseMoved ? beneath : [], ({ path }) => path);

  const changed: string[] = [];
  for (const shipped of current.manifest) {
    const own = unseen.get(shipped.path);
    unseen.delete(shipped.path);
    if (own && sameChange(own, shipped)) continue;
    const changes = [own ?? [], earlier.get(shipped.path) ?? []].flat();
    const entries = changes.map((change) => ({ change, by: change === own }));
    const match = baseMoved ? await matchChange(now.content, shipped, entries) : null;
    const endsWithOwnReview = match?.chain.at(-1)?.by === true;
    if (!match || (own && !endsWithOwnReview)) changed.push(shipped.path);
  }
  return sortedUnique([...changed, ...unseen.keys()]);
}
