import type { FileChange } from "../git/diff.js";
import { ABSENT_MODE } from "../git/tree.js";
import { annexIn } from "./decode.js";
import { parseRecordName } from "./name.js";
import { type LedgerRecord, snapshotOf } from "./record.js";
import type { Snapshot } from "./snapshot.js";
import { STORAGE } from "./storage.js";

/** What a record says that it reviewed. It tells which records are worth decoding, and is no evidence itself. */
export interface RecordOutline {
  reviewedAt: string;
  /** The commit that a delivery starts from. */
  base: string | undefined;
  manifest: readonly Snapshot["manifest"][number][];
  /** The marks of a delivery's commits. */
  commits: readonly string[];
}

const BASE_KEY = Buffer.from('"fixed_point_sha":"');

/** Null for a record that has to be decoded to tell. */
export function outlineIn(path: string, bytes: Buffer): RecordOutline | null {
  const name = parseRecordName(path);
  const annex = name && Object.hasOwn(STORAGE, name.kind) && annexIn(bytes);
  if (!annex) return null;
  const start = bytes.indexOf(BASE_KEY) + BASE_KEY.length;
  const base =
    start < BASE_KEY.length ? undefined : bytes.toString("latin1", start, bytes.indexOf(34, start));
  return { reviewedAt: name.reviewedAt, base, manifest: annex.manifest, commits: annex.commits ?? [] };
}

export function outlineOf(record: LedgerRecord): RecordOutline {
  const { normalized_target: target, manifest } = snapshotOf(record);
  const base = "fixed_point_sha" in target ? target.fixed_point_sha : undefined;
  return { reviewedAt: record.reviewedAt, base, manifest, commits: record.annex?.commits ?? [] };
}

/** The blob that a change leaves, or the one that it deletes. */
export function blobOf({ new_mode, old_id, new_id }: FileChange): string {
  return new_mode === ABSENT_MODE ? old_id : new_id;
}
