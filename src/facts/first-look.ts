// What a record's bytes show before it is decoded. Decoding most of a ledger is spared this way.

import type { Glance } from "../ledger/read/store.js";
import { ANNEX_FENCE } from "../record/encode.js";
import { jsonIn } from "../support/text.js";

const SCOPE_START = Buffer.from('"inclusive_scope":');
const CHANGE_END = Buffer.from('],"canonical_patch_hash"');
const BUNDLE_END = Buffer.from('],"ordered_bundle_content_hash"');

const FINDINGS = Buffer.from('"findings":[');
const NO_FINDINGS = Buffer.from('"findings":[],"routing"');
const LINK_KEYS = ['"supersedes":', '"follows":', '"resolved":'].map((key) => Buffer.from(key));

export function mayHaveFindings(bytes: Buffer): boolean {
  // Only the first such key is the record's own: a finding may quote one.
  const at = bytes.indexOf(FINDINGS);
  const isEmpty = at >= 0 && NO_FINDINGS.equals(bytes.subarray(at, at + NO_FINDINGS.length));
  // A report with no annex may be of a version that is given a finding as it is read.
  return !isEmpty || bytes.lastIndexOf(ANNEX_FENCE) < 0;
}

export function glanceAt(bytes: Buffer): Glance {
  return { namesGoals: LINK_KEYS.some((key) => bytes.includes(key)), hasFindings: mayHaveFindings(bytes) };
}

function scopeBefore(bytes: Buffer, ending: Buffer): unknown {
  const start = bytes.indexOf(SCOPE_START);
  return jsonIn(bytes.toString("utf8", start + SCOPE_START.length, bytes.indexOf(ending, start) + 1));
}

/** Whether a delivery may have changed any of these files. Whatever it cannot tell, it lets through. */
export function mayConcern(bytes: Buffer, paths: ReadonlySet<string>): boolean {
  const scope = scopeBefore(bytes, CHANGE_END);
  return Array.isArray(scope)
    ? scope.some((path) => paths.has(path))
    : !bytes.includes('"kind":"standalone-artifact"');
}

/** Whether a record is a standalone one of any of these files. */
export function readsWholeOfAny(bytes: Buffer, paths: ReadonlySet<string>): boolean {
  const scope = paths.size > 0 && scopeBefore(bytes, BUNDLE_END);
  return Array.isArray(scope) && scope.some((path) => paths.has(path));
}

const NEW_ID = '"new_id":"';

/** Whether a record reviewed any of these blobs. */
export function holdsAny(bytes: Buffer, ids: ReadonlySet<string>): boolean {
  const annex = bytes.toString("latin1", Math.max(bytes.lastIndexOf(ANNEX_FENCE), 0));
  for (let at = annex.indexOf(NEW_ID); at >= 0; at = annex.indexOf(NEW_ID, at + 1)) {
    if (ids.has(annex.slice(at + NEW_ID.length, annex.indexOf('"', at + NEW_ID.length)))) return true;
  }
  return false;
}
