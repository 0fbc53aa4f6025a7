import * as z from "zod";
import type { FileChange } from "../git/diff.js";
import { isRepositoryPath } from "../util/paths.js";
import { objectIdField, sha256Field, textField } from "./fields.js";
import {
  boundsHash,
  bundleHash,
  canonicalPatchHash,
  changeStatus,
  defaultBounds,
  type HashedFile,
  identityHash,
  scopeHash,
  sourceSetHash,
} from "./identity.js";

const scopeField = z.array(textField).min(1);
const modeField = z.string().regex(/^[0-7]{6}$/, "must be a Git file mode");
const repositoryPathField = z.string().refine(isRepositoryPath, "must be a path inside the repository");

export const deliveryTargetSchema = z.strictObject({
  kind: z.literal("delivery-git-diff"),
  locator: textField,
  actual_base_ref: textField,
  fixed_point_sha: objectIdField,
  head_identity: textField,
  inclusive_scope: scopeField,
  canonical_patch_hash: sha256Field,
});

export const standaloneTargetSchema = z.strictObject({
  kind: z.literal("standalone-artifact"),
  locator: textField,
  ordered_file_identities: scopeField,
  inclusive_scope: scopeField,
  ordered_bundle_content_hash: sha256Field,
  git_fixed_point: z.null(),
});

export const changeEntrySchema = z.strictObject({
  path: textField,
  old_mode: modeField,
  new_mode: modeField,
  old_id: objectIdField,
  new_id: objectIdField,
});

export const bundleEntrySchema = z.strictObject({ path: textField, sha256: sha256Field, id: objectIdField });

/** How a target was asked for, so that it can be found again. Paths are relative to the repository. */
export const targetRequestSchema = z.object({
  /** A ref, or the commit that a relative base such as `HEAD~2` meant. */
  base: textField.nullable(),
  /** The commit that was reviewed in place of the checkout. */
  head: textField.optional(),
  scope: z.array(textField),
  worktree: z.boolean(),
  files: z.array(z.union([z.literal("."), repositoryPathField])),
  sources: z.array(repositoryPathField),
  bounds: textField.nullable(),
  locator: textField.nullable(),
  handoff: repositoryPathField.nullable(),
  /** Result and candidate files, which `--worktree` leaves out. */
  excluded: z.array(repositoryPathField),
});

export type DeliveryTarget = z.infer<typeof deliveryTargetSchema>;
export type StandaloneTarget = z.infer<typeof standaloneTargetSchema>;
export type BundleEntry = z.infer<typeof bundleEntrySchema>;
export type TargetRequest = z.infer<typeof targetRequestSchema>;

export const EMPTY_REQUEST: TargetRequest = {
  base: null,
  scope: [],
  worktree: false,
  files: [],
  sources: [],
  bounds: null,
  locator: null,
  handoff: null,
  excluded: [],
};

interface SnapshotIdentity {
  accepted_bounds_identity: string;
  accepted_bounds_hash: string;
  snapshot_hash: string;
  source_paths_and_hashes: HashedFile[];
  source_set_hash: string;
  /** It is from one of the `$review-phase` workflow's reports, which hash a patch and choose sources in their own way. */
  isOfWorkflow?: boolean;
}

/** The manifest is empty only for a report of the `$review-phase` workflow whose commits cannot tell it. */
export interface DeliverySnapshot extends SnapshotIdentity {
  mode: "delivery";
  normalized_target: DeliveryTarget;
  manifest: FileChange[];
}

export interface StandaloneSnapshot extends SnapshotIdentity {
  mode: "standalone";
  normalized_target: StandaloneTarget;
  manifest: BundleEntry[];
}

/** Exactly what a reviewer saw. */
export type Snapshot = DeliverySnapshot | StandaloneSnapshot;

function deliveryHash(target: DeliveryTarget, scope: string): string {
  const place = [target.locator, target.actual_base_ref, target.fixed_point_sha, target.head_identity];
  return identityHash("delivery-snapshot", [...place, scope, target.canonical_patch_hash]);
}

function standaloneHash(target: StandaloneTarget, scope: string): string {
  const files = [
    identityHash("ordered-files", target.ordered_file_identities),
    scope,
    target.ordered_bundle_content_hash,
  ];
  return identityHash("standalone-snapshot", [target.locator, ...files, "no-git-fixed-point"]);
}

/** The hashes that follow from a target, its bounds and its sources. Writing and verifying both use this. */
export function identify(
  target: DeliveryTarget | StandaloneTarget,
  bounds: string,
  sources: HashedFile[],
): SnapshotIdentity {
  const scope = scopeHash(target.inclusive_scope);
  const snapshot_hash =
    target.kind === "delivery-git-diff" ? deliveryHash(target, scope) : standaloneHash(target, scope);
  return {
    accepted_bounds_identity: bounds,
    accepted_bounds_hash: boundsHash(bounds, scope),
    snapshot_hash,
    source_paths_and_hashes: sources,
    source_set_hash: sourceSetHash(sources),
  };
}

export function sealDelivery(
  place: Pick<DeliveryTarget, "locator" | "actual_base_ref" | "fixed_point_sha" | "head_identity">,
  manifest: FileChange[],
  bounds: string,
  sources: HashedFile[],
): DeliverySnapshot {
  const target: DeliveryTarget = {
    kind: "delivery-git-diff",
    ...place,
    inclusive_scope: manifest.map(({ path }) => path),
    canonical_patch_hash: canonicalPatchHash(manifest),
  };
  return { mode: "delivery", normalized_target: target, manifest, ...identify(target, bounds, sources) };
}

export function sealBundle(
  locator: string,
  manifest: BundleEntry[],
  bounds: string | null,
  sources: HashedFile[],
): StandaloneSnapshot {
  const paths = manifest.map(({ path }) => path);
  const target: StandaloneTarget = {
    kind: "standalone-artifact",
    locator,
    ordered_file_identities: paths,
    inclusive_scope: paths,
    ordered_bundle_content_hash: manifestBundleHash(manifest),
    git_fixed_point: null,
  };
  const identities = identify(target, bounds ?? defaultBounds(locator), sources);
  return { mode: "standalone", normalized_target: target, manifest, ...identities };
}

export function manifestBundleHash(manifest: readonly BundleEntry[]): string {
  return bundleHash(manifest.map(({ path, sha256 }) => ({ path, hash: sha256 })));
}

/** A hash of the reviewed content alone, whatever commit it is on. */
export function contentHash({ normalized_target: target }: Snapshot): string {
  return "canonical_patch_hash" in target ? target.canonical_patch_hash : target.ordered_bundle_content_hash;
}

/** The commit that a delivery was frozen on. */
export function headCommitOf(target: DeliveryTarget): string {
  return target.head_identity.replace(/^worktree:/, "");
}

export function changeInWords(change: FileChange): string {
  return { A: "added", D: "deleted", M: "modified", T: "changed type" }[changeStatus(change)];
}

export function filesAndSources({
  normalized_target: target,
  source_paths_and_hashes: sources,
}: Snapshot): string[] {
  return [...target.inclusive_scope, ...sources.map(({ path }) => path)];
}
