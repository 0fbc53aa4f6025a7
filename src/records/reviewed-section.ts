import template from "../../templates/pages/reviewed.md?raw";
import type { FileChange } from "../git/diff.js";
import { bullets, code, fillTemplate } from "../util/markdown.js";
import { count } from "../util/text.js";
import type { SharedAuthority } from "./schema.js";
import { changeInWords, type Snapshot } from "./snapshot.js";

export const NOT_APPLICABLE = "not applicable";

const MOST_LISTED = 200;

function fileList(files: readonly (FileChange | { path: string })[]): string {
  const rest = files.length - MOST_LISTED;
  const lines = files
    .slice(0, MOST_LISTED)
    .map((file) => code(file.path) + ("new_id" in file ? ` (${changeInWords(file)})` : ""));
  return bullets(rest > 0 ? [...lines, `and ${rest} more, listed in the JSON blocks`] : lines);
}

/** The end of every record's page: the files, the sources, and the hashes last. */
export function reviewedSection(authority: SharedAuthority, snapshot: Snapshot): string {
  const delivery = snapshot.mode === "delivery" ? snapshot.normalized_target : null;
  return fillTemplate(template, {
    file_count: count(snapshot.manifest.length, "file"),
    files: fileList(snapshot.manifest),
    sources: fileList(authority.source_paths_and_hashes),
    locator: code(authority.normalized_target.locator),
    bounds: code(authority.accepted_bounds_identity),
    base: delivery
      ? `${code(delivery.actual_base_ref)} at ${code(delivery.fixed_point_sha)}`
      : NOT_APPLICABLE,
    head: delivery ? code(delivery.head_identity) : NOT_APPLICABLE,
    snapshot_hash: authority.snapshot_hash,
    source_set_hash: authority.source_set_hash,
    lineage: authority.review_lineage_id,
    run: authority.review_run_id,
  });
}
