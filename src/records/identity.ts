import { hash } from "node:crypto";
import type { FileChange } from "../git/diff.js";

export interface HashedFile {
  path: string;
  hash: string;
}

export function sha256(bytes: string | Uint8Array): string {
  return hash("sha256", bytes);
}

/** Every identity is this hash of a label and fields, each prefixed with its length in bytes. */
export function identityHash(label: string, fields: readonly string[]): string {
  let text = `review-identity-v1\n${label.length}:${label}`;
  for (const field of fields) text += `${Buffer.byteLength(field)}:${field}`;
  return sha256(text);
}

function pathsAndHashes(files: readonly HashedFile[]): string[] {
  const fields: string[] = [];
  for (const { path, hash } of files) fields.push(path, hash);
  return fields;
}

// Every list below is unique and sorted by UTF-8 bytes.

export function scopeHash(paths: readonly string[]): string {
  return identityHash("inclusive-scope", paths);
}

export function boundsHash(boundsIdentity: string, scope: string): string {
  return identityHash("accepted-bounds", [boundsIdentity, scope]);
}

export function sourceSetHash(sources: readonly HashedFile[]): string {
  return identityHash("source-set", pathsAndHashes(sources));
}

export function bundleHash(files: readonly HashedFile[]): string {
  return identityHash("artifact-bundle", pathsAndHashes(files));
}

export function changeStatus({ old_mode, new_mode }: FileChange): "A" | "D" | "M" | "T" {
  if (old_mode === "000000") return "A";
  if (new_mode === "000000") return "D";
  return old_mode.slice(0, 3) === new_mode.slice(0, 3) ? "M" : "T";
}

/** The hash of Git's raw diff. Patch text is never hashed: it varies with Git's version and settings. */
export function canonicalPatchHash(changes: readonly FileChange[]): string {
  let patch = "";
  for (const change of changes) {
    patch += `:${change.old_mode} ${change.new_mode} ${change.old_id} ${change.new_id} ${changeStatus(change)}\0${change.path}\0`;
  }
  return sha256(patch);
}

/** It depends on the goal alone, so no branch, base, scope or bounds resets the count. */
export function deliveryLineage(goal: string): string {
  return identityHash("delivery-lineage", [goal]);
}

export function deliveryRun(lineage: string, ordinal: number): string {
  return identityHash("delivery-run", [lineage, String(ordinal)]);
}

export function standaloneLineage(locator: string, acceptedBoundsHash: string): string {
  return identityHash("standalone-lineage", [locator, acceptedBoundsHash]);
}

export function standaloneRun(lineage: string, snapshotHash: string): string {
  return identityHash("standalone-run", [lineage, snapshotHash.slice(0, 12)]);
}

/** The lineage of a review of a document, from the id in its document. */
export function subjectLineage(kind: string, id: string): string {
  return identityHash(`${kind}-lineage`, [id]);
}

/** A repeat of the same result on the same snapshot is the same record. */
export function outcomeRun(
  kind: string,
  lineage: string,
  snapshotHash: string,
  sortedResultJson: string,
): string {
  return identityHash(`${kind}-run`, [lineage, snapshotHash, sha256(sortedResultJson)]);
}

/** The bounds of a goal or a locator, when the user names none. */
export function defaultBounds(subject: string): string {
  return `bounds:v1:${subject}`;
}
